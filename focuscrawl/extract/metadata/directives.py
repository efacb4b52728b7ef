"""What a page tells robots and browsers to do."""

import re
from collections.abc import Collection, Iterable

AGENT = "focuscrawl"
QUICK_REFRESH = 5  # seconds; a slower refresh leaves time to read the page

TDM_RESERVATION = "tdm-reservation"
# By the labels of Cloudflare's Content-Signal, and of the IETF's draft for Content-Usage.
_USES = {
    "ai-train": "no-ai-training",
    "train-ai": "no-ai-training",
    "ai-input": "no-ai-input",
    "ai-use": "no-ai-input",
    "search": "no-search",
}
SITE_OPT_OUTS = frozenset({TDM_RESERVATION, *_USES.values()})  # an origin's files can declare these
_OPT_OUTS = ("noai", "noimageai", "noml", "noarchive", "nocache", TDM_RESERVATION, *_USES.values())
_PREFERENCE = re.compile(rf"(?<![\w-])({'|'.join(_USES)})\s*=\s*(yes|no|y|n)\b")

# These take a value after a colon; any other word before a colon names a robot.
_WITH_VALUE = frozenset({"unavailable_after", "max-snippet", "max-image-preview"})
_WITH_VALUE |= {"max-video-preview"}
_PREFIX = re.compile(r"\s*([a-z][\w./-]*)\s*:(.*)")
_REFRESH = re.compile(r"\s*(\d{1,9})(?:\.\d*)?(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(.+)", re.I | re.S)


def robot_rules(values: Iterable[str]) -> frozenset[str]:
    """The rules for us in X-Robots-Tag lines or robots meta tags: "noindex", "noai" and so on."""
    rules: set[str] = set()
    for value in values:
        for_us = True
        for item in value[:2000].lower().split(","):
            prefixed = _PREFIX.match(item)
            if prefixed and prefixed[1] not in _WITH_VALUE:
                for_us = prefixed[1].partition("/")[0] == AGENT
                item = prefixed[2]
            if for_us:
                # "max-image-preview: none" is not "none".
                rules.update(re.sub(r":\s*", ":", item).replace(";", " ").split())
    return frozenset(rules | {"noindex", "nofollow"} if "none" in rules else rules)


def usage_preferences(value: str) -> list[tuple[str, bool]]:
    """For each use that a Content-Signal or Content-Usage names: its opt-out, and if it is made."""
    return [(_USES[use], said[0] == "n") for use, said in _PREFERENCE.findall(value.lower())]


def ordered_opt_outs(names: Collection[str]) -> tuple[str, ...]:
    """Those of the names that are opt-outs, always in one order."""
    return tuple(dict.fromkeys(name for name in _OPT_OUTS if name in names))


def quick_refresh(value: str) -> str:
    """The href in a Refresh header or meta tag, if it is quick enough to be a redirect."""
    refresh = _REFRESH.match(value[:5000])
    if refresh is None or int(refresh[1]) > QUICK_REFRESH:
        return ""
    href = refresh[2].strip()
    return href[1:].partition(href[0])[0] if href.startswith(("'", '"')) else href
