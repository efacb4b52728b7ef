"""The features of a page's links, worked out once, in a worker."""

import re
from functools import cached_property, lru_cache
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from focuscrawl.ranking.encoder_view import EncoderView
from focuscrawl.ranking.interface import FocusOptions
from focuscrawl.ranking.links.anchors import AnchorScorer, id_rows, padded
from focuscrawl.ranking.links.evidence import GROUP_IDS
from focuscrawl.ranking.links.similarity import AnchorSimilarity
from focuscrawl.ranking.links.translations import TranslationFinder
from focuscrawl.records import Page
from focuscrawl.topic.citations import Citations
from focuscrawl.topic.features import Array, Floats, Ids, hashed
from focuscrawl.topic.model import TopicModel
from focuscrawl.topic.wordnet import WordNet
from focuscrawl.urls import split

_URL_TERMS = 4  # the last ones: they say most about the page
_HEADING_TERMS = 4
_ENCODED_LINKS = 24  # the most promising on a page
_CACHED_URLS = 20_000
_INDEX_NAME = re.compile(r"\w*index|toc|(table.?of.?)?contents|site.?map", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")
_WORDS = re.compile(r"[^\W\d]+(?:[- ][^\W\d]+)*")


class LinkFeatures(NamedTuple):
    """Arrays with a row for each link."""

    # The anchor's strength, its meaning's, the encoder's score, its cosine, and keywords inside it
    phrases: Floats
    signs: Array
    translations: Ids
    phrase_ids: Ids
    urls: Floats  # strength, links from on- and off-topic examples, and "looks like an index"
    url_groups: Ids
    places: Floats  # the strengths of context and heading, position, and "below this page"
    heading_terms: Ids
    blocks: Ids
    title: float  # the strength of the page's own title


class _UrlFeatures(NamedTuple):
    numbers: tuple[float, float, float, float]
    groups: bytes
    name: str  # the last part of its path, to stand in for a missing anchor
    inside: float  # see `AnchorScorer.inside`


class LinkFeatureExtractor:
    """Depends on the topic alone, never on what the crawl has learned."""

    def __init__(self, topic: TopicModel, options: FocusOptions) -> None:
        dictionary = WordNet(options.wordnet) if options.wordnet else None
        self._topic = topic
        # --languages has rules of its own.
        self._translations = None if options.languages else TranslationFinder(topic)
        self.anchor_scorer = lru_cache(8)(
            lambda language: AnchorScorer(topic, language, dictionary)
        )
        self._citations = Citations(topic.citations)
        self._url_features = lru_cache(_CACHED_URLS)(self._read_url)

    @cached_property
    def _similarity(self) -> AnchorSimilarity:
        return AnchorSimilarity(self._topic)

    def read(self, page: Page, encoder: EncoderView | None) -> LinkFeatures | None:
        links = page.links
        if not links:
            return None
        anchor_scorer = self.anchor_scorer(page.language)
        urls = [self._url_features(link.url, page.language) for link in links]
        anchors = [link.anchor or at.name for link, at in zip(links, urls, strict=True)]
        phrases = [anchor_scorer.phrase(anchor) for anchor in anchors]
        numbers = np.array(
            [(one.strength, one.meaning, 0, 0, one.inside) for one in phrases], np.float32
        )
        numbers[:, 3], signs = self._similarity.read(anchors)
        numbers[:, 4] = np.maximum(numbers[:, 4], [one.inside for one in urls])
        contexts = anchor_scorer.strengths([link.context for link in links])
        if encoder and encoder.knows_topic:
            best = np.argsort(-numbers.sum(axis=1) - contexts, kind="stable")[:_ENCODED_LINKS]
            numbers[best, 2] = encoder.anchor_scores([anchors[row] for row in best])

        block_rows: dict[tuple[str, str], int] = {}
        rows = np.array(
            [block_rows.setdefault((one.heading, one.region), len(block_rows)) for one in links]
        )
        headings = [anchor_scorer.content(heading) for heading, _ in block_rows]
        blocks = [hashed(f"{page.url} {block}", GROUP_IDS) for block in block_rows]
        folder = page.url.rpartition("/")[0] + "/"
        places = [
            contexts,
            np.array([anchor_scorer.strength(ids) for ids in headings])[rows],
            [link.position for link in links],
            [link.url.startswith(folder) for link in links],
        ]
        return LinkFeatures(
            numbers,
            signs,
            self._translations.read(page) if self._translations else np.zeros(len(links), np.uint8),
            id_rows([one.ids for one in phrases]),
            np.array([one.numbers for one in urls], np.float32),
            id_rows([one.groups for one in urls]),
            np.array(places, np.float32).T,
            id_rows([padded(ids, _HEADING_TERMS) for ids in headings])[rows],
            np.array(blocks, np.uint32)[rows],
            anchor_scorer.strength(anchor_scorer.content(page.title)),
        )

    def _read_url(self, url: str, language: str) -> _UrlFeatures:
        _, host, path, query = split(url)
        path = unquote(path)
        folder, _, last = path.rstrip("/").rpartition("/")
        name, _, ending = last.rpartition(".") if "." in last[1:] else (last, "", "")
        anchor_scorer = self.anchor_scorer(language)
        ids = anchor_scorer.content(f"{folder} {name} {unquote(query)}")[-_URL_TERMS:]
        kind = f"{path.count('/')} {path.endswith('/')} {ending[:5]} {bool(query)}"
        shape = _WORDS.sub("a", _NUMBER.sub("0", f"{folder}/{name}"))
        is_index = not query and bool(path.endswith("/") or _INDEX_NAME.fullmatch(name))
        groups = (host, f"{host}{folder}/", f"{host} {shape} {kind}", kind, f"/{last.lower()}")
        return _UrlFeatures(
            (anchor_scorer.strength(ids), *self._citations.of(url), is_index),
            padded([hashed(group, GROUP_IDS) for group in groups], len(groups)),
            name.replace("_", " ").replace("-", " "),
            anchor_scorer.inside(name),
        )
