"""What an element is for, as far as its tag, class and id tell."""

import re
from collections.abc import Mapping
from functools import lru_cache

# Bit flags. Plain integers, because every block element of every page gets one.
MENU = 1  # navigation, headers, footers and side bars
NOISE = 2  # banners, buttons, captions, teasers
COMMENTS = 4
HIDDEN = 8
CONTENT = 16  # says that it is the main content

TAG_ROLES = {
    **dict.fromkeys(["nav", "footer", "aside", "header", "search"], MENU),
    **dict.fromkeys(["button", "label", "figcaption", "dialog"], NOISE),
    "noscript": HIDDEN,
    "main": CONTENT,
}
_ARIA_ROLES = {
    **dict.fromkeys(["navigation", "banner", "contentinfo", "complementary"], MENU),
    **dict.fromkeys(["menu", "menubar", "search", "toolbar"], MENU),
    **dict.fromkeys(["dialog", "alertdialog", "button", "tooltip"], NOISE),
    "main": CONTENT,
}
_WORD_ROLES = {
    **dict.fromkeys(
        "nav navbar navbox navigation menu menubar submenu breadcrumb breadcrumbs footer "  # noqa: SIM905
        "masthead sidebar toolbar topbar pagination pager toc".split(),
        MENU,
    ),
    **dict.fromkeys(
        "ad ads advert advertisement advertising author banner bio btn button byline caption "  # noqa: SIM905
        "consent cookie cookies copyright credit credits cta disclaimer gdpr login meta modal "
        "newsletter overlay popular popup promo recommended related share sharing signup skip "
        "social sponsor sponsored subscribe subscription tags timestamp trending".split(),
        NOISE,
    ),
    **dict.fromkeys(["comment", "comments", "commentlist", "disqus", "respond"], COMMENTS),
}
_HIDING_CLASSES = frozenset({"hidden", "sr-only", "visually-hidden", "screen-reader-text"})
# Class names that describe a state or a subject: "has-sidebar", "tag-social".
_NOT_A_PURPOSE = ("has-", "with-", "no-", "is-", "tag-", "category-")
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


def role_of(attributes: Mapping[str, str]) -> int:
    role = 0
    if "class" in attributes:
        role = _role_of_names(attributes["class"][:300])
    if "id" in attributes:
        role |= _role_of_names(attributes["id"][:60])
    if "role" in attributes:
        role |= _ARIA_ROLES.get(attributes["role"], 0)
    if "hidden" in attributes or (
        "style" in attributes and _HIDING_STYLE.search(attributes["style"])
    ):
        role |= HIDDEN
    if attributes.get("itemprop") == "articleBody":
        return CONTENT
    return role


@lru_cache(maxsize=20_000)
def _role_of_names(names: str) -> int:
    role = 0
    for name in names.split(maxsplit=12)[:12]:
        role |= _role_of_name(name)
    # "hidden md:block" is hidden on small screens only.
    return role & ~HIDDEN if ":" in names else role


@lru_cache(maxsize=20_000)
def _role_of_name(name: str) -> int:
    role = HIDDEN if name in _HIDING_CLASSES else 0
    if not name.startswith(_NOT_A_PURPOSE):
        for word in _WORDS.findall(name):
            role |= _WORD_ROLES.get(word.lower(), 0)
    return role
