"""How instances of the project's classes, and of others that it uses, come to be."""

from __future__ import annotations

import ast
import enum
import functools
import inspect
from collections import deque
from typing import Any, NamedTuple

from .. import outline, specs
from ..symbols import MISSING, member
from .guessing import attributes
from .scopes import Project, Scope
from .shapes import Shapes
from .signatures import Part, Signatures
from .table import Table, Weighted
from .uses import Evidence, Use

#: Classes from outside the target that are built, and subclasses that stand in for one class.
MAX_FOREIGN = 48
MAX_SUBCLASSES = 24

_FACTORIES = ("from", "parse", "create", "of")
_BUILT_IN_BASES = (str, bytes, int, float, dict, list, set, frozenset, tuple)


class Concrete(NamedTuple):
    """A class that can be called: `kind` itself, or a subclass that the test file defines."""

    kind: type
    template: str
    #: The abstract methods that the subclass fills in.
    filled: tuple[str, ...] = ()


class Classes:
    """Specs of instances are reserved at once and filled in by `finish`, since they form cycles."""

    def __init__(
        self, table: Table, project: Project, shapes: Shapes, signatures: Signatures
    ) -> None:
        self._table = table
        self._project = project
        self._symbols = project.target.symbols
        self._shapes = shapes
        self._signatures = signatures
        #: The target's own classes, in source order.
        self.own = list(self._defined(project.target.tree, ""))
        #: For each kind of `ref`, the classes that it takes.
        self.kinds: dict[str, tuple[Concrete, ...]] = {}
        self._reserved: dict[type, int | None] = {}
        self._waiting: deque[tuple[type, int]] = deque()
        self._constructors: dict[Concrete, int] = {}
        imported = [x for x in self._symbols.values() if isinstance(x, type)]
        for kind in (*self.own, *filter(project.holds, imported)):
            with project.surviving(kind.__name__):
                shapes.classes[kind] = attributes(kind) | self._fields(kind).keys()
        shapes.instances = self.instances
        #: The classes that a test may make and call methods on.
        self.concrete = [made for kind in self.own if (made := self._concrete(kind))]

    def ref(self, classes: list[Concrete]) -> int:
        """Return the spec of an earlier instance of one of `classes`."""
        members = tuple(classes)
        name = next((name for name, known in self.kinds.items() if known == members), None)
        if name is None:
            name = classes[0].kind.__name__
            name += f" {len(self.kinds)}" if name in self.kinds else ""
            self.kinds[name] = members
        return self._table.add(form="ref", kind=name)

    def below(self, kind: type) -> list[Concrete]:
        """Return the target's concrete classes whose instances are of `kind`."""
        return [made for made in self.concrete if kind in made.kind.__mro__]

    def earlier(self, kind: type) -> int | None:
        """Return the spec of an earlier instance of a class, if the target has such a class."""
        return self.ref(classes) if (classes := self.below(kind)) else None

    def instances(self, kind: type) -> int | None:
        """Return the spec of an instance of a class or its subclasses, if one can be made."""
        if kind not in self._reserved:
            self._reserved[kind] = None
            room = kind in self.own or len(self._reserved) < len(self.own) + MAX_FOREIGN
            if room and self._candidates(kind):
                index = self._table.add_own(form="union", members=[], weights=[], whole=True)
                self._reserved[kind] = index
                self._waiting.append((kind, index))
        return self._reserved[kind]

    def constructor(self, made: Concrete) -> int:
        """Return the spec of a call of the class."""
        if made not in self._constructors:
            scope, kind, guesses = self._project.called(made.kind), made.kind, self._shapes.guesses
            parts = self._signatures.parts(scope) if scope and not _takes_anything(scope) else []
            if scope is None or _takes_anything(scope):
                parts = self._inherited_parts(kind)
            answers = [
                (f"{name}_result", self._answer(kind, name), specs.KEYWORD) for name in made.filled
            ]
            last = len(parts) - (bool(parts) and parts[-1][2] == specs.DOUBLE_STAR)
            parts[last:last] = answers
            self._constructors[made] = self._signatures.call(
                made.template,
                parts,
                scope,
                of=kind.__name__,
                guessed=self._shapes.guesses > guesses,
            )
        return self._constructors[made]

    def adjusted(self, made: Concrete) -> int | None:
        """Return an instance with those public attributes set that only its users can change."""
        parts: list[Part] = []
        for name, settable in self._fields(made.kind).items():
            if settable and not name.startswith("_") and len(parts) < 8:
                field = self._project.field(made.kind, name)
                if field.onward[0].onward or field.peers or field.needs or field.marks:
                    value = self._shapes.of(Any, Evidence([field]), depth=1)
                    parts.append((name, self._table.optional(value, 0.4), specs.KEYWORD))
        if not parts:
            return None
        return self._signatures.call(
            "${:having}", [("", self.constructor(made), specs.POSITIONAL), *parts], guessed=True
        )

    def finish(self) -> None:
        """Fill in the reserved specs."""
        while self._waiting:
            kind, index = self._waiting.popleft()
            members: list[Weighted] = []
            for made in self._candidates(kind):
                with self._project.surviving(made.kind.__name__):
                    members.append((self.constructor(made), 1.0))
                    if self._project.holds(made.kind) and (adjusted := self.adjusted(made)):
                        members.append((adjusted, 1.5))
            if earlier := self.earlier(kind):
                members.append((earlier, 0.4 * len(members)))
            with self._project.surviving(kind.__name__):
                members += self._ready_made(kind, len(members))
            members = members or [(self._table.none, 1.0)]
            self._table.specs[index].update(
                members=[m for m, _ in members], weights=[w for _, w in members]
            )

    def _ready_made(self, kind: type, rivals: int) -> list[Weighted]:
        """Instances that a module holds, and those from another module's class methods."""
        if kind in self.own:
            return []
        held = [x for x in self._symbols.values() if kind in type(x).__mro__]
        templates = list(filter(None, map(self._symbols.of_global, held[:8])))
        found = [(self._table.choice(templates), 0.5 * rivals)] if templates else []
        owner = self._symbols.of(kind)
        for name, method in vars(kind).items() if owner else ():
            makes = isinstance(method, classmethod) and name.startswith(_FACTORIES)
            if makes and (scope := self._project.written(method)):
                parts = self._signatures.parts(scope)
                found.append((self._signatures.call(f"{owner}.{name}", parts, scope), 0.5))
        return found

    def _defined(self, scope: ast.AST, prefix: str) -> dict[type, None]:
        found: dict[type, None] = {}
        for node in outline.own_statements(scope):
            if isinstance(node, ast.ClassDef):
                kind = self._symbols.find(prefix + node.name)
                if isinstance(kind, type) and self._symbols.of(kind) and self._project.holds(kind):
                    found.update({kind: None, **self._defined(node, f"{prefix}{node.name}.")})
        return found

    def _candidates(self, kind: type) -> list[Concrete]:
        found = self.below(kind)
        if kind in self.own:
            return found[:MAX_SUBCLASSES]
        family = [kind]
        for base in family if self._project.holds(kind) else ():
            heirs: list[type] = type.__subclasses__(base)
            family += [x for x in heirs if x not in family + self.own]
        usable = [x for x in family if not _abstract(x) and self._symbols.of(x)]
        others = [self._concrete(x) for x in usable or ([] if found else [kind])]
        return [*filter(None, others), *found][:MAX_SUBCLASSES]

    def _concrete(self, kind: type) -> Concrete | None:
        template = self._symbols.of(kind)
        if template is None or issubclass(kind, type) or hasattr(kind, "__total__"):
            return None
        missing = _abstract(kind)
        if not missing:
            return Concrete(kind, template)
        heirs = [x for x in self.own if kind in x.__mro__ and not _abstract(x)]
        kept = [
            name
            for name in vars(kind)
            if inspect.isroutine(member(kind, name)) and name not in missing
        ]
        if heirs and all(
            any(member(x, name) is member(kind, name) for x in heirs) for name in kept
        ):
            return None
        name = f"Fake{kind.__name__.strip('_')}"
        self._table.helpers[name] = _subclass_source(name, template, kind, missing)
        return Concrete(kind, f"${{:{name}}}", missing)

    def _answer(self, kind: type, name: str) -> int:
        """Return the spec of what an abstract method gives."""
        method = member(kind, name)
        declared = getattr(getattr(method, "fget", method), "__annotations__", {}).get(
            "return", Any
        )
        if method is MISSING:
            declared = _annotations(kind)[name]
        uses = [self._project.field(kind, name), self._project.field(None, name)]
        evidence = Evidence(uses) if _is_data(kind, name) else Evidence(uses).part("()")
        return self._shapes.of(self._project.hint(declared, kind.__module__), evidence, depth=1)

    def _inherited_parts(self, kind: type) -> list[Part]:
        """Return the argument of a class that is made as its built-in base is."""
        base = next((x for x in kind.__mro__ if x in _BUILT_IN_BASES), None)
        if issubclass(kind, BaseException):
            base = str
        if base is None:
            return []
        value = self._shapes.of(base, Evidence([Use()]))
        return [("value", self._table.optional(value, 0.2), specs.ONLY_POSITIONAL)]

    def _fields(self, kind: type) -> dict[str, bool]:
        """Map each instance attribute to whether it starts as a constant that no method changes."""
        fields = dict.fromkeys(_annotations(kind), False)
        for base in filter(self._project.holds, kind.__mro__):
            for method in vars(base).values():
                scope = self._project.written(getattr(method, "fset", None) or method)
                if scope and scope.bound and scope.definition:
                    node = scope.definition.node
                    for name, constant in _assigned(node, scope.parameters[0].name):
                        fields[name] = (
                            fields.get(name, True) and constant and node.name == "__init__"
                        )
        return fields


