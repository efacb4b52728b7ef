"""What a page or a corpus is about, in its own words and phrases."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

from focuscrawl.text.analyser import WORD, terms
from focuscrawl.text.folding import fold
from focuscrawl.text.scripts import MARKS
from focuscrawl.text.stopwords import stop_words

_MAX_TEXT = 30_000  # characters read of each page
_MAX_WORDS = 3  # in a phrase
_MAX_CHARACTERS = 12  # in a phrase of a script without spaces
_MAX_UNSPACED_TEXT = 4000
_TERMS_PER_PAGE = 15  # that count towards the corpus
_CORPUS_CANDIDATES = 50_000
# No function words, but common in English on any subject.
_TOO_GENERAL = frozenset(
    {"use", "used", "uses", "using", "include", "includes", "including", "known", "called", "made"}
    | {"first", "two", "three", "like", "well", "became", "later", "several", "usually", "get"}
)
_CHARACTER = re.compile(rf".[{MARKS}]{{0,8}}")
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
    return [spelling for _, spelling in islice(_ranked(text, language, title), max(0, count))]


def corpus_key_terms(pages: Iterable[tuple[str, str]], count: int) -> list[tuple[str, int]]:
    """The key terms of most pages, with how many, from each page's text and language.

    Rare terms are forgotten as it goes, so in a very large corpus the counts are lower bounds.
    """
    seen: dict[Key, _Phrase] = {}
    for text, language in pages:
        for key, spelling in islice(_ranked(text, language, ""), _TERMS_PER_PAGE):
            phrase = seen.setdefault(key, _Phrase())
            phrase.count += 1
            if spelling in phrase.spellings or len(phrase.spellings) < 8:
                phrase.spellings[spelling] += 1
        if len(seen) > _CORPUS_CANDIDATES:
            seen = dict(_commonest(seen)[: _CORPUS_CANDIDATES // 2])
    return [(phrase.spelling(), phrase.count) for _, phrase in _commonest(seen)[:count]]


def _commonest(phrases: dict[Key, _Phrase]) -> list[tuple[Key, _Phrase]]:
    return sorted(phrases.items(), key=lambda item: -item[1].count)


def _ranked(text: str, language: str, title: str) -> Iterator[tuple[Key, str]]:
    spellings: defaultdict[Key, list[str]] = defaultdict(list)
    for key, spelling in _phrases(f"{title}\n{text[:_MAX_TEXT]}", language):
        spellings[key].append(spelling)
    in_title = {key for key, _ in _phrases(title, language)}
    # A phrase said once is a chance meeting of words.
    counts = {
        key: len(said)
        for key, said in spellings.items()
        if len(said) > 1 or (len(key) == 1 and len(key[0]) > 1)
    }
    # A word that nearly always stands in one phrase is that phrase's, not a term of its own.
    bound: dict[Key, int] = {}
    for key, n in counts.items():
        for part in (key[1:], key[:-1]) if len(key) > 1 else ():
            bound[part] = max(bound.get(part, 0), n)
    free = [key for key, n in counts.items() if bound.get(key, 0) < 0.7 * n]

    def strength(key: Key) -> float:
        # Longer words and phrases are rarer in the language at large, so they say more.
        size = math.sqrt(min(len(key), 4)) * math.log(min(len("".join(key)), 12) + 1)
        return (counts[key] - 0.5) * size * (2 if key in in_title else 1)

    chosen: list[Key] = []
    for key in sorted(free, key=strength, reverse=True):
        if not any(_overlap(key, other) for other in chosen):
            chosen.append(key)
            yield key, _Phrase(spellings=Counter(spellings[key])).spelling()


def _overlap(key: Key, chosen: Key) -> bool:
    """Whether a phrase is part of one already chosen, or shares most of itself with it."""
    shared = sum(word in chosen for word in key)
    return shared == len(key) or shared >= max(2, 0.6 * len(key))


def _phrases(text: str, language: str) -> Iterator[tuple[Key, str]]:
    """Each run of up to three content words that no punctuation divides, with its spelling."""
    run: list[tuple[str, int]] = []  # terms and where they start
    end = 0
    unspaced_room = _MAX_UNSPACED_TEXT
    for word in WORD.finditer(text):
        if word.lastgroup:
            yield from _unspaced_phrases(word[0][:unspaced_room], language)
            unspaced_room = max(0, unspaced_room - len(word[0]))
            continue
        term = _content_term(word[0][:100], language)
        if not term or text[end : word.start()] not in (" ", "-"):
            run = []
        end = word.end()
        if term:
            run = [*run[1 - _MAX_WORDS :], (term, word.start())]
            key: Key = ()
            for term, start in reversed(run):
                key = (term, *key)
                yield key, text[start:end]


@lru_cache(maxsize=50_000)
def _content_term(word: str, language: str) -> str:
    """A word's term, or "" for a function word, a number or a scrap."""
    if word[0].isdigit() or (len(word) < 3 and not (len(word) == 2 and word.isupper())):
        return ""
    return "" if fold(word, language) in _folded_stops(language) else "".join(terms(word, language))


@lru_cache(maxsize=64)
def _folded_stops(language: str) -> frozenset[str]:
    return frozenset(fold(word, language) for word in stop_words(language) | _TOO_GENERAL)


def _unspaced_phrases(run: str, language: str) -> Iterator[tuple[Key, str]]:
    """Every string of characters: without a dictionary, only repetition shows where words end."""
    stops = stop_words(language)
    for piece in _HIRAGANA.split(run):
        characters = _CHARACTER.findall(piece)
        for start, first in enumerate(characters):
            for end in range(start + 2, min(start + _MAX_CHARACTERS, len(characters)) + 1):
                key = tuple(characters[start:end])
                spelling = "".join(key)
                if first in stops or spelling in stops:
                    break
                if key[-1] not in stops and not _THAI_FRAGMENT.search(spelling):
                    yield key, spelling
