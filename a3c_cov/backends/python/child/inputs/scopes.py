"""The project's functions with their parameters, in the target and in the files that it uses."""

from __future__ import annotations

import ast
import contextlib
import inspect
import sys
import traceback
from collections import deque
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, TypeVar

from .. import outline
from ..analysis_budget import AnalysisBudget
from ..outline import Definition
from ..protocol import UnusableError
from ..symbols import MISSING, Symbols
from . import name_heuristics
from .annotations import Annotations, TypeHint, signature_of
from .generics import SELF, substituted
from .uses import Use

#: Files besides the target that are read.
MAX_FILES = 12

Kind = inspect.Parameter


class Parameter(NamedTuple):
    """One parameter."""

    name: str
    kind: Any
    optional: bool
    hint: TypeHint
    use: Use


class OuterCall(NamedTuple):
    """A place where the target calls something that it does not define."""

    #: "global" for a dotted name, or "self" or "super" for a method.
    through: str
    path: str
    real: Any
    #: The callee as this place uses it.
    use: Use


class CallSite(NamedTuple):
    """Any call in a function."""

    node: ast.Call
    #: The callee, if it is global, or `MISSING`.
    real: Any
    #: Its positional arguments.
    arguments: list[Use]
    result: Use
    #: The exceptions that are handled there.
    handled: list[type]


class FunctionScope:
    """A function. One whose source is not at hand has neither `file` nor `definition`."""

    def __init__(
        self,
        parameters: list[Parameter],
        file: File | None = None,
        definition: Definition | None = None,
    ) -> None:
        self.parameters = parameters
        self.file = file
        self.definition = definition
        #: Arguments and keywords of calls that pass nothing but literals.
        self.examples: list[tuple[list[Any], dict[str, Any]]] = []
        #: What it returns.
        self.result = Use()
        #: The functions of the project that it calls or defines.
        self.callees: list[FunctionScope] = []
        self.outer_calls: list[OuterCall] = []
        self.call_sites: list[CallSite] = []
        #: The globals, and the attributes of its instance, that it names.
        self.globals_read: list[str] = []
        self.fields_read: list[str] = []
        #: Each place where it names a global.
        self.global_uses: list[tuple[str, Use]] = []

    @property
    def owner(self) -> type | None:
        """The class that it is a method of."""
        if self.file is None or self.definition is None or not self.definition.owner:
            return None
        found = self.file.symbols.find(self.definition.owner)
        return found if isinstance(found, type) else None

    @property
    def bound(self) -> bool:
        """Its first parameter is the instance or class that it is called on."""
        definition = self.definition
        if definition is None or not definition.owner or "staticmethod" in definition.decorators:
            return False
        return bool(self.parameters) and self.parameters[0].kind < Kind.VAR_POSITIONAL

    @property
    def given(self) -> list[Parameter]:
        """The parameters that a caller gives."""
        return self.parameters[self.bound :]


class File:
    """A module's source beside its live objects."""

    def __init__(self, module: ModuleType, name: str, tree: ast.Module) -> None:
        self.tree = tree
        self.module = module
        self.symbols = Symbols(module, name)
        self.annotations = Annotations(vars(module), tree)
        self.definitions = outline.definitions(tree)
        self.places = {each.node: index for index, each in enumerate(self.definitions)}
        self.by_line = {_first_line(each.node): each for each in self.definitions}


