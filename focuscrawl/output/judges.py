"""The models behind a job's scores and priorities, as the crawl has left them."""

from contextlib import suppress
from functools import cached_property

from focuscrawl.errors import FocusCrawlError
from focuscrawl.focus.navigator import Navigator
from focuscrawl.job.entry import Entry
from focuscrawl.job.store import Job
from focuscrawl.steering.learning import Learning
from focuscrawl.steering.plan import focus_options, stored_options
from focuscrawl.steering.rebuild import basis
from focuscrawl.steering.retrain import stored_page
from focuscrawl.topic.model import Topic

_LEAST_SHARE = 0.03  # of the strongest term; weaker ones only distract


class Judges:
    """It keeps no hold on the job, so it may outlive the connection that it was read through."""

    def __init__(self, job: Job) -> None:
        self._stored_topic = job.topic()
        self._navigator: Navigator | None = None
        # The crawl's WordNet or encoder may be on another machine.
        with suppress(FocusCrawlError):
            focus = focus_options(stored_options(job))
            if job.fact("basis") == basis(job, focus):
                self._navigator = Learning(job, self._stored_topic, focus).navigator

    @cached_property
    def topic(self) -> Topic:
        return self._navigator.learned_topic() if self._navigator else self._stored_topic

    def terms(self, job: Job, page_id: int, count: int = 12) -> list[tuple[str, float]]:
        """The words that move a stored page's score most, either way."""
        page = stored_page(job, page_id)
        found = self.topic.explain(page, count) if page else []
        least = max([0.01, *(_LEAST_SHARE * abs(amount) for _, amount in found)])
        return [(word, float(amount)) for word, amount in found if abs(amount) >= least]

    def evidence(self, entry: Entry) -> list[tuple[str, float]]:
        """Behind its priority, the strongest first; none while a new model waits for a resume."""
        if not (self._navigator and entry.evidence):
            return []
        named = [(name, float(value)) for name, value in self._navigator.explain(entry)]
        return sorted(named, key=lambda pair: -abs(pair[1]))
