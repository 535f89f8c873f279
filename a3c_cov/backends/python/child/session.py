"""What one child holds between requests. It loads one file, once."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable
from functools import cached_property
from types import ModuleType
from typing import Callable, TypeVar, cast

from ....model.goals import Goal
from ....model.types import Value
from ....model.values import Path, Test
from . import nesting, outline, tables
from .batches import BatchRunner
from .boundary.visibility import Visibility
from .dynamic_seeding import HintCollector
from .execute import Executor
from .hunt.checker import PropertyChecker
from .hunt.hazards import HazardMeter, optional_fields
from .instrument import Probed
from .limits import rarely_collecting
from .loading import Importer, extend_path, project_prefix
from .module_info import ImportInfo, ModuleInfo
from .path_coverage import SiteLayout
from .protocol import UnusableError
from .recording import ProbeRecorder
from .side_effects import SideEffectMonitor
from .traces import FlatResult, FlatTrace

T = TypeVar("T")
#: `Executor.needs_restart` and `Executor.outside`, which follow each result.
ProcessState = tuple[bool, set[str]]


class ChildSession:
    """The loaded module, and what runs tests against it."""

    info: ModuleInfo
    module: ModuleType
    importer: Importer
    imported: ImportInfo
    probed: Probed
    recorder: ProbeRecorder

    def __init__(
        self, monitor: SideEffectMonitor, progress: memoryview, search_path: list[str]
    ) -> None:
        self.monitor = monitor
        #: Two integers that the parent can read: the item of the request, and its calls so far.
        self.progress = progress
        self.search_path = search_path
        self._kept: dict[type, object] = {}

    def put(self, value: object) -> None:
        """Keep an object for later requests, in place of any other of its class."""
        self._kept[type(value)] = value

    def get(self, kind: type[T]) -> T:
        """Return the object of this class that an earlier request has kept."""
        return cast(T, self._kept[kind])

    @rarely_collecting()
    def load(
        self,
        info: ModuleInfo,
        probed: bool | Iterable[bool],
        edit: Callable[[ast.Module], object] | None = None,
        after_probing: Callable[[ast.Module], object] | None = None,
    ) -> None:
        """Import the file as `module`, after `edit` has changed its tree.

        `probed` speaks for all the functions that the plan wants, or for each function in turn.
        """
        location = info.location
        tables.install(info.tables)
        tree = outline.parse(location.path)
        self.monitor.files.note_fixed_paths(location.path)
        if edit is not None:
            edit(tree)
        try:
            wanted = info.wanted if probed is True else probed or ()
            with nesting.deep_stack():
                fields = optional_fields(tree) if probed else None
                self.probed = Probed(outline.definitions(tree), wanted, info.excluded, fields)
                if after_probing is not None:
                    after_probing(tree)
            code = nesting.compiled(tree, location.path)
        except SyntaxError as error:
            raise UnusableError(f"syntax error at line {error.lineno}: {error.msg}") from None
        except RecursionError:
            raise UnusableError("is nested too deeply to probe") from None
        self._layout = SiteLayout(self.probed.sites, self.probed.decisions)
        self.recorder = ProbeRecorder(self._layout, self.monitor)
        vars(builtins).update(self.recorder.probes)
        self.hazards = HazardMeter(len(self.probed.sites))
        self.locate(info)
        self.importer = Importer(location, code, self.monitor)
        self.import_again()

    def locate(self, info: ModuleInfo) -> None:
        """Make the file importable, and work out what it may read."""
        self.info = info
        location = info.location
        extend_path(location, self.search_path)
        own = project_prefix(location)
        self.monitor.files.visibility = Visibility(info.project, location.path, location.root, own)

    def import_again(self) -> None:
        """Import the project afresh. What the import does to the outside is kept in `imported`."""
        self.module = self.importer.run(self.info.variables)
        files = self.monitor.files
        left = any(files.import_folder.iterdir())
        sealed = self.importer.reads.any or files.redirected or left
        programs = self.importer.programs
        self.imported = ImportInfo(
            sorted(files.names),
            files.redirected,
            sealed,
            runs_programs=programs.used,
            program_output=programs.output,
        )
        self.recorder.discard()
        self.monitor.reset()

    @cached_property
    def executor(self) -> Executor:
        """Runs tests. From its first use on, the limits of a run hold in this process."""
        return Executor(self.info, self.module, self.monitor, self.recorder, self.progress)

    @cached_property
    def batches(self) -> BatchRunner:
        """Runs tests for the search."""
        executor, checker = self.executor, PropertyChecker(self.info, self.executor)
        collector = HintCollector(executor)
        return BatchRunner(executor, self._layout, collector, self.progress, self.hazards, checker)

    def run_batch(
        self,
        base: Test,
        path: Path,
        values: list[Value],
        goal_path: tuple[Goal, ...],
        hunting: bool,
        hurried: bool,
    ) -> tuple[FlatResult, ProcessState]:
        """Run a `Batch`."""
        result = self.batches.run(base, path, values, goal_path, hunting, hurried)
        return result, (self.executor.needs_restart, self.executor.outside)

    def trace(self, tests: list[Test]) -> tuple[list[FlatTrace], ProcessState]:
        """Return the traces of the first few tests, or of all."""
        return self.batches.trace(tests), (self.executor.needs_restart, self.executor.outside)

    def forget(self) -> None:
        """Treat everything as novel again."""
        self.batches.forget()
        self.recorder.forget()
