"""One export, from a job to a file."""

from collections.abc import Callable, Iterable

from focuscrawl.errors import FocusCrawlError
from focuscrawl.export.records import Records
from focuscrawl.export.target import Target, target_named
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
    """Return the number of pages written; `notify` hears of anything else worth knowing."""
    output = _checked(target, text, annotate, [job.name])
    records = Records(job, selection, text, annotate)
    with output.open() as file:
        writer = output.writer(file, records.columns, notify, output.compressed)
        writer.write(records.read(writer.fields))
    counts = records.counts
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
    if "conllu" in target.writer.fields and not annotate:
        raise FocusCrawlError(
            f"CoNLL-U needs a spaCy model: focuscrawl export JOB --annotate MODEL -o {name}"
        )
    if "response" in target.writer.fields and (annotate or text != "main"):
        raise FocusCrawlError("WARC holds the responses themselves. Drop --text and --annotate.")
    if annotate and text == "markdown":
        raise FocusCrawlError("--annotate would take Markdown for words. Use another --text.")
    target.check(inputs)
    return target
