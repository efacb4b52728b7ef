"""What a URL alone says about traps: endless growth, dates, and the families it belongs to."""

import re
from collections import Counter
from collections.abc import Collection
from functools import lru_cache

from focuscrawl.urls import key_of, split

MAX_SEGMENTS = 20
MAX_PARAMETERS = 24

_DIGITS = re.compile(r"\d+")
_ESCAPES = re.compile(r"%[0-9A-Fa-f]{2}")
_NESTED = re.compile(r"%252525|(?:amp(?:;|%3B)){3}", re.IGNORECASE)
_STUTTER = re.compile(r"([-_+,.~][^-_+,.~/&]{1,24})\1{4}")
_NUMBERED = re.compile(r"[a-z]{0,12}[-_]?\d+(?:[-_.]\d+)*(?:\.[a-z]{2,5})?")
_HEX_ID = re.compile(r"(?<![^/])(?=[a-f-]*\d)[\da-f][\da-f-]{5,}(?![^/.])")
_YEAR = r"(?<![\da-z])(1[6-9]\d\d|2[0-4]\d\d)"
_NAMED_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_MONTH = rf"(?:0?[1-9]|1[0-2]|w\d\d?|{_NAMED_MONTH})"
# The date ends the path or fills a value. A slug or a number after it names an article.
_DATE = re.compile(
    rf"(?:{_YEAR}(?:(?:[-/_.]|%2f){_MONTH}(?:(?:[-/_.]|%2f)[0-3]?\d)?|[01]\d[0-3]\d)"
    rf"|(?<![\da-z])(?:[0-3]?\d[-/.])?{_MONTH}[-/.]{_YEAR}"
    rf"|[?&](?:y|yr|\w*year)={_YEAR})"
    r"(?:/|/index\.\w+|\.[a-z]{3,4})?(?:$|[?&])"
)
_CALENDAR = re.compile(
    r"[ck]alend[ae]r|calendrier|takvim|[/?&_](?:cal|agenda|month|week|day|date|year)[/=?]"
)
_ARCHIVE = re.compile(r"/(?:news|blog|archive|post|article|stor[iy]|press|report)")
_MONTH_NAME = re.compile(rf"(?<![a-z]){_NAMED_MONTH}(?![a-z])")
_ARTICLE_NUMBER = re.compile(r"[?&](?:\w*id|p|story|article|item)=\d")
_NAMESPACE = re.compile(r"((?:[^\W\d]|%(?!3a)..){1,200})(?::|%3a)")
_SEPARATOR = re.compile("[&;]")
_TOKEN = re.compile(r"(?!\d{4}-\d\d-)(?=.*\d)[\w.,%-]{8,}|[A-Za-z]{16,}")
_PATH_PARAMETER = re.compile(r";([^=/;]+)=([^/;]*)")
_PATH_TOKEN = re.compile(r"(?=.*\d)(?:\(S\(|[^=]*=)?[0-9A-Za-z]{16,}\)*")


def url_trap(url: str) -> str | None:
    """Why no honest site would write this URL, or None."""
    if url.count("/") > 4:
        segments = [segment for segment in split(url)[2].split("/") if segment]
        if len(segments) > MAX_SEGMENTS:
            return "path too deep"
        if _repeats(segments):
            return "repeating path"
    if url.count("&") > 1:
        pairs = [pair for pair in split(url)[3].split("&") if pair]
        if len(pairs) > MAX_PARAMETERS:
            return "too many parameters"
        if len(set(pairs)) < len(pairs) - 1 and max(Counter(pairs).values()) > 2:
            return "repeating parameters"
    if ("%25" in url or "amp" in url) and _NESTED.search(url):
        return "URL nested in itself"
    stutter = _STUTTER.search(url)
    if stutter and not stutter[1][1:].isdigit():
        return "repeating path"
    return None


