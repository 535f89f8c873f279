"""The table of operators. To add one, write its function and append a row to `Operator`."""

from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from a3c_cov.model.types import Record, Seq, Type, Union, Value
from a3c_cov.model.values import Path, replaced, value_at
from a3c_cov.search.generation.generator import ValueGenerator
from a3c_cov.search.generation.strings import fit_text
from a3c_cov.search.operators import (
    buffers,
    calls,
    containers,
    floats,
    gaussian,
    general,
    integers,
    joint,
    text,
)
from a3c_cov.search.operators.context import Context, OperatorFn, SearchState, Values
from a3c_cov.search.rng import choice, randbelow
from a3c_cov.search.slots import InputNode, SlotKind, slot_kind

TEST, ARGUMENTS, INT, FLOAT, FLAG, TEXT, BYTES, SEQ, RECORD, UNION, REF = SlotKind
_COMPOUND = (ARGUMENTS, SEQ, RECORD, UNION)
_SCALAR = (INT, FLOAT, TEXT, BYTES)


class OperatorRow(NamedTuple):
    """All that the search knows of one operator."""

    #: Its function for each kind of slot that it fits.
    functions: Mapping[SlotKind, OperatorFn]
    #: Unless this holds, the operator is masked.
    needs: Callable[[SearchState, ValueGenerator], object] | None = None
    #: Its values are whole tests, not values of the slot.
    whole_test: bool = False
    #: Its name in stored files, if that is not its own in lower case.
    stored_name: str = ""


def _numbers(on_int: OperatorFn, on_float: OperatorFn) -> dict[SlotKind, OperatorFn]:
    return {INT: on_int, FLOAT: on_float}


def _strings(function: Callable[[Context, InputNode], Iterator[str]]) -> dict[SlotKind, OperatorFn]:
    return {
        TEXT: lambda context, slot: (fit_text(slot.type, s) for s in function(context, slot)),
        BYTES: buffers.as_buffer(function),
    }


def _force(context: Context, slot: InputNode) -> Values:
    """Satisfy the condition even if that breaks an earlier guard, which the episode repairs."""
    functions, operands = OPERATORS_FOR[slot.kind], (context.blocker.left, context.blocker.right)
    if Operator.SECANT in functions and slot.value not in operands:
        return functions[Operator.SECANT](context, slot)
    if Operator.RESIZE in functions and len(slot.value) in operands:
        return functions[Operator.RESIZE](context, slot)
    return functions[Operator.CMP_SUBSTITUTE](context, slot)


def _havoc(context: Context, slot: InputNode) -> Values:
    """A few random mutations on top of each other, anywhere in the slot."""
    rng = context.rng
    while True:
        value = slot.value
        for _ in range(choice(rng, (1, 2, 2, 3, 4))):
            path, kind = _random_descendant(context, slot.type, value)
            inner = InputNode(path, kind, value_at(value, path), slot_kind(kind))
            operator = choice(rng, _STRING_HAVOC if inner.kind in (TEXT, BYTES) else _HAVOC)
            function = OPERATORS_FOR[inner.kind].get(operator, general.fresh)
            value = replaced(value, path, next(function(context, inner), inner.value))
        yield value


def _random_descendant(context: Context, kind: Type, value: Value) -> tuple[Path, Type]:
    rng, path = context.rng, []
    while isinstance(kind, Record | Seq | Union) and value:
        if isinstance(kind, Record):
            index = randbelow(rng, len(value))
            kind = kind.fields[index].type
        elif rng.random() < 0.3:
            break
        elif isinstance(kind, Seq):
            index, kind = randbelow(rng, len(value)), kind.item
        else:
            index, kind = 1, kind.members[value[0]]
        path.append(index)
        value = value[index]
    return tuple(path), kind


def _has_related_calls(state: SearchState, generator: ValueGenerator) -> object:
    return state.test and calls.related(generator.graph, state.test)


