"""From labelled pages to a topic model, and how well it does on pages it has not seen."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from focuscrawl.errors import FocusCrawlError
from focuscrawl.records import Page
from focuscrawl.topic.citations import pack_citations
from focuscrawl.topic.features import (
    FEATURES,
    Features,
    Floats,
    body_of,
    logit,
    opening_of,
    sigmoid,
    spellings,
)
from focuscrawl.topic.likeness import LIKENESS_BIAS, likeness_weights
from focuscrawl.topic.model import Sample, TopicModel, pack_table, scaled_table, strongest_words
from focuscrawl.topic.ngrams import READ, ngrams_of
from focuscrawl.urls import resolve, site_of

Labels = NDArray[np.bool_]
Rows = NDArray[np.intp]
Report = Callable[[str, int, int], None]  # what is being done, how much of it is, and of how much

CRAWL_SHARE = 0.25  # the share of on-topic pages that scores and the threshold allow for
_FOLDS = 5
_STRENGTH = 10.0  # scikit-learn's C
_USUAL_SLOPE = 2.0  # from margins to log-odds, when too few pages can be held out to tell
_USUAL_SHIFT = -0.25  # so that a page which says nothing either way is off the topic
_SAMPLES = 150  # of each kind, kept in the model
_PAGES_FOR_WORDS = 2000
_NGRAM_SHARE, _MOST_FOR_NGRAMS = 0.65, 5000  # more examples than that share whole words enough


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
    examples: Iterable[Example],
    name: str,
    keywords: Iterable[str] = (),
    report: Report = lambda doing, done, total: None,
) -> tuple[TopicModel, Evaluation | None]:
    """The evaluation is None when there are too few examples of either kind to hold some out."""
    examples, usable = list(examples), []
    for done, one in enumerate(examples):
        report("Counting the examples' words", done, len(examples))
        if (found := Features.of(one.page)).packed:
            usable.append((one, found))
    pages = [one.page for one, _ in usable]
    features = [found for _, found in usable]
    labels = np.array([one.relevant for one, _ in usable], dtype=bool)
    if not labels.any():
        raise FocusCrawlError("Training needs at least one on-topic example with text in it.")
    evaluation = None
    if labels.all():
        table = pack_table(likeness_weights(features), np.ones(FEATURES), 1.0)
        topic = TopicModel(name, table=table, bias=LIKENESS_BIAS)
    else:
        topic, evaluation = _classifier(name, pages, features, labels, report)
    words: dict[int, str] = {}
    for page in pages[:: math.ceil(len(pages) / _PAGES_FOR_WORDS)]:
        words.update(spellings(page))
    topic = replace(
        topic,
        words=strongest_words(topic.weights, words),
        samples=_samples(pages, features, labels),
        citations=pack_citations(list(compress(pages, labels)), list(compress(pages, ~labels))),
    )
    return topic.with_keywords(keywords), evaluation


def _classifier(
    name: str, pages: Sequence[Page], features: Sequence[Features], labels: Labels, report: Report
) -> tuple[TopicModel, Evaluation | None]:
    """A model of words; for short texts, its mean with a model of character n-grams."""
    views = [(1.0, features)]
    if np.median([len(body_of(page)) for page in pages]) < READ and len(pages) <= _MOST_FOR_NGRAMS:
        views = [(1 - _NGRAM_SHARE, features), (_NGRAM_SHARE, list(map(ngrams_of, pages)))]
    slope, shift, threshold, evaluation = _USUAL_SLOPE, _USUAL_SHIFT, 0.5, None
    folds, by_site = _folds(pages, labels)
    if folds:
        margins = np.zeros(len(labels))
        for done, (rest, held) in enumerate(folds):
            report("Fitting the folds", done, len(folds))
            for share, view in views:
                model = _fit(name, [view[row] for row in rest], labels[rest])
                gains = np.array([model.term_gains(view[row]).sum() for row in held])
                margins[held] += share * (model.bias + gains)
        slope, shift = _calibration(margins, labels)
        scores = sigmoid(slope * margins + shift)
        threshold = _threshold(scores, labels)
        evaluation = _evaluation(scores >= threshold, labels, len(folds), by_site)
    models = [(slope * share, _fit(name, view, labels)) for share, view in views]
    table, *ngram_table = (scaled_table(model.table, factor) for factor, model in models)
    return replace(
        models[0][1],
        table=table,
        ngram_table=b"".join(ngram_table),
        bias=shift + sum(factor * model.bias for factor, model in models),
        threshold=threshold,
    ), evaluation


def _fit(name: str, features: Sequence[Features], labels: Labels) -> TopicModel:
    """Logistic regression on TF-IDF, not yet calibrated."""
    from scipy.sparse import csr_matrix
    from sklearn.linear_model import LogisticRegression

    ids, columns = np.unique(np.concatenate([one.ids for one in features]), return_inverse=True)
    unseen = float(_rarity(1, len(features)))
    rarity = np.full(FEATURES, unseen, np.float32)
    rarity[ids] = _rarity(np.bincount(columns), len(features))
    values = np.concatenate([one.vector(rarity[one.ids]) for one in features])
    starts = np.cumsum([0, *(len(one.ids) for one in features)])
    model = LogisticRegression(C=_STRENGTH, class_weight="balanced", max_iter=500)
    model.fit(csr_matrix((values, columns, starts)), labels)
    weights = np.zeros(FEATURES, np.float32)
    weights[ids] = model.coef_[0]
    table = pack_table(weights, rarity, unseen)
    return TopicModel(name, table=table, unseen_rarity=unseen, bias=float(model.intercept_[0]))


def _rarity(pages_with_term: Any, pages: int) -> Any:
    """The root of the usual IDF: a topic's own words are common among its examples."""
    return np.sqrt(1 + np.maximum(np.log((1 + pages) / (1 + pages_with_term)), 0))


