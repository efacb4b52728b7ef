"""The downloader middleware that returns a site's cookies and sends the user's credentials."""

import re
from collections import OrderedDict
from collections.abc import Iterator
from email.message import Message
from http.cookiejar import CookieJar, DefaultCookiePolicy
from itertools import chain
from types import SimpleNamespace
from typing import Self
from urllib.request import Request as UrlRequest

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from focuscrawl.config.access import Access, cookie_site, secret_headers
from focuscrawl.config.secrets import cookie_pairs, cookie_secrets, header_secrets, names_a_secret
from focuscrawl.download.redaction import Redactor
from focuscrawl.meta import HAS_COOKIES
from focuscrawl.scheduler import FocusScheduler

_MOST_SITES = 10_000
_COOKIE_BYTES_PER_SITE = 7000  # servers commonly refuse a header of 8 KiB
_RENEWING_HEADER = re.compile("token|jwt|session|^authorization$", re.IGNORECASE)


class _BrowserPolicy(DefaultCookiePolicy):
    """A cookie that names no domain goes back to its own host alone."""

    def __init__(self) -> None:
        super().__init__(strict_ns_domain=self.DomainStrictNonDomain)


class SessionMiddleware:
    """Adds cookies and credentials to a request, and takes them out of it and of its response.

    Each registered domain has its own jar, so no site can set a cookie for another, nor for a
    public suffix. Its place must be between 590, where bodies are decompressed, and 540.
    """

    def __init__(self, access: Access, keeps_cookies: bool) -> None:
        self._access, self._keeps_cookies = access, keeps_cookies
        self._jars: OrderedDict[str, CookieJar] = OrderedDict()
        # By site, as what another site's links lost would tell it a secret.
        self._redactors: dict[str, Redactor] = {}
        self._ids: set[str] = set()
        self._user_jars = {site: CookieJar(_BrowserPolicy()) for site in access.cookies}
        for site, jar in self._user_jars.items():
            for cookie in access.cookies[site]:
                jar.set_cookie(cookie)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        access = FocusScheduler.from_crawler(crawler).plan.access
        return cls(access, crawler.settings.getbool("COOKIES_ENABLED"))

    def process_request(self, request: Request) -> None:
        request.headers.update(self._access.headers_for(request.url))
        cookies = self._cookies_for(request.url)
        if request.cookies and isinstance(request.cookies, dict):  # from a project's middleware
            added = [f"{name!s}={value!s}" for name, value in request.cookies.items()]
            cookies = "; ".join(filter(None, [cookies, *added]))
        if cookies:
            given = (request.headers.get("Cookie") or b"").decode(errors="replace")
            renewed = {pair.partition("=")[0] for pair in cookies.split("; ")}
            pairs = [pair.strip() for pair in given.split(";") if pair.strip()]
            kept = [pair for pair in pairs if pair.partition("=")[0] not in renewed]
            request.headers["Cookie"] = "; ".join([*kept, cookies])

    def process_response(self, request: Request, response: Response) -> Response:
        url = request.url
        if self._keeps_cookies and (lines := response.headers.getlist("Set-Cookie")):
            self._store(url, lines)
        if 300 <= response.status < 400:
            request.meta[HAS_COOKIES] = bool(self._jar(url))
        if self._access.is_signed_in(url):
            self._learn_secrets(request, response)
            for name in ("Cookie", *self._access.headers_for(url)):
                request.headers.pop(name, None)
        if not self._redactors or not (redactor := self._redactors.get(cookie_site(url))):
            return response
        headers = {
            name: list(map(redactor.redact, values))
            for name, values in response.headers.items()
            if name != b"Set-Cookie"
        }
        return response.replace(body=redactor.redact(response.body), headers=headers)

    def _learn_secrets(self, request: Request, response: Response) -> None:
        """The user's own, those that were sent, and any that the site has just renewed."""
        url, secrets = request.url, set[str]()
        site, given = cookie_site(url), secret_headers(self._access.headers_for(url))
        cookies = [
            (cookie.name, cookie.value or "", cookie.has_nonstandard_attr("HttpOnly"))
            for cookie in chain(self._access.cookies.get(site, ()), self._jar(url) or ())
        ]
        for line in response.headers.getlist("Set-Cookie")[:50]:
            pairs = cookie_pairs(line[:5000].decode(errors="replace"))
            cookies += [(*pair, b"httponly" in line.lower()) for pair in pairs[:1]]
        for name, value, http_only in cookies:
            found = cookie_secrets(name, value, http_only)
            if not names_a_secret(name):  # One that a URL holds is the id of a page or project.
                self._ids.update(secret for secret in found if secret in url)
            secrets |= found
        for name, value in [*given.items(), *_fields(response)]:
            if name.title() in given or _RENEWING_HEADER.search(name):
                secrets |= header_secrets(name, value)
        self._redactors.setdefault(site, Redactor()).learn(secrets, but=self._ids)

    def _jar(self, url: str) -> CookieJar | None:
        if not (self._jars or self._user_jars):
            return None
        if (site := cookie_site(url)) in self._jars:
            self._jars.move_to_end(site)
        return self._user_jars.get(site, self._jars.get(site))

    def _cookies_for(self, url: str) -> str:
        if (jar := self._jar(url)) is None:
            return ""
        jar.add_cookie_header(request := UrlRequest(url))
        return request.get_header("Cookie", "")

    def _store(self, url: str, lines: list[bytes]) -> None:
        site, fields = cookie_site(url), Message()
        if (jar := self._jar(url)) is None:
            jar = self._jars[site] = CookieJar(_BrowserPolicy())
            if len(self._jars) > _MOST_SITES:
                self._jars.popitem(last=False)
        for line in lines[:50]:
            fields["Set-Cookie"] = line[:5000].decode(errors="replace")
        before = {(cookie.domain, cookie.path, cookie.name) for cookie in jar}
        jar.extract_cookies(SimpleNamespace(info=lambda: fields), UrlRequest(url))  # type: ignore[arg-type]
        # The newest give way, as the first that a site sets is likeliest to be its session.
        room = _COOKIE_BYTES_PER_SITE
        own = {(c.domain, c.path, c.name) for c in self._access.cookies.get(site, ())}
        for cookie in sorted(jar, key=lambda c: (c.domain, c.path, c.name) not in before):
            if (key := (cookie.domain, cookie.path, cookie.name)) not in own:
                room -= len(cookie.name) + len(cookie.value or "") + len(cookie.path) + 30
                if room < 0:
                    jar.clear(*key)


def _fields(response: Response) -> Iterator[tuple[str, str]]:
    for name, values in response.headers.items():
        yield from ((name.decode("latin-1"), value.decode(errors="replace")) for value in values)
