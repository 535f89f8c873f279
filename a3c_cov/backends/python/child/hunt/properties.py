"""The properties that a file's names, annotations and docstrings suggest."""

from __future__ import annotations

import ast
import re
import typing
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from .....model.program import Function
from .. import outline, specs
from ..inputs.call_kinds import CallKind
from ..inputs.callable_set import CallableSet
from ..inputs.scopes import ProjectIndex
from ..module_info import Property
from ..outline import Definition, last_name
from ..source import literal
from . import promises

_INVERSES = {
    **{"encode": "decode", "encrypt": "decrypt", "compress": "decompress", "dumps": "loads"},
    **{"serialize": "deserialize", "serialise": "deserialise"},
    **{verb: f"un{verb}" for verb in ("escape", "quote", "pack", "marshal")},
}
_VERB = re.compile(rf"(?<![a-z])({'|'.join(_INVERSES)})(?![a-z])")
#: Forms that are meant to hold all of a value.
_FORM = r"(?:bytes|hex|json|dict|str|string|text|roman|bin|binary|base\d*|xml|yaml|csv|row)"
_TO, _A_TO_B = re.compile(rf"(.*_|)to_({_FORM})"), re.compile(rf"(\w+)_to_({_FORM})")
#: Decorators that leave a result as it is.
_TRANSPARENT = {"staticmethod", "classmethod", "property", "cached_property", "cache", "lru_cache"}
#: What else a type checker takes for these.
_PROMOTIONS = {float: (int,), complex: (int, float), bytes: (bytearray, memoryview)}
_UNSTEADY = re.compile(
    r"(^|\.)(random|secrets|uuid\d|time|now|utcnow|today|environ|platform|locale|sys|os|hash|id)\b"
)


