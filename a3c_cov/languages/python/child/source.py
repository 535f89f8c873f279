"""Turn values into source text, and collect the imports that the text needs."""

from __future__ import annotations

import ast
import builtins
import keyword
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, Callable

from . import specs
from .specs import ABSENT, SETTLE, Spec

#: Python refuses to parse or print a decimal literal of over 4,300 digits.
_MAX_DECIMAL_BITS = 1000
_ATOMS = (ast.Name, ast.Call, ast.Attribute, ast.Subscript, ast.Constant)
_DISPLAYS = (ast.List, ast.Tuple, ast.Set, ast.Dict)
#: Names that the test file uses for purposes of its own.
_RESERVED = ("pytest", "result", "capsys", "monkeypatch", "tmp_path", "isolated")
# pytest would collect or call these, were they imported by name.
_COLLECTED = re.compile(r"[tT]est|pytest|(setup|teardown|setUp|tearDown)(_|Module|$)")


def literal(value: Any) -> str:
    """Return source for `None`, a number, `str` or `bytes`, which evaluates to exactly that."""
    if type(value) is float and not math.isfinite(value):
        return f'float("{value}")'
    if type(value) is int and value.bit_length() > _MAX_DECIMAL_BITS:
        return hex(value)
    text = repr(value)
    if type(value) in (str, bytes) and '"' not in text:
        start = text.index("'")
        return f'{text[:start]}"{text[start + 1 : -1]}"'
    return text


def display(into: str, items: Sequence[str]) -> str:
    """Return source for a built-in container of `items`. Those of a dict are `key: value`."""
    inner = ", ".join(items)
    if into == "list":
        return f"[{inner}]"
    if into == "tuple":
        return f"({inner},)" if len(items) == 1 else f"({inner})"
    if into != "dict" and not items:
        return f"{into}()"
    return f"frozenset({{{inner}}})" if into == "frozenset" else f"{{{inner}}}"


def is_name(text: object) -> bool:
    """Tell whether `text` can be written as a name or keyword argument."""
    return isinstance(text, str) and text.isidentifier() and not keyword.iskeyword(text)


