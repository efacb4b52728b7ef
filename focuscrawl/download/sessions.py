"""The downloader middleware that returns a site's cookies and sends the user's credentials."""

from collections import OrderedDict
from email.message import Message
from http.cookiejar import CookieJar, DefaultCookiePolicy
from types import SimpleNamespace
from typing import Self
from urllib.request import Request as UrlRequest

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from focuscrawl.config.access import Access, cookie_site
from focuscrawl.meta import HAS_COOKIES
from focuscrawl.scheduler import FocusScheduler

_MOST_SITES = 10_000
_COOKIE_BYTES_PER_SITE = 7000  # servers commonly refuse a header of 8 KiB
_REDACTED = b"REDACTED"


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
        if not self._access.is_signed_in(url):
            return response
        for name in ("Cookie", *self._access.headers_for(url)):
            request.headers.pop(name, None)
        body, headers = response.body, response.headers.copy()
        headers.pop("Set-Cookie", None)
        for token in self._access.tokens_for(url):
            body = body.replace(token, _REDACTED)
            for field, values in headers.items():
                headers.setlist(field, [value.replace(token, _REDACTED) for value in values])
        return response.replace(body=body, headers=headers)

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
