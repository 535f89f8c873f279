"""Argument types: one model for both languages.

A value is plain immutable data (numbers, strings and nested tuples) and only has a meaning beside
its type. The search draws and edits values knowing nothing but these classes. A back end turns
them into real objects, and settles there whatever the search should not have to keep true: it
sorts a sorted list, drops a set's duplicates, and derives a length from its buffer.

Types compare by identity and may form cycles, provided that every cycle passes through a `Union`
with a way out or a `Seq` that may be empty.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

#: `int | float | bool | str | bytes | tuple[Value, ...]`; which one follows from the type.
Value = Any

#: What a probe saw, or a literal in the code: a number, `str`, `bytes`, `None`, or a short tuple
#: of these for the members of a container.
Operand = Any

#: Stands for a left-out argument among a `Choice`'s options. No probe ever reports it.
LEFT_OUT = ("left out",)


class Type:
    """Base of all types. Each lists these two fields last, as Python 3.9 has no `kw_only`."""

    #: Values of this type that are likely to be good: defaults, documented examples, call sites.
    samples: tuple[Value, ...] = ()
    #: As a member of a `Union`: a last resort, such as a fake in place of the real thing. It is
    #: drawn only for a function whose search is stuck, and its runs rank below those without it.
    fallback: bool = False
    #: A text with the keys that the code reads. It is drawn in full, however deep it lies.
    is_document: bool = False
    #: Of a `Union`: a few words on each member, for a learned policy. The first may be `fake`,
    #: `wrong`, or the name of a container.
    labels: tuple[str, ...] = ()
    #: The back end's own data. Nothing else looks at it.
    tag: Any = None


@dataclass(eq=False)
class Int(Type):
    """An `int` from `low` to `high` inclusive. `None` leaves that side unbounded."""

    low: int | None = None
    high: int | None = None
    #: It says which of a call's operations fails, counted from 1. Past the last, it has no effect.
    ordinal: bool = False
    samples: tuple[Value, ...] = ()
    tag: Any = field(default=None, repr=False)


@dataclass(eq=False)
class Float(Type):
    """A `float`. With 32 `bits` the back end rounds it to single precision."""

    bits: int = 64
    samples: tuple[Value, ...] = ()
    tag: Any = field(default=None, repr=False)


@dataclass(eq=False)
class Bool(Type):
    """A `bool`."""

    samples: tuple[Value, ...] = ()
    tag: Any = field(default=None, repr=False)


@dataclass(eq=False)
class Text(Type):
    """A `str`. One that does not match the regular expression `pattern` is likely to be refused."""

    min_len: int = 0
    max_len: int = 512
    pattern: str = ""
    samples: tuple[Value, ...] = ()
    tag: Any = field(default=None, repr=False)


@dataclass(eq=False)
class Bytes(Type):
    """A `bytes`. A C string is `textual`: mostly printable, and never holding a zero byte."""

    min_len: int = 0
    max_len: int = 2048
    textual: bool = False
    samples: tuple[Value, ...] = ()
    tag: Any = field(default=None, repr=False)


@dataclass(eq=False)
class Choice(Type):
    """One of a few fixed things, such as `None` or an enum's members. The value is an index.

    Each option is what a probe would report for that thing, so that the search can match them.
    """

    options: tuple[Operand, ...] = (None,)
    samples: tuple[Value, ...] = ()
    tag: Any = field(default=None, repr=False)


@dataclass(eq=False)
class Seq(Type):
    """Any number of items of one type. The value is a tuple. A mapping is a `Seq` of pairs."""

    item: Type
    min_len: int = 0
    max_len: int = 64
    samples: tuple[Value, ...] = ()
    tag: Any = field(default=None, repr=False)


@dataclass(eq=False)
class Field:
    """A named part of a `Record`."""

    name: str
    type: Type


@dataclass(eq=False)
class Record(Type):
    """Fixed parts: a struct, a tuple, the arguments of a call. The value is a tuple of them."""

    fields: list[Field] = field(default_factory=list)
    samples: tuple[Value, ...] = ()
    tag: Any = field(default=None, repr=False)


@dataclass(eq=False)
class Union(Type):
    """One of several types. The value is `(index of the member, its value)`.

    The earlier a member stands, the simpler it counts when tests are shrunk. `weights` say how
    likely each is to be wanted (equal when empty); the search adjusts them as runs fail.
    """

    members: list[Type] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    samples: tuple[Value, ...] = ()
    tag: Any = field(default=None, repr=False)


@dataclass(eq=False)
class Ref(Type):
    """An object that an earlier call of the same test made: see `Function.yields`.

    The value `k` means the k-th most recent live object of this `kind`, from 0 and modulo their
    number. If none is alive, the test ends before the call that needs it.
    """

    kind: str
    samples: tuple[Value, ...] = ()
    tag: Any = field(default=None, repr=False)
