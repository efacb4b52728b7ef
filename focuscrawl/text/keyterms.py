"""What a page or a corpus is about, in its own words and phrases."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from focuscrawl.text.analyser import terms
from focuscrawl.text.folding import fold
from focuscrawl.text.scripts import MARKS, UNSPACED
from focuscrawl.text.stopwords import stop_words

_MAX_TEXT = 30_000  # characters read of each page
_MAX_WORDS = 3  # in a phrase
_MAX_CHARACTERS = 12  # in a phrase of a script without spaces
_MAX_UNSPACED_TEXT = 4000
_TERMS_PER_PAGE = 15  # that count towards the corpus
_CORPUS_CANDIDATES = 50_000
_STEMMED_FORMS = 400  # of a page, the commonest; stemming the rest would take most of the time
# No function words, but common in English on any subject.
_TOO_GENERAL = frozenset(
    {"use", "used", "uses", "using", "include", "includes", "including", "known", "called", "made"}
    | {"first", "two", "three", "like", "well", "became", "later", "several", "usually", "get"}
)
_CHARACTER = re.compile(rf".[{MARKS}]{{0,8}}")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}][{UNSPACED}{MARKS}]*")
_PUNCTUATION = re.compile(rf"[^ \w{MARKS}-]")
_HIRAGANA = re.compile("[\u3041-\u309f]+")
_THAI_FRAGMENT = re.compile("^[ะาๅ]|[เแโใไ]$")  # these vowels cannot begin, or end, a word

Key = tuple[str, ...]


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
    phrases, unspaced = _Phrases(text, language), _unspaced_phrases(text, language)
    in_title = phrases.among_first(len(_words(title)))
    in_title.update(key for key in unspaced if "".join(key) in title)
    return [
        (key, "".join(key) if key in unspaced else phrases.spelling(key))
        for key in _choose(phrases.counts() | unspaced, in_title, count)
    ]


def _choose(counts: dict[Key, int], in_title: set[Key], count: int) -> list[Key]:
    # A word that nearly always stands in one phrase is that phrase's, not a term of its own.
    bound: dict[Key, int] = {}
    for key, n in counts.items():
        for part in (key[1:], key[:-1]) if len(key) > 1 else ():
            bound[part] = max(bound.get(part, 0), n)
    strengths = {
        key: (n - 0.5) * _size(len(key), len("".join(key))) * (2 if key in in_title else 1)
        for key, n in counts.items()
        if bound.get(key, 0) < 0.7 * n
    }
    chosen: list[Key] = []
    for key in sorted(strengths, key=strengths.__getitem__, reverse=True):
        if len(chosen) >= count:
            break
        if not any(_overlap(key, other) for other in chosen):
            chosen.append(key)
    return chosen


@lru_cache(maxsize=1024)
def _size(words: int, characters: int) -> float:
    """Longer words and phrases are rarer in the language at large, so they say more."""
    return math.sqrt(min(words, 4)) * math.log(min(characters, 12) + 1)


def _overlap(key: Key, chosen: Key) -> bool:
    """Whether a phrase is part of one already chosen, or shares most of itself with it."""
    shared = sum(word in chosen for word in key)
    return shared == len(key) or shared >= max(2, 0.6 * len(key))


class _Phrases:
    """A text's runs of up to three content words that no punctuation divides, by their stems."""

    def __init__(self, text: str, language: str) -> None:
        self._words = words = _words(text)
        forms = Counter(words)
        numbers = {"": 0}  # of the stems; 0 is for a word that ends a phrase
        number_of = dict.fromkeys(forms, 0)
        for form in sorted(forms, key=forms.__getitem__, reverse=True)[:_STEMMED_FORMS]:
            if stem := _content_term(form[:100], language):
                number_of[form] = numbers.setdefault(stem, len(numbers))
                if len(form) > 2:  # However rare, its lower case shows that it is no name.
                    number_of[form.lower()] = number_of[form]
        self._stems, self._numbers = list(numbers), numbers
        self._text = np.fromiter(map(number_of.__getitem__, words), np.int64, len(words))

    def counts(self) -> dict[Key, int]:
        """A phrase said once is a chance meeting of words, and is left out."""
        stems, text = self._stems, self._text
        counts: dict[Key, int] = {
            (stem,): n
            for stem, n in zip(stems, np.bincount(text).tolist(), strict=False)
            if stem and (n > 1 or len(stem) > 1)
        }
        starts = np.flatnonzero(text)
        codes, padded = text[starts], np.append(text, 0)
        for length in range(2, _MAX_WORDS + 1):
            last = padded[starts + length - 1]
            starts, codes = starts[last > 0], (codes * len(stems) + last)[last > 0]
            _, first, times = np.unique(codes, return_index=True, return_counts=True)
            repeated = zip(
                starts[first[times > 1]].tolist(), times[times > 1].tolist(), strict=True
            )
            counts |= {self._key(start, length): n for start, n in sorted(repeated)}
        return counts

    def among_first(self, words: int) -> set[Key]:
        lengths = range(1, _MAX_WORDS + 1)
        return {self._key(start, n) for n in lengths for start in range(words - n + 1)}

    def spelling(self, key: Key) -> str:
        starts = np.flatnonzero(
            self._text[: len(self._text) - len(key) + 1] == self._numbers[key[0]]
        )
        for offset, stem in enumerate(key[1:], 1):
            starts = starts[self._text[starts + offset] == self._numbers[stem]]
        said = (" ".join(self._words[start : start + len(key)]) for start in starts.tolist())
        return _Phrase(spellings=Counter(said)).spelling().replace(" -", "-").lstrip("-")

    def _key(self, start: int, length: int) -> Key:
        return tuple(map(self._stems.__getitem__, self._text[start : start + length].tolist()))


def _words(text: str) -> list[str]:
    """With "." for whatever ends a phrase. A word after a hyphen keeps it at its start."""
    text = _PUNCTUATION.sub(" . ", text if text.isascii() else _UNSPACED_RUN.sub(".", text))
    return text.replace("_", " . ").replace(" -", " . ").replace("-", " -").split()


@lru_cache(maxsize=50_000)
def _content_term(word: str, language: str) -> str:
    """A word's term, or "" for a function word, a number or a scrap."""
    word = word.lstrip("-")
    if word[:1].isdigit() or (len(word) < 3 and not (len(word) == 2 and word.isupper())):
        return ""
    return "" if fold(word, language) in _folded_stops(language) else "".join(terms(word, language))


@lru_cache(maxsize=64)
def _folded_stops(language: str) -> frozenset[str]:
    return frozenset(fold(word, language) for word in stop_words(language) | _TOO_GENERAL)


def _unspaced_phrases(text: str, language: str) -> dict[Key, int]:
    """Repeated strings of characters: with no dictionary, only repetition shows where words end."""
    characters: list[str] = []  # with "" after each piece
    room = _MAX_UNSPACED_TEXT
    for run in () if text.isascii() else _UNSPACED_RUN.findall(text):
        if room > 0:
            for piece in _HIRAGANA.split(run[:room]):
                characters += [*_CHARACTER.findall(piece), ""]
        room -= len(run)
    stops = stop_words(language)
    starts = [at for at, first in enumerate(characters) if first and first not in stops]
    counts: dict[Key, int] = {}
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
