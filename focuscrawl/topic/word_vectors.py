"""Static embeddings of English text: the mean of WordLlama's vectors for its tokens.

The files are read from the wordllama package, which is never imported: it would configure
logging, and may download.
"""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution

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
        vectors = np.zeros((len(texts), DIMENSIONS), np.float32)
        for row, text in enumerate(texts):
            plain = text.encode(errors="replace").decode()
            ids = self._tokenizer.encode(plain, add_special_tokens=False).ids
            self._table[ids].sum(axis=0, dtype=np.float32, out=vectors[row])
        return unit(vectors)


word_vectors = cache(WordVectors)


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled
