"""Deriving all scores and link evidence again from a job's stored pages.

This is how a job takes on another model or strategy, and how it outlives a change in the
encoding of evidence. If it is interrupted, the next run starts it again.
"""

from collections.abc import Callable
from itertools import islice

from focuscrawl.analysis.page import Analysis, PageAnalyser
from focuscrawl.config.options import CrawlOptions
from focuscrawl.engine.checkpoint import ModelCheckpoint, model_name
from focuscrawl.engine.links import LinkQueuer
from focuscrawl.job.scores import is_duplicate, replace_features
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import State
from focuscrawl.ranking.interface import FocusOptions
from focuscrawl.ranking.ranker import EVIDENCE_VERSION
from focuscrawl.records import Limits
from focuscrawl.text.analyser import ANALYSER_VERSION

_PAGES_PER_TRANSACTION = 100


def evidence_key(job: Job, options: FocusOptions) -> list[object]:
    """All that the stored evidence depends on."""
    return [
        *(job.topic_fingerprints()[-1], EVIDENCE_VERSION, ANALYSER_VERSION),
        *(options.strategy, options.tunnel, options.hard_focus, options.like_seeds),
        *(sorted(options.languages), options.encoder),
    ]


def rebuild(
    job: Job,
    options: CrawlOptions,
    focus: FocusOptions,
    limits: Limits = Limits(),
    on_progress: Callable[[int], None] = lambda pages: None,
) -> None:
    """The caller must be the job's only crawler."""
    topic = job.topic()
    analyser = PageAnalyser(topic, focus, limits)
    with job.transaction():
        job.set_metadata("basis", None)
        ModelCheckpoint.erase(job)
        checkpoint = ModelCheckpoint(job, topic, focus)
    ranker = checkpoint.ranker
    queuer = LinkQueuer(job, ranker, options)
    for ids in job.frontier.batches():
        with job.transaction():
            entries = job.frontier.get_many(ids)
            for entry in entries:
                entry.evidence, entry.inlinks, entry.tunnel = b"", 0, 0
                entry.priority, entry.pruned = 0.0, False
                if entry.depth == 0:
                    ranker.seed(entry)
                # Sitemaps and feeds are not stored, so their evidence has to be fetched again.
                if entry.state is State.LISTING:
                    entry.become(State.WAITING)
                    ranker.seed(entry)
            job.frontier.save(entries)

    in_order = [page_id for page_id, _, _ in job.pages.links()]
    page_ids, ahead = iter(in_order), set(in_order)
    while batch := list(islice(page_ids, _PAGES_PER_TRANSACTION)):
        analyses = {page_id: analyser.analyse(job.pages.response(page_id)) for page_id in batch}
        with job.transaction():
            scores = {
                page_id: _visit_again(job, checkpoint, queuer, page_id, analysis, ahead)
                for page_id, analysis in analyses.items()
                if isinstance(analysis, Analysis)
            }
            job.pages.rescore(
                scores, model_name(topic), job.metadata("threshold"), job.database.now()
            )
        # Everything is ranked at the end.
        ranker.abandon()
        on_progress(len(in_order) - len(ahead))

    for ids in job.frontier.batches(State.WAITING):
        _rank(job, checkpoint, ids)
    for ids in job.frontier.batches(State.PRUNED):
        _rank(job, checkpoint, ids)
    with job.transaction():
        checkpoint.snapshot(force=True)
        checkpoint.rescore()
        job.set_metadata("basis", evidence_key(job, focus))


def _visit_again(
    job: Job,
    checkpoint: ModelCheckpoint,
    queuer: LinkQueuer,
    page_id: int,
    analysis: Analysis,
    ahead: set[int],
) -> float:
    source = job.frontier.get(page_id)
    targets = queuer.targets(source, analysis.targets)
    ahead.discard(page_id)
    source.waiting = False
    for _, target in targets:
        # As the ranker first met them: a page's evidence is pooled until it is fetched.
        target.waiting |= target.id in ahead
    duplicate = is_duplicate(job, page_id)
    visit = checkpoint.ranker.visit(source, analysis.page_features, targets, duplicate)
    checkpoint.record(visit.update)
    job.frontier.save([source, *(entry for _, entry in targets)])
    replace_features(job, page_id, analysis.page_features.features, visit.score)
    return visit.score


def _rank(job: Job, checkpoint: ModelCheckpoint, ids: list[int]) -> None:
    with job.transaction():
        entries = [entry for entry in job.frontier.get_many(ids) if entry.waiting]
        checkpoint.ranker.rank([entry for entry in entries if entry.evidence])
        job.frontier.save(entries)
