"""State that calls leave in a module: find it, and put it back between tests."""

from __future__ import annotations

import ast
import copy
import functools
import os
import sys
import types
from collections import deque
from collections.abc import Iterator
from typing import Any, Callable

from ....analysis.dataflow import MUTATING_METHODS
from .builders import Namespace
from .loading import PROGRAM
from .module_info import StateInfo
from .outline import Definition, all_nodes, dotted_name, last_name, own_nodes, parameters
from .symbols import Symbols

SEED = 0
#: Names that read the command line.
COMMAND_LINE = ("argv", "parse_args", "parse_known_args")

_CONTAINERS = (list, dict, set, bytearray, deque)
_ATOMS = (int, float, str, bytes, bool, type(None))


class StateFinder:
    """Reads a module's functions for what they change outside their arguments."""

    def __init__(self, module: types.ModuleType, symbols: Symbols) -> None:
        self._module = module
        self._symbols = symbols
        #: By the template of the owner and the attribute: whether the value is changed in place.
        self.places: dict[tuple[str, str], bool] = {}
        self._caches: list[str] = []
        #: Names of the places, so that the functions that read them can be told.
        self.names: set[str] = set()

    def scan(self, definition: Definition, owner: type | None) -> None:
        """Note what one function changes."""
        nodes = list(own_nodes(definition.node))
        declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        arguments = [parameter.arg for parameter in parameters(definition.node)]
        module = f"${{{self._module.__name__}:}}"
        for name in sorted(declared & stored):
            self._add(module, self._module, name, False)
        local = {*arguments, *stored} - declared
        for path, how in changes(nodes):
            first, *rest = path.split(".")
            if first not in local:
                value = vars(self._module).get(first)
                if isinstance(value, types.ModuleType):
                    self._add_to_module(value, rest, how)
                elif isinstance(value, type) and rest:
                    self._add_to_class(value, rest[0], how != "set" or len(rest) > 1)
                elif self._is_changed(value, how):
                    self._add(module, self._module, first, True)
            elif owner is not None and first == arguments[0] and rest:
                on_class = first == "cls" or rest[0] == "__class__"
                rest = rest[1:] if rest[0] == "__class__" else rest
                held = getattr(owner, rest[0], None) if rest else None
                in_place = how == "change" or len(rest) > 1
                if (is_container(held) and in_place) or (_is_collection(held) and how != "set"):
                    self._add_to_class(owner, rest[0], True)
                elif rest and on_class and how == "set":
                    self._add_to_class(owner, rest[0], False)
            elif first in arguments and how == "change":
                self._scan_defaults(definition)
        function = self._symbols.find(definition.name)
        if isinstance(function, functools._lru_cache_wrapper):
            self._caches.append(self._symbols.own(definition.name))

    def _is_changed(self, value: object, how: str) -> bool:
        if isinstance(value, (types.ModuleType, type)) or value is None:
            return False
        if how == "call":  # any method of one of the module's own objects may change it
            own = type(value).__module__ == self._module.__name__
            return _is_collection(value) or (own and any(map(is_container, _attributes(value))))
        return True

    def _scan_defaults(self, definition: Definition) -> None:
        function = self._symbols.find(definition.name)
        if any(isinstance(x, _CONTAINERS) for x in getattr(function, "__defaults__", None) or ()):
            self._add(self._symbols.own(definition.name), function, "__defaults__", True)

    def _add_to_module(self, module: types.ModuleType, path: list[str], how: str) -> None:
        """Note a global of another module of the project, as in `config.RATES[name] = rate`."""
        while path[1:] and isinstance(inner := vars(module).get(path[0]), types.ModuleType):
            module, path = inner, path[1:]
        if len(path) != 1 or how == "call" or not _are_related(module, self._module):
            return
        if how == "set" or isinstance(vars(module).get(path[0]), _CONTAINERS):
            self._add(f"${{{module.__name__}:}}", module, path[0], False)

    def _add_to_class(self, owner: type, name: str, in_place: bool) -> None:
        holder = next((base for base in owner.__mro__ if name in vars(base)), owner)
        if template := self._symbols.of(holder):
            self._add(template, holder, name, in_place)

    def _add(self, template: str, owner: object, name: str, in_place: bool) -> None:
        try:
            setattr(owner, name, value := getattr(owner, name))
        except Exception:  # it is missing or read-only, so it cannot be put back
            return
        in_place = (in_place or isinstance(value, _CONTAINERS)) and can_copy(value)
        self.places[template, name] = self.places.get((template, name)) or in_place
        self.names.add(name)

    def found(self, tree: ast.Module) -> StateInfo:
        """Return what `State` and the written tests need."""
        nodes = all_nodes(tree)
        imports = (node for node in nodes if isinstance(node, (ast.Import, ast.ImportFrom)))
        seeded = any(
            "random" in (getattr(node, "module", ""), *(alias.name for alias in node.names))
            for node in imports
        )
        places = [(*place, in_place) for place, in_place in self.places.items()]
        argv = any(last_name(node) in COMMAND_LINE for node in nodes)
        return StateInfo(places, self._caches, seeded, argv)


