"""A list of start URLs as a seed file."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from focuscrawl.discovery.engines import Hit
from focuscrawl.files import replacing

_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def format_list(sections: Mapping[str, Sequence[Hit]]) -> str:
    """Headings and titles are comments, so that a person can prune the list before a crawl."""
    blocks = []
    for heading, hits in sections.items():
        lines = [f"# {_one_line(heading, 400)}"]
        lines += [
            hit.url + (f"  # {_one_line(hit.title, 80)}" if hit.title else "") for hit in hits
        ]
        blocks.append("\n".join(lines) + "\n")
    return "\n".join(blocks)


def write_list(path: Path, sections: Mapping[str, Sequence[Hit]]) -> None:
    with replacing(path) as scratch:
        scratch.write_text(format_list(sections), encoding="utf-8")


def _one_line(text: str, length: int) -> str:
    return " ".join(_NOT_TEXT.sub(" ", text).split())[:length]
