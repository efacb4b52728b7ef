"""Recognising crawler traps.

A URL's looks alone rarely prove a trap, so an origin's URLs are grouped in families, and a family
is closed after a run of pages that said nothing new. The more real pages it has given, the longer
that run must be. A closed family is still probed, ever more rarely, and a real page reopens it.
"""

import re
import struct
from collections.abc import Iterable, Sequence
from datetime import date
from functools import lru_cache
from zlib import crc32

from focuscrawl.politeness.signature import read_signature
from focuscrawl.politeness.url_shapes import (
    calendar_year,
    families,
    parameter_names,
    says_archive,
    says_calendar,
    with_numbered_months,
)
from focuscrawl.urls import split

SAME_TEXT = "many URLs with the same text"
CALENDAR = "calendar"
COMBINATIONS = "endless parameter combinations"

# The run that closes a family, and what each of its real pages adds to that.
_RUN_LIMITS = {SAME_TEXT: (20, 5), CALENDAR: (12, 1), COMBINATIONS: (20, 0)}
_LONGEST_RUN = 500
_SPILL = 4  # how much of one family's run also counts against the wider ones
_STALE_STREAK = 25  # pages in a row without a real one, after which new links excuse nothing
_FIRST_WEB_YEAR = 1990
_FILTERS = 3  # varying parameters that make a query a combination
_MANY_NAME_SETS = 8
# The next page of a filtered list is no new choice, so these count as odd or even.
_PAGING = re.compile(r"\b(page|paged|pg|offset|start)=\d*(\d)\b")

_VERSION = 1
_HEAD = struct.Struct("<B5H")
_MAX_FAMILIES, _MAX_TEXTS, _MAX_SAMPLES, _MAX_PAIRS = 128, 128, 384, 128


