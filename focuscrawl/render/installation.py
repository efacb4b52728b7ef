"""Finding Playwright and Chromium, without loading either."""

import shutil
from importlib.util import find_spec

from scrapy.settings import BaseSettings

from focuscrawl.errors import FocusCrawlError, missing_extra

_PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"),
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


def check_browser(settings: BaseSettings, render: str) -> None:
    if render != "off":
        find_chromium(settings)


def find_chromium(settings: BaseSettings) -> str:
    if find_spec("playwright") is None:
        raise missing_extra("--render", "browser")
    named = settings["FOCUS_BROWSER"]
    if path := next(filter(None, map(shutil.which, [named] if named else _PROGRAMS)), None):
        return path
    if named:
        raise FocusCrawlError(f"FOCUS_BROWSER names {named}, and there is no such program.")
    raise FocusCrawlError(
        "--render needs Chromium or Chrome. Install one (on Debian: apt install chromium), name"
        " yours with -s FOCUS_BROWSER=PATH, or give --render off."
    )
