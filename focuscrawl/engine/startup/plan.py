"""From a user's options to an open job and a plan for crawling it, before any request."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from focuscrawl.config.access import Access
from focuscrawl.config.options import NEVER_INHERITED, OPTIONS, CrawlOptions, parse_options
from focuscrawl.config.policy import Policy
from focuscrawl.engine.monitor import ReadingTimer
from focuscrawl.engine.startup.access import sign_in
from focuscrawl.engine.startup.context_layers import adopt_layers
from focuscrawl.engine.startup.job_topic import adopt_topic, stored_topic
from focuscrawl.engine.startup.seed_lists import SeedLists
from focuscrawl.errors import FocusCrawlError
from focuscrawl.focus import FocusOptions
from focuscrawl.inputs.credentials import read_logins
from focuscrawl.inputs.naming import list_path, slug
from focuscrawl.job.db.privacy import make_private
from focuscrawl.job.db.sqlite import FILE_NAME
from focuscrawl.job.pages.archives import Archives
from focuscrawl.job.store import Job, is_database_url, open_job
from focuscrawl.ranking.strategies.base import check_needs
from focuscrawl.records import Limits
from focuscrawl.topic.knowledge.word_vectors import load_word_vectors
from focuscrawl.topic.knowledge.wordnet import find_wordnet, wordnet_notice
from focuscrawl.topic.lookup import exclusion_lines, find_topic, with_excluded
from focuscrawl.topic.model import TopicModel

_BOUNDS = ("scope", "allow", "deny", "max_depth")
_NO_TOPIC = 'Name a topic: --topic "a sentence" or a model, --keywords "a, b", or --like-seeds.'
_NO_SEEDS = (
    "There are no seeds. Give --seeds a file of start URLs, or one URL. To find some, run"
    " `focuscrawl seeds TOPIC`, or add --find-seeds."
)


@dataclass(frozen=True, slots=True)
class Plan:
    options: CrawlOptions
    focus: FocusOptions
    topic: TopicModel
    seeds: SeedLists  # those given to this run
    policy: Policy = Policy()
    limits: Limits = Limits()
    archives: Archives | None = None
    wants_records: bool = False  # building them takes time, and `-o` reads the job instead
    access: Access = field(default_factory=Access)
    reading_since: float | None = None  # see `ReadingTimer`

    @property
    def refresh(self) -> str | None:
        return self.options.refresh

    @property
    def threshold(self) -> float:
        return self.topic.threshold if self.options.threshold is None else self.options.threshold


def focus_options(options: CrawlOptions) -> FocusOptions:
    wordnet = find_wordnet(options.wordnet)
    return FocusOptions(
        strategy=options.strategy,
        tunnel=options.tunnel,
        hard_focus=options.hard_focus,
        like_seeds=options.like_seeds,
        languages=options.languages,
        wordnet=str(wordnet) if wordnet else None,
        encoder=options.encoder,
        max_pages=options.max_pages,
    )


def stored_options(job: Job, raw_options: Mapping[str, Any] = {}) -> CrawlOptions:
    """The options of the job's last run, but for its limits, under those given now."""
    stored = job.metadata.options
    kept = {
        name: stored[name] for name in stored if name in OPTIONS and name not in NEVER_INHERITED
    }
    if raw_options.get("refresh") or raw_options.get("reuse") is not None:
        kept = {name: value for name, value in kept.items() if name not in ("reuse", "offline")}
    return parse_options(
        kept | {name: value for name, value in raw_options.items() if value is not None}
    )


