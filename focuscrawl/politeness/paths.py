"""Path patterns as robots.txt writes them. protego matches them, and we say which comes first."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from urllib.parse import quote, unquote_to_bytes

from protego import Protego

from focuscrawl.config.policy import AGENT

_RESERVED = "/?=&:@!$'()*+,;[]"
_HIGH_ESCAPE = re.compile(r"%[89a-f][\da-f]", re.IGNORECASE)

PathRule = tuple[str, bool]  # a pattern, and whether it refuses


class PathRules:
    """The first rule that matches a URL decides."""

    def __init__(self, rules: list[PathRule]) -> None:
        runs = [(refuses, list(run)) for refuses, run in groupby(rules, key=itemgetter(1))]
        self._runs = [(refuses, _matcher(run)) for refuses, run in runs]
        # Most URLs match no refusal, which one look then shows.
        self._refusals = _matcher(rule for rule in rules if rule[1]) if len(runs) > 2 else None

    def refuses(self, url: str) -> bool:
        if not self._runs:
            return False
        url = _bytewise(url)
        if self._refusals and self._refusals.can_fetch(url, AGENT):
            return False
        return next((said for said, run in self._runs if not run.can_fetch(url, AGENT)), False)


def longest_first(rules: Iterable[PathRule], refusal_wins_ties: bool) -> PathRules:
    """protego's own order counts a "?" or "&" as three octets."""

    def rank(rule: PathRule) -> tuple[int, bool]:
        return len(quote(unquote_to_bytes(rule[0]), _RESERVED)), rule[1] == refusal_wins_ties

    return PathRules(sorted(rules, key=rank, reverse=True))


def escaped(pattern: str) -> str:
    return quote(pattern, f"{_RESERVED}%", errors="replace")


def _matcher(rules: Iterable[PathRule]) -> Protego:
    """It forbids what any of the patterns matches."""
    lines = (f"Disallow: {_bytewise(escaped(pattern))}\n" for pattern, _ in rules)
    return Protego.parse(f"User-agent: *\n{''.join(lines)}")


def _bytewise(text: str) -> str:
    """protego takes all escapes that are no UTF-8 for one character, so it must not decode them."""
    return _HIGH_ESCAPE.sub(lambda escape: f"%25{escape[0][1:].upper()}", text)
