"""Telling a spider's own attributes and arguments from the options of its crawl.

One rule: whatever has the name of an option is that option.
"""

from typing import Any

from scrapy import Spider

from focuscrawl.config.options import OPTIONS, parse_options
from focuscrawl.errors import FocusCrawlError


def is_own_argument(spider: type[Spider], name: str) -> bool:
    """A subclass declares an argument of its own by having an attribute of that name."""
    return name.startswith("_") or (hasattr(spider, name) and name not in OPTIONS)


def crawl_options(spider: Spider, arguments: dict[str, Any]) -> dict[str, Any]:
    """Those that the spider declares, under those that it was given."""
    declared = (name for name in OPTIONS if hasattr(spider, name) and name not in arguments)
    options = {name: getattr(spider, name) for name in declared}
    for name, value in options.items():
        _check(name, value)
    if spider.start_urls:
        options.setdefault("seeds", spider.start_urls)
    if spider.settings.getpriority("DOWNLOAD_DELAY"):
        options.setdefault("delay", spider.settings["DOWNLOAD_DELAY"])
    return options | arguments


def _check(name: str, value: object) -> None:
    advice = f"The spider's `{name}` is the crawl option of that name: rename it if it is your own."
    # An option that takes any text would take these as text, and a dictionary may hold secrets.
    if callable(value) or (isinstance(value, dict) and name != "header"):
        raise FocusCrawlError(f"The option {name} cannot be a {type(value).__name__}. {advice}")
    try:
        parse_options({name: value})
    except FocusCrawlError as error:
        raise FocusCrawlError(f"{error} {advice}") from None
