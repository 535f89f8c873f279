"""Read a target, import it, and say what is in it."""

from __future__ import annotations

import ast
import builtins
import gc
import importlib.machinery
import re
import sys
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ....analysis.dataflow import Sources
from ....model.mcdc import Decision
from ....model.program import OUT_OF_TIME, Function, Module, Site
from ....model.types import Operand
from ....model.values import Test
from . import constants, exclusions, loading, nesting, outline, tables
from .analysis_budget import AnalysisBudget
from .boundary.places import Places
from .boundary.variables import made_up
from .frameworks import django_setup
from .frameworks.adapter import COMMAND, VIEW
from .hunt.promises import EXAMPLES
from .hunt.properties import PropertyFinder
from .inputs.call_kinds import CONSTRUCTORS, REPLACED
from .inputs.callable_set import ENVIRONMENT, CallableSet
from .inputs.scopes import File, FunctionScope, ProjectIndex
from .inputs.user_inputs import idle_preconditions, precondition
from .instrument import ProbedSite
from .limits import rarely_collecting
from .lowering import sources_of
from .module_info import AnalysisSettings, CallableInfo, ModuleInfo
from .outline import Definition
from .protocol import UnusableError
from .results import declared_lazy_kind
from .session import ChildSession
from .shared_state import SharedState
from .state import COMMAND_LINE, StateFinder
from .symbols import member

#: Functions of one name that a call is taken to reach.
MAX_NAMESAKES = 16
MAX_NOTES = 5

_STORING = ("commit", "dump", "save", "write", "write_bytes", "write_text", "writerow")


class _Parsed(NamedTuple):
    path: str
    tree: ast.Module


@rarely_collecting()
def read(session: ChildSession, path: str) -> list[str]:
    """Parse a file, and return the names of its functions."""
    session.put(_Parsed(path, tree := outline.parse(path)))
    return [definition.name for definition in outline.definitions(tree)]


@rarely_collecting()
def analyse(
    session: ChildSession, wanted: list[bool], settings: AnalysisSettings, deadline: float
) -> tuple[ModuleInfo, Module | None]:
    """Load the file that was read, with probes in the `wanted` functions that there is time for.

    If the import needs more variables, there is no module, and the info has values for them.
    """
    path, tree = session.get(_Parsed)
    location = loading.locate(path, tree, session.search_path)
    location = location._replace(prelude=django_setup.prelude(location, settings.variables))
    definitions = outline.definitions(tree)
    excluded, no_branch = exclusions.marks_of(path, definitions, settings.exclude, settings.partial)
    wanted = [
        want and not exclusions.is_left_out(definition, excluded)
        for want, definition in zip(wanted, definitions)
    ]
    refused = {
        index: reason
        for index, definition in enumerate(definitions)
        if wanted[index] and (reason := nesting.past_limit(definition.node))
    }
    budget = AnalysisBudget([want and i not in refused for i, want in enumerate(wanted)], deadline)
    project, variables = settings.project, settings.variables
    folders = [project.root, project.home, location.root, session.monitor.files.scratch.parent]
    with open(path, encoding="latin-1") as file:
        places = Places.of(map(str, filter(None, folders)), file.read())
    info = ModuleInfo(
        location, project, variables, excluded, no_branch, settings.coverage_options, places.pattern
    )
    libraries, began = _libraries(), time.monotonic()
    try:
        session.load(info, budget.to_probe())
    except loading.ImportFailedError as failure:
        if (
            failure.error
            and session.importer.reads.any
            and not isinstance(failure.error, ImportError)
        ):
            if needed := made_up(partial(_try_import, session)):
                return replace(info, variables={**needed, **variables}), None
            missed = ", ".join([*session.importer.reads.missed][-3:]) or "what it needs"
            failure.args = (f"{failure}; the setting `env` can give it {missed}",)
        raise UnusableError(places.scrubbed(str(failure))) from None
    info.wanted = [index in session.probed.trees for index in range(len(wanted))]
    info.load_seconds = time.monotonic() - began
    budget.begin()
    session.progress[0] = 1  # the import has ended
    info.tools = [x for x in ("pytest", "coverage") if importlib.machinery.PathFinder.find_spec(x)]
    target = File(session.module, location.name, tree)
    code = ProjectIndex(target, path, loading.project_prefix(location), budget)
    with session.monitor.importing():  # types may need more of the user's modules
        module = _Describer(session, code, settings).describe(info)
    modules = session.monitor.files.visibility.modules()
    packages = {name.partition(".")[0] for name in (*modules, location.name)}
    # An extension module cannot be loaded twice, nor can Django's models.
    copyable = not location.prelude and all(file.endswith(".py") for file in modules.values())
    info.imported = session.imported._replace(
        packages=sorted(packages),
        copyable=copyable,
        libraries=bool(_libraries() - packages - libraries),
    )
    session.monitor.reset()
    for index, reason in {**dict.fromkeys(budget.late, OUT_OF_TIME), **refused}.items():
        module.functions[index].listed = wanted[index]
        module.functions[index].skip_reason = reason
    info.tables = tables.saved()
    session.recorder.discard()
    gc.freeze()  # no collection during a run needs to go through the trees
    _drop_local_paths(info, module, places)
    return info, module


