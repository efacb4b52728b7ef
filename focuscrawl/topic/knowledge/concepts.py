"""The concepts of a taxonomy file, and the hierarchy that class numbers imply."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from focuscrawl.errors import FocusCrawlError

MOST_DECLARED = 500_000
_DECIMAL = re.compile(r"(\d+)(?:\.\d+)*")


@dataclass(slots=True)
class DeclaredConcept:
    """A concept as its file gives it. Others are named by their place in the list of entries."""

    names: dict[str, str]  # the preferred label by language, which is "" if unstated
    labels: list[str]  # every phrase that stands for it
    number: str = ""
    broader: list[int] = field(default_factory=list)
    related: list[int] = field(default_factory=list)

    def name(self, language: str = "en") -> str:
        names = self.names
        return names.get(language) or names.get("en") or next(iter(names.values()), "")

    def title(self, language: str = "en") -> str:
        return f"{self.number} {self.name(language)}".strip()


def check_count(path: Path, count: int) -> None:
    if count > MOST_DECLARED:
        raise FocusCrawlError(
            f"{path} is over the limit of {MOST_DECLARED:,} concepts. Keep the branch you need."
        )


def lineage_rule(numbers: Iterable[str]) -> Callable[[str], list[str]]:
    """How a scheme's numbers nest: a function from a number to its key and those above it."""
    decimals = [match for number in numbers if (match := _DECIMAL.fullmatch(number))]
    by_digit = any(len(match[1]) > 2 for match in decimals)
    # Dewey fills numbers up to three digits, so that 590 stands above 599.
    filled = by_digit and all(len(match[1]) == 3 for match in decimals)

    def lineage(number: str) -> list[str]:
        if not (by_digit and _DECIMAL.fullmatch(number)):
            parts = number.split(".")  # sections, where 1.10 is not below 1.1
            return [".".join(parts[:size]) for size in range(len(parts), 0, -1)]
        digits = number.replace(".", "")
        if filled and len(digits) <= 3:
            digits = digits.rstrip("0") or "0"
        return [digits[:size] for size in range(len(digits), 0, -1)]

    return lineage


def link_by_number(entries: Sequence[DeclaredConcept]) -> None:
    """Put each numbered concept below the nearest class above it, unless its file has done so."""
    lineage = lineage_rule(entry.number for entry in entries)
    places = {lineage(entry.number)[0]: at for at, entry in enumerate(entries) if entry.number}
    for entry in entries:
        if entry.number and not any(entries[at].number for at in entry.broader):
            above = [places[key] for key in lineage(entry.number)[1:] if key in places]
            entry.broader = above[:1] + entry.broader


def numbered_below(entries: Sequence[DeclaredConcept], number: str) -> Iterator[int]:
    """The topmost classes under a number that the file itself may lack."""
    lineage = lineage_rule(entry.number for entry in entries)
    key = lineage(number)[0]
    below = {at for at, one in enumerate(entries) if one.number and key in lineage(one.number)}
    return (at for at in sorted(below) if below.isdisjoint(entries[at].broader))
