"""Deriving all scores and link evidence again from a job's stored pages.

This is how a job takes on another topic or strategy, and how it outlives a change in the
encoding of evidence. Scores change in its last transaction alone. If it is interrupted, the next
run starts it again.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice

from focuscrawl.analysis.page import Analysis, PageAnalyser
from focuscrawl.config.options import CrawlOptions
from focuscrawl.engine.checkpoint import ModelCheckpoint
from focuscrawl.engine.links import LinkQueuer
from focuscrawl.engine.scoring import JobScorer
from focuscrawl.job.scores import is_duplicate, move_threshold, replace_features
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
        *(_topic_fingerprint(job), EVIDENCE_VERSION, ANALYSER_VERSION),
        *(options.strategy, options.tunnel, options.hard_focus, options.like_seeds),
        *(sorted(options.languages), options.encoder),
    ]


def needs_other_features(job: Job) -> bool:
    """Whether the stored features are another topic's, or a rebuild has left them half done."""
    key = job.metadata("basis", [])
    return key is None or key[:1] not in ([], [_topic_fingerprint(job)])


def rebuild(
    job: Job,
    options: CrawlOptions,
    focus: FocusOptions,
    limits: Limits = Limits(),
    on_progress: Callable[[int], None] = lambda pages: None,
    check: Callable[[], None] = lambda: None,
) -> None:
    """The caller must be the job's only crawler; `check` may raise if it no longer is."""

    @contextmanager
    def transaction() -> Iterator[None]:
        with job.transaction():
            check()
            yield

    topic = job.topic()
    analyser = PageAnalyser(topic, focus, limits)
    with transaction():
        job.set_metadata("basis", None)
        ModelCheckpoint.erase(job)
        checkpoint = ModelCheckpoint(job, topic, focus)
    ranker = checkpoint.ranker
    queuer = LinkQueuer(job, ranker, options)
    for ids in job.frontier.batches():
        with transaction():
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
        with transaction():
            for page_id, analysis in analyses.items():
                if isinstance(analysis, Analysis):
                    _visit_again(job, checkpoint, queuer, page_id, analysis, ahead)
        # Everything is ranked at the end.
        ranker.abandon()
        on_progress(len(in_order) - len(ahead))

    for state in (State.WAITING, State.PRUNED):
        for ids in job.frontier.batches(state):
            with transaction():
                entries = [entry for entry in job.frontier.get_many(ids) if entry.waiting]
                ranker.rank([entry for entry in entries if entry.evidence])
                job.frontier.save(entries)
    with transaction():
        checkpoint.snapshot(force=True)
        move_threshold(job, topic.threshold if options.threshold is None else options.threshold)
        job.set_metadata("judged_to", 0)
        scorer = JobScorer(job, topic, checkpoint)
        scorer.commit(scorer.compute())
        job.set_metadata("basis", evidence_key(job, focus))


def _topic_fingerprint(job: Job) -> str:
    return job.topic_fingerprints()[job.topic_number() - 1]


def _visit_again(
    job: Job,
    checkpoint: ModelCheckpoint,
    queuer: LinkQueuer,
    page_id: int,
    analysis: Analysis,
    ahead: set[int],
) -> None:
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
