"""A taxonomy in SKOS, as RDF/XML or Turtle. Nothing that the file points to is fetched."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from sys import intern
from typing import Any

from focuscrawl.errors import FocusCrawlError
from focuscrawl.inputs.notices import ReadingProgress
from focuscrawl.inputs.textfile import mistake_at
from focuscrawl.topic.knowledge.concepts import DeclaredConcept, check_count

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_LABEL_KINDS = ("prefLabel", "altLabel", "hiddenLabel")
# The only statements that are kept, so that a large file fits in memory.
_LITERALS = {_SKOS + kind: kind for kind in (*_LABEL_KINDS, "notation")} | {
    _SKOS_XL + "literalForm": "literalForm",
    "http://www.w3.org/2000/01/rdf-schema#label": "label",
}
_LINKS = {_SKOS + kind: kind for kind in ("broader", "narrower", "related")} | {
    _SKOS_XL + kind: kind for kind in _LABEL_KINDS
}
_XML = re.compile(r"\s*<(?:\?xml|!DOCTYPE|!--|[\w.-]+(?::[\w.-]+)?\s)")
_TURTLE = re.compile(r"^[ \t]*(?:@prefix\s|@base\s|prefix\s+\S*:\s*<|<\w+:[^>\s]*>\s)", re.I | re.M)
_TYPED = re.compile(r"a skos:Concept\b|<skos:Concept rdf:about")
_QUALIFIER = re.compile(r" \([^()]*\)$")  # as in "Mercury (planet)"


def rdf_format(path: Path, text: str) -> str | None:
    """Either "xml" or "turtle", or None if the text is not RDF."""
    if _XML.match(text):
        return "xml"
    return "turtle" if _TURTLE.search(text[:100_000]) or path.suffix.lower() == ".ttl" else None


class _Statements:
    """What a file says of its concepts, by the IRI or blank node that it is said of."""

    def __init__(self, path: Path, triples: Iterator[Any]) -> None:
        self.concepts: set[str] = set()
        self._literals: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
        self._links: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for triple in triples:
            predicate = triple.predicate.value
            if kind := _LITERALS.get(predicate):
                value = triple.object
                language = intern((getattr(value, "language", "") or "").lower())
                text = " ".join(getattr(value, "value", "")[:300].split())
                self._literals[_name(triple.subject)].append((kind, language, text))
            elif kind := _LINKS.get(predicate):
                node, other = _name(triple.subject), _name(triple.object)
                if kind == "narrower":
                    node, kind, other = other, "broader", node
                if kind == "broader":
                    self.concepts.update((node, other))
                self._links[node].append((kind, other))
            elif predicate == _TYPE and str(triple.object) == f"<{_SKOS}Concept>":
                self.concepts.add(_name(triple.subject))
            check_count(path, len(self.concepts))

    def linked(self, node: str, kind: str) -> set[str]:
        return {other for link, other in self._links.get(node, ()) if link == kind}

    def labels(self, node: str) -> dict[str, list[tuple[str, str]]]:
        """By kind, each one's language and text, whether it is plain or in SKOS-XL."""
        found = set(self._literals.get(node, ()))
        for link, label in self._links.get(node, ()):
            if link in _LABEL_KINDS:
                forms = self._literals.get(label, ())
                found.update((link, *one[1:]) for one in forms if one[0] == "literalForm")
        by_kind = defaultdict(list)
        for kind, language, text in sorted(found):
            by_kind[kind].append((language, text))
        return by_kind


def _name(node: Any) -> str:
    """An IRI as it is; a blank node after "_:"."""
    return intern(str(node).removeprefix("<").removesuffix(">"))


def read_skos(
    path: Path, text: str, syntax: str, progress: ReadingProgress
) -> list[DeclaredConcept]:
    # Most files type their concepts in these words, so that too many are refused unparsed.
    check_count(path, len(_TYPED.findall(text)))
    graph = _Statements(path, progress.counting(_triples(path, text, syntax), "statements"))
    entries = {node: _entry(graph, node) for node in progress.counting(graph.concepts, "concepts")}
    # A graph has no order, and a topic's fingerprint must not change from run to run.
    order = sorted(
        entries, key=lambda node: (entries[node].title(), "" if node[:2] == "_:" else node)
    )
    places = {node: place for place, node in enumerate(order)}
    for node, entry in progress.counting(entries.items(), "concepts linked"):
        entry.broader = sorted(places[other] for other in graph.linked(node, "broader"))
        entry.related = sorted(
            places[one] for one in graph.linked(node, "related") if one in places
        )
    return [entries[node] for node in order]


def _entry(graph: _Statements, node: str) -> DeclaredConcept:
    stated = graph.labels(node)
    preferred = stated["prefLabel"] or stated["label"]
    every = preferred + stated["altLabel"] + stated["hiddenLabel"]
    labels = dict.fromkeys(_QUALIFIER.sub("", label) for _, label in every if label)
    number = next((notation for _, notation in stated["notation"]), "")
    return DeclaredConcept(dict(preferred), list(labels), number)


def _triples(path: Path, text: str, syntax: str) -> Iterator[Any]:
    from xml.sax import ContentHandler, SAXParseException

    from defusedxml import DefusedXmlException
    from defusedxml.sax import parseString
    from pyoxigraph import RdfFormat, parse

    is_xml = syntax == "xml"
    problem = f"this is not valid {'RDF/XML' if is_xml else 'Turtle'}."
    # The encoding that it declares no longer holds.
    content = re.sub(rb"\A\s*<\?xml[^>]*>", b"", text.encode())
    try:
        if is_xml:
            parseString(content, ContentHandler())
        form = RdfFormat.RDF_XML if is_xml else RdfFormat.TURTLE
        yield from parse(content, form, base_iri="file:///", lenient=True)
    except DefusedXmlException:
        raise FocusCrawlError(
            f"{path} declares XML entities, which are not expanded. Save it as Turtle."
        ) from None
    except SAXParseException as error:
        raise mistake_at(path, error.getLineNumber() or 1, problem) from error
    except SyntaxError as error:
        if error.lineno:
            raise mistake_at(path, error.lineno, problem) from error
        raise FocusCrawlError(f"{path}: {problem} {error.msg[:200]}") from error
