"""The network, written once over the few operations that NumPy and TensorFlow both supply.

Every function takes any leading batch dimensions: none when acting, and two when learning.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from a3c_cov.policy.layout import CURRENT_NAMES, HIDDEN, NetworkConfig

Array: TypeAlias = Any
Layers: TypeAlias = Mapping[str, Array]

OPERATORS = len(CURRENT_NAMES.operator)
#: The features of a slot and an operator, then the rules' score: see `NetworkConfig`.
PAIR_INPUTS = len(CURRENT_NAMES.pair) + 1
CHOICES = len(CURRENT_NAMES.choice)
#: A candidate's own features, those of its slot and operator, its operator, one-hot, and last the
#: choices that were made in drawing it.
CANDIDATE_INPUTS = len(CURRENT_NAMES.candidate) + PAIR_INPUTS + OPERATORS + CHOICES
#: Objectives and candidates are sampled in proportion to this power of their predicted gain.
GAIN_EXPONENT = 4
#: Edits are sampled in proportion to this power of theirs, which leaves the candidates varied.
EDIT_EXPONENT = 2
#: What `rate_solver` gives before any learning, so that the solver is never worth its cost.
UNTRAINED_SOLVER = (-20.0, 4.0)


class Ops(NamedTuple):
    """An array namespace."""

    #: `[..., n] x [n, m] -> [..., m]`
    dot: Callable[[Array, Array], Array]
    tanh: Callable[[Array], Array]
    relu: Callable[[Array], Array]
    #: Along the last axis.
    join: Callable[[list[Array]], Array]
    #: Along the last axis but one.
    pool: Callable[[Array], Array]
    #: `[..., s, m, k] x [..., k] -> [..., s, m]`
    weigh: Callable[[Array, Array], Array]


NUMPY = Ops(
    dot=np.dot,
    tanh=np.tanh,
    relu=lambda x: np.maximum(x, 0),
    join=lambda parts: np.concatenate(parts, axis=-1),
    pool=lambda x: np.maximum.reduce(x, axis=-2),
    weigh=lambda x, weights: x.reshape(-1, len(weights)).dot(weights).reshape(x.shape[:-1]),
)


class Encodings(NamedTuple):
    """An observation, encoded, beside the inputs that also reach the heads directly."""

    slot_inputs: Array
    slots: Array
    state_inputs: Array
    state: Array


class Heads(NamedTuple):
    """The network's outputs. Logits are not masked."""

    #: `[slot, operator]`
    edits: Array
    #: The log-odds of giving up, against all edits together.
    give_up: Array
    #: `[slot, length]`; the chosen operator adds its row of the layer `out/length`.
    lengths: Array
    #: `[slot, 4]`: see `gaussian`.
    row: Array
    value: Array
    #: Each slot's encoding joined with the state's, for `rate_candidates`.
    slots: Array
    #: The weight of each of `CHOICE_FEATURES` in the logit of a way to make a value.
    choices: Array
    #: The logarithm of the expected gain, for a unit of work, of an edit whose logit is 0.
    rate: Array


def edit_index(slot: int, operator: int = 0) -> int:
    """Return an edit's place in the flattened logits. Giving up follows the last slot."""
    return slot * OPERATORS + operator


def _dense(ops: Ops, layers: Layers, name: str, inputs: Array) -> Array:
    return ops.dot(inputs, layers[name]) + layers[name + "/bias"]


def read_out(ops: Ops, layers: Layers, config: NetworkConfig, windows: Array) -> Array:
    """Convolve the windows at a place, and keep each feature's maximum."""
    pooled = ops.pool(ops.tanh(_dense(ops, layers, "convolution", windows)))
    return pooled if config.tree else pooled * 0


