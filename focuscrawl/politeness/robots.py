"""What a robots.txt says to us, after RFC 9309.

protego is not used: it ranks rules by their escaped length, and ends a group at Crawl-delay.
"""

import math
import re
from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from focuscrawl.config.policy import AGENT, ROBOTS_BYTES
from focuscrawl.job.origins import Origin, Origins

# With the misspellings, and the missing colon, that search engines forgive.
_LINE = re.compile(
    r"\s*(?:(?P<agent>user[- ]?agent)|(?P<allow>allow)|(?P<disallow>dis{1,2}al{1,2}[oa]w|diasllow)"
    r"|(?P<delay>crawl[- ]delay)|(?P<sitemap>site-?maps?)|(?P<usage>content-(?:signal|usage)))"
    r"(?:\s*:|\s)",
    re.IGNORECASE,
)
_HEADING_LINE = re.compile(
    r"user[- ]?agent\s*[:*]|user-agent\s+focuscrawl|site-?maps?\s*:|content-(?:signal|usage)",
    re.IGNORECASE,
)
_PRODUCT_TOKEN = re.compile(r"\*(?=\s|$)|[\w-]*")
_AI_TRAINING = re.compile(r"\b(?:ai-train|train-ai)\s*=\s*([yn])", re.IGNORECASE)
_PLAIN = re.compile(r"[\w./~=?&-]*", re.ASCII)
_ESCAPED_SLASH = re.compile("%2f", re.IGNORECASE)
_CACHED_ORIGINS = 5000
_CACHED_CHARACTERS = 2_000_000


def read_rules(body: bytes) -> str:
    """The lines of the file that say something to a crawler."""
    if len(body) > ROBOTS_BYTES:
        # Half a line could allow more than the whole one does.
        body = body[: max(body.rfind(end, 0, ROBOTS_BYTES + 1) for end in (b"\n", b"\r")) + 1]
    encoding = "utf-16" if body.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    text = body.decode(encoding, "replace")
    if not _HEADING_LINE.search(text):  # some notice, which may well say "Allow cookies"
        return ""
    lines = re.split(r"[\r\n]+", text)
    return "".join(f"{line.partition('#')[0]}\n" for line in lines if _LINE.match(line))


class _Rule(NamedTuple):
    length: int
    allows: bool
    pieces: list[str]  # the pattern, split at its wildcards
    anchored: bool

    def matches(self, target: str) -> bool:
        """Each piece is taken at its first place, so no pattern can make this slow."""
        first, *others = self.pieces
        if not target.startswith(first):
            return False
        if not others:
            return not self.anchored or target == first
        at = len(first)
        for piece in others:
            at = target.find(piece, at)
            if at < 0:
                return False
            at += len(piece)
        return not self.anchored or target.endswith(others[-1])


class Rules:
    """The groups that name us, or else those for "*"."""

    def __init__(self, text: str) -> None:
        self.size = len(text)
        self.sitemaps: list[str] = []
        groups = self._read_groups(text)
        ours = groups[AGENT if AGENT in groups else "*"]
        self.crawl_delay = max(map(_seconds, ours["delay"]), default=0.0)
        allowed = ours["allow"]
        allowed += [f"{path[:-10]}$" for path in allowed if path.endswith("/index.html")]
        self._access = _ranked(
            [(path, True) for path in allowed] + [(path, False) for path in ours["disallow"]]
        )
        self._starts = tuple(rule.pieces[0] for rule in self._access)
        # A reservation for everyone holds for us too, unless our own group has one.
        usage = ours["usage"] or groups["*"]["usage"] or groups[""]["usage"]
        self._training = _ranked(
            (value.split()[0] if value.startswith("/") else "/", said[1] in "yY")
            for value in usage
            if (said := _AI_TRAINING.search(value))
        )
        self.reserves_training = not all(rule.allows for rule in self._training)

    def allows(self, url: str) -> bool:
        if not self._access:
            return True
        target = _target(url)
        is_free = target == "/robots.txt" or not target.startswith(self._starts)
        return is_free or _verdict(self._access, target)

    def allows_training(self, url: str) -> bool:
        """By Content-Signal and Content-Usage lines."""
        return not self.reserves_training or _verdict(self._training, _target(url))

    def _read_groups(self, text: str) -> defaultdict[str, defaultdict[str, list[str]]]:
        """The values of each field, for us, for "*", and under "" for lines above any group."""
        groups: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(
            lambda: defaultdict(list)
        )
        agents, has_rules = {""}, True
        for line in text.split("\n"):
            if not (found := _LINE.match(line)):
                continue
            field, value = str(found.lastgroup), line[found.end() :].strip()
            if field == "sitemap":
                self.sitemaps += [value] if value else []
            elif field == "agent":
                # Only a rule ends a run of User-agent lines (section 2.2.4).
                named = {_PRODUCT_TOKEN.findall(value.lower())[0]} & {"*", AGENT}
                agents, has_rules = named if has_rules else agents | named, False
                for agent in named:
                    groups[agent]["agent"].append(value)
            else:
                has_rules |= field in ("allow", "disallow")
                for agent in agents if value else ():
                    groups[agent][field].append(value)
        return groups


def _ranked(patterns: Iterable[tuple[str, bool]]) -> list[_Rule]:
    """The longest first, and of two equally long the one that allows."""
    rules = []
    for pattern, allows in set(patterns):
        pieces = [_normalised(piece) for piece in pattern.removesuffix("$").split("*")]
        anchored = pattern.endswith("$")
        rules.append(_Rule(len("*".join(pieces)) + anchored, allows, pieces, anchored))
    return sorted(rules, reverse=True)


def _verdict(rules: list[_Rule], target: str) -> bool:
    return next((rule.allows for rule in rules if rule.matches(target)), True)


def _target(url: str) -> str:
    return _normalised("/" + url.split("/", 3)[3].partition("#")[0])


def _normalised(text: str) -> str:
    """One spelling for every escape. An escaped slash is no slash."""
    if _PLAIN.fullmatch(text):
        return text
    parts = _ESCAPED_SLASH.split(text)
    return "%2F".join(quote(unquote_to_bytes(part), safe="/?=&:@!$'()*+,;[]") for part in parts)


def _seconds(value: str) -> float:
    try:
        seconds = float(value)
    except ValueError:
        return 0.0
    return seconds if 0 < seconds < math.inf else 0.0


class RulesCache:
    """The parsed rules of the origins used last; the job holds them all."""

    def __init__(self, origins: Origins) -> None:
        self._origins = origins
        self._rules: OrderedDict[tuple[int, float], Rules] = OrderedDict()
        self._characters = 0

    def of(self, origin: Origin) -> Rules:
        key = (origin.id, origin.rules_at)
        if key not in self._rules:
            while len(self._rules) >= _CACHED_ORIGINS or self._characters > _CACHED_CHARACTERS:
                self._characters -= self._rules.popitem(last=False)[1].size
            self._rules[key] = Rules(self._origins.rules(origin.id))
            self._characters += self._rules[key].size
        self._rules.move_to_end(key)
        return self._rules[key]
