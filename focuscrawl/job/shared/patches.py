"""Rows as JSON, which PostgreSQL turns back into many rows in one statement."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from focuscrawl.job.database import Row


def patch(columns: Sequence[str], old: Row, new: Row) -> dict[str, Any]:
    """Only what has changed, so that another worker's changes to other columns stand."""
    return {name: now for name, was, now in zip(columns, old, new, strict=True) if was != now}


def as_array(numbers: Iterable[int]) -> str:
    """Many times quicker than binding a list."""
    return f"{{{','.join(map(str, numbers))}}}"


def as_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), default=lambda blob: f"\\x{blob.hex()}")
