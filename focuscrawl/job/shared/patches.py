"""Rows as JSON or arrays, which PostgreSQL turns back into many rows in one statement."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from focuscrawl.job.db.database import Row


def patch(columns: Sequence[str], old: Row, new: Row) -> dict[str, Any]:
    """Only what has changed, so that another worker's changes to other columns stand."""
    return {name: now for name, was, now in zip(columns, old, new, strict=True) if was != now}


def as_array(numbers: Iterable[int]) -> str:
    """Many times quicker than binding a list."""
    return f"{{{','.join(map(str, numbers))}}}"


def as_columns(rows: Sequence[Row]) -> list[str]:
    """An array for each column, for `unnest`. The server reads these faster than JSON."""
    return [f"{{{','.join(map(_element, column))}}}" for column in zip(*rows, strict=True)]


def _element(value: object) -> str:
    if isinstance(value, bytes):
        value = f"\\x{value.hex()}"
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return "NULL" if value is None else str(value)


def as_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), default=lambda blob: f"\\x{blob.hex()}")
