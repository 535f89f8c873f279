"""Read function bodies, and note what they do with each value."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from .. import outline
from ..analysis_budget import READING
from ..nesting import deep_stack
from ..symbols import MISSING
from .calls import CallAnalysis
from .scopes import File, FunctionScope, ProjectIndex, note_default
from .usage_expressions import ExpressionReader, Names, merged
from .uses import EACH, Use

#: Bodies outside the target that are read.
MAX_FOREIGN = 200


class UsageReader:
    """Reads the scopes that a project has found, and those that these lead to."""

    def __init__(self, project: ProjectIndex) -> None:
        self._project = project
        self._calls = CallAnalysis(project)
        self._foreign = 0
        #: The names at the end of each function, which the functions nested in it see.
        self._outer: dict[ast.AST, Names] = {}

    def catch_up(self) -> None:
        """Read every body that is waiting."""
        while self._project.unread:
            scope = self._project.unread.popleft()
            if self._admits(scope):
                with self._project.best_effort(scope.definition.name if scope.definition else ""):
                    self._read(scope)

    @deep_stack()
    def read_loose(self, body: Sequence[ast.stmt]) -> None:
        """Read code outside any function, for the calls that it makes."""
        with self._project.best_effort("code outside functions"):
            _Body(self._project, self._calls, self._project.target, FunctionScope([]), {}).block(
                body
            )

    def _admits(self, scope: FunctionScope) -> bool:
        target = self._project.target
        if scope.file is target and scope.definition:
            return self._project.budget.allows(target.places[scope.definition.node], READING)
        self._foreign += 1
        return self._foreign < MAX_FOREIGN

    @deep_stack()
    def _read(self, scope: FunctionScope) -> None:
        file, definition = scope.file, scope.definition
        assert file is not None and definition is not None
        outer = file.definitions[definition.parent].node if definition.parent >= 0 else None
        names = dict(self._outer.get(outer, {})) if outer else {}
        if file is self._project.target:
            self._read_decorators(scope, file, definition.node)
        body = _Body(self._project, self._calls, file, scope, names)
        defaults = outline.defaults(definition.node)
        for parameter in scope.parameters:
            if parameter.optional:
                note_default(parameter.use, body.value(defaults[parameter.name]))
        names.update((parameter.name, parameter.use) for parameter in scope.parameters)
        body.block(definition.node.body)
        self._outer[definition.node] = body.names

    def _read_decorators(
        self, scope: FunctionScope, file: File, node: outline.FunctionNode
    ) -> None:
        """A decorator of the project's may look at an argument, under the same name, first."""
        project, given = self._project, {x.name: x.use for x in scope.given}
        for decorator in node.decorator_list:
            path = outline.dotted_name(getattr(decorator, "func", decorator))
            outer = project.written(file.symbols.find(path)) if path else None
            if not (outer and outer.file and outer.definition):
                continue
            _Body(project, self._calls, file, FunctionScope([]), {}).value(decorator)
            for definition in outer.file.definitions:
                if f"{definition.name}.".startswith(outer.definition.name + "."):
                    for parameter in project.scope(outer.file, definition).parameters:
                        if parameter.name in given:
                            given[parameter.name].onward.append(parameter.use)


