"""What a page or a corpus is about, in its own words and phrases."""

import heapq
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from focuscrawl.text.analyser import MAX_WORD
from focuscrawl.text.folding import fold
from focuscrawl.text.scripts import MARKS, UNSPACED, UNSPACED_RUN
from focuscrawl.text.stemming import term_of
from focuscrawl.text.stopwords import stop_words

_MAX_TEXT = 30_000  # characters read of each page
_MAX_WORDS = 3  # in a phrase
_MAX_CHARACTERS = 12  # in a phrase of a script without spaces
_MAX_UNSPACED_TEXT = 4000
_TERMS_PER_PAGE = 15  # that count towards the corpus
_CORPUS_CANDIDATES = 50_000
_CACHED_WORDS = 100_000  # of a language, about 13 MB
_LONG_PHRASE = 12  # characters; a longer one is no stronger
# A word that stands in one phrase so often is that phrase's, not a term of its own.
_BOUND = 0.7
_LENGTH_BITS = 15
_MULTIPLIER = 0x5851F42D4C957F2D
_FEW_SIGNS = 20
# No function words, but common in English on any subject.
_TOO_GENERAL = frozenset(
    {"use", "used", "uses", "using", "include", "includes", "including", "known", "called", "made"}
    | {"first", "two", "three", "like", "well", "became", "later", "several", "usually", "get"}
)
_CHARACTER = re.compile(rf".[{MARKS}]{{0,8}}")
_ASCII = bytes(range(128))
_NO_SPACED_WORD = re.compile(rf"[^ \w{MARKS}-]|[{UNSPACED}]")
_PUNCTUATION_AS_DOTS = bytes(
    code if code > 127 or chr(code).isalnum() or chr(code) in " -" else ord(".")
    for code in range(256)
)
_HIRAGANA = re.compile("[\u3041-\u309f]+")
_THAI_FRAGMENT = re.compile("^[ะาๅ]|[เแโใไ]$")  # these vowels cannot begin, or end, a word

Key = tuple[int | str, ...]  # a phrase's stems as codes, or its characters


class _Candidate(NamedTuple):
    strength: float
    key: Key
    spelling: Callable[[], str]


@dataclass(slots=True)
class _Phrase:
    count: int = 0
    spellings: Counter[str] = field(default_factory=Counter)

    def spelling(self) -> str:
        """The commonest; in lower case if it is ever written so."""
        best = self.spellings.most_common(1)[0][0]
        return best.lower() if best.lower() in self.spellings else best


def key_terms(text: str, language: str, count: int = 10, title: str = "") -> list[str]:
    """Words and phrases that the text repeats or its title names, the strongest first."""
    return [spelling for _, spelling in _strongest(text, language, title, count)]


