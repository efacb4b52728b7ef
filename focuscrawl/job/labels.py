"""The user's own verdicts on a job's pages.

A review label outranks the model in exports, and is trained on. An audit label only measures:
it changes nothing, so that the sample stays a fair one.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile

from focuscrawl.job.corpus import Selection, condition, count_pages
from focuscrawl.job.store import Job

REVIEW, AUDIT = "review", "audit"
_Z = 1.96  # for 95% confidence


@dataclass(frozen=True, slots=True)
class Audit:
    """The precision of what is exported now, from a random sample of it."""

    sampled: int
    right: int
    low: float  # the 95% confidence interval
    high: float
    waiting: int  # labels on exported pages that count again once the sample's gaps are filled
    next_page: int | None  # None when every exported page is in the sample

    @property
    def precision(self) -> float:
        return self.right / max(self.sampled, 1)


def get_labels(job: Job, kind: str = REVIEW) -> dict[int, bool]:
    """By page id, the oldest first."""
    sql = "SELECT page, relevant FROM labels WHERE kind = ? ORDER BY labelled_at, page"
    return {page: bool(relevant) for page, relevant in job.database.query(sql, kind)}


def set_label(job: Job, page: int, kind: str, relevant: bool | None) -> bool | None:
    """Store a label at once, or remove it with None. Returns the one that it replaces."""
    return set_labels(job, {page: relevant}, kind)[page]


def set_labels(job: Job, labels: Mapping[int, bool | None], kind: str) -> dict[int, bool | None]:
    """All of them or none. Returns those that they replace."""
    database = job.database
    with job.transaction():
        known, now = get_labels(job, kind), database.now()
        changed = {page: label for page, label in labels.items() if known.get(page) != label}
        database.execute("DELETE FROM labels WHERE kind = ? AND page = ANY(?)", kind, list(changed))
        database.execute_many(
            "INSERT INTO labels VALUES (?, ?, ?, ?)",
            [(page, kind, int(label), now) for page, label in changed.items() if label is not None],
        )
        if kind == REVIEW:
            # So that an export of changes sends the page, or its deletion.
            threshold = job.metadata("threshold")
            sql = "SELECT id, score FROM pages WHERE id = ANY(?)"
            crossed = [
                page
                for page, score in database.query(sql, list(changed))
                if known.get(page, score >= threshold)
                != (score >= threshold if changed[page] is None else changed[page])
            ]
            database.execute("UPDATE pages SET changed_at = ? WHERE id = ANY(?)", now, crossed)
    return {page: known.get(page) for page in labels}


def audit(job: Job) -> Audit:
    """The sample is the exported pages in the order of their URLs' hashes, up to the first gap.

    That order is random and never changes. So when a longer crawl or a new model adds pages to
    the export, they take their fair place in the sample, and no earlier label is wasted.
    """
    labels = get_labels(job, AUDIT)
    where, parameters = condition(job, Selection())
    exported = f"SELECT pages.id FROM pages JOIN urls ON urls.id = pages.id WHERE {where}"
    rows = job.database.query(f"{exported} ORDER BY key LIMIT ?", *parameters, len(labels) + 1)
    order = [row[0] for row in rows]
    sample = [labels[page] for page in takewhile(labels.__contains__, order)]
    usable = job.database.query(f"{exported} AND pages.id = ANY(?)", *parameters, list(labels))
    size, right = len(sample), sum(sample)
    low, high = confidence_interval(right, size, count_pages(job))
    next_page = order[size] if size < len(order) else None
    return Audit(size, right, low, high, len(usable) - size, next_page)


def confidence_interval(right: int, sampled: int, population: int) -> tuple[float, float]:
    """Wilson's, for a sample drawn without replacement."""
    if not sampled:
        return 0.0, 1.0
    share = right / sampled
    if sampled >= population:
        return share, share
    size = sampled * (population - 1) / (population - sampled)
    pull = _Z**2 / size
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)