@functools.cache
def _assigned(function: outline.FunctionNode, receiver: str) -> list[tuple[str, bool]]:
    """Return the receiver's attributes that a method sets, and whether each gets a constant."""
    found = []
    for node in outline.own_statements(function):
        if isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
            constant = isinstance(node.value, ast.Constant) and not isinstance(node, ast.AugAssign)
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                for part in getattr(target, "elts", [target]):
                    holder, _, name = outline.dotted_name(part).rpartition(".")
                    found += [(name, constant)] if holder == receiver else []
    return found


def _annotations(kind: type) -> dict[str, Any]:
    found = (vars(base).get("__annotations__") for base in kind.__mro__[::-1])
    return {name: hint for each in found if isinstance(each, dict) for name, hint in each.items()}


def _takes_anything(scope: Scope) -> bool:
    """Tell whether it is a signature such as built-in classes report: `(*args, **kwargs)`."""
    return scope.file is None and [x.name for x in scope.parameters] == ["args", "kwargs"]


def _abstract(kind: type) -> tuple[str, ...]:
    """Return the members that a subclass must supply."""
    if issubclass(kind, enum.Enum):
        return ()
    names = set(getattr(kind, "__abstractmethods__", ()))
    if vars(kind).get("_is_protocol"):
        names.update(_annotations(kind))
        own = (
            name
            for name, x in vars(kind).items()
            if inspect.isfunction(x) or isinstance(x, property)
        )
        names.update(
            x for x in own if x not in ("__init__", "__subclasshook__", "__annotate_func__")
        )
    return tuple(sorted(names - {"__init__"}))


def _is_data(kind: type, name: str) -> bool:
    return not inspect.isroutine(member(kind, name))


def _subclass_source(name: str, base: str, kind: type, missing: tuple[str, ...]) -> str:
    lines = [
        f"class {name}({base}):",
        f'    """A {kind.__name__} whose abstract members give fixed results."""',
        "",
        "    def __init__(self, *args, **kwargs):",
        "        self._results = {",
        *(f'            "{each}": kwargs.pop("{each}_result"),' for each in missing),
        "        }",
        "        super().__init__(*args, **kwargs)",
    ]
    for each in missing:
        head = f"def {each}(self, *args, **kwargs):"
        if _is_data(kind, each):
            head = f"@property\n    def {each}(self):"
        elif inspect.iscoroutinefunction(member(kind, each)):
            head = "async " + head
        result = f'self._results["{each}"]'
        lines += [
            "",
            f"    {head}",
            f"        return {f'iter({result})' if each == '__iter__' else result}",
        ]
    return "\n".join(lines) + "\n"
