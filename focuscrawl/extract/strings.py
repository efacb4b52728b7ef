"""Strings from the web, made fit to store."""

import html
import re

MAX_TEXT = 1_000_000  # characters kept of one document
TEXT_CUT = f"text cut at {MAX_TEXT:,} characters"

_LONG_NUMBER = re.compile(r"&#\d{20,};?")
_UNFIT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")


def clean(text: str) -> str:
    """Without lone surrogates, and without control characters but tabs and line ends."""
    return _UNFIT.sub("", text)


def unescape(text: str) -> str:
    """With character references resolved. The standard library fails on very long numbers."""
    return html.unescape(_LONG_NUMBER.sub("\ufffd", text)) if "&" in text else text


def one_line(text: str, limit: int = 2 * MAX_TEXT) -> str:
    """Clean, with single spaces for all white space, and at most `limit` long."""
    text = text.strip()
    if "  " in text or not text.isprintable():
        text = " ".join(text[: limit * 8].split())
        if not text.isprintable():
            text = " ".join(clean(text).split())
    return text[:limit]
