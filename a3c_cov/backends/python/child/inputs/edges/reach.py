"""The calls that one function may make, and the parts from which their fakes are put together."""

from __future__ import annotations

import ast
import contextlib
import functools
import importlib
import sys
from collections.abc import Iterable, Mapping, Sequence
from types import ModuleType
from typing import Any

from ... import outline, specs
from ...source import literal
from ...specs import Spec
from ...symbols import MISSING, member
from ..mocks import MAGIC_MOCK
from ..scopes import CallSite, File, FunctionScope, ProjectIndex
from ..spec_builder import SpecBuilder
from ..table import SpecTable, Weighted
from ..uses import UsageEvidence

#: A name, and the spec of a set-up statement.
Fake = tuple[str, int]
#: The share of draws without a fake that may be needless. Shrinking drops one that is.
SELDOM = 0.04
MAX_ANSWERS = 6
#: These are faked below their own functions, so it does not matter where they are imported.
_FAKED_WITHIN = ("subprocess", "requests", "httpx", "aiohttp", "urllib.request")


class Reach:
    """`sites` are the calls in a function and in those that it leads to."""

    def __init__(
        self,
        scopes: list[FunctionScope],
        table: SpecTable,
        project: ProjectIndex,
        builder: SpecBuilder,
        has_receiver: bool,
    ) -> None:
        self.scopes = scopes
        self.has_receiver = has_receiver
        self.sites = [site for scope in scopes for site in _with_local_imports(scope)]
        self._calls_real = any(site.real is not MISSING for site in self.sites)
        self.table = table
        self.project = project
        self.symbols = project.target.symbols
        self.mocks = builder.mocks
        self.text = builder.text
        self.inner = functools.partial(builder.of, depth=1)

    def calls_of(self, module: str, names: str) -> list[CallSite]:
        """Return the calls of some members of a module, under whatever name they are made."""
        home = sys.modules.get(module)
        if home is None or not self._calls_real:
            return []
        members = (functools.reduce(member, name.split("."), home) for name in names.split())
        wanted = {id(each) for each in members if each is not MISSING}
        return [site for site in self.sites if id(site.real) in wanted]

    def methods(self, names: str) -> list[CallSite]:
        """Return the calls of methods by these names, on objects that are not known."""
        wanted = names.split()
        return [x for x in self.sites if x.real is MISSING and outline.last_name(x.node) in wanted]

    def imports(self, package: str) -> bool:
        """Tell whether the files have a name for a package, or for something from it."""
        files = {scope.file for scope in self.scopes if scope.file}
        return package in sys.modules and any(_imports(file, package) for file in files)

    def results(self, sites: Iterable[CallSite]) -> UsageEvidence:
        """Return the evidence on what some calls give, also where that is returned to."""
        uses = [site.result for site in sites]
        for scope in reversed(self.scopes):
            if not set(UsageEvidence(uses).reached).isdisjoint(scope.result.sources):
                uses += [x.result for x in self.sites if scope.result in x.result.sources]
        return UsageEvidence(uses)

    def attributes(self, names: str) -> UsageEvidence:
        """Return the evidence on attributes by these names, of any object."""
        return UsageEvidence([self.project.field(None, name) for name in names.split()])

    def handled(self, module: str, errors: Mapping[str, str]) -> list[str]:
        """Return a template for each error, given with its arguments, that the code handles."""
        caught = tuple({kind for site in self.sites for kind in site.handled})
        kinds = {name: getattr(sys.modules.get(module), name, object) for name in errors}
        names = [name for name in errors if issubclass(kinds[name], caught)]
        return [f"${{{module}:{name}}}({errors[name]})" for name in names]

    def call(self, template: str, *parts: int, mock: bool = False, **keywords: int) -> int:
        """Return the spec of a call."""
        passing = [specs.POSITIONAL] * len(parts) + [specs.KEYWORD] * len(keywords)
        names, indices = [*[""] * len(parts), *keywords], [*parts, *keywords.values()]
        return self.table.add(
            Spec("call", template=template, names=names, parts=indices, passing=passing, mock=mock)
        )

    def mock(self, **keywords: int) -> int:
        """Return the spec of a mock, whose calls the test asserts."""
        return self.call(MAGIC_MOCK, mock=True, **keywords)

    def answering(self, answer: int, errors: Sequence[str] = ()) -> int:
        """Return a mock that always gives one answer or error, or gives several in turn."""
        table = self.table
        members: list[Weighted] = [(self.mock(return_value=answer), 1.0)]
        if errors:
            members.append((self.mock(side_effect=table.choice(errors)), 0.25))
            answer = table.union([(answer, 1.0), (table.choice(errors), 0.4)])
        members.append((self.mock(side_effect=table.seq(answer, low=2, high=MAX_ANSWERS)), 0.25))
        return table.union(members)

    def statement(self, template: str, lasting: bool = False, **parts: int) -> int:
        """Return the spec of a set-up statement."""
        names, indices = list(parts), list(parts.values())
        return self.table.add(
            Spec(
                "record",
                template=template,
                names=names,
                parts=indices,
                statement=True,
                lasting=lasting,
                wrong=not lasting,  # what fails on a made-up answer is no finding
            )
        )

    def patch(self, site: CallSite, mock: int, lasting: bool = False) -> Fake:
        """Return the statement that puts a mock where a call looks its callee up."""
        holder, _, name = outline.dotted_name(site.node.func).rpartition(".")
        owner = self.symbols.find(holder) if holder else None
        is_module = isinstance(owner, ModuleType) and sys.modules.get(owner.__name__) is owner
        place = f"${{{owner.__name__}:}}" if owner and is_module else self.symbols.own(holder)
        template = f"monkeypatch.setattr({place}, {literal(name)}, $0)"
        return name, self.statement(template, lasting, **{name: mock})

    def optional(self, fake: Fake, left_out: float = SELDOM) -> Fake:
        """Let a test do without a fake."""
        return fake[0], self.table.optional(fake[1], left_out)


