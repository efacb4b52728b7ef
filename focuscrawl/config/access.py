"""Which of the user's secrets may go to which host. They live in memory alone."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from http.cookiejar import Cookie
from typing import Any
from urllib.parse import quote

from focuscrawl.config.secrets import cookie_pairs, is_session_cookie
from focuscrawl.errors import FocusCrawlError
from focuscrawl.inputs.credentials import basic_authorization, read_cookies, read_headers
from focuscrawl.urls import host_of, name_and_port, origin_of, resolve, site_of

_PUBLIC_HEADER = re.compile(
    r"Accept.*|User-Agent|Referer|Origin|From|Host|Cache-Control|Dnt|Sec-.*|X-Requested-With"
)
_NAMED_HOSTS = 10


class Access:
    """Headers and passwords are bound to an origin, and cookies to a site. Call `bind` first."""

    def __init__(self, cookie_file: str | None = None, headers: tuple[str, ...] = ()) -> None:
        self._cookie_file, self._headers = cookie_file, read_headers(headers)
        self._all_cookies = read_cookies(cookie_file) if cookie_file else []
        self.cookies: dict[str, list[Cookie]] = {}  # those in use, by `cookie_site`
        self.logins: dict[str, str] = {}  # "user:password" by origin
        self._seeds: set[str] = set()
        self._header_origins: set[str] = set()
        self._earlier: set[str] = set()
        self._domain_login = self._domain = ""

    def bind(
        self,
        seeds: Iterable[str],
        settings: Mapping[str, Any],
        *,
        found: Iterable[str] = (),
        earlier: Mapping[str, list[str]] = {},
        owner_of: Callable[[str], str] = site_of,
    ) -> None:
        """Give the secrets to the `seeds` that the user typed, or to the hosts in the settings.

        `found` seeds get none. Where `earlier` runs had `credentials`, cookies go again.
        A header or password is refused for the seeds of several owners.
        """
        user, password = (str(settings.get(f"HTTPAUTH_{part}") or "") for part in ("USER", "PASS"))
        if not (user or password or self.logins or self._headers or self._cookie_file):
            return
        self._seeds = set(map(origin_of, seeds))
        self._earlier = set(earlier)
        others = self._named_origins(settings, "FOCUS_COOKIE_SITES")
        others.update(origin for origin in earlier if "cookies" in earlier[origin])
        self._choose_cookies(set(map(cookie_site, self._seeds | others)))
        if named := self._named_origins(settings, "FOCUS_HEADER_HOST"):
            self._header_origins = named
        elif secret_headers(self._headers):
            self._header_origins = self._sole_owner(owner_of, "--header", "FOCUS_HEADER_HOST")
        else:
            self._header_origins = self._seeds | set(map(origin_of, found))
        if user or password:
            login = f"{quote(user)}:{quote(password)}"
            domain = str(settings.get("HTTPAUTH_DOMAIN") or "").lower()
            self._domain = re.sub(r"^\w+://|/.*", "", domain).strip(".")
            if self._domain:
                self._domain_login = login
            else:
                origins = self._sole_owner(owner_of, "password", "HTTPAUTH_DOMAIN")
                self.logins = dict.fromkeys(origins, login) | self.logins

    def _named_origins(self, settings: Mapping[str, Any], setting: str) -> set[str]:
        """A host that is new to the job is reached by https."""
        value, origins = settings.get(setting) or "", set[str]()
        text = ",".join(value) if isinstance(value, list | tuple) else str(value)
        for host in text.lower().replace(",", " ").split():
            if "/" in host or "*" in host or not (url := resolve(f"https://{host.strip('.')}")):
                raise FocusCrawlError(f"{setting} takes names of hosts, such as a.org,b.org.")
            known = self._seeds | self._earlier
            same = {one for one in known if host in (host_of(one), name_and_port(one)[0])}
            origins |= same or {origin_of(url)}
        return origins

    def _sole_owner(self, owner_of: Callable[[str], str], secret: str, setting: str) -> set[str]:
        if len(set(map(owner_of, self._seeds))) == 1:
            return self._seeds
        hosts = _listed(map(host_of, self._seeds))
        doubt = f"The URLs are on several hosts ({hosts})" if hosts else "You typed no seed"
        raise FocusCrawlError(f"{doubt}. Say which host gets the {secret}: -s {setting}=HOST.")

    def _choose_cookies(self, sites: set[str]) -> None:
        chosen = defaultdict(list)
        for cookie in self._all_cookies:
            if not cookie.is_expired() and (site := _site_of_cookie(cookie)) in sites:
                chosen[site].append(cookie)
        self.cookies = dict(chosen)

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
        return bool(secret_headers(self.headers_for(url)))

    def credentials(self) -> dict[str, list[str]]:
        """By origin, what it is signed in with, in words and without any value."""
        origins = self._seeds | self._header_origins | self._earlier | self.logins.keys()
        kinds = {origin: self.credentials_for(origin) for origin in origins}
        # Secrets for none of these hosts are noted for their whole site or domain.
        others = self.cookies.keys() - {cookie_site(one) for one in kinds if kinds[one]}
        if self._domain and not any(map(self._is_in_domain, origins)):
            others.add(self._domain)
        kinds |= {
            origin: self.credentials_for(origin) for origin in map("https://*.{}".format, others)
        }
        return {origin: sorted(kinds[origin]) for origin in sorted(kinds) if kinds[origin]}

    def credentials_for(self, origin: str) -> set[str]:
        headers, name = secret_headers(self.headers_for(origin)), name_and_port(origin)[0]
        name = f".{name.removesuffix('.local')}"
        pairs = cookie_pairs(headers.pop("Cookie", ""))
        for cookie in self.cookies.get(cookie_site(origin), ()):
            domain = f".{_host_of_cookie(cookie)}"
            if name.endswith(domain) or domain == f".www{name}" or name.startswith(".*"):
                pairs.append((cookie.name, cookie.value or ""))
        kinds = {f"the {header} header" for header in headers} | ({"cookies"} if pairs else set())
        return kinds | {"a session cookie" for pair in pairs if is_session_cookie(*pair)}

    def notices(self) -> Iterator[str]:
        hosts = [
            host_of(one) for one in self.credentials() if secret_headers(self.headers_for(one))
        ]
        hosts += [f"*.{self._domain}"] if self._domain else []
        hosts += [
            f"{'*.' * cookie.domain_specified}{_host_of_cookie(cookie)}"
            for cookies in self.cookies.values()
            for cookie in cookies
        ]
        if hosts:
            yield (
                f"Sending your credentials to {_listed(hosts)}."
                " Links there that sign out, delete or buy are not followed."
            )
        if self._cookie_file and not self.cookies:
            yield self.lack_of_cookies()
        live = {_site_of_cookie(cookie) for cookie in self._all_cookies if not cookie.is_expired()}
        if unused := len(live - self.cookies.keys()):
            yield (
                f"The cookies of other sites ({unused:,}) are not used. To sign in to one of those"
                " too, add -s FOCUS_COOKIE_SITES=HOST."
            )
        if self._domain and not any(map(self._is_in_domain, self._seeds)):
            yield f"No seed is in HTTPAUTH_DOMAIN, {self._domain}, so none gets the password."

    def lack_of_cookies(self) -> str:
        expired = sum(cookie.is_expired() for cookie in self._all_cookies)
        return (
            f"{self._cookie_file} lacks the site's cookies ({expired} of its"
            f" {len(self._all_cookies)} have expired). Sign in, and export them again."
        )


def secret_headers(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if not _PUBLIC_HEADER.fullmatch(name)}


def cookie_site(url: str) -> str:
    """The registered domain, by the offline suffix list. As in a browser, ports do not count."""
    name, _ = name_and_port(url)
    return name if ":" in name else site_of(f"http://{name}/").removesuffix(".local")


def _host_of_cookie(cookie: Cookie) -> str:
    """Without the ".local" that cookiejar adds to a name with no dot."""
    return cookie.domain.removesuffix(".local").strip(".[]")


def _site_of_cookie(cookie: Cookie) -> str:
    url = resolve(f"http://{cookie.domain.strip('.')}/")
    return cookie_site(url) if url else _host_of_cookie(cookie)  # an IPv6 address


def _listed(hosts: Iterable[str]) -> str:
    names = sorted(set(hosts))
    more = f" and {len(names) - _NAMED_HOSTS:,} more hosts" * (len(names) > _NAMED_HOSTS)
    return ", ".join(names[:_NAMED_HOSTS]) + more
