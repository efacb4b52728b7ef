"""Which table rows hold data rather than a page's layout, and the column of each cell."""

from collections.abc import Iterator
from typing import NamedTuple

from focuscrawl.extract.html.blocks import Box, PageBlocks
from focuscrawl.extract.html.roles import HIDDEN, MENU

_MAX_COLUMNS = 200
_MAX_SPANNED = 20_000  # cells that spans may add to a page
_MAX_CELL_BLOCKS = 8
_MAX_CELL = 800  # characters, in a table without a header cell
_MAX_REPEATED = 100  # characters of a cell that is written again in each row that it spans


class Row(NamedTuple):
    box: Box
    table: Box
    cells: list[Box | None]  # by column; None where a span leaves a gap


def data_rows(parsed: PageBlocks) -> dict[int, Row]:
    """The row that each block is in, by the block's number."""
    tables: dict[Box, dict[Box, list[Box]]] = {}
    for cell in parsed.boxes:
        if cell.tag in ("td", "th"):
            table = cell.parent
            for _ in range(3):
                table = table if table.tag == "table" else table.parent
            tables.setdefault(table, {}).setdefault(cell.parent, []).append(cell)
    rows: dict[int, Row] = {}
    room = _MAX_SPANNED
    # Inner tables first: a row that holds one is layout.
    for table, cells in reversed(tables.items()):
        if table.attributes.get("role") == "presentation" or max(map(len, cells.values())) < 2:
            continue
        has_header = any(own[0].tag == "th" or own[-1].tag == "th" for own in cells.values())
        for row in _grid(parsed, table, cells, room):
            own = cells[row.box]
            room -= max(0, len(row.cells) - len(own))
            numbers = range(row.box.first, row.box.last)
            if (
                len(numbers) == sum(cell.last - cell.first for cell in own)
                and all(_holds_a_value(parsed, cell, has_header) for cell in own)
                and rows.keys().isdisjoint(numbers)
            ):
                rows.update(dict.fromkeys(numbers, row))
    return rows


def _holds_a_value(parsed: PageBlocks, cell: Box, has_header: bool) -> bool:
    if cell.last - cell.first > _MAX_CELL_BLOCKS * (3 if has_header else 1):
        return False
    blocks = parsed.blocks[cell.first : cell.last]
    if any(block.box.preformatted and "\n" in block.text for block in blocks):
        return False
    return has_header or not (
        cell.role & MENU
        or any(block.box.heading for block in blocks)
        or sum(len(block.text) for block in blocks) > _MAX_CELL
    )


def _grid(parsed: PageBlocks, table: Box, rows: dict[Box, list[Box]], room: int) -> Iterator[Row]:
    spanning: dict[int, tuple[int, Box | None]] = {}  # by column: its last row, and what it shows
    section = None
    for number, (row, own) in enumerate(rows.items()):
        if row.parent is not section or room < 0:
            spanning, section = {}, row.parent
        cells: list[Box | None] = []
        for cell in [*own, None]:
            while (above := spanning.get(len(cells))) and above[0] >= number:
                cells.append(above[1])
            if cell is None or cell.role & HIDDEN:
                continue
            width = _span(cell, "colspan") if len(cells) < _MAX_COLUMNS and room > 0 else 1
            if (height := _span(cell, "rowspan")) != 1:
                blocks = parsed.blocks[cell.first : min(cell.last, cell.first + _MAX_REPEATED + 1)]
                shown = cell if sum(len(block.text) for block in blocks) <= _MAX_REPEATED else None
                last = number + (height or len(rows)) - 1
                for column in range(width or 1):
                    spanning[len(cells) + column] = (last, None if column else shown)
            cells += [cell, *[None] * (min(width, _MAX_COLUMNS) - 1)]
        room -= max(0, len(cells) - len(own))
        yield Row(row, table, cells)


def _span(cell: Box, name: str) -> int:
    value = cell.attributes.get(name, "").strip()
    return min(int(value), 1000) if value.isdecimal() and len(value) < 9 else 1
