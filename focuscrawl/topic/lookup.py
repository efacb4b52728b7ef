"""From what the user typed to a topic."""

import difflib
import re
from dataclasses import replace
from pathlib import Path

from focuscrawl.errors import FocusCrawlError
from focuscrawl.inputs.textfile import exists, typed_path
from focuscrawl.topic.file import load_model
from focuscrawl.topic.model import TopicModel, keyword_topic
from focuscrawl.topic.ontology import read_taxonomy

MODELS = Path("models")
SUFFIX = ".joblib"

_SHIPPED_MODELS = Path(__file__).parent.parent / "models"
_LOOKS_LIKE_PATH = re.compile(r"[/\\]|\.(?:joblib|pkl|pickle)$", re.IGNORECASE)


def split_keywords(keywords: str) -> list[str]:
    """The phrases between commas, those of Arabic and Chinese too."""
    phrases = (phrase.strip().strip('"') for phrase in re.split("[,;\n،؛，、；]", keywords))
    return [phrase for phrase in phrases if phrase]


def find_model(name: str) -> Path | None:
    """The model file that `name` means, or None for plain words. A missing path is an error."""
    path = typed_path(name)
    in_folders = [
        folder / f"{name.removesuffix(SUFFIX)}{SUFFIX}" for folder in (MODELS, _SHIPPED_MODELS)
    ]
    if not _LOOKS_LIKE_PATH.search(name):
        places = [*in_folders, path]
        return next((place for place in places if exists(place) and not place.is_dir()), None)
    for place in (path, Path(f"{path}{SUFFIX}"), *in_folders):
        if exists(place):
            return place
    raise FocusCrawlError(
        f"There is no model file {name}.{_did_you_mean(path.stem)} "
        "Make one with `focuscrawl train`, or give words with --keywords."
    )


def find_topic(
    topic: str | None, keywords: str | None, ontology: str | None = None, concept: str | None = None
) -> tuple[TopicModel, str]:
    """The topic, and one line that says what is in use."""
    name = (topic or "").strip()
    if concept and not ontology:
        raise FocusCrawlError("--concept names a class of a taxonomy. Add --ontology FILE.")
    if not (name or ontology or keywords is not None):
        raise FocusCrawlError(
            'Name a topic: --topic with a model or a few words, or --keywords "bird, song thrush".'
        )
    found, parts, hint = None, [], ""
    phrases = split_keywords(keywords or "")
    if name and (path := find_model(name)):
        found = load_model(path)
        parts.append(f"the model {path}")
    elif name:
        found, phrases = keyword_topic(split_keywords(name) + phrases), []
        parts.append(f"no model is named {name!r}, so using the keywords {_listed(found.keywords)}")
        hint = _did_you_mean(name)
    if ontology:
        found, part = _with_taxonomy(found, typed_path(ontology), concept)
        parts.append(part)
    if phrases or not found:
        found = found.with_keywords(phrases) if found else keyword_topic(phrases)
        parts.append(f"the keywords {_listed(phrases)}")
    return found, f"Topic: {', and '.join(parts)}.{hint}"


def _with_taxonomy(
    topic: TopicModel | None, path: Path, concept: str | None
) -> tuple[TopicModel, str]:
    taxonomy, name = read_taxonomy(path, concept)
    phrases = taxonomy.phrases
    topic = topic.with_keywords(phrases) if topic else replace(keyword_topic(phrases), name=name)
    summary = f"the concept {name!r} of {path}, with the labels {_listed(phrases)}"
    return replace(topic, taxonomy=taxonomy.to_data()), summary


def _listed(phrases: tuple[str, ...] | list[str]) -> str:
    shown = ", ".join(f'"{phrase}"' for phrase in phrases[:8])
    return shown if len(phrases) <= 8 else f"{shown} and {len(phrases) - 8} more"


def _did_you_mean(name: str) -> str:
    known = [
        path.stem for folder in (MODELS, _SHIPPED_MODELS) for path in folder.glob(f"*{SUFFIX}")
    ]
    close = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.75)
    return f" Did you mean the model {close[0]!r}?" if close else ""
