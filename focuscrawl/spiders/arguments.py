"""Telling a spider's own attributes and arguments from the options of its crawl."""

import logging
from collections.abc import Iterator
from types import CodeType
from typing import Any

from scrapy import Spider

from focuscrawl.config.options import OPTIONS, parse_options
from focuscrawl.errors import FocusCrawlError

logger = logging.getLogger(__name__)

# A spider written for the first release may have any other name for a purpose of its own.
_FIRST_OPTIONS = {
    *("topic", "keywords", "ontology", "concept", "like_seeds", "seeds", "job", "output"),
    *("save_model", "max_pages", "max_time", "max_depth", "max_pages_per_site", "scope", "allow"),
    *("deny", "languages", "sitemaps", "threshold", "strategy", "tunnel", "hard_focus"),
    *("layers_from", "wordnet", "encoder", "repeatable", "delay", "contact", "allow_private"),
    "insecure",
}


def is_own_argument(spider: type[Spider], name: str) -> bool:
    """A subclass declares an argument of its own by having an attribute of that name."""
    return name.startswith("_") or (hasattr(spider, name) and not _is_option(spider, spider, name))


def declared_options(spider: Spider) -> dict[str, Any]:
    options = {}
    for name in OPTIONS:
        if hasattr(spider, name) and _is_option(type(spider), spider, name):
            options[name] = getattr(spider, name)
        elif hasattr(spider, name):
            logger.warning("The spider's `%s` is taken for its own, not for the option.", name)
    if spider.start_urls:
        options.setdefault("seeds", spider.start_urls)
    if spider.settings.getpriority("DOWNLOAD_DELAY"):
        options.setdefault("delay", spider.settings["DOWNLOAD_DELAY"])
    return options


def _is_option(spider: type[Spider], holder: object, name: str) -> bool:
    """A later option yields to an attribute that the spider's code uses, or that cannot be it."""
    if name in _FIRST_OPTIONS or name not in OPTIONS:
        return name in OPTIONS
    value = getattr(holder, name)
    if callable(value) or isinstance(value, dict) or name in _names_used(spider):
        return False
    try:
        parse_options({name: value})
    except (FocusCrawlError, TypeError):
        return False
    return True


def _names_used(spider: type[Spider]) -> Iterator[str]:
    codes = [
        member.__code__
        for cls in spider.__mro__
        if cls.__module__.partition(".")[0] not in ("focuscrawl", "scrapy")
        for member in vars(cls).values()
        if hasattr(member, "__code__")
    ]
    for code in codes:
        yield from code.co_names
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
