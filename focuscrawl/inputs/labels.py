"""Labelled pages, from a table or from JSON lines."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from focuscrawl.errors import FocusCrawlError
from focuscrawl.inputs.addresses import typed_url
from focuscrawl.inputs.table import SEPARATORS, TableRow, column_name, opening_rows, rows
from focuscrawl.inputs.textfile import (
    LONGEST_ROW,
    MEGABYTE,
    exists,
    mistake_at,
    quoted,
    row_too_long,
    split_lines,
    stream_text,
    typed_path,
)

LIMIT = 512 * MEGABYTE

# The names that each column may have, best first.
_COLUMNS = {
    "label": (
        "label",
        "labels",
        "class",
        "relevant",
        "isrelevant",
        "relevance",
        "ontopic",
        "category",
    ),
    "text": ("text", "content", "body"),
    "path": ("path", "file", "filename", "filepath"),
    "url": ("url", "link", "address", "uri"),
    "title": ("title",),
}
_YES = re.compile(r"1|y|yes|t|true|relevant|pos(?:itive)?|on[ _-]?topic")
_NO = re.compile(r"0|-1|n|no|f|false|(?:ir|no[nt][ _-]?)relevant|neg(?:ative)?|off[ _-]?topic")
_JSON = re.compile(r'\s*(?:(?:#|//|```).*+\s*+)*(?:\[\s*)?\{\s*["}]')
_BETWEEN_OBJECTS = re.compile(r"(?:[\s,\[\]]+|(?:#|//|```).*)*+")
_CLASSES_NAMED = 12
_NEEDED = "a 'label' and a 'text', 'path' or 'url'"


class LabelledRow(NamedTuple):
    """A page is its text if it has one, else its file, else what its URL serves."""

    label: bool
    text: str
    path: Path | None
    url: str
    line: int
    title: str = ""

    @property
    def is_url_alone(self) -> bool:
        return bool(self.url) and not (self.text or self.path)


Fields = dict[str, str]


class LabelFile:
    """A label file that has been checked to its end. Each iteration streams its rows again."""

    def __init__(
        self, path: Path | str, wanted: str | None = None, skip_blank: bool = False
    ) -> None:
        self.path, self._wanted, self._skip_blank = Path(path), wanted, skip_blank
        # A pipe can be read only once.
        self._kept = None if exists(self.path) and self.path.is_file() else list(self._stream())
        self._places: Container[int] | None = None
        self.counts: Counter[bool] = Counter()  # of rows, by label
        self.urls_alone = 0
        for row in self:
            self.counts[row.label] += 1
            self.urls_alone += row.is_url_alone

    def __iter__(self) -> Iterator[LabelledRow]:
        for place, row in enumerate(self._stream() if self._kept is None else self._kept):
            if self._places is None or place in self._places:
                yield row

    def keep_only(self, places: Container[int]) -> None:
        """From now on, give only the rows at these places, counted from 0."""
        self._places = places

    def _stream(self) -> Iterator[LabelledRow]:
        return read_labels(self.path, self._wanted, skip_blank=self._skip_blank)


def read_labels(
    path: Path | str, wanted: str | None = None, *, skip_blank: bool = False
) -> Iterator[LabelledRow]:
    """The file's rows, as a stream that raises where it meets a mistake.

    With `wanted`, labels are class names and that class is on topic.
    """
    path = Path(path)
    head, blocks = stream_text(path, LIMIT)
    is_json = _JSON.match(head[:10_000])
    labels = _LabelReader(path, wanted)
    for line, fields in (
        _json_records(path, blocks) if is_json else _table_records(path, head, blocks)
    ):
        if (value := fields.get("label", "")) or not skip_blank:
            yield _row(path, line, fields, labels.read(line, value))
    labels.check_end()


def _row(path: Path, line: int, fields: Fields, label: bool) -> LabelledRow:
    text, file, address = (fields.get(name, "") for name in ("text", "path", "url"))
    url = address and (typed_url(address) or "")
    if address and not (url or text or file):
        raise mistake_at(path, line, f"{quoted(address)} is not an http(s) URL.")
    place = _locate(path.parent, file) if file else None
    return LabelledRow(label, text, place, url, line, fields.get("title", ""))


def _locate(folder: Path, name: str) -> Path:
    """Beside the label file, or else in the working folder; Windows' backslashes work too."""
    spellings = [typed_path(name), typed_path(name.replace("\\", "/"))]
    places = [base / spelling for base in (folder, Path()) for spelling in spellings]
    return next(filter(exists, places), places[0])