def _repeats(segments: list[str]) -> bool:
    if len(segments) > 5:
        words = [_DIGITS.sub("", part) for part in segments if _NUMBERED.fullmatch(part)]
        if any(len(word) > 2 and words.count(word) > 5 for word in words):
            return True
    if len(set(segments)) > len(segments) - 2:
        return False
    for size in range(1, len(segments) // 3 + 1):
        for start in range(len(segments) - 3 * size + 1):
            piece = segments[start : start + size]
            # Dates, outlines and hashed folders repeat short pieces: /11/11/11, /a/a/a.
            times = 6 if all(map(_is_slight, piece)) else 3
            if segments[start : start + size * times] == piece * times:
                return True
    return any(count > 3 and not _is_slight(part) for part, count in Counter(segments).items())


def _is_slight(segment: str) -> bool:
    return len(segment) < 3 or segment.isdigit()


def calendar_year(url: str) -> int | None:
    """The year of a URL that names only a date; 0 if it is a calendar's in some other way."""
    target = url[url.find("/", 8) :].lower()
    if not _DIGITS.search(target):
        return None
    date = _DATE.search(target)
    if not (date or _CALENDAR.search(target)) or _ARTICLE_NUMBER.search(target):
        return None
    return int(date[1] or date[2] or date[3]) if date else 0


def says_calendar(url: str) -> bool:
    return _CALENDAR.search(url.lower(), url.find("/", 8)) is not None


def says_archive(url: str) -> bool:
    return _ARCHIVE.search(url.lower(), url.find("/", 8)) is not None


def with_numbered_months(url: str) -> str:
    return _MONTH_NAME.sub("1", url.lower())


@lru_cache(1024)  # a URL is looked at when it is leased, and several times when it is stored
def families(url: str) -> tuple[str, ...]:
    """Names for the URLs like this one on its origin, from the narrowest to the widest."""
    _, _, path, query = split(url)
    *folders, name = _HEX_ID.sub("0", _ESCAPES.sub("_", path.lower())).strip("/").split("/")
    folders = [_DIGITS.sub("#", part) if _NUMBERED.fullmatch(part) else part for part in folders]
    if _NUMBERED.fullmatch(name):
        name = _DIGITS.sub("#", name)
    elif not query:
        name = "*"
    shape = "/".join([*folders, name])
    if query:
        return f"{shape}?{parameter_names(query)}", f"{shape}?", "?"
    return (shape, f"{folders[0]}/**", "**") if folders else (shape, "**")


def parameter_names(query: str) -> str:
    names = {pair.partition("=")[0] for pair in query.split("&") if "=" in pair}
    return "&".join(sorted(names))


def shapes(url: str) -> list[str]:
    """The traits that a URL may share with others on its origin, its narrowest family first.

    Traits of the path start with a slash. The others are its parameters ("?id" alone, "&id" among
    others), their short values, and namespaces such as "Special:".
    """
    _, _, path, query = split(url)
    family = families(url)[0]
    found = [f"/{family}"]
    segments = path.lower().strip("/").split("/")
    if len(segments) > 1:
        found.append(f"/{segments[0]}/**")
        if segments[-1].isalpha():
            found.append(f"/**/{segments[-1]}")
    if ":" in path or "%3" in path:
        found += [f"{name[1]}:" for name in map(_NAMESPACE.match, segments) if name]
    for pair in query.lower().split("&")[:MAX_PARAMETERS] if query else ():
        name, _, value = pair.partition("=")
        found.append(f"{'&' if '&' in query else '?'}{_DIGITS.sub('#', name)}")
        if namespace := _NAMESPACE.match(value):
            found.append(f"?{name}={namespace[1]}:")
        elif value.isalpha():
            found.append(f"?{pair}")
    return list(dict.fromkeys(found))


def _split_parameters(url: str) -> tuple[str, str, str, str]:
    """With those of the path, as in "/a;id=1", moved to the query."""
    scheme, host, path, query = split(url)
    moved = "".join(f"&{name}={value}" for name, value in _PATH_PARAMETER.findall(path))
    return scheme, host, _PATH_PARAMETER.sub("", path), query + moved


def tokens(url: str) -> dict[str, str]:
    """The parts that could be a session id: by parameter, or by "/" and the segment's number."""
    _, _, path, query = _split_parameters(url)
    found = {
        f"/{number}": segment
        for number, segment in enumerate(path.split("/"))
        if _PATH_TOKEN.fullmatch(segment)
    }
    pairs = (pair.partition("=") for pair in _SEPARATOR.split(query))
    return found | {name: value for name, _, value in pairs if _TOKEN.fullmatch(value)}


def without_tokens(url: str, names: Collection[str]) -> str:
    """A name for the URL, whatever these tokens are. It is compared, never fetched."""
    scheme, host, path, query = _split_parameters(url)
    names = tokens(url).keys() & names
    segments = [part for at, part in enumerate(path.split("/")) if f"/{at}" not in names]
    pairs = [pair for pair in _SEPARATOR.split(query) if pair.partition("=")[0] not in names]
    return key_of(f"{scheme}://{host}{'/'.join(segments)}?{'&'.join(pairs)}")
