"""The file names that a topic's name leads to."""

import re
from pathlib import Path


def slug(name: str) -> str:
    return "-".join(re.findall(r"\w+", name.lower()))[:40].strip("-")


def list_path(topic_name: str) -> Path:
    """Where a crawl for this topic looks for its seeds, and `focuscrawl seeds` writes them."""
    stem = Path(topic_name).name.removesuffix(".joblib")[:100]
    exact = Path("seeds", f"{stem}.txt")
    if len(exact.name.encode(errors="replace")) < 256 and exact.is_file():
        return exact
    return Path("seeds", f"{slug(stem) or 'topic'}.txt")
