"""A PDF as a `Page`."""

import json
import re
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from focuscrawl.extract.errors import Unreadable
from focuscrawl.extract.metadata import Declarations
from focuscrawl.extract.plaintext import text_page
from focuscrawl.extract.strings import MAX_TEXT
from focuscrawl.records import Limits, Page

MAX_PAGES = 500
MAX_CPU_SECONDS = 2
MAX_MEMORY = 768 * 1024 * 1024

_TIMEOUT = 30  # seconds on the clock, for a busy machine
_READER = Path(__file__).with_name("pdf_reader.py")
_LETTERS_PER_PAGE = 8  # a scan may still carry page numbers or a stamp
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")
_FILE_NAME = re.compile(r"untitled$|microsoft word - |.*\.(?:docx?|dvi|pdf|ps|tex|indd)$", re.I)
_SPLIT_WORD = re.compile("[\x02\ufffe](?:\r\n)?")  # PDFium's marks for a hyphen at a line's end


def pdf_page(url: str, body: bytes, headers: Mapping[str, str], limits: Limits) -> Page:
    records, finished = _run_reader(body)
    head = records[0] if records else {}
    pages = [record["text"] for record in records[1:]]
    if "error" in head:
        raise Unreadable(head["error"])
    text = "\n\n".join(filter(None, map(_paragraphs, pages)))
    if sum(map(str.isalpha, text[:100_000])) < max(1, _LETTERS_PER_PAGE * (len(pages) - 1)):
        if not finished:
            raise Unreadable("PDF over the time or memory limit")
        raise Unreadable("scanned PDF, without text" if pages else "broken PDF")
    page = text_page(url, text, _declarations(head["about"], headers), limits)
    notes = [page.note] if page.note else []
    if len(pages) < head["pages"]:
        notes.append(f"read {len(pages)} of {head['pages']} PDF pages")
    return replace(page, content_type="application/pdf", note="; ".join(notes))


def _run_reader(body: bytes) -> tuple[list[dict[str, Any]], bool]:
    """What the reader printed, and whether it ran to its end."""
    bounds = (MAX_PAGES, MAX_TEXT, MAX_CPU_SECONDS, MAX_MEMORY)
    # -P: this folder's html.py must not shadow the standard library's.
    command = [sys.executable, "-P", str(_READER), *map(str, bounds)]
    try:
        # In a session of its own, so that Ctrl-C does not make a good file look broken.
        done = subprocess.run(
            command, input=body, capture_output=True, timeout=_TIMEOUT, start_new_session=True
        )
        output, finished = done.stdout, done.returncode == 0
    except subprocess.TimeoutExpired as late:
        output, finished = late.stdout or b"", False
    return [json.loads(line) for line in output.split(b"\n")[:-1]], finished


def _declarations(about: dict[str, str], headers: Mapping[str, str]) -> Declarations:
    declared = Declarations(headers)
    if not _FILE_NAME.match(title := about.get("Title", "")):
        declared.add("dc.title", title)
    declared.add("author", about.get("Author", ""))
    declared.add("description", about.get("Subject", ""))
    if created := _DATE.match(about.get("CreationDate", "")):
        declared.add("date", "-".join(created.groups()))
    return declared


def _paragraphs(text: str) -> str:
    """Join lines that were wrapped: a paragraph ends with a line well short of the full width."""
    lines = [line.strip() for line in _SPLIT_WORD.sub("", text).splitlines() if line.strip()]
    if not lines:
        return ""
    full = sorted(map(len, lines))[len(lines) * 3 // 4]
    pieces = []
    for line in lines:
        ends = len(line) < full * (0.9 if line.endswith((".", "?", "!", "。")) else 0.6)
        pieces += [line, "\n\n" if ends else " "]
    return "".join(pieces[:-1])
