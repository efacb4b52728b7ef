"""From what the user typed to a topic."""

import difflib
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from focuscrawl.errors import FocusCrawlError
from focuscrawl.inputs.textfile import exists, typed_path
from focuscrawl.text.analyser import terms
from focuscrawl.text.phrasing import parse_description
from focuscrawl.topic.file import load_model
from focuscrawl.topic.knowledge.ontology import read_taxonomy
from focuscrawl.topic.model import TopicModel, described_topic, keyword_topic

MODELS = Path("models")
SUFFIX = ".joblib"

_SHIPPED_MODELS = Path(__file__).parent.parent / "models"
_MODEL_SUFFIX = re.compile(r"\.(?:joblib|pkl|pickle)$", re.IGNORECASE)
_PATH_START = re.compile(r"\.{0,2}[/\\]|~|[A-Za-z]:[/\\]")
_MOST_SHOWN = 30  # phrases
_LONGEST_KEYWORD = 2  # terms; a longer phrase in a list is seldom meant word for word
_LONGEST_NAME = 240  # bytes; no file has a longer one


def split_keywords(keywords: str) -> list[str]:
    """The phrases between commas, those of Arabic and Chinese too."""
    phrases = (phrase.strip().strip('"') for phrase in re.split("[,;\n،؛，、；]", keywords))
    return [phrase for phrase in phrases if phrase]


def find_model(name: str) -> Path | None:
    """The model file that `name` means, or None for plain words. A missing path is an error."""
    is_path = _is_path(name)
    if not is_path and len(name.encode(errors="replace")) > _LONGEST_NAME:
        return None
    path = typed_path(name)
    in_folders = [
        folder / f"{name.removesuffix(SUFFIX)}{SUFFIX}" for folder in (MODELS, _SHIPPED_MODELS)
    ]
    if not is_path:
        places = [*in_folders, path, Path(f"{path}{SUFFIX}")]
        return next((place for place in places if exists(place) and not place.is_dir()), None)
    for place in (path, Path(f"{path}{SUFFIX}"), *in_folders):
        if exists(place):
            return place
    raise FocusCrawlError(
        f"There is no model file {name}.{_did_you_mean(path.stem)} "
        "Make one with `focuscrawl train`, or describe the topic in words."
    )


def _is_path(name: str) -> bool:
    """ "TLS/SSL" is words; "models/birds" is a path, as is anything under a folder that exists."""
    if _MODEL_SUFFIX.search(name) or (_PATH_START.match(name) and len(name.split()) < 3):
        return True
    folder, *rest = re.split(r"[/\\]", name)
    if not rest or len(name.split()) > 1:
        return False
    return folder == str(MODELS) or rest[-1] == "" or os.path.isdir(folder)  # noqa: PTH112


def topic_in_words(words: str) -> TopicModel:
    """A description; or exact keywords, for a list with nothing to drop, exclude or split."""
    phrases = split_keywords(words)
    is_list = len(phrases) > 1 and all(
        len(terms(one, "und")) <= _LONGEST_KEYWORD for one in phrases
    )
    if is_list and parse_description(words).wanted == list(dict.fromkeys(phrases)):
        return keyword_topic(phrases)
    return described_topic(words)


def find_topic(
    topic: str | None,
    keywords: str | None,
    ontology: str | None = None,
    concept: str | None = None,
    exclude: str | None = None,
    notify: Callable[[str], None] = lambda line: None,
) -> tuple[TopicModel, str]:
    """The topic, and a few lines that say how it was read."""
    name = (topic or "").strip()
    if concept and not ontology:
        raise FocusCrawlError("--concept names a class of a taxonomy. Add --ontology FILE.")
    if not (name or ontology or keywords is not None):
        raise FocusCrawlError(
            'Name a topic: --topic with a model or a sentence, or --keywords "bird, song thrush".'
        )
    found, parts, hint = None, [], ""
    phrases = split_keywords(keywords or "")
    if name and (path := find_model(name)):
        found = load_model(path)
        parts.append(f"the model {path}")
    elif name:
        found = topic_in_words(name)
        if found.description:
            parts.append(f"pages on {_listed(parse_description(name).wanted, _MOST_SHOWN)}")
        else:
            phrases = [*found.keywords, *phrases]
            found = None
        hint = _did_you_mean(name)
        hint = f" No model is named {name!r}.{hint}" if hint else ""
    if ontology:
        found, part = _with_taxonomy(found, typed_path(ontology), concept, notify)
        parts.append(part)
    if phrases or not found:
        found = found.with_keywords(phrases) if found else keyword_topic(phrases)
        parts.append(f"the keywords {_listed(phrases)}")
    found = with_excluded(found, exclude)
    lines = [f"Topic: {', and '.join(parts)}.{hint}", *exclusion_lines(found)]
    if negated := re.findall(r"(?:^|\s)-\"?([^\W\d][^\s\"]*)", " ".join(phrases)):
        lines.append(
            f'Warning: --keywords has no minus sign, so "-{negated[0]}" asks for "{negated[0]}". '
            f'To leave it out, use --exclude "{", ".join(negated)}".'
        )
    return found, "\n".join(lines)


def with_excluded(topic: TopicModel, exclude: str | None) -> TopicModel:
    phrases = split_keywords(exclude or "")
    if exclude is not None and not any(terms(phrase, "und") for phrase in phrases):
        raise FocusCrawlError('--exclude holds no word. Give some, such as "owls, bird flu".')
    return topic.with_exclusions(phrases)


def exclusion_lines(topic: TopicModel) -> list[str]:
    used = topic.exclusions(topic.language).phrases
    lines = [f"Not wanted: pages on {_listed(used, _MOST_SHOWN)}."] if used else []
    if unused := [phrase for phrase in topic.excluded if phrase not in used]:
        lines.append(f"Not excluded, as the topic itself asks for it: {_listed(unused)}.")
    return lines


def as_keywords(topic: TopicModel) -> TopicModel:
    """The topic as jobs of format 1 hold the same words: as exact phrases, all wanted."""
    plain = replace(topic, description="", described={}, excluded=(), keywords=())
    return plain.with_keywords([*split_keywords(topic.description), *topic.keywords])


def _with_taxonomy(
    topic: TopicModel | None, path: Path, concept: str | None, notify: Callable[[str], None]
) -> tuple[TopicModel, str]:
    taxonomy, name = read_taxonomy(path, concept, notify)
    phrases = taxonomy.phrases
    topic = topic.with_keywords(phrases) if topic else replace(keyword_topic(phrases), name=name)
    summary = f"the concept {name!r} of {path}, with the labels {_listed(phrases)}"
    return replace(topic, taxonomy=taxonomy.to_data()), summary


def _listed(phrases: Sequence[str], most: int = 8) -> str:
    shown = ", ".join(f'"{phrase}"' for phrase in phrases[:most])
    return shown if len(phrases) <= most else f"{shown} and {len(phrases) - most} more"


def _did_you_mean(name: str) -> str:
    known = [
        path.stem for folder in (MODELS, _SHIPPED_MODELS) for path in folder.glob(f"*{SUFFIX}")
    ]
    close = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.75)
    return f" Did you mean the model {close[0]!r}?" if close else ""