class PropertyFinder:
    """Adds the specs that check properties to a table."""

    def __init__(
        self, project: ProjectIndex, callables: CallableSet, names: Sequence[Collection[str]]
    ) -> None:
        """`names` are those that each definition mentions."""
        self._project, self._callables, self._names = project, callables, names
        self._target, self._table = project.target, callables.table
        self._definitions = self._target.definitions
        self._by_name = {each.name: index for index, each in enumerate(self._definitions)}
        self._table.helpers.update(promises.HELPERS)

    def of(self, index: int, functions: Sequence[Function]) -> tuple[Property, ...]:
        """Return the properties of a definition that a test can call."""
        definition, form = self._definitions[index], self._callables.entries[index].form
        if form.signature is None or form.role not in ("function", "method", "getter"):
            return ()
        found = [self._annotation(definition)]
        if self._table.specs[form.signature].form == "call":
            found += [self._round_trip(definition, form.signature)]
            found += [self._leak(index, form.signature, functions)]
        return tuple(filter(None, found))

    def of_constructor(self, form: CallKind) -> tuple[Property, ...]:
        """Return the properties of a class of the file."""
        name = form.makes[0].kind.__qualname__ if form.makes else ""
        if form.signature is None or f"{name}.__hash__" not in self._by_name:
            return ()
        checked = self._wrapped(form.signature, "${{:check_hashes}}({})")
        return (Property(promises.HASH, f"{name}.__hash__", signature=checked),)

    def examples(self, functions: Sequence[Function]) -> tuple[int, int]:
        """Return a signature whose one part chooses a docstring with examples, and their number."""
        module, templates, places = f"${{{self._target.symbols.name}:}}", [], []
        for index, definition in enumerate(self._definitions):
            if not functions[index].listed or definition.parent >= 0:
                continue
            is_constructor = definition.node.name == "__init__"
            if ">>>" in self._target.symbols.documentation(definition):
                own = (x for x in self._by_name.values() if self._is_method(x, definition.owner))
                reached = _reached(list(own) if definition.owner else [index], functions)
                if not any(_UNSTEADY.search(x) for each in reached for x in self._names[each]):
                    name = definition.owner if is_constructor else definition.name
                    templates.append(f"${{:check_examples}}({module}, {literal(name)})")
                    places.append(definition.name)
        if not templates:
            return 0, 0
        return self._table.record("$0", self._table.choice(templates, places)), len(templates)

    def _is_method(self, index: int, owner: str) -> bool:
        return self._definitions[index].owner == owner

    def _wrapped(self, signature: int, form: str) -> int:
        """Return a signature that takes the same values, and calls its callee through a check."""
        spec = self._table.specs[signature]
        return self._table.add_own(replace(spec, template=form.format(spec.template)))

    def _round_trip(self, definition: Definition, signature: int) -> Property | None:
        prefix, name = definition.name[: -len(definition.node.name)], definition.node.name
        inverses = [_VERB.sub(lambda verb: _INVERSES[verb[0]], name)]
        inverses += [found.expand(r"\1from_\2") for found in [_TO.fullmatch(name)] if found]
        inverses += [found.expand(r"\2_to_\1") for found in [_A_TO_B.fullmatch(name)] if found]
        known = (self._by_name.get(prefix + each) for each in inverses if each != name)
        if (index := next((each for each in known if each is not None), None)) is None:
            return None
        inverse = self._definitions[index]
        given, taken = self._required(definition), self._required(inverse)
        is_bound = specs.RECEIVER in self._table.specs[signature].passing
        needs_object = bool(inverse.owner) and not _TRANSPARENT & {*inverse.decorators}
        if not taken or given[1:] != taken[1:] or not (given or is_bound):
            return None
        if needs_object and not (given and is_bound):
            return None
        decode = self._target.symbols.own(inverse.name)
        decode = f"$0.{inverse.node.name}" if is_bound else decode
        decode = decode.replace("{", "{{").replace("}", "}}")
        checked = self._wrapped(
            signature, f"${{{{:check_round_trip}}}}({{}}, {decode}, {len(given)})"
        )
        return Property(promises.ROUND_TRIP, definition.name, signature=checked)

    def _required(self, definition: Definition) -> list[str]:
        given = self._project.scope(self._target, definition).given
        return [x.name for x in given if not x.optional and "VAR" not in x.kind.name]

    def _leak(self, index: int, signature: int, functions: Sequence[Function]) -> Property | None:
        for each in _reached([index], functions):
            if any(name.endswith("open") for name in self._names[each]):
                nodes = list(outline.own_nodes(self._definitions[each].node))
                managed = {x.context_expr for x in nodes if isinstance(x, ast.withitem)}
                for node in nodes:
                    is_open = isinstance(node, ast.Call) and last_name(node) in ("open", "fdopen")
                    if is_open and node not in managed:
                        checked = self._wrapped(signature, "${{:check_files}}({})")
                        return Property(promises.LEAK, str(node.lineno), signature=checked)  # type: ignore[attr-defined]
        return None

    def _annotation(self, definition: Definition) -> Property | None:
        node = definition.node
        if node.returns is None or {*definition.decorators} - _TRANSPARENT:
            return None
        # Outside a type checker, a name such as `Self` may only be a placeholder.
        names = vars(self._target.module)
        if any(
            names.get(name, "") is None for name in re.findall(r"\w+", ast.unparse(node.returns))
        ):
            return None
        is_stub = all(isinstance(each, (ast.Expr, ast.Pass, ast.Raise)) for each in node.body)
        hints = _alternatives(self._project.hint(self._target.annotations.of(node.returns)))
        if is_stub or hints == [type(None)] or not (classes := self._classes(hints)):
            return None
        arguments = [specs.escaped(literal(ast.unparse(node.returns).strip("'"))), classes]
        holders = [x for x in hints if typing.get_origin(x) in (list, set, frozenset)]
        if len(holders) == len(hints) - (type(None) in hints) == 1:
            items = [x for each in typing.get_args(holders[0]) for x in _alternatives(each)]
            arguments += filter(None, [self._classes(items)])
        template = f"${{:check_result}}($0, {', '.join(arguments)})"
        return Property(promises.ANNOTATION, definition.name, template=template)

    def _classes(self, hints: Sequence[Any]) -> str | None:
        """Return the template of a tuple for `isinstance`, if that can tell all of these."""
        kinds = [typing.get_origin(hint) or hint for hint in hints]
        if not kinds or not all(map(_is_checkable, kinds)):
            return None
        kinds += [other for kind in kinds for other in _PROMOTIONS.get(kind, ())]
        symbols = self._target.symbols
        names = ["type(None)" if kind is type(None) else symbols.of(kind) for kind in kinds]
        return f"({', '.join(dict.fromkeys(map(str, names)))},)" if all(names) else None


def _alternatives(hint: Any) -> list[Any]:
    origin = typing.get_origin(hint)
    if origin is typing.Union or getattr(origin, "__name__", "") == "UnionType":
        return [each for part in typing.get_args(hint) for each in _alternatives(part)]
    return [type(None) if hint is None else hint]


def _is_checkable(kind: object) -> bool:
    """A protocol or a `TypedDict` is met by structure."""
    if not isinstance(kind, type) or kind.__module__.startswith(("typing", "collections.abc")):
        return False
    return not getattr(kind, "_is_protocol", False) and not hasattr(kind, "__total__")


def _reached(start: list[int], functions: Sequence[Function]) -> Iterator[int]:
    """Yield some functions, then those that they may call."""
    queue, seen = start, set(start)
    for index in queue:
        yield index
        queue += [each for each in functions[index].callees if each not in seen]
        seen.update(functions[index].callees)
