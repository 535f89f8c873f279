"""Encode a fuzz request, and decode the child's tests. `fuzz.c` and `trees.c` are the other end."""

import marshal

from a3c_cov.backends.c.protocol import NodeKind
from a3c_cov.model.trace import FuzzRequest
from a3c_cov.model.types import (
    Bool,
    Bytes,
    Choice,
    Float,
    Int,
    Record,
    Seq,
    Type,
    Union,
    Value,
)
from a3c_cov.model.values import Test

#: A union's weights are sent as whole numbers, in these units.
_WEIGHT_UNIT = 1e-3
#: How many of the most recent objects of a kind a mutated `Ref` chooses from.
_RECENT_OBJECTS = 3


def request(fuzz: FuzzRequest, types: Value) -> Value:
    """Return what the child is sent. `types` may be empty if it has been sent them before."""
    words = tuple(word.encode("latin-1", "replace") for word in fuzz.words)
    plan = fuzz.numbers, words, fuzz.functions, fuzz.seed
    limits = fuzz.count, int(fuzz.seconds * 1e6)
    return fuzz.hunting, fuzz.hurried, fuzz.goal_path, types, *plan, *limits, fuzz.base


def decoded(data: bytes) -> Test:
    """Return a test that the child made, or no calls if the target has written over it."""
    try:
        test = marshal.loads(data)
    except (EOFError, ValueError, TypeError):
        return ()
    return test if isinstance(test, tuple) else ()


def type_table(root: Type) -> Value:
    """Return a row for each type, the root's first."""
    types, numbers, rows = [root], {root: 0}, []
    for kind in types:
        parts = []
        for part, weight in _parts(kind):
            if part not in numbers:
                numbers[part] = len(types)
                types.append(part)
            parts += [numbers[part], round(weight / _WEIGHT_UNIT)]
        node, low, high = _limits(kind)
        rows.append((int(node), low < 0, low, high - low, tuple(parts), tuple(kind.samples)))
    return tuple(rows)


def _parts(kind: Type) -> list[tuple[Type, float]]:
    if isinstance(kind, Union):
        return list(zip(kind.members, kind.weights or [1.0] * len(kind.members), strict=True))
    if isinstance(kind, Record):
        return [(part.type, 0.0) for part in kind.fields]
    return [(kind.item, 0.0)] if isinstance(kind, Seq) else []


def _limits(kind: Type) -> tuple[NodeKind, int, int]:
    if isinstance(kind, Float):
        return NodeKind.SINGLE if kind.bits == 32 else NodeKind.REAL_NUMBER, 0, 0
    if isinstance(kind, Bytes):
        return NodeKind.STRING if kind.textual else NodeKind.BUFFER, kind.min_len, kind.max_len
    if isinstance(kind, Int):
        assert kind.low is not None and kind.high is not None
        return NodeKind.WHOLE, kind.low, kind.high
    if isinstance(kind, Choice):
        return NodeKind.WHOLE, 0, len(kind.options) - 1
    if isinstance(kind, Bool):
        return NodeKind.TRUE_OR_FALSE, 0, 1
    if isinstance(kind, Seq):
        return NodeKind.SEQUENCE, kind.min_len, kind.max_len
    if isinstance(kind, Record | Union):
        return NodeKind.FIELDS if isinstance(kind, Record) else NodeKind.ALTERNATIVES, 0, 0
    return NodeKind.REFERENCE, 0, _RECENT_OBJECTS - 1
