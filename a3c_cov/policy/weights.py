"""A network's weights as one vector, and the files that hold them."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from a3c_cov.errors import InputError
from a3c_cov.policy.arrays import load_arrays, save_arrays
from a3c_cov.policy.embeddings import Embeddings
from a3c_cov.policy.features import Floats
from a3c_cov.policy.layout import (
    CURRENT_NAMES,
    FORMAT_2_NAMES,
    NetworkConfig,
    NetworkNames,
    WeightLayout,
    current_layout,
)
from a3c_cov.policy.rules import write_rules
from a3c_cov.policy.value_model import ValueModel

#: The newest version of each kind of file that holds weights.
FORMATS = {"weights": 3, "checkpoint": 3}
SHIPPED_WEIGHTS = Path(__file__).with_name("data") / "weights.npz"


def stored_layout(header: Mapping[str, Any]) -> WeightLayout:
    """Return the layout that the vectors in a file of weights or a checkpoint were saved in."""
    names = FORMAT_2_NAMES if header["format"] == 2 else NetworkNames(**header["names"])
    return WeightLayout(_stored_config(header), names)


def _stored_config(header: Mapping[str, Any]) -> NetworkConfig:
    """A file that does not name these parts has them as the first release did."""
    return NetworkConfig(**{"whole_search": False, "reads_rules": True, **header["design"]})


@dataclass(frozen=True, eq=False)
class Weights:
    """A network's configuration, embeddings and parameters."""

    config: NetworkConfig
    embeddings: Embeddings
    vector: Floats
    #: The head that acts: "discrete" or "continuous".
    actions: str = "discrete"
    #: The heads that choose how a value is made. Without them, the rules' weights do.
    values: ValueModel | None = None

    @classmethod
    def fresh(
        cls, embeddings: Embeddings, seed: int, config: NetworkConfig | None = None
    ) -> "Weights":
        """Return untrained weights, under which every action that fits is equally likely."""
        config = dataclasses.replace(config or NetworkConfig(), embedding=embeddings.width)
        rng = np.random.default_rng(abs(seed))
        parts = [
            np.zeros(shape)
            if len(shape) == 1 or name.startswith("out/")
            else rng.normal(0, shape[0] ** -0.5, shape)
            for name, shape in current_layout(config).shapes.items()
        ]
        return cls(config, embeddings, np.concatenate(parts, axis=None).astype(np.float32))

    def following_rules(self) -> "Weights":
        """Return fresh weights that start from the scores of the hand-written rules."""
        weights = self.with_vector(self.vector.copy())
        write_rules(weights.layers())
        return weights

    def layers(self) -> dict[str, Floats]:
        """Return each layer, as a view of the vector."""
        return current_layout(self.config).split(self.vector)

    def with_vector(self, vector: Floats) -> "Weights":
        """Return the same network with other values."""
        return dataclasses.replace(self, vector=vector)

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """Return the header and arrays of a file. It carries its embeddings, so it stands alone."""
        vocabulary, vectors = self.embeddings.stored("embeddings")
        header = {
            "design": dataclasses.asdict(self.config),
            "actions": self.actions,
            "embeddings": self.embeddings.digest,
            "names": CURRENT_NAMES._asdict(),
            **vocabulary,
        }
        layers = {f"layers/{name}": layer for name, layer in self.layers().items()}
        names, values = self.values.stored(self.config.embedding) if self.values else ({}, {})
        return header | names, {**layers, **vectors, **values}

    @classmethod
    def restored(
        cls, path: Path, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
    ) -> "Weights":
        """Undo `stored` for what was read from `path`, matching rows and columns by name."""
        try:
            config, layout = _stored_config(header), stored_layout(header)
            embeddings = Embeddings.restored("embeddings", header, arrays)
            parts = [arrays[f"layers/{name}"].reshape(to) for name, to in layout.shapes.items()]
            vector = current_layout(config).convert(np.concatenate(parts, axis=None), layout)
            if not np.isfinite(vector).all() or embeddings.digest != header["embeddings"]:
                raise ValueError("its numbers are not those that were saved")
            values = ValueModel.restored(config.embedding, header, arrays)
            return cls(config, embeddings, vector, str(header["actions"]), values)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: damaged weights ({error})") from error

    def save(self, path: Path) -> None:
        """Write a weights file."""
        header, arrays = self.stored()
        save_arrays(path, {"kind": "weights", "format": FORMATS["weights"], **header}, arrays)

    @classmethod
    def load(cls, path: Path = SHIPPED_WEIGHTS) -> "Weights":
        """Read a weights file or a checkpoint, or raise `InputError`."""
        return cls.restored(path, *load_arrays(path, FORMATS))