def prepare(
    raw_options: Mapping[str, Any],
    policy: Policy = Policy(),
    limits: Limits = Limits(),
    notify: Callable[[str], None] = lambda line: None,
    settings: Mapping[str, Any] = {},
) -> tuple[Job, Plan]:
    """Check everything that the user gave, then open and claim the job."""
    options = parse_options(raw_options)
    if (refresh := options.refresh) and not options.job:
        raise FocusCrawlError("A refresh revisits the pages of a job. Name it: -a job=FOLDER.")
    reading = ReadingTimer(notify, options.max_time)
    topic = _named_topic(options, notify, reading)
    if topic and topic.samples and options.strategy == FocusOptions().strategy:
        load_word_vectors()  # the ranker starts from the examples' titles
    resumed = options.job is not None and _may_exist(options.job)
    if topic is None and not resumed and not refresh:
        missing = f"There is no job in {options.job} to resume. " if options.job else ""
        raise FocusCrawlError(missing + _NO_TOPIC)
    if options.offline and refresh:
        raise FocusCrawlError("A refresh asks the sites, so it cannot be --offline.")
    access = Access(options.cookies, options.header)
    archives = _archives(options, limits, reading) if topic else None
    seeds = _seeds(options, access, archives, required=not resumed and not refresh)
    if resumed:
        seeds.read(reading, skipped=seeds.long_files())  # the job may have had them
    else:
        seeds.read(reading)
        access.bind(seeds.typed(), settings)  # A mistake here should leave no job behind.
    focus = focus_options(options)
    if topic:
        _check_focus(topic, focus, notify)
    location = options.job or _new_folder(topic.name if topic else "")
    job = open_job(location, create=not refresh and (topic is not None or not resumed))
    try:
        if not job.database.claim():
            raise FocusCrawlError(
                f"Another process is crawling the job {job.name}. Wait for it, stop it, or use"
                " another --job. (To share a crawl, put its job in PostgreSQL.)"
            )
        if archives and not seeds and job.seed_store.is_empty():  # a new job in PostgreSQL
            seeds = SeedLists(urls=archives.seeds(every_page=False))
        seeds.read(reading, skipped=job.metadata.seed_files)
        if not seeds and job.seed_store.is_empty():
            raise FocusCrawlError(_NO_SEEDS)
        if topic is None:
            options = stored_options(job, raw_options)
            joining = bool(job.other_workers()) and not refresh
            if joining and options.max_pages is None:
                # A worker that joins a running crawl shares its budget.
                options = replace(options, max_pages=job.metadata.options.get("max_pages"))
            archives = _archives(options, limits, reading)
            if archives and options.offline and raw_options.get("reuse") and not seeds:
                seeds = SeedLists(urls=archives.seeds(every_page=True))
            focus = focus_options(options)
            current = stored_topic(job, options.exclude, notify)
            _check_focus(current, focus, notify)
        if archives and archives.are_private:
            make_private(job)
        sign_in(job, options, access, seeds, settings, notify)
        if topic:
            current = adopt_topic(job, topic, options, notify)
        if archives and raw_options.get("reuse") and not options.offline:
            _name_lifted_bounds(options, archives, notify)
        notify(wordnet_notice(Path(focus.wordnet) if focus.wordnet else None))
        adopt_layers(job, options, notify)
        return job, Plan(
            options,
            focus,
            current,
            seeds,
            policy,
            limits,
            archives,
            access=access,
            reading_since=reading.since,
        )
    except BaseException:
        job.close()
        raise


def _named_topic(
    options: CrawlOptions, notify: Callable[[str], None], reading: ReadingTimer
) -> TopicModel | None:
    if not options.names_a_topic:
        return None
    if options.topic or options.keywords or options.ontology or options.concept:
        topic, notice = find_topic(
            options.topic,
            options.keywords,
            options.ontology,
            options.concept,
            options.exclude,
            reading,
        )
    else:
        topic = with_excluded(TopicModel(name="like-seeds"), options.exclude)
        notice = "\n".join(["Topic: pages like the seeds.", *exclusion_lines(topic)])
    notify(notice)
    return topic


def _check_focus(topic: TopicModel, focus: FocusOptions, notify: Callable[[str], None]) -> None:
    check_needs(topic, focus)
    if focus.encoder:
        from focuscrawl.scoring.encoder_view import encoder_notice

        notify(encoder_notice(topic, focus.encoder))


def _archives(
    options: CrawlOptions, limits: Limits, notify: Callable[[str], None]
) -> Archives | None:
    if options.offline and not options.reuse:
        raise FocusCrawlError(
            "--offline needs pages to crawl. Add --reuse JOB or --reuse FILE.warc."
        )
    if options.job and any(
        Path(one).resolve() == Path(options.job).resolve() for one in options.reuse
    ):
        raise FocusCrawlError("--reuse names the job itself. Give the new topic another --job.")
    return Archives(options.reuse, limits.max_bytes, notify) if options.reuse else None


def _name_lifted_bounds(
    options: CrawlOptions, archives: Archives, notify: Callable[[str], None]
) -> None:
    """A job lends its pages and seeds, so a user may well expect it to lend its bounds too."""
    unbounded = CrawlOptions()
    for job, earlier in archives.job_options().items():
        before = parse_options({name: earlier.get(name) for name in _BOUNDS})
        lifted = [
            f"--{name.replace('_', '-')}"
            for name in _BOUNDS
            if getattr(options, name) == getattr(unbounded, name) != getattr(before, name)
        ]
        if lifted:
            notify(f"Reuse: {job} had {', '.join(lifted)}; this crawl has not, and may go further.")


def _may_exist(location: str) -> bool:
    return is_database_url(location) or Path(location, FILE_NAME).exists()


def default_seeds_file(options: CrawlOptions) -> Path | None:
    name = options.topic or options.keywords or options.concept
    return path if name and (path := list_path(name)).is_file() else None


def _seeds(
    options: CrawlOptions, access: Access, archives: Archives | None, required: bool
) -> SeedLists:
    offline = bool(archives and options.offline)
    default = None if offline else default_seeds_file(options)
    sources = options.seeds or ([str(default)] if default else [])
    if (required or offline) and not sources:
        if archives and (seeds := archives.seeds(every_page=options.offline)):
            return SeedLists(urls=seeds)
        raise FocusCrawlError(_NO_SEEDS)
    access.logins = read_logins(sources)
    return SeedLists(sources)


def _new_folder(topic_name: str) -> Path:
    stem = f"{slug(topic_name) or 'crawl'}-{time.strftime('%Y%m%d-%H%M%S')}"
    for number in count(1):
        folder = Path("crawls", stem if number == 1 else f"{stem}-{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            if folder.exists():
                continue
        except OSError:
            pass  # Opening the job says why.
        break
    return folder
