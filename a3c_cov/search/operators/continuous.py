"""Continuous actions: one number for each slot.

A numeric slot takes the value at that point of the scale in `gaussian`. Its sign sets
a flag, and its size picks an option. Any other slot is drawn anew if its number is above `REDRAW`.
"""

from collections.abc import Sequence

from a3c_cov.model.types import Bool, Choice
from a3c_cov.model.values import Path, Test, replaced
from a3c_cov.search.operators.context import SearchState
from a3c_cov.search.operators.gaussian import from_scale
from a3c_cov.search.operators.mutator import InputMutator
from a3c_cov.search.operators.table import Operator
from a3c_cov.search.slots import SlotKind

REDRAW = 0.5


def decode_test(mutator: InputMutator, state: SearchState, numbers: Sequence[float]) -> Test:
    """Return the test that an action's numbers stand for."""
    whole, *slots = state.slots
    test: Test = state.test
    if not test or numbers[0] > 2 * REDRAW:
        return next(mutator.values(state, whole, Operator.RESTART), test)
    redrawn: list[Path] = []
    for slot, number in sorted(zip(slots, numbers[1:], strict=False), key=lambda p: p[0].path):
        if any(slot.path[: len(path)] == path for path in redrawn):
            continue
        if slot.kind in (SlotKind.INT, SlotKind.FLOAT):
            value = from_scale(slot.type, number)
        elif isinstance(slot.type, Bool):
            value = bool(number > 0)
        elif isinstance(slot.type, Choice):
            value = round(4 * float(number)) % len(slot.type.options)
        elif number > REDRAW and slot.kind is not SlotKind.ARGUMENTS:
            value = mutator.context(state, slot).generator.value(slot.type)
            redrawn.append(slot.path)
        else:
            continue
        test = replaced(test, slot.path, value)
    return test
