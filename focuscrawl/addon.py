"""The Scrapy settings of a focused crawl, in whichever project it runs."""

import difflib
import logging
import os
from collections.abc import Iterable, Iterator
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from focuscrawl import __version__
from focuscrawl.config.options import CrawlOptions
from focuscrawl.config.policy import AGENT, Policy
from focuscrawl.errors import FocusCrawlError
from focuscrawl.records import Limits

_POLICY, _LIMITS = Policy(), Limits()
_HANDLERS = dict.fromkeys(("http", "https"), "focuscrawl.download.handler.GuardedHandler")
_STOCK = "scrapy.downloadermiddlewares"

# These replace Scrapy's defaults, and give way to a project's settings and to -s.
DEFAULTS: dict[str, Any] = {
    "USER_AGENT": f"{AGENT}/{__version__}",
    "DEFAULT_REQUEST_HEADERS": {
        "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
    },
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_TIMEOUT": 30,
    "DOWNLOAD_MAXSIZE": _LIMITS.max_bytes,
    "URLLENGTH_LIMIT": _LIMITS.max_url_length,
    "REDIRECT_MAX_TIMES": _POLICY.max_redirects,
    "RETRY_TIMES": _POLICY.retries,
    "CONCURRENT_REQUESTS": _POLICY.concurrency,
    "CONCURRENT_REQUESTS_PER_DOMAIN": _POLICY.per_host,
    # Scrapy starts this many tasks for every response, and ours yields one item at most.
    "CONCURRENT_ITEMS": 1,
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
    "FEED_EXPORT_ENCODING": "utf-8",
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "LOGSTATS_INTERVAL": 0,
    "FOCUS_MAX_NESTING": _LIMITS.max_nesting,
    "FOCUS_MAX_LINKS": _LIMITS.max_links,
    "FOCUS_BACKOFF": _POLICY.backoff,
    "FOCUS_MAX_WAIT": _POLICY.max_wait,
    "FOCUS_NETWORK_WAIT": _POLICY.network_wait,
    "FOCUS_ANALYSTS": min(os.cpu_count() or 1, 3),
    "FOCUS_ANALYSIS_TIMEOUT": 30,
    "FOCUS_BROWSER": "",
    "FOCUS_RENDER_TIMEOUT": 30,
    "FOCUS_HEADER_HOST": "",
    "FOCUS_COOKIE_SITES": "",
    "FOCUS_QUIET": False,
}

# The crawl does these jobs itself, and its promises would not hold if Scrapy did them too.
_REQUIRED: dict[str, Any] = {
    "SCHEDULER": "focuscrawl.scheduler.FocusScheduler",
    "ROBOTSTXT_OBEY": False,
    "REDIRECT_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    "RETRY_ENABLED": False,
    "AUTOTHROTTLE_ENABLED": False,
    "REFERER_ENABLED": False,
}
_COMPONENTS: dict[str, dict[str, Any]] = {
    "DOWNLOADER_MIDDLEWARES": {
        "focuscrawl.middlewares.RelevanceMiddleware": 540,
        "focuscrawl.download.sessions.SessionMiddleware": 580,
        "focuscrawl.download.middlewares.CompressionMiddleware": 590,
        "focuscrawl.download.middlewares.ProxyMiddleware": 749,
        f"{_STOCK}.httpcompression.HttpCompressionMiddleware": None,
        f"{_STOCK}.cookies.CookiesMiddleware": None,
        f"{_STOCK}.offsite.OffsiteMiddleware": None,
        f"{_STOCK}.httpauth.HttpAuthMiddleware": None,
        f"{_STOCK}.downloadtimeout.DownloadTimeoutMiddleware": None,
    },
    "SPIDER_MIDDLEWARES": dict.fromkeys(
        f"scrapy.spidermiddlewares.{name}"
        for name in (
            "start.StartSpiderMiddleware",
            "httperror.HttpErrorMiddleware",
            "urllength.UrlLengthMiddleware",
            "depth.DepthMiddleware",
            "metacopy.MetaCopyDetectionMiddleware",
        )
    ),
    "DOWNLOAD_HANDLERS": _HANDLERS | dict.fromkeys(("data", "file", "ftp", "s3")),
}
# Loading these costs start-up time even when they are switched off.
_OPTIONAL_EXTENSIONS = {
    "TELNETCONSOLE_ENABLED": "scrapy.extensions.telnet.TelnetConsole",
    "REMOTE_CONTROL_ENABLED": "scrapy.extensions.remote_control.RemoteControl",
}


