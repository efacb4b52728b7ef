"""Choosing the pages whose labels would teach most."""

from collections.abc import Collection

from focuscrawl.job.learning import models, scores
from focuscrawl.job.store import Job
from focuscrawl.scoring.label_model import LabelModel

SAMPLE = 1500  # pages to choose from, in a larger job
_GROWTH = 1.25  # of a running job, at which its pages are read again
_PENDING = 10  # the most skipped pages that new questions keep away from


class UncertaintySampler:
    """The most uncertain pages first, given all the labels so far, and not two that are alike."""

    def __init__(self) -> None:
        self._model: LabelModel | None = None
        self._askable: set[int] = set()
        self._fetched, self._judged = 0, False

    def next(self, job: Job, skipped: Collection[int] = ()) -> int | None:
        """For a person, who may also be asked about a page that a teacher has labelled."""
        chosen = self._choose(job, 1, {*skipped}, ask_again=True)
        return chosen[0] if chosen else None

    def choose(self, job: Job, count: int, skipped: Collection[int] = ()) -> list[int]:
        """Up to `count` pages that nobody has labelled. `skipped` may await their answers."""
        return self._choose(job, count, {*skipped}, ask_again=False)

    def _choose(self, job: Job, count: int, skipped: set[int], ask_again: bool) -> list[int]:
        labels, fetched = models.stored_labels(job), job.counters.read()["fetched"]
        labelled = labels.merged()
        taken = skipped.union(labels.person if ask_again else labelled)
        judged = not scores.has_unjudged(job)
        stale = fetched > _GROWTH * self._fetched or (judged and not self._judged)
        missing = self._model and len(labelled) <= SAMPLE and labelled.keys() - self._model.ids
        if stale or missing or self._askable <= taken:
            threshold = job.topic().threshold
            ids = scores.sample_pages(job, labelled, threshold, SAMPLE, skipped)
            if not ids:
                return []
            self._model = LabelModel(scores.scored_pages(job, ids), threshold)
            self._askable, self._fetched, self._judged = scores.askable(job, ids), fetched, judged
        assert self._model
        pending = sorted(skipped - labelled.keys())[-_PENDING:]
        closed = taken.union(set(self._model.ids) - self._askable)
        return self._model.most_uncertain(labels, count, closed, pending)
