"""From labelled pages to a topic model, and how well it does on pages it has not seen."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from focuscrawl.errors import FocusCrawlError
from focuscrawl.records import Page
from focuscrawl.text.analyser import stop_terms
from focuscrawl.topic.features import body_of, page_counts, plain_term, spellings
from focuscrawl.topic.model import Topic, unit_vector
from focuscrawl.urls import resolve, site_of

Floats = NDArray[np.float64]

CRAWL_SHARE = 0.25  # the share of on-topic pages that scores and the threshold allow for
_FOLDS = 5
_FEATURES = 100_000
_KEPT_EXAMPLES = 150  # of each kind
_NAMED_TERMS = 200  # of each sign


@dataclass(frozen=True, slots=True)
class Example:
    page: Page
    relevant: bool


@dataclass(frozen=True, slots=True)
class Evaluation:
    """Cross-validated, at the model's threshold."""

    precision: float
    recall: float
    f1: float
    folds: int
    by_site: bool


def train(
    examples: Iterable[Example], name: str, keywords: Iterable[str] = (), encoder: Any = None
) -> tuple[Topic, Evaluation | None]:
    """The evaluation is None when there are too few examples of either kind to hold some out."""
    usable = [(one, counts) for one in examples if (counts := page_counts(one.page))]
    pages = [one.page for one, _ in usable]
    counts = [counts for _, counts in usable]
    labels = np.array([one.relevant for one, _ in usable], dtype=bool)
    if not labels.any():
        raise FocusCrawlError("Training needs at least one on-topic example with text in it.")
    stops = frozenset().union(*(stop_terms(page.language) for page in pages))
    topic, evaluation = _fit(name, counts, labels, pages)
    topic = replace(
        topic, words=_readable(topic, pages, stops), examples=_kept_examples(counts, labels)
    )
    return topic.with_keywords(keywords), evaluation


def _fit(name, counts, labels, pages):
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    frequencies = Counter(term for one in counts for term in one)
    total = len(counts)
    stops = frozenset().union(*(stop_terms(page.language) for page in pages))
    if labels.all():
        rarity = {term: 0.0 for term in frequencies if plain_term(term) in stops}
        vectors = [unit_vector(one, rarity, 1.0) for one in counts]
        centre: Counter[str] = Counter()
        for vector in vectors:
            centre.update(vector)
        length = math.hypot(*centre.values()) or 1.0
        weights = {term: 20 * value / length for term, value in centre.items() if value}
        return Topic(name, weights=weights, rarity=rarity, bias=-5.0), None
    rarity = {t: math.log((1 + total) / (1 + n)) + 1 for t, n in frequencies.most_common(_FEATURES)}
    unseen = math.log((1 + total) / 2) + 1
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(unit_vector(one, rarity, unseen) for one in counts)

    def fitted(rows):
        return LogisticRegression(C=10, class_weight="balanced").fit(matrix[rows], labels[rows])

    model = fitted(np.arange(total))
    folds, by_site = _folds(pages, labels)
    slope, shift, threshold, evaluation = 2.0, 0.0, 0.5, None
    if folds:
        margins = np.zeros(total)
        for rest, held in folds:
            margins[held] = fitted(rest).decision_function(matrix[held])
        slope, shift = _calibration(margins, labels)
        scores = 1 / (1 + np.exp(-(slope * margins + shift)))
        threshold = _threshold(scores, labels)
        right = int((labels & (scores >= threshold)).sum())
        chosen = int((scores >= threshold).sum())
        evaluation = Evaluation(
            right / max(chosen, 1),
            right / int(labels.sum()),
            2 * right / (chosen + int(labels.sum())),
            len(folds),
            by_site,
        )
    weights = {
        term: weight
        for term, weight in zip(
            vectorizer.feature_names_, (slope * model.coef_[0]).tolist(), strict=True
        )
        if term in rarity
    }
    bias = float(slope * model.intercept_[0] + shift)
    return Topic(name, threshold, (), weights, rarity, unseen, bias), evaluation


def _folds(pages: Sequence[Page], labels: NDArray[np.bool_]) -> tuple[list[Any], bool]:
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    urls = [resolve(page.url) for page in pages]
    sites = np.array([site_of(url) if url else str(row) for row, url in enumerate(urls)])
    count = min(_FOLDS, len(set(sites[labels])), len(set(sites[~labels])))
    if any(urls) and count > 1:
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=0)
        folds = [fold for fold in splitter.split(sites, labels, sites) if len(fold[1])]
        if all(len(set(labels[rest])) == 2 for rest, _ in folds):
            return folds, True
    count = min(_FOLDS, int(labels.sum()), int((~labels).sum()))
    if count < 2:
        return [], False
    return list(StratifiedKFold(count, shuffle=True, random_state=0).split(sites, labels)), False


def _calibration(margins: Floats, labels: NDArray[np.bool_]) -> tuple[float, float]:
    from sklearn.linear_model import LogisticRegression

    on, off = int(labels.sum()), int((~labels).sum())
    target = np.where(labels, (on + 1) / (on + 2), 1 / (off + 2))
    weight = _crawl_weights(labels)
    model = LogisticRegression(C=100).fit(
        np.tile(margins, 2)[:, None],
        np.repeat([True, False], len(labels)),
        np.concatenate([weight * target, weight * (1 - target)]),
    )
    slope = float(model.coef_[0, 0])
    return (slope, float(model.intercept_[0])) if slope > 1 else (2.0, 0.0)


def _crawl_weights(labels: NDArray[np.bool_]) -> Floats:
    share = float(labels.mean())
    return np.where(labels, CRAWL_SHARE / share, (1 - CRAWL_SHARE) / (1 - share))


def _threshold(scores: Floats, labels: NDArray[np.bool_]) -> float:
    weights = _crawl_weights(labels)
    cuts = np.arange(0.2, 0.81, 0.05)
    chosen = (scores >= cuts[:, None]) * weights
    f1 = 2 * chosen[:, labels].sum(axis=1) / (chosen.sum(axis=1) + weights[labels].sum())
    return round(float(np.median(cuts[f1 >= f1.max() - 0.01])), 3)


def _readable(topic: Topic, pages: Sequence[Page], stops: frozenset[str]) -> dict[str, str]:
    ranked = sorted(topic.weights, key=topic.weights.__getitem__)
    wanted = set(map(plain_term, ranked[:_NAMED_TERMS] + ranked[-_NAMED_TERMS:])) - stops
    words: dict[str, str] = {}
    for page in pages:
        text = f"{page.title}\n{body_of(page)}"
        if missing := wanted.intersection(page_counts(page)) - words.keys():
            found = spellings(text, page.language)
            words |= {term: found[term] for term in sorted(missing) if term in found}
    return words


def _kept_examples(
    counts: Sequence[Mapping[str, int]], labels: NDArray[np.bool_]
) -> tuple[tuple[bool, Mapping[str, int]], ...]:
    kept = []
    for relevant in (True, False):
        rows = np.flatnonzero(labels == relevant)
        step = math.ceil(len(rows) / _KEPT_EXAMPLES) or 1
        kept += [(relevant, dict(counts[row])) for row in rows[::step]]
    return tuple(kept)