class _Body(ExpressionReader):
    """Follows the statements of one body from top to bottom."""

    def _Assign(self, node: ast.Assign) -> None:
        value = self.value(node.value)
        if node.type_comment:
            value.vote(self._file.annotations.of_text(node.type_comment), 4.0)
        for target in node.targets:
            self._bind(target, value)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        value = self.value(node.value)
        value.vote(self._file.annotations.of(node.annotation), 4.0)
        self._bind(node.target, value)

    def _AugAssign(self, node: ast.AugAssign) -> None:
        self._bind(
            node.target, self._combined(node.op, self.value(node.target), self.value(node.value))
        )

    def _NamedExpr(self, node: ast.NamedExpr) -> Use:
        self._bind(node.target, value := self.value(node.value))
        return value

    def _Return(self, node: ast.Return) -> None:
        self._scope.result.sources.append(value := self.value(node.value))
        value.marks.add("returned")
        if "from a call" in value.marks:  # what callers do with it shows what a mock must offer
            value.onward.append(self._scope.result)

    def _If(self, node: ast.If) -> None:
        self.value(node.test).marks.add("truth")
        before = dict(self.names)
        narrowed = self._narrow(node.test)
        self.block(node.body)
        taken = {name: use for name, use in self.names.items() if use not in narrowed}
        self.names = before
        self.block(node.orelse)
        self._join(node.body, taken)

    def _join(self, branch: Sequence[ast.stmt], names: Names) -> None:
        """Let each name also be what another branch left in it, unless that branch jumps away."""
        if not isinstance(branch[-1], (ast.Return, ast.Raise, ast.Continue)):
            for name, use in names.items():
                self.names[name] = merged([use, self.names.get(name, use)])

    @contextlib.contextmanager
    def _branch(self, start: Names, body: Sequence[ast.stmt]) -> Iterator[None]:
        """Read one of several branches from the names at its `start`, and then join it."""
        others, self.names = self.names, dict(start)
        yield
        taken, self.names = self.names, others
        self._join(body, taken)

    def _While(self, node: ast.While) -> None:
        self.value(node.test).marks.add("truth")
        self._loop(node)

    def _For(self, node: ast.For) -> None:
        self._comprehension(node)
        self._loop(node)

    _AsyncFor = _For

    def _loop(self, node: ast.For | ast.While) -> None:
        before = dict(self.names)
        self.block(node.body + node.orelse)
        for name, use in before.items():
            (last := self.names.get(name, use)).flow(use)
            self.names[name] = use
            if last is not use and use.live is not MISSING:  # it is no longer that known object
                self.names[name] = Use()
                use.flow(self.names[name])

    def _With(self, node: ast.With | ast.AsyncWith) -> None:
        self._waits = isinstance(node, ast.AsyncWith)
        self.block([*node.items, *node.body])

    _AsyncWith = _With

    def _ExceptHandler(self, node: ast.ExceptHandler) -> None:
        if node.name:
            self.names[node.name] = caught = Use()
            for kind in self._calls.classes(self.value(node.type)):
                self._project.field(kind, "<caught>").onward.append(caught)
        self.block(node.body)

    def _FunctionDef(self, node: outline.FunctionNode) -> None:
        if (place := self._file.places.get(node)) is not None and self._scope.definition:
            definition = self._file.definitions[place]
            self._scope.callees.append(scope := self._project.scope(self._file, definition))
            self.names[node.name] = function = Use(name=node.name)
            function.closure = [x.use for x in scope.parameters if not x.optional]

    _AsyncFunctionDef = _FunctionDef

    def _withitem(self, node: ast.withitem) -> None:
        manager = self.value(node.context_expr)
        if node.optional_vars:
            manager.marks.add("entered async" if self._waits else "entered")
            self._bind(node.optional_vars, manager)

    def _Try(self, node: ast.Try) -> None:
        outer, before = self._handled, dict(self.names)
        errors = [self.value(handler.type) for handler in node.handlers if handler.type]
        self._handled = outer + [x for error in errors for x in self._calls.classes(error)]
        self.block(node.body)
        self._handled = outer
        # A handler may be reached before or after any assignment in the body.
        raised = {name: merged([use, before.get(name, use)]) for name, use in self.names.items()}
        self.block(node.orelse)
        for handler in node.handlers:
            with self._branch(raised, handler.body):
                self.value(handler)
        self.block(node.finalbody)

    _TryStar = _Try

    def _Match(self, node: Any) -> None:
        subject = self.value(node.subject)
        before = dict(self.names)
        for case in node.cases:
            with self._branch(before, case.body):
                self._match(case.pattern, subject)
                self.block([case.guard, *case.body])

    def _match(self, pattern: Any, subject: Use) -> None:
        kind = type(pattern).__name__
        subject.marks.add("checked")
        inner = Use()
        subject.narrowed.append(inner)
        if kind == "MatchValue":
            subject.pair(self.value(pattern.value))
        elif kind == "MatchSingleton":
            subject.tested.append(type(pattern.value))
        elif kind == "MatchClass":
            subject.tested += self._calls.classes(self.value(pattern.cls))
        elif kind == "MatchSequence":
            subject.tested.append(list)
            for part in pattern.patterns:
                self._match(part, inner.part(EACH))
        elif kind == "MatchMapping":
            subject.tested.append(dict)
            for key, part in zip(pattern.keys, pattern.patterns):
                self._match(part, self._calls.looked_up(inner, self.value(key)))
        else:
            for part in getattr(pattern, "patterns", None) or [getattr(pattern, "pattern", None)]:
                if part is not None:
                    self._match(part, subject)
            if getattr(pattern, "name", None):
                self.names[pattern.name] = inner if kind == "MatchAs" else Use(list)
