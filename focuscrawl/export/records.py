"""The records of an export, with the chosen text and annotations."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from focuscrawl.errors import missing_extra
from focuscrawl.export.annotation import Annotator
from focuscrawl.export.fields import Record, columns
from focuscrawl.extract.errors import Unreadable
from focuscrawl.job.corpus import Selection, StoredPage, read_deletions, read_pages
from focuscrawl.job.store import Job

TEXTS = ("main", "precise", "markdown")


class Records:
    """Counts what it gives as "pages" and "deletions", and as "unannotated" what it skipped."""

    def __init__(self, job: Job, selection: Selection, text: str, model: str | None) -> None:
        if text == "precise":
            _require_trafilatura()
        self._job, self._selection, self._text = job, selection, text
        self._incremental = selection.changed_since is not None
        self.annotator = Annotator(model) if model else None
        self.columns = columns(bool(model), self._incremental)
        self.counts: Counter[str] = Counter()

    def __iter__(self) -> Iterator[Record]:
        for url in self.deletions():
            yield {"url": url, "deleted": True}
        for page in self.pages():
            record = page.record() | {"text": self._text_of(page)}
            if self.annotator:
                record["conllu"] = self._conllu(page, record["text"])
            if self._incremental:
                record["deleted"] = False
            yield record

    def deletions(self) -> Iterator[str]:
        for url in read_deletions(self._job, self._selection):
            self.counts["deletions"] += 1
            yield url

    def pages(self) -> Iterator[StoredPage]:
        for page in read_pages(self._job, self._selection):
            self.counts["pages"] += 1
            yield page

    def documents(self) -> Iterator[str]:
        """The CoNLL-U alone."""
        for page in read_pages(self._job, self._selection):
            if document := self._conllu(page, self._text_of(page)):
                self.counts["pages"] += 1
                yield document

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


def _require_trafilatura() -> None:
    try:
        # It warns of SOCKS support for its own downloader, which is not used.
        with warnings.catch_warnings(action="ignore"):
            import trafilatura  # noqa: F401
    except ImportError:
        raise missing_extra("--text precise", "precise") from None
