"""Describe live objects as facts, by their structure."""

from __future__ import annotations

import enum
import functools
import types
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any, Callable

from .....model import observations
from .....model.observations import EQUAL, ITEMS, NUMBER, OBJECT, PAIRS, SAME, TEXT, Fact
from .. import frameworks
from ..source import is_name
from ..symbols import Symbols
from . import mock_calls, runs, standard
from .texts import Texts

#: Of a longer container, string or number, only the size and the ends are described.
MAX_ITEMS, MAX_TEXT, MAX_BITS = 40, 1200, 1 << 15
#: The characters in each end of such a string, and those that are searched for a part that varies.
END_CHARS, MAX_SCANNED_CHARS = 60, 100_000
#: Bounds on one description: its facts, its nesting, and that of objects within objects.
MAX_FACTS, MAX_DEPTH, MAX_OBJECTS = 400, 12, 3
#: The start of a text is asserted alone if it has this many characters.
MIN_START = 4
#: An iterable that gives this many items may never stop.
ENDLESS = 1000

_PLAIN = (str, bytes, int, float)
_FUNCTIONS = (types.FunctionType, types.BuiltinFunctionType, types.MethodType, functools.partial)
_OURS = __name__.removesuffix("writing.snapshot")
_CALLABLE = observations.unassertable("callable")

#: Evaluates a template with one part.
Evaluate = Callable[[str, Any], Any]


class _CycleError(Exception):
    """Containers hold each other, so they are taken for internals and are not asserted."""


