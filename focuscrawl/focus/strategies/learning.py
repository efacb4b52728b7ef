"""The default strategy: learn from each page's verdict which links are worth following."""

import math
import struct
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from focuscrawl.focus.interface import Candidate, FocusOptions
from focuscrawl.focus.judge import Judge
from focuscrawl.focus.links import ways
from focuscrawl.focus.links.clues import ClueReader, LinkClues
from focuscrawl.focus.links.evidence import (
    EVIDENCE,
    GROUP_IDS,
    PARENTS,
    Evidence,
    evidence_of,
    set_phrase_ids,
    store,
    unpack,
)
from focuscrawl.focus.links.experience import Experience
from focuscrawl.focus.links.model import FEATURES, LinkModel
from focuscrawl.focus.links.wording import ANCHOR_TERMS, id_rows
from focuscrawl.focus.packing import join_parts, pack_arrays, split_parts, unpack_arrays
from focuscrawl.focus.strategies.base import Fetched, Strategy, Targets
from focuscrawl.records import Page
from focuscrawl.topic.features import Floats, Ids, hashed, logit, sigmoid
from focuscrawl.topic.model import Topic

_SOFTNESS = 0.6  # so that a sure find teaches more than a page that barely passes
_RELEVANT_RESTART = 0.3  # how much of a path's length a relevant page takes off
_PLAIN = 0.6  # the strength of words that are plainly on the topic
_LONGEST_PAUSE = 100  # pages between fits
# The link model's weights move slowly, so later on a sample of the outcomes is enough for it.
_ALL_SAMPLED, _SAMPLE_STEP = 200, 5
_OUTCOME = struct.Struct("<qf")


