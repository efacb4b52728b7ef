"""A taxonomy in SKOS, as RDF/XML or Turtle. Nothing that the file points to is fetched."""

import logging
import re
from pathlib import Path
from typing import Any

from focuscrawl.errors import FocusCrawlError
from focuscrawl.inputs.textfile import mistake_at
from focuscrawl.topic.concepts import DeclaredConcept

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
_XML = re.compile(r"\s*<(?:\?xml|!DOCTYPE|!--|[\w.-]+(?::[\w.-]+)?\s)")
_TURTLE = re.compile(r"^[ \t]*(?:@prefix\s|@base\s|prefix\s+\S*:\s*<|<\w+:[^>\s]*>\s)", re.I | re.M)
_QUALIFIER = re.compile(r" \([^()]*\)$")  # as in "Mercury (planet)"


def rdf_format(path: Path, text: str) -> str | None:
    """rdflib's name for the text's syntax, or None if it is not RDF."""
    if _XML.match(text):
        return "xml"
    return "turtle" if _TURTLE.search(text[:100_000]) or path.suffix.lower() == ".ttl" else None


def read_skos(path: Path, text: str, syntax: str) -> list[DeclaredConcept]:
    from rdflib import RDF, Namespace, URIRef

    graph = _parse(path, text, syntax)
    skos = Namespace(_SKOS)
    nodes = set(graph.subjects(RDF.type, skos.Concept))
    for relation in (skos.broader, skos.narrower):
        nodes.update(node for pair in graph.subject_objects(relation) for node in pair)
    entries = {node: _entry(graph, node) for node in nodes}
    # A graph has no order, and a topic's fingerprint must not change from run to run.
    order = sorted(
        nodes,
        key=lambda node: (entries[node].title(), str(node) if isinstance(node, URIRef) else ""),
    )
    places = {node: place for place, node in enumerate(order)}
    for node, entry in entries.items():
        broader = {*graph.objects(node, skos.broader), *graph.subjects(skos.narrower, node)}
        entry.broader = sorted(places[other] for other in broader)
        entry.related = sorted(
            places[other] for other in graph.objects(node, skos.related) if other in places
        )
    return [entries[node] for node in order]


def _entry(graph: Any, node: Any) -> DeclaredConcept:
    from rdflib import RDFS, URIRef

    def literals(kind: str) -> list[tuple[str, str]]:
        found = list(graph.objects(node, URIRef(_SKOS + kind)))
        for label in graph.objects(node, URIRef(_SKOS_XL + kind)):
            found += graph.objects(label, URIRef(_SKOS_XL + "literalForm"))
        if kind == "prefLabel" and not found:
            found += graph.objects(node, RDFS.label)
        return sorted(((getattr(one, "language", "") or "").lower(), _tidy(one)) for one in found)

    preferred = literals("prefLabel")
    every = preferred + literals("altLabel") + literals("hiddenLabel")
    labels = dict.fromkeys(_QUALIFIER.sub("", label) for _, label in every if label)
    number = next((notation for _, notation in literals("notation")), "")
    return DeclaredConcept(dict(preferred), list(labels), number)


def _tidy(literal: Any) -> str:
    return " ".join(str(literal)[:300].encode(errors="replace").decode().split())


def _parse(path: Path, text: str, syntax: str) -> Any:
    from xml.sax import ContentHandler

    from defusedxml import DefusedXmlException
    from defusedxml.sax import parseString
    from rdflib import Graph

    # It logs a traceback for each odd date or URI, none of which matter here.
    logging.getLogger("rdflib").setLevel(logging.CRITICAL)
    try:
        if syntax == "xml":
            text = re.sub(r"\A\s*<\?xml[^>]*>", "", text)  # its encoding no longer holds
            parseString(text.encode(), ContentHandler())
        return Graph(store="SimpleMemory").parse(data=text, format=syntax, publicID="file:///")
    except DefusedXmlException:
        raise FocusCrawlError(
            f"{path} declares XML entities, which are not expanded. Save it as Turtle."
        ) from None
    except Exception as error:  # rdflib's parsers share no error class
        problem = f"this is not valid {'RDF/XML' if syntax == 'xml' else 'Turtle'}."
        if line := re.search(r"(?:at line |:)(\d+)(?: of |:\d+:)", str(error)):
            raise mistake_at(path, int(line[1]), problem) from error
        raise FocusCrawlError(f"{path}: {problem} Is it cut short?") from error
