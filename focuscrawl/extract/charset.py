"""Bytes to text, whether the charset is declared rightly, wrongly or not at all."""

import codecs
import re

from w3lib.encoding import resolve_encoding

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_IN_HEADER = re.compile(r"""charset\s*=\s*["']?([\w.:-]{1,40})""", re.IGNORECASE | re.ASCII)


def decode(body: bytes, content_type: str = "") -> tuple[str, str]:
    for bom, charset in _BOMS:
        if body.startswith(bom):
            return body.decode(charset, "replace"), "utf-8"
    try:
        return body.decode(), "utf-8"
    except UnicodeDecodeError:
        declared = _IN_HEADER.search(content_type)
        charset = (declared and resolve_encoding(declared[1])) or "cp1252"
        return body.decode(charset, "replace"), charset
