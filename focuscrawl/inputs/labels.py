"""Labelled pages, from a table or from JSON lines."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from focuscrawl.errors import FocusCrawlError
from focuscrawl.inputs.addresses import typed_url
from focuscrawl.inputs.table import SEPARATORS, TableRow, column_name, opening_rows, rows
from focuscrawl.inputs.textfile import MEGABYTE, exists, mistake_at, quoted, read_text, typed_path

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
_NEEDED = "a 'label' and a 'text', 'path' or 'url'"


class LabelledRow(NamedTuple):
    """A page is its text if it has one, else its file, else what its URL serves."""

    label: bool
    text: str
    path: Path | None
    url: str
    line: int
    title: str = ""


Fields = dict[str, str]


def read_labels(
    path: Path | str, wanted: str | None = None, *, skip_blank: bool = False
) -> list[LabelledRow]:
    """The file's rows. With `wanted`, labels are class names and that class is on topic."""
    path = Path(path)
    text = read_text(path, LIMIT)
    is_json = re.match(r'\s*(?:(?:#|//|```).*+\s*+)*(?:\[\s*)?\{\s*["}]', text[:10_000])
    records = list(_json_records(path, text) if is_json else _table_records(path, text))
    if skip_blank:
        records = [(line, fields) for line, fields in records if fields.get("label")]
    if not records:
        raise FocusCrawlError(f"{path} has no labelled rows.")
    labels = _labels(path, [(line, fields.get("label", "")) for line, fields in records], wanted)
    return [
        _row(path, line, fields, label)
        for (line, fields), label in zip(records, labels, strict=True)
    ]


def _row(path: Path, line: int, fields: Fields, label: bool) -> LabelledRow:
    text, file, address = (fields.get(name, "") for name in ("text", "path", "url"))
    url = typed_url(address) or ""
    if address and not (url or text or file):
        raise mistake_at(path, line, f"{quoted(address)} is not an http(s) URL.")
    place = _locate(path.parent, file) if file else None
    return LabelledRow(label, text, place, url, line, fields.get("title", ""))


def _locate(folder: Path, name: str) -> Path:
    """Beside the label file, or else in the working folder; Windows' backslashes work too."""
    spellings = [typed_path(name), typed_path(name.replace("\\", "/"))]
    places = [base / spelling for base in (folder, Path()) for spelling in spellings]
    return next(filter(exists, places), places[0])


def _labels(path: Path, values: Sequence[tuple[int, str]], wanted: str | None) -> list[bool]:
    for line, value in values:
        if not value:
            raise mistake_at(path, line, "the label is blank. Fill it in, or use --skip-blank.")
    if wanted is not None:
        labels = [_class_key(value) == _class_key(wanted) for _, value in values]
        if not any(labels):
            classes = sorted({value for _, value in values})
            raise FocusCrawlError(
                f"No row of {path} has the label {quoted(wanted)}. "
                f"Its labels are {', '.join(map(quoted, classes[:12]))}."
            )
        return labels
    labels = []
    negative_numbers = set()
    for line, value in values:
        key = _class_key(value)
        if not (_YES.fullmatch(key) or _NO.fullmatch(key)):
            raise mistake_at(
                path,
                line,
                f"the label {quoted(value)} is neither yes nor no. "
                "Use 1 and 0, or name the on-topic class with --wanted.",
            )
        negative_numbers |= {key[0]} & {"0", "-"}
        if len(negative_numbers) > 1:
            raise mistake_at(
                path, line, "both 0 and -1 are labels. If both mean off topic, use --wanted 1."
            )
        labels.append(bool(_YES.fullmatch(key)))
    return labels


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


def _table_records(path: Path, text: str) -> Iterator[tuple[int, Fields]]:
    if not text.strip():
        return
    header, separator, columns = _header(path, text)
    width = len(header.cells)
    for row in rows(path, text, separator, after_line=header.line):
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


def _json_records(path: Path, text: str) -> Iterator[tuple[int, Fields]]:
    """Objects on lines of their own, spread over several, or in one array."""
    decoder = json.JSONDecoder(strict=False)
    between = re.compile(r"(?:[\s,\[\]]+|(?:#|//|```).*)*+")
    position, line = 0, 1
    while gap := between.match(text, position):
        line += gap[0].count("\n")
        if gap.end() == len(text):
            return
        try:
            record, position = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too deep or too long").removesuffix(" at")
            raise mistake_at(path, line, f"this is not valid JSON ({cause}).") from None
        columns = _columns(path, line, list(record)) if isinstance(record, dict) else {}
        if not _names_a_page(columns):
            raise mistake_at(path, line, f"each line must be an object with {_NEEDED}.")
        items = list(record.items())
        yield line, {role: _json_text(path, line, *items[at]) for role, at in columns.items()}
        line += text.count("\n", gap.end(), position)


def _json_text(path: Path, line: int, key: str, value: object) -> str:
    if isinstance(value, list) and len(value) == 1:  # as annotation tools write one label
        value = value[0]
    if isinstance(value, list | dict) and value:
        raise mistake_at(path, line, f"{quoted(key)} must be one value, not a list or an object.")
    # A lone surrogate is valid JSON, but cannot be stored.
    return "" if value in (None, [], {}) else str(value).encode(errors="replace").decode().strip()
