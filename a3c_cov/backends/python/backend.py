"""The Python back end, as `model.backend` sees it."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from a3c_cov.backends.python.child import analysis, outline
from a3c_cov.backends.python.child.module_info import (
    AnalysisSettings,
    ModuleInfo,
    ProjectFiles,
)
from a3c_cov.backends.python.child.protocol import UnusableError
from a3c_cov.backends.python.child.trees import NeutralTree
from a3c_cov.backends.python.coverage_settings import settings_for
from a3c_cov.backends.python.declarations import declarations_of
from a3c_cov.backends.python.host import Connection, Host, Target
from a3c_cov.backends.python.interpreter import import_path
from a3c_cov.backends.python.model import add_signatures
from a3c_cov.backends.python.runner import PythonRunner
from a3c_cov.backends.python.sql_scripts import scripts_near
from a3c_cov.backends.python.support.files import support_files
from a3c_cov.backends.python.user_tests import setup_files
from a3c_cov.backends.python.writing import writer
from a3c_cov.errors import A3cError, InputError
from a3c_cov.model.backend import BuildOptions, EmittedSuite, Runner, Subject
from a3c_cov.model.declarations import Declarations
from a3c_cov.model.program import Module
from a3c_cov.model.symbolic import PathFollower
from a3c_cov.model.tree import Tree
from a3c_cov.sandbox.child import ChildLostError

#: The most and the least seconds that reading and importing a file may take.
MAX_LOAD_SECONDS, MIN_LOAD_SECONDS = 60.0, 3.0


class Backend:
    """A `model.backend.Language`."""

    def load(
        self, path: Path, options: BuildOptions, wanted: Callable[[str], bool], deadline: float
    ) -> Subject:
        """Read, probe and import a file in a child, which then serves as its first runner."""
        host, seconds = Host(options.python), deadline - time.monotonic()
        if checkout := options.checkout:
            folders = map(Path, [*host.search_path, *import_path(host.python)])
            moved = [x for x in map(checkout.moved, folders) if x.is_relative_to(checkout.copy)]
            host.search_path[:0] = map(str, moved)
        child = host.connect()
        try:
            settings = _analysis_settings(path, options, host.project(path))
            info, module = _analyse(host, child, path, wanted, settings, deadline)
            if module is None:
                # The import needs environment variables. Trial imports found values for them,
                # but left half-imported modules in that child, so a fresh one takes over.
                child.close()
                child = host.connect()
                settings = settings._replace(variables=info.variables)
                info, module = _analyse(host, child, path, wanted, settings, deadline)
            if module is None:
                raise InputError(f"{path}: cannot be imported: it needs other variables each time")
        except BaseException:
            child.close()
            host.close()
            raise
        host.root = info.location.root
        module.path = path  # as the user gave it
        add_signatures(module, info)
        return PythonSubject(Target(module, info, host), child, options.out, seconds)

    def trees(self, paths: Sequence[Path]) -> Iterator[list[Tree]]:
        """Yield the trees of each file's functions."""
        for path in paths:
            try:
                definitions = outline.definitions(outline.parse(str(path)))
            except UnusableError:
                definitions = []
            yield [NeutralTree(definition.node).tree for definition in definitions]

    def support_files(self, written: Sequence[EmittedSuite], out: Path) -> dict[str, str]:
        """Return the files that the tests in `out` share."""
        return support_files(written, out)


class PythonSubject(writer.Writer):
    """A `model.backend.Subject`: a writer that also starts runners."""

    def __init__(
        self, target: Target, loaded: Connection, out: Path | None, seconds: float
    ) -> None:
        """`seconds` is the most that the work on the file may take."""
        super().__init__(target, out, seconds)
        self.module = target.module
        self._loaded: Connection | None = loaded
        self._handover = threading.Lock()

    def start(self) -> Runner:
        """Return a new runner. The first takes over the child that loaded the file."""
        with self._handover:
            loaded, self._loaded = self._loaded, None
        return PythonRunner(self.target, loaded)

    def declarations(self) -> Declarations:
        """Work out what proofs may assume about the file's global names."""
        return declarations_of(self.module.path)

    def path_follower(self) -> PathFollower:
        """Return what works out the paths of tests for the solver."""
        from a3c_cov.backends.python.follower import PythonPathFollower  # few runs need it

        return PythonPathFollower(self.target)

    def close(self) -> None:
        """Remove the scratch files."""
        self.start().close()  # ends the child that loaded the file, if no runner has taken it
        self.target.host.close()


def _analysis_settings(path: Path, options: BuildOptions, files: ProjectFiles) -> AnalysisSettings:
    coverage = settings_for(path.parent)
    given = dict(options.examples), dict(options.factories), dict(options.preconditions)
    patterns = coverage.exclude, coverage.partial, coverage.options
    setups = setup_files(path, Path(files.root) if files.root else None, options.existing)
    return AnalysisSettings(*given, dict(options.env), *patterns, files, scripts_near(path), setups)


def _analyse(
    host: Host,
    child: Connection,
    path: Path,
    wanted: Callable[[str], bool],
    settings: AnalysisSettings,
    deadline: float,
) -> tuple[ModuleInfo, Module | None]:
    seconds = max(MIN_LOAD_SECONDS, min(MAX_LOAD_SECONDS, deadline - time.monotonic()))
    if deadline < math.inf:
        deadline = time.monotonic() + seconds
    try:
        names = child.call(seconds, analysis.read, os.path.abspath(path))
        host.start_seconds = host.start_seconds or time.monotonic() - host.started
        return child.call(seconds, analysis.analyse, list(map(wanted, names)), settings, deadline)
    except ChildLostError as error:
        cause = f"the interpreter {'was ' * ((error.status or 0) < 0)}{error}"
        if error.status is None and child.progress:
            raise InputError(f"{path}: the time ran out while its types were worked out") from None
        if error.status is None:
            cause = f"it is still running after {seconds:.0f} s"
        elif lines := error.output.strip().splitlines():
            cause += f": {lines[-1]:.300}"
        raise InputError(f"{path}: cannot be imported: {cause}") from None
    except A3cError as error:
        raise InputError(f"{path}: {error}") from None
