"""What English words mean, read straight from WordNet's data files (see `man wndb`)."""

import mmap
import os
import re
import sys
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from focuscrawl.errors import FocusCrawlError

_HOW_TO_GET = "apt install wordnet-base, or python -m nltk.downloader wordnet"
_SYSTEM_FOLDERS = ("/usr/share/wordnet", "/usr/local/WordNet-3.0/dict")
_NLTK_PARENTS = (
    *("~", sys.prefix, f"{sys.prefix}/share", f"{sys.prefix}/lib"),
    *("/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib"),
)
_FILE_SUFFIX = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_ENDINGS = {
    "n": "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y",
    "v": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "a": "er: est: er:e est:e",
    "r": "",
}
_INFLECTIONS = {pos: [rule.split(":") for rule in rules.split()] for pos, rules in _ENDINGS.items()}
_WORD = re.compile(r"[^\W_]+(?:['.-][^\W_]+)*")
# The head of "Birds of prey in Wales" or "Mercury (planet)" comes before the qualifier.
_QUALIFIER = re.compile(r"[,(:;|]|\s(?:of|in|on|at|for|from|to|with|by|and|or|-)\s")
# WordNet knows these only as abbreviations, such as "it" for information technology.
_FUNCTION_WORDS = re.compile(r"\d+|.|a[mnst]|are|b[ey]|[dgns]o|has|[hmw]e|i[nst]|its|or|was|who")
_LONGEST_ENTRY = 5  # words
_CACHE_SIZE = 20_000

SenseId = tuple[str, int]  # part of speech and offset in its data file


class Sense(NamedTuple):
    """One meaning: a WordNet synset."""

    id: SenseId
    words: tuple[str, ...]
    gloss: str  # the definition, without its example sentences
    broader: tuple[SenseId, ...]
    narrower: tuple[SenseId, ...]


def find_wordnet(folder: str | None = None) -> Path | None:
    """The folder (or NLTK's zip file) that holds WordNet; None if there is none, or for "off"."""
    if folder is not None and folder.lower() == "off":
        return None
    if folder:
        root = Path(folder).expanduser()
        for place in (root, root / "dict", *_nltk_places(root)):
            if _holds_wordnet(place):
                return place.resolve()
        raise FocusCrawlError(
            f"{folder} does not hold WordNet (index.noun and data.noun). "
            "Name its folder, or use --wordnet off."
        )
    return next((place.resolve() for place in _usual_places() if _holds_wordnet(place)), None)


def wordnet_notice(path: Path | None) -> str:
    if path is None:
        return f"WordNet: not in use. It helps with English topics; to get it: {_HOW_TO_GET}"
    return f"WordNet: in use, from {path}"


def _usual_places() -> Iterator[Path]:
    if search_folder := os.environ.get("WNSEARCHDIR"):
        yield Path(search_folder)
    yield from map(Path, _SYSTEM_FOLDERS)
    roots = [root for root in os.environ.get("NLTK_DATA", "").split(os.pathsep) if root]
    roots += [f"{parent}/nltk_data" for parent in _NLTK_PARENTS]
    for root in roots:
        # Unlike Path.expanduser, this does not fail for a user who has no home.
        yield from _nltk_places(Path(os.path.expanduser(root)))  # noqa: PTH111


def _nltk_places(root: Path) -> list[Path]:
    return [
        root / "corpora" / f"{name}{suffix}"
        for name in ("wordnet", "wordnet31")
        for suffix in ("", ".zip")
    ]


def _holds_wordnet(place: Path) -> bool:
    needed = {"index.noun", "data.noun"}
    try:
        if place.is_dir():
            return all((place / name).stat().st_size > 0 for name in needed)
        with zipfile.ZipFile(place) as archive:
            return needed <= {name.rpartition("/")[2] for name in archive.namelist()}
    except (OSError, zipfile.BadZipFile):
        return False