class _LabelReader:
    """Reads one file's labels as on or off the topic."""

    def __init__(self, path: Path, wanted: str | None) -> None:
        self._path, self._wanted = path, wanted
        self._classes: set[str] = set()  # the first few
        self._negative_numbers: set[str] = set()
        self._has_wanted = False

    def read(self, line: int, value: str) -> bool:
        path = self._path
        if not value:
            raise mistake_at(path, line, "the label is blank. Fill it in, or use --skip-blank.")
        if len(self._classes) < _CLASSES_NAMED:
            self._classes.add(value)
        key = _class_key(value[:1000])
        if self._wanted is not None:
            is_wanted = key == _class_key(self._wanted)
            self._has_wanted |= is_wanted
            return is_wanted
        if _YES.fullmatch(key):
            return True
        if not _NO.fullmatch(key):
            raise mistake_at(
                path,
                line,
                f"the label {quoted(value)} is neither yes nor no. "
                "Use 1 and 0, or name the on-topic class with --wanted.",
            )
        self._negative_numbers |= {key} & {"0", "-1"}
        if len(self._negative_numbers) > 1:
            raise mistake_at(
                path, line, "both 0 and -1 are labels. If both mean off topic, use --wanted 1."
            )
        return False

    def check_end(self) -> None:
        if not self._classes:
            raise FocusCrawlError(f"{self._path} has no labelled rows.")
        if self._wanted is not None and not self._has_wanted:
            raise FocusCrawlError(
                f"No row of {self._path} has the label {quoted(self._wanted)}. "
                f"Its labels include {', '.join(map(quoted, sorted(self._classes)))}."
            )


@lru_cache(maxsize=1000)
def _class_key(label: str) -> str:
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    key = key.replace("i\u0307", "i").replace("ı", "i").replace("−", "-")
    # Spreadsheets and NumPy write class 1 as 1.0 or 1.000e+00.
    return re.sub(r"^\+?(-?\d+)(?:[.,]0+)?(?:e\+?0+)?$", r"\1", key)


def _columns(path: Path, line: int, names: Sequence[str]) -> dict[str, int]:
    """Where each known column stands."""
    plain = [column_name(name) for name in names]
    found = {}
    for role, choices in _COLUMNS.items():
        if name := next((choice for choice in choices if choice in plain), None):
            if plain.count(name) > 1:
                raise mistake_at(path, line, f"two columns are named {name!r}. Rename one.")
            found[role] = plain.index(name)
    return found


def _names_a_page(columns: dict[str, int]) -> bool:
    return not columns.keys().isdisjoint({"text", "path", "url"})


def _table_records(path: Path, head: str, blocks: Iterator[str]) -> Iterator[tuple[int, Fields]]:
    if not head.strip():
        return
    header, separator, columns = _header(path, head)
    width = len(header.cells)
    for row in rows(path, split_lines(path, blocks), separator, after_line=header.line):
        fields = {role: row.cell(column) for role, column in columns.items()}
        is_comment = row.cells[0].startswith(("#", "//", "```")) and not any(row.cells[1:])
        if row.cells == header.cells or is_comment:
            continue
        if any(row.cells[width:]):
            if columns.get("text") != width - 1:
                raise mistake_at(
                    path,
                    row.line,
                    f"more cells than the header has. Quote any cell that holds {separator!r}.",
                )
            fields["text"] = f"{separator} ".join(row.cells[width - 1 :])
        yield row.line, fields


def _header(path: Path, text: str) -> tuple[TableRow, str, dict[str, int]]:
    openings = [(row, mark) for mark in SEPARATORS for row in opening_rows(text, mark)]
    for row, separator in sorted(openings, key=lambda opening: opening[0].line):
        if any(column_name(cell) in _COLUMNS["label"] for cell in row.cells):
            columns = _columns(path, row.line, row.cells)
            if _names_a_page(columns):
                return row, separator, columns
    line = min((row.line for row, _ in openings if any(row.cells)), default=1)
    raise mistake_at(path, line, f"no header names {_NEEDED} column. Add one, such as: label,text")


def _json_records(path: Path, blocks: Iterator[str]) -> Iterator[tuple[int, Fields]]:
    keys: list[str] = []
    columns: dict[str, int] = {}
    for line, record in _json_values(path, blocks):
        items = list(record.items()) if isinstance(record, dict) else []
        if (names := [key for key, _ in items]) != keys:
            keys, columns = names, _columns(path, line, names)
        if not _names_a_page(columns):
            raise mistake_at(path, line, f"each line must be an object with {_NEEDED}.")
        yield line, {role: _json_text(path, line, *items[at]) for role, at in columns.items()}


def _json_values(path: Path, blocks: Iterator[str]) -> Iterator[tuple[int, object]]:
    """Values on lines of their own, spread over several, or in one array."""
    decoder = json.JSONDecoder(strict=False)
    text, position, line = "", 0, 1
    while gap := _BETWEEN_OBJECTS.match(text, position):
        start = line + gap[0].count("\n")
        try:
            value, end = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            # It may only be cut off by the end of the block.
            text, position = text[position:], 0
            more = list(islice(blocks, 1 + len(text) // (4 * MEGABYTE)))
            cause = getattr(error, "msg", "too deep or too long").removesuffix(" at")
            if more and len(text) <= LONGEST_ROW:
                text = "".join([text, *more])
            elif more and cause.startswith("Unterminated"):
                raise row_too_long(path, start) from None
            elif more or len(gap[0]) < len(text):
                raise mistake_at(path, start, f"this is not valid JSON ({cause}).") from None
            else:
                return
        else:
            yield start, value
            line, position = start + text.count("\n", gap.end(), end), end


def _json_text(path: Path, line: int, key: str, value: object) -> str:
    if isinstance(value, list) and len(value) == 1:  # as annotation tools write one label
        value = value[0]
    if isinstance(value, list | dict) and value:
        raise mistake_at(path, line, f"{quoted(key)} must be one value, not a list or an object.")
    # A lone surrogate is valid JSON, but cannot be stored.
    return "" if value in (None, [], {}) else str(value).encode(errors="replace").decode().strip()