class Learning(Strategy):
    def __init__(self, topic: Topic, options: FocusOptions, judge: Judge) -> None:
        super().__init__(topic, options, judge)
        self._reader = ClueReader(topic, options.wordnet)
        self._model = LinkModel(topic.link_weights)
        self._ways = ways.Ways()
        self._outcomes = 0
        self._next_fit = 4

    @cached_property
    def _experience(self) -> Experience:
        """It starts from the examples: a page's title is what a link to it might say."""
        experience = Experience()
        for sample in self.topic.samples:
            title = self._reader.wording(sample.language).phrase(sample.opening.partition("\n")[0])
            link = np.zeros(1, EVIDENCE)
            set_phrase_ids(link, slice(None), id_rows([title.ids]))
            experience.add_phrase(link, sample.relevant, 1 + sample.relevant)
        return experience

    def clues(self, page: Page) -> LinkClues | None:
        return self._reader.read(page, self.judge.encoder)

    def lesson(self, fetched: Fetched, targets: Targets) -> bytes:
        source = fetched.source
        if fetched.is_listing or not source.evidence:
            return b""
        outcome = 0.0 if fetched.duplicate else self._outcome(fetched.score)
        sampled = self._outcomes < _ALL_SAMPLED or self._outcomes % _SAMPLE_STEP == 0
        row = self.features([source]).astype("<f4").tobytes() if sampled else b""
        return join_parts(_OUTCOME.pack(source.id, outcome), source.evidence, row)

    def learn(self, lesson: bytes) -> None:
        head, packed, row = split_parts(lesson)
        (page_id, outcome), link = _OUTCOME.unpack(head), unpack([packed])
        self._experience.add(link, outcome)
        self._ways.add(page_id, link, outcome)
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
        evidence, clues = evidence_of(candidates), fetched.clues
        earlier = evidence["links"].astype(np.intp)
        evidence["links"] = np.minimum(earlier + 1, 10_000)
        evidence["url"], evidence["url_groups"] = clues.urls[rows], clues.url_groups[rows]
        self._pool_places(evidence, earlier, fetched, rows)
        self._pool_anchors(evidence, clues, rows)
        store(evidence, candidates)

    def priorities(self, candidates: Sequence[Candidate]) -> list[float]:
        evidence = evidence_of(candidates)
        chances = sigmoid(self._features(evidence, candidates) @ self._model.weights)
        priorities: list[float] = (chances + self._way(evidence).sum(axis=0)).tolist()
        return priorities

    def promising(self, candidates: Sequence[Candidate]) -> list[bool]:
        evidence = evidence_of(candidates)
        strongest = np.maximum(evidence["phrase"].max(axis=1), evidence["url"][:, 0])
        chances = sigmoid(self._features(evidence, candidates) @ self._model.weights)
        plain: list[bool] = ((strongest >= _PLAIN) | (chances >= 0.5)).tolist()
        return plain

    def opinions(self, candidates: Sequence[Candidate]) -> list[float]:
        log_odds: list[float] = (self.features(candidates) @ self._model.weights).tolist()
        return log_odds

    def explain(self, candidate: Candidate) -> list[tuple[str, float]]:
        """Log-odds of being relevant, without the usual odds; then what it adds as a way."""
        if not candidate.evidence:
            return []
        gains = self.features([candidate])[0] * self._model.weights
        named = [(one.name, gain) for one, gain in zip(FEATURES, gains.tolist(), strict=True)][1:]
        way = self._way(evidence_of([candidate]))[:, 0]
        named += zip(ways.NAMES, way.tolist(), strict=True)
        return [(name, gain) for name, gain in named if abs(gain) >= 0.005]

    def features(self, candidates: Sequence[Candidate]) -> Floats:
        """A row for each candidate, in the order of `FEATURES`."""
        return self._features(evidence_of(candidates), candidates)

    def state(self) -> bytes:
        parts = self._experience.arrays() | self._model.arrays() | self._ways.arrays()
        return pack_arrays(parts | {"counts": [self._outcomes, self._next_fit]})

    def restore(self, state: bytes) -> None:
        arrays = unpack_arrays(state)
        self._experience = Experience()
        for part in (self._experience, self._model, self._ways):
            part.restore(arrays)
        self._outcomes, self._next_fit = arrays["counts"].tolist()

    def _outcome(self, score: float) -> float:
        return float(sigmoid(_SOFTNESS * (logit(score) - logit(self.topic.threshold))))

    def _features(self, evidence: Evidence, candidates: Sequence[Candidate]) -> Floats:
        tunnels = np.array([candidate.tunnel for candidate in candidates])
        return self._experience.features(evidence, tunnels, self.judge.terms)

    def _way(self, evidence: Evidence) -> Floats:
        host_pages = self._experience.groups.weights(evidence["url_groups"][:, 0])
        return self._ways.worth(evidence, host_pages, self._outcomes)

    def _pool_places(self, evidence: Evidence, earlier: Ids, fetched: Fetched, rows: Ids) -> None:
        """Add where these links stand: on which page, and where on it."""
        clues, source = fetched.clues, fetched.source
        outcome, links = self._outcome(fetched.score), len(clues.blocks)
        narrowness = 3 / math.sqrt(links + 5)
        headings = clues.heading_terms[rows]
        heading_sizes = np.sqrt(np.maximum((headings > 0).sum(axis=1), 1))
        now = np.empty(evidence["means"].shape, np.float32)
        now[:, [0, 1, 3, 4]] = clues.places[rows]
        now[:, 2] = self.judge.terms.lift(headings, 10).sum(axis=1) / heading_sizes
        now[:, 5:] = (
            clues.title,
            min(max(logit(outcome) / 5, -1), 1),
            outcome * narrowness,
            narrowness,
        )
        evidence["means"] += (now - evidence["means"]) / (earlier[:, None] + 1)

        path = float(unpack([source.evidence])["path"][0]) if source.depth else 0.0
        path = path * (1 - _RELEVANT_RESTART * outcome) - math.log(links + 2)
        is_new = earlier == 0
        evidence["path"] = np.where(is_new, path, np.maximum(evidence["path"], path))
        evidence["finder"][is_new] = source.id % 2**32
        # The first parent stays; later ones take turns in the other places.
        places = np.where(is_new, 0, 1 + (earlier - 1) % (PARENTS - 1))
        everyone = np.arange(len(rows))
        evidence["parents"][everyone, places] = hashed(f"page {source.id}", GROUP_IDS)
        evidence["blocks"][everyone, np.minimum(earlier, 1)] = clues.blocks[rows]

    def _pool_anchors(self, evidence: Evidence, clues: LinkClues, rows: Ids) -> None:
        """Keep the anchor that sounds most like the topic."""
        ids, phrases = clues.phrase_ids[rows], clues.phrases[rows]
        terms = ids[:, :ANCHOR_TERMS]
        merit = phrases[:, 0] + self.judge.terms.lift(terms, 3).sum(axis=1) / 2
        merit += 5 * (terms[:, 0] > 0) + 5  # any words beat none, and anything beats no anchor yet
        better = merit > evidence["merit"]
        phrases[:, 2] = np.maximum(phrases[:, 2], evidence["phrase"][:, 2])
        evidence["merit"][better], evidence["phrase"][better] = merit[better], phrases[better]
        set_phrase_ids(evidence, better, ids[better])