def encode(
    ops: Ops, layers: Layers, state: Array, slots: Array, present: Array, readouts: Array
) -> Encodings:
    """Encode each slot with its uses, and the state with the condition and the slots.

    `present` is 1 for a slot and 0 for padding.
    """
    slot_inputs = ops.join([slots, readouts[..., 1:, :]])
    slot_codes = ops.relu(_dense(ops, layers, "slot", slot_inputs))
    state_inputs = ops.join([state, readouts[..., 0, :]])
    inputs = ops.join([state_inputs, ops.pool(slot_codes * present)])
    return Encodings(
        slot_inputs, slot_codes, state_inputs, ops.relu(_dense(ops, layers, "trunk", inputs))
    )


def recur(ops: Ops, layers: Layers, config: NetworkConfig, inputs: Array, memory: Array) -> Array:
    """Take one LSTM step. `memory` is the output, then the cell."""
    if not config.lstm:
        return memory
    raw = ops.tanh(_dense(ops, layers, "lstm", ops.join([inputs, memory[..., :HIDDEN]])))
    gates = raw[..., HIDDEN:] * 0.5 + 0.5  # a sigmoid, of twice its input
    kept = gates[..., :HIDDEN] * memory[..., HIDDEN:]
    cell = kept + gates[..., HIDDEN : 2 * HIDDEN] * raw[..., :HIDDEN]
    return ops.join([gates[..., 2 * HIDDEN :] * ops.tanh(cell), cell])


def decide(ops: Ops, layers: Layers, codes: Encodings, memory: Array, pairs: Array) -> Heads:
    """Apply the heads."""
    trunk = codes.state + memory[..., :HIDDEN]
    slots = ops.relu(codes.slots + _dense(ops, layers, "context", trunk)[..., None, :])
    each = _dense(ops, layers, "out/slot", ops.join([slots, codes.slot_inputs]))
    whole = _dense(ops, layers, "out/trunk", ops.join([trunk, codes.state_inputs]))
    discrete = OPERATORS + len(CURRENT_NAMES.length)
    logits = each[..., :discrete] + whole[..., None, :discrete]
    edits = logits[..., :OPERATORS] + ops.weigh(pairs, whole[..., discrete:-2])
    give_up = whole[..., -2] - 1.5  # before any learning, at about one step in five
    lengths, row = logits[..., OPERATORS:], each[..., discrete:]
    making = _dense(ops, layers, "out/choice", trunk)
    choices, rate = 1.5 * ops.tanh(making[..., :-1]), making[..., -1] - 4
    return Heads(edits, give_up, lengths, row, whole[..., -1], slots, choices, rate)


def gaussian(ops: Ops, row: Array, anchors: Array) -> tuple[Array, Array]:
    """Return each slot's mean and log deviation. The mean adds a share of each of two anchors."""
    anchored = (
        ops.tanh(row[..., 2] + 0.5) * anchors[..., 0] + ops.tanh(row[..., 3]) * anchors[..., 1]
    )
    return row[..., 0] + anchored, 3 * ops.tanh(row[..., 1] / 3 + 0.35) - 1


def rate_objectives(ops: Ops, layers: Layers, objectives: Array, readouts: Array) -> Array:
    """Return the logarithm of each objective's expected gain for a unit of work."""
    hidden = ops.relu(_dense(ops, layers, "aim", ops.join([objectives, readouts])))
    return _dense(ops, layers, "out/aim", hidden)[..., 0]


def rate_solver(ops: Ops, layers: Layers, inputs: Array) -> tuple[Array, Array]:
    """Return the log-odds that a round of the solver gains, and the logarithm of its work in ms."""
    outputs = _dense(ops, layers, "out/solver", inputs) + UNTRAINED_SOLVER
    return outputs[..., 0], outputs[..., 1]


def rate_candidates(
    ops: Ops, layers: Layers, candidates: Array, slots: Array
) -> tuple[Array, Array]:
    """Return the logarithm of each candidate's expected gain, and a bonus logit.

    `slots` has the row of `Heads.slots` for each candidate. The bonus is learned from the return.
    """
    hidden = ops.relu(_dense(ops, layers, "offer", ops.join([candidates, slots])))
    outputs = _dense(ops, layers, "out/offer", ops.join([hidden, candidates]))
    return outputs[..., 0] - 2, outputs[..., 1]  # a gain of about 1/7, before any learning
