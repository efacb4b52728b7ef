"""The records of an export: their fields, with the chosen text and annotations."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from focuscrawl.errors import missing_extra
from focuscrawl.export.annotation import Annotator
from focuscrawl.extract.errors import Unreadable
from focuscrawl.job.corpus import Selection, StoredPage, read_deletions, read_pages
from focuscrawl.job.store import Job

TEXTS = ("main", "precise", "markdown")
Record = dict[str, Any]
Columns = dict[str, type]  # `list` is a list of strings

FIELDS: Columns = {
    "url": str,
    "title": str,
    "text": str,
    "score": float,
    "language": str,
    "fetched_at": str,
    "parent": str,
    "anchor": str,
    "depth": int,
    "description": str,
    "published": str,
    "author": str,
    "canonical_url": str,
    "license": str,
    "opt_out": list,
    "content_type": str,
    "word_count": int,
    "content_hash": str,
    "key_terms": list,
    "category": str,
    "other_urls": list,
    "model": str,
}


class Records:
    """Streams deletions, then pages, and counts "deletions", "pages" and "unannotated"."""

    def __init__(self, job: Job, selection: Selection, text: str, model: str | None) -> None:
        if text == "precise":
            require("trafilatura", "precise", "--text precise")
        self._job, self._selection, self._text = job, selection, text
        self.annotator = Annotator(model) if model else None
        self.columns = FIELDS | ({"conllu": str} if model else {})
        if selection.changed_since is not None:
            self.columns["deleted"] = bool
        self.counts: Counter[str] = Counter()

    def read(self, fields: tuple[str, ...] = ()) -> Iterator[Record]:
        """`fields`, if given, are all that the reader needs; "response" may be among them."""
        for url in read_deletions(self._job, self._selection):
            self.counts["deletions"] += 1
            yield {"url": url, "deleted": True}
        for page in read_pages(self._job, self._selection):
            record = page.record(not fields or "key_terms" in fields)
            record["text"] = self._text_of(page)
            if "response" in fields:
                record["response"] = self._job.pages.response(page.id)
            if self.annotator:
                record["conllu"] = self._conllu(page, record["text"])
            if "deleted" in self.columns:
                record["deleted"] = False
            if not fields or any(map(record.get, fields)):
                self.counts["pages"] += 1
                yield record

    def _text_of(self, page: StoredPage) -> str:
        if self._text == "main" or "html" not in page.content_type:
            return page.text
        from focuscrawl.extract.markdown import markdown, precise_text

        render = markdown if self._text == "markdown" else precise_text
        url, body, headers, _ = self._job.pages.response(page.id)
        with suppress(Unreadable):
            return render(url, body, headers) or page.text
        return page.text

    def _conllu(self, page: StoredPage, text: str) -> str | None:
        assert self.annotator
        if self.annotator.reads(page.language):
            return self.annotator.conllu(text, page.url, page.seq)
        self.counts["unannotated"] += 1
        return None


def require(module: str, extra: str, feature: str) -> None:
    try:
        # trafilatura warns of SOCKS support for its own downloader, which is not used.
        with warnings.catch_warnings(action="ignore"):
            import_module(module)
    except ImportError:
        raise missing_extra(feature, extra) from None
