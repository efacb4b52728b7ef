"""The models behind a job's scores and priorities, as the crawl has left them."""

from contextlib import suppress
from functools import cached_property

from focuscrawl.engine.checkpoint import ModelCheckpoint
from focuscrawl.engine.plan import focus_options, stored_options
from focuscrawl.engine.rebuild import evidence_key
from focuscrawl.errors import FocusCrawlError
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import UrlRecord
from focuscrawl.ranking.ranker import LinkRanker
from focuscrawl.review.retrain import stored_page
from focuscrawl.topic.model import TopicModel

_LEAST_SHARE = 0.03  # of the strongest term; weaker ones only distract


class ScoreExplainer:
    """Explains scores and priorities. It holds no connection, so it can be kept across requests."""

    def __init__(self, job: Job) -> None:
        self._stored_topic = job.topic()
        self._ranker: LinkRanker | None = None
        # The crawl's WordNet or encoder may be on another machine.
        with suppress(FocusCrawlError):
            focus = focus_options(stored_options(job))
            if job.metadata("basis") == evidence_key(job, focus):
                self._ranker = ModelCheckpoint(job, self._stored_topic, focus).ranker

    @cached_property
    def topic(self) -> TopicModel:
        return self._ranker.learned_topic() if self._ranker else self._stored_topic

    def terms(self, job: Job, page_id: int, count: int = 12) -> list[tuple[str, float]]:
        """The words that move a stored page's score most, either way."""
        page = stored_page(job, page_id)
        found = self.topic.explain(page, count) if page else []
        least = max([0.01, *(_LEAST_SHARE * abs(amount) for _, amount in found)])
        return [(word, float(amount)) for word, amount in found if abs(amount) >= least]

    def evidence(self, entry: UrlRecord) -> list[tuple[str, float]]:
        """Behind its priority, the strongest first; none while a new model waits for a resume."""
        if not (self._ranker and entry.evidence):
            return []
        named = [(name, float(value)) for name, value in self._ranker.explain(entry)]
        return sorted(named, key=lambda pair: -abs(pair[1]))
