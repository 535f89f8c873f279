"""Observations and actions, as arrays of a fixed shape.

The spaces hold the released operators and features, picked by name. Newer ones are left out until
a new version of the environments takes them in.
"""

from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from a3c_cov.policy.embeddings import SHIPPED_EMBEDDINGS, Embeddings
from a3c_cov.policy.features import anchors, observe
from a3c_cov.policy.layout import CURRENT_NAMES
from a3c_cov.policy.trees import ROLES, WINDOWS_PER_PLACE, TreeReader
from a3c_cov.search.actions import Action, ContinuousAction, Edit
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.episode import Episode
from a3c_cov.search.observe import LENGTHS, OPERATORS, PAIR_FEATURES, SLOT_FEATURES, STATE_FEATURES
from a3c_cov.search.operators.table import Operator
from a3c_cov.search.slots import MAX_SLOTS

Arrays: TypeAlias = dict[str, NDArray[Any]]

#: Where each released operator, batch length and feature is in the search's own arrays.
_OPERATORS = [Operator(CURRENT_NAMES.operator.index(name)) for name in OPERATORS]
_LENGTHS = [CURRENT_NAMES.length.index(length) for length in LENGTHS]
_STATE = [CURRENT_NAMES.state.index(name) for name in STATE_FEATURES]
_SLOT = [CURRENT_NAMES.slot.index(name) for name in SLOT_FEATURES]
_PAIR = [CURRENT_NAMES.pair.index(name) for name in PAIR_FEATURES]
#: The released vectors, of the kinds of node alone.
_NODE_KINDS = SHIPPED_EMBEDDINGS.with_name("node_kinds.npz")

_EDITS = (MAX_SLOTS, len(OPERATORS), len(LENGTHS))
GIVE_UP = int(np.prod(_EDITS))
#: Features are cut to this size. Only the sums over a tree node with many children reach it.
BOUND = 32.0
#: Scales an agent's numbers to a `ContinuousAction`, so that 1 is a little past 32-bit integers.
MAGNITUDE = 12.0


def encode_action(edit: Edit | None) -> int:
    """Return the discrete action for an `Edit`, or with `None` for giving up the objective."""
    if edit is None:
        return GIVE_UP
    index = edit.slot, _OPERATORS.index(edit.move), _LENGTHS.index(edit.length)
    return int(np.ravel_multi_index(index, _EDITS))


def decode_action(action: int) -> Edit | None:
    """Undo `encode_action`."""
    if action == GIVE_UP:
        return None
    slot, operator, length = map(int, np.unravel_index(action, _EDITS))
    return Edit(slot, _OPERATORS[operator], _LENGTHS[length])


class Codec:
    """Translates between an episode and an agent, for one kind of action."""

    def __init__(self, actions: str) -> None:
        if actions not in ("discrete", "continuous"):
            raise ValueError(f"actions must be 'discrete' or 'continuous', not {actions!r}")
        self.discrete = actions == "discrete"
        #: Of the discrete actions, at the step that was last observed.
        self.mask = np.zeros(GIVE_UP + 1, np.int8)
        self._embeddings = Embeddings.load(_NODE_KINDS)
        self._readers: WeakKeyDictionary[Campaign, TreeReader] = WeakKeyDictionary()
        self._shapes = {
            "state": (len(STATE_FEATURES),),
            "slots": (MAX_SLOTS, len(SLOT_FEATURES)),
            "present": (MAX_SLOTS,),
            "tree": (1 + MAX_SLOTS, WINDOWS_PER_PLACE, 3 * self._embeddings.width),
        }
        self.action_space: spaces.Space[Any]
        if self.discrete:
            self._shapes["pairs"] = (MAX_SLOTS, len(OPERATORS), len(PAIR_FEATURES))
            self.action_space = spaces.Discrete(GIVE_UP + 1)
        else:
            self._shapes["anchors"] = (MAX_SLOTS, 2)
            self.action_space = spaces.Box(-1, 1, (MAX_SLOTS,))
        self.observation_space: spaces.Space[Any] = spaces.Dict(
            {name: spaces.Box(-BOUND, BOUND, shape) for name, shape in self._shapes.items()}
        )

    def observe(self, episode: Episode) -> Arrays:
        """Return what the shipped policy sees, padded with zeros, and set `mask`."""
        seen, campaign = observe(episode), episode.campaign
        if campaign not in self._readers:
            self._readers[campaign] = TreeReader(campaign.module, self._embeddings)
        windows = np.array([self._readers[campaign].windows(place) for place in seen.places])
        parts: Arrays = {
            "state": seen.state[_STATE],
            "slots": seen.slots[:, _SLOT],
            "present": np.ones(len(seen.slots)),
            "tree": windows[..., : -len(ROLES)],
            **(
                {"pairs": seen.pairs[:, _OPERATORS][..., _PAIR]}
                if self.discrete
                else {"anchors": anchors(episode) / MAGNITUDE}
            ),
        }
        arrays = {name: np.zeros(shape, np.float32) for name, shape in self._shapes.items()}
        for name, part in parts.items():
            arrays[name][: len(part)] = part.clip(-BOUND, BOUND)
        self.mask = np.zeros_like(self.mask)
        allowed = seen.mask[:, _OPERATORS].repeat(len(LENGTHS))
        self.mask[: len(allowed)] = allowed
        self.mask[GIVE_UP] = seen.may_give_up
        return arrays

    def info(self) -> dict[str, Any]:
        """Return what goes with the last observation."""
        return {"action_mask": self.mask.copy()} if self.discrete else {}

    def action(self, episode: Episode, chosen: Any) -> Action:
        """Translate an agent's action. A masked one starts a fresh test, which always fits."""
        if not self.discrete:
            numbers = np.asarray(chosen, np.float64)
            if numbers.shape != (MAX_SLOTS,) or np.isnan(numbers).any():
                raise ValueError(f"an action is {MAX_SLOTS} numbers, not {chosen!r}")
            scaled = MAGNITUDE * numbers.clip(-1, 1)[: len(episode.state.slots)]
            return ContinuousAction(scaled.tolist())
        if chosen not in self.action_space:
            raise ValueError(f"an action is an integer from 0 to {GIVE_UP}, not {chosen!r}")
        return decode_action(int(chosen)) if self.mask[chosen] else Edit(0, Operator.RESTART)
