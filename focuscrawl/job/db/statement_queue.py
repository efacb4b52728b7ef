"""Statements that wait to be sent together."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

# An upsert into one of the job's tables is by its first column.
_INSERT = re.compile(
    r"(INSERT INTO (\w+)(?: \([\w, ]+\))? VALUES )(\(\?.*?\))( ON CONFLICT \(\w+\) DO [^?]*)?"
)


class _Statement(NamedTuple):
    start: str
    end: str
    rows: list[str]
    keys: set[object]  # of an upsert's rows: it cannot take one twice


class StatementQueue:
    """Joins inserts into one table, as a server spends more on a statement than on a row."""

    def __init__(self, bind: Callable[..., str]) -> None:
        self._bind = bind
        self._statements: list[_Statement] = []
        self._growing: dict[str, _Statement] = {}  # by table
        self.size = 0  # in characters

    def __bool__(self) -> bool:
        return bool(self._statements)

    def add(self, sql: str, parameters: Sequence[Any]) -> None:
        start, table, row, end = _parts(sql)
        statement = self._growing.get(table)
        if not statement or statement[:2] != (start, end) or parameters[0] in statement.keys:
            statement = _Statement(start, end, [], set())
            self._statements.append(statement)
        if table:
            self._growing[table] = statement
        else:  # later rows must not get ahead of it
            self._growing = {name: one for name, one in self._growing.items() if name not in sql}
        if end:
            statement.keys.add(parameters[0])
        statement.rows.append(self._bind(row, *parameters))
        self.size += len(statement.rows[-1])

    def take(self) -> list[str]:
        statements = [start + ", ".join(rows) + end for start, end, rows, _ in self._statements]
        self._statements, self._growing, self.size = [], {}, 0
        return statements


@lru_cache(maxsize=256)
def _parts(sql: str) -> tuple[str, str, str, str]:
    """An insert's start, table, row and end. Any other statement is all row."""
    match = _INSERT.fullmatch(sql)
    if not match or "SELECT" in sql or "CONFLICT" in match[3]:
        return "", "", sql, ""
    return match[1], match[2], match[3], match[4] or ""
