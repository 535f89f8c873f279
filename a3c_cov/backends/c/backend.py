"""The C back end."""

import contextlib
import math
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from a3c_cov.backends.c import support
from a3c_cov.backends.c.build.checkout import options_in
from a3c_cov.backends.c.build.compiler import preprocess
from a3c_cov.backends.c.build.flags import recipe_for
from a3c_cov.backends.c.build.program import ProgramBuilder
from a3c_cov.backends.c.build.project import Project
from a3c_cov.backends.c.front.unit import Unit
from a3c_cov.backends.c.loading import Loaded
from a3c_cov.backends.c.probes.trees import FunctionTree
from a3c_cov.backends.c.subject import CSubject
from a3c_cov.errors import InputError, NothingToTestError, ToolError
from a3c_cov.model.backend import BuildOptions, EmittedSuite
from a3c_cov.model.tree import Tree

#: Reading recurses a few frames for each `else if` of a chain, and chains run to hundreds.
RECURSION_LIMIT = 12_000
#: Loading may take this long under any budget. The first file also compiles the runtime.
MIN_LOAD_SECONDS = 5.0


class Backend:
    """Implements `model.backend.Language`."""

    def __init__(self) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))

    def load(
        self, path: Path, options: BuildOptions, wanted: Callable[[str], bool], deadline: float
    ) -> CSubject:
        """Read, probe and build a file, or raise an `A3cError` that names it and the cause."""
        if sys.platform != "linux":
            raise ToolError(f"{path}: C targets can be run on Linux only")
        scratch = Path(tempfile.mkdtemp(prefix="a3c-c-"))
        latest = max(deadline, time.monotonic() + MIN_LOAD_SECONDS)
        try:
            if options.checkout:
                options = options_in(options.checkout, path, options, scratch)
            project = Project(path, options)
            with contextlib.closing(ProgramBuilder(project, scratch, latest)) as builder:
                loaded = Loaded(path, options, wanted, builder)
            subject = CSubject(
                loaded, builder.recipe, scratch, options, deadline - time.monotonic()
            )
            with contextlib.closing(subject.start()) as runner:
                runner.ready()
        except BaseException as error:
            shutil.rmtree(scratch, ignore_errors=True)
            # A header in a folder may be C++, or one part of another file.
            is_found_header = path.suffix == ".h" and path.resolve() in options.project_files
            if is_found_header and isinstance(error, InputError) and time.monotonic() < latest:
                raise NothingToTestError(str(error)) from None
            raise
        return subject

    def support_files(self, written: Sequence[EmittedSuite], out: Path) -> dict[str, str]:
        """Return the Makefile, and the header that the tests share."""
        return support.support_files(written)

    def trees(self, paths: Sequence[Path]) -> Iterator[list[Tree]]:
        """Yield the trees of each file's functions (none if it is unreadable), running nothing."""
        with tempfile.TemporaryDirectory(prefix="a3c-c-") as scratch:
            for path in paths:
                try:
                    recipe = recipe_for(path, BuildOptions())
                    unit = Unit(preprocess(recipe.compiler, recipe.source, Path(scratch), math.inf))
                except InputError:
                    yield []
                    continue
                definitions = filter(None, map(unit.definition, unit.own_functions))
                yield [FunctionTree(definition).tree for definition in definitions]
