"""Every edit by name, and the slots that each fits."""

from collections.abc import Callable, Iterator
from enum import IntEnum

from a3c_cov.core.types import Record, Seq, Type, Union, Value
from a3c_cov.core.values import Path, replaced, value_at
from a3c_cov.search.edits import buffers, calls, containers, floats, general, integers, joint, text
from a3c_cov.search.edits.context import Context, Edit, Values
from a3c_cov.search.lore import below, pick
from a3c_cov.search.slots import Slot, SlotKind, slot_kind


class Move(IntEnum):
    """The kinds of edit. Weights files depend on this order."""

    FRESH = 0
    CONSTANT = 1
    BOUNDARY = 2
    STEP = 3
    SCALE = 4
    BITS = 5
    OPERAND = 6
    SLOPE = 7
    COPY = 8
    PAIR = 9
    FORCE = 10  #: `OPERAND` or `SLOPE`, kept even if it breaks an earlier guard, to mend that next
    INSERT = 11
    DELETE = 12
    REPLACE = 13
    SPLICE = 14
    RESIZE = 15
    PATTERN = 16
    TOKEN = 17
    SWEEP = 18
    SWITCH = 19
    ARRANGE = 20
    HAVOC = 21
    ADD_CALL = 22
    DROP_CALL = 23
    REPEAT_CALL = 24
    RESTART = 25
    LINE = 26


def _on_text(edit: Callable[[Context, Slot], Iterator[str]]) -> Edit:
    return lambda context, slot: (text.fit_text(slot.type, s) for s in edit(context, slot))


def _force(context: Context, slot: Slot) -> Values:
    edits = EDITS[slot.kind]
    if Move.SLOPE in edits and slot.value not in (context.obstacle.left, context.obstacle.right):
        return edits[Move.SLOPE](context, slot)
    if Move.RESIZE in edits and len(slot.value) in (context.obstacle.left, context.obstacle.right):
        return edits[Move.RESIZE](context, slot)
    return edits[Move.OPERAND](context, slot)


_BLIND = (Move.FRESH, Move.STEP, Move.SCALE, Move.BITS, Move.INSERT, Move.REPLACE, Move.DELETE)
_BLIND_FOR_STRINGS = (Move.INSERT, Move.INSERT, Move.REPLACE, Move.REPLACE, Move.DELETE, Move.TOKEN)


def _havoc(context: Context, slot: Slot) -> Values:
    """A few blind edits on top of each other, anywhere in the slot."""
    rng = context.rng
    while True:
        value = slot.value
        for _ in range(pick(rng, (1, 2, 2, 3, 4))):
            path, kind = _descend(context, slot.type, value)
            inner = Slot(path, kind, value_at(value, path), slot_kind(kind))
            edits = EDITS[inner.kind]
            move = pick(rng, _BLIND_FOR_STRINGS if Move.TOKEN in edits else _BLIND)
            edit = edits.get(move, general.fresh)
            value = replaced(value, path, next(edit(context, inner), inner.value))
        yield value


def _descend(context: Context, kind: Type, value: Value) -> tuple[Path, Type]:
    rng, path = context.rng, []
    while isinstance(kind, Record | Seq | Union) and value:
        if isinstance(kind, Record):
            index = below(rng, len(value))
            kind = kind.fields[index].type
        elif rng.random() < 0.3:
            break
        elif isinstance(kind, Seq):
            index, kind = below(rng, len(value)), kind.item
        else:
            index, kind = 1, kind.members[value[0]]
        path.append(index)
        value = value[index]
    return tuple(path), kind


def _numeric(module: object) -> dict[Move, Edit]:
    own = (Move.CONSTANT, Move.BOUNDARY, Move.STEP, Move.SCALE, Move.BITS, Move.OPERAND, Move.SLOPE)
    edits = {move: getattr(module, move.name.lower()) for move in own}
    return edits | _COMMON | {Move.PAIR: joint.pair, Move.FORCE: _force}


_COMMON: dict[Move, Edit] = {Move.FRESH: general.fresh, Move.COPY: general.copy}
_COMPOUND: dict[Move, Edit] = _COMMON | {
    Move.CONSTANT: general.known,
    Move.OPERAND: general.operand,
    Move.HAVOC: _havoc,
}
_STRING = {
    Move.CONSTANT: text.constant,
    Move.BOUNDARY: text.boundary,
    Move.STEP: text.step,
    Move.OPERAND: text.operand,
    Move.INSERT: text.insert,
    Move.DELETE: text.delete,
    Move.REPLACE: text.replace,
    Move.SPLICE: text.splice,
    Move.RESIZE: text.resize,
    Move.PATTERN: text.pattern,
    Move.TOKEN: text.token,
}
_ANY_STRING: dict[Move, Edit] = _COMMON | {Move.HAVOC: _havoc, Move.FORCE: _force}

EDITS: dict[SlotKind, dict[Move, Edit]] = {
    SlotKind.TEST: {
        Move.RESTART: calls.restart,
        Move.ADD_CALL: calls.add_call,
        Move.DROP_CALL: calls.drop_call,
        Move.REPEAT_CALL: calls.repeat_call,
        Move.LINE: joint.line,
    },
    SlotKind.ARGUMENTS: _COMPOUND,
    SlotKind.INT: _numeric(integers),
    SlotKind.FLOAT: _numeric(floats),
    SlotKind.FLAG: {Move.SWITCH: containers.switch},
    SlotKind.TEXT: _ANY_STRING | {move: _on_text(edit) for move, edit in _STRING.items()},
    SlotKind.BYTES: _ANY_STRING
    | {move: buffers.as_buffer(edit) for move, edit in _STRING.items()}
    | {Move.OPERAND: buffers.operand, Move.BITS: buffers.bits, Move.SWEEP: buffers.sweep},
    SlotKind.SEQ: _COMPOUND
    | {
        Move.BOUNDARY: containers.boundary,
        Move.INSERT: containers.insert,
        Move.DELETE: containers.delete,
        Move.REPLACE: containers.replace,
        Move.SPLICE: containers.splice,
        Move.RESIZE: containers.resize,
        Move.ARRANGE: containers.arrange,
        Move.FORCE: _force,
    },
    SlotKind.RECORD: _COMPOUND,
    SlotKind.UNION: _COMPOUND | {Move.SWITCH: containers.switch},
    SlotKind.REF: {Move.SWITCH: containers.switch},
}


def changed_path(slot: Slot, move: Move) -> Path:
    """Return the path of the node that the edit's values replace."""
    return () if move is Move.PAIR else slot.path
