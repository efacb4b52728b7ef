"""Bytes to text, whether the charset is declared rightly, wrongly or not at all."""

import codecs
import re
from functools import cache

from w3lib.encoding import resolve_encoding

from focuscrawl.text.stopwords import word_lists

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# The usual legacy charsets, and the languages whose function words show that one is right.
_LEGACY = {
    "cp1252": "fr de es pt it sv da no fi ca",
    "cp1250": "pl cs hu ro hr",
    "iso8859-2": "pl cs hu ro hr",
    "cp1254": "tr",
    "cp1253": "el",
    "iso8859-7": "el",
    "cp1251": "ru uk bg",
    "koi8-r": "ru",
    "cp1256": "ar fa",
    "cp1255": "he",
    "cp932": "ja",
    "euc_jp": "ja",
    "gb18030": "zh",
    "big5hkscs": "zh",
    "cp949": "ko",
    "cp874": "th",
}
# Python has many other codecs, such as "zlib" and "unicode_escape", that no page may ask for.
_WEB_CODEC = re.compile(r"cp\d+|iso8859-\d+|koi8-.|mac-\w+|euc_\w+|gb18030|big5hkscs|iso2022_\w+")
_IN_HEADER = re.compile(r"""charset\s*=\s*["']?([\w.:-]{1,40})""", re.IGNORECASE | re.ASCII)
_IN_MARKUP = re.compile(
    rb"""<(?:meta|\?xml)\s[^<>]{0,300}?(?:charset|encoding)\s*=\s*["']?([\w.:-]{1,40})""", re.I
)
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
_WORD = re.compile(r"[^\W\d_]+")
# What a wrong charset makes.
_GARBLED = re.compile(
    # Runs of accented letters, but not a row of one sign, nor Turkish such as "ışığı".
    r"(?=[\xa1-\u02ff]{4})(?!(.)\1\1|[çğıöşüÇĞİÖŞÜ]{3})[\xa1-\u02ff]+"
    "|(?<=[a-z])[\u3400-\ud7a3](?=[a-z])"  # one Chinese or Korean character inside a word
    "|[\x80-\x9f\ue000-\uf8ff\ufffd\uff61-\uff9f]"  # stray bytes and half-width kana
    "|(?<=[a-z])[\u0370-\u0e7f]+|[\u0370-\u0e7f]+(?=[a-z])"  # two alphabets in one word
    "|[¡£¥±³¶¹¼¾¿](?<=[a-z].)(?=[a-z])"  # signs inside a word
)
# Turkish read as Western has Icelandic's consonants, without its vowels.
_ICELANDIC = re.compile("[ðþýÐÞÝ]")
_ICELANDIC_VOWELS = re.compile("[áíóúæ]")
_SAMPLE = 3000  # bytes


def decode(body: bytes, content_type: str = "") -> tuple[str, str]:
    """The text, and the charset that a browser would send the page's queries in."""
    if unicode := unicode_charset(body):
        return body.decode(unicode, "replace"), "utf-8"
    if body.isascii() and b"\x1b$" in body:
        return body.decode("iso2022_jp_ext", "replace"), "utf-8"
    try:
        return body.decode(), "utf-8"
    except UnicodeDecodeError:
        sample = _sample(body)
    # Text in another charset is hardly ever valid UTF-8, so this is UTF-8 with a few faults.
    as_utf8 = sample.decode(errors="replace")
    faults = as_utf8.count("\ufffd")
    if _not_ascii(as_utf8) - faults >= 2 * faults:
        return body.decode(errors="replace"), "utf-8"
    charset = _choose(sample, _declared(body, content_type))
    return body.decode(charset, "replace"), charset


def unicode_charset(body: bytes) -> str:
    """The charset that a byte order mark, or the zero bytes of UTF-16 markup, give away."""
    for bom, charset in _BOMS:
        if body.startswith(bom):
            return charset
    if re.match(rb"(?:[\t-~]\0){6}", body):
        return "utf-16-le"
    return "utf-16-be" if re.match(rb"(?:\0[\t-~]){6}", body) else ""


