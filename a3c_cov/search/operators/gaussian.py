"""Numbers drawn from a Gaussian on a signed logarithmic scale, which a policy may supply."""

import math

from a3c_cov.model.types import Type, Value
from a3c_cov.search.blocking_branch import is_number, signed_log
from a3c_cov.search.generation.numbers import fit_number
from a3c_cov.search.operators.context import Context, SearchState, Values
from a3c_cov.search.slots import InputNode

#: A point on the scale is a number's signed logarithm over `SCALE`, and at most `LIMIT` in size.
SCALE, LIMIT = 2.0, 25.0
#: The deviation around the current value, where the policy gives none.
_DEVIATION = 0.5
#: A draw this near the target, plus this share of its size, is the target exactly.
_SNAP, _SNAP_SHARE = 0.15, 0.05
_DRAWS = 256


def to_scale(number: int | float) -> float:
    """Return a number's point on the scale."""
    return max(-LIMIT, min(signed_log(number) / SCALE, LIMIT))


def from_scale(kind: Type, point: float) -> Value:
    """Return the value of a numeric type at a point on the scale."""
    return fit_number(kind, math.copysign(math.expm1(min(abs(point) * SCALE, 700)), point))


def target_of(state: SearchState, slot: InputNode) -> int | float:
    """Return the value that should satisfy the condition: by the slope, or else an operand."""
    blocker, slope = state.blocker, state.memory(slot).slope
    shortfalls = blocker.shortfalls() if slope and is_number(slot.value) else []
    if slope and shortfalls and is_number(shortfalls[0]):
        target: float = slot.value + shortfalls[0] / slope
        if is_number(target):
            return target
    wanted = [(seen != slot.value, other) for seen, other in blocker.swaps if is_number(other)]
    return min(wanted, key=lambda pair: pair[0])[1] if wanted else 0


def gaussian(context: Context, slot: InputNode) -> Values:
    """Numbers from the policy's Gaussian for this slot."""
    state, rng = context.state, context.rng
    mean, deviation = state.gaussian(slot) if state.gaussian else (to_scale(slot.value), _DEVIATION)
    target = target_of(state, slot)
    centre = to_scale(target)
    reach = _SNAP + _SNAP_SHARE * abs(centre)
    for _ in range(_DRAWS):
        point = rng.gauss(mean, deviation)
        if abs(point - centre) < reach:
            reach = 0.0
            yield fit_number(slot.type, target)
        else:
            yield from_scale(slot.type, point)
