"""What a tdmrep.json reserves, after the W3C's TDM Reservation Protocol."""

import json
from functools import lru_cache

from focuscrawl.politeness.paths import PathRules, escaped

TDMREP_PATH = "/.well-known/tdmrep.json"


def read_reservations(body: bytes) -> str | None:
    """A line for each rule, such as "1 /news/". None if the body is no such file."""
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return None
    if isinstance(found, dict) and "location" in found:  # the brackets are easily forgotten
        found = [found]
    if not isinstance(found, list):
        return None
    return "".join(
        f"{value} {escaped(location.strip())}\n"
        for rule in found
        if isinstance(rule, dict)
        and isinstance(location := rule.get("location"), str)
        and (value := str(rule.get("tdm-reservation"))) in ("0", "1")
    )


def is_reserved(reservations: str, url: str) -> bool:
    return bool(reservations) and _parsed(reservations).refuses(url)


@lru_cache(maxsize=64)
def _parsed(reservations: str) -> PathRules:
    """The first rule that matches holds, however short. Of one location's, a reservation does."""
    rules: dict[str, bool] = {}
    for line in reservations.splitlines():
        rules[line[2:]] = rules.get(line[2:], False) or line[0] == "1"
    return PathRules(list(rules.items()))