def _folds(pages: Sequence[Page], labels: Labels) -> tuple[list[tuple[Rows, Rows]], bool]:
    """Rows to train on and rows to hold out, and whether each site stays on one side."""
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


def _calibration(margins: Floats, labels: Labels) -> tuple[float, float]:
    """Platt's scaling of held-out margins, with his softened labels: a slope and a shift."""
    from sklearn.linear_model import LogisticRegression

    on, off = int(labels.sum()), int((~labels).sum())
    target = np.where(labels, (on + 1) / (on + 2), 1 / (off + 2))
    weight = _crawl_weights(labels)
    model = LogisticRegression(C=100).fit(
        np.tile(margins, 2)[:, None],
        np.repeat([True, False], len(labels)),
        np.concatenate([weight * target, weight * (1 - target)]),
    )
    slope, shift = float(model.coef_[0, 0]), float(model.intercept_[0])
    # A few held-out pages can suggest any line at all.
    trust = min(on, off) / (min(on, off) + 5)
    midway = float(margins[labels].mean() + margins[~labels].mean()) / 2
    if slope <= 0:
        slope, shift = 0.0, logit(CRAWL_SHARE)
    usual = (1 - trust) * _USUAL_SLOPE
    rarity = (1 - trust) ** 2 * logit(CRAWL_SHARE)
    return trust * slope + usual, trust * shift - usual * midway + rarity


def _crawl_weights(labels: Labels) -> Floats:
    share = float(labels.mean())
    return np.where(labels, CRAWL_SHARE / share, (1 - CRAWL_SHARE) / (1 - share))


def _threshold(scores: Floats, labels: Labels) -> float:
    """The middle of the cuts that come near the best F1; 0.5 if there are few pages to go by."""
    weights = _crawl_weights(labels)
    cuts = np.linspace(0.2, 0.8, 13)
    chosen = (scores >= cuts[:, None]) * weights
    f1 = 2 * chosen[:, labels].sum(axis=1) / (chosen.sum(axis=1) + weights[labels].sum())
    best = float(np.median(cuts[f1 >= f1.max() - 0.01]))
    fewest = int(min(labels.sum(), (~labels).sum()))
    return round(0.5 + (best - 0.5) * fewest / (fewest + 20), 2)


def _evaluation(chosen: Labels, labels: Labels, folds: int, by_site: bool) -> Evaluation:
    right, picked, wanted = int((chosen & labels).sum()), int(chosen.sum()), int(labels.sum())
    return Evaluation(
        right / max(picked, 1), right / wanted, 2 * right / (picked + wanted), folds, by_site
    )


def _samples(
    pages: Sequence[Page], features: Sequence[Features], labels: Labels
) -> tuple[Sample, ...]:
    samples = []
    for relevant in (True, False):
        rows = np.flatnonzero(labels == relevant)
        for row in rows[:: math.ceil(len(rows) / _SAMPLES) or 1]:
            page = pages[row]
            samples.append(Sample(relevant, features[row].packed, opening_of(page), page.language))
    return tuple(samples)
