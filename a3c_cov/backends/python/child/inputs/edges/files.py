"""Files at paths that the code fixes. The test writes them, and the sandbox redirects the path."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any, Callable

from ... import outline
from ...source import literal
from ...specs import RECEIVER_NAME, escaped
from ...symbols import MISSING
from ..scopes import CallSite, FunctionScope
from .documents import content
from .reach import Fake, Reach

MAX_FILES, MAX_NESTING = 6, 10

_LOOKS = ("exists", "isfile", "is_file")
_ON_PATH = ("read_text", "read_bytes", "open", "exists", "is_file")
#: Functions and methods that work out a path, and do nothing else.
_PURE = re.compile(
    r"Path|str|join|joinpath|expanduser|expandvars|home|cwd|getcwd|dirname|abspath|realpath"
    r"|resolve|with_name|with_suffix|gettempdir|getenv|get"
)

HELPERS = {
    "write_file": '''\
def write_file(path, text):
    """Make a file. The sandbox keeps it in the test's own folder, wherever `path` leads."""
    path = ${pathlib:Path}(${os:}.fsdecode(path))
    try:
        path.write_bytes(text.encode())
    except FileNotFoundError:
        path.parent.mkdir(parents=True)
        path.write_bytes(text.encode())
''',
}


def fakes(reach: Reach) -> Iterator[Fake]:
    """Yield a file for each fixed path that the function may read or look for."""
    functions = reach.calls_of("builtins", "open") + reach.calls_of("os.path", "exists isfile")
    functions += reach.methods("read") if reach.imports("configparser") else []
    found: dict[str, list[CallSite]] = {}
    for scope in reach.scopes:
        for site in scope.call_sites:
            path = _path_read(site, any(site.node is x.node for x in functions))
            if path and (template := _Fixed(reach, scope).template(path)):
                found.setdefault(template, []).append(site)
    for place, sites in list(found.items())[:MAX_FILES]:
        reads = sites + reach.methods("read readline")
        is_read = any(outline.last_name(x.node) not in _LOOKS for x in sites)
        is_read = is_read or place[0] != '"' or any(map(_is_passed_on(sites), reach.sites))
        text = content(reach, reach.results(reads)) if is_read else reach.table.constants([""])
        statement = reach.statement(f"${{:write_file}}({place}, $0)", text=text)
        name = place.strip('"') if place.startswith('"/') else "file"
        yield reach.optional((name, statement), 0.5 if RECEIVER_NAME in place else 0.25)


def _is_passed_on(sites: list[CallSite]) -> Callable[[CallSite], bool]:
    """Return a test of whether another call is given the path that these look for."""
    nodes = (
        x.node.args[0] if x.node.args else getattr(x.node.func, "value", x.node) for x in sites
    )
    paths = set(map(ast.dump, nodes))
    return lambda other: (
        outline.last_name(other.node) not in _LOOKS
        and any(ast.dump(argument) in paths for argument in other.node.args[:1])
    )


def _path_read(site: CallSite, is_function: bool) -> ast.expr | None:
    node, name = site.node, outline.last_name(site.node)
    if is_function and node.args:
        path, rest = node.args[0], node.args[1:]
    elif isinstance(node.func, ast.Attribute) and name in _ON_PATH:
        path, rest = node.func.value, node.args
    else:
        return None
    modes = [*rest[:1], *(x.value for x in node.keywords if x.arg == "mode")]
    writes = name == "open" and any({*str(getattr(x, "value", ""))} & {*"wax"} for x in modes)
    return None if writes else path


def _is_none(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _fallback(node: ast.AST | None) -> ast.AST | None:
    """Return the `default` of `name or default`, and any other expression itself."""
    is_or = isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or)
    values = getattr(node, "values", [])
    return values[-1] if is_or and all(isinstance(x, ast.Name) for x in values[:-1]) else node


class _Fixed:
    """Writes an expression as a template, as it is when the function's defaults are used."""

    def __init__(self, reach: Reach, scope: FunctionScope) -> None:
        assert scope.definition is not None
        self._reach = reach
        function = scope.definition.node
        self._locals: dict[str, Any] = dict(outline.defaults(function))
        self._locals = {x.name: self._locals.get(x.name) for x in scope.parameters}
        owner = reach.scopes[0].owner
        #: What the function calls the object that the test calls it on.
        self._receiver = ""
        if reach.has_receiver and scope.bound and owner and scope.owner in owner.__mro__:
            self._receiver = scope.parameters[0].name
        for node in outline.own_nodes(function):
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                self._locals.setdefault(name := node.targets[0].id, node.value)
                if _is_none(self._locals[name]):  # a default that the body replaces
                    self._locals[name] = node.value

    def template(self, node: ast.expr) -> str | None:
        """Return `None` for anything but a fixed path."""
        name = node.id if isinstance(node, ast.Name) and node.id not in self._locals else ""
        if name and not isinstance(self._reach.symbols.find(name), (str, PurePath)):
            return None
        try:
            return self._text(node, 0)
        except LookupError:
            return None

    def _text(self, node: ast.AST | None, depth: int) -> str:
        symbols = self._reach.symbols
        if depth > MAX_NESTING:
            raise LookupError
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return escaped(literal(node.value))
        if isinstance(node, ast.Name) and node.id in self._locals:
            return self._text(self._locals[node.id], depth + 1)
        if isinstance(node, ast.Name) and symbols.find(node.id) is not MISSING:
            return f"{symbols.own('')}.{node.id}" if node.id in vars(symbols.module) else node.id
        if (fallback := _fallback(node)) is not node:
            return self._text(fallback, depth + 1)
        if isinstance(node, ast.Subscript) and outline.last_name(node.value) == "environ":
            return f"{self._text(node.value, depth + 1)}[{self._text(node.slice, depth + 1)}]"
        if isinstance(node, ast.Attribute):
            if isinstance(node.value, ast.Name) and node.value.id == self._receiver:
                return f"{RECEIVER_NAME}.{node.attr}"
            return f"{self._operand(node.value, depth)}.{node.attr}"
        if isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Div)):
            sign = "+" if isinstance(node.op, ast.Add) else "/"
            return f"{self._operand(node.left, depth)} {sign} {self._operand(node.right, depth)}"
        if isinstance(node, ast.Call) and not node.keywords:
            if _PURE.fullmatch(outline.last_name(node)):
                arguments = ", ".join(self._text(x, depth + 1) for x in node.args)
                return f"{self._text(node.func, depth + 1)}({arguments})"
            if returned := self._returned(node):
                return returned
        raise LookupError

    def _operand(self, node: ast.expr, depth: int) -> str:
        text = self._text(node, depth + 1)
        return f"({text})" if " / " in text or " + " in text else text

    def _returned(self, call: ast.Call) -> str | None:
        """Follow a call of a function of the target that only returns a path."""
        found = self._reach.symbols.find(outline.dotted_name(call.func))
        scope = None if call.args else self._reach.project.written(found)
        if not (scope and scope.definition and scope.file is self._reach.project.target):
            return None
        last = scope.definition.node.body[-1]
        if isinstance(last, ast.Return) and last.value and scope.callees == []:
            return _Fixed(self._reach, scope).template(last.value)
        return None
