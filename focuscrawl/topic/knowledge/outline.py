"""A taxonomy written as an indented outline, or as a table of class numbers and captions."""

import re
from collections.abc import Iterator
from pathlib import Path

from focuscrawl.inputs.notices import ReadingProgress
from focuscrawl.inputs.table import column_name, opening_rows, rows
from focuscrawl.inputs.textfile import mistake_at
from focuscrawl.topic.knowledge.concepts import DeclaredConcept, check_count

_NUMBER = r"[A-Z]{0,3}\d{1,12}(?:\.\d{1,20}){0,15}"
_NUMBERED = re.compile(rf'"?({_NUMBER})[.)]?"?(?:[\s,;:|–—]|-\s)+(.*)')
_BULLET = re.compile(r"[-*+•◦▪]\s+")
_HEADING = re.compile(r"(#{1,6})\s+")
_SYNONYMS = re.compile(r'[,;|/&()"\t،؛，、；（）]')
_SYNONYM_COLUMNS = ("synonyms", "altlabel", "altlabels", "keywords", "terms")
# A classification's filler, which says nothing about a page.
_FILLER = re.compile(r"\[.*\]|others?|general|miscellaneous|misc|etc|unassigned", re.IGNORECASE)
_FILLED_LINE = re.compile(r"\w.*")
_LONGEST_LINE = 2000

Line = tuple[int, str, str]  # depth, class number, caption


def read_outline(path: Path, text: str, progress: ReadingProgress) -> list[DeclaredConcept]:
    is_table = path.suffix.lower() in (".csv", ".tsv")
    check_count(path, sum(1 for _ in _FILLED_LINE.finditer(text)))
    entries: list[DeclaredConcept] = []
    open_levels: list[tuple[int, int]] = []  # depth and place of each concept above this line
    lines = (_table_lines if is_table else _outline_lines)(path, text)
    for depth, number, caption in progress.counting(lines, "concepts"):
        while open_levels and open_levels[-1][0] >= depth:
            open_levels.pop()
        broader = [place for _, place in open_levels[-1:]]
        open_levels.append((depth, len(entries)))
        name = " ".join(re.split("[|\t]", caption)[0].split()).strip('",; ')
        entries.append(
            DeclaredConcept({"": name}, _phrases(caption, bool(number)), number, broader)
        )
    return entries


def _phrases(caption: str, is_class: bool) -> list[str]:
    # A class such as "Whales and dolphins" covers each; "salt and pepper" alone is one phrase.
    parts = _SYNONYMS.split(caption.replace(" and ", ",") if is_class else caption)
    tidy = (" ".join(part.split()).strip(" .:*") for part in parts)
    return list(dict.fromkeys(part for part in tidy if part and not _FILLER.fullmatch(part)))


def _outline_lines(path: Path, text: str) -> Iterator[Line]:
    is_markdown = path.suffix.lower() in (".md", ".markdown")
    for line_number, line in enumerate(text.split("\n"), 1):
        if len(line) > _LONGEST_LINE:
            raise mistake_at(
                path, line_number, "too long for an outline. Write one concept a line."
            )
        line = line.expandtabs(4)
        content = line.strip()
        depth = len(line) - len(line.lstrip())
        if is_markdown and (heading := _HEADING.match(content)):
            depth, content = len(heading[1]) - 7, content[heading.end() :]
        elif bullet := _BULLET.match(content):
            depth, content = depth + 1, content[bullet.end() :]
        content = re.sub(r"(?:^|\s)#(?:\s.*|$)|^#.*", "", content)
        if numbered := _NUMBERED.fullmatch(content):
            yield depth, numbered[1], numbered[2]
        elif re.search(r"\w", content):
            yield depth, "", content


def _is_number(cell: str) -> bool:
    return re.fullmatch(_NUMBER, cell.replace(",", ".")) is not None


def _class_numbers(cells: list[str]) -> list[str]:
    """Undo what a spreadsheet does to Dewey numbers: 004 to 4, 599 to 599.0, 599.5 to 599,5."""
    numbers = [re.sub(r"^(\d+)\.0$", r"\1", cell.replace(",", ".")) for cell in cells]
    if any(re.fullmatch(r"\d00", number) for number in numbers):
        return [re.sub(r"^\d+", lambda whole: whole[0].zfill(3), number) for number in numbers]
    return numbers


def _table_lines(path: Path, text: str) -> Iterator[Line]:
    """Rows of a number and a caption, or of one caption whose column is its depth."""
    separator = max(
        "\t;,", key=lambda mark: sum(len(row.cells) > 1 for row in opening_rows(text, mark))
    )
    every_row = rows(path, text.split("\n"), separator)
    table = [row for row in every_row if not row.cells[0].startswith("#")]
    numbers = _class_numbers([next(filter(_is_number, row.cells), "") for row in table])
    start = next((at for at, number in enumerate(numbers) if number), 0)
    header = table[start - 1].cells if start else []
    synonyms = [at for at, name in enumerate(header) if column_name(name) in _SYNONYM_COLUMNS]
    for row, number in zip(table[start:], numbers[start:], strict=True):
        filled = [at for at, cell in enumerate(row.cells) if cell and not _is_number(cell)]
        if row.cells == header or not filled:
            continue
        caption = row.cells[filled[0]][:_LONGEST_LINE]
        if number:
            yield 0, number, "|".join([caption, *map(row.cell, synonyms)])
        elif len(filled) > 1 and row is not table[0]:
            raise mistake_at(
                path, row.line, "write a class number and a caption, or one concept on each row."
            )
        elif numbered := _NUMBERED.fullmatch(caption):
            yield filled[0], numbered[1], numbered[2]
        else:
            yield filled[0], "", caption
