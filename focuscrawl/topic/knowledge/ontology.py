"""From `--ontology FILE --concept X` to a `Taxonomy`."""

import difflib
import gc
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from focuscrawl.errors import FocusCrawlError
from focuscrawl.inputs.notices import ReadingProgress, announce_if_large
from focuscrawl.inputs.textfile import quoted, read_text
from focuscrawl.text.folding import fold
from focuscrawl.topic.knowledge.concepts import DeclaredConcept, link_by_number, numbered_below
from focuscrawl.topic.knowledge.outline import read_outline
from focuscrawl.topic.knowledge.skos import rdf_format, read_skos
from focuscrawl.topic.knowledge.taxonomy import INSIDE, Concept, Taxonomy

MOST_CONCEPTS = 30_000  # the nearest are kept with the topic
_STEP_DOWN = 0.8  # what a step down leaves of the weight above INSIDE
_STEP_AWAY = 0.4  # what any other step leaves of the whole weight
_SUGGESTIONS = 8


def read_taxonomy(
    path: Path, concept: str | None, notify: Callable[[str], None] = lambda line: None
) -> tuple[Taxonomy, str]:
    """The taxonomy around the concept, and the concept's name."""
    announce_if_large(path, notify)
    with _without_collection():
        return _around(path, _read_entries(path, ReadingProgress(path, notify)), concept, notify)


def _around(
    path: Path, entries: list[DeclaredConcept], concept: str | None, notify: Callable[[str], None]
) -> tuple[Taxonomy, str]:
    roots = _find(path, entries, (concept or "").strip())
    # Classes are named in the language that the user named the concept in.
    first = entries[roots[0]]
    asked = [code for code, name in first.names.items() if _key(name) == _key(concept or "")]
    language = "en" if "en" in asked or not asked else asked[0]
    weights = _weights(entries, roots)
    nearest = sorted(range(len(entries)), key=lambda at: -weights.get(at, 0))[:MOST_CONCEPTS]
    taxonomy = Taxonomy(
        Concept(
            entries[at].title(language), round(weights.get(at, 0), 6), tuple(entries[at].labels)
        )
        for at in nearest
        if entries[at].labels
    )
    if not taxonomy.phrases:
        raise FocusCrawlError(f"In {path}, {concept} and the classes below it have no labels.")
    inside = (at for at, weight in weights.items() if round(weight, 6) > INSIDE)
    count = len({label for at in inside for label in entries[at].labels})
    if count > len(taxonomy.phrases):
        notify(
            f"{concept} has {count:,} labels, and only the nearest {len(taxonomy.phrases):,} are"
            " keywords. To use them all, crawl its narrower concepts one by one."
        )
    return taxonomy, first.name(language) if len(roots) == 1 and first.names else str(concept)


@contextmanager
def _without_collection() -> Iterator[None]:
    """The garbage collector would search a large file's millions of objects again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _read_entries(path: Path, progress: ReadingProgress) -> list[DeclaredConcept]:
    text = read_text(path)
    if re.match(r'\s*(?:\[\s*)?\{\s*"', text[:1000]):
        raise FocusCrawlError(f"{path} is JSON. Save it as Turtle, RDF/XML or an indented outline.")
    syntax = rdf_format(path, text)
    entries = (
        read_skos(path, text, syntax, progress) if syntax else read_outline(path, text, progress)
    )
    if not entries:
        raise FocusCrawlError(f"{path} has no concepts. Give SKOS, or an indented outline.")
    link_by_number(entries)
    return entries


def _key(label: str) -> str:
    return " ".join(fold(label).split())


def _find(path: Path, entries: Sequence[DeclaredConcept], concept: str) -> list[int]:
    if not concept:
        tops = [entry for entry in entries if not entry.broader] or entries
        raise FocusCrawlError(
            f"Choose a concept of {path} with --concept, such as {_listed(tops)}."
        )
    key = _key(concept)
    found = [at for at, one in enumerate(entries) if one.number and _key(one.number) == key]
    found = found or _by_path(entries, [_key(step) for step in concept.split(">")])
    if len(found) > 1:
        choices = [quoted(_unique_name(entries, at)) for at in found[:_SUGGESTIONS]]
        if len(set(choices)) > 1:
            raise FocusCrawlError(
                f"{quoted(concept)} names {len(found)} concepts in {path}. "
                f"Choose one: {', '.join(choices)}."
            )
    found = found or list(numbered_below(entries, concept))
    if not found:
        raise FocusCrawlError(f"{path} has no concept {quoted(concept)}. {_suggest(entries, key)}")
    return found


def _by_path(entries: Sequence[DeclaredConcept], steps: list[str]) -> list[int]:
    """The concepts named by the last step, each directly below one named by the step before."""
    places: Sequence[int] = range(len(entries))
    for number, step in enumerate(steps):
        if number:
            above = set(places)
            places = [at for at, one in enumerate(entries) if above.intersection(one.broader)]
        named = [at for at in places if step in map(_key, _names(entries[at]))]
        # A concept that is called so beats one that has it as a synonym.
        places = named or [at for at in places if step in map(_key, entries[at].labels)]
    return list(places)


def _names(entry: DeclaredConcept) -> list[str]:
    return [*entry.names.values(), *([entry.title()] if entry.number else [])]


def _unique_name(entries: Sequence[DeclaredConcept], at: int) -> str:
    entry = entries[at]
    if entry.number or not entry.broader:
        return entry.title()
    return f"{entries[entry.broader[0]].name()} > {entry.name()}"


def _suggest(entries: Sequence[DeclaredConcept], key: str) -> str:
    known = {_key(label): entry for entry in entries for label in (entry.number, *entry.labels)}
    close = difflib.get_close_matches(key[:100], known, n=_SUGGESTIONS, cutoff=0.65)
    close += [label for label in known if key in label][:_SUGGESTIONS]
    if close:
        return f"Did you mean {_listed(known[label] for label in close)}?"
    return f"It has {_listed([entry for entry in entries if not entry.broader] or entries)}."


def _listed(entries: Iterable[DeclaredConcept]) -> str:
    titles = list(dict.fromkeys(entry.title() for entry in entries if entry.title()))
    return ", ".join(map(quoted, titles[:_SUGGESTIONS]))


def _weights(entries: Sequence[DeclaredConcept], roots: Sequence[int]) -> dict[int, float]:
    """Everything below the roots stays above INSIDE; each step elsewhere costs much more."""
    narrower: list[list[int]] = [[] for _ in entries]
    neighbours = [entry.broader + entry.related for entry in entries]
    for at, entry in enumerate(entries):
        for other in entry.broader:
            narrower[other].append(at)
        for other in entry.broader + entry.related:
            neighbours[other].append(at)
    weights = dict.fromkeys(roots, 1.0)
    for links, step in (
        (narrower, lambda weight: INSIDE + max((weight - INSIDE) * _STEP_DOWN, 0.001)),
        (neighbours, lambda weight: weight * _STEP_AWAY),
    ):
        queue = deque(weights)
        while queue:
            at = queue.popleft()
            for other in links[at]:
                if other not in weights:
                    weights[other] = step(weights[at])
                    queue.append(other)
    return weights
