"""The heads that choose how a value is made: its kind, a number's style, a string's format.

A tree convolution reads the windows at the value's uses. Each option is then scored from that, from
what the option is, and from the weight that the rules give it. The score corrects the rules' logit,
so a model with no training draws as the rules do.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from a3c_cov.model import types
from a3c_cov.model.types import Type
from a3c_cov.policy.embeddings import Embeddings
from a3c_cov.policy.features import Floats
from a3c_cov.policy.network import NUMPY, Array, Layers, Ops
from a3c_cov.policy.trees import ROLES, TreeReader
from a3c_cov.search.generation.options import OPTIONS, option_names

WINDOWS, FILTERS, HIDDEN = 12, 48, 64
#: No option becomes rarer or commoner than the rules have it by more than e to this power.
MAX_CORRECTION = 2.5

_TYPES = (types.Int, types.Float, types.Bool, types.Text, types.Bytes, types.Choice, types.Seq)
#: What is known of an option besides its name.
OPTION_FEATURES = (
    *(f"of_{kind.__name__.lower()}" for kind in (*_TYPES, types.Union)),
    *("in_c", "has_samples", "unsigned", "narrow", "textual", "not_empty"),
    *("rules_share", "rules_log_share", "rules_best", "first", "last"),
)


class Option(NamedTuple):
    """One way to make a value, as the model is told of it."""

    name: str
    #: Words for it, such as a constant's text or a class's name.
    label: str
    features: Sequence[float]


def describe_options(kind: Type, language: str) -> list[Option]:
    """Describe the options of a type."""
    names = option_names(kind)
    labels, weights = [""] * len(names), [1.0] * len(names)
    if isinstance(kind, types.Union):
        labels, weights = [*kind.labels] or labels, kind.weights or weights
    elif isinstance(kind, types.Choice):
        labels = [str(x) if isinstance(x, str | tuple) else "" for x in kind.options]
        labels = [label.strip("(',)") for label in labels]
    low, high = (kind.low, kind.high) if isinstance(kind, types.Int) else (None, None)
    shared = (
        *(isinstance(kind, each) for each in (*_TYPES, types.Union)),
        language == "c",
        bool(kind.samples),
        low is not None and low >= 0,
        low is not None and high is not None and high - low < 256,
        isinstance(kind, types.Bytes) and kind.textual,
        isinstance(kind, types.Text | types.Bytes | types.Seq) and kind.min_len > 0,
    )
    total, best, options = sum(weights) or 1.0, max(weights, default=0.0), []
    for index, (name, label, weight) in enumerate(zip(names, labels, weights, strict=True)):
        share = weight / total
        rules = share, math.log(share + 0.002) / 3, weight == best
        options.append(Option(name, label, (*shared, *rules, not index, index == len(names) - 1)))
    return options


def input_names(width: int) -> dict[str, list[str]]:
    """Return the names of the rows of the layers that take inputs. Stored rows go by them."""
    return {
        "convolution": [*map(str, range(3 * width)), *ROLES],
        "option": [*(f"is_{name}" for name in OPTIONS), *OPTION_FEATURES, *map(str, range(width))],
    }


def option_inputs(options: Sequence[Option], embeddings: Embeddings) -> Floats:
    """Return a row for each option: its name one-hot, its features, and its label's words."""
    rows = np.zeros((len(options), len(OPTIONS) + len(OPTION_FEATURES) + embeddings.width), "f4")
    for row, (name, label, features) in zip(rows, options, strict=True):
        row[OPTIONS.index(name)] = 1
        row[len(OPTIONS) : -embeddings.width] = features
        if label:
            row[-embeddings.width :] = embeddings.of_text(label)
    return rows


def encode_place(ops: Ops, layers: Layers, windows: Array) -> Array:
    """Convolve the windows at a value's uses."""
    pooled = ops.pool(ops.relu(ops.dot(windows, layers["convolution"]) + layers["bias"]))
    return ops.dot(pooled, layers["place"])


