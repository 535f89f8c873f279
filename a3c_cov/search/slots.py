"""Slots: the nodes of a test that an operator can change."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from operator import attrgetter
from random import Random
from typing import TypeAlias

from a3c_cov.model import types
from a3c_cov.model.program import Module, Site
from a3c_cov.model.types import Operand, Record, Seq, Type, Union, Value
from a3c_cov.model.values import Path, Test
from a3c_cov.search.rng import randbelow

#: How many slots one decision chooses among. A larger test offers a sample of its slots.
MAX_SLOTS = 20
_MAX_VISITED, _MAX_VISITED_IN_FALLBACKS = 120, 500
#: Fields that the code never names. They go by the name of what holds them.
WRAPPERS = ("", "return_value", "side_effect")


class SlotKind(IntEnum):
    """The classes of slot that differ in the operators that fit them."""

    TEST = 0
    ARGUMENTS = 1
    INT = 2
    FLOAT = 3
    FLAG = 4
    TEXT = 5
    BYTES = 6
    SEQ = 7
    RECORD = 8
    UNION = 9
    REF = 10


_KINDS: dict[type, SlotKind] = {
    types.Int: SlotKind.INT,
    types.Float: SlotKind.FLOAT,
    types.Bool: SlotKind.FLAG,
    types.Choice: SlotKind.FLAG,
    types.Text: SlotKind.TEXT,
    types.Bytes: SlotKind.BYTES,
    types.Seq: SlotKind.SEQ,
    types.Record: SlotKind.RECORD,
    types.Union: SlotKind.UNION,
    types.Ref: SlotKind.REF,
}


def slot_kind(kind: Type) -> SlotKind:
    """Return the class of a slot of this type."""
    return _KINDS[type(kind)]


@dataclass(slots=True)
class InputNode:
    """One node of a test."""

    path: Path
    type: Type
    value: Value
    kind: SlotKind
    #: The input that it is part of, and the innermost field that holds it.
    root: str = ""
    name: str = ""
    #: One of those names flows into the condition aimed at.
    flows: bool = False

    @property
    def label(self) -> tuple[str, SlotKind]:
        """What it has in common with similar slots of other tests."""
        return self.name, self.kind

    def measure(self, value: Value) -> Value:
        """Return what a slope is taken of: a number itself, or a length. Otherwise `None`."""
        if self.kind in (SlotKind.TEXT, SlotKind.BYTES, SlotKind.SEQ):
            return len(value)
        return value if self.kind in (SlotKind.INT, SlotKind.FLOAT) else None


@dataclass(slots=True)
class SlotMemory:
    """What mutating one slot has done for one objective."""

    #: How often each operator was tried, decaying as the test changes.
    tried: dict[int, float] = field(default_factory=dict)
    #: The branch distance fell, or rose.
    improved: int = 0
    worsened: int = 0
    #: The operands stayed as they were.
    inert: int = 0
    #: The site was no longer reached.
    lost: int = 0
    #: The change in `left - right` for each unit of the slot's value, or of its length.
    slope: float | None = None
    #: A value at which that gap had the other sign.
    beyond: int | float | None = None


Memories: TypeAlias = dict[tuple[Path, Type], SlotMemory]


def find_slots(
    module: Module,
    test: Test,
    site: Site | None,
    operands: tuple[Operand, ...],
    rng: Random,
    is_locked: Callable[[Type], bool] = attrgetter("fallback"),
) -> list[InputNode]:
    """Return the whole test's slot, then the others that are most likely to matter to `site`."""
    flows = site.data_deps if site else frozenset()
    numbers = [operand for operand in operands if isinstance(operand, int | float | str | bytes)]
    ranked: list[tuple[float, InputNode]] = []
    last = len(test) - 1
    calls = {last, max(0, last - 1), 0, randbelow(rng, last), randbelow(rng, last)}
    for position in sorted(calls, reverse=True) if test else ():
        function, arguments = test[position]
        signature = module.functions[function].signature
        assert signature is not None
        if not arguments:
            continue
        queue = [InputNode((position, 1), signature, arguments, SlotKind.ARGUMENTS)]
        most = _MAX_VISITED
        for slot in queue:
            if slot.type.fallback:
                most = _MAX_VISITED_IN_FALLBACKS
            if len(queue) < most:
                queue += _children(slot, numbers, rng)
            if _is_fixed(slot, is_locked):
                continue
            named = slot.name in flows or slot.name.lstrip("_") in flows
            slot.flows = named or slot.root in flows
            rank = rng.random() * 2 + (position == last) + slot.flows + named
            rank += (slot.kind is SlotKind.ARGUMENTS) + 2 * (slot.value in numbers)
            ranked.append((rank - 0.1 * min(len(slot.path), 12), slot))
    if len(ranked) >= MAX_SLOTS:
        ranked.sort(key=lambda pair: -pair[0])
    whole = InputNode((), module.test_type, test, SlotKind.TEST)
    return [whole, *(slot for _, slot in ranked[: MAX_SLOTS - 1])]


def _is_fixed(slot: InputNode, is_locked: Callable[[Type], bool]) -> bool:
    kind = slot.type
    if isinstance(kind, types.Choice):
        return len(kind.options) < 2
    if isinstance(kind, Union):
        return len(kind.members) - is_locked(kind.members[-1]) < 2
    return isinstance(kind, Record) and len(kind.fields) < 2 and slot.kind is SlotKind.RECORD


def _children(slot: InputNode, operands: list[Operand], rng: Random) -> list[InputNode]:
    kind, value, path, root = slot.type, slot.value, slot.path, slot.root
    if isinstance(kind, Record):
        names = (slot.name if f.name in WRAPPERS else f.name for f in kind.fields)
        return [
            InputNode((*path, i), f.type, value[i], _KINDS[type(f.type)], root or f.name, name)
            for i, (f, name) in enumerate(zip(kind.fields, names, strict=True))
        ]
    if isinstance(kind, Union):
        member = kind.members[value[0]]
        return [InputNode((*path, 1), member, value[1], _KINDS[type(member)], root, slot.name)]
    if not isinstance(kind, Seq):
        return []
    count = len(value)
    indices = set(range(count))
    if count > 6:
        indices = {0, 1, count - 1, randbelow(rng, count), randbelow(rng, count)}
        indices.update(value.index(operand) for operand in operands if operand in value)
    item, item_kind = kind.item, _KINDS[type(kind.item)]
    return [
        InputNode((*path, i), item, value[i], item_kind, root, slot.name) for i in sorted(indices)
    ]
