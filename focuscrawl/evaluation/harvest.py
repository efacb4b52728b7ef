"""One replay over a stored web, and what it found."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate

from focuscrawl.evaluation.replay import replay
from focuscrawl.evaluation.stored_web import StoredWeb
from focuscrawl.evaluation.truth import Truth
from focuscrawl.focus import FocusOptions, PageFeatures
from focuscrawl.records import Page
from focuscrawl.topic.model import TopicModel


@dataclass(frozen=True, slots=True)
class Harvest:
    curve: list[int]  # relevant pages so far, after each page fetched
    lacking: int  # pages that it wanted and the job lacks; it passed over them at no cost

    @property
    def fetched(self) -> int:
        return len(self.curve)

    @property
    def relevant(self) -> int:
        return self.after(self.fetched)

    @property
    def lacking_share(self) -> float:
        return self.lacking / max(self.lacking + self.fetched, 1)

    def after(self, pages: int) -> int:
        """A replay that ran out of links stays where it was."""
        return self.curve[min(pages, self.fetched) - 1] if pages and self.curve else 0

    def area(self, budget: int) -> float:
        """The curve's mean height, which rewards finding pages early."""
        return sum(map(self.after, range(1, budget + 1))) / budget


def harvest(
    web: StoredWeb,
    truth: Truth,
    topic: TopicModel,
    options: FocusOptions,
    seeds: Iterable[str],
    read: Callable[[Page], PageFeatures] | None = None,
) -> Harvest:
    lacking = 0

    def fetch(url: str) -> Page | str | None:
        nonlocal lacking
        answer = web.fetch(url)
        lacking += answer is None and not web.is_closed(url)
        return answer

    urls = replay(topic, options, seeds, fetch, read).urls
    return Harvest(list(accumulate(int(url in truth.relevant) for url in urls)), lacking)
