"""Correcting scores by labels, from a person or a teacher.

A few dozen labels are too few to weigh words by. So the pages are placed in a space of a few
latent dimensions (LSA), and logistic regression there finds where the scores are wrong.
Log-odds are measured from the topic's threshold.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from focuscrawl.focus import ScoredPage
from focuscrawl.scoring.similarity import Blocks, PageSpace
from focuscrawl.topic.features import Floats, logit, sigmoid

_WEIGHTS = Blocks(words=1.0, outlinks=0.3, inlinks=0.3, anchor=0.1, url=0.25)
_DIMENSIONS = 60
_CLEAR = 6.0
# Before any label, the standard deviation of each kind of weight.
_SCORE_SPREAD, _LATENT_SPREAD = 0.3, 3.0
_OWN_ANSWER = 0.5  # of a teacher's evidence, for its own page; the fit has counted it once already
_STEPS = 30
_SURE = 2.0  # the least log-odds, its way, of a page that a person has labelled
_TEACHER_ERROR, _TEACHER_TRIALS = 0.1, 10  # assumed, until a person's labels say otherwise
# Labels are taken for corrections where fewer than these are of one kind, or agree with the score.
_FEW_OF_A_KIND, _FEW_AGREE = 0.15, 0.2
_PASSED_OVER = 8  # right pages, for each one corrected
_LATENT_COSINES, _PLAIN_COSINES = (0.55, 0.85), (0.6, 0.8)  # of unlike pages, and of like ones
_SAME_WORDS = (0.8, 0.9)
_MOST_COMPARED = 200


class Labels(NamedTuple):
    """By page id."""

    person: Mapping[int, bool] = {}
    teacher: Mapping[int, bool] = {}

    def merged(self) -> dict[int, bool]:
        return {**self.teacher, **self.person}

    def teacher_error(self) -> float:
        wrong = [self.teacher[n] != label for n, label in self.person.items() if n in self.teacher]
        assumed = _TEACHER_ERROR * _TEACHER_TRIALS
        return min((sum(wrong) + assumed) / (len(wrong) + _TEACHER_TRIALS), 0.5)


class LabelModel:
    """Made from a sample of pages that holds the labelled ones, each with its score before labels.

    Making it is slow, but `fit` takes milliseconds, so each answer can choose the next question.
    """

    def __init__(self, sample: Sequence[ScoredPage], threshold: float) -> None:
        from sklearn.utils.extmath import randomized_svd

        self.ids = [page.candidate.id for page in sample]
        self._threshold, self._space = logit(threshold), PageSpace(sample)
        matrix = _joined(self._space.blocks)
        size = min(_DIMENSIONS, min(matrix.shape) // 2) if matrix.nnz else 0
        self._axes = np.zeros((matrix.shape[1], 0), np.float32)
        if size:
            self._axes = randomized_svd(matrix, size, n_iter=3, random_state=0)[2].T
        self._centre = (matrix @ self._axes).mean(axis=0)
        self._prior, self._latent = self._log_odds(sample), self._project(matrix)
        self._labels, self._up, self._down = Labels(), 1.0, 1.0
        self._weights: Floats = np.zeros(2 + size)

    def fit(self, labels: Labels, cautious: bool = True) -> Floats:
        """The sample's log-odds. `cautious` allows for labels that were not chosen at random."""
        self._labels, merged, error = labels, labels.merged(), labels.teacher_error()
        rows = np.flatnonzero([page in merged for page in self.ids])
        answers = np.array([merged[self.ids[row]] for row in rows], bool)
        by_person = np.array([self.ids[row] in labels.person for row in rows], bool)
        votes = self._passed_over(rows, answers) if cautious else np.zeros(len(self.ids))
        targets, counts = ((self._prior >= 0) == (votes >= 0)).astype(float), np.abs(votes)
        targets[rows] = answers
        counts[rows] = np.where(by_person, 1, 1 - 2 * error)
        used = np.flatnonzero(counts)
        inputs = _inputs(self._prior[used], self._latent[used])
        self._weights = _logistic(inputs, self._prior[used], targets[used], counts[used])
        # "Off topic" labels alone raise no score, and "on topic" labels alone lower none.
        yes = answers.mean() if cautious and len(rows) else 0.5
        self._up, self._down = (min(share / _FEW_OF_A_KIND, 1) for share in (yes, 1 - yes))
        return self._predict(self.ids, self._prior, self._latent)

    def predict(self, pages: Sequence[ScoredPage]) -> Floats:
        """The log-odds of any pages, by the last fit."""
        latent = self._project(_joined(self._space.transform(pages)))
        return self._predict([page.candidate.id for page in pages], self._log_odds(pages), latent)

    def most_uncertain(
        self, labels: Labels, count: int, taken: Collection[int], pending: Collection[int]
    ) -> list[int]:
        """Pages near the threshold and not `taken`; unlike each other and the `pending` ones."""
        doubt = np.abs(self.fit(labels, cautious=False))
        doubt[[page in taken for page in self.ids]] = np.inf
        asked = self._latent[[page in pending for page in self.ids]]
        nearest = (self._latent @ asked.T).max(axis=1, initial=0)
        chosen: list[int] = []
        while len(chosen) < count and np.isfinite(doubt).any():
            row = int(np.argmin(doubt + nearest))
            chosen.append(self.ids[row])
            doubt[row], nearest = np.inf, np.maximum(nearest, self._latent @ self._latent[row])
        return chosen

    def _passed_over(self, rows: Any, answers: Any) -> Floats:
        """How much each page's own score counts as a label; below 0, how much its opposite does.

        People correct what is wrong and pass over what is right. Taken as a fair sample, twenty
        corrections would say that every exported page is wrong. So where labels look like that,
        the other pages count as confirmed, but for those that are much like a corrected one.
        Those that have nearly the same words count as corrected.
        """
        counts, passes = np.zeros(len(self.ids)), self._prior >= 0
        if not len(rows):
            return counts
        rarer, agreed = min(answers.mean(), 1 - answers.mean()), (answers == passes[rows]).mean()
        bias = max(0, 1 - rarer / _FEW_OF_A_KIND, 1 - agreed / _FEW_AGREE)
        for side in (True, False):
            others, against = passes == side, rows[answers != side]
            if bias and others.any() and len(against):
                against = against[-_MOST_COMPARED:]
                plain = self._space.plain_cosines(against)[others]
                unlike = np.minimum(
                    _unlikeness(self._latent[others] @ self._latent[against].T, *_LATENT_COSINES),
                    _unlikeness(plain, *_PLAIN_COSINES),
                )
                confirmed = min(_PASSED_OVER * len(against) / others.sum(), 1) * unlike
                counts[others] = bias * (confirmed + _unlikeness(plain, *_SAME_WORDS) - 1)
        return counts

    def _predict(self, ids: Sequence[int], prior: Floats, latent: Floats) -> Floats:
        change = _inputs(prior, latent) @ self._weights
        log_odds: Floats = prior + change * np.where(change > 0, self._up, self._down)
        person, teacher = self._labels
        evidence = -_OWN_ANSWER * logit(self._labels.teacher_error())
        for row, page in enumerate(ids):
            if page in person:
                sign = 1 if person[page] else -1
                log_odds[row] = sign * max(sign * log_odds[row], _SURE)
            elif page in teacher:
                log_odds[row] += evidence if teacher[page] else -evidence
        return log_odds

    def _log_odds(self, pages: Sequence[ScoredPage]) -> Floats:
        log_odds: Floats = np.array([logit(page.score) for page in pages]) - self._threshold
        return np.clip(log_odds, -_CLEAR, _CLEAR)

    def _project(self, matrix: Any) -> Floats:
        latent = matrix @ self._axes - self._centre
        unit: Floats = latent / (np.linalg.norm(latent, axis=1, keepdims=True) + 1e-3)
        return unit


