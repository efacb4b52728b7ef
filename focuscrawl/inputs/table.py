"""Rows of a spreadsheet's text export, with the lines they stand on."""

import csv
import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from focuscrawl.inputs.textfile import LONGEST_ROW, mistake_at

SEPARATORS = "\t;,|"
_MOST_TITLE_LINES = 50


class TableRow(NamedTuple):
    line: int  # where it starts, from 1
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


def column_name(cell: str) -> str:
    """The same for "Start URL", "start_url" and "START-URL:"."""
    # NFKD parts the dot from the "İ" that a Turkish spreadsheet makes of "i".
    letters = unicodedata.normalize("NFKD", cell[:100]).casefold().replace("ı", "i")
    return re.sub(r"[\W_]+", "", letters)


def opening_rows(text: str, separator: str) -> Iterator[TableRow]:
    """The lines among which a header may be, each read by itself so that none spoils another."""
    for number, line in enumerate(text[:1_000_000].split("\n")[:_MOST_TITLE_LINES], 1):
        yield TableRow(number, split_line(line[:10_000], separator))


def split_line(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def rows(
    path: Path | str, lines: Iterable[str], separator: str, after_line: int = 0
) -> Iterator[TableRow]:
    """The rows that hold something. A quote left open is an error, as it would swallow rows."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    line = after_line + 1
    for cells, length in _records(islice(lines, after_line, None), separator):
        if cells is None:
            raise mistake_at(
                path, line, 'a quote is not closed. Inside a quoted cell, write each " as "".'
            )
        if any(cells := [cell.strip() for cell in cells]):
            yield TableRow(line, cells)
        line += length


def _records(lines: Iterator[str], separator: str) -> Iterator[tuple[list[str] | None, int]]:
    """Each record's cells (None if its quotes are wrong), and how many lines it takes."""
    record: list[str] = []
    unread: deque[str] = deque()  # the lines that a wrong quote had swallowed

    def feed() -> Iterator[str]:
        while (line := unread.popleft() if unread else next(lines, None)) is not None:
            record.append(line)
            yield line + "\n"

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=separator, skipinitialspace=True, strict=True
            ):
                yield cells, len(record)
                record.clear()
            return
        except csv.Error:
            line = record[0]
            unread.extendleft(reversed(record[1:]))
            record.clear()
            if separator == "\t" and line.count('"') % 2:  # many TSV writers never quote
                yield line.split("\t"), 1
            else:
                # Balanced quotes with something after them, as in: "Yes" she said
                yield (None if line.count('"') % 2 else split_line(line, separator)), 1
