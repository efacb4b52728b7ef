"""From what the user named to examples, with every mistake found before the first request."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from focuscrawl.errors import FocusCrawlError
from focuscrawl.inputs.labels import LabelFile, LabelledRow
from focuscrawl.inputs.textfile import exists
from focuscrawl.records import Page
from focuscrawl.topic.training.documents import (
    Fetch,
    SourceDocument,
    fetched,
    from_path,
    from_rows,
)
from focuscrawl.topic.training.fit import Example, Report
from focuscrawl.topic.training.sampling import sample_places, trimmed

Skip = Callable[[str, str], None]  # told the source and the reason
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Sources:
    positive: Sequence[Path] = ()
    negative: Sequence[Path] = ()
    unlabelled: Sequence[Path] = ()
    label_files: Sequence[LabelFile] = ()

    @property
    def remote(self) -> list[LabelledRow]:
        return [
            row for file in self.label_files if file.urls_alone for row in file if row.is_url_alone
        ]

    def local_documents(self) -> Iterator[SourceDocument]:
        for paths, label in (
            (self.positive, True),
            (self.negative, False),
            (self.unlabelled, None),
        ):
            for path in paths:
                yield from from_path(path, label)
        for file in self.label_files:
            yield from from_rows(file.path, file)


def open_sources(
    positive: Sequence[Path] = (),
    negative: Sequence[Path] = (),
    unlabelled: Sequence[Path] = (),
    label_files: Sequence[Path] = (),
    wanted: str | None = None,
    skip_blank: bool = False,
) -> Sources:
    """Check the paths and read the label files."""
    for path in (*positive, *negative, *unlabelled):
        if not exists(path):
            raise FocusCrawlError(f"There is no file or folder {path}.")
    off_topic = {path.resolve(): path for path in negative}
    on_topic = {path.resolve(): path for path in positive}
    for these, others in ((on_topic, off_topic), (off_topic, on_topic)):
        for place, path in these.items():
            if any(outer in others for outer in (place, *place.parents)):
                raise FocusCrawlError(
                    f"{path} is in both --positive and --negative. Keep the two apart."
                )
    tables = [LabelFile(file, wanted, skip_blank) for file in label_files]
    return Sources(positive, negative, unlabelled, tables)


def gather_examples(
    sources: Sources, fetch: Fetch, skip: Skip, report: Report = lambda doing, done, total: None
) -> list[Example]:
    """On-topic examples are needed; so are off-topic ones, if the user named any."""
    needed = [True]
    if sources.negative or any(file.counts[False] for file in sources.label_files):
        needed.append(False)
    rows = 0
    for file in sources.label_files:
        counted = _reporting(file, "Sampling the rows", file.counts.total(), report)
        file.keep_only(places := sample_places(counted))
        rows += len(places)
        if left := file.counts.total() - len(places):
            reason = f"training takes a random {len(places):,} of them, to fit in memory"
            skip(f"{left:,} of the {file.counts.total():,} rows of {file.path}", reason)
    documents = _reporting(sources.local_documents(), "Reading the examples", rows, report)
    found = _with_pages(documents, skip)
    labels = [one.relevant for _, one in found] + [row.label for row in sources.remote]
    _require(sources, needed, labels)
    found += _with_pages(fetched(sources.remote, fetch), skip)
    examples = _without_conflicts(found, skip)
    _require(sources, needed, [one.relevant for one in examples])
    return examples


def _reporting(items: Iterable[_Item], doing: str, total: int, report: Report) -> Iterator[_Item]:
    for done, item in enumerate(items):
        report(doing, done, total)
        yield item


def _with_pages(documents: Iterable[SourceDocument], skip: Skip) -> list[tuple[str, Example]]:
    found = []
    for source, page, label in documents:
        if isinstance(page, Page):
            found.append((source, Example(trimmed(page), bool(label))))
        else:
            skip(source, page)
    return found


def _without_conflicts(found: list[tuple[str, Example]], skip: Skip) -> list[Example]:
    sources = {(_content(one.page), one.relevant): source for source, one in found}
    examples = []
    for source, one in found:
        if other := sources.get((_content(one.page), not one.relevant)):
            skip(source, f"the same text has the other label in {other}")
        else:
            examples.append(one)
    return examples


def _content(page: Page) -> tuple[str, str]:
    return page.title, page.text or page.full_text


def _require(sources: Sources, needed: list[bool], labels: list[bool]) -> None:
    for label in needed:
        if label not in labels:
            kind, paths = ("on", sources.positive) if label else ("off", sources.negative)
            places = ", ".join(map(str, [*paths, *(file.path for file in sources.label_files)]))
            advice = (
                "Give pages with --positive, or label some 1."
                if label
                else "Give some, or leave them out to train on on-topic pages alone."
            )
            raise FocusCrawlError(f"There is no usable {kind}-topic example in {places}. {advice}")
