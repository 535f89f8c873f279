"""How a value of the search becomes C memory.

A builder has a type for the search, a row of numbers that `build.c` interprets (the
compiler fills in sizes and offsets), and a way to describe the same value as objects for the
written test. Every place is zero before it is built.
"""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from a3c_cov.backends.c.front.ctype import CType, Kind
from a3c_cov.backends.c.inputs import objects
from a3c_cov.backends.c.inputs.objects import Block, Object, Zero
from a3c_cov.backends.c.protocol import MAX_BUFFER_ITEMS, BuildOp
from a3c_cov.model import types
from a3c_cov.model.types import Type, Value


class Setter(NamedTuple):
    """C statements that store in `__a3c_at`, and may use the number `__a3c_value`."""

    code: str


#: A number, a constant expression, the address of a setter, or the position of another row.
Row = Sequence["int | str | Setter | Builder"]


class Built(NamedTuple):
    """What was built, and the buffer that peers may measure or point into."""

    object: Object
    base: Object | None = None
    length: int = 0


class RecordFrame(NamedTuple):
    """A record that is being built."""

    builder: "Builder"
    parts: list[Built]
    holder: Block | None


@dataclass
class BuildContext:
    """The state of describing one test."""

    #: Gives the handle for a kind and the value of a `Ref`.
    choose: Callable[[str, int], objects.Handle]
    #: Whether each block was freed, in order of building.
    freed: Iterator[bool]
    call: objects.Call = field(default_factory=lambda: objects.Call(0))
    frames: list[RecordFrame] = field(default_factory=list)
    #: The block whose single item is about to be built.
    holder: Block | None = None
    tail_bytes: int = 0

    def peer(self, index: int) -> Built:
        """Return an earlier part of the innermost record."""
        return self.frames[-1].parts[index]


class Builder:
    """The base of all builders. It builds nothing, so the memory stays zero."""

    def __init__(self, kind: Type | None = None) -> None:
        self.type: Type = types.Record() if kind is None else kind

    @property
    def label(self) -> str:
        """A few words on what it makes: see `Type.labels`."""
        return ""

    def row(self) -> Row:
        """Return the child's instruction."""
        return [BuildOp.KEEP]

    def make(self, value: Value, context: BuildContext) -> Built:
        """Describe what the child builds for a value."""
        return Built(Zero())


def null() -> Builder:
    """Return the builder of a null pointer."""
    return Builder(types.Choice((None,)))


class Cell(NamedTuple):
    """A place for an integer."""

    type: CType
    #: An expression for its size, or else what stores in it.
    store: str | Setter
    bits: int | None = None

    @property
    def limits(self) -> tuple[int, int]:
        """The range that the search uses, which is never wider than 64 bits."""
        return self.type.limits(min(self.bits or self.type.bits, 64))


class Integer(Builder):
    """An integer that is given (`INTEGER`), picked from `options` (`LISTED`) or tied to a buffer.

    A `LENGTH` is that of the peer `buffer`. `WITHIN` is at most that. `FALSE_LENGTH` is the given
    number, and marks the test as synthetic if the buffer is shorter. `EXTREME_LENGTH` is the true
    length unless the buffer is NULL or the number is negative or huge, to reach argument checks.
    """

    def __init__(
        self,
        cell: Cell,
        op: BuildOp = BuildOp.INTEGER,
        buffer: int = 0,
        options: tuple[int, ...] = (),
    ) -> None:
        self._cell, self._op, self._buffer, self._options = cell, op, buffer, options
        low, high = cell.limits
        if op is BuildOp.LENGTH:
            super().__init__()
        elif op is BuildOp.LISTED:
            super().__init__(types.Choice(options))
        elif cell.type.kind is Kind.BOOL:
            super().__init__(types.Bool())
        else:
            super().__init__(types.Int(0 if op is BuildOp.WITHIN else low, high))

    def row(self) -> Row:
        store = self._cell.store
        where: Row = [0, store] if isinstance(store, Setter) else [store, 0]
        return [self._op, *where, *(self._options or [self._buffer])]

    def make(self, value: Value, context: BuildContext) -> Built:
        source: object = value
        if self._op is BuildOp.LISTED:
            value = self._options[value]
        elif self._op is BuildOp.WITHIN:
            value = min(value, context.peer(self._buffer).length)
        elif self._op in (BuildOp.LENGTH, BuildOp.EXTREME_LENGTH):
            _, base, length = context.peer(self._buffer)
            if self._op is BuildOp.LENGTH or (base and 0 <= value <= MAX_BUFFER_ITEMS):
                value, source = length, base
        low, high = self._cell.limits
        number = (value - low) % (high - low + 1) + low
        return Built(objects.Number(self._cell.type, number, source), None, max(number, 0))


