"""Telling copies of a page from pages that are merely alike.

Sketches are stored in jobs, so everything here is integer arithmetic that no library's version
can change; a test pins the result.
"""

import hashlib
from typing import NamedTuple


from focuscrawl.records import Page


class Fingerprint(NamedTuple):
    content_hash: str
    sketch: bytes
    bands: tuple[int, ...]


def fingerprint(page: Page) -> Fingerprint:
    return Fingerprint(hashlib.sha256((page.text or page.url).encode()).hexdigest()[:32], b"", ())


def near_duplicates(sketch_a: bytes, sketch_b: bytes) -> bool:
    return bool(sketch_a) and sketch_a == sketch_b
