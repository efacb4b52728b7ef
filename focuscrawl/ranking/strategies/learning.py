"""The default strategy: learn from each page's score which links are worth following."""

import math
import struct
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from focuscrawl.ranking.interface import Candidate, FocusOptions
from focuscrawl.ranking.links import hub_score
from focuscrawl.ranking.links.anchors import ANCHOR_TERMS, id_rows
from focuscrawl.ranking.links.evidence import (
    EVIDENCE,
    GROUP_IDS,
    MEANS,
    PARENTS,
    Evidence,
    evidence_of,
    set_phrase_ids,
    store,
    unpack,
)
from focuscrawl.ranking.links.features import LinkFeatureExtractor, LinkFeatures
from focuscrawl.ranking.links.model import FEATURES, LinkModel
from focuscrawl.ranking.links.stats import LinkStats
from focuscrawl.ranking.links.translations import LIKE_PARENT, ORIGINAL, TRANSLATION
from focuscrawl.ranking.packing import join_parts, pack_arrays, split_parts, unpack_arrays
from focuscrawl.ranking.scorer import PageScorer
from focuscrawl.ranking.strategies.base import Fetched, Strategy, Targets
from focuscrawl.records import Page
from focuscrawl.topic.features import Floats, Ids, hashed, logit, sigmoid
from focuscrawl.topic.model import TopicModel

_SOFTNESS = 0.6  # a temperature on page scores, so that labels stay soft
_RELEVANT_RESTART = 0.3  # how much of a path's length a relevant page takes off
_PLAIN = 0.6  # the strength of words that are plainly on the topic
_LONGEST_PAUSE = 100  # pages between fits
# The link model's weights move slowly, so later on a sample of the outcomes is enough for it.
_ALL_SAMPLED, _SAMPLE_STEP = 200, 5
_OUTCOME = struct.Struct("<qf")