class ProjectIndex:
    """Finds scopes. New ones wait in `unread` until their bodies have been read."""

    def __init__(self, target: File, path: str, prefix: str, budget: AnalysisBudget) -> None:
        self.target = target
        self.budget = budget
        self.unread: deque[FunctionScope] = deque()
        #: What could not be worked out, for the user.
        self.notes: list[str] = []
        #: The SQL that creates tables, from the files around the target.
        self.sql_scripts: list[str] = []
        #: The user's test files that may have fixtures and set-ups for the target.
        self.setup_files: list[str] = []
        self._prefix = prefix
        self._files: dict[str, File | None] = {path: target}
        self._scopes: dict[Any, FunctionScope | None] = {}
        self._fields: dict[tuple[type | None, str], Use] = {}

    @contextlib.contextmanager
    def best_effort(self, name: str) -> Iterator[None]:
        """Go on without what a block was to find. Live objects can fail in any way when read."""
        try:
            yield
        except UnusableError:
            raise
        except Exception as error:
            self.notes.append(
                f"{name} was only partly understood ({type(error).__name__}: {error!s:.100})"
            )

    def scope(self, file: File, definition: Definition) -> FunctionScope:
        """Return the scope of a definition."""
        if (scope := self._scopes.get(definition.node)) is None:
            scope = FunctionScope(_parameters(file, definition), file, definition)
            self._scopes[definition.node] = scope
            self.unread.append(scope)
            if definition.node.name == "__init__":  # the other methods show what its fields are
                for other in file.definitions:
                    if other.owner == definition.owner:
                        self.scope(file, other)
        return scope

    def written(self, function: object) -> FunctionScope | None:
        """Return the scope of a live function whose source is in the project."""
        for _ in range(8):
            inner = inspect.getattr_static(function, "__wrapped__", None)
            if isinstance(function, (staticmethod, classmethod)) or inspect.ismethod(function):
                inner = function.__func__
            if inner is None:
                break
            function = inner
        if not isinstance(function, FunctionType):
            return None
        file = self._file(function.__code__.co_filename, function.__globals__.get("__name__"))
        definition = file and file.by_line.get(function.__code__.co_firstlineno)
        return self.scope(file, definition) if file and definition else None

    def called(self, thing: object) -> FunctionScope | None:
        """Return what a call of a class or function takes, if that can be told."""
        maker = thing
        if isinstance(thing, type):
            makers = [inspect.getattr_static(thing, name) for name in ("__init__", "__new__")]
            maker = makers[not isinstance(makers[0], FunctionType)]
        if scope := self.written(maker):
            return scope
        if id(thing) not in self._scopes:
            self._scopes[id(thing)] = self._inspected(thing)
        return self._scopes[id(thing)]

    def holds(self, thing: object) -> bool:
        """Tell whether a class was defined in the project."""
        return self.holds_module(sys.modules.get(str(getattr(thing, "__module__", ""))))

    def holds_module(self, module: object) -> bool:
        """Tell whether a module is the project's."""
        return str(getattr(module, "__dict__", {}).get("__file__")).startswith(self._prefix)

    def field(self, owner: type | None, name: str) -> Use:
        """Return the use of an attribute in a family of classes or, without one, in any object."""
        if owner is not None:
            owner = next((base for base in owner.__mro__[::-1] if self.holds(base)), owner)
        if (owner, name) not in self._fields:
            use = self._fields[owner, name] = Use(name=name.lstrip("_"))
            if owner is not None:
                use.onward.append(self.field(None, name))
        return self._fields[owner, name]

    def hint(self, annotation: TypeHint, module: str | None = None) -> TypeHint:
        """Return what an annotation means that may be in quotes."""
        text = getattr(annotation, "__forward_arg__", annotation)
        if not isinstance(text, str):
            return Any if annotation is Kind.empty else annotation
        home = sys.modules.get(getattr(annotation, "__forward_module__", None) or module or "")
        file = home and self._file(getattr(home, "__file__", None) or "", home.__name__)
        if home and not file:
            return Annotations(vars(home)).of_text(text)
        files = filter(None, [file, *self._files.values()])
        hints = (each.annotations.of_text(text) for each in files)
        return next((hint for hint in hints if hint is not Any), Any)

    def evaluated(self, hint: TypeHint, attribute: str) -> TypeHint:
        """Return a part of a `type` alias or a type parameter, or None if it has no such part.

        Python evaluates these on demand, so they may use names that only type checkers import.
        """
        lent: list[tuple[dict[str, Any], str]] = []
        try:
            while True:
                try:
                    return getattr(hint, attribute, None)
                except NameError as error:
                    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
                    names, name = frame.f_globals, getattr(error, "name", None)
                    if not name or name in names:
                        return None
                    names[name] = self.hint(name, names.get("__name__"))
                    lent.append((names, name))
        finally:
            for names, name in lent:
                del names[name]

    def _file(self, path: str, module: object) -> File | None:
        if path not in self._files and path.startswith(self._prefix) and module in sys.modules:
            if len(self._files) > MAX_FILES:
                return None
            self._files[path] = None
            with contextlib.suppress(UnusableError):
                self._files[path] = File(sys.modules[module], module, outline.parse(path))
        return self._files.get(path)

    def _inspected(self, thing: object) -> FunctionScope | None:
        try:
            signature = signature_of(thing)
        except Exception:
            return None
        parameters = []
        for name, parameter in signature.parameters.items():
            hint = self.hint(parameter.annotation, getattr(thing, "__module__", None))
            use = Use(hint, name)
            name_heuristics.note_name(use)
            if optional := parameter.default is not Kind.empty:
                note_default(use, Use.of(parameter.default))
            if isinstance(thing, type):
                use.flow(self.field(thing, name))
            parameters.append(Parameter(name, parameter.kind, optional, hint, use))
        return FunctionScope(parameters)


