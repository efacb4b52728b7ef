"""Telling sitemaps, indexes and glossaries, which name every subject and treat none."""

import re
from urllib.parse import unquote

from focuscrawl.records import Page
from focuscrawl.topic.features import body_of
from focuscrawl.topic.model import TopicModel
from focuscrawl.urls import split

_GLOSSARY = (
    "glossary|glossaries|glossaire|glossar|glosario|gloss[aá]rio|woordenlijst|ordlist[ae]"
    "|słowniczek|sözlük|sözlüğü|глоссарий|γλωσσάρι(?:ο)?|واژه.?نامه|مسرد|शब्दावली"
    "|用語集|术语表|術語表|词汇表|용어집|용어"
)
_SITEMAP = (
    "site.?map|plan du site|seitenübersicht|seitenindex|mapa del sitio(?: web)?|mapa do site"
    "|mappa del sito|mapa strony|site haritası|карта сайта|χάρτης ιστότοπου|نقشه سایت"
    "|خريطة الموقع|साइट.?मैप|サイトマップ|网站地图|站点导航|사이트.?맵"
)
_INDEX = (
    "(?:gen|book|mod)?index|indexes|[ií]ndice|indeks|register|stichwortverzeichnis|dizin|dizini"
    "|указатель|ευρετήριο|نمایه|فهرست|فهرس|अनुक्रमणिका|索引|색인|a.{1,4}z"
    "|contents|inhaltsverzeichnis|table des matières|sommaire|içindekiler|оглавление|содержание"
    "|περιεχόμενα|目次|目录|목차|quick reference"
)
# A title that is such a name, as "Appendix M. Glossary" and "Glossary of botany" are.
_NAMED = re.compile(rf"(?:\w+ )?(?:{_GLOSSARY})(?: .*)?")
_FILE_NAMED = re.compile(rf"\w*(?:{_GLOSSARY})|(?:gen|book|py-mod)index(?:-\w+)?")
# These also name subjects, such as the body mass index, so the page must be a list as well.
_MAYBE_NAMED = re.compile(rf"(?:\w+ ){{0,2}}(?:{_INDEX}|{_SITEMAP})(?: of .*)?")
_ASKED_FOR = re.compile(
    rf"\b(?:{_GLOSSARY}|site.?maps|link (?:lists|directories)|tables? of contents)"
)
_TITLE_BREAK = re.compile(r"\s[-–—|·»]\s|[.:] |\(")
_SOME_LINKS, _MANY_LINKS = 10, 30
_READ = 3000  # characters
_MOSTLY_LINKS = 0.8  # the share of a page's words that its anchors hold too
_PARAGRAPH = 200  # characters; a longer line is prose
_LITTLE_PROSE = 0.3


def is_index(page: Page) -> bool:
    parts = [part.strip() for part in _TITLE_BREAK.split(page.title[:200].lower())][:2]
    name = unquote(split(page.url)[2]).rstrip("/").rpartition("/")[2].partition(".")[0].lower()
    if _FILE_NAMED.fullmatch(name[:100]) or any(map(_NAMED.fullmatch, parts)):
        return True
    body = body_of(page)
    named = any(map(_MAYBE_NAMED.fullmatch, parts)) or re.fullmatch(_SITEMAP, name)
    if named and len(page.links) >= _SOME_LINKS and _is_a_list(body[: 10 * _READ], page):
        return True
    anchors = [link.anchor for link in page.links if link.region != "menu"]
    if len(anchors) < _MANY_LINKS:
        return False
    words, linked = body[:_READ].split(), set(" ".join(anchors).split())
    return sum(map(linked.__contains__, words)) >= _MOSTLY_LINKS * len(words)


def _is_a_list(text: str, page: Page) -> bool:
    """Of links. The main text may have lost them, and be no more than their introduction."""
    lines = [len(line) for line in text.splitlines() if line]
    listed = sum(link.region == "list" for link in page.links)
    if listed >= _SOME_LINKS and len(text) < 2 * _PARAGRAPH:
        return True
    prose = sum(length for length in lines if length > _PARAGRAPH)
    return prose < _LITTLE_PROSE * len(text) and 10 * len(page.links) >= len(lines)


def wants_indexes(topic: TopicModel) -> bool:
    """Whether such pages are what the user asked for, in words or by example."""
    titles = [one.opening.partition("\n")[0] for one in topic.samples if one.relevant]
    named = sum(bool(_ASKED_FOR.search(title.lower())) for title in titles)
    return 3 * named > len(titles) or any(
        _ASKED_FOR.search(phrase.lower()) for phrase, _ in topic.weighted_keywords
    )
