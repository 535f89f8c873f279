"""Everything that a test may call: the target's functions, and what only serves to reach them."""

from __future__ import annotations

import ast
import datetime
import enum
import inspect
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .. import outline, results, specs
from ..analysis_budget import BUILDING
from ..frameworks import Frameworks
from ..frameworks.adapter import COMMAND, AdapterContext
from ..objects import CLOSURE
from ..state import COMMAND_LINE
from ..symbols import Symbols, member
from . import edges, library, mocks, patches, program_objects
from .call_kinds import OPERATORS, CallKind, CallKinds
from .classes import Classes, Concrete
from .library import Library
from .producers import Producers
from .scopes import ProjectIndex
from .signatures import Signatures
from .spec_builder import SpecBuilder
from .table import SpecTable
from .usage_visitor import UsageReader
from .user_inputs import UserInputs
from .uses import UsageEvidence

#: Methods that one class inherits from other files, and variables of the environment, on offer.
MAX_INHERITED = 12
MAX_VARIABLES = 32

#: The name of the entries that set the command line, or a variable of the environment.
ENVIRONMENT = "environ"

#: How an instance of a built-in container's subclass is filled.
_FILLERS = {
    dict: ("__setitem__", "$0[$1] = $2"),
    list: ("append", "$0.append($1)"),
    set: ("add", "$0.add($1)"),
}


class CallableEntry(NamedTuple):
    """Something that a test may call."""

    name: str
    form: CallKind


