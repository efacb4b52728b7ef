"""Scoring pages during a crawl: by the topic as given, and by an online model of its pages."""

import struct
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from focuscrawl.ranking.blend import Blend, fit_blend, link_nudges
from focuscrawl.ranking.encoder_view import EncoderView
from focuscrawl.ranking.interface import Candidate, FocusOptions, ScoredPage
from focuscrawl.ranking.outcome_counts import OutcomeCounts
from focuscrawl.ranking.packing import join_parts, pack_arrays, split_parts, unpack_arrays
from focuscrawl.records import Page
from focuscrawl.topic.features import (
    FEATURES,
    Features,
    Floats,
    Ids,
    logit,
    opening_of,
    sigmoid,
    spellings,
)
from focuscrawl.topic.likeness import LIKENESS_BIAS, likeness_weights
from focuscrawl.topic.model import Sample, TopicModel, pack_table, strongest_words

# The weight of the online model: small against a classifier, large against a few words.
_SHARE_IF_TRAINED = 0.2
_SHARE_OTHERWISE = 0.7
_ENCODER_SHARE = 0.3
_SMOOTHING = 30  # pages that a term must be on for its lift to count half
_SOFTNESS = 0.6  # outcomes are counted as less sure than they claim
_RECENT = 256  # pages kept, to fit the blend
_MOST_SEEDS = 100  # that are taken as examples
_SEED_LOG_ODDS = 4.0
_SURE = 2.0  # log-odds, either way, of a page that may serve as an example
_OPENING_LENGTH = 200
_PRIOR = struct.Struct("<f")
_UPDATE = struct.Struct("<q??")


class PageVector(NamedTuple):
    prior: float  # log-odds from the threshold
    ids: Ids  # of its content terms
    values: Floats