def _declared(body: bytes, content_type: str) -> list[str]:
    """The legacy charsets that the header and the markup name."""
    labels = _IN_HEADER.findall(content_type)[:1]
    labels += [label.decode() for label in _IN_MARKUP.findall(body[:16_384])[:1]]
    return [codec for codec in map(_codec, labels) if codec]


def _codec(label: str) -> str:
    label = label.lower().removeprefix("x-").removesuffix("-i").replace("windows-874", "cp874")
    try:
        codec = codecs.lookup(resolve_encoding(label) or label).name
    except LookupError:
        return ""
    codec = "gb18030" if codec in ("gbk", "gb2312") else codec
    return codec if _WEB_CODEC.fullmatch(codec) else ""


def _sample(body: bytes) -> bytes:
    """The stretches between tags that are not plain ASCII, each from near its first high byte."""
    pieces: list[bytes] = []
    position = size = 0
    while size < _SAMPLE and (high := _HIGH_BYTE.search(body, position)):
        start = max(position, high.start() - 30)
        start = max(start, body.rfind(b">", start, high.start()) + 1)
        end = body.find(b"<", high.start(), start + _SAMPLE)
        position = end if end > 0 else start + _SAMPLE
        pieces.append(body[start:position])
        size += len(pieces[-1])
    return b" ".join(pieces)


def _choose(sample: bytes, declared: list[str]) -> str:
    """A declared charset, unless it garbles the text or another reads plainly better."""
    texts = {name: sample.decode(name, "replace") for name in [*declared, *_LEGACY]}
    evidence = {name: _function_words(text, name) for name, text in texts.items()}
    sound = [name for name, text in texts.items() if not _is_garbled(text)]
    most = max((evidence[name] for name in sound), default=0)
    # Where they differ the markup is the likelier to be right: a header is a server's default.
    trusted = [name for name in reversed(declared) if name in sound]
    if trusted:
        best = max(trusted, key=evidence.__getitem__)
        if most < 2 * evidence[best] + 2 or (best not in _LEGACY and most < 5):
            return best
    if most >= 2:
        return _detect(sample, [name for name in sound if evidence[name] == most])
    if "cp1254" in sound and "cp1252" not in sound and _ICELANDIC.search(texts["cp1252"]):
        return "cp1254"
    if "cp1252" in sound and _not_ascii(texts["cp1252"]) < 10:
        return "cp1252"
    # Servers say Western by default; whoever names another charset may know better than we do.
    named = [name for name in declared if name != "cp1252"]
    return _detect(sample, list(dict.fromkeys(named + sound)) or ["cp1252"])


def _not_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def _is_garbled(text: str) -> bool:
    if len(_ICELANDIC.findall(text)) > 1 and not _ICELANDIC_VOWELS.search(text):
        return True
    return sum(len(fault[0]) for fault in _GARBLED.finditer(text)) > _not_ascii(text) / 8


def _function_words(text: str, charset: str) -> int:
    """How many of a language's function words it has, for the charset's best-matching language."""
    words = set(_WORD.findall(text.lower()))
    counts = [0]
    for language in _LEGACY.get(charset, "").split():
        if language in ("zh", "ja", "th"):
            counts.append(sum(word in text for word in _telling_words(language)))
        else:
            counts.append(len(words & _telling_words(language)))
    return max(counts)


@cache
def _telling_words(language: str) -> frozenset[str]:
    """Not those in ASCII, nor single letters, which any wrong charset makes by chance."""
    shortest = 1 if language in ("zh", "ko") else 2
    words = word_lists()[language]
    return frozenset(word for word in words if not word.isascii() and len(word) >= shortest)


def _detect(sample: bytes, candidates: list[str]) -> str:
    if len({sample.decode(name, "replace") for name in candidates}) == 1:
        return candidates[0]
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=candidates).best()
    return (_codec(best.encoding) if best else "") or candidates[0]
