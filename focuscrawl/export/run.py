"""One export, from a job to a file."""

from collections.abc import Callable, Iterable
from typing import BinaryIO

from focuscrawl.errors import FocusCrawlError
from focuscrawl.export.csv_file import MAX_CELL, write_csv
from focuscrawl.export.json_files import write_array, write_lines
from focuscrawl.export.parquet_file import write_parquet
from focuscrawl.export.records import Records
from focuscrawl.export.target import Target, target_named
from focuscrawl.export.warc_file import WarcFile
from focuscrawl.job.corpus import Selection
from focuscrawl.job.store import Job


def check_output(target: str, inputs: Iterable[str | None] = ()) -> None:
    """Fail before a crawl if its pages could not go to `target`, or would replace an input."""
    _checked(target, "main", None, inputs)


def export(
    job: Job,
    target: str,
    selection: Selection = Selection(),
    *,
    text: str = "main",
    annotate: str | None = None,
    notify: Callable[[str], None] = lambda line: None,
) -> int:
    """Return the number of pages written; `tell` hears of anything else worth knowing."""
    output = _checked(target, text, annotate, [job.name])
    records = Records(job, selection, text, annotate)
    with output.open() as file:
        _write(file, output, job, records)
    counts = records.counts
    if counts["cut"]:
        notify(
            f"Cells cut at a spreadsheet's limit of {MAX_CELL:,} characters: {counts['cut']:,}."
            " JSON lines and Parquet hold whole texts."
        )
    if records.annotator and counts["unannotated"]:
        language = records.annotator.language
        notify(
            f"Pages not annotated, as the model reads only {language}: {counts['unannotated']:,}."
        )
    if counts["deletions"]:
        notify(f"Pages marked as deleted: {counts['deletions']:,}.")
    return counts["pages"]


def _checked(name: str, text: str, annotate: str | None, inputs: Iterable[str | None]) -> Target:
    target = target_named(name)
    if target.format == "conllu" and not annotate:
        raise FocusCrawlError(
            f"CoNLL-U needs a spaCy model: focuscrawl export JOB --annotate MODEL -o {name}"
        )
    if target.format == "warc" and (annotate or text != "main"):
        raise FocusCrawlError("WARC holds the responses themselves. Drop --text and --annotate.")
    if annotate and text == "markdown":
        raise FocusCrawlError("--annotate would take Markdown for words. Use another --text.")
    target.check(inputs)
    return target


def _write(file: BinaryIO, target: Target, job: Job, records: Records) -> None:
    match target.format:
        case "jsonl":
            write_lines(file, records)
        case "json":
            write_array(file, records)
        case "csv":
            records.counts["cut"] = write_csv(file, records, records.columns)
        case "parquet":
            write_parquet(file, records, records.columns)
        case "conllu":
            for document in records.documents():
                file.write(document.encode())
        case "warc":
            warc = WarcFile(file, target.compressed)
            for url in records.deletions():
                warc.add_deletion(url)
            for page in records.pages():
                warc.add_response(job.pages.response(page.id), page.fetched_at)
