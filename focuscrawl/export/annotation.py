"""Sentences, lemmas and parts of speech from a spaCy pipeline, as CoNLL-U."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

from focuscrawl.errors import FocusCrawlError, missing_extra

# spaCy's memory grows with the text that it is given at once.
_MAX_PASSAGE = 10_000
_PASSAGES_AT_ONCE = 16
_MAX_STRINGS = 500_000
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_MULTILINGUAL = ("xx", "mul")
_SAME_LANGUAGE = {"nb": "no"}


class Annotator:
    def __init__(self, model: str) -> None:
        """`model` names an installed pipeline, or its folder."""
        self._model = model
        self._load()
        self.language = self._pipeline.lang or "xx"

    def _load(self) -> None:
        try:
            import spacy
        except ImportError:
            raise missing_extra("--annotate", "annotate") from None
        try:
            self._pipeline = spacy.load(self._model, exclude=["ner"])
        except Exception as error:  # a pipeline runs code of its own as it loads
            cause = str(error).strip().partition("\n")[0].partition(". ")[0]
            raise FocusCrawlError(
                f"Cannot load the spaCy model {self._model} ({cause}). Name its folder, or install"
                " one, as in: python -m spacy download en_core_web_sm"
            ) from None
        if not {"parser", "senter", "sentencizer"} & set(self._pipeline.pipe_names):
            self._pipeline.add_pipe("sentencizer", first=True)
        self._most_strings = len(self._pipeline.vocab.strings) + _MAX_STRINGS

    def reads(self, language: str) -> bool:
        own = self.language
        return own in _MULTILINGUAL or language in (own, _SAME_LANGUAGE.get(own), "und")

    def conllu(self, text: str, url: str, name: int | str) -> str:
        """One document. `name` keeps its sentences' ids apart from those of other documents."""
        if len(self._pipeline.vocab.strings) > self._most_strings:
            self._load()  # A pipeline keeps every word that it has seen.
        lines = []
        count = 0
        passages = self._pipeline.pipe(
            _passages(text), as_tuples=True, batch_size=_PASSAGES_AT_ONCE
        )
        for passage, opens_paragraph in passages:
            if opens_paragraph:
                lines.append("# newpar")
            for sentence in passage.sents:
                count += 1
                lines += [f"# sent_id = {name}-{count}", f"# text = {sentence.text}"]
                lines += [*(_token_line(token, sentence) for token in sentence), ""]
        return "\n".join([f"# newdoc id = {url}", *lines, ""]) if lines else ""


def _passages(text: str) -> Iterator[tuple[str, bool]]:
    """With single spaces alone, as spaCy makes a token of any other blank."""
    for paragraph in _PARAGRAPH_BREAK.split(text):
        plain = _BLANKS.sub(" ", paragraph).strip()
        pieces = textwrap.wrap(plain, _MAX_PASSAGE) if len(plain) > _MAX_PASSAGE else [plain]
        yield from ((piece, index == 0) for index, piece in enumerate(pieces) if piece)


def _token_line(token: Any, sentence: Any) -> str:
    head = relation = ""
    if token.dep_:
        is_root = token.head.i == token.i
        head = "0" if is_root else str(token.head.i - sentence.start + 1)
        relation = "root" if is_root else token.dep_
    is_joined = not token.whitespace_ and token.i + 1 < len(token.doc)
    values = [str(token.i - sentence.start + 1), token.text, token.lemma_, token.pos_, token.tag_]
    values += [str(token.morph), head, relation, "", "SpaceAfter=No" if is_joined else ""]
    return "\t".join(value or "_" for value in values)
