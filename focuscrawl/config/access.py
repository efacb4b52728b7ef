"""Which of the user's secrets may go to which host. They live in memory alone."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from http.cookiejar import Cookie
from typing import Any
from urllib.parse import quote

from focuscrawl.errors import FocusCrawlError
from focuscrawl.inputs.credentials import basic_authorization, read_cookies, read_headers
from focuscrawl.urls import host_of, name_and_port, origin_of, resolve, site_of

_PUBLIC_HEADER = re.compile(
    r"Accept.*|User-Agent|Referer|Origin|From|Host|Cache-Control|Dnt|Sec-.*"
)
_SECRET_COOKIE = re.compile(r"sess|sid|token|auth|login|key|secret|remember", re.IGNORECASE)
# Shorter or plainer values could be ordinary words of a page.
_TOKEN = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=%.~|:-]{12,}", re.ASCII)


class Access:
    """Headers and passwords are bound to an origin, and cookies to their own domain."""

    def __init__(self, cookie_file: str | None = None, headers: tuple[str, ...] = ()) -> None:
        self._cookie_file, self._headers = cookie_file, read_headers(headers)
        self._all_cookies = read_cookies(cookie_file) if cookie_file else []
        self.cookies: defaultdict[str, list[Cookie]] = defaultdict(list)  # by `cookie_site`
        for cookie in self._all_cookies:
            if not cookie.is_expired() and (url := resolve(f"http://{cookie.domain.strip('.')}/")):
                self.cookies[cookie_site(url)].append(cookie)
            elif not cookie.is_expired():  # an IPv6 address
                self.cookies[cookie.domain.removesuffix(".local").strip("[]")].append(cookie)
        self.logins: dict[str, str] = {}  # "user:password" by origin
        self._seeds: set[str] = set()
        self._header_origins: set[str] = set()
        self._domain_login = self._domain = ""

    def bind(self, seeds: Iterable[str], settings: Mapping[str, Any]) -> None:
        """Give the headers, and Scrapy's HTTPAUTH settings, to the seeds' origins."""
        user, password = (str(settings.get(f"HTTPAUTH_{part}") or "") for part in ("USER", "PASS"))
        if not (user or password or self.logins or self._headers or self._cookie_file):
            return
        self._seeds = self._header_origins = set(map(origin_of, seeds))
        if host := str(settings.get("FOCUS_HEADER_HOST") or "").lower():
            named = {
                seed for seed in self._seeds if host in (host_of(seed), name_and_port(seed)[0])
            }
            self._header_origins = named or {origin_of(resolve(f"https://{host}") or "")}
            if self._header_origins == {""} or "/" in host:
                raise FocusCrawlError("FOCUS_HEADER_HOST takes a host's name, such as a.org.")
        if user or password:
            login = f"{quote(user)}:{quote(password)}"
            domain = str(settings.get("HTTPAUTH_DOMAIN") or "").lower()
            self._domain = re.sub(r"^\w+://|/.*", "", domain).strip(".")
            if self._domain:
                self._domain_login = login
            else:
                self.logins = dict.fromkeys(self._seeds, login) | self.logins

    def headers_for(self, url: str) -> dict[str, str]:
        if not (self._headers or self.logins or self._domain):
            return {}
        # A secret given for http may move up to https, but never down.
        origins = (origin_of(url), f"http://{host_of(url)}")
        login = self.logins.get(origins[0]) or self.logins.get(origins[1])
        downgraded = (
            origins[0] not in self._seeds
            and url.startswith("http:")
            and any(seed.startswith("https:") and self._is_in_domain(seed) for seed in self._seeds)
        )
        if not login and not downgraded and self._is_in_domain(url):
            login = self._domain_login
        headers = {"Authorization": basic_authorization(login)} if login else {}
        return headers if self._header_origins.isdisjoint(origins) else headers | self._headers

    def _is_in_domain(self, url: str) -> bool:
        names = (f".{name_and_port(url)[0]}", f".{host_of(url)}")
        return bool(self._domain) and any(name.endswith(f".{self._domain}") for name in names)

    def is_signed_in(self, url: str) -> bool:
        if self.cookies and cookie_site(url) in self.cookies:
            return True
        return not all(map(_PUBLIC_HEADER.fullmatch, self.headers_for(url)))

    def tokens_for(self, url: str) -> set[bytes]:
        """The secrets that a response from there might repeat, and that nothing else looks like."""
        values = [
            word
            for name, value in self.headers_for(url).items()
            if not _PUBLIC_HEADER.fullmatch(name)
            for word in re.split(r"(?:^|;)\s*[^=;]*=" if name == "Cookie" else r"\s", value)
        ]
        values += [
            cookie.value or ""
            for cookie in (self.cookies.get(cookie_site(url), ()) if self.cookies else ())
            if cookie.has_nonstandard_attr("HttpOnly") or _SECRET_COOKIE.search(cookie.name)
        ]
        return {value.encode() for value in values if _TOKEN.fullmatch(value)}

    def notices(self, was_signed_in: bool) -> Iterator[str]:
        hosts = sorted({host_of(seed) for seed in self._seeds if self.is_signed_in(seed)})
        if hosts:
            more = f" and {len(hosts) - 3:,} more hosts" if len(hosts) > 3 else ""
            yield (
                f"Sending your credentials to {', '.join(hosts[:3])}{more}."
                " Links there that sign out, delete or buy are not followed."
            )
        elif was_signed_in:
            yield "This job was signed in, and keeps no secrets: give your credentials again."
        if self._cookie_file and self.cookies.keys().isdisjoint(map(cookie_site, self._seeds)):
            expired = sum(cookie.is_expired() for cookie in self._all_cookies)
            yield (
                f"No cookie in {self._cookie_file} is for a seed's site ({expired} of its"
                f" {len(self._all_cookies)} have expired). Sign in, and export them again."
            )
        if self._domain and not any(map(self._is_in_domain, self._seeds)):
            yield f"No seed is in HTTPAUTH_DOMAIN, {self._domain}, so none gets the password."

    @property
    def has_secret_header(self) -> bool:
        return not all(map(_PUBLIC_HEADER.fullmatch, self._headers))

    @property
    def signs_in(self) -> bool:
        return any(map(self.is_signed_in, self._seeds))


def cookie_site(url: str) -> str:
    """The registered domain, by the offline suffix list. As in a browser, ports do not count."""
    name, _ = name_and_port(url)
    return name if ":" in name else site_of(f"http://{name}/").removesuffix(".local")
