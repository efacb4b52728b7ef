"""From any text to the terms and phrases that a page must hold."""

import re
from typing import NamedTuple

from focuscrawl.search.lemmas import irregular_forms
from focuscrawl.text.analyser import stop_terms, terms, tokens
from focuscrawl.text.scripts import script_of, writes_in

QueryPhrase = tuple[str, ...]

LONGEST_QUERY = 2000  # characters
MOST_PHRASES = 64
_QUOTE = re.compile('["“”„«»「」]')


class ParsedQuery(NamedTuple):
    phrases: tuple[QueryPhrase, ...]  # an unquoted word is a phrase of one
    lemmas: dict[QueryPhrase, str]  # of the unquoted words that are irregular forms
    ignored: list[str]  # function words, as they were typed
    cut: bool  # it was too long, and only its beginning counts

    def match_expression(self) -> str:
        """For FTS5. Everything is quoted, so that no word is taken for an operator."""
        return " AND ".join(map(self._alternatives, self.phrases))

    def _alternatives(self, phrase: QueryPhrase) -> str:
        quoted = '"{}"'.format(" ".join(phrase).replace('"', " "))
        if phrase in self.lemmas:
            return f'({quoted} OR "{self.lemmas[phrase]}")'
        return f"{{title body}}: {quoted}" if len(phrase) > 1 else quoted


def parse_query(query: str, language: str, with_lemmas: bool = True) -> ParsedQuery:
    """As its words would stand in a page of this language."""
    parts = _QUOTE.split(query[:LONGEST_QUERY])
    # A quote that is never closed quotes nothing.
    quoted = [tuple(terms(part, language)) for part in parts[1:-1:2]]
    loose = " ".join(parts[0::2] + (parts[-1:] if len(parts) % 2 == 0 else []))
    words = [(token.term, loose[token.start : token.end]) for token in tokens(loose, language)]
    ignored = [
        typed
        for term, typed in words
        if term in stop_terms(language) and not _stands_out(typed, loose, language)
    ]
    if not any(quoted) and len(ignored) == len(words):
        ignored = []
    wanted = [*filter(None, quoted), *((term,) for term, typed in words if typed not in ignored)]
    phrases = tuple(dict.fromkeys(wanted))
    forms = irregular_forms(loose, language) if with_lemmas else []
    lemmas: dict[QueryPhrase, str] = {(term,): lemma for term, lemma in forms}
    cut = len(query) > LONGEST_QUERY or len(phrases) > MOST_PHRASES
    return ParsedQuery(phrases[:MOST_PHRASES], lemmas, ignored, cut)


def _stands_out(word: str, query: str, language: str) -> bool:
    """In capitals, or in a script that is foreign to the page, it is a name: IF, WHO, IT."""
    if len(word) > 1 and word.isupper() and not query.isupper():
        return True
    script = script_of(word[0])
    return language != "und" and script not in ("", "KANA") and not writes_in(language, script)