class CallableSet:
    """`entries` has one for each of the target's definitions, in order, and then the others."""

    def __init__(
        self,
        project: ProjectIndex,
        examples: Sequence[Sequence[ast.stmt]],
        given: tuple[Mapping[str, Sequence[str]], Mapping[str, str]],
    ) -> None:
        self.table = table = SpecTable()
        table.helpers.update({**results.HELPERS, **library.HELPERS, **mocks.HELPERS})
        table.helpers.update({**edges.HELPERS, **patches.HELPERS, **program_objects.HELPERS})
        self._project, target = project, project.target
        reader = UsageReader(project)
        reader.catch_up()
        for body in (target.tree.body, *examples):
            reader.read_loose(body)
        stock = Library(table, target.tree)
        self._spec_builder = SpecBuilder(table, project, stock)
        self._signatures = Signatures(table, self._spec_builder, reader)
        self._spec_builder.given = UserInputs(table, project, self._signatures).makers(*given)
        self.mocks = self._spec_builder.mocks
        self.type_names = self._spec_builder.type_names
        self._classes = Classes(table, project, self._spec_builder, self._signatures)
        stock.find_documents = lambda: edges.documents_for(table, project, self._spec_builder)
        stock.zones = lambda: self._classes.earlier(datetime.tzinfo)
        self._forms = CallKinds(table, project, self._signatures, self._classes)
        self.frameworks = Frameworks(
            AdapterContext(
                table, project, self._spec_builder, self._signatures, self._classes, reader
            )
        )
        self._spec_builder.from_framework = self.frameworks.value
        self._spec_builder.framework_guess = self.frameworks.guess
        self._classes.framework_parts = self.frameworks.parameters
        self.entries: list[CallableEntry] = []
        #: The templates of statements that come before every test.
        self.resets: set[str] = set()
        self._closures: dict[int, list[str]] = {}
        for index, definition in enumerate(target.definitions):
            self._add_definition(index, definition)
        self._classes.finish()
        wanted = {made for each in self._classes.kinds.values() for made in each}
        for made in filter(wanted.__contains__, self._classes.concrete):
            with project.best_effort(made.kind.__name__):
                self._add_makers(made)
                self._add_inherited(made)
        self._add_environment()
        self._add_setup()
        self._classes.finish()
        for name, form in self.frameworks.makers():
            self._add(name, form)
        self._classes.finish()

    @property
    def kinds(self) -> dict[str, list[str]]:
        """For each kind of `ref`, the templates of the classes that it takes."""
        return {name: [x.template for x in made] for name, made in self._classes.kinds.items()}

    def yields(self, index: int) -> tuple[str, ...]:
        """Return the kinds of object that an entry leaves."""
        makes = set(self.entries[index].form.makes)
        kinds = [name for name, made in self._classes.kinds.items() if makes.intersection(made)]
        return tuple(dict.fromkeys(kinds + self._closures.get(index, [])))

    def _add(self, name: str, form: CallKind) -> None:
        self.entries.append(CallableEntry(name, form))

    def _add_definition(self, index: int, definition: outline.Definition) -> None:
        guesses = self._spec_builder.guesses
        form = CallKind("function", None, "its inputs could not be worked out")
        if self._project.budget.allows(index, BUILDING):
            with self._project.best_effort(definition.name):
                scope = self._project.scope(self._project.target, definition)
                form = self.frameworks.entry_point(scope) or self._forms.of(definition)
        else:
            self._project.budget.late.add(index)
        if form.signature is not None and self._spec_builder.guesses > guesses:
            self.table.specs[form.signature].guessed = True
        if form.role == "closure":
            self._closures.setdefault(definition.parent, []).append(CLOSURE + definition.name)
        accessor = [x for x in definition.decorators if x in ("setter", "deleter")]
        self._add(".".join([definition.name, *accessor]), form)

    def _add_makers(self, made: Concrete) -> None:
        kind, name = made.kind, made.kind.__qualname__
        given = self._spec_builder.given_for(kind) or self.frameworks.builds(kind)
        if issubclass(kind, enum.Enum) or given:
            for index, entry in enumerate(self.entries):  # the user's instances take their place
                if entry.form.role == "constructor" and entry.form.makes == (made,):
                    self.entries[index] = entry._replace(form=entry.form._replace(makes=()))
            value = self.table.record(
                "$0", self._spec_builder.of(kind, UsageEvidence()), names=[name]
            )
            self._add(name, CallKind("maker", value, None, (made,)))
            return
        for factory in self._spec_builder.factories.of_class(kind):
            self._add(name, CallKind("maker", factory, None, (made,)))
        constructor = self._classes.constructor(made)
        if not any(entry.form.signature == constructor for entry in self.entries):
            self._add(name, CallKind("constructor", constructor, None, (made,)))
        if self._may_fail_to_build(kind) and self.frameworks.parameters(kind) is None:
            blank = self.table.choice([f"{made.template}.__new__({made.template})"])
            either = self.table.union([(constructor, 0.2), (self.table.fallback(blank), 1.0)])
            self._add(name, CallKind("maker", self.table.record("$0", either), None, (made,)))
        if adjusted := self._classes.adjusted(made):
            self._add(name, CallKind("maker", adjusted, None, (made,)))
        if shared := self._classes.shared(kind):
            self._add(name, CallKind("maker", self.table.record("$0", shared), None, (made,)))

    def _may_fail_to_build(self, kind: type) -> bool:
        """Tell whether a class of the target's is built by code that a test cannot patch."""
        makers = (base for base in kind.__mro__[1:-1] if "__init__" in vars(base))
        foreign = [base for base in makers if base not in self._classes.own]
        plain = (BaseException, dict, list, set, tuple, str, int, float, bytes)
        fits = kind in self._classes.own and not issubclass(kind, plain)
        return fits and not inspect.isfunction(member(kind, "__new__")) and bool(foreign)

    def _add_inherited(self, made: Concrete) -> None:
        """Offer the public methods that come from other files, to put an object into a state."""
        kind = made.kind
        for base, (name, template) in _FILLERS.items():
            if member(kind, name) is member(base, name):
                self._add_filler(made, name, template)
        class_info = self._classes.class_info(kind)
        names = [
            name
            for name in dict.fromkeys(
                [*class_info.mutators, *class_info.methods] if class_info.mutators else ()
            )
            if name in OPERATORS or not name.startswith("_")
            if inspect.isfunction(member(kind, name)) and name not in made.filled
            if class_info.methods[name].file is not self._project.target
        ]
        for name in names[:MAX_INHERITED]:
            form = self._forms.method(class_info.methods[name], name, self._classes.below(kind))
            self._add(f"{kind.__qualname__}.{name}", form)

    def _add_filler(self, made: Concrete, name: str, template: str) -> None:
        item = self._spec_builder.of(Any, UsageEvidence(), depth=1)
        parts = [self._classes.ref([made]), *[item] * (template.count("$") - 1)]
        names = ["self", *["key", "value"][3 - len(parts) :]]
        index = self._forms.record(template, names, parts)
        self._add(f"{made.kind.__qualname__}.{name}", CallKind("method", index))

    def _add_setup(self) -> None:
        """Give each function of the target the producers, fakes and patches that it may need."""
        table, project, builder = self.table, self._project, self._spec_builder
        patcher = patches.Patches(table, project, builder, builder.mocks)
        producers = Producers(table, project, self._signatures)
        for index, definition in enumerate(project.target.definitions):
            name, form = self.entries[index]
            if form.signature is None or not project.budget.allows(index, BUILDING):
                continue
            with project.best_effort(name):
                scope = project.scope(project.target, definition)
                on_object = specs.has_receiver(table.specs[form.signature], table.specs)
                signature = form.signature
                if form.role in ("function", "method"):
                    signature = producers.feed(scope, signature)
                for data in self.frameworks.setups(scope):
                    signature = table.with_setup(signature, "data", data)
                fakes = edges.fakes_for(
                    scope,
                    table,
                    project,
                    builder,
                    on_object and form.role != "closure",
                    self.resets,
                )
                if fakes is not None:
                    signature = table.with_setup(signature, specs.OUTSIDE, fakes)
                if (setup := patcher.of(scope, on_object and form.role != "closure")) is not None:
                    signature = table.with_setup(signature, "patches", setup)
                self.entries[index] = CallableEntry(name, form._replace(signature=signature))

    def _add_environment(self) -> None:
        """Offer to set the command line, and each variable that a function reads by name."""
        late = self._project.budget.late
        definitions = [x for i, x in enumerate(self._project.target.definitions) if i not in late]
        nodes = [node for each in definitions for node in outline.own_nodes(each.node)]
        parsed = any(entry.form.role == COMMAND for entry in self.entries)
        if not parsed and any(outline.last_name(node) in COMMAND_LINE for node in nodes):
            words = self.table.seq(self.table.text(), high=12)
            index = self._forms.record("${sys:}.argv[1:] = $0", ["argv"], [words])
            self._add(ENVIRONMENT, CallKind("setter", index))
        names = filter(None, (_variable(node, self._project.target.symbols) for node in nodes))
        for name in list(dict.fromkeys(names))[:MAX_VARIABLES]:
            template = f'${{os:}}.environ["{name}"] = $0'
            index = self._forms.record(template, [name], [self.table.text("1", "true", "0")])
            self._add(ENVIRONMENT, CallKind("setter", index))


def _variable(node: ast.AST, symbols: Symbols) -> str | None:
    key: ast.AST | None = None
    if isinstance(node, ast.Subscript) and outline.last_name(node.value) == "environ":
        key = node.slice
    elif isinstance(node, ast.Call) and outline.dotted_name(node.func).endswith(
        ("environ.get", "environ.pop", "environ.setdefault", "getenv")
    ):
        key = node.args[0] if node.args else None
    elif isinstance(node, ast.Compare) and outline.last_name(node.comparators[0]) == "environ":
        key = node.left
    name: object = key.value if isinstance(key, ast.Constant) else None
    if isinstance(key, (ast.Name, ast.Attribute)):
        name = symbols.find(outline.dotted_name(key))
    if name in ("HOME", "TMPDIR"):  # each test's own folder
        return None
    return name if type(name) is str and name.isidentifier() else None
