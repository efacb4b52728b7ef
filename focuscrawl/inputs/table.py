"""Rows of a spreadsheet's text export, with the lines they stand on."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from focuscrawl.inputs.textfile import mistake_at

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


def rows(path: Path | str, text: str, separator: str, after_line: int = 0) -> list[TableRow]:
    """The rows that hold something. A quote left open is an error, as it would swallow rows."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    body = "".join(text.split("\n", after_line)[after_line:])
    found: list[TableRow] = []
    line = after_line + 1
    for cells, lines_read in _records(body, separator):
        if cells is None:
            raise mistake_at(
                path, line, 'a quote is not closed. Inside a quoted cell, write each " as "".'
            )
        if any(cells := [cell.strip() for cell in cells]):
            found.append(TableRow(line, cells))
        line = after_line + lines_read + 1
    return found


def _records(body: str, separator: str) -> Iterator[tuple[list[str] | None, int]]:
    """Each record's cells (None if its quotes are wrong), and the lines read so far."""
    lines = io.StringIO(body, newline="\n").readlines()
    position = 0
    while position < len(lines):
        rest = (lines[index] for index in range(position, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        start = position
        try:
            for cells in reader:
                position = start + reader.line_num
                yield cells, position
        except csv.Error:
            line = lines[position].rstrip("\n")
            position += 1
            if separator == "\t" and line.count('"') % 2:  # many TSV writers never quote
                yield line.split("\t"), position
            else:
                # Balanced quotes with something after them, as in: "Yes" she said
                yield (None if line.count('"') % 2 else split_line(line, separator)), position