class OnlineLearning(Strategy):
    """A URL's priority is its chance of being relevant, by `LinkModel`, plus its `HubScore`."""

    def __init__(self, topic: TopicModel, options: FocusOptions, scorer: PageScorer) -> None:
        super().__init__(topic, options, scorer)
        self._extractor = LinkFeatureExtractor(topic, options)
        self._model = LinkModel(topic.link_weights)
        self._hub_score = hub_score.HubScore()
        self._outcomes = 0
        self._next_fit = 4

    @cached_property
    def _stats(self) -> LinkStats:
        """It starts from the examples: a page's title is what a link to it might say."""
        stats = LinkStats()
        for sample in self.topic.samples:
            title = self._extractor.anchor_scorer(sample.language).phrase(
                sample.opening.partition("\n")[0]
            )
            link = np.zeros(1, EVIDENCE)
            set_phrase_ids(link, slice(None), id_rows([title.ids]))
            stats.add_phrase(link, sample.relevant, 1 + sample.relevant)
        return stats

    def link_features(self, page: Page) -> LinkFeatures | None:
        return self._extractor.read(page, self.scorer.encoder)

    def make_update(self, fetched: Fetched, targets: Targets) -> bytes:
        source = fetched.source
        if fetched.is_listing or not source.evidence:
            return b""
        outcome = 0.0 if fetched.duplicate else self._outcome(fetched.score)
        sampled = self._outcomes < _ALL_SAMPLED or self._outcomes % _SAMPLE_STEP == 0
        row = self.features([source]).astype("<f4").tobytes() if sampled else b""
        return join_parts(_OUTCOME.pack(source.id, outcome), source.evidence, row)

    def learn(self, update: bytes) -> None:
        head, packed, row = split_parts(update)
        (page_id, outcome), link = _OUTCOME.unpack(head), unpack([packed])
        self._stats.add(link, outcome)
        self._hub_score.add(page_id, link, outcome)
        if row:
            self._model.remember(np.frombuffer(row, "<f4"), outcome)
        self._outcomes += 1
        if self._outcomes >= self._next_fit:
            self._next_fit = self._outcomes + min(2 + self._outcomes // 20, _LONGEST_PAUSE)
            self._model.refit()
            self.revision += 1

    def pool(self, fetched: Fetched, targets: Targets) -> None:
        rows = np.array([index for index, _ in targets])
        candidates = [target for _, target in targets]
        evidence, link_features = evidence_of(candidates), fetched.link_features
        earlier = evidence["links"].astype(np.intp)
        evidence["links"] = np.minimum(earlier + 1, 10_000)
        evidence["url"], evidence["url_groups"] = (
            link_features.urls[rows],
            link_features.url_groups[rows],
        )
        self._pool_places(evidence, earlier, fetched, rows)
        self._pool_anchors(evidence, link_features, rows)
        _pool_translations(evidence, earlier, fetched, rows)
        store(evidence, candidates)

    def amend(
        self, source: Candidate, old: float, new: float, waiting: Sequence[Candidate], links: int
    ) -> None:
        before, after = self._outcome(old), self._outcome(new)
        if source.evidence:
            self._stats.amend(evidence_of([source]), after - before)
        if waiting:
            evidence, first = evidence_of(waiting), MEANS.index("parent_log_odds")
            odds = np.diff(np.clip([logit(before) / 5, logit(after) / 5], -1, 1))[0]
            change = np.array([odds, (after - before) * 3 / math.sqrt(links + 5)])
            evidence["means"][:, first : first + 2] += change / evidence["links"][:, None].clip(1)
            store(evidence, waiting)

    def priorities(self, candidates: Sequence[Candidate]) -> list[float]:
        evidence = evidence_of(candidates)
        chances = sigmoid(self._features(evidence, candidates) @ self._model.weights)
        totals = chances + self._hub_scores(evidence).sum(axis=0)
        priorities: list[float] = (totals - (evidence["translation"] != ORIGINAL)).tolist()
        return priorities

    def promising(self, candidates: Sequence[Candidate]) -> list[bool]:
        evidence = evidence_of(candidates)
        strongest = np.maximum(evidence["phrase"][:, :3].max(axis=1), evidence["url"][:, 0])
        chances = sigmoid(self._features(evidence, candidates) @ self._model.weights)
        plain: list[bool] = ((strongest >= _PLAIN) | (chances >= 0.5)).tolist()
        return plain

    def link_log_odds(self, candidates: Sequence[Candidate]) -> list[float]:
        log_odds: list[float] = (self.features(candidates) @ self._model.weights).tolist()
        return log_odds

    def explain(self, candidate: Candidate) -> list[tuple[str, float]]:
        """Log-odds of being relevant, without the bias; then the parts of its hub score."""
        if not candidate.evidence:
            return []
        gains = self.features([candidate])[0] * self._model.weights
        named = [(one.name, gain) for one, gain in zip(FEATURES, gains.tolist(), strict=True)][1:]
        hub_scores = self._hub_scores(evidence_of([candidate]))[:, 0]
        named += zip(hub_score.NAMES, hub_scores.tolist(), strict=True)
        if evidence_of([candidate])["translation"][0] != ORIGINAL:
            named.append(("a translation", -1.0))
        return [(name, gain) for name, gain in named if abs(gain) >= 0.005]

    def features(self, candidates: Sequence[Candidate]) -> Floats:
        """A row for each candidate, in the order of `FEATURES`."""
        return self._features(evidence_of(candidates), candidates)

    def state(self) -> bytes:
        parts = self._stats.arrays() | self._model.arrays() | self._hub_score.arrays()
        return pack_arrays(parts | {"counts": [self._outcomes, self._next_fit]})

    def restore(self, state: bytes) -> None:
        arrays = unpack_arrays(state)
        self._stats = LinkStats()
        for part in (self._stats, self._model, self._hub_score):
            part.restore(arrays)
        self._outcomes, self._next_fit = arrays["counts"].tolist()

    def _outcome(self, score: float) -> float:
        return float(sigmoid(_SOFTNESS * (logit(score) - logit(self.topic.threshold))))

    def _features(self, evidence: Evidence, candidates: Sequence[Candidate]) -> Floats:
        tunnels = np.array([candidate.tunnel for candidate in candidates])
        return self._stats.features(evidence, tunnels, self.scorer.terms)

    def _hub_scores(self, evidence: Evidence) -> Floats:
        host_pages = self._stats.groups.weights(evidence["url_groups"][:, 0])
        return self._hub_score.parts(evidence, host_pages, self._outcomes)

    def _pool_places(self, evidence: Evidence, earlier: Ids, fetched: Fetched, rows: Ids) -> None:
        """Add where these links stand: on which page, and where on it."""
        link_features, source = fetched.link_features, fetched.source
        outcome, links = self._outcome(fetched.score), len(link_features.blocks)
        narrowness = 3 / math.sqrt(links + 5)
        headings = link_features.heading_terms[rows]
        heading_sizes = np.sqrt(np.maximum((headings > 0).sum(axis=1), 1))
        now = np.empty(evidence["means"].shape, np.float32)
        now[:, [0, 1, 3, 4]] = link_features.places[rows]
        now[:, 2] = self.scorer.terms.lift(headings, 10).sum(axis=1) / heading_sizes
        now[:, 5:] = (
            link_features.title,
            min(max(logit(outcome) / 5, -1), 1),
            outcome * narrowness,
            narrowness,
        )
        evidence["means"] += (now - evidence["means"]) / (earlier[:, None] + 1)

        path = float(unpack([source.evidence])["path"][0]) if source.depth else 0.0
        path = path * (1 - _RELEVANT_RESTART * outcome) - math.log(links + 2)
        is_new = earlier == 0
        evidence["path"] = np.where(is_new, path, np.maximum(evidence["path"], path))
        evidence["first_parent"][is_new] = source.id % 2**32
        # The first parent stays; later ones take turns in the other places.
        places = np.where(is_new, 0, 1 + (earlier - 1) % (PARENTS - 1))
        everyone = np.arange(len(rows))
        evidence["parents"][everyone, places] = hashed(f"page {source.id}", GROUP_IDS)
        evidence["blocks"][everyone, np.minimum(earlier, 1)] = link_features.blocks[rows]

    def _pool_anchors(self, evidence: Evidence, link_features: LinkFeatures, rows: Ids) -> None:
        """Keep the anchor that sounds most like the topic."""
        ids, phrases = link_features.phrase_ids[rows], link_features.phrases[rows]
        terms = ids[:, :ANCHOR_TERMS]
        score = phrases[:, 0] + self.scorer.terms.lift(terms, 3).sum(axis=1) / 2
        score += 5 * (terms[:, 0] > 0) + 5  # any words beat none, and anything beats no anchor yet
        better = score > evidence["anchor_score"]
        phrases[:, 2] = np.maximum(phrases[:, 2], evidence["phrase"][:, 2])
        evidence["anchor_score"][better] = score[better]
        evidence["phrase"][better] = phrases[better]
        evidence["signs"][better] = link_features.signs[rows][better]
        set_phrase_ids(evidence, better, ids[better])


def _pool_translations(evidence: Evidence, earlier: Ids, fetched: Fetched, rows: Ids) -> None:
    """A link that names a translation outranks the rest; else one original parent clears it."""
    kinds, known = fetched.link_features.translations[rows], evidence["translation"]
    if fetched.source.depth and evidence_of([fetched.source])["translation"][0] != ORIGINAL:
        kinds = np.minimum(kinds, LIKE_PARENT)  # to a translation, the original looks like one
    else:
        kinds = np.where(kinds == LIKE_PARENT, ORIGINAL, kinds)
    is_named = (kinds == TRANSLATION) | (known == TRANSLATION)
    others = np.where(earlier == 0, kinds, np.minimum(kinds, known))
    evidence["translation"] = np.where(is_named, TRANSLATION, others)
