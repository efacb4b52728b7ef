"""Signs in a page's markup that its text or links appear only once its scripts have run."""

import re
from enum import IntEnum

from focuscrawl.records import Page

# Words of main text.
EMPTY_WORDS, _SHORT_WORDS = 25, 250
_FEW_LINKS = 3
_SEARCHED_BYTES = 500_000

_SCRIPT = re.compile(
    rb"<script\b(?![^<>]{0,300}type=[\"']?(?:application/(?:ld\+)?json|text/(?:template|plain)))"
    rb"|<body\b[^<>]{0,300}\bonload",
    re.IGNORECASE,
)
_ROUTE_LINK = re.compile(rb"""href=["']?[^"'\s<>#]{0,200}#(?:!/?|/)[\w%]""")
_NO_CONTENT = rb"[^<>]{0,300}>\s*(?:<(?:p|span|div)\b[^<>]{0,200}>\s*)?(?:[^<>]{0,40}(?:\.\.\.|\xe2\x80\xa6)\s*)?</"
_EMPTY_ROOT = re.compile(
    rb"<(?:main|article|app-root|router-(?:view|outlet)|\w+\s[^<>]{0,300}?\b(?:(?:ng|ui)-view|id=[\"']?"
    rb"(?:[\w-]{0,20}[-_])?(?:app|root|main|content|article|view|next|nuxt|gatsby)[\"'\s>]?))\b" + _NO_CONTENT,
    re.IGNORECASE,
)
_EMPTY_BOX = re.compile(rb"<(?:div|section|ul|ol|tbody|p)\s[^<>]{0,300}?\bid=" + _NO_CONTENT)
_WRITES = re.compile(rb"innerHTML|fetch\(|XMLHttpRequest|\.(?:ajax|getJSON)\(|textContent")
_ASKS_FOR_SCRIPTS = re.compile(rb"<noscript\b[^/]{0,400}javascript", re.IGNORECASE)


class ScriptNeed(IntEnum):
    NONE = 0
    POSSIBLE = 1
    LIKELY = 2


def has_scripts(body: bytes) -> bool:
    return _SCRIPT.search(body) is not None


def script_need(page: Page, body: bytes, words: int) -> ScriptNeed:
    """`words` is the length of the main text. A page of ordinary length costs two byte searches."""
    has_routes = (b"#/" in body or b"#!" in body) and _ROUTE_LINK.search(body[:_SEARCHED_BYTES])
    if (words > _SHORT_WORDS and not has_routes) or "html" not in page.content_type:
        return ScriptNeed.NONE
    if page.redirect or not has_scripts(body):
        return ScriptNeed.NONE
    body = body[:_SEARCHED_BYTES]
    is_application = has_routes or _EMPTY_ROOT.search(body)
    if words <= EMPTY_WORDS and (
        is_application or len(page.links) <= _FEW_LINKS or _ASKS_FOR_SCRIPTS.search(body)
    ):
        return ScriptNeed.LIKELY
    if is_application or (_EMPTY_BOX.search(body) and (words <= EMPTY_WORDS or _WRITES.search(body))):
        return ScriptNeed.POSSIBLE
    return ScriptNeed.NONE