class Snapshotter:
    """Takes snapshots. Unless `passive`, that runs the target's properties and special methods."""

    def __init__(
        self,
        symbols: Symbols,
        evaluate: Evaluate,
        is_own: Callable[[type], bool],
        texts: Texts,
    ) -> None:
        self._symbols = symbols
        self._evaluate = evaluate
        self._is_own = functools.lru_cache(None)(is_own)
        self._attributes = functools.lru_cache(1024)(self._find_attributes)
        self._texts = texts
        self._kinds: dict[type, str] = {}
        self._slots: Mapping[int, int] = {}
        #: The object in each slot of the test.
        self.values: Sequence[object] = ()
        self._passive = False
        self._left = self._objects = 0
        self._open: list[int] = []

    def take(self, value: Any, slots: Mapping[int, int], passive: bool = False) -> Fact:
        """Describe a value. `slots` gives, by `id`, the objects that the test has names for."""
        self._slots, self._passive = slots, passive
        self._left, self._objects, self._open = MAX_FACTS, 0, []
        return self._fact(value)

    def take_private(self, value: Any) -> Fact:
        """Describe an object that shows nothing in public, by what it stores."""
        self.take(None, {})
        stored = [f"$0.{x}" for x in getattr(value, "__dict__", ()) if is_name(x) and "__" not in x]
        return self._parts(value, stored or ["vars($0)"])

    def kind(self, cls: type) -> str:
        """Return the `kind` of a class's instances."""
        if cls not in self._kinds:
            template = self._symbols.of(cls)
            if cls.__module__ == "tests" and cls.__name__ == cls.__qualname__:
                template = f"${{:{cls.__name__}}}"
            elif template and template.startswith("${builtins:"):
                template = cls.__name__
            self._kinds[cls] = template or runs.LOCAL + cls.__name__
        return self._kinds[cls]

    def _fact(self, value: Any) -> Fact:
        cls = type(value)
        self._left -= 1
        if value is None:
            return observations.NONE
        if cls is bool:
            return (SAME, "bool", str(value))
        if cls is float:
            return (NUMBER, "float", repr(value))
        if cls is int and value.bit_length() <= MAX_BITS:
            return (NUMBER, "int", value)
        if cls is str and (accessors := frameworks.accessors(value)):
            return self._parts(value, accessors)
        if cls in (str, bytes):
            return self._text(value)
        if id(value) in self._open and cls in (list, dict):
            raise _CycleError
        if self._left < 0 or len(self._open) >= MAX_DEPTH or id(value) in self._open:
            return observations.unassertable(self.kind(cls))
        self._open.append(id(value))
        try:
            return self._compound(value, cls)
        except Exception as error:  # an odd object costs its own assertion, and no other
            if isinstance(error, _CycleError) and len(self._open) > 1:
                raise
            return observations.unassertable(self.kind(cls))
        finally:
            self._open.pop()

    def _text(self, value: Any) -> Fact:
        kind = type(value).__name__
        read = value[:MAX_SCANNED_CHARS]
        stable, cause = self._texts.stable_prefix(read if kind == "str" else read.decode("latin-1"))
        if not cause and len(value) > MAX_TEXT:
            return self._parts(value, ("len($0)", f"$0[:{END_CHARS}]", f"$0[-{END_CHARS}:]"))
        if not cause:
            return (TEXT, kind, value)
        stable = stable if stable <= MAX_TEXT else END_CHARS
        if stable < MIN_START:
            return observations.unassertable(kind, cause)
        start = (f"$0[:{stable}]", (TEXT, kind, value[:stable]))
        return (OBJECT, kind, ("", (("$0", observations.unassertable("", cause)), start)))

    def _compound(self, value: Any, cls: Any) -> Fact:
        kind = self.kind(cls)
        if cls is int:
            return self._parts(value, ("$0.bit_length()", "$0 % 1_000_000_007"))
        if cls in (list, tuple, set, frozenset, dict):
            return self._container(value, kind)
        if str(cls.__module__).startswith(_OURS):  # a hook, or a stand-in for a standard stream
            return _CALLABLE if callable(value) else observations.unassertable("")
        if mock_calls.is_mock(value):
            if template := mock_calls.template_of(
                value, {n: self.values[n] for n in self._slots.values()}
            ):
                return (SAME, "", template)
            return (OBJECT, "", self._parts(value, mock_calls.accessors(value))[2])
        if mock_calls.is_call(value):
            maker, accessors = mock_calls.recipe(value)
            return (OBJECT, "", self._parts(value, accessors, maker)[2])
        if cls.__name__ == "_CallList":
            return self._container(value, "list")
        if template := self._name_of(value, cls):
            return (SAME, kind, template)
        if template := standard.equal(value):
            if cls.__module__ == "datetime" and self._texts.is_recent(str(value)):
                return observations.unassertable(kind, observations.CLOCK)
            return (EQUAL, kind, template)
        is_named = id(value) in self._slots
        if not (self._passive or is_named) and (accessors := frameworks.accessors(value)):
            return (OBJECT, "", self._parts(value, accessors)[2])
        if recipe := standard.recipe(cls, kind):
            return self._parts(value, recipe[1], recipe[0])
        if is_named:
            return (SAME, kind, f"${self._slots[id(value)]}")
        if issubclass(cls, _FUNCTIONS):
            return _CALLABLE
        if self._objects >= MAX_OBJECTS:
            return observations.unassertable(kind)
        self._objects += 1
        try:
            return self._object(value, cls)
        finally:
            self._objects -= 1

    def _container(self, value: Any, kind: str) -> Fact:
        if len(value) > MAX_ITEMS:
            if kind == "dict":
                return self._parts(value, ("len($0)", "list($0.items())[:3]"))
            ends = () if "set" in kind else ("$0[:8]", "$0[-3:]")
            return self._parts(value, ("len($0)", *ends))
        if kind == "dict":
            return (PAIRS, kind, tuple((self._fact(k), self._fact(v)) for k, v in [*value.items()]))
        items = [self._fact(item) for item in [*value]]
        if "set" in kind:
            items.sort(key=lambda fact: (fact[:2], fact[2] if fact[1] == "int" else repr(fact)))
        return (ITEMS, kind, tuple(items))

    def _name_of(self, value: Any, cls: type) -> str | None:
        """Return the template of an object that is one of a kind."""
        if value is NotImplemented or value is Ellipsis:
            return repr(value)
        if issubclass(cls, enum.Enum):
            name, kind = value._name_, self.kind(cls)
            return f"{kind}.{name}" if is_name(name) and kind[0] != runs.LOCAL else None
        if issubclass(cls, type):
            return None if self.kind(value)[0] == runs.LOCAL else self.kind(value)
        if cls is types.FunctionType:
            return self._symbols.of(value)
        return self._symbols.of_global(value) if cls is object else None

    def _object(self, value: Any, cls: Any) -> Fact:
        own = self._is_own(cls)
        accessors: list[str] = []
        if own or issubclass(cls, BaseException) or cls.__name__.endswith("Namespace"):
            computed = not self._passive and self._objects < MAX_OBJECTS
            accessors += self._attributes(cls, tuple(getattr(value, "__dict__", ())), computed)
        if own and not self._passive:
            accessors += self._private_databases(value)
        if not (own and self._passive):
            # Iterating over what is no container mostly gives its attributes again.
            sized = hasattr(cls, "__len__") and not hasattr(cls, "_fields")
            if not accessors or sized or not hasattr(cls, "__iter__"):
                accessors += self._views(value, cls)
            if not accessors or issubclass(cls, BaseException):
                accessors += _printed_form(cls, own)
            if own and len(self._open) == 1 and "__bool__" in vars(cls):
                accessors.append("bool($0)")
        return self._parts(value, accessors)

    def _private_databases(self, value: Any) -> list[str]:
        """What an object has stored shows only in its database, however private that is."""
        return [
            f"$0.{name}"
            for name, part in getattr(value, "__dict__", {}).items()
            if is_name(name) and name[0] == "_" and "__" not in name and id(part) not in self._slots
            if type(part).__module__ == "sqlite3" and type(part).__name__ == "Connection"
        ]

    def _find_attributes(self, cls: type, stored: tuple[str, ...], computed: bool) -> list[str]:
        """Return accessors for the public attributes of an object whose `__dict__` has `stored`."""
        wanted: tuple[type, ...] = (types.MemberDescriptorType,)
        wanted += (property, functools.cached_property) if computed else ()
        names = [*stored, *(getattr(cls, "_fields", ()) if issubclass(cls, tuple) else ())]
        for base in filter(self._is_own, reversed(cls.__mro__)):
            names += [name for name, member in vars(base).items() if isinstance(member, wanted)]
        return [f"$0.{name}" for name in dict.fromkeys(names) if is_name(name) and name[0] != "_"]

    def _parts(self, value: Any, accessors: Sequence[str], maker: str = "") -> Fact:
        parts = []
        for accessor in accessors:
            try:
                parts.append((accessor, self._fact(self._evaluate(accessor, value))))
            except Exception:
                maker = ""
        if not maker:
            parts = [part for part in parts if part[1] != _CALLABLE]
        return (OBJECT, self.kind(type(value)), (maker, tuple(parts)))

    def _views(self, value: Any, cls: Any) -> list[str]:
        """Return accessors for what an object holds, besides attributes."""
        if found := standard.accessors(cls):
            return list(found)
        if issubclass(cls, enum.Enum):
            return ["$0.value"]
        for base in _PLAIN:
            if issubclass(cls, base):
                return [f"{base.__name__}($0)"]
        if issubclass(cls, tuple):
            return ["tuple($0)"]
        if issubclass(cls, Iterator) or not hasattr(cls, "__iter__"):
            return ["len($0)"] if hasattr(cls, "__len__") and len(self._open) == 1 else []
        try:
            count = len(self._evaluate(f"list(${{itertools:islice}}($0, {ENDLESS}))", value))
        except Exception:
            return []
        if count == ENDLESS:
            return ["list(${itertools:islice}($0, 8))"]
        if issubclass(cls, Mapping):
            return ["dict($0.items())"]
        return ["set($0)" if issubclass(cls, Set) else "list($0)"]


def _printed_form(cls: Any, own: bool) -> list[str]:
    """Return the accessor for how an object prints, if its class defines that."""
    if cls.__str__ is not object.__str__:
        return [runs.MESSAGE]
    return ["repr($0)"] if own and cls.__repr__ is not object.__repr__ else []
