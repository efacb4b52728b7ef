"""A page's character n-grams, which match where a few short examples share no whole word."""

import re

import numpy as np

from focuscrawl.records import Page
from focuscrawl.text.folding import fold_case
from focuscrawl.text.scripts import MARKS
from focuscrawl.topic.features import TERMS, Features, body_of

READ = 1000  # characters
_SHORTEST, _LONGEST = 3, 5
_BETWEEN_WORDS = re.compile(rf"[^\w{MARKS}]+")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def ngrams_of(page: Page) -> Features:
    """Within words, which a space stands before and after."""
    text = fold_case(f"{page.title[:READ]} {body_of(page)[:READ]}"[:READ], page.language)
    spaced = f" {_BETWEEN_WORDS.sub(' ', text).strip()} "
    letters = np.frombuffer(spaced.encode("utf-32-le", "replace"), "<u4").astype(np.uint64)
    hashes, inside, found = letters * _MULTIPLIER, np.ones(len(letters), bool), []
    for length in range(2, _LONGEST + 1):
        hashes = (hashes[:-1] + letters[length - 1 :]) * _MULTIPLIER
        inside = inside[:-1] & ((letters[length - 2 : -1] != ord(" ")) | (length == 2))
        if length >= _SHORTEST:
            found.append(hashes[inside])
    return Features.counting(((np.concatenate(found) >> 32) % (TERMS - 1) + 1).astype(np.uint32))
