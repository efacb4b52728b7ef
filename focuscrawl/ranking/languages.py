"""Telling from a link alone whether it leads to a wanted language."""

import re
from collections.abc import Sequence

from focuscrawl.records import Link

# Codes that seldom mean anything else in a URL: not "id", "my", "no", "uk" or "ca".
LANGUAGE_CODES = (
    "ar|bg|bn|da|de|el|en|es|et|fa|fi|fr|he|hi|hu|it|ja|ko|lt|lv|nl|pl|pt|ro|ru|sk|sl|sr|sv|th"
    "|tr|ur|vi|zh"
)
_HINT = re.compile(
    r"(?:/|[?&](?:lang|language|locale|hl)=)([a-z]{2})(?:[-_][a-z]{2,4})?(?=[/.&?]|$)"
)
_PLAIN_CODE = re.compile(LANGUAGE_CODES)

WANTED, UNKNOWN, UNWANTED = 1, 0, -1


def url_hint(url: str, languages: Sequence[str]) -> int:
    """What a code in the URL's host, path or query suggests."""
    codes = _HINT.findall(url.lower())
    if any(code in languages for code in codes):
        return WANTED
    return UNWANTED if any(map(_PLAIN_CODE.fullmatch, codes)) else UNKNOWN


def link_hint(link: Link, languages: Sequence[str]) -> int:
    """Only hreflang is sure enough to rule a link out; a URL may still rule it in."""
    if link.language:
        return WANTED if link.language in languages else UNWANTED
    return max(url_hint(link.url, languages), UNKNOWN)
