"""What a robots.txt says to us, after RFC 9309.

protego matches the paths, and reads delays and sitemaps. The groups are picked here: it takes one
for "focus" as ours, ends one at Crawl-delay, and keeps no Content-Usage. tests/politeness shows
each of its wrong answers.
"""

import re
from collections import OrderedDict, defaultdict
from collections.abc import Iterator

from protego import Protego

from focuscrawl.config.policy import AGENT, ROBOTS_BYTES
from focuscrawl.extract.metadata.directives import usage_preferences
from focuscrawl.job.frontier.origins import Origin, Origins
from focuscrawl.politeness.paths import PathRule, PathRules, longest_first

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
_RULES = ("allow", "disallow", "usage")  # the IETF's draft makes Content-Usage a rule
_INDEX = "/index.html"  # allowing it allows its folder's own URL, as in protego
_CACHED_ORIGINS = 5000
_CACHED_CHARACTERS = 2_000_000

_Line = tuple[str, str]  # a field, by its name in `_LINE`, and its value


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


class Rules:
    """The groups that name us, or else those for "*"."""

    def __init__(self, text: str) -> None:
        self.size = len(text)
        lines = list(_fields(text))
        others = Protego.parse("".join(map(_without_paths, lines)))
        self.sitemaps = list(others.sitemaps)
        self.crawl_delay = others.crawl_delay(AGENT) or 0.0
        groups = _groups(lines)
        ours = groups[AGENT if AGENT in groups else "*"]
        access = [(path, field == "disallow") for field, path in ours if field != "usage"]
        indexes = (path for field, path in ours if field == "allow" and path.endswith(_INDEX))
        access += [(f"{path.removesuffix(_INDEX)}/$", False) for path in indexes]
        self._access = longest_first(access, refusal_wins_ties=False)
        # A refusal for everyone holds for us too, unless our own group speaks of that use.
        self._usage = _usage(groups[""]) | _usage(groups["*"]) | _usage(ours)
        self.has_opt_outs = bool(self._usage)

    def allows(self, url: str) -> bool:
        return not self._access.refuses(url)

    def opt_outs(self, url: str) -> set[str]:
        """By Content-Signal and Content-Usage lines."""
        return {name for name, rules in self._usage.items() if rules.refuses(url)}


def _fields(text: str) -> Iterator[_Line]:
    """Every robot but us and "*" is called "other"."""
    for line in text.split("\n"):
        if found := _LINE.match(line):
            field, value = str(found.lastgroup), line[found.end() :].strip()
            if field == "agent":
                token = _PRODUCT_TOKEN.findall(value.lower())[0]
                value = token if token in ("*", AGENT) else "other"
            yield field, value


def _without_paths(line: _Line) -> str:
    field, value = line
    name = {"agent": "User-agent", "delay": "Crawl-delay", "sitemap": "Sitemap"}.get(field)
    return f"{name}: {value}\n" if name else "Allow:\n"


def _groups(lines: list[_Line]) -> defaultdict[str, list[_Line]]:
    """Each agent's rules, and under "" those above any group."""
    groups: defaultdict[str, list[_Line]] = defaultdict(list)
    agents, has_rules = {""}, True
    for field, value in lines:
        if field == "agent":
            # Only a rule ends a run of User-agent lines (section 2.2.4).
            agents, has_rules = {value} if has_rules else agents | {value}, False
            groups.setdefault(value, [])
        elif field in _RULES:
            has_rules = True
            for agent in agents if value else ():
                groups[agent].append((field, value))
    return groups


def _usage(group: list[_Line]) -> dict[str, PathRules]:
    rules: defaultdict[str, list[PathRule]] = defaultdict(list)
    for field, value in group:
        if field == "usage":
            path = value.split()[0] if value.startswith("/") else ""
            for name, refuses in usage_preferences(value.removeprefix(path)):
                rules[name].append((path or "/", refuses))
    return {name: longest_first(found, refusal_wins_ties=True) for name, found in rules.items()}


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
