"""What is kept about a URL, pooled over all links to it, in at most 225 bytes.

Terms and groups are kept as ids, so that the URL can be ranked again by what is learned later.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from focuscrawl.ranking.interface import Candidate
from focuscrawl.ranking.links.anchors import ANCHOR_TERMS, GLOSS_TERMS, KINDS
from focuscrawl.ranking.links.similarity import SIGN_BYTES
from focuscrawl.topic.features import Array

Evidence = Array  # of the structured type EVIDENCE

GROUP_IDS = 1 << 18
# Means over all links to the URL.
MEANS = (
    *("context", "heading", "heading_lift", "position", "below", "parent_title"),
    *("parent_log_odds", "parent_focus", "parent_narrowness"),
)
URL_GROUPS = ("host", "folder", "shape", "kind", "name")
PARENTS = 5

EVIDENCE = np.dtype(
    [
        ("links", "<u2"),
        ("means", "<f2", len(MEANS)),
        ("path", "<f2"),  # the log of the chance that a random walk from a seed takes its best path
        ("first_parent", "<u4"),  # a page id
        ("url", "<f2", 4),  # as in LinkFeatures.urls
        ("url_groups", "<u4", len(URL_GROUPS)),
        ("blocks", "<u4", 2),  # the part of the page where the first and the last link stood
        ("parents", "<u4", PARENTS),
        ("translation", "u1"),  # a kind in translations.py; LIKE_PARENT if its parents are
        # The rest comes from the best anchor. Zeros at the end are not stored.
        ("anchor_score", "<f2"),
        ("phrase", "<f2", 5),  # as in LinkFeatures.phrases
        ("signs", "u1", SIGN_BYTES),  # of its embedding
        ("terms", "<u4", ANCHOR_TERMS),
        ("gloss", "<u4", GLOSS_TERMS),
        ("kinds", "<u2", KINDS),
    ]
)


def unpack(packed: Sequence[bytes]) -> Evidence:
    size = EVIDENCE.itemsize
    return np.frombuffer(bytearray().join([one.ljust(size, b"\0") for one in packed]), EVIDENCE)


def evidence_of(candidates: Sequence[Candidate]) -> Evidence:
    return unpack([candidate.evidence for candidate in candidates])


def store(evidence: Evidence, candidates: Sequence[Candidate]) -> None:
    packed, size = evidence.tobytes(), EVIDENCE.itemsize
    for start, candidate in zip(range(0, len(packed), size), candidates, strict=True):
        candidate.evidence = packed[start : start + size].rstrip(b"\0")


def set_phrase_ids(evidence: Evidence, rows: Any, ids: Array) -> None:
    """Spread rows of `AnchorFeatures.ids` over their fields."""
    evidence["terms"][rows] = ids[:, :ANCHOR_TERMS]
    evidence["gloss"][rows] = ids[:, ANCHOR_TERMS:-KINDS]
    evidence["kinds"][rows] = ids[:, -KINDS:]
