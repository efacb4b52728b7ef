"""The model file: plain data that runs no code when it is read.

`joblib.dump` writes a flat dictionary of the versions, a checksum and the topic as JSON text.
Even without globals a pickle can exhaust memory or the stack, so ours is kept to a handful of
instructions, which are checked before it is unpickled. Later formats must keep this envelope.
"""

import base64
import io
import json
import pickle
import pickletools
import zlib
from dataclasses import replace
from itertools import islice, product
from pathlib import Path
from typing import Any, NoReturn

from focuscrawl.errors import FocusCrawlError
from focuscrawl.files import replacing
from focuscrawl.inputs.textfile import MEGABYTE, read_bytes
from focuscrawl.text.analyser import ANALYSER_VERSION
from focuscrawl.text.stemming import former_term
from focuscrawl.topic.features import BODY, OPENING, TITLE, hashed
from focuscrawl.topic.model import TopicModel, pack_table

FORMAT = "focuscrawl topic"
FORMAT_VERSION = 2
LIMIT = 128 * MEGABYTE

_MOST_INSTRUCTIONS = 100
_INSTRUCTIONS = {
    *("PROTO", "FRAME", "MEMOIZE", "BINGET", "MARK", "EMPTY_DICT", "SETITEM", "SETITEMS", "STOP"),
    *("SHORT_BINUNICODE", "BINUNICODE", "BININT", "BININT1", "BININT2", "LONG1"),
}


def save_model(topic: TopicModel, path: Path | str) -> None:
    content = topic_to_bytes(topic)
    with replacing(Path(path)) as scratch:
        scratch.write_bytes(content)


def load_model(path: Path | str) -> TopicModel:
    return topic_from_bytes(read_bytes(path, LIMIT), source=str(path))


def topic_to_bytes(topic: TopicModel) -> bytes:
    import joblib

    text = json.dumps(topic.to_data(), separators=(",", ":"), allow_nan=False, default=_pack)
    envelope = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "analyser_version": ANALYSER_VERSION,
        "crc32": zlib.crc32(text.encode()),
        "topic": text,
    }
    buffer = io.BytesIO()
    joblib.dump(envelope, buffer, protocol=4)
    return buffer.getvalue()


def topic_from_bytes(content: bytes, source: str = "The stored topic") -> TopicModel:
    """`source` names the content in messages."""
    if FORMAT.encode() not in content[:100]:
        raise FocusCrawlError(
            f"{source} is not a focuscrawl model. Make one with `focuscrawl train`."
        )
    damaged = FocusCrawlError(f"{source} is damaged. Copy it again, or train it again.")
    try:
        envelope = _unpickle(content)
        newer = (
            envelope["format_version"] > FORMAT_VERSION
            or envelope["analyser_version"] > ANALYSER_VERSION
        )
        if not newer:
            if zlib.crc32(envelope["topic"].encode()) != envelope["crc32"]:
                raise damaged
            topic = TopicModel.from_data(json.loads(envelope["topic"], object_hook=_unpack))
            return _with_whole_acronyms(topic) if envelope["analyser_version"] == 1 else topic
    except Exception as error:  # damaged pickles and data fail in every way there is
        raise damaged from error
    raise FocusCrawlError(f"{source} was made by a newer focuscrawl. Upgrade to use it.")


def _with_whole_acronyms(topic: TopicModel) -> TopicModel:
    """Analyser 1 stemmed some acronyms. Their new terms get the weights of the old ones."""
    languages = sorted({sample.language for sample in topic.samples})
    moves = [
        (hashed(word) + offset, hashed(old) + offset)
        for word, language in product(topic.words, languages)
        if (old := former_term(word, language)) not in ("", word)
        for offset in (BODY, OPENING, TITLE)
    ]
    if not moves:
        return topic
    weights, rarity = topic.weights.copy(), topic.rarity.copy()
    for new_id, old_id in moves:
        if not weights[new_id]:
            weights[new_id], rarity[new_id] = weights[old_id], rarity[old_id]
    return replace(topic, table=pack_table(weights, rarity, topic.unseen_rarity))


class _NoGlobals(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"{module}.{name} is not plain data")


def _unpickle(content: bytes) -> Any:
    names = [op.name for op, _, _ in islice(pickletools.genops(content), _MOST_INSTRUCTIONS)]
    if names[-1] != "STOP" or not _INSTRUCTIONS.issuperset(names):
        raise pickle.UnpicklingError("more than a flat dictionary")
    return _NoGlobals(io.BytesIO(content)).load()


def _pack(value: bytes) -> dict[str, str]:
    return {"$bytes": base64.b64encode(value).decode()}


def _unpack(value: dict[str, Any]) -> dict[str, Any] | bytes:
    return base64.b64decode(value["$bytes"]) if "$bytes" in value else value
