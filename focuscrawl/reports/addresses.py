"""Finding the URL that a user means, and showing one so that it can be read."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from focuscrawl.job.frontier.url_record import UrlRecord
from focuscrawl.job.store import Job

_NON_ASCII_ESCAPES = re.compile("(?:%[89A-Fa-f][0-9A-Fa-f])+")


def known_records(job: Job, url: str) -> Iterator[UrlRecord]:
    """Its own record first, then those with the other scheme, or with or without "www."."""
    scheme, _, rest = url.partition("://")
    other_scheme = "http" if scheme == "https" else "https"
    other_host = rest.removeprefix("www.") if rest.startswith("www.") else f"www.{rest}"
    for place in (rest, other_host):
        for start in (scheme, other_scheme):
            if entry := job.frontier.find(f"{start}://{place}"):
                yield entry


def readable(url: str) -> str:
    """With its non-ASCII letters unescaped. What could disguise the address stays escaped."""

    def plain(escapes: re.Match[str]) -> str:
        text = unquote(escapes[0])
        return text if text.isprintable() and "\ufffd" not in text else escapes[0]

    return _NON_ASCII_ESCAPES.sub(plain, url)
