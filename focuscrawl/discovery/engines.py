"""The search engines: SearXNG's JSON API and MediaWiki's Action API."""

import html
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from focuscrawl.discovery.client import Client, EngineError, Reply
from focuscrawl.errors import FocusCrawlError
from focuscrawl.urls import origin_of, resolve

_MARKUP = re.compile(r"<[^<>]*>")
_WIKI_BUSY = ("maxlag", "ratelimited", "cirrussearch-too-busy-error")
_WIKI_PAGE_SIZE = 20


class Hit(NamedTuple):
    url: str
    title: str = ""
    snippet: str = ""


class Engine(Protocol):
    url: str

    def search(self, query: str) -> Iterator[list[Hit]]:
        """Pages of results, best first. Each is requested only when it is asked for."""


class SearXNG:
    def __init__(self, address: str, client: Client) -> None:
        base = _address(address, "--searxng").rstrip("/")
        self.url = f"{base.removesuffix('/search')}/search"
        self._client = client

    def search(self, query: str) -> Iterator[list[Hit]]:
        # A word that starts with "!", ":" or "<" is a command, and "!!" redirects elsewhere.
        query = " ".join(word.lstrip("!:<") for word in query.split())
        number = 1
        while True:
            reply = self._client.get(self.url, {"q": query, "format": "json", "pageno": number})
            if reply.status != 200 or not reply.data or "results" not in reply.data:
                raise EngineError(self._complaint(reply))
            hits = _hits(_objects(reply.data["results"]), "url", "content", None)
            if not hits:
                silent = reply.data.get("unresponsive_engines")
                if number == 1 and silent and isinstance(silent, list):
                    raise NoAnswerError(_silent_engines(silent))
                return
            yield hits
            number += 1

    @staticmethod
    def _complaint(reply: Reply) -> str:
        if reply.status == 403:
            return (
                "it refuses JSON (HTTP 403), as most public instances do. Use an instance of your"
                " own, with json added to the list search.formats in its settings.yml; or use"
                " --wikipedia LANG, which needs no set-up."
            )
        if reply.status == 429:
            return (
                "it limits programs (HTTP 429). Try later with a longer --delay; on an instance of"
                " your own, set server.limiter to false in settings.yml."
            )
        if reply.status in (200, 404):
            return "it does not answer as SearXNG does. Give the address of its front page."
        return f"it answers with HTTP {reply.status}."


class NoAnswerError(EngineError):
    """This query came to nothing, for a reason worth telling; the next may do better."""


class MediaWiki:
    def __init__(self, address: str, client: Client) -> None:
        self.url = _address(address, "--mediawiki")
        self._client = client
        if self.url.endswith("/api.php"):
            self._endpoints = [self.url]
        else:
            folder = re.sub(r"/(?:index\.php|wiki/.).*", "", self.url[8:]).rstrip("/")
            bases = [self.url[:8] + folder, f"{origin_of(self.url)}/w", origin_of(self.url)]
            self._endpoints = [f"{base}/api.php" for base in dict.fromkeys(bases)]

    def search(self, query: str) -> Iterator[list[Hit]]:
        parameters = {
            "action": "query",
            "format": "json",
            "formatversion": 2,
            "maxlag": 5,
            "generator": "search",
            "gsrsearch": query,
            "gsrwhat": "text",  # a wiki without a search extension looks only at titles by default
            "gsrlimit": _WIKI_PAGE_SIZE,
            "gsrprop": "snippet",
            "prop": "info",
            "inprop": "url",
        }
        place: dict[str, Any] = {}
        while True:
            data = self._ask(place | parameters)
            found = data.get("query")
            pages = _objects(found.get("pages")) if isinstance(found, dict) else []
            # A generator's pages come in no order; "index" is the rank.
            pages.sort(key=lambda page: page["index"] if isinstance(page.get("index"), int) else 0)
            yield _hits(pages, "fullurl", "snippet", self.url)
            if not isinstance(data.get("continue"), dict):
                return
            place = data["continue"]

    def _ask(self, parameters: dict[str, Any]) -> dict[str, Any]:
        for endpoint in self._endpoints:
            reply = self._client.get(endpoint, parameters, lambda r: _error(r)[0] in _WIKI_BUSY)
            code, detail = _error(reply)
            if code in _WIKI_BUSY or reply.status == 429:
                raise EngineError(f"it is still busy ({code or 'HTTP 429'}). Try again later.")
            if code:
                raise EngineError(f"it reports {code}: {detail}")
            if reply.status == 403:
                raise EngineError("it refuses the request (HTTP 403). Try giving --contact.")
            if reply.status not in (200, 404):
                raise EngineError(f"it answers with HTTP {reply.status}.")
            if reply.data and reply.data.keys() & {"batchcomplete", "query", "continue"}:
                self._endpoints = [endpoint]
                return reply.data
        raise EngineError(
            "no MediaWiki API answers there. Give the address of api.php, which the wiki's page"
            " Special:Version shows."
        )


def wikipedia(language: str, client: Client) -> MediaWiki:
    if not re.fullmatch(r"simple|[a-z]{2,3}(?:-[a-z]{1,12}){0,2}", language.lower()):
        raise FocusCrawlError(
            f"--wikipedia takes a language code, such as en or el, not {language!r}."
        )
    return MediaWiki(f"https://{language.lower()}.wikipedia.org/w/api.php", client)


def _address(given: str, option: str) -> str:
    url = resolve(given)
    if url is None:
        raise FocusCrawlError(f"{option} takes an address that starts with http:// or https://.")
    return url.partition("?")[0]


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _hits(items: list[dict[str, Any]], address: str, snippet: str, base: str | None) -> list[Hit]:
    hits = []
    for item in items:
        given = item.get(address)
        if isinstance(given, str) and (url := resolve(_whole(given), base)):
            hits.append(Hit(url, _plain(item.get("title")), _plain(item.get(snippet))))
    return hits


def _whole(text: str) -> str:
    """JSON can hold half a surrogate pair, which nothing else can."""
    return text.encode(errors="ignore").decode()


def _plain(value: object) -> str:
    text = _whole(value[:1000]) if isinstance(value, str) else ""
    return " ".join(html.unescape(_MARKUP.sub("", text)).split())


def _error(reply: Reply) -> tuple[str, str]:
    error = reply.data.get("error") if reply.data else None
    if not isinstance(error, dict):
        return "", ""
    return _plain(error.get("code"))[:50], _plain(error.get("info"))[:200]


def _silent_engines(entries: list[Any]) -> str:
    names = [": ".join(map(_plain, entry[:2])) for entry in entries[:5] if isinstance(entry, list)]
    return f"no results, and some of its own engines failed ({'; '.join(names)[:200]})."