def _joined(blocks: Blocks) -> Any:
    from scipy.sparse import hstack

    scaled = [block * weight**0.5 for block, weight in zip(blocks, _WEIGHTS, strict=True)]
    return hstack(scaled, format="csr")


def _unlikeness(cosines: Floats, unlike: float, alike: float) -> Floats:
    """From 0 to 1 for each row, by its three nearest columns."""
    nearness = np.sort(cosines, axis=1)[:, -3:].mean(axis=1)
    share: Floats = np.clip((alike - nearness) / (alike - unlike), 0, 1)
    return share


def _inputs(prior: Floats, latent: Floats) -> Floats:
    return np.column_stack([np.ones(len(prior)), _SCORE_SPREAD * prior, _LATENT_SPREAD * latent])


def _logistic(inputs: Floats, offset: Floats, targets: Floats, counts: Floats) -> Floats:
    """Weights under a standard normal prior. scikit-learn's regression takes no offset."""
    weights = np.zeros(inputs.shape[1])
    # Newton's steps with the greatest curvature that there can be, so that none overshoots.
    step = np.linalg.inv((inputs.T * counts) @ inputs / 4 + np.eye(len(weights)))
    for _ in range(_STEPS):
        errors = counts * (targets - sigmoid(offset + inputs @ weights))
        weights += step @ (inputs.T @ errors - weights)
    return weights