def corpus_key_terms(pages: Iterable[tuple[str, str]], count: int) -> list[tuple[str, int]]:
    """The key terms of most pages, with how many, from each page's text and language.

    Rare terms are forgotten as it goes, so in a very large corpus the counts are lower bounds.
    """
    seen: dict[Key, _Phrase] = {}
    for text, language in pages:
        for key, spelling in _strongest(text, language, "", _TERMS_PER_PAGE):
            phrase = seen.setdefault(key, _Phrase())
            phrase.count += 1
            if spelling in phrase.spellings or len(phrase.spellings) < 8:
                phrase.spellings[spelling] += 1
        if len(seen) > _CORPUS_CANDIDATES:
            seen = dict(_commonest(seen)[: _CORPUS_CANDIDATES // 2])
    return [(phrase.spelling(), phrase.count) for _, phrase in _commonest(seen)[:count]]


def _commonest(phrases: dict[Key, _Phrase]) -> list[tuple[Key, _Phrase]]:
    return sorted(phrases.items(), key=lambda item: -item[1].count)


def _strongest(text: str, language: str, title: str, count: int) -> list[tuple[Key, str]]:
    text = f"{title}\n{text[:_MAX_TEXT]}"
    phrases = _Phrases(_words(text), len(_words(title)), language)
    candidates = heapq.merge(
        phrases.ranked(), _ranked_unspaced(text, language, title), key=lambda one: -one.strength
    )
    chosen: list[_Candidate] = []
    for candidate in candidates:
        if len(chosen) >= count:
            break
        if not any(_overlap(candidate.key, other.key) for other in chosen):
            chosen.append(candidate)
    return [(one.key, one.spelling()) for one in chosen]


def _strength(count: Any, words: Any, characters: Any, in_title: Any) -> Any:
    """Longer words and phrases are rarer in the language at large, so they say more."""
    size = np.sqrt(np.minimum(words, 4)) * np.log(np.minimum(characters, _LONG_PHRASE) + 1)
    return (count - 0.5) * size * (1 + in_title)


def _overlap(key: Key, chosen: Key) -> bool:
    """Whether a phrase is part of one already chosen, or shares most of itself with it."""
    shared = sum(map(chosen.__contains__, key))
    return shared == len(key) or shared >= max(2, 0.6 * len(key))


class _Phrases:
    """A text's runs of up to three content words that no punctuation divides, by their stems.

    This is most of an export's work, so it is done on arrays. Row i and column j stand for the
    phrase of j + 1 words that ends with word i.
    """

    def __init__(self, words: list[bytes], title_words: int, language: str) -> None:
        self._words, self._title_words = words, title_words
        self._stems = np.frombuffer(b"".join(map(_codes(language).__getitem__, words)), np.int64)
        hashes = np.zeros((len(words), _MAX_WORDS), np.int64)
        hashes[:, 0] = self._stems
        for column in range(1, _MAX_WORDS):
            head, last = hashes[:-1, column - 1], self._stems[1:]
            hashes[1:, column] = (head * _MULTIPLIER + last) * ((head != 0) & (last != 0))
        self._cells = np.flatnonzero(hashes)
        _, self._ids, self._counts = np.unique(
            hashes.ravel()[self._cells], return_inverse=True, return_counts=True
        )

    def ranked(self) -> Iterator[_Candidate]:
        cells, ids, counts = self._cells, self._ids, self._counts
        first = np.full(len(counts), len(self._words) * _MAX_WORDS)
        np.minimum.at(first, ids, cells)
        ends, columns = np.divmod(first, _MAX_WORDS)
        letters = np.append(0, np.cumsum(self._stems & _LENGTH_BITS))
        characters = letters[ends + 1] - letters[ends - columns]
        # A phrase said once is a chance meeting of words.
        wanted = (counts > 1) | ((columns == 0) & (characters > 1))
        longer = np.flatnonzero(wanted & (columns > 0))
        for step in (1, _MAX_WORDS + 1):  # to a phrase without its first word, and its last
            parts = ids[np.searchsorted(cells, first[longer] - step)]
            wanted[parts[counts[longer] >= _BOUND * counts[parts]]] = False
        strengths = _strength(counts, columns + 1, characters, ends < self._title_words)
        for phrase in _by_strength(np.flatnonzero(wanted), strengths, first):
            key = tuple(self._stems[ends[phrase] - columns[phrase] : ends[phrase] + 1].tolist())
            yield _Candidate(strengths[phrase], key, partial(self._spelling, phrase, len(key)))

    def _spelling(self, phrase: int, length: int) -> str:
        ends = (self._cells[self._ids == phrase] // _MAX_WORDS + 1).tolist()
        said = b"\n".join([b" ".join(self._words[end - length : end]) for end in ends])
        spellings = said.decode().replace(" -", "-").replace("\n-", "\n").lstrip("-").split("\n")
        return _Phrase(spellings=Counter(spellings)).spelling()


def _by_strength(phrases: Any, strengths: Any, first: Any) -> Iterator[int]:
    """The earlier of two equals comes first. Few are read, so the weak ones are sorted later."""
    is_strong = strengths[phrases] >= strengths[phrases].mean() if len(phrases) else []
    for part in (phrases[is_strong], np.delete(phrases, is_strong)):
        yield from part[np.lexsort((first[part], -strengths[part]))].tolist()


def _words(text: str) -> list[bytes]:
    """With "." for whatever ends a phrase. A word after a hyphen keeps it at its start."""
    data = text.encode(errors="replace")
    signs = set(_NO_SPACED_WORD.findall("".join(set(data.translate(None, _ASCII).decode()))))
    if len(signs) > _FEW_SIGNS:
        data, signs = _NO_SPACED_WORD.sub(".", data.decode()).encode(), set()
    for sign in signs:  # many times faster than a pattern over the whole text
        data = data.replace(sign.encode(), b".")
    data = data.translate(_PUNCTUATION_AS_DOTS).replace(b".", b" . ")
    return data.replace(b" -", b" . ").replace(b"-", b" -").split()


class _Codes(dict[bytes, bytes]):
    """For each word, 64 bits: a hash of its stem, and the stem's length. 0 ends a phrase."""

    def __init__(self, language: str) -> None:
        self._language, self._stops = language, _folded_stops(language)

    def __missing__(self, word: bytes) -> bytes:
        stem = self._stem(word.decode().lstrip("-"))
        code = (hash(stem) & ~_LENGTH_BITS) | min(len(stem), _LONG_PHRASE) if stem else 0
        packed = code.to_bytes(8, sys.byteorder, signed=True)
        if len(self) >= _CACHED_WORDS:
            self.clear()
        if len(word) <= 4 * MAX_WORD:
            self[word] = packed
        return packed

    def _stem(self, word: str) -> str:
        """Nothing for a function word, a number or a scrap."""
        is_word = 2 < len(word) <= MAX_WORD or (len(word) == 2 and word.isupper())
        if not is_word or not word[0].isalpha() or fold(word, self._language) in self._stops:
            return ""
        return term_of(word, self._language)


_codes = lru_cache(maxsize=8)(_Codes)


def _folded_stops(language: str) -> frozenset[str]:
    return frozenset(fold(word, language) for word in stop_words(language) | _TOO_GENERAL)


def _ranked_unspaced(text: str, language: str, title: str) -> Iterator[_Candidate]:
    if not UNSPACED_RUN.search(text.encode(errors="replace").translate(None, _ASCII).decode()):
        return
    counts = _unspaced_phrases(text, language)
    bound = {
        part
        for key, n in counts.items()
        for part in (key[1:], key[:-1])
        if n >= _BOUND * counts.get(part, 0)
    }
    free = [(key, "".join(key)) for key in counts if key not in bound]
    facts = [(counts[key], len(key), len(said), said in title) for key, said in free]
    strengths = _strength(*np.array(facts).reshape(-1, 4).T)
    for number in np.argsort(-strengths, kind="stable"):
        key, said = free[number]
        yield _Candidate(strengths[number], key, partial(str, said))


def _unspaced_phrases(text: str, language: str) -> dict[tuple[str, ...], int]:
    """Repeated strings of characters: with no dictionary, only repetition shows where words end."""
    characters: list[str] = []  # with "" after each piece
    room = _MAX_UNSPACED_TEXT
    for run in UNSPACED_RUN.findall(text):
        if room > 0:
            for piece in _HIRAGANA.split(run[:room]):
                characters += [*_CHARACTER.findall(piece), ""]
        room -= len(run)
    stops = stop_words(language)
    starts = [at for at, first in enumerate(characters) if first and first not in stops]
    counts = {}
    for length in range(2, _MAX_CHARACTERS + 1):
        # Only a repeated string can begin a longer one that is repeated.
        keys = {at: tuple(characters[at : at + length]) for at in starts}
        repeated = {
            key: n
            for key, n in Counter(keys.values()).items()
            if n > 1 and key[-1] and "".join(key) not in stops
        }
        starts = [at for at, key in keys.items() if key in repeated]
        for key, n in repeated.items():
            if key[-1] not in stops and not _THAI_FRAGMENT.search("".join(key)):
                counts[key] = n
    return counts
