"""From a type and the evidence on a value to its spec."""

from __future__ import annotations

import enum
import functools
import typing
from collections import abc
from typing import Any, Callable

from .. import specs
from ..source import is_name
from ..specs import Spec
from ..symbols import MISSING, Symbols
from . import program_objects
from .annotations import TypeHint, annotations_of
from .callables import errors, function
from .class_info import abstract
from .containers import Inner, container, is_container
from .factories import Factories
from .generics import Bindings, bindings_of, substituted
from .library import Library
from .mocks import RARELY, Mocks
from .scalars import enum_member, one_of, scalar
from .scopes import ProjectIndex
from .table import SpecTable, Weighted
from .type_inference import Duck, guess
from .uses import KEYED, SCALARS, UsageEvidence

#: How deep annotated and guessed containers nest.
MAX_DEPTH, MAX_GUESSED_DEPTH = 5, 3
#: How deep a value goes where the code names each key or attribute on the way.
MAX_NAMED_DEPTH = 8
MAX_ATTRIBUTES = 48

NoneType = type(None)

_WRAPPERS = ("Annotated", "Final", "ClassVar", "Required", "NotRequired", "ReadOnly")
_KEYS = ("a", "b", "c")
_WRONG = ("None", "0", '"a"', "1.5", "[]", "{}", "object()")


