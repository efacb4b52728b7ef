"""The options of an export, from the command's strings or from Python values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from focuscrawl.config.options import parse_options
from focuscrawl.errors import FocusCrawlError
from focuscrawl.export.filters import parse_period, parse_sites, parse_time
from focuscrawl.job.pages.corpus import Selection

TEXTS = ("main", "precise", "markdown")
NAMES = (
    *("text", "annotate", "chunks", "chunk_threshold"),
    *("threshold", "all", "languages", "site", "fetched", "published", "since"),
)


@dataclass(frozen=True, slots=True)
class ExportOptions:
    selection: Selection = field(default_factory=Selection)
    text: str = "main"
    annotate: str | None = None  # a spaCy pipeline
    chunks: int | None = None  # most words in a passage; None for whole pages
    chunk_threshold: float = 0.0
    raw: Mapping[str, Any] = field(default_factory=dict)  # what the user gave


def parse_export_options(raw_options: Mapping[str, Any]) -> ExportOptions:
    """The keys are `NAMES`, as the flags are spelled. None stands for an option not given."""
    raw = {
        name: value
        for name, value in raw_options.items()
        if value is not None and value is not False
    }
    if unknown := raw.keys() - NAMES:
        raise FocusCrawlError(f"An export has no option {min(unknown)}. It has {', '.join(NAMES)}.")
    options = ExportOptions(
        _selection(raw),
        raw.get("text", "main"),
        raw.get("annotate"),
        _chunks(raw["chunks"]) if "chunks" in raw else None,
        _chunk_threshold(raw.get("chunk_threshold", 0)),
        raw,
    )
    if options.text not in TEXTS:
        raise FocusCrawlError(f"--text takes one of {', '.join(TEXTS)}, not {options.text!r}.")
    if options.annotate and options.text == "markdown":
        raise FocusCrawlError("--annotate would take Markdown for words. Use another --text.")
    if "chunk_threshold" in raw and not options.chunks:
        raise FocusCrawlError("--chunk-threshold chooses among chunks. Add --chunks WORDS.")
    if options.chunks and options.text == "precise":
        raise FocusCrawlError("--chunks cuts the main text or its Markdown. Drop --text precise.")
    return options


def _selection(raw: Mapping[str, Any]) -> Selection:
    everything = bool(raw.get("all"))
    if everything and "threshold" in raw:
        raise FocusCrawlError("--all takes pages of any score. Drop it, or --threshold.")
    crawl = parse_options({name: raw.get(name) for name in ("threshold", "languages")})
    any_score = crawl.threshold is None and (everything or "chunk_threshold" in raw)
    sites = raw.get("site", ())
    return Selection(
        threshold=0 if any_score else crawl.threshold,
        languages=crawl.languages,
        any_language=everything,
        sites=parse_sites([sites] if isinstance(sites, str) else sites),
        fetched=parse_period(raw["fetched"], "--fetched") if "fetched" in raw else None,
        published=parse_period(raw["published"], "--published") if "published" in raw else None,
        changed_since=parse_time(raw["since"], "--since") if "since" in raw else None,
    )


def _chunks(value: Any) -> int:
    text = str(value).strip()
    if not (text.isdecimal() and len(text) < 19 and int(text)):
        raise FocusCrawlError(f"--chunks takes a number of words, 1 or more, not {value!r}.")
    return int(text)


def _chunk_threshold(value: Any) -> float:
    try:
        return parse_options({"threshold": value}).threshold or 0.0
    except FocusCrawlError as error:
        raise FocusCrawlError(str(error).replace("--", "--chunk-", 1)) from None
