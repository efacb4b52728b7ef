"""Function words, read from stopwords.txt."""

from functools import cache, lru_cache
from importlib.resources import files

from focuscrawl.text.scripts import LANGUAGES_BY_SCRIPT, writes_in

_SHARED_LISTS = {"nb": "no", "nn": "no", "ms": "id", "bs": "hr", "sr": "hr"}


@cache
def word_lists() -> dict[str, frozenset[str]]:
    """Each language's own function words, in lower case."""
    lists: dict[str, frozenset[str]] = {}
    for line in files(__package__).joinpath("stopwords.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            language, *words = line.split()
            lists[language] = lists.get(language, frozenset()).union(words)
    return lists


@lru_cache(maxsize=256)
def stop_words(language: str) -> frozenset[str]:
    """A language's function words, and those that other scripts on its pages will have."""
    lists = word_lists()
    known = language not in ("", "und")
    codes = [_SHARED_LISTS.get(language, language)]
    codes += [
        languages[0]
        for script, languages in [("LATIN", ("en",)), *LANGUAGES_BY_SCRIPT.items()]
        if not (known and writes_in(language, script))
    ]
    return frozenset().union(*(lists.get(code, ()) for code in codes))
