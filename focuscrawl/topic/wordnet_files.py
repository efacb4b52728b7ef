"""WordNet's data files (see `man wndb`), mapped when first needed and searched in place."""

import mmap
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from focuscrawl.errors import FocusCrawlError

_FILE_SUFFIX = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_ENDINGS = {
    "n": "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y",
    "v": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "a": "er: est: er:e est:e",
    "r": "",
}
_INFLECTIONS = {pos: [rule.split(":") for rule in rules.split()] for pos, rules in _ENDINGS.items()}
CACHE_SIZE = 20_000

SenseId = tuple[str, int]  # part of speech and offset in its data file


class Sense(NamedTuple):
    """One meaning: a WordNet synset."""

    id: SenseId
    words: tuple[str, ...]
    gloss: str  # the definition, without its example sentences
    broader: tuple[SenseId, ...]


class WordNetFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sense = lru_cache(CACHE_SIZE)(self._read_sense)
        self.sense_ids = lru_cache(CACHE_SIZE)(self._look_up)
        self._file = lru_cache(None)(self._open)
        self._irregular = lru_cache(None)(self._read_irregular)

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