class PageScorer:
    """Gives a page's chance of being on the topic, from its stored features.

    The online model counts each page's terms with its prior, the topic's own log-odds. A page's
    lift is the weighted sum of its terms' lifts. Only `learn` changes the model.
    """

    def __init__(self, topic: TopicModel, options: FocusOptions) -> None:
        self._topic, self._options = topic, options
        self._threshold = logit(topic.threshold)
        trained = any(not sample.relevant for sample in topic.samples)
        self._share = _SHARE_IF_TRAINED if trained else _SHARE_OTHERWISE
        self._blend = Blend()
        self._pages = 0
        self._next_fit = 4
        self._recent: deque[tuple[bytes, PageVector]] = deque(maxlen=_RECENT)  # with their updates
        self._seeds: list[Features] = []
        self._likeness: Floats | None = None
        self._last: tuple[tuple[bytes, bool, int], PageVector] | None = None
        self._promoted: deque[int] = deque(maxlen=_RECENT)

    @cached_property
    def terms(self) -> OutcomeCounts:
        """By feature id, over the topic's examples and the crawl's pages."""
        counts = OutcomeCounts(FEATURES)
        for sample in self._topic.samples:
            features = Features(sample.features)
            counts.add(features.ids[features.is_content], sample.relevant, 1 + sample.relevant)
        return counts

    @cached_property
    def encoder(self) -> EncoderView | None:
        """For `read` and a strategy's link features alone: it is slow to load and to run."""
        name = self._options.encoder
        return EncoderView(self._topic, name) if name else None

    def read(self, page: Page) -> bytes:
        """The page's features, with all that the topic as given says of it. Runs in a worker."""
        features = Features.of(page)
        prior = self._topic.log_odds(page, features) - self._threshold
        if self.encoder and self.encoder.knows_topic and features.packed:
            prior += _ENCODER_SHARE * (self.encoder.page_log_odds(page) - prior)
        opening = f"{page.language} {opening_of(page)[:_OPENING_LENGTH]}"
        return join_parts(_PRIOR.pack(prior), features.packed, opening.encode(errors="replace"))

    def score(self, source: Candidate, features: bytes) -> float:
        seen = self._vector(features, self._is_example(source))
        lift = self.terms.lift(seen.ids, _SMOOTHING) @ seen.values
        return float(sigmoid(self._blend.log_odds(seen.prior, lift) + self._threshold))

    def make_update(self, source: Candidate, features: bytes, relevant: bool) -> bytes:
        return _UPDATE.pack(source.id, self._is_example(source), relevant) + features

    def learn(self, update: bytes) -> None:
        _, is_example, _ = _UPDATE.unpack_from(update)
        features = update[_UPDATE.size :]
        if is_example and len(self._seeds) < _MOST_SEEDS:
            self._seeds.append(Features(split_parts(features)[1]))
            self._likeness = None
        seen = self._vector(features, is_example)
        self.terms.add(seen.ids, _outcome(seen.prior))
        self._recent.append((update, seen))
        self._pages += 1
        if self._pages >= self._next_fit:
            self._next_fit = self._pages + min(1 + self._pages // 8, _RECENT // 2)
            self._refit()

    def take_promoted(self) -> list[int]:
        """The ids of pages that were judged off-topic and no longer are."""
        promoted = list(self._promoted)
        self._promoted.clear()
        return promoted

    def rescore(self, pages: Sequence[ScoredPage], link_log_odds: Sequence[float]) -> list[float]:
        seen = [self._vector(page.features, self._is_example(page.candidate)) for page in pages]
        prior, lifts = self._leave_one_out(seen)
        linked = np.array([page.candidate.depth > 0 for page in pages])
        nudge = link_nudges(np.array(link_log_odds), linked, prior)
        log_odds = fit_blend(prior, lifts, self._share).log_odds(prior, lifts, nudge)
        scores: list[float] = sigmoid(log_odds + self._threshold).tolist()
        return scores

    def learned_topic(self) -> TopicModel:
        """Both models are linear, so their blend is one more topic. It lacks the encoder's part."""
        topic, (share, slope, shift, cut) = self._topic, self._blend
        weights, bias = topic.weights, topic.bias
        if self._seeds and not topic.table:
            weights, bias = self._seed_likeness(), LIKENESS_BIAS + self._threshold
        lifts = self.terms.lift(np.arange(FEATURES), _SMOOTHING)
        weights = (1 - share) * weights + share * slope * lifts
        words: dict[int, str] = {}
        samples = []
        for update, seen in self._recent:
            _, packed, text = split_parts(update[_UPDATE.size :])
            language, _, opening = text.decode().partition(" ")
            words |= spellings(Page("", text=opening, language=language))
            if abs(seen.prior) >= _SURE:
                samples.append(Sample(seen.prior > 0, packed, opening, language))
        return replace(
            topic,
            table=pack_table(weights, topic.rarity, topic.unseen_rarity) if weights.any() else b"",
            bias=(1 - share) * bias + share * (shift + self._threshold) - cut,
            keyword_weight=(1 - share) * topic.keyword_weight,
            words=strongest_words(weights, words) | dict(topic.words),
            samples=topic.samples or tuple(samples),
        )

    def state(self) -> bytes:
        numbers = {"blend": self._blend, "counts": [self._pages, self._next_fit]}
        prior = [seen.prior for _, seen in self._recent]
        return join_parts(
            pack_arrays(self.terms.arrays("terms") | numbers | {"given": prior}),
            join_parts(*(seed.packed for seed in self._seeds)),
            join_parts(*(update for update, _ in self._recent)),
        )

    def restore(self, state: bytes) -> None:
        packed, seeds, recent = split_parts(state)
        arrays = unpack_arrays(packed)
        self.terms.restore("terms", arrays)
        self._blend = Blend(*arrays["blend"].tolist())
        self._pages, self._next_fit = arrays["counts"].tolist()
        self._seeds = list(map(Features, split_parts(seeds)))
        for update, prior in zip(split_parts(recent), arrays["given"].tolist(), strict=True):
            seen = self._vector(update[_UPDATE.size :], False)
            self._recent.append((update, seen._replace(prior=prior)))

    def _is_example(self, source: Candidate) -> bool:
        return self._options.like_seeds and source.depth == 0

    def _vector(self, stored: bytes, is_example: bool) -> PageVector:
        """A page is scored and then learned from, so the last one is kept."""
        key = (stored, is_example, len(self._seeds))
        if not self._last or self._last[0] != key:
            self._last = (key, self._unpack(stored, is_example))
        return self._last[1]

    def _unpack(self, stored: bytes, is_example: bool) -> PageVector:
        head, packed, _ = split_parts(stored)
        features, (prior,) = Features(packed), _PRIOR.unpack(head)
        if is_example:
            prior = max(prior, _SEED_LOG_ODDS)
        elif self._seeds:
            likeness = float(self._seed_likeness()[features.ids] @ features.vector())
            prior = max(prior, LIKENESS_BIAS + likeness)
        content = features.is_content
        return PageVector(prior, features.ids[content], self._topic.vector(features)[content])

    def _seed_likeness(self) -> Floats:
        if self._likeness is None:
            self._likeness = likeness_weights(self._seeds)
        return self._likeness

    def _leave_one_out(self, pages: Sequence[PageVector]) -> tuple[Floats, Floats]:
        """The given log-odds and the lifts of counted pages, each without its own part."""
        prior = np.array([page.prior for page in pages])
        owners = np.repeat(np.arange(len(pages)), [len(page.ids) for page in pages])
        ids = np.concatenate([page.ids for page in pages])
        lifts = self.terms.lift(ids, _SMOOTHING, without=_outcome(prior).astype(np.float32)[owners])
        values = np.concatenate([page.values for page in pages])
        return prior, np.bincount(owners, lifts * values, len(pages)).astype(float)

    def _refit(self) -> None:
        prior, lifts = self._leave_one_out([seen for _, seen in self._recent])
        self._blend = fit_blend(prior, lifts, self._share)
        for place in np.flatnonzero(self._blend.log_odds(prior, lifts) >= 0).tolist():
            update, seen = self._recent[place]
            page_id, is_example, was_relevant = _UPDATE.unpack_from(update)
            if not was_relevant:
                self._promoted.append(page_id)
                head = _UPDATE.pack(page_id, is_example, True)
                self._recent[place] = (head + update[_UPDATE.size :], seen)


def _outcome(prior: Floats | float) -> Any:
    return sigmoid(_SOFTNESS * prior)
