"""Writing systems: which one a letter belongs to, and which one a language uses."""

import re
import unicodedata
from functools import lru_cache

# The first language of each script is the one assumed when nothing more is known.
LANGUAGES_BY_SCRIPT = {
    "ARABIC": ("ar", "fa", "ur", "ps", "sd", "ug", "ku"),
    "ARMENIAN": ("hy",),
    "BENGALI": ("bn", "as"),
    "CJK": ("zh", "ja"),
    "CYRILLIC": ("ru", "uk", "bg", "sr", "mk", "be", "kk", "ky", "mn", "tg", "tt", "ba"),
    "DEVANAGARI": ("hi", "mr", "ne", "sa"),
    "ETHIOPIC": ("am", "ti"),
    "GEORGIAN": ("ka",),
    "GREEK": ("el",),
    "GUJARATI": ("gu",),
    "GURMUKHI": ("pa",),
    "HANGUL": ("ko",),
    "HEBREW": ("he", "yi"),
    "KANA": ("ja",),
    "KANNADA": ("kn",),
    "KHMER": ("km",),
    "LAO": ("lo",),
    "MALAYALAM": ("ml",),
    "MYANMAR": ("my",),
    "ORIYA": ("or",),
    "SINHALA": ("si",),
    "TAMIL": ("ta",),
    "TELUGU": ("te",),
    "THAANA": ("dv",),
    "THAI": ("th",),
    "TIBETAN": ("bo", "dz"),
}
_NEVER_LATIN = {code for codes in LANGUAGES_BY_SCRIPT.values() for code in codes} - {"sr", "ku"}

# Character ranges, for regular expressions. In the first, one character can be a word.
SYLLABIC = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af"
KANA = "\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9d"
# Thai, Lao, Myanmar and Khmer letters, without their digits and punctuation.
SOUTHEAST_ASIAN = "\u0e01-\u0e30\u0e32\u0e40-\u0e45\u0e81-\u0eb0\u0eb2\u0ebd-\u0ec4\u1000-\u102a"
SOUTHEAST_ASIAN += "\u1780-\u17b3"
UNSPACED = SYLLABIC + KANA + SOUTHEAST_ASIAN
# What belongs to the letter before it: combining marks, joiners and the soft hyphen.
MARKS = "".join(
    chr(code) for code in range(0x0300, 0x1E00) if unicodedata.category(chr(code))[0] == "M"
)
MARKS += "\u00ad\u0e33\u0eb3\u200c\u200d\u2060\u3099\u309a\uff9e\uff9f"
UNSPACED_RUN = re.compile(f"[{UNSPACED}][{UNSPACED}{MARKS}]*")


@lru_cache(maxsize=20_000)
def script_of(letter: str) -> str:
    """ "LATIN", a key of LANGUAGES_BY_SCRIPT, or "" for anything else."""
    if not letter.isalpha():
        return ""
    name = unicodedata.name(letter, "").partition(" ")[0]
    if name.startswith(("HIRAGANA", "KATAKANA")):
        return "KANA"
    return name if name == "LATIN" or name in LANGUAGES_BY_SCRIPT else ""


def writes_in(language: str, script: str) -> bool:
    if script == "LATIN":
        return language not in _NEVER_LATIN
    return language in LANGUAGES_BY_SCRIPT.get(script, ())