class WordNet:
    """Files are mapped when first needed and searched in place, so opening costs nothing."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self._file = lru_cache(None)(self._open)
        self._irregular = lru_cache(None)(self._read_irregular)
        self._sense = lru_cache(_CACHE_SIZE)(self._read_sense)
        self._ids = lru_cache(_CACHE_SIZE)(self._look_up)
        self._description = lru_cache(_CACHE_SIZE)(self._describe)
        self._ancestry = lru_cache(_CACHE_SIZE)(self._word_ancestry)
        self._depth = lru_cache(_CACHE_SIZE)(self._depth_of)

    def __reduce__(self) -> tuple[type["WordNet"], tuple[Path]]:
        return WordNet, (self.folder,)

    def senses(self, phrase: str, parts_of_speech: str = "nvar") -> list[Sense]:
        """The meanings of exactly this phrase, in any inflection; the commonest first."""
        lemma = "_".join(_WORD.findall(_plain(phrase)))
        return [self._sense(id_) for pos in parts_of_speech for id_ in self._ids(lemma, pos)]

    def head_senses(self, phrase: str) -> list[Sense]:
        """The meanings of a phrase, or else of its longest known ending, down to the head word."""
        return [self._sense(id_) for id_ in self._head_ids(phrase)]

    def hypernyms(self, sense: Sense, levels: int = 1) -> list[Sense]:
        """What it is a kind or an instance of, up to so many levels above; the nearest first."""
        return self._walk(sense, levels, upwards=True)

    def hyponyms(self, sense: Sense, levels: int = 1) -> list[Sense]:
        return self._walk(sense, levels, upwards=False)

    def describe(self, phrase: str, senses: int = 2, levels: int = 6) -> str:
        """Synonyms, gloss and hypernyms of its commonest meanings, as text; "" when unknown."""
        return self._description(phrase[:200], senses, levels)

    def similarity(self, word_a: str, word_b: str) -> float:
        """Wu and Palmer's measure, 0 to 1, over the three commonest noun and verb meanings.

        Depth counts from 0, so that words which share only the root ("entity") score 0.
        """
        if word_a.casefold() == word_b.casefold():
            return 1.0
        above_a, above_b = self._ancestry(word_a), self._ancestry(word_b)
        best = 0.0
        for shared in above_a.keys() & above_b.keys():
            steps = above_a[shared] + above_b[shared]
            depth = 2 * self._depth(shared)
            best = max(best, depth / (depth + steps) if steps else 1.0)
        return best

    def _describe(self, phrase: str, senses: int, levels: int) -> str:
        parts = []
        for id_ in self._head_ids(phrase)[:senses]:
            sense = self._sense(id_)
            parts += [", ".join(sense.words), sense.gloss]
            parts += [", ".join(above.words) for above in self.hypernyms(sense, levels)]
        return ". ".join(dict.fromkeys(parts))

    def _head_ids(self, phrase: str) -> tuple[SenseId, ...]:
        text = _plain(phrase)
        whole = _WORD.findall(text)
        head = _WORD.findall(_QUALIFIER.split(text, maxsplit=1)[0]) or whole
        while len(head) > 1 and head[-1].isdigit():
            head = head[:-1]
        lemmas = ["_".join(whole)] if len(whole) <= 2 * _LONGEST_ENTRY else []
        lemmas += ["_".join(head[-size:]) for size in range(min(len(head), _LONGEST_ENTRY), 0, -1)]
        if head and "-" in head[-1]:
            lemmas.append(head[-1].rpartition("-")[2])
        for lemma in dict.fromkeys(lemmas):
            if not _FUNCTION_WORDS.fullmatch(lemma):
                for pos in "nav":
                    if ids := self._ids(lemma, pos):
                        return ids
        return ()

    def _walk(self, sense: Sense, levels: int, upwards: bool) -> list[Sense]:
        found = {sense.id: sense}
        level = [sense]
        for _ in range(levels):
            ids = [id_ for one in level for id_ in (one.broader if upwards else one.narrower)]
            level = [self._sense(id_) for id_ in dict.fromkeys(ids) if id_ not in found]
            found.update((one.id, one) for one in level)
        return list(found.values())[1:]

    def _word_ancestry(self, word: str) -> dict[SenseId, int]:
        """The fewest steps from a meaning of the word to each sense at or above it."""
        steps: dict[SenseId, int] = {}
        level = [sense.id for pos in "nv" for sense in self.senses(word, pos)[:3]]
        distance = 0
        while level:
            steps.update(dict.fromkeys(level, distance))
            level = [up for id_ in level for up in self._sense(id_).broader if up not in steps]
            distance += 1
        return steps

    def _depth_of(self, id_: SenseId) -> int:
        # Not recursive: WordNet 3.0 has a cycle among its verbs.
        path = [id_]
        while (above := self._sense(path[-1]).broader) and above[0] not in path:
            path.append(above[0])
        return len(path) - 1

    def _look_up(self, lemma: str, pos: str) -> tuple[SenseId, ...]:
        if not lemma or not lemma.isascii():
            return ()
        index = self._file(f"index.{_FILE_SUFFIX[pos]}")
        entries = [
            fields
            for form in dict.fromkeys(self._base_forms(lemma, pos))
            if (fields := _find_line(index, form.encode()).split())
        ]
        try:
            # "Birds" should mean birds, though some plurals are entries too: the form with
            # more attested uses goes first.
            entries.sort(key=lambda fields: -int(fields[5 + int(fields[3])]))
            offsets = [int(offset) for fields in entries for offset in fields[-int(fields[2]) :]]
        except (ValueError, IndexError) as error:
            raise self._damaged() from error
        return tuple((pos, offset) for offset in dict.fromkeys(offsets))

    def _base_forms(self, lemma: str, pos: str) -> Iterator[str]:
        yield lemma
        yield from self._uninflected(lemma, pos)
        if "_" in lemma:
            start, _, last = lemma.rpartition("_")
            first, _, rest = lemma.partition("_")
            yield from (f"{start}_{form}" for form in self._irregular(pos).get(last, ()))
            yield from (f"{form}_{rest}" for form in self._uninflected(first, pos))
            yield lemma.replace("_", "-")
        if "-" in lemma:
            yield from self._base_forms(lemma.replace("-", "_"), pos)

    def _uninflected(self, word: str, pos: str) -> Iterable[str]:
        if irregular := self._irregular(pos).get(word):
            return irregular
        if word.endswith("'s"):
            return [word[:-2]]
        if word.endswith("ss") or len(word) < 4:
            return []
        return [word[: -len(end)] + base for end, base in _INFLECTIONS[pos] if word.endswith(end)]

    def _read_irregular(self, pos: str) -> dict[str, list[str]]:
        lines = self._file(f"{_FILE_SUFFIX[pos]}.exc")[:].decode("latin-1").splitlines()
        return {words[0]: words[1:] for words in map(str.split, lines) if words}

    def _read_sense(self, id_: SenseId) -> Sense:
        pos, offset = id_
        data = self._file(f"data.{_FILE_SUFFIX[pos]}")
        line = data[offset : data.find(b"\n", offset)].decode("latin-1")
        head, _, gloss = line.partition(" | ")
        fields = head.split()
        try:
            if int(fields[0]) != offset:
                raise self._damaged()
            end = 4 + 2 * int(fields[3], 16)
            pointers = [
                fields[at : at + 3] for at in range(end + 1, end + 1 + 4 * int(fields[end]), 4)
            ]
            return Sense(
                id_,
                tuple(word.partition("(")[0].replace("_", " ") for word in fields[4:end:2]),
                gloss.partition('; "')[0].strip(),
                tuple((part, int(to)) for symbol, to, part in pointers if symbol[0] == "@"),
                tuple((part, int(to)) for symbol, to, part in pointers if symbol[0] == "~"),
            )
        except (ValueError, IndexError) as error:
            raise self._damaged() from error

    def _open(self, name: str) -> mmap.mmap | bytes:
        try:
            if self.folder.is_dir():
                path = self.folder / name
                if not path.exists() or not path.stat().st_size:
                    return b""
                with path.open("rb") as file:
                    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            with zipfile.ZipFile(self.folder) as archive:
                members = [one for one in archive.namelist() if one.rpartition("/")[2] == name]
                return archive.read(members[0]) if members else b""
        except (OSError, zipfile.BadZipFile, zlib.error) as error:
            raise self._damaged() from error

    def _damaged(self) -> FocusCrawlError:
        return FocusCrawlError(
            f"WordNet in {self.folder} is damaged. Install it again, or use --wordnet off."
        )


def _plain(phrase: str) -> str:
    text = phrase.lower()
    if text.isascii():
        return text
    letters = unicodedata.normalize("NFKD", text.replace("’", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _find_line(lines: mmap.mmap | bytes, key: bytes) -> bytes:
    """Binary search of sorted lines for the one whose first field is `key`."""
    key += b" "
    low, high = 0, len(lines)
    while low < high:
        start = lines.rfind(b"\n", 0, (low + high) // 2) + 1
        opening = lines[start : start + len(key)]
        if opening > key:
            high = start
            continue
        end = lines.find(b"\n", start) + 1 or len(lines)
        if opening == key:
            return lines[start:end]
        low = end
    return b""