class Floating(Builder):
    """A real number."""

    def __init__(self, kind: CType) -> None:
        super().__init__(types.Float(min(kind.bits, 64)))
        self._kind = kind

    def row(self) -> Row:
        return [BuildOp.FLOATING, self._kind.bits // 8]

    def make(self, value: Value, context: BuildContext) -> Built:
        number = ctypes.c_float(value).value if self._kind.bits == 32 else float(value)
        return Built(objects.Number(self._kind, number, value))


class Part(NamedTuple):
    """A field of a record."""

    name: str
    offset: str
    builder: Builder
    #: It is an anonymous member, whose own members count as the record's.
    merged: bool = False


class RecordBuilder(Builder):
    """A struct or a parameter list. Parts can be added later, so builders may form cycles."""

    def __init__(self, kind: CType, parts: Sequence[Part] = ()) -> None:
        self._record = types.Record()
        super().__init__(self._record)
        self._kind = kind
        self.parts: list[Part] = []
        for part in parts:
            self.add(part)

    def add(self, part: Part) -> None:
        """Add a part. Those that it is tied to must stand before it."""
        self.parts.append(part)
        self._record.fields.append(types.Field(part.name, part.builder.type))

    def row(self) -> Row:
        placed = (word for part in self.parts for word in (part.offset, part.builder))
        return [BuildOp.RECORD, len(self.parts), *placed]

    def make_parts(self, value: Value, context: BuildContext) -> list[Object]:
        """Describe each part."""
        frame, context.holder = RecordFrame(self, [], context.holder), None
        context.frames.append(frame)
        for part, each in zip(self.parts, value, strict=True):
            frame.parts.append(part.builder.make(each, context))
        context.frames.pop()
        return [made.object for made in frame.parts]

    def make(self, value: Value, context: BuildContext) -> Built:
        members: dict[str, Object] = {}
        for part, made in zip(self.parts, self.make_parts(value, context), strict=True):
            if part.merged and isinstance(made, objects.Struct):
                members |= made.members
            elif not isinstance(made, Zero):
                members[part.name] = made
        return Built(objects.Struct(self._kind, members))


class Complex(RecordBuilder):
    """A complex number."""

    def __init__(self, kind: CType) -> None:
        half = Floating(kind.target)
        super().__init__(kind, [Part("real", "0", half), Part("imag", str(kind.bits // 16), half)])

    def make(self, value: Value, context: BuildContext) -> Built:
        special = {"inf": "__builtin_inf()", "-inf": "-__builtin_inf()", "nan": '__builtin_nan("")'}
        halves = [
            repr(each.value)
            for each in self.make_parts(value, context)
            if isinstance(each, objects.Number)
        ]
        spelled = (f"({self._kind.target.words}){special.get(each, each)}" for each in halves)
        return Built(objects.Expression(f"__builtin_complex({', '.join(spelled)})"))


class OneOf(Builder):
    """Alternatives for one place, each with its weight."""

    def __init__(self, members: Sequence[tuple[Builder, float]]) -> None:
        self._union = types.Union()
        super().__init__(self._union)
        self.members: list[Builder] = []
        for builder, weight in members:
            self.add(builder, weight)

    def add(self, builder: Builder, weight: float) -> None:
        """Add an alternative."""
        self.members.append(builder)
        self._union.members.append(builder.type)
        self._union.weights.append(weight)
        self._union.labels += (builder.label,)

    def row(self) -> Row:
        return [BuildOp.ONE_OF, *self.members]

    def make(self, value: Value, context: BuildContext) -> Built:
        member: Builder = self.members[value[0]]
        return member.make(value[1], context)


def one_of(members: Sequence[tuple[Builder, float]]) -> Builder:
    """Return the choice among some builders, or the only one."""
    return OneOf(members) if len(members) > 1 else members[0][0]


class Delegating(Builder):
    """A builder that takes the same value as its inner one."""

    def __init__(self, inner: Builder) -> None:
        super().__init__(inner.type)
        self.inner = inner

    @property
    def label(self) -> str:
        return self.inner.label

    def make(self, value: Value, context: BuildContext) -> Built:
        return self.inner.make(value, context)


class Synthetic(Delegating):
    """An input that real callers may never pass, so a fault that follows is not a finding.

    A test that `bypasses_constructor` is kept only for goals that no other test reaches.
    """

    def __init__(self, inner: Builder, bypasses_constructor: bool = False) -> None:
        super().__init__(inner)
        self._bypasses_constructor = bypasses_constructor

    @property
    def label(self) -> str:
        return f"fake {self.inner.label}"

    def row(self) -> Row:
        return [BuildOp.SYNTHETIC_STATE, self.inner, int(self._bypasses_constructor)]


class ExpressionBuilder(Delegating):
    """The value of some C text, as a `spelling`."""

    def __init__(self, text: str, spelling: str, inner: Builder | None = None) -> None:
        super().__init__(inner or Builder())
        self._text, self._spelling = text, spelling

    def row(self) -> Row:
        given = f"__typeof__({self._spelling}) __a3c_given = {self._text};"
        copy = "__builtin_memcpy(__a3c_at, (void *)&__a3c_given, sizeof __a3c_given);"
        return [BuildOp.SET, Setter(f"{given} {copy}"), self.inner]

    def make(self, value: Value, context: BuildContext) -> Built:
        self.inner.make(value, context)
        return Built(objects.Expression(self._text))


class Global(Delegating):
    """A variable that is assigned whole."""

    def __init__(self, name: str, inner: Builder) -> None:
        super().__init__(inner)
        self._name = name

    def row(self) -> Row:
        return [BuildOp.GLOBAL, f"&{self._name}", f"sizeof {self._name}", self.inner]

    def make(self, value: Value, context: BuildContext) -> Built:
        made = self.inner.make(value, context)
        context.call.globals[self._name] = made.object
        return made


class StreamBuilder(Builder):
    """An open file."""

    def __init__(self) -> None:
        super().__init__(types.Bytes())

    def row(self) -> Row:
        return [BuildOp.STREAM]

    def make(self, value: Value, context: BuildContext) -> Built:
        return Built(objects.Stream(value))


class FailingAllocation(Builder):
    """Which allocation of the call fails."""

    def __init__(self, latest: int) -> None:
        super().__init__(types.Int(1, latest, ordinal=True))

    def row(self) -> Row:
        return [BuildOp.FAIL_ALLOCATION]

    def make(self, value: Value, context: BuildContext) -> Built:
        context.call.failing_allocation = value
        return Built(Zero())
