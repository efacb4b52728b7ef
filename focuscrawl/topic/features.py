"""What a topic model sees of a page: hashed terms, with those of its title and opening apart."""

import math
import struct
import zlib
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from focuscrawl.records import Page
from focuscrawl.text.analyser import MAX_WORD, chunk_terms, chunks, stop_terms, terms, tokens

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ids = NDArray[np.integer[Any]]

# A feature's id is its term's hash plus its field's offset. The id 0 stands for nothing.
TERMS = 1 << 18
BODY, OPENING, TITLE = 0, TERMS, 2 * TERMS
FEATURES = 3 * TERMS

# A page's start says most about its topic; the rest of a long one wanders.
BODY_LENGTH = 4000  # characters
OPENING_LENGTH = 300
_FIELD_LENGTHS = np.sqrt([1, 0.3, 0.25]) / math.sqrt(1.55)

_ID_MASK = (1 << 20) - 1
STOP_FLAG = 1 << 20
_COUNT_SHIFT = 21
_CACHED_CHUNKS = 100_000


class TermIds(dict[bytes, bytes]):
    """Terms as ids in one language, cached by chunk. A function word's id carries STOP_FLAG."""

    def __init__(self, language: str) -> None:
        self._language, self._stops = language, stop_terms(language)

    def of_term(self, term: str) -> int:
        return hashed(term) | (STOP_FLAG if term in self._stops else 0)

    def of_text(self, text: str) -> Ids:
        """One for each of the text's terms, in its order."""
        return np.frombuffer(b"".join(map(self.__getitem__, chunks(text))), np.uint32)

    def __missing__(self, chunk: bytes) -> bytes:
        found = chunk_terms(chunk, self._language)
        packed = struct.pack(f"={len(found)}I", *map(self.of_term, found))
        if len(chunk) <= MAX_WORD:
            if len(self) >= _CACHED_CHUNKS:
                self.clear()
            self[chunk] = packed
        return packed


term_ids = lru_cache(maxsize=8)(TermIds)


@lru_cache(maxsize=8)
def _id_finder(language: str) -> Callable[[str], int]:
    return lru_cache(_CACHED_CHUNKS)(term_ids(language).of_term)


def hashed(text: str, size: int = TERMS) -> int:
    """A number from 1 up to, but not including, `size`; the same in every process."""
    return zlib.crc32(text.encode(errors="replace")) % (size - 1) + 1


class PageTerms:
    """The parts of a page that a topic reads, each analysed once."""

    def __init__(self, page: Page) -> None:
        self.language, self.body_text = page.language, body_of(page)
        self.title_text = page.title[:OPENING_LENGTH]
        self.title = terms(self.title_text, page.language)
        self.opening = terms(self.body_text[:OPENING_LENGTH], page.language)
        self.start = terms(self.body_text[:BODY_LENGTH], page.language)

    def features(self) -> "Features":
        fields = [(self.title, BODY), (self.start, BODY), (self.opening, OPENING)]
        fields.append((self.title, TITLE))
        id_of = _id_finder(self.language)
        found = [np.fromiter(map(id_of, some), np.uint32, len(some)) + at for some, at in fields]
        codes, counts = np.unique(np.concatenate(found), return_counts=True)
        counted = codes + (np.minimum(counts, 2047) << _COUNT_SHIFT)
        return Features(counted.astype("<u4").tobytes())


class Features:
    """A page's terms and their counts, packed into four bytes each."""

    def __init__(self, packed: bytes) -> None:
        self.packed = packed
        codes = np.frombuffer(packed, "<u4")
        self.ids: Ids = (codes & _ID_MASK).astype(np.intp)
        self.counts: Ids = codes >> _COUNT_SHIFT
        self.is_content: NDArray[np.bool_] = codes & STOP_FLAG == 0

    @classmethod
    def of(cls, page: Page) -> "Features":
        return PageTerms(page).features()

    def vector(self, rarity: Floats | float = 1.0) -> Floats:
        """Sublinear TF-IDF for `ids`, given their rarities. Each field has a fixed length."""
        values = (1 + np.log(np.maximum(self.counts, 1))) * rarity
        fields = self.ids // TERMS
        lengths = np.sqrt(np.bincount(fields, values * values, minlength=3))
        scaled: Floats = values * (_FIELD_LENGTHS / np.maximum(lengths, 1e-9))[fields]
        return scaled


def body_of(page: Page) -> str:
    return page.text or page.full_text


def opening_of(page: Page) -> str:
    """The title, a line break, and the first words."""
    parts = (page.title[:OPENING_LENGTH], body_of(page)[: 2 * OPENING_LENGTH])
    return "\n".join(" ".join(part.split()) for part in parts)[:400]


def spellings(page: Page) -> dict[int, str]:
    """For the id of each of a page's content terms, the word that first gave it."""
    text = f"{page.title[:OPENING_LENGTH]}\n{body_of(page)[:BODY_LENGTH]}"
    ids = term_ids(page.language)
    words: dict[int, str] = {}
    for term, start, end in tokens(text, page.language):
        if (term_id := ids.of_term(term)) < TERMS and term_id not in words:
            words[term_id] = text[start:end].replace("İ", "i").lower()
    return words


def sigmoid(log_odds: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def logit(chance: float) -> float:
    chance = min(max(chance, 1e-6), 1 - 1e-6)
    return math.log(chance / (1 - chance))
