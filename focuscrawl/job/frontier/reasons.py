"""Why a URL is in its state: in words for the user, and as a cause for the crawl to act on."""

from enum import StrEnum
from typing import NamedTuple


class Cause(StrEnum):
    MISSING = "missing"  # a 404 or 410
    TEMPORARY_REDIRECT = "temporary_redirect"
    RELEASED = "released"  # it was postponed, and is not to be so again
    ACTION = "action"  # following it might act on the user's account


class Wall(StrEnum):
    """An answer that stands in for the page that was asked for."""

    CHALLENGE = "challenge"
    LOGIN = "login"
    CONSENT = "consent"
    MAINTENANCE = "maintenance"
    FORBIDDEN = "forbidden"
    FIREWALL = "firewall"
    RATE_LIMIT = "rate_limit"
    SAME_TEXT = "same_text"
    REDIRECT = "redirect"
    TEASER = "teaser"
    NOTICE = "notice"
    SOFT_404 = "soft_404"
    NOT_FOUND = "not_found"

    @property
    def description(self) -> str:
        return _DESCRIPTIONS[self]

    @property
    def reason(self) -> "Reason":
        return Reason(self.description, self)


class Reason(NamedTuple):
    """Nothing may depend on the text. Where nothing depends on a reason, a string will do."""

    text: str
    cause: Cause | Wall


_DESCRIPTIONS = {
    Wall.CHALLENGE: "a bot challenge",
    Wall.LOGIN: "a demand to log in",
    Wall.CONSENT: "a consent page",
    Wall.MAINTENANCE: "a maintenance or overload notice",
    Wall.FORBIDDEN: "HTTP 403",
    Wall.FIREWALL: "a refusal (HTTP 405, 406, 412, 418 or 451)",
    Wall.RATE_LIMIT: "HTTP 429",
    Wall.SAME_TEXT: "one text in place of many pages",
    Wall.REDIRECT: "a redirect away from the page",
    Wall.SOFT_404: "a not-found page with status 200",
    Wall.TEASER: "a teaser in place of the full text",
    Wall.NOTICE: "a short text off the topic in place of the page",
    Wall.NOT_FOUND: "an unconfirmed 404",
}
NOT_FOUND_WALLS = (Wall.NOT_FOUND, Wall.SOFT_404)
TEMPORARY_REDIRECT = Reason("a temporary redirect", Cause.TEMPORARY_REDIRECT)
RELEASED = Reason("nothing else is left", Cause.RELEASED)
ACTION = Reason("it may sign out, delete or buy, and the crawl is signed in", Cause.ACTION)
