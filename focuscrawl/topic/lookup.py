"""From what the user typed to a topic."""

import difflib
import re
from pathlib import Path

from focuscrawl.errors import FocusCrawlError
from focuscrawl.inputs.textfile import exists, typed_path
from focuscrawl.topic.file import load_topic
from focuscrawl.topic.model import Topic, keyword_topic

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


def find_topic(topic: str | None, keywords: str | None) -> tuple[Topic, str]:
    """The topic, and one line that says what is in use."""
    phrases = split_keywords(keywords or "")
    name = (topic or "").strip()
    if name and (path := find_model(name)):
        found, origin = load_topic(path), f"the model {path}"
    elif name:
        found = keyword_topic(split_keywords(name) + phrases)
        return found, (
            f"Topic: no model is named {name!r}, so using the keywords "
            f"{_listed(found.keywords)}.{_did_you_mean(name)}"
        )
    elif keywords is not None:
        found = keyword_topic(phrases)
        return found, f"Topic: the keywords {_listed(found.keywords)}."
    else:
        raise FocusCrawlError(
            'Name a topic: --topic with a model or a few words, or --keywords "bird, song thrush".'
        )
    if phrases:
        return found.with_keywords(
            phrases
        ), f"Topic: {origin}, and the keywords {_listed(phrases)}."
    return found, f"Topic: {origin}."


def _listed(phrases: tuple[str, ...] | list[str]) -> str:
    shown = ", ".join(f'"{phrase}"' for phrase in phrases[:8])
    return shown if len(phrases) <= 8 else f"{shown} and {len(phrases) - 8} more"


def _did_you_mean(name: str) -> str:
    known = [
        path.stem for folder in (MODELS, _SHIPPED_MODELS) for path in folder.glob(f"*{SUFFIX}")
    ]
    close = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.75)
    return f" Did you mean the model {close[0]!r}?" if close else ""
