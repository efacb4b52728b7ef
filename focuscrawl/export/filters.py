"""Dates and sites as a user types them, or as Python values."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from focuscrawl.errors import FocusCrawlError
from focuscrawl.job.pages.corpus import Period
from focuscrawl.urls import host_of, resolve

_ALWAYS = Period(-1e12, 1e12)
_CALENDAR = re.compile(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?")
_AGE = re.compile(r"(\d{1,6}) ?([hdw])", re.IGNORECASE)
_HOURS = {"h": 1, "d": 24, "w": 7 * 24}
_FORMS = "2025, 2025-03, 2025-03-31, 2025-03-31T14:00:00Z, or an age such as 12h, 7d or 4w"


Moment = str | date | timedelta | float  # a timedelta is an age; a number, a year or Unix time
Dates = Moment | tuple[Moment | None, Moment | None]


def parse_time(moment: Moment, flag: str) -> float:
    return _span(_as_text(moment), flag).start


def parse_period(dates: Dates, flag: str) -> Period:
    """FROM..TO with both ends included, and either left open; or one year, month or day."""
    text = "..".join(map(_as_text, dates if isinstance(dates, tuple | list) else [dates]))
    first, dots, last = (part.strip() for part in text.partition(".."))
    if not (first or last):
        raise _bad_date(text, flag)
    if not dots and _CALENDAR.fullmatch(first):
        last = first
    start = _span(first, flag).start if first else _ALWAYS.start
    end = _span(last, flag).end if last else _ALWAYS.end
    if start >= end:
        raise FocusCrawlError(f"{flag} {text} ends before it starts. Put the earlier date first.")
    return Period(start, end)


def _as_text(moment: Moment | None) -> str:
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(moment, timedelta):
            moment = datetime.now(UTC) - moment
        if isinstance(moment, int | float) and moment not in range(1, 10_000):
            moment = datetime.fromtimestamp(moment, UTC)
        if isinstance(moment, datetime):  # With no zone it is local time, as Python has it.
            return datetime.fromtimestamp(moment.timestamp(), UTC).isoformat()
    return "" if moment is None else str(moment)


def _span(text: str, flag: str) -> Period:
    """All the time that the text names: a year, a month, a day or a second."""
    text = text.strip()
    with suppress(ValueError, OverflowError):
        if age := _AGE.fullmatch(text):
            moment = time.time() - int(age[1]) * _HOURS[age[2].lower()] * 3600
            return Period(moment, moment + 1)
        if parts := _CALENDAR.fullmatch(text):
            return _calendar_span(*(int(part) for part in parts.groups() if part))
        if ":" in text:
            given = datetime.fromisoformat(text.upper())
            moment = given.replace(tzinfo=given.tzinfo or UTC).timestamp()
            return Period(moment, moment + 1)
    raise _bad_date(text, flag)


def _calendar_span(year: int, month: int | None = None, day: int | None = None) -> Period:
    start = datetime(year, 1 if month is None else month, 1 if day is None else day, tzinfo=UTC)
    if day:
        end = start + timedelta(days=1)
    elif month:
        end = (start + timedelta(days=31)).replace(day=1)
    else:
        end = start.replace(month=12, day=31)
        return Period(start.timestamp(), end.timestamp() + 24 * 3600)
    return Period(start.timestamp(), end.timestamp())


def _bad_date(text: str, flag: str) -> FocusCrawlError:
    return FocusCrawlError(f"{flag} cannot read {text!r} as a date. Write {_FORMS}.")


def exact_time(seconds: float) -> str:
    """In a form that `parse_time` reads, and never later than the time itself."""
    moment = datetime.fromtimestamp(seconds - 1e-6, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_sites(values: Iterable[str]) -> tuple[str, ...]:
    """Host names from names or URLs, which commas may separate."""
    return tuple(_host(name.strip()) for value in values for name in value.strip(", ").split(","))


def _host(name: str) -> str:
    url = resolve(name if "://" in name else f"http://{name.lstrip('*.')}")
    if url is None or url.split("/", 3)[3]:
        raise FocusCrawlError(f"--site takes a host name, such as example.org, not {name!r}.")
    return host_of(url)
