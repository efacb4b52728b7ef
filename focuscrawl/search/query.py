"""From any text to the terms and phrases that a page must hold."""

import re

from focuscrawl.text.analyser import stop_terms, terms

QueryPhrase = tuple[str, ...]

_QUOTE = re.compile('["“”„«»「」]')
_LONGEST = 2000  # characters; what follows is ignored
_MOST_PHRASES = 64


def phrases_of(query: str, language: str) -> tuple[QueryPhrase, ...]:
    """As they would stand in a page of this language. An unquoted word is a phrase of one."""
    parts = _QUOTE.split(query[:_LONGEST])
    # A quote that is never closed quotes nothing.
    quoted = [tuple(terms(part, language)) for part in parts[1:-1:2]]
    loose = parts[0::2] + (parts[-1:] if len(parts) % 2 == 0 else [])
    words = [(term,) for part in loose for term in terms(part, language)]
    stops = stop_terms(language)
    content = [*filter(None, quoted), *(word for word in words if word[0] not in stops)]
    return tuple(dict.fromkeys(content or words))[:_MOST_PHRASES]


def match_expression(phrases: tuple[QueryPhrase, ...]) -> str:
    """For FTS5. Everything is quoted, so that no word is taken for an operator."""
    return " ".join('"{}"'.format(" ".join(phrase).replace('"', " ")) for phrase in phrases)