def _are_related(one: types.ModuleType, other: types.ModuleType) -> bool:
    """Tell whether two modules are of one package, or lie in one folder."""
    files = [vars(module).get("__file__") for module in (one, other)]
    same_folder = all(files) and len({os.path.dirname(str(file)) for file in files}) == 1
    return same_folder or one.__name__.split(".")[0] == other.__name__.split(".")[0]


def _attributes(value: object) -> list[object]:
    return list(getattr(value, "__dict__", {}).values())


def is_container(value: object) -> bool:
    """Tell whether a value is a built-in container that can be changed."""
    return isinstance(value, _CONTAINERS)


def _is_collection(value: object) -> bool:
    """Tell whether a value is a standard collection with methods of its own, like a parsed file."""
    return type(value).__module__ in ("configparser", "http.cookiejar", "http.cookies", "graphlib")


def can_copy(value: object) -> bool:
    """Tell whether each test can have a copy of a value."""
    try:
        copy.deepcopy(value)
    except Exception:
        return False
    return True


def changes(nodes: list[ast.AST]) -> Iterator[tuple[str, str]]:
    """Yield dotted names that are `set`, that `change` in place, or that get another `call`."""
    target: ast.expr
    for node in nodes:
        if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
            target, how = node, "set"
        elif isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
            target, how = node.value, "change"
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            target, how = (
                node.func.value,
                "change" if node.func.attr in MUTATING_METHODS else "call",
            )
        elif isinstance(node, ast.Call) and dotted_name(node.func) == "next" and node.args:
            target, how = node.args[0], "change"
        else:
            continue
        while isinstance(target, ast.Subscript):
            target = target.value
        if path := dotted_name(target):
            yield path, how


class State:
    """The initial values of what a `StateFinder` found."""

    def __init__(self, info: StateInfo, namespace: Namespace) -> None:
        self._places: list[tuple[object, str, object, Callable[[Any], Any] | None]] = []
        for template, name, in_place in info.places:
            owner = namespace.function(template, 0)()
            value = getattr(owner, name)
            self._places.append((owner, name, value, _copier(value) if in_place else None))
        self._resets = [namespace.function(x, 0)().cache_clear for x in info.caches]
        self._resets += [namespace.function(x, 0, statement=True) for x in info.resets]
        self._places.append((sys, "stdin", sys.stdin, None))
        if info.argv:
            self._places.append((sys, "argv", [PROGRAM], copy.copy))
        if info.seeded:
            __import__("random")
            self._resets.append(functools.partial(sys.modules["random"].seed, SEED))

    def restore(self) -> None:
        """Give the module its initial state."""
        for owner, name, value, copier in self._places:
            setattr(owner, name, copier(value) if copier else value)
        for reset in self._resets:
            reset()


def _copier(value: Any) -> Callable[[Any], Any]:
    if type(value) in (list, set, dict):
        items = value.values() if type(value) is dict else value
        if all(type(item) in _ATOMS for item in items):
            return copy.copy
    return copy.deepcopy
