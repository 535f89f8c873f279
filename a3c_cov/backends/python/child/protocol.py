"""The messages between the parent and a child.

A message is what `marshal` can hold, with paths and our own dataclasses, named tuples and enums
anywhere in it. Unlike a pickle, it cannot make its reader call anything but those classes.
"""

from __future__ import annotations

import dataclasses
import functools
import importlib
import marshal
from enum import Enum
from pathlib import Path
from typing import Any, Callable

#: How a request ended.
DONE, UNUSABLE, BROKEN = range(3)
#: The size of the memory that the parent and a child share.
PROGRESS_BYTES = 8

#: The version that every supported interpreter reads and writes alike.
MARSHAL_VERSION = 4
#: The name of our package in this process, and the parts of it that both sides can import.
_PACKAGE = __name__.partition(".")[0]
_SHARED = ("model.", "analysis.", "emit.", "backends.python.child.")
#: A value of a target's own subclass is sent as its base, without running the subclass's methods.
_AS_BASE: dict[type, Any] = {str: str.__str__, int: int.__int__, float: float.__float__}
_ATOMS = (bool, int, float, str, type(None))
_CONTAINERS = {kind.__name__: kind for kind in (tuple, list, set, frozenset)}


class UnusableError(Exception):
    """The file cannot be tested. The text gives the cause, and the parent adds the file's name."""


def encode(message: object) -> bytes:
    """Return a message as bytes."""
    return marshal.dumps(_pack(message), MARSHAL_VERSION)


def decode(data: bytes) -> Any:
    """Return the message that `encode` was given."""
    return _unpack(marshal.loads(data))


def name_of(member: Callable[..., object]) -> str:
    """Return the name by which either side knows a class, function or method."""
    return f"{member.__module__.partition('.')[2]}:{member.__qualname__}"


@functools.cache
def resolve(name: str) -> Any:
    """Return what `name_of` has named."""
    module, _, path = name.partition(":")
    if not module.startswith(_SHARED):
        raise ValueError(f"{name} cannot be part of a message")
    owner = importlib.import_module(f"{_PACKAGE}.{module}")
    return functools.reduce(getattr, path.split("."), owner)


def _pack(value: Any) -> Any:
    """Return an atom, marshalled plain data, or else a class's name and the packed parts."""
    kind: type = type(value)
    if kind in _ATOMS:
        return value
    if (layout := _layout(kind)) is not None:
        name, fields = layout
        return name, _pack([getattr(value, field) for field in fields])
    try:
        return marshal.dumps(value, MARSHAL_VERSION)
    except ValueError:
        if isinstance(value, Path):
            return "Path", str(value)
        for base, as_base in _AS_BASE.items():
            if isinstance(value, base):
                return as_base(value)
        if kind is dict:
            return "dict", [_pack(list(value)), _pack(list(value.values()))]
        if kind not in _CONTAINERS.values():
            raise
    return kind.__name__, [_pack(item) for item in value]


def _unpack(packed: object) -> Any:
    if not isinstance(packed, tuple):
        return marshal.loads(packed) if isinstance(packed, bytes) else packed
    name, parts = packed
    if name == "Path":
        return Path(parts)
    if name == "dict":
        return dict(zip(*map(_unpack, parts)))
    if name in _CONTAINERS:
        return _CONTAINERS[name](map(_unpack, parts))
    kind = resolve(name)
    if not isinstance(kind, type) or _layout(kind) is None:
        raise ValueError(f"{name} cannot be part of a message")
    return kind(*_unpack(parts))


@functools.cache
def _layout(kind: type) -> tuple[str, tuple[str, ...]] | None:
    """Return the name of one of our classes, and the attributes that its constructor takes."""
    if kind.__module__.partition(".")[0] != _PACKAGE:
        return None
    if issubclass(kind, Enum):
        return name_of(kind), ("_value_",)
    if dataclasses.is_dataclass(kind):
        return name_of(kind), tuple(x.name for x in dataclasses.fields(kind) if x.init)
    return (name_of(kind), vars(kind)["_fields"]) if "_fields" in vars(kind) else None