def encode_options(ops: Ops, layers: Layers, inputs: Array) -> Array:
    """Encode the rows of `option_inputs`."""
    return ops.dot(inputs, layers["option"])


def corrections(ops: Ops, layers: Layers, place: Array, options: Array) -> Array:
    """Return what is added to the rules' logit of each option."""
    place = place[..., None, :]
    hidden = ops.join([ops.relu(place + options), ops.tanh(place) * options])
    return MAX_CORRECTION * ops.tanh(ops.dot(hidden, layers["out"])[..., 0] / MAX_CORRECTION)


@dataclass(frozen=True, eq=False)
class ValueModel:
    """The layers, which suit only the embeddings that they were trained with."""

    layers: Mapping[str, Floats]

    @classmethod
    def fresh(cls, width: int, seed: int) -> "ValueModel":
        """Return a model that changes nothing, for embeddings of some width."""
        rng = np.random.default_rng(abs(seed))
        layers = {
            name: rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32)
            for name, shape in _shapes(width).items()
        }
        layers["bias"][:] = layers["out"][:] = 0
        return cls(layers)

    def stored(self, width: int) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """Return its part of a file's header and arrays."""
        arrays = {f"values/{name}": layer for name, layer in self.layers.items()}
        return {"values": input_names(width)}, arrays

    @classmethod
    def restored(
        cls, width: int, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
    ) -> "ValueModel | None":
        """Undo `stored`, if the file has a model. A new input gets zeros, and so has no effect."""
        if "values" not in header:
            return None
        layers = {name: np.asarray(arrays[f"values/{name}"], np.float32) for name in _shapes(width)}
        for name, wanted in input_names(width).items():
            rows = dict(zip(header["values"][name], layers[name], strict=True))
            zeros = np.zeros(layers[name].shape[1:], np.float32)
            layers[name] = np.array([rows.get(row, zeros) for row in wanted])
        for name, shape in _shapes(width).items():
            if layers[name].shape != shape or not np.isfinite(layers[name]).all():
                raise ValueError(f"the value model's layer {name!r} is not as it was saved")
        return cls(layers)


def _shapes(width: int) -> dict[str, tuple[int, ...]]:
    inputs = input_names(width)
    return {
        "convolution": (len(inputs["convolution"]), FILTERS),
        "bias": (FILTERS,),
        "place": (FILTERS, HIDDEN),
        "option": (len(inputs["option"]), HIDDEN),
        "out": (2 * HIDDEN, 1),
    }


class LearnedPrior:
    """A `ValuePrior` for one module. It works out each factor when it is first asked for."""

    def __init__(self, model: ValueModel, reader: TreeReader) -> None:
        self._layers, self._reader = model.layers, reader
        self._places: dict[tuple[int, str], Floats] = {}
        self._options: dict[Type, Floats] = {}
        self._factors: dict[tuple[int, str, Type], list[float]] = {}

    def factors(self, function: int, name: str, kind: Type) -> Sequence[float]:
        """Return a factor for each option."""
        if (found := self._factors.get((function, name, kind))) is None:
            layers, reader = self._layers, self._reader
            if (function, name) not in self._places:
                windows = reader.windows((function, name, 0), WINDOWS)
                self._places[function, name] = encode_place(NUMPY, layers, windows)
            if kind not in self._options:
                options = describe_options(kind, reader.module.language)
                inputs = option_inputs(options, reader.embeddings)
                self._options[kind] = encode_options(NUMPY, layers, inputs)
            logits = corrections(NUMPY, layers, self._places[function, name], self._options[kind])
            found = self._factors[function, name, kind] = np.exp(logits).tolist()
        return found

    def drawn(
        self, function: int, name: str, kind: Type, weights: Sequence[float], index: int
    ) -> None:
        """It learns nothing during a search."""
