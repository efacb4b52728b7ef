"""Finding terms in a page's text, to mark them or to cut a snippet around them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from focuscrawl.text.analyser import tokens

TermSequence = tuple[str, ...]

_SNIPPET = 220  # characters
_LEAD_IN = 50
_SEARCHED = 500_000
_WORD_REACH = 20  # how far a cut moves to fall between words


class Piece(NamedTuple):
    text: str
    mark: str = ""


class _Span(NamedTuple):
    start: int
    end: int
    phrase: TermSequence


def marked(text: str, language: str, marks: Mapping[TermSequence, str]) -> list[Piece]:
    """The whole text in pieces, those that are one of the phrases with its mark."""
    return _pieces(text, _spans(text, language, marks), marks, 0, len(text))


def snippet(text: str, language: str, phrases: Iterable[TermSequence]) -> list[Piece]:
    """The passage that holds the most of the phrases, on one line."""
    text = " ".join(text[:_SEARCHED].split())
    marks = dict.fromkeys(phrases, "match")
    spans = _spans(text, language, marks)
    start = max(_densest(spans) - _LEAD_IN, 0)
    end = min(start + _SNIPPET, len(text))
    if start:
        start = text.find(" ", start, start + _WORD_REACH) + 1 or start
    if end < len(text):
        space = text.rfind(" ", end - _WORD_REACH, end)
        end = space if space > 0 else end
    before, after = [Piece("…")] * (start > 0), [Piece("…")] * (end < len(text))
    return [*before, *_pieces(text, spans, marks, start, end), *after]


def _spans(text: str, language: str, phrases: Iterable[TermSequence]) -> list[_Span]:
    by_first_term = defaultdict(list)
    for phrase in sorted(filter(None, phrases), key=len, reverse=True):
        by_first_term[phrase[0]].append(phrase)
    found = list(tokens(text, language)) if by_first_term else []
    spans = []
    for at, token in enumerate(found):
        for phrase in by_first_term.get(token.term, ()):
            run = found[at : at + len(phrase)]
            if tuple(one.term for one in run) == phrase:
                spans.append(_Span(token.start, run[-1].end, phrase))
                break
    return spans


def _densest(spans: list[_Span]) -> int:
    """Where the first stretch with the most different phrases starts."""
    best, most, first = 0, 0, 0
    inside: Counter[TermSequence] = Counter()
    for at, span in enumerate(spans):
        inside[span.phrase] += 1
        while first < at and span.end - spans[first].start > _SNIPPET - _LEAD_IN - _WORD_REACH:
            inside[spans[first].phrase] -= 1
            first += 1
        if len(+inside) > most:
            best, most = spans[first].start, len(+inside)
    return best


def _pieces(
    text: str, spans: list[_Span], marks: Mapping[TermSequence, str], start: int, end: int
) -> list[Piece]:
    pieces: list[Piece] = []
    for span in spans:
        low, high, mark = max(span.start, start), min(span.end, end), marks[span.phrase]
        if low >= high:
            continue
        if low > start:
            pieces.append(Piece(text[start:low]))
        # The terms of a script without spaces overlap.
        joined = pieces.pop().text if pieces and pieces[-1].mark == mark else ""
        pieces.append(Piece(joined + text[low:high], mark))
        start = high
    return [*pieces, Piece(text[start:end])] if start < end else pieces