def snake_case(name: str) -> str:
    """Return `http_server` for `HTTPServer`, and likewise for any text."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name)
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


class Names:
    """Gives each imported thing and helper a name of its own in a test file."""

    def __init__(self, helpers: Mapping[str, str]) -> None:
        #: By local name: `(module, name)`. An empty name is the module itself.
        self.imports: dict[str, tuple[str, str]] = {}
        #: The source of each helper that was used, after those that it needs.
        self.definitions: dict[str, str] = {}
        self._helpers = helpers
        self._local: dict[tuple[str, str], str] = {}
        self._variables: set[str] = set()

    def symbol(self, module: str, path: str) -> str:
        """Return the text for `${module:path}`."""
        first, dot, rest = path.partition(".")
        if not module:
            if first not in self.definitions:
                self.definitions[first] = self.expand(self._helpers[first])
            return path
        if module == "builtins":
            return path
        if (module, first) not in self._local:
            name = first or module.rpartition(".")[2]
            if not is_name(name):
                name = re.sub(r"\W|^(?=\d)", "_", name)
            if self._is_taken(name) or name in self._variables:
                if first:
                    return f"{self.symbol(module, '')}.{path}"
                name = "module_" + name
                while self._is_taken(name):
                    name += "_"
            self._local[module, first] = name
            self.imports[name] = (module, first)
        return self._local[module, first] + dot + rest

    def variable(self, wish: str, used: set[str]) -> str:
        """Return a name like `wish` that hides nothing and is not in `used`, and add it there."""
        wish = wish if wish.isidentifier() else "value"
        if self._is_taken(wish) and wish != "result":
            wish = "the_" + wish
        name, number = wish, 1
        while name in used or name in self.imports:
            number += 1
            name = f"{wish}_{number}"
        used.add(name)
        self._variables.add(name)
        return name

    def expand(self, template: str, parts: Sequence[str] = ()) -> str:
        """Fill in a template, with brackets round any part that needs them."""

        def part(index: int, before: str, after: str) -> str:
            opened = before.rstrip().endswith(("(", "[", ",", ":", "=")) and "==" not in before[-3:]
            if (opened and after[:1] in ("", ")", "]", "}", ",")) or template == "$0":
                return parts[index]
            return parts[index] if _is_atom(parts[index], after) else f"({parts[index]})"

        return specs.expand(template, part, self.symbol)

    def _is_taken(self, name: str) -> bool:
        if name in self.imports or name in self._helpers or name in _RESERVED:
            return True
        return hasattr(builtins, name) or keyword.iskeyword(name) or bool(_COLLECTED.match(name))


class Renderer:
    """Writes values as expressions. `ref` names the object that a `ref` value means."""

    def __init__(self, table: Sequence[Spec], names: Names, ref: Callable[[str, int], str]) -> None:
        self._table = table
        self._names = names
        self._ref = ref

    def text(self, index: int, value: Any) -> Any:
        """Return an expression for the value, or `ABSENT`."""
        spec = self._table[index]
        form = spec["form"]
        if form == "union":
            return self.text(spec["members"][value[0]], value[1])
        if form == "absent":
            return ABSENT
        if form == "choice":
            return self._names.expand(spec["templates"][value])
        if form == "ref":
            return self._ref(spec["kind"], value)
        if form in ("record", "call"):
            return self.joined(spec, self.parts(spec, value))
        if form not in ("seq", "keyed"):
            return literal(value)
        items = self._items(spec, value)
        if form == "keyed":
            return display("dict", [f"{literal(key)}: {item}" for key, item in items.items()])
        if spec["into"] == "dict":
            return display("dict", [f"{key}: {item}" for key, item in items.items()])
        unique = spec["into"] in ("set", "frozenset")
        return display(spec["into"], list(dict.fromkeys(items)) if unique else items)

    def parts(self, spec: Spec, value: Any) -> list[Any]:
        """Return the text of each part of a record or call: a list or dict for a starred one."""
        if "settle" in spec:
            value = SETTLE[spec["settle"]](value)
        passing = spec.get("passing") or [specs.POSITIONAL] * len(value)
        return [
            self._spread(part, item) if how >= specs.STAR else self.text(part, item)
            for part, item, how in zip(spec["parts"], value, passing)
        ]

    def joined(self, spec: Spec, parts: Sequence[Any]) -> str:
        """Return a record or call with these parts."""
        head = self._names.expand(spec["template"], parts)
        if spec["form"] == "record":
            return head
        positional, keywords = specs.arrange(spec["names"], spec["passing"], parts)
        if all(is_name(key) and key.isascii() and key != "__debug__" for key in keywords):
            positional += [f"{key}={item}" for key, item in keywords.items()]
        else:
            pairs = [f"{literal(key)}: {item}" for key, item in keywords.items()]
            positional.append("**" + display("dict", pairs))
        return f"{head}({', '.join(positional)})"

    def _spread(self, index: int, value: Any) -> Any:
        spec = self._table[index]
        if spec["form"] == "union":
            return self._spread(spec["members"][value[0]], value[1])
        if spec["form"] == "record":
            return self.parts(spec, value)
        if spec["form"] == "seq" and spec["into"] == "dict":
            item = self._table[spec["item"]]["parts"][1]
            return {key: self.text(item, part) for key, part in value}
        return self._items(spec, value)

    def _items(self, spec: Spec, value: Any) -> Any:
        if spec["form"] == "keyed":
            pairs = zip(spec["names"], self.parts(spec, value))
            return {key: part for key, part in pairs if part is not ABSENT}
        if "settle" in spec:
            value = SETTLE[spec["settle"]](value)
        if spec["into"] == "dict":
            return dict(self.parts(self._table[spec["item"]], pair) for pair in value)
        return [self.text(spec["item"], item) for item in value]


def _is_atom(text: str, after: str) -> bool:
    if text.isidentifier():
        return True
    try:
        node = ast.parse(text, mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        return False
    if isinstance(node, ast.UnaryOp):
        return after[:1] in ("", " ") and not after.startswith(" **")
    return isinstance(node, (*_ATOMS, *_DISPLAYS)) and not (text.isdigit() and after[:1] == ".")
