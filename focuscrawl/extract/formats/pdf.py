"""A PDF as a `Page`."""

import json
import re
import subprocess
import sys
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from focuscrawl.extract.errors import Unreadable
from focuscrawl.extract.formats.plaintext import text_page
from focuscrawl.extract.html.links import MAX_ANCHOR
from focuscrawl.extract.metadata.declarations import Declarations
from focuscrawl.extract.strings import MAX_TEXT, clean, one_line
from focuscrawl.records import Limits, Link, Page

MAX_PAGES = 500
MAX_CPU_SECONDS = 12
MAX_MEMORY = 768 * 1024 * 1024

_TIMEOUT = 30  # seconds on the clock, for a busy machine
_WAITS = 30
_READER = Path(__file__).with_name("pdf_reader.py")
_LETTERS_PER_PAGE = 8  # a scan may still carry page numbers or a stamp
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")
_FILE_NAME = re.compile(r"untitled$|microsoft word - |.*\.(?:docx?|dvi|pdf|ps|tex|indd)$", re.I)
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdfb\ufe70-\ufefc]+")  # ligatures and joined shapes
_SPLIT_WORD = re.compile("[\x02\ufffe](?:\r\n)?")  # PDFium's marks for a hyphen at a line's end


class PdfPage(NamedTuple):
    number: int
    paragraphs: list[str]
    headings: dict[str, int]  # the paragraphs that a bookmark names, with its level


class Pdf(NamedTuple):
    pages: list[PdfPage]  # those that were read
    total_pages: int
    about: dict[str, str]
    links: list[Link]  # not yet resolved


def pdf_page(url: str, body: bytes, headers: Mapping[str, str], limits: Limits) -> Page:
    pdf = read_pdf(body)
    text = "\n\n".join(paragraph for page in pdf.pages for paragraph in page.paragraphs)
    page = text_page(url, text, _declarations(pdf.about, headers), limits, pdf.links)
    notes = [page.note] if page.note else []
    if len(pdf.pages) < pdf.total_pages:
        notes.append(f"read {len(pdf.pages)} of {pdf.total_pages} PDF pages")
    return replace(page, content_type="application/pdf", note="; ".join(notes))


def read_pdf(body: bytes) -> Pdf:
    """Raises `Unreadable` for a file that gives no text."""
    records, finished = _run_reader(body)
    head, *pages = records or [{}]
    if "error" in head:
        raise Unreadable(head["error"])
    text = "".join(page["text"] for page in pages)
    if sum(map(str.isalpha, text[:100_000])) < max(1, _LETTERS_PER_PAGE * (len(pages) - 1)):
        if not finished:
            raise Unreadable("PDF over the time or memory limit")
        raise Unreadable("scanned PDF, without text" if pages else "broken PDF")
    levels = {_unnumbered(title): level for title, level in head["bookmarks"]}
    levels.pop("", None)
    links = [
        Link(href, one_line(words, MAX_ANCHOR), position=index / len(pages))
        for index, page in enumerate(pages)
        for href, words in page["links"]
    ]
    read = [_page(page["number"], page["text"], levels) for page in pages]
    return Pdf(read, head["pages"], head["about"], links)


def _run_reader(body: bytes) -> tuple[list[dict[str, Any]], bool]:
    """What the reader printed, and whether it ran to its end."""
    bounds = (MAX_PAGES, MAX_TEXT, MAX_CPU_SECONDS, MAX_MEMORY)
    # -P: this folder's html.py must not shadow the standard library's.
    command = [sys.executable, "-P", str(_READER), *map(str, bounds)]
    with TemporaryFile() as file:
        file.write(body)
        file.seek(0)
        # In a session of its own, so that Ctrl-C does not make a good file look broken.
        reader = subprocess.Popen(
            command, stdin=file, stdout=PIPE, stderr=DEVNULL, start_new_session=True
        )
    # Many short waits, so that a suspension of any length uses up only one.
    for _ in range(_WAITS):
        with suppress(subprocess.TimeoutExpired):
            output = reader.communicate(timeout=_TIMEOUT / _WAITS)[0]
            break
    else:
        reader.kill()
        output = reader.communicate()[0]
    return [json.loads(line) for line in output.split(b"\n")[:-1]], reader.returncode == 0


def _declarations(about: dict[str, str], headers: Mapping[str, str]) -> Declarations:
    declared = Declarations(headers)
    if not _FILE_NAME.match(title := about.get("Title", "")):
        declared.add("dc.title", title)
    declared.add("author", about.get("Author", ""))
    declared.add("description", about.get("Subject", ""))
    if created := _DATE.match(about.get("CreationDate", "")):
        declared.add("date", "-".join(created.groups()))
    return declared


def _page(number: int, text: str, levels: Mapping[str, int]) -> PdfPage:
    """Join lines that were wrapped: a paragraph ends with a line well short of the full width."""
    lines = [clean(line).strip() for line in _SPLIT_WORD.sub("", text).splitlines()]
    lines = [_PRESENTATION_FORMS.sub(_letters, line) for line in lines if line]
    if not lines:
        return PdfPage(number, [], {})
    full = sorted(map(len, lines))[len(lines) * 3 // 4]
    headings = {
        line: level for line in lines if levels and (level := levels.get(_unnumbered(line)))
    }
    pieces = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        ends = len(line) < full * (0.9 if line.endswith((".", "?", "!", "。")) else 0.6)
        pieces += [line, "\n" if ends or line in headings or following in headings else " "]
    return PdfPage(number, "".join(pieces[:-1]).split("\n"), headings)


def _unnumbered(title: str) -> str:
    """A bookmark often lacks the number that its heading has."""
    return " ".join(title.split()).lstrip("0123456789. ")


def _letters(glyphs: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", glyphs[0])
