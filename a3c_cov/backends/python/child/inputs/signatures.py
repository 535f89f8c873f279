"""The spec of a call: one part for each parameter."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace

from .. import specs
from ..source import is_name
from ..specs import Spec
from .containers import MAX_PARTS, keyed_part
from .encode import encoded, encoded_call
from .generics import Bindings, substituted
from .scopes import FunctionScope, Kind, Parameter
from .spec_builder import SpecBuilder
from .table import SpecTable
from .usage_visitor import UsageReader
from .uses import EACH, ITEM, KEY, KEYED, UsageEvidence

#: A part of a call: its name, its spec, and how it is passed.
Part = tuple[str, int, int]

MAX_EXAMPLES = 16
_MAX_FORWARDS = 4


class Signatures:
    """Makes `call` specs."""

    def __init__(self, table: SpecTable, spec_builder: SpecBuilder, reader: UsageReader) -> None:
        self._table = table
        self._spec_builder = spec_builder
        self._reader = reader

    def call(
        self,
        template: str,
        parts: Sequence[Part],
        scope: FunctionScope | None = None,
        of: str = "",
        guessed: bool = False,
    ) -> int:
        """Return a call of `template`. The examples of `scope` become its samples."""
        names, indices, passing = (
            (list(column) for column in zip(*parts)) if parts else ([], [], [])
        )
        table = self._table
        index = table.add_own(
            Spec(
                "call",
                template=template,
                names=names,
                parts=indices,
                passing=passing,
                of=of,
                guessed=guessed,
            )
        )
        examples = scope.examples[:MAX_EXAMPLES] if scope else []
        samples = (encoded_call(table.specs, index, *example) for example in examples)
        table.specs[index].samples = tuple(dict.fromkeys(filter(None, samples)))
        return index

    def parts(self, scope: FunctionScope, bindings: Bindings | None = None) -> list[Part]:
        """Return the parts that a caller gives. Keywords that are passed on are listed too."""
        self._reader.catch_up()
        parameters = _forwarded(scope.given, 0, {})
        if bindings:
            parameters = [x._replace(hint=substituted(x.hint, bindings)) for x in parameters]
        optional = sum(parameter.optional for parameter in parameters)
        left_out = 0.5 if optional < 4 else 0.65 if optional < 9 else 0.8
        parts: list[Part] = []
        for parameter in parameters:
            if parameter.kind is Kind.VAR_POSITIONAL:
                item = self._spec_builder.of(
                    parameter.hint, UsageEvidence([parameter.use]).items(), depth=1
                )
                parts.append((parameter.name, self._table.seq(item, "tuple", high=8), specs.STAR))
            elif parameter.kind is Kind.VAR_KEYWORD:
                parts += self._keywords(parameter, [each.name for each in parameters])
            else:
                index = self.value(parameter)
                index = self._table.optional(index, left_out) if parameter.optional else index
                parts.append((parameter.name, self._sampled(index, parameter), _passing(parameter)))
        return parts

    def value(self, parameter: Parameter) -> int:
        """Return the spec of one argument."""
        index = self._spec_builder.of(parameter.hint, UsageEvidence([parameter.use]))
        return self._table.union([(index, 1.0)], own=True)

    def _sampled(self, index: int, parameter: Parameter) -> int:
        """Give a parameter the containers that its callers pass, as samples."""
        table = self._table
        given = [use.values[0] for use in parameter.use.sources if use.exact and use.parts]
        samples = (encoded(table.specs, index, thing) for thing in given[:MAX_EXAMPLES] if thing)
        found = tuple(dict.fromkeys(sample for sample in samples if isinstance(sample, tuple)))
        spec = table.specs[index]
        if not found or spec.whole:
            return index
        return table.add_own(replace(spec, samples=found))

    def _keywords(self, parameter: Parameter, taken: list[str]) -> list[Part]:
        table, evidence = self._table, UsageEvidence([parameter.use])
        inner = functools.partial(self._spec_builder.of, depth=1)
        names = [key for key in evidence.keys(KEYED) if is_name(key) and key not in taken]
        parts = [
            (name, keyed_part(table, parameter.hint, evidence, name, inner), specs.KEYWORD)
            for name in names[:MAX_PARTS]
        ]
        if evidence.part(KEY, EACH, ITEM).roots or not (parts or parameter.use.forwards):
            key = table.text("a", "b", *evidence.part(KEY, EACH).values(str), low=1, high=32)
            others = table.mapping(key, inner(parameter.hint, evidence.part(ITEM)), high=4)
            nothing = table.mapping(key, table.none, high=0)
            used = 1.0 if evidence.needs or "truth" in evidence.marks else 0.2
            rest = table.union([(nothing, 1.0), (others, used)], own=True)
            parts.append((parameter.name, rest, specs.DOUBLE_STAR))
        return parts


def _forwarded(
    parameters: list[Parameter], depth: int, known: dict[tuple[int, int], list[Parameter]]
) -> list[Parameter]:
    """Add, as keywords, the parameters of the functions that `**kwargs` is passed on to.

    Methods may all pass it to one another, so each result is `known` by its scope and depth.
    """
    if not parameters or parameters[-1].kind is not Kind.VAR_KEYWORD or depth > _MAX_FORWARDS:
        return parameters
    *found, rest = parameters
    for scope, count, keywords in rest.use.forwards:
        taken = {*keywords, *(parameter.name for parameter in found)}
        if (key := (id(scope), depth)) not in known:
            known[key] = _forwarded(scope.given, depth + 1, known)
        for inner in known[key][count:]:
            if inner.name not in taken and inner.kind in (
                Kind.POSITIONAL_OR_KEYWORD,
                Kind.KEYWORD_ONLY,
            ):
                optional = inner.optional or len(rest.use.forwards) > 1
                found.append(inner._replace(kind=Kind.KEYWORD_ONLY, optional=optional))
        if "*" in keywords and not any(x.kind is Kind.VAR_POSITIONAL for x in scope.given):
            found = [x for x in found if x.kind is not Kind.VAR_POSITIONAL or x.use.needs]
    return [*found, rest]


def _passing(parameter: Parameter) -> int:
    if parameter.kind is Kind.KEYWORD_ONLY:
        return specs.KEYWORD
    if parameter.kind is Kind.POSITIONAL_ONLY:
        return specs.ONLY_POSITIONAL
    return specs.NAMED if parameter.optional else specs.POSITIONAL
