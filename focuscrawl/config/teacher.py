"""The address of a teacher, which may hold secrets."""

from typing import Any
from urllib.parse import urlsplit

from focuscrawl.errors import FocusCrawlError
from focuscrawl.urls import resolve

DEFAULT_BUDGET = 100
OFF = "off"


def teacher_url(value: Any) -> str:
    """Its error does not repeat the value."""
    text = str(value).strip()
    if text.lower() == OFF:
        return OFF
    if not (text.lower().startswith(("http://", "https://")) and _is_well_formed(text)):
        raise FocusCrawlError(
            "--teacher takes the http(s) URL of an OpenAI-compatible API, such as"
            " http://localhost:11434/v1, or off. Percent-encode any sign in a password."
        )
    return text


def _is_well_formed(url: str) -> bool:
    try:
        parts = urlsplit(url)
        # A "/", "?" or "#" in a password would make the rest of it look like a path.
        is_cut = "@" in parts.query + parts.fragment or "@" in parts.path.replace("/@", "/")
        return bool(parts.hostname and parts.port != 0 and not is_cut and resolve(url))
    except ValueError:
        return False


def without_secrets(url: str) -> str:
    """What may be stored and shown: no user, password or query."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()
