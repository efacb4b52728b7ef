"""Finding Playwright and Chromium, without loading either."""

import shutil
from importlib.util import find_spec

from scrapy.settings import BaseSettings

from focuscrawl.errors import FocusCrawlError

_PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"),
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_OTHERWISE = "Or crawl with --render off."


def check_browser(settings: BaseSettings, render: str) -> None:
    if render != "off":
        find_chromium(settings)


def find_chromium(settings: BaseSettings) -> str:
    if find_spec("playwright") is None:
        raise FocusCrawlError(
            f"--render needs the browser extra: pip install '.[browser]'. {_OTHERWISE}"
        )
    named = settings["FOCUS_BROWSER"]
    if path := next(filter(None, map(shutil.which, [named] if named else _PROGRAMS)), None):
        return path
    if named:
        raise FocusCrawlError(f"FOCUS_BROWSER names {named}, and there is no such program.")
    raise FocusCrawlError(
        "--render needs Chromium or Chrome. Install one (on Debian: apt install chromium), or name"
        f" yours with -s FOCUS_BROWSER=PATH. {_OTHERWISE}"
    )
