"""A program that reads a PDF on standard input and prints what it finds as JSON lines.

PDFium cannot be interrupted, and a small file can make it use any amount of time or memory, so it
runs in a process of its own. Each page is printed at once: what came before a limit is kept.

Arguments: most pages, most characters, most seconds of CPU, most bytes of memory.
"""

import ctypes
import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

_MAX_LINKS = 500  # on a page
_MAX_BOOKMARKS = 2000
_MAX_URL = 4096
_LAM = "\u0644"
_RIGHT_TO_LEFT_WORD = re.compile(
    "[\u0591-\u05f2\u0620-\u065f\u066e-\u06d3\u200c\ufb1d-\ufdfb\ufe70-\ufefc]{2,}"
)
_LAM_ALEF = re.compile("\u0644[\u0622\u0623\u0625\u0627]|[\u0622\u0623\u0625\u0627]\u0644")
_ARABIC_PAIR = re.compile("(?<![\u0620-\u06d3])([\u0620-\u06d3]+) (?=([\u0620-\u06d3]+))")
_JOINED = "\x02"  # PDFium's own mark for a break inside a word
# Digits right after a letter or digit. PDFium may take raised ones for a new line.
_MAYBE_RAISED = re.compile(r"[0-9A-Za-z)](?:(?:\r\n)?[-−]?[0-9]){1,12}(?:\r\n)?")


def _print(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def _limit_self(seconds: int, memory: int) -> None:
    if sys.platform == "win32":
        return  # the parent's timeout still holds
    import resource

    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: seconds, resource.RLIMIT_AS: memory}
    for kind, most in limits.items():
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (most, most))


def _text_of(page: Any) -> str:
    text: str = page.get_text_range()
    if len(text) != page.count_chars():  # positions in the text must be those of the glyphs
        codes = (pdfium.FPDFText_GetUnicode(page, index) for index in range(page.count_chars()))
        text = "".join(chr(min(code, sys.maxunicode)) for code in codes)
    if _LAM in text:
        text = _ARABIC_PAIR.sub(lambda pair: pair[1] + _between(page, pair), text)
    text = _RIGHT_TO_LEFT_WORD.sub(lambda word: _in_reading_order(page, word), text)
    text = _MAYBE_RAISED.sub(lambda number: _with_exponent(page, number), text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")


def _origin(page: Any, index: int) -> tuple[float, float]:
    x, y = ctypes.c_double(), ctypes.c_double()
    pdfium.FPDFText_GetCharOrigin(page, index, x, y)
    return x.value, y.value


def _between(page: Any, pair: re.Match[str]) -> str:
    """PDFium may put a space on each side of a lam-alef ligature, though the letters touch."""
    for side in (1, 2):
        start, end = pair.span(side)
        for letters in _LAM_ALEF.finditer(pair.string, start, end):
            if _origin(page, letters.start()) == _origin(page, letters.start() + 1):
                _, bottom, _, top = page.get_charbox(letters.start())
                left = min(_origin(page, index)[0] for index in range(*pair.span(1)))
                right = max(page.get_charbox(index)[2] for index in range(*pair.span(2)))
                return _JOINED if abs(left - right) < (top - bottom) / 4 else " "
    return " "


def _in_reading_order(page: Any, word: re.Match[str]) -> str:
    """PDFium turns the letters of a ligature round, and in some files those of whole words."""
    first, last = page.get_charbox(word.start()), page.get_charbox(word.end() - 1)
    is_backwards = first[2] < last[2] and first[0] < last[0]
    glyphs = list(word[0])
    if _LAM in word[0]:
        places = groupby(range(*word.span()), page.get_charbox)
        glyphs = ["".join(word.string[index] for index in indexes) for _, indexes in places]
        # No ligature in common use ends with lam.
        glyphs = [glyph[::-1] if glyph[-1] == _LAM != glyph[0] else glyph for glyph in glyphs]
    return "".join(glyphs[::-1] if is_backwards else glyphs)


def _with_exponent(page: Any, number: re.Match[str]) -> str:
    """Digits on a raised baseline are an exponent: 10^6, not 106."""
    text, end = number.string, number.start() + len(number[0].rstrip())
    (left, baseline), (right, last) = _origin(page, number.start()), _origin(page, end - 1)
    if last <= baseline or right <= left:
        return number[0]
    _, bottom, _, top = page.get_charbox(number.start(), loose=True)
    if not 0.15 < (last - baseline) / (top - bottom or 1) < 0.7:
        return number[0]
    start = end - 1
    while not text[start - 1].isspace() and abs(_origin(page, start - 1)[1] - last) < 0.01:
        start -= 1
        if start == number.start():
            return number[0]
    is_spaced = end < number.end() and text[number.end() : number.end() + 1].isalnum()
    return f"{text[number.start() : start].rstrip()}^{text[start:end]}{' ' * is_spaced}"


def _links(document: Any, page: Any, text: Any) -> Iterator[tuple[str, str]]:
    """The target and the words of each link annotation."""
    place, link, area = ctypes.c_int(0), pdfium.FPDF_LINK(), pdfium.FS_RECTF()
    buffer = ctypes.create_string_buffer(_MAX_URL)
    while pdfium.FPDFLink_Enumerate(page, place, link):
        action = pdfium.FPDFLink_GetAction(link)
        size = action and (
            pdfium.FPDFAction_GetURIPath(document, action, buffer, _MAX_URL)
            or pdfium.FPDFAction_GetFilePath(action, buffer, _MAX_URL)
        )
        if size and size <= _MAX_URL:
            pdfium.FPDFLink_GetAnnotRect(link, area)
            words = text.get_text_bounded(area.left, area.bottom, area.right, area.top)
            yield buffer.value.decode(errors="replace"), words[:300]


def _bookmarks(document: Any) -> list[tuple[str, int]]:
    with suppress(UnicodeError, pypdfium2.PdfiumError):
        marks = islice(document.get_toc(), _MAX_BOOKMARKS)
        return [(mark.get_title()[:300], mark.level + 1) for mark in marks]
    return []


def main(max_pages: int, max_text: int, seconds: int, memory: int) -> None:
    _limit_self(seconds, memory)
    try:
        document = pypdfium2.PdfDocument(sys.stdin.buffer.read())
    except pypdfium2.PdfiumError as error:
        locked = (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY)
        _print(error="encrypted PDF" if error.err_code in locked else "broken PDF")
        return
    about = {}
    with suppress(UnicodeError):
        about = document.get_metadata_dict(skip_empty=True)
    about = {key: value[:1000] for key, value in about.items()}
    _print(pages=len(document), about=about, bookmarks=_bookmarks(document))
    for number in range(min(len(document), max_pages)):
        try:
            page = document[number]
            characters = page.get_textpage()
            text = _text_of(characters)[: max_text + 1]
            links = list(islice(_links(document, page, characters), _MAX_LINKS))
            page.close()
        except pypdfium2.PdfiumError:
            continue
        _print(number=number + 1, text=text, links=links)
        max_text -= len(text)
        if max_text < 0:
            break


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
