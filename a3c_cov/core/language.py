"""The interface between the language back ends and everything else."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from a3c_cov.core.program import Module
from a3c_cov.core.trace import Burst, BurstResult, Trace
from a3c_cov.core.tree import Tree
from a3c_cov.core.values import Test


@dataclass(frozen=True)
class BuildOptions:
    """How the user's code is imported or compiled."""

    python: str | None = None
    cflags: tuple[str, ...] = ()
    ldflags: tuple[str, ...] = ()
    link: tuple[Path, ...] = ()
    compile_commands: Path | None = None
    #: Waive no undefined behaviour.
    strict: bool = False


@dataclass
class Written:
    """A file's tests, after they have passed with no probes in place."""

    #: Text by file name; the first is the test file. The caller stamps and stores them.
    files: dict[str, str] = field(default_factory=dict)
    #: The name of each test that was kept, by its index among those offered.
    names: dict[int, str] = field(default_factory=dict)
    #: Why each of the others was left out.
    dropped: dict[int, str] = field(default_factory=dict)
    #: Tests that the final checks showed to be faulty, with the status and detail of the fault.
    faults: dict[int, Trace] = field(default_factory=dict)
    #: `(covered, total)` branches by function, where an outside tool measured the written tests.
    branches: dict[int, tuple[int, int]] = field(default_factory=dict)
    #: What measured them, or "probes".
    meter: str = "probes"
    #: Functions and variables that the tests define in place of missing ones.
    stubs: tuple[str, ...] = ()
    #: What the user should hear: weakened assertions, waived checks.
    notes: list[str] = field(default_factory=list)
    #: Plain data for `Language.support_files`.
    support: dict[str, str] = field(default_factory=dict)


class Runner(Protocol):
    """A long-lived child that runs tests, for one thread at a time.

    Whatever the target does comes back as a trace; a child that died is replaced. Every test
    starts from the program's initial state, and equal requests get equal answers.
    """

    def burst(self, burst: Burst) -> BurstResult:
        """Run the variants of a test, and return the best and the news."""

    def trace(self, tests: Sequence[Test]) -> list[Trace]:
        """Run each test and return every trace. This leaves the memory of news as it is."""

    def forget(self) -> None:
        """Treat everything as news again."""

    def close(self) -> None:
        """End the child."""


class Subject(Protocol):
    """A source file that is ready to run. Any number of threads may start runners."""

    module: Module

    def start(self) -> Runner:
        """Return a new runner."""

    def show(self, test: Test) -> str:
        """Return the test's calls as one line of source, without running them."""

    def write(self, tests: Sequence[Test], stem: str, deadline: float) -> Written:
        """Write `test_<stem>` with assertions on what the tests do, and check that it passes.

        Each test is about its last call. Past `deadline`, a `time.monotonic()` value, only the
        work that a passing file needs is still done.
        """

    def write_seconds(self, tests: int) -> float:
        """Estimate how long `write` takes for this many tests."""

    def close(self) -> None:
        """Remove the scratch files."""


class Language(Protocol):
    """A back end."""

    def load(
        self, path: Path, options: BuildOptions, wanted: Callable[[str], bool], deadline: float
    ) -> Subject:
        """Read and probe a file, or raise an `A3cError` that names it and the cause.

        Functions whose names are not `wanted` are not listed, but tests may still call them.
        `deadline` is a `time.monotonic()` value, and may be infinite.
        """

    def trees(self, paths: Sequence[Path]) -> Iterator[list[Tree]]:
        """Yield the trees of each file's functions (none if it is unreadable), running nothing."""

    def support_files(self, written: Sequence[Written], out: Path) -> dict[str, str]:
        """Return the files that this language's tests in `out` share, such as a Makefile."""
