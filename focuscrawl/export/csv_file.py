"""Records as CSV in which a spreadsheet finds no formula."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any, BinaryIO

from focuscrawl.export.fields import Columns, Record

# Excel spills a longer cell into new rows, where the rest could begin a formula.
MAX_CELL = 32_767
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")
_FORMULA = re.compile(r"^(?=\t|\s*[-=+@－＝＋＠])")
# Where the list separator is ";" or a tab, a spreadsheet begins cells inside ours.
_INNER_FORMULA = re.compile(r'(?<=[;\t\n])(?=[ "]{0,20}(?:=|[-+@][\w+*/.-]{1,80}[(|!]))')


def write_csv(file: BinaryIO, records: Iterable[Record], columns: Columns) -> int:
    """Return the number of cells that were cut short."""
    # Without the BOM, Excel reads UTF-8 as a legacy charset.
    file.write("\ufeff".encode() + ",".join(columns).encode() + b"\r\n")
    cut = 0
    for record in records:
        cells = [_cell(record.get(name)) for name in columns]
        fitted = [_fit(cell) if isinstance(cell, str) else cell for cell in cells]
        cut += sum(before != after for before, after in zip(cells, fitted, strict=True))
        row = io.StringIO()
        csv.writer(row, quoting=csv.QUOTE_NONNUMERIC).writerow(fitted)
        file.write(row.getvalue().encode())
    return cut


def _cell(value: Any) -> str | float:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return value
    text = "; ".join(value) if isinstance(value, list) else value or ""
    return _INNER_FORMULA.sub("'", _FORMULA.sub("'", _CONTROLS.sub(" ", text)))


def _fit(text: str) -> str:
    units = text.encode("utf-16-le")  # what Excel counts
    if len(units) <= 2 * MAX_CELL:
        return text
    return units[: 2 * (MAX_CELL - 1)].decode("utf-16-le", "ignore") + "…"