class SpecBuilder:
    """Makes specs. `instances` gives that of a class which has no recipe here, if it has one."""

    def __init__(self, table: SpecTable, project: ProjectIndex, library: Library) -> None:
        #: Gives the spec of a class that a framework's adapter knows.
        self.from_framework: Callable[[type, UsageEvidence, Inner], int | None] = lambda *_: None
        #: Gives a framework's class that a value seems to have.
        self.framework_guess: Callable[[UsageEvidence], type | None] = lambda _: None
        self.instances: Callable[[type, tuple[TypeHint, ...]], int | None] = lambda *_: None
        #: Tells whether the project has no code for any of some members of a class.
        self.is_only_declared: Callable[[type, list[str]], bool] = lambda kind, names: False
        #: The project's classes, each with the attributes of its instances.
        self.classes: dict[type, frozenset[str]] = {}
        #: The user's own examples or factory for a type, by its name.
        self.given: dict[str, Callable[[], int]] = {}
        #: The names that have been looked for there.
        self.type_names: set[str] = set()
        #: How many types have been guessed so far.
        self.guesses = 0
        self._table = table
        self._project = project
        self._symbols: Symbols = project.target.symbols
        self._library = library
        self._made: dict[Any, tuple[int, bool]] = {}
        self._nesting = 0
        self._guessed_classes: set[tuple[TypeHint, object]] = set()
        self.mocks = Mocks(table, project)
        self.factories = Factories(table, project, functools.partial(self.of, depth=MAX_DEPTH - 1))

    def of(
        self, hint: TypeHint, evidence: UsageEvidence, hashable: bool = False, depth: int = 0
    ) -> int:
        """Return the spec of a value: its type, then whatever else the code tests it for."""
        key = (repr(hint), evidence.key, hashable, depth)
        if key not in self._made:
            before = self.guesses
            index = self._table.union(self._members(hint, evidence, hashable, depth))
            self._made[key] = (index, self.guesses > before)
        self.guesses += self._made[key][1]
        return self._made[key][0]

    def _members(
        self, hint: TypeHint, evidence: UsageEvidence, hashable: bool, depth: int
    ) -> list[Weighted]:
        table = self._table
        hints = {x: 0.4 if x is NoneType else 1.0 for x in self._alternatives(hint)}
        stated = Any not in hints
        if not stated:
            self.guesses += 1
            del hints[Any]
            hints.update(self._guessed(evidence, hashable, depth))
        if hints.keys() <= {str, bytes} and (evidence.first("size") or 0) > 1 and depth:
            hints[tuple] = 1.0  # items that are unpacked, whatever their annotation says
        if any("defaults to None" in use.marks for use in evidence.roots):
            hints.setdefault(NoneType, 0.1)
        known = [typing.get_origin(each) or each for each in hints]
        asked = _asked_for(evidence, hashable) if depth < MAX_GUESSED_DEPTH else {}
        for kind, weight in asked.items():
            if not (stated and kind in known):
                hints[kind] = max(hints.get(kind, 0.0), weight / 2 if stated else weight)
        members = []
        for each, weight in hints.items():
            if (index := self._spec(each, evidence, depth)) is not None:
                wrong = stated and each in asked and each not in known
                if wrong:
                    index = table.add(
                        Spec("record", template="$0", names=[""], parts=[index], wrong=True)
                    )
                members.append((index, weight))
        if all(index == table.none for index, _ in members) and hint not in (None, NoneType):
            fallback = self.of(Any, evidence, hashable, depth) if stated else table.integer()
            members.append((fallback, 1.0))
        if not stated:
            members += self._literals(evidence, known, hashable)
        if depth < MAX_GUESSED_DEPTH and not hashable and self.given_for(hint) is None:
            made = self.factories.for_value(known, stated, "".join(evidence.names[:1]))
            share = sum(weight for _, weight in members) / max(1, len(made))
            members[:0] = [(index, share) for index in made]
        loose = not stated or any(x in (type, abc.Callable) for x in known)
        tested = self._type_test_values(evidence, hashable, depth, loose)
        return members + self._compared(evidence) + tested

    def _literals(
        self, evidence: UsageEvidence, known: list[Any], hashable: bool
    ) -> list[Weighted]:
        """A few keys, so that they often meet again, and the "auto" that may stand for a number."""
        keyed = hashable or "indexes" in evidence.marks or evidence.names[:1] in (["k"], ["key"])
        members = [(self._table.constants(_KEYS), 1.5)] if keyed and {str, int} <= {*known} else []
        compared = [peer.values[0] for use in evidence.reached for peer in use.peers if peer.exact]
        if odd := [x for x in compared if type(x) in (str, bool) and type(x) not in known]:
            members.append((self._table.constants(list(dict.fromkeys(odd))), 0.1))
        return members

    def _type_test_values(
        self, evidence: UsageEvidence, hashable: bool, depth: int, loose: bool
    ) -> list[Weighted]:
        """Values that pass a test for an attribute, and values that fail every test of a type.

        A value is `loose` if its type lets it be any function or class.
        """
        members = []
        content = functools.partial(self.of, Any, UsageEvidence(), depth=depth + 1)
        for name in evidence.tested if depth < MAX_GUESSED_DEPTH else ():
            if isinstance(name, str) and (index := self._library.with_attribute(name, content)):
                members.append((index, 0.5))
        for mark in sorted(evidence.marks.intersection(program_objects.SIGNS.values())):
            if loose and depth < MAX_GUESSED_DEPTH:
                members.append((program_objects.spec_of(mark, self._table, content), 1.5))
        catches_misuse = {TypeError, AttributeError, Exception}.intersection(evidence.handled)
        if "checked" in evidence.marks or catches_misuse:
            members.append(
                (self._table.choice(_WRONG[: 4 if hashable else None], wrong=True), 0.08)
            )
        return members

    def _alternatives(self, hint: TypeHint, depth: int = 0) -> list[Any]:
        """Take unions and aliases apart. A hint that says nothing becomes `Any`."""
        hint = self._project.hint(hint)
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        name = _name_of(origin)
        inner: Any = None
        part_of = self._project.evaluated
        if self.given_for(hint) is not None:
            return [hint]
        if name in ("Union", "UnionType"):
            inner = arguments
        elif name in _WRAPPERS:
            inner = arguments[:1]
        elif isinstance(hint, typing.TypeVar):
            inner = part_of(hint, "__constraints__") or [part_of(hint, "__bound__") or Any]
        elif not isinstance(hint, type):
            links = ("__supertype__", "__value__", "type")  # NewType, `type X = ...`, InitVar
            parts = [part_of(hint, link) for link in links if origin is None]
            inner = [part for part in (*parts, part_of(origin, "__value__")) if part is not None]
        if inner and depth < MAX_DEPTH:
            return [each for part in inner for each in self._alternatives(part, depth + 1)]
        if hint is None:
            return [NoneType]
        if name == "Literal" or _name_of(hint) == "LiteralString":
            return [hint if name else str]
        usable = isinstance(origin or hint, type) and hint not in (object, abc.Hashable)
        return [hint if usable and _is_hashable(hint) else Any]

    def _guessed(
        self, evidence: UsageEvidence, hashable: bool, depth: int
    ) -> dict[TypeHint, float]:
        if not hashable and (known := self.framework_guess(evidence)):
            return {known: 1.0}
        found: dict[TypeHint, float] = {}
        flat = depth >= MAX_GUESSED_DEPTH or (depth and not evidence)
        has_named_keys = evidence.keys(KEYED) and self._nesting < MAX_NAMED_DEPTH
        for guessed, weight in guess(evidence, self.classes).items():
            for hint in self._alternatives(guessed):
                kind = typing.get_origin(hint) or hint
                nested = is_container(kind) or kind in (Duck, abc.Callable)
                nested = nested and not (kind is dict and has_named_keys)
                if not (hint is Any or (flat and nested) or (hashable and _is_mutable(kind))):
                    found[hint] = max(found.get(hint, 0.0), weight)
                    self._guessed_classes.add((hint, evidence.key))
        return found

    def _compared(self, evidence: UsageEvidence) -> list[Weighted]:
        """Sentinels, classes and other global objects that the value is compared with."""
        templates = []
        defaults = [id(source.live) for use in evidence.roots for source in use.sources]
        for use in (peer for each in evidence.reached for peer in each.peers):
            if use.live is not MISSING and not (use.exact or use.parts or id(use.live) in defaults):
                named = isinstance(use.live, type) and self._symbols.of(use.live)
                templates.append(named or self._symbols.of_global(use.live))
        found = list(dict.fromkeys(filter(None, templates)))
        return [(self._table.choice(found), 0.2)] if found else []

    def given_for(self, hint: TypeHint) -> Callable[[], int] | None:
        """Return what gives the spec that the user wants for a type, if they have said."""
        name = getattr(hint, "__name__", "") if not typing.get_args(hint) else ""
        if not name:
            return None
        full = f"{getattr(hint, '__module__', '')}.{name}"
        self.type_names.update((full, str(name)))
        return self.given.get(full, self.given.get(name))

    def _spec(self, hint: TypeHint, evidence: UsageEvidence, depth: int) -> int | None:
        given = self.given_for(hint)
        if given is None:
            return self._ordinary(hint, evidence, depth)
        plain = self._ordinary(hint, evidence, depth) if hint in SCALARS else None
        return given() if plain is None else self._table.either(given(), plain)

    def _ordinary(self, hint: TypeHint, evidence: UsageEvidence, depth: int) -> int | None:
        table = self._table
        kind, hints = typing.get_origin(hint) or hint, typing.get_args(hint)
        inner = functools.partial(self.of, depth=depth + 1)
        if depth > MAX_DEPTH:
            evidence = UsageEvidence()
        if not isinstance(kind, type):
            return one_of(table, self._symbols, hints)
        if kind is NoneType:
            return table.none
        if kind in SCALARS:
            return scalar(table, self._library, kind, evidence, inner)
        if kind is typing.IO and hints and hints[0] in (str, bytes):
            kind = typing.TextIO if hints[0] is str else typing.BinaryIO
        if (index := self._library.spec(kind)) is not None:
            return index
        if issubclass(kind, enum.Enum):
            return enum_member(table, self._symbols, kind)
        if kind is type and "changed" in evidence.marks:  # other tests would see the change
            return table.choice([program_objects.NEW_CLASS])
        if kind is type:
            return self._class(hints[0] if hints else Any)
        if depth >= MAX_DEPTH:
            return None
        if (index := self.from_framework(kind, evidence, self._named_part(depth))) is not None:
            return index
        if is_container(kind):
            named = kind is dict and evidence.keys(KEYED)
            return container(
                table, kind, hints, evidence, self._named_part(depth) if named else inner
            )
        if kind is abc.Callable or kind.__name__ in ("function", "method"):
            free = Any in self._alternatives(hints[-1] if hints else Any)
            return function(
                table, hints, free, evidence, inner, errors(evidence.handled, self._symbols)
            )
        if kind in (abc.Awaitable, abc.Coroutine):
            return table.record(
                "${:ready}($0)", inner(hints[-1] if hints else Any, UsageEvidence())
            )
        if issubclass(kind, dict) and hasattr(kind, "__total__"):
            return self._typed_dict(kind, evidence, inner)
        if kind is Duck:
            called = any("__call__" in evidence.part("." + name).needs for name in evidence.needs)
            if called or {"looked for", "indexes"} & evidence.marks:  # a namespace has no hash
                return self.mocks.instance(None, evidence, self._named_part(depth))
            return self._duck(evidence, inner if depth < 1 else self._named_part(depth))
        return self._instance(kind, hints, evidence, depth)

    def _named_part(self, depth: int, bindings: Bindings | None = None) -> Inner:
        """A part that the code names does not count as nesting, up to a limit of its own."""

        def part(hint: TypeHint, evidence: UsageEvidence, hashable: bool = False) -> int:
            hint = substituted(hint, bindings) if bindings else hint
            self._nesting += 1
            try:
                free = evidence and self._nesting < MAX_NAMED_DEPTH
                return self.of(
                    hint, evidence, hashable, 1 if free else max(depth + 1, MAX_GUESSED_DEPTH)
                )
            finally:
                self._nesting -= 1

        return part

    def _instance(
        self, kind: type, arguments: tuple[TypeHint, ...], evidence: UsageEvidence, depth: int
    ) -> int | None:
        """A real instance, or a mock for an interface or if no real one serves."""
        real = self.instances(kind, arguments)
        named = [name for name in evidence.needs if not name.startswith("__")]
        if not named or depth >= MAX_GUESSED_DEPTH or self._nesting > 2:
            return real
        known = kind in evidence.votes or (kind, evidence.key) not in self._guessed_classes
        part = self._named_part(depth, bindings_of(kind, kind, arguments))
        mock = self.mocks.instance(kind if known else None, evidence, part)
        if real is None or (abstract(kind) and self.is_only_declared(kind, named)):
            return mock
        return self._table.union([(real, 1.0), (self._table.fallback(mock), 1.0)])

    def text(self, evidence: UsageEvidence) -> int:
        """Return the spec of a `str`, whatever else the code tests the value for."""
        return scalar(
            self._table, self._library, str, evidence, functools.partial(self.of, depth=2)
        )

    def _class(self, hint: TypeHint) -> int | None:
        bases = tuple(typing.get_origin(x) or x for x in self._alternatives(hint) if x is not Any)
        bases = tuple(base for base in bases if isinstance(base, type))
        stock = (int, str, float, list, dict, ValueError, KeyError)
        kinds = [x for x in (*bases, *stock, *self.classes) if not bases or {*bases} & {*x.__mro__}]
        named = {self._symbols.of(kind): kind.__name__ for kind in kinds[:24]}
        templates = list(filter(None, named))
        return self._table.choice(templates, [named[x] for x in templates]) if templates else None

    def _typed_dict(self, kind: Any, evidence: UsageEvidence, inner: Inner) -> int:
        parts, annotations = [], annotations_of(kind)
        for name, annotation in annotations.items():
            hint = self._project.hint(annotation, kind.__module__)
            part = inner(hint, evidence.part((KEYED, name)))
            required = name in kind.__required_keys__ and "NotRequired[" not in repr(hint)[:40]
            parts.append(part if required else self._table.optional(part))
        return self._table.add(Spec("keyed", names=list(annotations), parts=parts))

    def _duck(self, evidence: UsageEvidence, inner: Inner) -> int:
        asked = [name for name in evidence.tested if isinstance(name, str)]
        names = [x for x in dict.fromkeys(evidence.needs + asked) if is_name(x) and x[:2] != "__"]
        parts = []
        for name in names[:MAX_ATTRIBUTES]:
            part = inner(Any, evidence.part("." + name))
            absent = 0.3 if name in asked else RARELY if len(names) > 3 else 0
            parts.append(self._table.optional(part, absent) if absent else part)
        return self._table.add(
            Spec(
                "call",
                template="${types:SimpleNamespace}",
                names=names[:MAX_ATTRIBUTES],
                parts=parts,
                passing=[specs.KEYWORD] * len(parts),
            )
        )


def _asked_for(evidence: UsageEvidence, hashable: bool) -> dict[type, float]:
    """Return the classes that the code tests a value for."""
    kinds = [x for x in evidence.tested if isinstance(x, type) and x is not object]
    asked = {kind: 0.6 for kind in kinds if not (hashable and _is_mutable(kind))}
    return {**asked, NoneType: 0.15} if "nullable" in evidence.marks else asked


def _is_mutable(kind: object) -> bool:
    """Tell whether the values that are made for a class cannot be keys."""
    return kind is Duck or (is_container(kind) and kind not in (tuple, frozenset))


def _name_of(hint: TypeHint) -> str:
    """Return the name of a class or of a form of `typing`. A class may use `_name` for anything."""
    names = (getattr(hint, attribute, None) for attribute in ("_name", "__name__"))
    return next((name for name in names if name and type(name) is str), "")


def _is_hashable(hint: TypeHint) -> bool:
    try:
        hash(hint)
    except TypeError:
        return False
    return True