def install(settings: BaseSettings) -> None:
    settings.setdict(DEFAULTS, priority="addon")
    settings.setdict(_REQUIRED, priority=SETTINGS_PRIORITIES["cmdline"] + 1)
    for name, components in _COMPONENTS.items():
        _merge(settings, name, components)
    # Scrapy resets the base if it runs without a reactor.
    settings.set("DOWNLOAD_HANDLERS", BaseSettings(_HANDLERS, "project"), priority="addon")
    off = [path for switch, path in _OPTIONAL_EXTENSIONS.items() if not settings.getbool(switch)]
    _merge(settings, "EXTENSIONS", dict.fromkeys(off))


def _merge(settings: BaseSettings, name: str, entries: dict[str, Any]) -> None:
    """Add entries to Scrapy's base, over which a project's own are laid."""
    base = f"{name}_BASE"
    settings.set(base, settings.getdict(base) | entries, priority="addon")


def read(settings: BaseSettings) -> tuple[Policy, Limits]:
    def number(name: str, least: float = 0) -> float:
        return _number(name, settings[name], least)

    check_kinds(settings)
    for name in ("DOWNLOAD_TIMEOUT", "FOCUS_ANALYSIS_TIMEOUT", "FOCUS_RENDER_TIMEOUT"):
        number(name, 0.001)
    number("FOCUS_ANALYSTS", 1)
    for name in settings:
        if name.startswith("FOCUS_") and name not in DEFAULTS:
            known = ", ".join(known for known in DEFAULTS if known.startswith("FOCUS_"))
            raise FocusCrawlError(f"There is no setting {name}. There are: {known}.")
    waits = settings.getlist("FOCUS_BACKOFF") or [""]
    policy = Policy(
        concurrency=int(number("CONCURRENT_REQUESTS", 1)),
        per_host=int(number("CONCURRENT_REQUESTS_PER_DOMAIN", 1)),
        max_redirects=int(number("REDIRECT_MAX_TIMES")),
        retries=int(number("RETRY_TIMES")),
        backoff=tuple(_number("FOCUS_BACKOFF", wait, 0) for wait in waits),
        max_wait=number("FOCUS_MAX_WAIT"),
        network_wait=number("FOCUS_NETWORK_WAIT"),
    )
    limits = Limits(
        max_bytes=int(number("DOWNLOAD_MAXSIZE", 1)),
        max_nesting=int(number("FOCUS_MAX_NESTING", 1)),
        max_links=int(number("FOCUS_MAX_LINKS")),
        max_url_length=int(number("URLLENGTH_LIMIT", 1)),
    )
    return policy, limits


def check_kinds(settings: BaseSettings) -> None:
    """A setting from the command line is text, which Scrapy would trip over much later."""
    for name, default in (vars(default_settings) | DEFAULTS).items():
        value = settings[name] if name in settings and settings.getpriority(name) else None
        if not isinstance(value, str):
            continue
        if isinstance(default, bool) or name == "TELNETCONSOLE_ENABLED":
            if value not in ("0", "1", "True", "False", "true", "false"):
                raise FocusCrawlError(f"The setting {name} takes true or false, not {value!r}.")
        elif isinstance(default, int | float):
            _number(name, value, -1)
        elif name == "LOG_LEVEL" and value not in logging.getLevelNamesMapping():
            raise FocusCrawlError(f"LOG_LEVEL takes DEBUG, INFO, WARNING or ERROR, not {value!r}.")


def misspelt(names: Iterable[str]) -> Iterator[str]:
    """Warnings, not errors: another component may well have a setting of such a name."""
    known = [name for name in vars(default_settings) | DEFAULTS if name.isupper()]
    for name in names:
        near = difflib.get_close_matches(name.upper()[:100], known, n=1, cutoff=0.92)
        if near and name not in known and not name.startswith("FOCUS_"):
            yield f"Neither Scrapy nor focuscrawl has a setting {name}. Did you mean {near[0]}?"


def _number(name: str, value: Any, least: float) -> float:
    try:
        if least <= float(value) < 1e15:
            return float(value)
    except (TypeError, ValueError):
        pass
    bound = f", {least:g} or more" if least >= 0 else ""
    raise FocusCrawlError(f"The setting {name} takes a number{bound}, not {value!r}.")


def apply_options(settings: BaseSettings, options: CrawlOptions, policy: Policy) -> None:
    final = SETTINGS_PRIORITIES["cmdline"] + 1
    # A request must never wait inside the downloader: the frontier has already timed it.
    slot = {"concurrency": policy.concurrency, "delay": 0}
    settings.set("DOWNLOAD_SLOTS", {"focus": slot}, priority=final)
    settings.set("CONCURRENT_REQUESTS", 2 * policy.concurrency, priority=final)
    for secret in ("HTTPAUTH_USER", "HTTPAUTH_PASS"):  # already read, and Scrapy would log them
        settings.set(secret, "", priority=final)
    if options.insecure:
        settings.set("DOWNLOAD_VERIFY_CERTIFICATES", False, priority=final)
    if options.contact:
        settings.set("USER_AGENT", f"{settings['USER_AGENT']} (+{options.contact})", priority=final)
