"""Pretrained vectors for the kinds of syntax-tree node, and for the words in names and literals."""

import functools
import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from a3c_cov.errors import InputError
from a3c_cov.policy.arrays import load_arrays, save_arrays

FORMAT = 2
WIDTH = 32
SHIPPED_EMBEDDINGS = Path(__file__).with_name("data") / "embeddings.npz"
#: Word vectors have unit length, and are stored as bytes: each number times this.
WORD_SCALE = 127
#: A longer name or literal is read only this far.
MAX_SUB_TOKENS = 5

_SUB_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\w ]")
_MAX_DIGITS = 4


@functools.lru_cache(maxsize=8192)
def sub_tokens(text: str) -> tuple[str, ...]:
    """Split a name or a literal into words, numbers and marks. Long numbers go by their length."""
    parts = _SUB_TOKEN.findall(text)[:MAX_SUB_TOKENS]
    return tuple(
        "#" * min(len(part), 11) if part.isdigit() and len(part) > _MAX_DIGITS else part.lower()
        for part in parts
    )


class Embeddings:
    """A vector for each node kind and each word.

    Kinds that it lacks share the vector of `unknown`. Words that it lacks are passed over.
    """

    def __init__(
        self,
        kinds: Sequence[str],
        vectors: NDArray[Any],
        words: Sequence[str] = (),
        word_vectors: NDArray[np.int8] | None = None,
    ) -> None:
        self.kinds, self.words = tuple(kinds), tuple(words)
        self.vectors = np.asarray(vectors, np.float32)
        if self.vectors.ndim != 2 or len(self.vectors) != len(self.kinds):
            raise ValueError(f"{len(self.kinds)} kinds, but vectors of shape {self.vectors.shape}")
        if "unknown" not in self.kinds or not np.isfinite(self.vectors).all():
            raise ValueError("the vectors must be finite, and include one for 'unknown'")
        self.width: int = self.vectors.shape[1]
        if word_vectors is None:
            word_vectors = np.zeros((0, self.width), np.int8)
        if word_vectors.shape != (len(self.words), self.width) or word_vectors.dtype != np.int8:
            raise ValueError(f"{len(self.words)} words need as many rows of {self.width} bytes")
        self.word_vectors = word_vectors
        self._rows = {kind: row for row, kind in enumerate(self.kinds)}
        self._word_rows = dict(zip(self.words, range(len(self.words)), strict=True))
        self._texts: dict[str, NDArray[np.float32]] = {}

    @property
    def digest(self) -> str:
        """Identifies the contents, so that weights can name what they were trained with."""
        data = " ".join(self.kinds).encode() + self.vectors.astype("<f4").tobytes()
        data += " ".join(self.words).encode() + self.word_vectors.tobytes()
        return hashlib.sha256(data).hexdigest()[:16]

    def of(self, kinds: Sequence[str]) -> NDArray[np.float32]:
        """Return a row for each kind."""
        unknown = self._rows["unknown"]
        return self.vectors[[self._rows.get(kind, unknown) for kind in kinds]]

    def of_text(self, text: str) -> NDArray[np.float32]:
        """Return the sum of the vectors of a text's sub-tokens, over the root of their number."""
        if (vector := self._texts.get(text)) is None:
            rows = [self._word_rows[word] for word in sub_tokens(text) if word in self._word_rows]
            total = self.word_vectors[rows].sum(axis=0, dtype=np.float32)
            vector = self._texts[text] = total / (WORD_SCALE * max(1, len(rows)) ** 0.5)
        return vector

    def randomised(self, seed: int) -> "Embeddings":
        """Return random vectors of the same spread for the same vocabulary, for ablations."""
        rng = np.random.default_rng(seed)
        vectors = rng.normal(0, self.vectors.std(), self.vectors.shape)
        words = quantised(rng.normal(size=self.word_vectors.shape))
        return Embeddings(self.kinds, vectors, self.words, words)

    def stored(self, name: str) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """Return their part of a file's header and arrays. The kinds' array is called `name`."""
        header = {"kinds": self.kinds, "words": self.words}
        return header, {name: self.vectors, "word_vectors": self.word_vectors}

    @classmethod
    def restored(
        cls, name: str, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
    ) -> "Embeddings":
        """Undo `stored`. Format 1 has no words."""
        words = header.get("words", ())
        return cls(header["kinds"], arrays[name], words, arrays.get("word_vectors"))

    def save(self, path: Path) -> None:
        """Write the embeddings file."""
        header, arrays = self.stored("vectors")
        save_arrays(Path(path), {"kind": "embeddings", "format": FORMAT, **header}, arrays)

    @classmethod
    def load(cls, path: Path = SHIPPED_EMBEDDINGS) -> "Embeddings":
        """Read an embeddings file, or raise `InputError`."""
        header, arrays = load_arrays(Path(path), {"embeddings": FORMAT})
        try:
            return cls.restored("vectors", header, arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: damaged embeddings ({error})") from error


def quantised(vectors: NDArray[Any]) -> NDArray[np.int8]:
    """Return word vectors as they are stored: of unit length, in bytes."""
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(np.round(unit * WORD_SCALE), np.int8)
