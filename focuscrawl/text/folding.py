"""One spelling for the many ways in which a word can be written."""

import re
import unicodedata

TURKIC = frozenset({"tr", "az"})

_INVISIBLE = "\u00ad\u034f\u200c\u200d\u200e\u200f\u2060\ufe0e\ufe0f\ufeff"
_TATWEEL = "\u0640"
# Arabic and Hebrew vowel signs, which writers mostly leave out.
_OPTIONAL_SIGNS = [
    code for code in range(0x0591, 0x06EE) if unicodedata.category(chr(code)) == "Mn"
]
_LETTER_FORMS: dict[int, int | None] = {
    **str.maketrans("يىئكأإآٱؤةۀہё", "یییکااااوهههе"),
    **dict.fromkeys([*map(ord, _INVISIBLE + _TATWEEL), *_OPTIONAL_SIGNS]),
}
_POLYTONIC = re.compile("[\u1f00-\u1fff]")
_DIGIT = re.compile(r"(?![0-9])\d")
# Only Latin and Greek letters carry accents: й is a letter, and so are Indic and Thai marks.
_ACCENTS = re.compile("(?<=[a-z\u0370-\u03ff])[\u0300-\u036f]+")
_GREEK_ACCENTS = re.compile("(?<=[\u0370-\u03ff])[\u0300-\u036f]+")
_STRESS = re.compile("(?<=[\u0400-\u04ff])[\u0300\u0301]")
_UNDECOMPOSED = str.maketrans(
    {"ı": "i", "ø": "o", "ł": "l", "đ": "d", "ħ": "h", "æ": "ae", "œ": "oe"}
)
_CIRCUMFLEX = str.maketrans("âîû", "aiu")


def fold(text: str, language: str = "") -> str:
    """The text without differences of case, accent, width, letter form or digit shape."""
    return strip_accents(fold_case(text, language), language)


def fold_case(text: str, language: str = "") -> str:
    """All of `fold` but the accents, which some stemmers need."""
    if text.isascii() and language not in TURKIC:
        return text.lower()
    text = unicodedata.normalize("NFKC", text).replace("İ", "i")
    if language in TURKIC:
        text = text.replace("I", "ı")
    # An iota subscript would fold to a whole letter; "i" plus a dot is a badly lowered İ.
    if _POLYTONIC.search(text):
        text = unicodedata.normalize("NFD", text).replace("\u0345", "")
    text = unicodedata.normalize("NFC", text.casefold().replace("i\u0307", "i"))
    text = _STRESS.sub("", text.translate(_LETTER_FORMS))
    return _DIGIT.sub(lambda digit: str(int(digit[0])), text)


def strip_accents(text: str, language: str = "") -> str:
    """Lower-case text without accents, save where the language counts them as letters."""
    if text.isascii():
        return text
    if language in TURKIC:
        text, accents = text.translate(_CIRCUMFLEX), _GREEK_ACCENTS
    elif language == "vi":
        accents = _GREEK_ACCENTS
    else:
        text, accents = text.translate(_UNDECOMPOSED), _ACCENTS
    return unicodedata.normalize("NFC", accents.sub("", unicodedata.normalize("NFD", text)))
