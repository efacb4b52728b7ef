"""What one response, or one redirect, shows of a wall."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from focuscrawl.job.url_record import digest
from focuscrawl.job.walls import Wall
from focuscrawl.politeness.wall_wording import is_login_title, wall_named_in
from focuscrawl.records import Page
from focuscrawl.urls import host_of, site_of, split

# Lengths in words. The shorter a page, the less evidence it takes to call it a wall.
SHORT, BRIEF, TINY = 300, 70, 30
_FEW_LINKS = 5
_OPENING = 60  # characters

# Cloudflare, AWS WAF, Vercel and SiteGround send these with a challenge, and only then.
_VENDOR_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated", "sg-captcha")
# Of the interstitial itself: these vendors' other scripts run on ordinary pages too.
_VENDOR_MARKUP = (
    b"_cf_chl_opt",  # Cloudflare
    b"window.gokuProps",  # AWS WAF
    b"captcha-delivery.com/",  # DataDome
    b'id="px-captcha"',  # HUMAN
    b'id="sec-if-cpt-container"',  # Akamai
    b'id="main-iframe" src="/_Incapsula_Resource',  # Imperva
    b'id="anubis_challenge"',
    b"/ddos-guard/js-challenge/",
    b"sucuri_cloudproxy_js",
    b"/.well-known/sgcaptcha/",
)
_STATUSES = {401: Wall.LOGIN, 402: Wall.LOGIN, 403: Wall.FORBIDDEN, 511: Wall.LOGIN}
_STATUSES |= dict.fromkeys((405, 406, 412, 418, 451), Wall.FIREWALL)
_CAPTCHA = re.compile(rb"""class=["']?(?:g-recaptcha|h-captcha|cf-turnstile)\b""")
_PASSWORD = re.compile(rb"""<input\b[^<>]{0,400}type=["']?password""", re.IGNORECASE)
_WALL_IN_URL = re.compile(
    r"(?<![a-z])(?:(?P<login>(?:user)?log[-_]?[io]n|sign[-_]?in|sso|o?auth2?|authorize)"
    r"|(?P<consent>(?:collect)?consent|guce|cookiewall)|(?P<challenge>captcha|challenge)"
    r"|(?P<maintenance>maintenance))(?![a-z])"
)
_RETURN_PARAMETER = re.compile(
    r"(?:^|&)(?:continue|next|(?:return|redir|dest|back|callback)\w*|goto|done|service)=([^&]+)",
    re.IGNORECASE,
)
_LINK_THAT_LEADS_BACK = re.compile(
    rb"[?&;](?:continue|next|return\w{0,8}|redirect\w{0,8})=[^<>\d][^<>]{0,600}>([^<>]{4,40})</a>"
)
_SAYS_MISSING = re.compile(r"404|not.?found")
_PIECE = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"\.\w{2,5}$")
_TIME_OR_ADDRESS = re.compile(r"\b\d{1,4}(?:[:.-]\d{1,4}){2,}\b")
_REFERENCE = re.compile(r"(?<![0-9a-z])(?=[a-z]{0,40}\d)[0-9a-z]{6,}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_WITH_DIGIT = re.compile(r"(?<!\S)[^\s\d]*+\d\S*")
_DIGITS = re.compile(r" ?\d+")


class TextHashes(NamedTuple):
    """Equal for one notice at two URLs, though it echoes each and gives a reference number."""

    exact: int
    numberless: int


class WallSigns(NamedTuple):
    wall: Wall | None = None  # certain from this response alone
    hint: Wall | None = None  # suspected from its wording or a password field
    hashes: TextHashes | None = None  # of a short page
    echoes_url: bool = False  # a brief page has its URL's name inside a sentence


def wall_in_headers(status: int, headers: Mapping[str, str]) -> Wall | None:
    return Wall.CHALLENGE if any(map(headers.get, _VENDOR_HEADERS)) else _STATUSES.get(status)


def read_signs(page: Page, body: bytes, status: int, words: int) -> WallSigns:
    """`words` is the length of the main text."""
    if page.is_listing or page.content_type == "application/pdf":
        return WallSigns()
    if words > SHORT:
        return WallSigns(hint=wall_named_in(page.title))
    _, _, path, _ = split(page.url)
    said = f"{page.title}\n{page.text}" if words <= BRIEF else page.title
    hint = wall_named_in(said, echoes_url=len(path) > 1 and path in said)
    password = b"assword" in body and _PASSWORD.search(body) is not None
    wall = Wall.LOGIN if page.noindex and _demands_login(page, body, words) else None
    if password and words <= BRIEF and (page.noindex or len(page.links) <= _FEW_LINKS):
        hint = hint or Wall.LOGIN
    wall = _wall_in_markup(page, body, password, words) or wall
    wall = wall or _wall_in_wording(page, hint, words)
    if status == 202 and words <= BRIEF:  # "accepted": no page is served so
        wall = wall or Wall.CHALLENGE
    hashes = text_hashes(page.url, page.title, page.text)
    return WallSigns(wall, hint, hashes, words <= BRIEF and _echoes_url(page, words))


def _demands_login(page: Page, body: bytes, words: int) -> bool:
    """By its first words, as a list may end with "Log in to comment"; or by a link leading back."""
    if words <= BRIEF and wall_named_in(f"{page.title}\n{page.text[:_OPENING]}") is Wall.LOGIN:
        return True
    # From the markup, as such a page is often `nofollow` too.
    anchors = _LINK_THAT_LEADS_BACK.findall(body) if words <= TINY else []
    return any(anchor.decode(errors="replace") in page.text for anchor in anchors)


def _echoes_url(page: Page, words: int) -> bool:
    """A real page has a name of one word too, but as a rule also in its title."""
    title, text = page.title.lower(), page.text.lower()
    for name in _names(page.url):
        if name.partition("[")[0] in text and re.search(rf"\w[^\w\n]+{name}", text):
            is_phrase = "[" in name
            if is_phrase or (words <= TINY and not re.search(name, title)):
                return True
    return False


def repeats_own_name(text: str, url: str, other_url: str = "") -> bool:
    """Whether a text has a name from its URL that the other URL lacks."""
    names = set(_names(url)) - set(_names(other_url) if other_url else ())
    return any(re.search(name, text) for name in names)


def _wall_in_markup(page: Page, body: bytes, password: bool, words: int) -> Wall | None:
    # An article that quotes a marker shows it as text.
    if any(mark in body and mark.decode() not in page.full_text for mark in _VENDOR_MARKUP):
        return Wall.CHALLENGE
    is_bare = _is_bare(page, words)
    if password and (is_bare or (words <= BRIEF and is_login_title(page.title))):
        return Wall.LOGIN
    if is_bare and b"<textarea" not in body and _CAPTCHA.search(body):
        return Wall.CHALLENGE
    return None


def _wall_in_wording(page: Page, hint: Wall | None, words: int) -> Wall | None:
    if hint is None:
        return None
    # A page that is named as its URL is, is about that; a probe will tell.
    is_entry = any(re.search(name, page.title.lower()) for name in _names(page.url))
    if hint is Wall.SOFT_404:
        is_titled = words <= BRIEF and wall_named_in(page.title) is hint
        is_plain = is_titled or (words <= TINY and not is_entry)
        return hint if is_plain and not _SAYS_MISSING.search(page.url.lower()) else None
    return hint if _is_bare(page, words) and not is_entry else None


def _is_bare(page: Page, words: int) -> bool:
    return words <= TINY and len(page.links) <= _FEW_LINKS and len(page.full_text) < 10 * TINY


def text_hashes(url: str, title: str, text: str) -> TextHashes:
    text, url = f"{title}\n{text}".lower(), url.lower()
    _, _, path, query = split(url)
    for echo in (url, f"{path}?{query}", path, query if "=" in query else ""):
        if len(echo) > 1:
            text = text.replace(echo, " ").replace(unquote(echo), " ")
    for name in _names(url):
        # Compiling a pattern costs far more than this look.
        if name.partition("[")[0] in text:
            text = re.sub(rf"(?<![a-z]){name}(?![a-z])", " ", text)
    text = _WITH_DIGIT.sub(lambda word: _without_references(word[0]), text)
    text = " ".join(_PIECE.findall(text))
    return TextHashes(digest(text), digest(_DIGITS.sub("", text)))


def _without_references(word: str) -> str:
    for pattern in (_UUID, _TIME_OR_ADDRESS, _REFERENCE):
        word = pattern.sub(" ", word)
    return word


def _names(url: str) -> list[str]:
    """Patterns for the words of a URL's last segment, and of its values, as a page repeats them."""
    _, _, path, query = split(url)
    parts = [_ENDING.sub("", path.rstrip("/").rpartition("/")[2])]
    parts += [pair.partition("=")[2] for pair in query.split("&")[:4]]
    pieces = (_PIECE.findall(unquote_plus(part).lower()) for part in parts)
    return [r"[\W_]*".join(words) for words in pieces if sum(map(str.isalpha, "".join(words))) > 2]


def wall_in_url(url: str) -> Wall | None:
    """Such as that of /login or consent.example.org."""
    found = _WALL_IN_URL.search(url.partition("?")[0].lower())
    return Wall(found.lastgroup) if found and found.lastgroup else None


def leads_back(url: str, source: str = "") -> bool:
    """Whether a URL says where to go afterwards: to `source`, if that is given."""
    wanted = unquote(split(source)[2]) if source else ""
    values = _RETURN_PARAMETER.findall(split(url)[3])
    return any(wanted in unquote(unquote(value)) for value in values)


def wall_behind_redirect(source: str, url: str, signs: WallSigns, words: int) -> Wall | None:
    """For a page that a redirect from `source` led to."""
    named = None if wall_in_url(source) else wall_in_url(url)
    returns, elsewhere = leads_back(url, source), site_of(url) != site_of(source)
    by_host = named and elsewhere and wall_in_url(host_of(url).partition(".")[0])
    weight = sum(map(bool, (named, returns, signs.hint, words <= BRIEF)))
    if by_host or weight > 1 or (returns and elsewhere):
        return signs.hint or named or Wall.REDIRECT
    return None