class TrapDetector:
    """One origin's trap statistics, stored with it. Data of another version is ignored."""

    def __init__(self, data: bytes = b"") -> None:
        self._streak = 0
        # Each of these is in order of last use. A count is (real pages << 16) + the run.
        self._counts: dict[int, int] = {}
        self._pairs: list[int] = []
        # These two stay packed: unpacking them would cost more than all else that a page does.
        self._texts, self._samples = bytearray(), bytearray()
        if len(data) < _HEAD.size or data[0] != _VERSION:
            return
        _, streak, counts, texts, pairs, samples = _HEAD.unpack_from(data)
        texts_at = _HEAD.size + 8 * counts
        pairs_at = texts_at + 4 * texts
        samples_at = pairs_at + 4 * pairs
        if len(data) != samples_at + 2 * samples:
            return
        values = struct.unpack_from(f"<{2 * counts}I", data, _HEAD.size)
        self._streak = streak
        self._counts = dict(zip(values[:counts], values[counts:], strict=True))
        self._pairs = list(struct.unpack_from(f"<{pairs}I", data, pairs_at))
        self._texts += data[texts_at:pairs_at]
        self._samples += data[samples_at:]

    def dump(self) -> bytes:
        counts, pairs, texts, samples = self._counts, self._pairs, self._texts, self._samples
        sizes = len(counts), len(texts) // 4, len(pairs), len(samples) // 2
        return b"".join(
            (
                _HEAD.pack(_VERSION, self._streak, *sizes),
                struct.pack(f"<{2 * len(counts)}I", *counts, *counts.values()),
                texts,
                struct.pack(f"<{len(pairs)}I", *pairs),
                samples,
            )
        )

    def verdict(self, url: str) -> str | None:
        """Why this URL should not be fetched now, or None."""
        if not any(count & 0xFFFF >= _RUN_LIMITS[CALENDAR][0] for count in self._counts.values()):
            return None
        chains = {SAME_TEXT: families(url)}
        if (year := calendar_year(url)) is not None:
            chains[CALENDAR] = _calendar_families(url, year)
        if self._choices_mixed(url) >= _FILTERS:
            chains[COMBINATIONS] = chains[SAME_TEXT][1:2]
        for reason, chain in chains.items():
            for level, family in enumerate(chain):
                key = _key(reason, family)
                excess = self._excess(reason, key, level)
                if excess >= 0 and not _is_probe(url, excess):
                    return reason
                real, run = divmod(self._counts.get(key, 0), 1 << 16)
                if real > 1 and run < real:
                    break  # a sound family is not closed with the wider one
        return None

    def observe(self, url: str, signature: bytes, duplicate: bool) -> bool:
        """Learn from a fetched page. True if it reopened a family, whose URLs deserve a new try."""
        if not signature:
            return False
        page = read_signature(signature)
        repeated = not _note(self._texts, [page.text], 4, _MAX_TEXTS) or duplicate
        new_words = _note(self._samples, page.words, 2, _MAX_SAMPLES)
        new_links = _note(self._samples, page.links, 2, _MAX_SAMPLES)
        chain = families(url)
        findings = [(SAME_TEXT, chain, repeated)]
        if (year := calendar_year(url)) is not None:
            # Offset, as the wording of a page without numbers can hash as its text does.
            reworded = _note(self._texts, [page.wording ^ 1], 4, _MAX_TEXTS)
            suspect = _is_remote(year) or says_calendar(url)
            if suspect:
                empty = repeated or not (reworded and new_words)
            else:
                empty = repeated or not (reworded or says_archive(url))
            findings.append((CALENDAR, _calendar_families(url, year), empty))
        if (choices := self._choices_mixed(url)) >= _FILTERS:
            # Book, chapter and verse can name real pages; hardly anything needs a fourth part.
            empty = repeated or not new_words or choices > _FILTERS
            findings.append((COMBINATIONS, chain[1:2], empty))
        if codes := _pair_codes(url):
            latest_first = dict.fromkeys(reversed(self._pairs + codes))
            self._pairs = list(latest_first)[:_MAX_PAIRS][::-1]

        # An index says little itself, but the pages that it lists are real.
        excused = new_links and self._streak < _STALE_STREAK
        reopened = False
        for reason, names, stale in findings:
            if stale and not excused:
                self._count_stale(reason, names)
            else:
                reopened |= self._count_new(reason, names, is_real=not stale)
        self._streak = min(self._streak + 1, _STALE_STREAK) if any(f[2] for f in findings) else 0
        return reopened

    def _count_new(self, reason: str, chain: Sequence[str], is_real: bool) -> bool:
        reopened = False
        for level, family in enumerate(chain):
            key = _key(reason, family)
            real, run = divmod(self._counts.get(key, 0), 1 << 16)
            closed = run > 0 and self._excess(reason, key, level) >= 0
            # Filters on one catalogue turn up a new word now and then; that is not enough.
            self._store(key, real + is_real, max(run - 3, 0) if reason == COMBINATIONS else 0)
            reopened |= closed and self._excess(reason, key, level) < 0
        return reopened

    def _count_stale(self, reason: str, chain: Sequence[str]) -> None:
        for family in chain:
            key = _key(reason, family)
            real, run = divmod(self._counts.get(key, 0), 1 << 16)
            self._store(key, real, run + 1)
            if run >= _SPILL:
                return

    def _store(self, key: int, real: int, run: int) -> None:
        self._counts.pop(key, None)
        if len(self._counts) >= _MAX_FAMILIES:
            # A closed family is no longer fetched from, so age alone would forget it first.
            oldest = list(self._counts)[: _MAX_FAMILIES // 2]
            del self._counts[min(oldest, key=lambda old: self._counts[old] & 0xFFFF >= 12)]
        self._counts[key] = (min(real, 0xFFFF) << 16) + min(run, 0xFFFF)

    def _excess(self, reason: str, key: int, level: int) -> int:
        """How far a family's run is past what closes it; negative while it is open."""
        real, run = divmod(self._counts.get(key, 0), 1 << 16)
        least, per_page = _RUN_LIMITS[reason]
        return run - min(least * (2 if level else 1) + per_page * real, _LONGEST_RUN)

    def _choices_mixed(self, url: str) -> int:
        """How many parameters vary on this path; 0 if the URL has a value not seen before."""
        if url.count("&") < 2:
            return 0
        codes = _pair_codes(url)
        if len(codes) < 4 or not all(code in self._pairs for code in codes[1:]):
            return 0
        names = [code >> 16 for code in self._pairs]
        # The first code stands for the set of names. Where that varies, parameters are switches.
        if names.count(codes[0] >> 16) >= _MANY_NAME_SETS:
            return len(codes) - 1
        return sum(names.count(code >> 16) > 1 for code in codes[1:])


def has_stale_pages(data: bytes) -> bool:
    """Whether any family of a dumped detector ends in a run of pages with nothing new."""
    if len(data) < _HEAD.size:
        return False
    counts = _HEAD.unpack_from(data)[2]
    start, end = _HEAD.size + 4 * counts, _HEAD.size + 8 * counts
    return any(data[start:end:4]) or any(data[start + 1 : end : 4])


def _calendar_families(url: str, year: int) -> tuple[str, ...]:
    """Remote years are apart, so that a calendar's empty future cannot close its real past."""
    chain = families(with_numbered_months(url))[:2]
    return tuple(f"{_is_remote(year)} {family}" for family in chain if family != "**")


def _is_remote(year: int) -> bool:
    return year > 0 and not _FIRST_WEB_YEAR <= year <= date.today().year + 1


def _pair_codes(url: str) -> list[int]:
    _, _, path, query = split(url)
    if not query:
        return []
    query = _PAGING.sub(lambda match: f"{match[1]}={int(match[2]) % 2}", query)
    pairs = [("&", "", parameter_names(query))]
    pairs += [pair.partition("=") for pair in query.split("&") if pair]
    return [
        (_key(path, name) << 16 | _key("", value) & 0xFFFF) & 0xFFFFFFFF for name, _, value in pairs
    ]


def _is_probe(url: str, excess: int) -> bool:
    """One URL in 8 at first, and half as many after every second probe that finds nothing."""
    return _key("probe", url) % (8 << min(excess // 2, 30)) == 0


@lru_cache(1024)
def _key(kind: str, name: str) -> int:
    # The multiplication spreads CRC's linear patterns over numbered names.
    return crc32(f"{kind} {name}".encode(errors="replace")) * 0x9E3779B97F4A7C15 >> 32 & 0xFFFFFFFF


def _note(recent: bytearray, codes: Iterable[int], width: int, size: int) -> bool:
    """Remember the codes, of `width` bytes, as the latest seen, and say whether any was new."""
    new = False
    for code in codes:
        packed = code.to_bytes(width, "little")
        at = recent.rfind(packed)
        while at > 0 and at % width:  # astride two codes
            at = recent.rfind(packed, 0, at + width - 1)
        if at < 0:
            new = True
        else:
            del recent[at : at + width]
        recent += packed
    del recent[: -size * width]
    return new