def _libraries() -> set[str]:
    """Return the imported packages with which an import may register something once only."""
    standard = {*getattr(sys, "stdlib_module_names", ())} - {"multiprocessing"}
    return {name.partition(".")[0] for name in sys.modules} - standard


def _try_import(
    session: ChildSession, values: Mapping[str, str]
) -> tuple[BaseException | None, list[str]]:
    try:
        session.importer.run({**values, **session.info.variables})
    except loading.ImportFailedError as failure:
        return failure.error or failure, list(session.importer.reads.missed)
    return None, []


def _drop_local_paths(info: ModuleInfo, module: Module, places: Places) -> None:
    """Constants become inputs, so leave out those that are this machine's paths."""

    def portable(values: tuple[Operand, ...]) -> tuple[Operand, ...]:
        return tuple(value for value in values if not places.are_in(value))

    for spec in info.table:
        spec.samples = portable(spec.samples)
    for function in module.functions:
        function.constants = portable(function.constants)
    module.sites = [replace(site, constants=portable(site.constants)) for site in module.sites]
    module.constants, module.patterns = portable(module.constants), portable(module.patterns)
    module.notes = list(map(places.scrubbed, module.notes))


class _Describer:
    """Works out the signatures, constants and callees of an imported module."""

    def __init__(
        self, session: ChildSession, project: ProjectIndex, settings: AnalysisSettings
    ) -> None:
        self._session = session
        self._project = project
        self._target = target = project.target
        self._definitions = target.definitions
        self._preconditions = settings.preconditions
        classes = [x for x in target.tree.body if isinstance(x, ast.ClassDef)]
        scopes: list[Any] = [target.tree, *classes, *(x.node for x in self._definitions)]
        self._examples = [constants.examples(ast.get_docstring(scope) or "") for scope in scopes]
        project.sql_scripts += settings.sql_scripts
        project.setup_files += settings.setup_files
        self._callable_set = CallableSet(
            project, self._examples, (settings.examples, settings.factories)
        )
        self._sources = [self._function_sources(index) for index in range(len(self._definitions))]
        self._by_name: dict[str, list[int]] = {}
        self._nested: dict[int, list[int]] = {}
        for index, definition in enumerate(self._definitions):
            self._nested.setdefault(definition.parent, []).append(index)
            name = definition.node.name
            if self._callable_set.entries[index].form.reason == REPLACED:
                continue
            for key in (name, definition.owner.rpartition(".")[2])[: 1 + (name in CONSTRUCTORS)]:
                self._by_name.setdefault(key, []).append(index)

    def _function_sources(self, index: int) -> Sources:
        node = self._definitions[index].node
        sources = sources_of([*node.decorator_list, node.args])
        body = self._session.probed.sources.get(index) or sources_of(node.body)
        sources.names.update(body.names)
        sources.literals.update(body.literals)
        return sources

    def describe(self, info: ModuleInfo) -> Module:
        """Complete `info`, and return the module. The parent adds its signatures."""
        callable_set, symbols = self._callable_set, self._target.symbols
        probed = self._session.probed
        finder = StateFinder(self._session.module, symbols)
        for definition in self._definitions:
            with self._project.best_effort(definition.name):
                finder.scan(definition, self._project.scope(self._target, definition).owner)
        functions = [
            self._function(index, info.wanted) for index in range(len(callable_set.entries))
        ]
        shared = SharedState(self._project)
        with self._project.best_effort("the state in other modules"):
            shared.scan()
        self._mark_stateful(functions, finder.names | shared.names)
        info.functions = [self._callable(*pair) for pair in enumerate(functions)]
        checks = self._add_properties(info, functions)
        info.table, info.helpers = callable_set.table.specs, callable_set.table.helpers
        info.mocked_attributes = callable_set.mocks.required
        info.kinds, info.state = callable_set.kinds, finder.found(self._target.tree)
        frameworks = callable_set.frameworks
        resets = [*sorted(callable_set.resets), *frameworks.resets()]
        info.state = info.state._replace(resets=resets, watched=frameworks.watched())
        info.state = shared.added_to(info.state)
        loose = sources_of([*self._target.tree.body, *(x for body in self._examples for x in body)])
        idle = idle_preconditions(self._preconditions, self._definitions, symbols)
        return Module(
            Path(info.location.path),
            "python",
            functions,
            list(map(self._site, probed.sites)),
            [Decision.of(shape) for shape in probed.decisions],
            constants.resolved(loose, symbols),
            constants.patterns(symbols),
            [*idle, *self._project.notes[:MAX_NOTES]],
            frozenset(callable_set.type_names),
            info.no_branch,
            info.excluded,
            f"{sys.implementation.name} {sys.version.split()[0]}",
            hazards=list(map(self._site, probed.hazards)),
            checks=checks,
        )

    def _site(self, site: ProbedSite) -> Site:
        owner = self._definitions[site.function].owner
        literals = constants.resolved(site.sources, self._target.symbols, owner)
        return Site(*site[:-2], frozenset(site.sources.names), literals, site.condition)

    def _add_properties(self, info: ModuleInfo, functions: list[Function]) -> tuple[Test, ...]:
        """Give each callable its properties. Return the tests that run the docstrings' examples."""
        names = [sources.names for sources in self._sources]
        finder = PropertyFinder(self._project, self._callable_set, names)
        for index, (name, form) in enumerate(self._callable_set.entries):
            with self._project.best_effort(name):
                if form.role == "constructor" or functions[index].listed:
                    is_class = form.role == "constructor"
                    found = finder.of_constructor(form) if is_class else finder.of(index, functions)
                    info.functions[index] = info.functions[index]._replace(properties=found)
        signature, count = finder.examples(functions)
        if count:
            functions.append(Function(EXAMPLES, listed=False))
            info.functions.append(CallableInfo(EXAMPLES, "function", signature, ()))
        return tuple(((len(functions) - 1, (choice,)),) for choice in range(count))

    def _function(self, index: int, wanted: list[bool]) -> Function:
        name, form = self._callable_set.entries[index]
        private = any(part[0] == "_" and not part.endswith("__") for part in name.split("."))
        yields = self._callable_set.yields(index)
        function = Function(
            name, skip_reason=form.reason, yields=yields, private=private, listed=False
        )
        if index >= len(self._definitions):
            methods = [member(x.kind, each) for x in form.makes for each in CONSTRUCTORS]
            function.callees = self._indices(methods if form.role == "constructor" else [])
            return function
        definition = self._definitions[index]
        documentation = self._target.symbols.documentation(definition)
        sources = sources_of(
            [*constants.examples(documentation), *filter(None, [self._precondition(index)])]
        )
        found = (self._sources[index], sources)
        literals = [
            x
            for each in found
            for x in constants.resolved(each, self._target.symbols, definition.owner)
        ]
        function.constants = (*literals, *constants.quoted(documentation))
        function.callees = self._callees(index)
        function.line, function.last_line = definition.node.lineno, definition.node.end_lineno or 0
        if wanted[index]:
            tree = self._session.probed.trees[index]
            uses = {name.lstrip("_") or name: tuple(nodes) for name, nodes in tree.mentions.items()}
            function.listed, function.uses = True, uses
            function.tree = tree.tree
            function.body = self._session.probed.bodies[index]
        return function

    def _callable(self, index: int, function: Function) -> CallableInfo:
        form = self._callable_set.entries[index].form
        info = CallableInfo(function.name, form.role, form.signature, function.yields)
        if index >= len(self._definitions):
            return info
        definition = self._definitions[index]
        if (condition := self._precondition(index)) and form.signature is not None:
            spec = self._callable_set.table.specs[form.signature]
            spec.precondition = self._lambda(definition, condition)
        raises = tuple(self._documented_errors(definition))
        lazy_kind = "" if form.role == VIEW else declared_lazy_kind(definition)
        return info._replace(raises=raises, lazy_kind=lazy_kind)

    def _precondition(self, index: int) -> ast.expr | None:
        return precondition(self._preconditions, self._definitions[index], self._target.symbols)

    def _lambda(self, definition: Definition, condition: ast.expr) -> tuple[str, str]:
        """Return the module, and the source of a function of the parameters that are given."""
        defaults = outline.defaults(definition.node)
        names = [x.arg for x in outline.parameters(definition.node)]
        listed = [f"{x}={ast.unparse(defaults[x]) if x in defaults else None}" for x in names]
        return (
            self._target.symbols.name,
            f"lambda {', '.join([*listed, '**_a3c_others'])}: {ast.unparse(condition)}",
        )

    def _documented_errors(self, definition: Definition) -> list[str]:
        text = self._target.symbols.documentation(definition)
        start = re.search(r"\b(raises?|throws?|Traceback)\b", text, re.IGNORECASE)
        words = dict.fromkeys(re.findall(r"\b[A-Z]\w+", text[start.start() :]) if start else ())
        kinds = {
            word: vars(self._session.module).get(word, getattr(builtins, word, None))
            for word in words
        }
        return [
            word
            for word, kind in kinds.items()
            if isinstance(kind, type) and issubclass(kind, BaseException)
        ]

    def _callees(self, index: int) -> tuple[int, ...]:
        definition = self._definitions[index]
        found = [*self._nested.get(index, ())]
        found += self._places(self._callable_set.entries[index].form.reaches)
        for name in self._names(index):
            found += self._by_name.get(name.rpartition(".")[2], [])[:MAX_NAMESAKES]
            table = self._target.symbols.find(name.replace("self.", f"{definition.owner}.", 1))
            if type(table) in (dict, list, tuple):  # functions may be chosen from it
                found += self._indices(islice(table.values() if type(table) is dict else table, 64))
        return tuple(callee for callee in dict.fromkeys(found) if callee != index)

    def _names(self, index: int) -> list[str]:
        raised = [
            x.exc
            for x in outline.own_statements(self._definitions[index].node)
            if isinstance(x, ast.Raise) and x.exc
        ]
        return [*self._sources[index].names, *sources_of(raised).names]

    def _indices(self, functions: Iterable[object]) -> tuple[int, ...]:
        return self._places(filter(None, map(self._project.written, functions)))

    def _places(self, scopes: Iterable[FunctionScope]) -> tuple[int, ...]:
        own = [scope.definition for scope in scopes if scope.file is self._target]
        return tuple(self._target.places[definition.node] for definition in own if definition)

    def _mark_stateful(self, functions: list[Function], places: set[str]) -> None:
        entries = self._callable_set.entries
        setters = [
            i
            for i, entry in enumerate(entries)
            if entry.name == ENVIRONMENT and i >= len(self._sources)
        ]
        places = places | {"environ", "getenv", *COMMAND_LINE} if setters else places
        # One command may read what another has stored.
        stores = any(name.rpartition(".")[2] in _STORING for x in self._sources for name in x.names)
        stateful = {
            *setters,
            *(i for i, entry in enumerate(entries) if stores and entry.form.role == COMMAND),
            *(i for i, entry in enumerate(entries) if entry.form.stateful),
            *(i for i, sources in enumerate(self._sources) if places & sources.names.keys()),
        }
        for _ in range(3):
            stateful |= {
                i for i, each in enumerate(functions) if stateful.intersection(each.callees)
            }
        for index in stateful:
            functions[index].stateful = True
