"""Searching for the weights of link evidence with which replays find most."""

import random
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from focuscrawl.errors import FocusCrawlError
from focuscrawl.evaluation.harvest import Harvest, harvest
from focuscrawl.evaluation.stored_web import StoredWeb
from focuscrawl.evaluation.truth import Truth
from focuscrawl.focus import DEFAULT_STRATEGY, FocusOptions, PageFeatures
from focuscrawl.ranking.features import FeatureExtractor
from focuscrawl.records import Page
from focuscrawl.topic.model import LINK_EVIDENCE, TopicModel

Weights = Mapping[str, float]
Start = Sequence[str]  # the seeds of one replay

_TUNING_STARTS, _TESTING_STARTS = 6, 8
_SEEDS_PER_START = 3
_FEWEST_PAGES, _FEWEST_RELEVANT = 50, 10
_LONGEST_REPLAY = 150  # pages
_POPULATION, _GENERATIONS = 10, 30
_OCTAVES = 2.0  # a weight lies between a quarter and four


@dataclass(frozen=True, slots=True)
class Trial:
    """Relevant pages found from each start point, with the old weights and with the new."""

    before: list[int]
    after: list[int]

    @property
    def gain(self) -> float:
        return (sum(self.after) - sum(self.before)) / max(sum(self.before), 1)

    @property
    def wins(self) -> int:
        return sum(new > old for old, new in zip(self.before, self.after, strict=True))

    @property
    def losses(self) -> int:
        return sum(new < old for old, new in zip(self.before, self.after, strict=True))


@dataclass(frozen=True, slots=True)
class Tuning:
    old_weights: Weights
    weights: Weights
    tried: int  # sets of weights
    budget: int  # pages in each replay
    tuned_on: Trial
    held_out: Trial
    lacking_share: float  # of what the held-out replays wanted, with the new weights

    @property
    def is_better(self) -> bool:
        """In all, and not by one lucky start point."""
        return self.held_out.gain > 0 and self.held_out.wins > self.held_out.losses


class _OutOfTimeError(Exception):
    pass


class Tuner:
    def __init__(
        self, web: StoredWeb, truth: Truth, topic: TopicModel, options: FocusOptions
    ) -> None:
        if len(web.pages) < _FEWEST_PAGES or len(truth.relevant) < _FEWEST_RELEVANT:
            raise FocusCrawlError(
                f"Tuning needs {_FEWEST_PAGES} pages, {_FEWEST_RELEVANT} of them relevant. This job"
                f" has {len(web.pages):,} and {len(truth.relevant):,}. Crawl further."
            )
        self._web, self._truth, self._topic = web, truth, topic
        # Were a replay long enough to fetch all that is relevant, any order would find the same.
        self._budget = min(_LONGEST_REPLAY, len(web.pages) // 3, len(truth.relevant))
        self._options = replace(options, strategy=DEFAULT_STRATEGY, max_pages=self._budget)
        self._extractor = FeatureExtractor(topic, self._options)
        self._page_features: dict[str, PageFeatures] = {}
        self.tuning_starts, self.testing_starts = _starts(web, truth)

    def tune(self, seconds: float) -> Tuning:
        started = time.monotonic()
        old = {name: self._topic.link_weights.get(name, 1.0) for name in LINK_EVIDENCE}
        tried: dict[tuple[float, ...], list[Harvest]] = {}
        with suppress(_OutOfTimeError):
            before = self._replays(old, self.testing_starts, started + seconds / 2)
            # The last step, testing the winner, will take about as long again.
            deadline = started + seconds - (time.monotonic() - started)
            tried[tuple(old.values())] = self._replays(old, self.tuning_starts, deadline)
            self._search(old, tried, deadline)
        if len(tried) < 2:
            raise FocusCrawlError(
                f"{seconds:g} seconds were too few to try any weights. Give a longer --max-time."
            )
        best = max(tried, key=lambda values: self._objective(tried[values]))
        weights = dict(zip(LINK_EVIDENCE, best, strict=True))
        after = before if weights == old else self._replays(weights, self.testing_starts)
        tuned_on = _trial(tried[tuple(old.values())], tried[best])
        lacking = sum(one.lacking_share for one in after) / len(after)
        held_out = _trial(before, after)
        return Tuning(old, weights, len(tried) - 1, self._budget, tuned_on, held_out, lacking)

    def _search(
        self, old: Weights, tried: dict[tuple[float, ...], list[Harvest]], deadline: float
    ) -> None:
        """Differential evolution over the weights' logarithms. It leaves its results in `tried`."""
        from scipy.optimize import differential_evolution
        from scipy.stats.qmc import LatinHypercube

        def cost(octaves: Sequence[float]) -> float:
            values = tuple(round(2 ** float(octave), 2) for octave in octaves)
            if values not in tried:
                weights = dict(zip(LINK_EVIDENCE, values, strict=True))
                tried[values] = self._replays(weights, self.tuning_starts, deadline)
            return -self._objective(tried[values])

        population = (2 * LatinHypercube(len(old), seed=0).random(_POPULATION) - 1) * _OCTAVES
        population[0] = np.log2(np.clip(list(old.values()), 2**-_OCTAVES, 2**_OCTAVES))
        bounds = [(-_OCTAVES, _OCTAVES)] * len(old)
        differential_evolution(
            cost, bounds, init=population, maxiter=_GENERATIONS, tol=0.001, polish=False, seed=0
        )

    def _replays(
        self, weights: Weights, starts: Sequence[Start], deadline: float = float("inf")
    ) -> list[Harvest]:
        topic = replace(self._topic, link_weights=weights)
        found = []
        for seeds in starts:
            if time.monotonic() > deadline:
                raise _OutOfTimeError
            found.append(harvest(self._web, self._truth, topic, self._options, seeds, self._read))
        return found

    def _objective(self, harvests: Sequence[Harvest]) -> float:
        """Relevant pages found. Finding them sooner adds less than one, to break ties."""
        sooner = sum(one.area(self._budget) for one in harvests) / (len(harvests) * self._budget)
        return sum(one.relevant for one in harvests) + sooner

    def _read(self, page: Page) -> PageFeatures:
        if page.url not in self._page_features:
            self._page_features[page.url] = self._extractor.read(page)
        return self._page_features[page.url]


def _starts(web: StoredWeb, truth: Truth) -> tuple[list[Start], list[Start]]:
    """Start points to tune on, and others to test on. No page is in two of them."""
    count = _TUNING_STARTS + _TESTING_STARTS
    pages = list(web.pages.values())
    random.Random(0).shuffle(pages)
    # Users start from relevant pages where they can.
    pages.sort(key=lambda page: page.url not in truth.relevant)
    urls: list[str] = []
    for page in pages:
        if len(urls) < count * _SEEDS_PER_START and _leads_on(web, page):
            urls.append(page.url)
    if len(urls) < count:
        raise FocusCrawlError(
            f"Tuning needs {count} pages to start from, each with links to two others in the job."
            f" This job has {len(urls)}. Crawl further."
        )
    starts: list[Start] = [urls[first::count] for first in range(count)]
    return starts[:_TUNING_STARTS], starts[_TUNING_STARTS:]


def _leads_on(web: StoredWeb, page: Page) -> bool:
    stored = (link for link in page.links if link.url != page.url and web.page_id(link.url))
    return next(stored, None) is not None and next(stored, None) is not None


def _trial(before: Sequence[Harvest], after: Sequence[Harvest]) -> Trial:
    return Trial([one.relevant for one in before], [one.relevant for one in after])
