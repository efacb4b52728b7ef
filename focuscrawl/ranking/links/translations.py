"""Finds the links to translations that a crawl should leave until last."""

import re
from collections import defaultdict
from functools import lru_cache

import numpy as np

from focuscrawl.ranking.languages import LANGUAGE_CODES
from focuscrawl.records import Page
from focuscrawl.text.frequency import zipf
from focuscrawl.text.scripts import script_of, writes_in
from focuscrawl.topic.features import Ids
from focuscrawl.topic.model import TopicModel
from focuscrawl.urls import split

# What a link says of its target. With LIKE_PARENT, it is a translation if its page is one.
ORIGINAL, LIKE_PARENT, TRANSLATION = 0, 1, 2

_CODE = rf"({LANGUAGE_CODES})(?:[-_][a-z]{{2,4}})?"
# As in fr.site.org, /fr/, page.fr.html, page.html.fr and ?lang=fr.
_IN_URL = re.compile(
    # One set of first characters lets the search skip the rest quickly.
    rf"[/._?&](?:(?<=//){_CODE}(?=\.)|(?<=[^/]/){_CODE}(?=[/?]|$)|(?<=html\.){_CODE}$"
    rf"|(?<=[._]){_CODE}(?=\.[a-z]{{3,4}}$)|(?<=[?&])(?:lang|language|locale|hl)={_CODE}(?=&|$))"
)
_CLEARLY_COMMONER = 1.0  # on the Zipf scale
_COMPARED_WORDS = 50
_URL_LENGTH = 200


class TranslationFinder:
    """Among versions of one page, it prefers the topic's language, and else the page at hand."""

    def __init__(self, topic: TopicModel) -> None:
        self._languages = {one.language for one in topic.samples if one.relevant} | {topic.language}
        phrases = topic.keywords if topic.language != "und" else dict(topic.weighted_keywords)
        self._words = " ".join(phrases).split()[:_COMPARED_WORDS]
        self._is_topics = lru_cache(256)(self._is_topic_language)

    def read(self, page: Page) -> Ids:
        """One of the three kinds for each link."""
        own_code, own_rest = _split_code(page.url)
        own = own_code or page.language
        host = "/".join(page.url.split("/", 3)[:3])
        kinds = np.array([link.url.startswith(host) for link in page.links], np.uint8)
        codes = [_split_code(link.url) for link in page.links]
        if not any(code for code, _ in codes) and not any(link.language for link in page.links):
            return kinds
        versions: dict[str, dict[int, str]] = defaultdict(dict)
        for row, (link, (code, rest)) in enumerate(zip(page.links, codes, strict=True)):
            if link.language:
                versions[own_rest][row] = link.language
            elif code:
                versions[rest][row] = code
        for rest, languages in versions.items():
            present = set(languages.values())
            # On a front page without a code, a lone /it/ is more likely a department.
            if rest == own_rest and (own_code or len(present) > 1 or split(page.url)[2] != "/"):
                present.add(own)
            if len(present) < 2:
                continue
            wanted = {one for one in present if self._is_topics(one, page.language)}
            if not (wanted := wanted or present & {own}):
                continue
            if rest == own_rest and own not in wanted:
                kinds[(kinds == LIKE_PARENT) & [code == own_code for code, _ in codes]] = (
                    TRANSLATION
                )
            for row, language in languages.items():
                if language not in wanted:
                    kinds[row] = TRANSLATION
                elif language != own:
                    kinds[row] = ORIGINAL
        return kinds

    def _is_topic_language(self, language: str, page_language: str) -> bool:
        """Keywords state no language, so theirs is any that knows one better than its rival."""
        rival = "en" if language == page_language else page_language
        if language in self._languages or language == rival:
            return language in self._languages or any(map(_is_english, self._words))
        return any(_is_commoner(word, language, rival) for word in self._words)


def _is_commoner(word: str, language: str, rival: str) -> bool:
    script = script_of(word[0])
    if not writes_in(language, script) or word.isupper():
        return False
    if not writes_in(rival, script):
        return script != "LATIN" or language == "en"
    return (zipf(word, language) or 0) > (zipf(word, rival) or 0) + _CLEARLY_COMMONER


def _is_english(word: str) -> bool:
    return not word.isupper() and (zipf(word, "en") or 0) >= 4


@lru_cache(maxsize=20_000)
def _split_code(url: str) -> tuple[str, str]:
    """The language that a URL names, if any, and the URL without it."""
    url = url.lower()
    if match := _IN_URL.search(url, 0, _URL_LENGTH):
        is_host = url[match.start() - 1] == "/" == match[0][0]
        rest = url[: match.start() + is_host] + url[match.end() + is_host :]
        return match[match.lastindex or 0], rest
    return "", url
