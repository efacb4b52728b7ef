"""Static embeddings of English text: the mean of WordLlama's vectors for its tokens.

The files are read from the wordllama package, which is never imported: it would configure
logging, and may download.
"""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from importlib.metadata import distribution
from itertools import chain

import numpy as np

from focuscrawl.topic.features import Floats

DIMENSIONS = 256
_WEIGHTS = "wordllama/weights/l2_supercat_256.safetensors"
_TOKENIZER = "wordllama/tokenizers/l2_supercat_tokenizer_config.json"


class WordVectors:
    def __init__(self) -> None:
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        package = distribution("wordllama")
        self._tokenizer = Tokenizer.from_file(str(package.locate_file(_TOKENIZER))).compile()
        self._table = load_file(str(package.locate_file(_WEIGHTS)))["embedding.weight"]

    def embed(self, texts: Sequence[str]) -> Floats:
        """A row of length 1 for each text, or of zeros for an empty one."""
        encode = self._tokenizer.encode
        plain = (text.encode(errors="replace").decode() for text in texts)
        tokens = [encode(text, add_special_tokens=False).ids for text in plain]
        found = self._table.take(list(chain.from_iterable(tokens)), axis=0).astype(np.float32)
        vectors, start = np.zeros((len(texts), DIMENSIONS), np.float32), 0
        for vector, ids in zip(vectors, tokens, strict=True):
            np.add.reduce(found[start : (start := start + len(ids))], out=vector)
        return unit(vectors)


@cache
def load_word_vectors() -> Future[WordVectors]:
    """Starts loading them, which takes 0.3 s and lets other threads run."""
    return ThreadPoolExecutor(1, "word-vectors").submit(WordVectors)


def word_vectors() -> WordVectors:
    return load_word_vectors().result()


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors))[..., None], 1e-9)
    return scaled
