"""The name of every row and column of the network's layers.

Stored weights are matched to the running code by these names, so operators and features can be
added, removed and reordered without retraining. Renaming one discards what was learned about it.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from a3c_cov.policy.candidate_features import CANDIDATE_FEATURES
from a3c_cov.policy.choices import CHOICE_FEATURES
from a3c_cov.policy.embeddings import WIDTH
from a3c_cov.policy.evidence import OBJECTIVE_EVIDENCE, PAIR_EVIDENCE, SLOT_EVIDENCE
from a3c_cov.policy.features import (
    OBJECTIVE_FEATURES,
    PAIR_FEATURES,
    SLOT_FEATURES,
    STATE_FEATURES,
    Floats,
)
from a3c_cov.policy.solver_features import SOLVER_FEATURES
from a3c_cov.policy.trees import ROLES
from a3c_cov.search import observe
from a3c_cov.search.budget import BATCH_LENGTHS
from a3c_cov.search.operators.table import Operator

#: The width of the hidden layers, and of the tree convolution's output.
HIDDEN, READOUT = 48, 16

#: A group and a name for each index, such as `("operator", "havoc")`.
Axis: TypeAlias = list[tuple[str, str | int]]


@dataclass(frozen=True)
class NetworkConfig:
    """The parts that a network has. Ablations switch them off."""

    tree: bool = True
    lstm: bool = True
    embedding: int = WIDTH
    offers: bool = True
    #: The LSTM runs across a function's whole search, and does not start again with each objective.
    whole_search: bool = True
    #: The score of the hand-written rules is an input. Otherwise that input is 0.
    reads_rules: bool = False


class NetworkNames(NamedTuple):
    """The network's actions and input features, each in the order of its array."""

    operator: Sequence[str]
    length: Sequence[int]
    objective: Sequence[str]
    state: Sequence[str]
    slot: Sequence[str]
    pair: Sequence[str]
    candidate: Sequence[str]
    role: Sequence[str] = ()
    choice: Sequence[str] = ()
    solver: Sequence[str] = ()


CURRENT_NAMES = NetworkNames(
    [operator.stored_name for operator in Operator],
    BATCH_LENGTHS,
    OBJECTIVE_FEATURES + OBJECTIVE_EVIDENCE,
    STATE_FEATURES + OBJECTIVE_EVIDENCE,
    SLOT_FEATURES + SLOT_EVIDENCE,
    PAIR_FEATURES + PAIR_EVIDENCE,
    CANDIDATE_FEATURES,
    ROLES,
    choice=CHOICE_FEATURES,
    solver=SOLVER_FEATURES,
)
FORMAT_2_NAMES = NetworkNames(
    observe.OPERATORS,
    observe.LENGTHS,
    observe.AIM_FEATURES,
    observe.STATE_FEATURES,
    observe.SLOT_FEATURES,
    observe.PAIR_FEATURES,
    observe.OFFER_FEATURES,
)


class WeightLayout:
    """How the layers of one network lie in its flat vector of weights."""

    def __init__(self, config: NetworkConfig, names: NetworkNames) -> None:
        self.axes = _axes(config, names)
        self.shapes = {name: tuple(map(len, axes)) for name, axes in self.axes.items()}

    def split(self, vector: Floats) -> dict[str, Floats]:
        """Return each layer as a view of the vector. Raise `ValueError` if its size is wrong."""
        ends = np.cumsum([math.prod(shape) for shape in self.shapes.values()])
        parts = zip(self.shapes.items(), np.split(vector, ends[:-1]), strict=True)
        return {name: part.reshape(shape) for (name, shape), part in parts}

    def convert(self, vector: Floats, source: "WeightLayout", average: bool = True) -> Floats:
        """Rearrange a vector that is laid out as `source`, dropping the names that are gone.

        A new feature or layer gets zeros, so it changes no output. With `average`, a new action
        gets the mean of the others' weights: logits have no fixed origin, so 0 is not neutral.
        """
        layers = source.split(vector)
        for name, axes in self.axes.items():
            if name not in layers:
                layers[name] = np.zeros(self.shapes[name], np.float32)
                continue
            for dimension, (old, new) in enumerate(zip(source.axes[name], axes, strict=True)):
                if old != new:
                    rows = _select(layers[name].swapaxes(0, dimension), old, new, average)
                    layers[name] = rows.swapaxes(0, dimension)
        return np.concatenate([layers[name] for name in self.axes], axis=None, dtype=np.float32)


@functools.cache
def current_layout(config: NetworkConfig) -> WeightLayout:
    """Return the layout for the operators and features of the running code."""
    return WeightLayout(config, CURRENT_NAMES)


def _select(rows: Floats, old: Axis, new: Axis, average: bool) -> Floats:
    known = dict(zip(old, rows, strict=True))
    result = np.zeros((len(new), *rows.shape[1:]), np.float32)
    for index, label in enumerate(new):
        if label in known:
            result[index] = known[label]
        elif average and label[0] in ("operator", "length"):
            result[index] = rows[[group == label[0] for group, _ in old]].mean(axis=0)
    return result


def _axes(config: NetworkConfig, names: NetworkNames) -> dict[str, tuple[Axis, ...]]:
    """Label each layer's inputs and outputs, in the order in which `network` joins them."""

    def named(group: str) -> Axis:
        return [(group, name) for name in getattr(names, group)]

    def units(count: int, group: str = "hidden") -> Axis:
        return [(group, index) for index in range(count)]

    hidden, readout = units(HIDDEN), units(READOUT, "tree")
    slot, state = named("slot") + readout, named("state") + readout
    pair, logits = named("pair") + units(1, "rules"), named("operator") + named("length")
    dense = {
        "convolution": (units(3 * config.embedding) + named("role"), readout),
        "slot": (slot, hidden),
        "trunk": (state + hidden, hidden),
        "lstm": (units(2 * HIDDEN), units(4 * HIDDEN)),
        "context": (hidden, hidden),
        "aim": (named("objective") + readout, hidden),
        "out/aim": (hidden, units(1, "rate")),
        "out/slot": (hidden + slot, logits + units(4, "gaussian")),
        "out/trunk": (hidden + state, logits + pair + units(1, "give_up") + units(1, "value")),
    }
    if config.offers:
        candidate = named("candidate") + pair + named("operator") + named("choice")
        dense["offer"] = (candidate + hidden, units(2 * HIDDEN))
        dense["out/offer"] = (units(2 * HIDDEN) + candidate, units(2, "rating"))
    if names.choice:
        dense["out/choice"] = (hidden, named("choice") + units(1, "rate"))
    if names.solver:
        dense["out/solver"] = (named("objective") + named("solver"), units(2, "solver"))
    biases = {f"{name}/bias": axes[1:] for name, axes in dense.items()}
    return {**dense, **biases, "out/length": (named("operator"), named("length"))}
