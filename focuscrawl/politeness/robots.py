"""What a robots.txt says to us, after RFC 9309. protego matches the rules."""

import re
from collections import OrderedDict

from protego import Protego

from focuscrawl.config.policy import AGENT, ROBOTS_BYTES
from focuscrawl.job.origins import Origin, Origins

_AGENT_LINE = re.compile(r"\s*user[- ]?agent\s*[:\s]\s*(\*|[\w-]*)", re.IGNORECASE)
_CACHED_ORIGINS = 5000
_CACHED_CHARACTERS = 2_000_000


def read_rules(body: bytes) -> str:
    """The file's text, with each group's name reduced to "*", ours or another's.

    protego would let a group named "focus" match us, and one named "focuscrawl/1.0" not.
    """
    if len(body) > ROBOTS_BYTES:
        # Half a line could allow more than the whole one does.
        body = body[: max(body.rfind(end, 0, ROBOTS_BYTES + 1) for end in (b"\n", b"\r")) + 1]
    encoding = "utf-16" if body.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    lines = []
    for line in re.split(r"[\r\n]+", body.decode(encoding, "replace")):
        if group := _AGENT_LINE.match(line):
            name = group[1].lower()
            line = f"user-agent: {name if name in ('*', AGENT) else 'another'}"
        lines.append(line.partition("#")[0])
    return "\n".join(lines)


class Rules:
    def __init__(self, text: str) -> None:
        self._parsed = Protego.parse(text)
        self.size = len(text)
        self.crawl_delay: float = self._parsed.crawl_delay(AGENT) or 0.0
        self.sitemaps: list[str] = list(self._parsed.sitemaps)

    def allows(self, url: str) -> bool:
        return bool(self._parsed.can_fetch(url, AGENT))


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
