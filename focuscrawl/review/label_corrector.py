"""Correcting a job's scores by the user's labels.

A few dozen labels are too few to weigh words by. So the pages are first placed in a space of a
few themes (latent semantic analysis), and the labels only have to say which themes the scores
have wrong. Fitting takes milliseconds, so each answer can choose the next question.
"""

import random
import struct
from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from focuscrawl.job.corpus import Selection, get_pages
from focuscrawl.job.scores import page_scores
from focuscrawl.job.store import Job
from focuscrawl.text.analyser import term_counts

Floats = NDArray[np.float64]

POOL = 1500  # unlabelled pages; a larger job is sampled
_TEXT_LENGTH = 5000
_THEMES = 60
_SUREST = 0.998
# What is believed before any label: the scores' weight, and each weight's standard deviation.
_SCORE_WEIGHT = 0.6
_SCORE_SPREAD, _THEME_SPREAD = 0.3, 3.0
_STEPS = 100
_FIRST_MARGINS = "review_margins"
_MARGIN = struct.Struct("<qd")


class LabelCorrector:
    def __init__(self, job: Job, labelled: Collection[int]) -> None:
        margins = first_margins(job)
        scores = page_scores(job, Selection(threshold=0))
        unlabelled = [page for page in scores if page in margins and page not in labelled]
        self.pages = sorted({*labelled, *_sample(unlabelled, margins)} & margins.keys())
        self._margins = np.array([margins[page] for page in self.pages])
        self._features = np.column_stack(
            [
                np.ones(len(self.pages)),
                _SCORE_SPREAD * self._margins,
                _THEME_SPREAD * _themes(job, self.pages),
            ]
        )

    def log_odds(self, labels: Mapping[int, bool]) -> dict[int, float]:
        """Of each page being on the topic, by logistic regression on top of its score."""
        rows = [row for row, page in enumerate(self.pages) if page in labels]
        truth = np.array([labels[self.pages[row]] for row in rows], dtype=float)
        known, start = self._features[rows], _SCORE_WEIGHT * self._margins
        weights = np.zeros(known.shape[1])
        # Newton's steps with the greatest curvature that there can be, so that none overshoots.
        step = np.linalg.inv(known.T @ known / 4 + np.eye(len(weights)))
        for _ in range(_STEPS):
            chances = 0.5 + 0.5 * np.tanh((start[rows] + known @ weights) / 2)
            weights += step @ (known.T @ (truth - chances) - weights)
        return dict(zip(self.pages, (start + self._features @ weights).tolist(), strict=True))


def first_margins(job: Job) -> dict[int, float]:
    """By how much each page passed the threshold, in log-odds, before any retraining saw it.

    A retrained model only repeats what it was taught about these pages, mistakes included.
    """
    # A threshold that the user gave says what to export, not where the topic ends.
    given = job.metadata("options", {}).get("threshold") is not None
    threshold = job.topic().threshold if given else job.metadata("threshold")
    rows = page_scores(job, Selection(everything=True)).items()
    scores = np.clip([threshold, *(row[1] for row in rows)], 1 - _SUREST, _SUREST)
    cut, *log_odds = np.log(scores / (1 - scores)).tolist()
    margins = {row[0]: value - cut for row, value in zip(rows, log_odds, strict=True)}
    return margins | dict(_MARGIN.iter_unpack(job.blob(_FIRST_MARGINS) or b""))


def keep_first_margins(job: Job) -> None:
    """Call it before the pages are judged again."""
    packed = b"".join(_MARGIN.pack(*pair) for pair in first_margins(job).items())
    job.set_blob(_FIRST_MARGINS, packed)


def _sample(pages: list[int], margins: Mapping[int, float]) -> list[int]:
    """A third nearest to the threshold, a third from above it, and the rest from anywhere."""
    if len(pages) <= POOL:
        return pages
    shuffled = random.Random(0).sample(pages, len(pages))
    nearest = sorted(shuffled, key=lambda page: abs(margins[page]))[: POOL // 3]
    above = [page for page in shuffled if margins[page] >= 0][: POOL // 3]
    return list(dict.fromkeys([*nearest, *above, *shuffled]))[:POOL]


def _themes(job: Job, ids: list[int]) -> Floats:
    """A row of length 1 for each page; pages with like words get like rows."""
    from sklearn.decomposition import PCA
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import normalize

    counts = {
        page.id: term_counts(f"{page.title}\n{page.text[:_TEXT_LENGTH]}", page.language)
        for start in range(0, len(ids), 100)
        for page in get_pages(job, ids[start : start + 100])
    }
    none = np.zeros((len(ids), 0))
    if not any(counts.values()):
        return none
    matrix = DictVectorizer().fit_transform(counts[page] for page in ids)
    matrix = matrix[:, np.bincount(matrix.indices) > 1]
    size = min(_THEMES, min(matrix.shape) // 2)
    if not size:
        return none
    vectors = TfidfTransformer(sublinear_tf=True).fit_transform(matrix)
    # Pages that all have the same words leave nothing to analyse.
    if not (vectors - vectors[np.zeros(len(ids), int)]).count_nonzero():
        return none
    themes: Floats = normalize(PCA(size, random_state=0).fit_transform(vectors))
    return themes
