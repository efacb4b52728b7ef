"""Telling a secret from an ordinary value, such as a language or a name, in a cookie or header."""

import re
from base64 import b64decode
from contextlib import suppress
from urllib.parse import unquote

_SESSION_NAME = re.compile(
    r"sess|sid(?![a-z])|token|auth(?!or(?!i))|jwt|secret|key(?![a-z])|pass(?:w|$)|remember"
    r"|logged|login|ticket|credential|identity"
)
_FORGERY_NAME = re.compile("[cx]srf")
_PERSON_NAME = re.compile(r"(?:user|name|login|author|e?mail)$")
_PREFERENCE_NAME = re.compile(r"(?:lang|language|locale|theme|zone|viewed|recent|history)$")
_ORDINARY = re.compile(
    r"(?=.{0,11}$)(?:[^\W\d_][a-z]*(?:[ ._-][^\W\d_][a-z]*)*|[A-Z]+|[\d.]+)"  # words, a number
    r"|\d{4}-\d\d-\d\d[\dTZ:.+ -]*|1\d{12}|[\w.+-]+@[\w-]+\.[a-z.]+"  # a time, an e-mail address
    r"|(?:https?:/|/[a-z-]+)(?:[/.?]\S*)?"  # a page's address
    r"|eyJ(?:hbGci|0eXAi)[\w-]*"  # the first part of a JWT, which all of them share
)
_PIECE = re.compile(r"[A-Za-z0-9+/_-]{12,}")
_CHANGE_OF_KIND = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z])")
_JOINED_WORDS = re.compile(r"(?:[A-Z][a-z]{2,12})+\d{0,4}")
_UNBROKEN = re.compile(r"[A-Za-z0-9]{20}|[0-9a-f]{16}|[0-9A-F]{16}")
_SHORTEST = 8  # A shorter one turns up in text by chance.


def names_a_secret(name: str) -> bool:
    name = name.lower()
    return bool(_SESSION_NAME.search(name)) and not _PERSON_NAME.search(name)


def cookie_secrets(name: str, value: str, http_only: bool = False) -> set[str]:
    """The value if its name or its look says that it is secret, and any random pieces of it."""
    sent = value.strip().strip('"')
    value, name = unquote(unquote(sent)), name.lower()
    if len(value) < _SHORTEST or _PREFERENCE_NAME.search(name) or _ORDINARY.fullmatch(value):
        return set()
    pieces = set(filter(_looks_random, _PIECE.findall(value)))
    is_hidden = http_only and len(value) >= 12 and re.search(r"\d", value)
    if pieces or names_a_secret(name) or (is_hidden and not _PERSON_NAME.search(name)):
        return pieces | {value, sent}
    return set()


def header_secrets(name: str, value: str) -> set[str]:
    if name.lower() == "cookie":
        return set[str]().union(*(cookie_secrets(*pair) for pair in cookie_pairs(value)))
    if name.lower() != "authorization":
        return cookie_secrets(name, value, http_only=True)
    scheme, _, credentials = value.partition(" ")
    secrets = cookie_secrets(name, credentials or scheme)
    with suppress(ValueError):
        if scheme.lower() == "basic":
            user, _, password = b64decode(credentials).decode().partition(":")
            # Some services take a key in place of the user.
            secrets |= cookie_secrets("password", password) | cookie_secrets("user", user)
    return secrets


def cookie_pairs(header: str) -> list[tuple[str, str]]:
    pairs = (pair.strip().partition("=") for pair in header.split(";"))
    return [(name, value) for name, _, value in pairs if name]


def is_session_cookie(name: str, value: str) -> bool:
    """Unlike a preference, a token against forgery or a tracker's `_ga`, which all outlive it."""
    if _FORGERY_NAME.search(name.lower()):
        return False
    return names_a_secret(name) or (not name.startswith("_") and bool(cookie_secrets(name, value)))


def _looks_random(piece: str) -> bool:
    """By its length without a break, or its changes between digits, capitals and small letters."""
    if _ORDINARY.fullmatch(piece) or _JOINED_WORDS.fullmatch(piece):
        return False
    changes = len(_CHANGE_OF_KIND.findall(piece))
    return changes >= (4 if len(piece) < 16 else 3) or bool(_UNBROKEN.search(piece))
