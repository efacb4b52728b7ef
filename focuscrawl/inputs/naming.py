"""The file names that a topic's name leads to."""

import re
import zlib
from pathlib import Path

_LONGEST_SLUG = 40


def slug(name: str) -> str:
    return "-".join(re.findall(r"\w+", name.lower()))[:_LONGEST_SLUG].strip("-")


def list_path(topic_name: str) -> Path:
    """Where a crawl for this topic looks for its seeds, and `focuscrawl seeds` writes them."""
    is_sentence = " " in topic_name and not topic_name.endswith(".joblib")
    name = topic_name.replace("/", " ") if is_sentence else topic_name
    stem = Path(name).name.removesuffix(".joblib")[:100]
    exact = Path("seeds", f"{stem}.txt")
    if len(exact.name.encode(errors="replace")) < 256 and exact.is_file():
        return exact
    short = Path("seeds", f"{slug(stem) or 'topic'}.txt")
    if is_sentence and len(name) > _LONGEST_SLUG and not short.is_file():
        # Two sentences may begin alike.
        return short.with_stem(f"{short.stem}-{zlib.crc32(name.encode(errors='replace')):08x}")
    return short
