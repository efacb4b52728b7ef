"""Which language a text is in.

The script or the function words settle most pages in microseconds. The statistical model takes
over half a second to load, so it is loaded by the first page that they leave open.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING

from focuscrawl.text.scripts import LANGUAGES_BY_SCRIPT, script_of, writes_in
from focuscrawl.text.stopwords import word_lists

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

UNKNOWN = "und"

_SLICE = 240  # characters; a sample is three slices
_FEW_LETTERS = 25  # too few to guess from
_ENOUGH_LETTERS = 120  # enough to overrule what the page declares
# Shares of a mixed text: for a language that is declared or wanted, and for any other.
_SUBSTANTIAL, _LARGE = 0.2, 0.3
_PARTS = 30  # slices that such a text is judged by
_ALIASES = {
    **{"iw": "he", "in": "id", "ji": "yi", "nb": "no", "nn": "no", "fil": "tl", "ckb": "ku"},
    **{"gr": "el", "jp": "ja", "cn": "zh", "cz": "cs", "dk": "da", "ua": "uk"},  # common slips
    **{"arz": "ar", "ary": "ar", "wuu": "zh", "yue": "zh", "grc": "el", "hbo": "he"},
}
_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalpha())
_NOT_LATIN = re.compile("[^\x00-\u036f]")
_TAG_SEPARATOR = re.compile(r"[-_,;\s]")
_NOT_PROSE = re.compile(r"\S*(?:://|@|www\.)\S*")
_WORD = re.compile(r"[^\s\d.,;:!?()\[\]\"“”«»/|،।-]+")


def language_code(tag: str) -> str:
    """The ISO 639-1 code in a tag such as "pt-BR", or "" if it has none."""
    code = _TAG_SEPARATOR.split(tag.strip()[:20].lower())[0]
    code = _ALIASES.get(code, code)
    return code if len(code) == 2 and code.isascii() and code.isalpha() else ""


def identify(text: str, hint: str = "") -> str:
    """An ISO 639-1 code, or "und". The hint, the page's declared language, decides close calls.

    A text that is partly English is given its other language: English is what translations and
    programs leave behind.
    """
    hint = language_code(hint)
    sample = _sample(text)
    language = (
        "en" if hint in ("", "en") and _is_plainly_english(sample) else _identify(sample, hint)
    )
    if language != "en" or (hint in ("", "en") and _is_latin(text)):
        return language
    parts = _parts(text)
    if hint not in ("", "en") and _has_part_in(parts, hint):
        return hint
    foreign = [part for part in parts if _main_script(part)[0] not in ("LATIN", "")]
    return _identify(_sample(" ".join(foreign)), "") if _share(foreign, parts) >= _LARGE else "en"


def wanted_language(text: str, language: str, wanted: Sequence[str]) -> str:
    """For a text in `language`, a wanted one that a substantial part of it is in, if any."""
    if not wanted or language in wanted:
        return language
    parts = _parts(text)
    return next((code for code in wanted if _has_part_in(parts, code)), language)


def _is_plainly_english(sample: str) -> bool:
    """The commonest case, in a fraction of the time."""
    words = set(sample.split())
    return len(words & word_lists()["en"]) >= max(12, len(words) / 6)


def _is_latin(text: str) -> bool:
    """Whether nearly all of it is, by a sample from its whole length."""
    sample = text[:: len(text) // 300 | 1]
    return sample.isascii() or len(_NOT_LATIN.findall(sample)) < len(sample) / 15


def _parts(text: str) -> list[str]:
    """Evenly spread slices, none of which runs from one paragraph into the next."""
    step = len(text) // (20 * _SLICE * _PARTS) + 1
    lines = text.split("\n")[::step]
    parts = [line[n : n + _SLICE] for line in lines for n in range(0, len(line), _SLICE)]
    long = [part for part in parts if len(part) > 2 * _FEW_LETTERS or not part.isascii()]
    return long[:: len(long) // _PARTS + 1]


def _has_part_in(parts: list[str], language: str) -> bool:
    words = word_lists().get(language)

    def is_in_it(part: str) -> bool:
        script = _main_script(part)[0]
        if not script or not writes_in(language, script):
            return False
        # The model is slow, and most parts plainly lack the language's function words.
        if words and script == "LATIN" and len(set(_WORD.findall(part.lower())) & set(words)) < 2:
            return False
        return _identify(part, "") == language

    return _share(list(filter(is_in_it, parts)), parts) >= _SUBSTANTIAL


def _share(some: list[str], parts: list[str]) -> float:
    """Bytes measure what a text says more fairly than characters do, across scripts."""
    size, whole = (sum(len(part.encode(errors="replace")) for part in of) for of in (some, parts))
    return size / whole if size >= _ENOUGH_LETTERS else 0


def _identify(sample: str, hint: str) -> str:
    script, letters = _main_script(sample)
    if not script:
        return hint or UNKNOWN
    candidates = LANGUAGES_BY_SCRIPT.get(script, ())
    if len(candidates) == 1:
        return candidates[0]
    if not writes_in(hint, script):
        hint = ""
    if script == "CJK":
        return hint if hint and letters < _ENOUGH_LETTERS else "zh"
    if letters < _FEW_LETTERS:
        return hint or UNKNOWN
    if language := _by_function_words(sample, hint):
        return language
    if hint and _is_names_or_figures(sample):
        return hint
    return _by_model(sample, script, hint, letters)


def _sample(text: str) -> str:
    if len(text) > 3 * _SLICE:
        step = (len(text) - _SLICE) // 6
        text = " ".join(text[start : start + _SLICE] for start in (step, 3 * step, 5 * step))
    if "://" in text or "@" in text or "www." in text:
        return " ".join(word for word in text.split() if not _NOT_PROSE.match(word))
    return text


def _main_script(sample: str) -> tuple[str, int]:
    """The script that most of the sample is in, and its number of letters."""
    if sample.isascii():
        letters = len(sample.encode().translate(None, _NOT_LETTERS))
        return "LATIN" if letters else "", letters
    scripts: Counter[str] = Counter()
    for character, count in Counter(sample).items():
        scripts[script_of(character)] += count
    del scripts[""]
    # A character of these says as much as a few letters.
    for script in ("CJK", "KANA", "HANGUL"):
        scripts[script] *= 3
    if scripts["KANA"] * 10 > scripts["CJK"]:
        scripts["KANA"] += scripts.pop("CJK")
    # Names, code and menus put Latin letters on pages in every script; the reverse is rare.
    script = max(scripts, key=lambda name: scripts[name] * (1 if name == "LATIN" else 2))
    return (script, scripts[script]) if scripts[script] else ("", 0)


def _by_function_words(sample: str, hint: str) -> str:
    """The hint or English, if plainly right. Any other may be a relative that has no list."""
    words = _WORD.findall(sample.lower())
    distinct = {word for word in words if len(word) > 1}
    listed = _languages_by_word()
    hits = Counter(dict.fromkeys(word_lists(), 0))
    hits.update(chain.from_iterable(map(listed.__getitem__, listed.keys() & distinct)))
    best, second = sorted(hits, key=hits.__getitem__, reverse=True)[:2]
    if best == hint and hits[best] > hits[second] and hits[best] >= max(3, len(distinct) / 25):
        return best
    if best == "en" and hits[best] >= max(4, 1.5 * hits[second], len(distinct) / 12):
        return best
    return ""


@cache
def _languages_by_word() -> dict[str, list[str]]:
    languages: dict[str, list[str]] = {}
    for language, words in word_lists().items():
        for word in words:
            languages.setdefault(word, []).append(language)
    return languages


def _is_names_or_figures(sample: str) -> bool:
    """Lists of people and places, and tables of numbers, say little about their language."""
    words = _WORD.findall(sample)
    figures = sum(map(str.isdigit, sample))
    return sum(map(str.istitle, words)) > 0.6 * len(words) or figures > len(sample) / 4


def _by_model(sample: str, script: str, hint: str, letters: int) -> str:
    chances: Counter[str] = Counter()
    for label, chance in _model().rank(sample):
        code = language_code(label)
        if code and writes_in(code, script):
            chances[code] += chance  # type: ignore[assignment]
    if not chances:
        return hint or UNKNOWN
    best, chance = chances.most_common(1)[0]
    if hint and (letters < _ENOUGH_LETTERS or chance < 0.6 or chances[hint] > chance / 4):
        return hint if chance < 0.9 else best
    return best if chance >= 0.3 else UNKNOWN


@cache
def _model() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