@functools.cache
def _imports(file: File, package: str) -> bool:
    return any(is_from(value, package) for value in file.symbols.values())


@functools.cache
def _imports_in(function: ast.AST) -> list[ast.Import | ast.ImportFrom]:
    return [
        x for x in outline.own_statements(function) if isinstance(x, (ast.Import, ast.ImportFrom))
    ]


@functools.cache
def attributes_in(function: ast.AST) -> frozenset[str]:
    """Return the dotted names that a function's body uses. Many others may reach the function."""
    nodes = outline.own_nodes(function)
    return frozenset(outline.dotted_name(x) for x in nodes if isinstance(x, ast.Attribute))


def _with_local_imports(scope: FunctionScope) -> list[CallSite]:
    """Return a function's calls, with the callees that come from an `import` in its body."""
    names: dict[str, Any] = {}
    for node in _imports_in(scope.definition.node) if scope.definition else ():
        for alias in node.names:
            package = getattr(node, "module", None)
            path = f"{package}.{alias.name}" if package else alias.name
            home = next((x for x in (path, package) if x in _FAKED_WITHIN), None)
            if home is None or (isinstance(node, ast.ImportFrom) and node.level):
                continue
            with contextlib.suppress(ImportError):
                importlib.import_module(home)
                first, *rest = path.split(".")
                value = functools.reduce(member, rest, sys.modules[first])
                names[alias.asname or alias.name] = value
    sites = list(scope.call_sites)
    for index, site in enumerate(sites if names else ()):
        path = outline.dotted_name(site.node.func)
        for name in (x for x in names if f"{path}.".startswith(x + ".")):
            real = functools.reduce(member, path[len(name) :].split(".")[1:], names[name])
            sites[index] = site._replace(real=real)
    return sites


def by_callee(sites: Iterable[CallSite]) -> list[list[CallSite]]:
    """Group calls by the name under which they are made."""
    groups: dict[str, list[CallSite]] = {}
    for site in sites:
        groups.setdefault(outline.dotted_name(site.node.func), []).append(site)
    return list(groups.values())


def is_from(value: Any, package: str) -> bool:
    """Tell whether a module, class, function or instance belongs to a package."""
    name = member(value, "__name__") if isinstance(value, ModuleType) else None
    if type(value).__name__ == "function":
        name = value.__module__
    return f"{name or member(value, '__module__')}.".startswith(package + ".")
