"""Signs in a page's markup that its text or links appear only once its scripts have run."""

import re
from enum import IntEnum

from focuscrawl.records import Page
from focuscrawl.urls import host_of

# Words of main text.
EMPTY_WORDS, _SHORT_WORDS = 25, 250
_FEW_LINKS = 3
_FEW_SCRIPTS = 4  # with more, an empty element is most likely for an advert or a widget
_SEARCHED_BYTES = 500_000

_SCRIPT = re.compile(
    rb"<script\b(?![^<>]{0,300}type=[\"']?(?:application/(?:ld\+)?json|text/(?:template|plain)))"
    rb"|<body\b[^<>]{0,300}\bonload",
    re.IGNORECASE,
)
_OWN_SCRIPT = re.compile(rb"""<script\b[^<>]{0,300}\bsrc=(?!["']?(?:https?:)?//)""", re.IGNORECASE)
_INLINE_SCRIPT = re.compile(rb"<script\b[^<>]{0,300}>(.*?)(?:</script|\Z)", re.DOTALL)
_ROUTE_LINK = re.compile(rb"""href=["']?\.?/?(?:index\.html)?#(?:!/?|/)[\w%]""")
# The rest of an element that holds nothing, or only a spinner or "Loading...".
_UNFILLED = (
    rb"[^<>]{0,300}>\s*(?:<!--[^>]{0,200}>\s*)?(?:<(?:p|span|div)\b(?! id=)[^<>]{0,200}>\s*)?"
    rb"(?:(?:[^<>]{0,40}(?:\.\.\.|\xe2\x80\xa6|&hellip;)|[Ll]oading\b[^<>]{0,30})\s*)?</"
)
_EMPTY_ROOT = re.compile(
    rb"<(?:main|article|app-root|router-(?:view|outlet)|(?:div|section)\s[^<>]{0,300}?"
    rb"(?:(?:ng|ui)-view|\bid=[\"']?_{0,3}(?:app|root|main|content|article|view|next|nuxt|gatsby)))"
    rb"(?![\w-])" + _UNFILLED
)
_EMPTY_BOX = re.compile(
    rb"<(?:(?:div|section|nav|ul|ol|tbody|p)\s[^<>]{0,300}?\bid=[\"']?([\w-]*+)|[a-z]{1,20}-[a-z])"
    + _UNFILLED
)
_EMPTY_BLOCK = re.compile(rb"<(?:div|section)\b" + _UNFILLED)
_FOR_CONTENT = re.compile(rb"(?i)nav|menu|link|list|toc|index|post|item|result|content|text|page")
_PLACEHOLDER = re.compile(rb">\s*Loading(?: \w{1,20}){0,3} ?(?:\.\.\.|\xe2\x80\xa6|&hellip;)?\s*</")
_WRITES = re.compile(
    rb"innerHTML|textContent|insertAdjacentHTML|fetch\(|XMLHttpRequest|\.(?:ajax|getJSON|load)\("
)
_WRITES_OR_LEAVES = re.compile(
    _WRITES.pattern + rb"|document\.write|body\.append|location(?:\.href)? ?=|location\.[ar]"
)
_ASKS_FOR_SCRIPTS = re.compile(rb"<noscript\b[^/]{0,400}javascript", re.IGNORECASE)


class ScriptNeed(IntEnum):
    NONE = 0
    POSSIBLE = 1
    LIKELY = 2  # the page is empty without them


def has_scripts(body: bytes) -> bool:
    return _SCRIPT.search(body) is not None


def script_need(page: Page, body: bytes, words: int) -> ScriptNeed:
    """`words` is the length of the main text. An ordinary page costs two byte searches."""
    if "html" not in page.content_type or page.redirect or (page.noindex and page.text):
        return ScriptNeed.NONE
    body, site = body[:_SEARCHED_BYTES], host_of(page.url).removeprefix("www.")
    has_routes = b"#" in body and (b"#/" in body or b"#!" in body) and _ROUTE_LINK.search(body)
    is_dead_end = len(page.links) <= _FEW_LINKS and not any(site in a.url for a in page.links)
    if not (words <= _SHORT_WORDS or has_routes or is_dead_end) or not has_scripts(body):
        return ScriptNeed.NONE
    is_application = has_routes or _EMPTY_ROOT.search(body)
    if words > EMPTY_WORDS:
        is_filled_later = (
            has_routes
            or (words <= _SHORT_WORDS and is_application)
            or (body.count(b"<script") <= _FEW_SCRIPTS and _fills_a_box(body, is_dead_end))
        )
        return ScriptNeed.POSSIBLE if is_filled_later else ScriptNeed.NONE
    is_bare = len(page.links) <= _FEW_LINKS and len(page.full_text) < 10 * EMPTY_WORDS
    has_box = _EMPTY_BOX.search(body)
    is_blank = not (words or page.links)
    if is_application or (is_bare and (has_box or is_blank or _ASKS_FOR_SCRIPTS.search(body))):
        return ScriptNeed.LIKELY
    has_gap = is_bare or (body.count(b"<script") <= _FEW_SCRIPTS and _EMPTY_BLOCK.search(body))
    if has_box or _WRITES_OR_LEAVES.search(body) or (has_gap and _OWN_SCRIPT.search(body)):
        return ScriptNeed.POSSIBLE
    return ScriptNeed.NONE


def _fills_a_box(body: bytes, is_dead_end: bool) -> bool:
    names = {name for name in _EMPTY_BOX.findall(body)[:20] if name}
    awaits_links = is_dead_end and any(map(_FOR_CONTENT.search, names)) and _OWN_SCRIPT.search(body)
    if awaits_links or _PLACEHOLDER.search(body):
        return True
    code = b" ".join(_INLINE_SCRIPT.findall(body)) if names else b""
    return _WRITES.search(code) is not None and any(
        re.search(rb"""["'#]%s["']|\b%s\.""" % (name, name), code) for name in names
    )
