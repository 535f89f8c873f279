"""Probe a file's functions, and describe them for the search."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from a3c_cov.core.program import Function, Module
from a3c_cov.core.types import Record
from a3c_cov.languages.c.front.code import arguments
from a3c_cov.languages.c.front.scope import Symbol
from a3c_cov.languages.c.front.tokens import Edits
from a3c_cov.languages.c.inputs.infer import Knowledge
from a3c_cov.languages.c.inputs.objects import Leaves
from a3c_cov.languages.c.inputs.signatures import (
    ALLOCATION,
    Signature,
    Signatures,
    UnsupportedError,
)
from a3c_cov.languages.c.probes.flows import MAX_NAMES, distinct
from a3c_cov.languages.c.probes.instrument import FunctionProbes
from a3c_cov.languages.c.probes.table import SiteTable
from a3c_cov.languages.c.probes.wording import Wording

#: A function gives the search this many of its literals.
MAX_LITERALS = 256


class Outline:
    """A file as a `Module`, with the edits that probe it and the signatures that call it.

    The functions in `unprobed` and `uncalled` are left alone, for the reasons given there.
    """

    def __init__(
        self,
        path: Path,
        knowledge: Knowledge,
        inferred: Signatures,
        wanted: Callable[[str], bool],
        unprobed: Mapping[str, str],
        uncalled: Mapping[str, str],
    ) -> None:
        self._survey, self._inferred = knowledge.survey, inferred
        unit = self._survey.unit
        self.table, self.edits = SiteTable(), Edits()
        self.signatures: list[Signature | None] = []
        self._wording = Wording(unit.tokens, path.read_bytes())
        self._probes: dict[str, FunctionProbes] = {}
        self._from_callers: dict[tuple[str, str], list[str]] = {}
        names = [*unit.own_functions, *knowledge.handles.helpers]
        self._positions = {name: index for index, name in enumerate(names)}
        functions = []
        for index, name in enumerate(names):
            function = Function(name, unit.own_functions.get(name, 0), private=unit.is_static(name))
            function.listed = name in unit.own_functions and wanted(name)
            function.skip_reason = unprobed.get(name)
            if name in unit.own_functions and not function.skip_reason:
                self._probe(function, index)
            function.skip_reason = function.skip_reason or uncalled.get(name)
            self.signatures.append(None if function.skip_reason else self._sign(function))
            functions.append(function)
        self._widen_flows(functions)
        self.module = Module(path, "c", functions, self.table.sites, self.table.decisions)

    def _probe(self, function: Function, index: int) -> None:
        name, unit = function.name, self._survey.unit
        place = f"{unit.tokens.origin(len(unit.tokens.texts) - 1).file}:{function.line}"
        if not (definition := unit.definition(name)):
            function.skip_reason = unit.errors.get(name, f"{place}: cannot be read")
            return
        code, body = definition.code, definition.node.body
        function.last_line = unit.tokens.origin(unit.tokens.partner[code.parsed.token(body)]).line
        touches, written = self._survey.closure(name), self._survey.whole.writes
        used = (each for each in (*touches.reads, *touches.writes) if isinstance(each, Symbol))
        function.stateful = any(each in written and not each.system for each in used)
        called = self._survey.direct[name].functions
        function.callees = tuple(
            self._positions[each] for each in called if each in self._positions
        )
        function.constants = distinct(code.literals(body), MAX_LITERALS)
        if not function.listed:
            return
        mark = self.table.mark()
        try:
            probes = self._probes[name] = FunctionProbes(
                definition, index, self.table, self._wording
            )
        except RecursionError:
            self.table.rewind(mark)
            function.skip_reason = f"{place}: nested too deeply"
            return
        self.edits.update(probes.edits)
        function.tree = probes.tree.tree
        function.uses = {name: tuple(nodes) for name, nodes in probes.tree.uses.items()}

    def _sign(self, function: Function) -> Signature | None:
        symbol = self._survey.unit.lookup(function.name)
        assert symbol is not None
        try:
            signature = self._inferred.of(symbol)
        except UnsupportedError as error:
            function.skip_reason = str(error)
            return None
        assert isinstance(signature.record.type, Record)
        function.signature = signature.record.type
        made = (each.kind for each in signature.callee.effects if each.how is not Leaves.RELEASED)
        function.yields = tuple(made)
        return signature

    def _widen_flows(self, functions: list[Function]) -> None:
        """Add to each site the inputs that reach it from callers, from callees and as lengths."""
        stands_for: dict[str, set[str]] = {}
        for signature in filter(None, self.signatures):
            for length, buffer in signature.stands_for.items():
                stands_for.setdefault(length, set()).add(buffer)
        known: dict[tuple[int, frozenset[str]], frozenset[str]] = {}
        for index, site in enumerate(self.table.sites):
            if (key := (site.function, site.flows)) not in known:
                names = set(site.flows)
                for name in site.flows:
                    names.update(
                        self._passed(functions[site.function].name, name), self._behind(name)
                    )
                known[key] = frozenset(names.union(*(stands_for.get(name, ()) for name in names)))
            self.table.sites[index] = replace(site, flows=known[key])

    def _passed(self, function: str, name: str) -> list[str]:
        """Return the names that flow into a parameter in the function's callers, and in theirs."""
        if (function, name) not in self._from_callers:
            found = self._from_callers[function, name] = []
            definition = self._survey.definition(function)
            parameters = [each.name for each in definition.code.parameters] if definition else []
            for caller, call in (
                self._survey.calls.get(function, ())[:8] if name in parameters else ()
            ):
                probes, given = self._probes.get(caller.symbol.name), arguments(call)
                if probes and parameters.index(name) < len(given):
                    names = probes.flows.names(given[parameters.index(name)])
                    found += [
                        *names,
                        *(n for each in names for n in self._passed(caller.symbol.name, each)),
                    ]
            found[:] = list(dict.fromkeys(found))[:MAX_NAMES]
        return self._from_callers[function, name]

    def _behind(self, name: str) -> Iterable[str]:
        """Return the inputs, other than arguments, that the result of a function may rest on."""
        if name not in self._survey.calls:
            return ()
        touches = self._survey.closure(name)
        names = [*(each.name for each in touches.reads), *touches.functions][: MAX_NAMES // 2]
        return names + [ALLOCATION] * self._inferred.allocates(name)