class Operator(IntEnum):
    """The mutation operators, numbered in this order."""

    row: OperatorRow

    def __new__(cls, *row: Any) -> "Operator":
        member = int.__new__(cls, len(cls.__members__))
        member._value_, member.row = int(member), OperatorRow(*row)
        return member

    @property
    def stored_name(self) -> str:
        """Its name in weights files and in `run.sqlite`."""
        return self.row.stored_name or self.name.lower()

    FRESH = OperatorRow(dict.fromkeys(_SCALAR + _COMPOUND, general.fresh))
    CONSTANT = OperatorRow(
        _numbers(integers.constant, floats.constant)
        | _strings(text.constant)
        | dict.fromkeys(_COMPOUND, general.known)
    )
    BOUNDARY = OperatorRow(
        _numbers(integers.boundary, floats.boundary)
        | _strings(text.boundary)
        | {SEQ: containers.boundary}
    )
    STEP = OperatorRow(_numbers(integers.step, floats.step) | _strings(text.step))
    SCALE = OperatorRow(_numbers(integers.scale, floats.scale))
    BITS = OperatorRow(_numbers(integers.bits, floats.bits) | {BYTES: buffers.bits})
    CMP_SUBSTITUTE = OperatorRow(
        _numbers(integers.cmp_substitute, floats.cmp_substitute)
        | _strings(text.cmp_substitute)
        | {BYTES: buffers.cmp_substitute}
        | dict.fromkeys(_COMPOUND, general.cmp_substitute),
        needs=lambda state, _: state.blocker.swaps,
        stored_name="operand",
    )
    SECANT = OperatorRow(
        _numbers(integers.secant, floats.secant),
        needs=lambda state, _: state.blocker.gap is not None,
        stored_name="slope",
    )
    COPY = OperatorRow(
        dict.fromkeys(_SCALAR + _COMPOUND, general.copy),
        needs=lambda state, _: len(state.slots) >= 4,
    )
    JOINT = OperatorRow(
        _numbers(joint.joint, joint.joint),
        needs=lambda state, _: len([s for s in state.slots if s.kind in (INT, FLOAT)]) > 1,
        whole_test=True,
        stored_name="pair",
    )
    FORCE_AND_REPAIR = OperatorRow(
        dict.fromkeys((*_SCALAR, SEQ), _force),
        needs=lambda state, _: state.blocker.swaps,
        stored_name="force",
    )
    INSERT = OperatorRow(_strings(text.insert) | {SEQ: containers.insert})
    DELETE = OperatorRow(_strings(text.delete) | {SEQ: containers.delete})
    REPLACE = OperatorRow(_strings(text.replace) | {SEQ: containers.replace})
    SPLICE = OperatorRow(_strings(text.splice) | {SEQ: containers.splice})
    RESIZE = OperatorRow(_strings(text.resize) | {SEQ: containers.resize})
    PATTERN = OperatorRow(
        _strings(text.pattern), needs=lambda _, generator: generator.dictionary.shared.patterns
    )
    TOKEN = OperatorRow(_strings(text.token))
    SWEEP = OperatorRow({BYTES: buffers.sweep})
    SWITCH = OperatorRow(dict.fromkeys((FLAG, UNION, REF), containers.switch))
    ARRANGE = OperatorRow({SEQ: containers.arrange})
    HAVOC = OperatorRow(dict.fromkeys((TEXT, BYTES, *_COMPOUND), _havoc))
    ADD_CALL = OperatorRow({TEST: calls.add_call}, needs=_has_related_calls)
    DROP_CALL = OperatorRow({TEST: calls.drop_call}, needs=lambda state, _: len(state.test) > 1)
    REPEAT_CALL = OperatorRow({TEST: calls.repeat_call}, needs=_has_related_calls)
    RESTART = OperatorRow({TEST: calls.restart})
    LINE_SEARCH = OperatorRow(
        {TEST: joint.line_search},
        needs=lambda state, _: state.blocker.gap is not None and state.previous,
        stored_name="line",
    )
    GAUSSIAN = OperatorRow(_numbers(gaussian.gaussian, gaussian.gaussian))


#: The table by kind of slot.
OPERATORS_FOR = {
    kind: {op: op.row.functions[kind] for op in Operator if kind in op.row.functions}
    for kind in SlotKind
}
_FITS = np.array([[op in OPERATORS_FOR[kind] for op in Operator] for kind in SlotKind])
_NEEDS = [(int(op), op.row.needs) for op in Operator if op.row.needs]
_HAVOC, _STRING_HAVOC = (
    [Operator[name] for name in names.split()]
    for names in (
        "FRESH STEP SCALE BITS INSERT REPLACE DELETE",
        "INSERT INSERT REPLACE REPLACE DELETE TOKEN",
    )
)


def applicable(state: SearchState, generator: ValueGenerator) -> NDArray[np.bool_]:
    """Return, by slot and operator, whether the operator fits the slot and has what it needs."""
    mask: NDArray[np.bool_] = _FITS[[slot.kind for slot in state.slots]]
    mask[:, [operator for operator, needs in _NEEDS if not needs(state, generator)]] = False
    return mask


def changed_path(slot: InputNode, operator: Operator) -> Path:
    """Return the path of the node that the operator's values replace."""
    return () if operator.row.whole_test else slot.path