def note_default(use: Use, default: Use) -> None:
    """Note what a parameter's default shows."""
    if default.exact and default.values[0] is None:
        use.marks.add("defaults to None")
    elif default.live is MISSING or type(default.live).__name__ != "_HAS_DEFAULT_FACTORY_CLASS":
        default.flow(use)
        for hint in default.votes:
            use.vote(hint, 1.5)


def _parameters(file: File, definition: Definition) -> list[Parameter]:
    given = definition.node.args
    kinds = {id(node): Kind.POSITIONAL_ONLY for node in given.posonlyargs}
    others: dict[int, Any] = {id(given.vararg): Kind.VAR_POSITIONAL, **kinds}
    others[id(given.kwarg)] = Kind.VAR_KEYWORD
    others.update((id(node), Kind.KEYWORD_ONLY) for node in given.kwonlyargs)
    defaults = outline.defaults(definition.node)
    documentation = file.symbols.documentation(definition)
    commented = _commented(definition.node)
    owner = file.symbols.find(definition.owner) if definition.owner else MISSING
    bindings: dict[Any, TypeHint] = {SELF: owner} if isinstance(owner, type) else {}
    parameters: list[Parameter] = []
    for node in outline.parameters(definition.node):
        hint = file.annotations.of(node.annotation or commented.get(node.arg))
        hint = file.annotations.of_text(node.type_comment) if node.type_comment else hint
        if bindings and node.arg == "self" and isinstance(hint, TypeVar):
            bindings[hint] = owner  # how `Self` was written before Python 3.11
        hint = substituted(hint, bindings) if bindings else hint
        kind = others.get(id(node), Kind.POSITIONAL_OR_KEYWORD)
        starred = kind in (Kind.VAR_POSITIONAL, Kind.VAR_KEYWORD)
        use = Use(Any if starred else hint, node.arg)
        if hint is Any and not starred:
            name_heuristics.note_description(use, documentation, file.annotations.of_text)
            name_heuristics.note_name(use)
        parameters.append(Parameter(node.arg, kind, node.arg in defaults, hint, use))
    return parameters


def _commented(function: outline.FunctionNode) -> dict[str, ast.expr]:
    """Return the annotations in a comment such as `# type: (int, str) -> None`."""
    hints: list[ast.expr] = []
    if function.type_comment:
        with contextlib.suppress(SyntaxError):
            hints = ast.parse(function.type_comment, mode="func_type").argtypes
    pairs = zip(reversed(outline.parameters(function)), reversed(hints))
    return {parameter.arg: hint for parameter, hint in pairs}


def _first_line(node: outline.FunctionNode) -> int:
    return min(part.lineno for part in (node, *node.decorator_list))
