"""An optional sentence encoder: an ONNX model, from Hugging Face or from a folder."""

import logging
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from focuscrawl.errors import FocusCrawlError, missing_extra
from focuscrawl.inputs.textfile import exists, typed_path
from focuscrawl.text.scripts import UNSPACED

EXAMPLE = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 128

_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
_TOKENIZER_FILES = ("tokenizer.json", "onnx/tokenizer.json")
_CHARACTERS_A_TOKEN = 12  # more than any language needs; the rest is cut before tokenising
_BATCH_TOKENS = 512
_FRAME_TOKENS = 2  # that mark a text's start and end
_LEAST_BYTES_A_TOKEN = 2.5
# In a script without spaces, a token for each character is usual with any model.
_SPELT_FOREIGN = re.compile(rf"[^\W\x00-\x7f{UNSPACED}]")


class Encoder:
    def __init__(self, name_or_folder: str | Path, max_tokens: int = MAX_TOKENS) -> None:
        # Read as the libraries load; onnxruntime's own switch comes too late.
        os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        try:
            import onnxruntime
            import tokenizers
        except ImportError:
            raise missing_extra("A sentence encoder", "encoder") from None
        self.name = str(name_or_folder)
        self.max_tokens = max_tokens
        model, tokenizer = _files(self.name)
        onnxruntime.disable_telemetry_events()  # for Windows, which ignores the variable
        options = onnxruntime.SessionOptions()
        # A crawl already runs a process on each core.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer)).compile()
            self._truncation = tokenizers.Truncation(max_tokens)
            self._session = onnxruntime.InferenceSession(
                str(model), options, providers=["CPUExecutionProvider"]
            )
            self._inputs = [entry.name for entry in self._session.get_inputs()]
            self.dimensions = int(self._pool([self._token_ids("a test")]).shape[1])
        except Exception as error:  # neither library has a base class for its errors
            cause = str(error).partition("\n")[0][:200]
            raise FocusCrawlError(
                f"{self.name} is not a usable sentence encoder ({cause}). Try {EXAMPLE}."
            ) from error

    def __reduce__(self) -> tuple[type["Encoder"], tuple[str, int]]:
        return Encoder, (self.name, self.max_tokens)

    def encode(self, texts: Iterable[str]) -> NDArray[np.float32]:
        """A row of length 1 for each text, from its first `max_tokens` tokens."""
        ids = [self._token_ids(text) for text in texts]
        vectors = np.zeros((len(ids), self.dimensions), dtype=np.float32)
        # Texts of like length run together, so that little time goes on padding.
        order = sorted(range(len(ids)), key=lambda row: -len(ids[row]))
        start = 0
        while start < len(order):
            batch = order[start : start + max(_BATCH_TOKENS // len(ids[order[start]]), 1)]
            vectors[batch] = self._pool([ids[row] for row in batch])
            start += len(batch)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors

    def can_read(self, text: str) -> bool:
        """A model spells out, letter by letter, a script that it was not trained on."""
        opening = text[: self.max_tokens]
        foreign = " ".join(word for word in opening.split() if _SPELT_FOREIGN.search(word))
        if 2 * len(foreign) <= len(opening):
            return True
        tokens = len(self._token_ids(foreign)) - _FRAME_TOKENS
        return len(foreign.encode(errors="replace")) >= _LEAST_BYTES_A_TOKEN * tokens

    def _token_ids(self, text: str) -> list[int]:
        opening = text[: self.max_tokens * _CHARACTERS_A_TOKEN].encode(errors="replace").decode()
        encoding = self._tokenizer.encode(opening, padding=None, truncation=self._truncation)
        return list(encoding.ids) or [0]

    def _pool(self, batch: list[list[int]]) -> NDArray[np.float32]:
        ids = np.zeros((len(batch), max(map(len, batch))), dtype=np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)] = tokens
            mask[row, : len(tokens)] = 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        if output.ndim == 3:  # a vector for each token, rather than one for the text
            output = (output * mask[:, :, None]).sum(axis=1) / mask.sum(axis=1, keepdims=True)
        return np.asarray(output, dtype=np.float32)


def _files(name: str) -> tuple[Path, Path]:
    folder = typed_path(name)
    if exists(folder):
        found = _both(lambda file: folder / file if exists(folder / file) else None)
        if found is None:
            raise FocusCrawlError(f"{name} is not a folder with model.onnx and tokenizer.json.")
        return found
    if name.startswith((".", "~")) or folder.is_absolute() or name.count("/") != 1:
        raise FocusCrawlError(
            f"There is no encoder folder {name}. Name one, or a Hugging Face model like {EXAMPLE},"
            " or use --encoder off."
        )
    # The cache first: a model that was fetched once needs no network.
    found = _both(lambda file: _from_hub(name, file, cached=True))
    found = found or _both(lambda file: _from_hub(name, file, cached=False))
    if found is None:
        raise FocusCrawlError(f"{name} has no model.onnx and tokenizer.json. Try {EXAMPLE}.")
    return found


def _both(find: Callable[[str], Path | None]) -> tuple[Path, Path] | None:
    model = next(filter(None, map(find, _MODEL_FILES)), None)
    tokenizer = model and next(filter(None, map(find, _TOKENIZER_FILES)), None)
    return (model, tokenizer) if model and tokenizer else None


def _from_hub(name: str, file: str, cached: bool) -> Path | None:
    try:
        from huggingface_hub import errors, hf_hub_download
    except ImportError:
        raise missing_extra("A sentence encoder", "encoder") from None
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(str(hf_hub_download(name, file, local_files_only=cached)))
    except errors.RemoteEntryNotFoundError:
        return None
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise FocusCrawlError(
            f"Hugging Face has no open model {name}, and no folder has that name. Try {EXAMPLE}."
        ) from error
    except Exception as error:  # the hub passes on the errors of whichever HTTP library it uses
        if cached:
            return None
        raise FocusCrawlError(
            f"Cannot download {name} from Hugging Face ({type(error).__name__}). Check the name "
            "and the network, or name a folder with model.onnx and tokenizer.json."
        ) from error
