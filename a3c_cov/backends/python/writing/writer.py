"""The writing half of a Python `model.backend.Subject`."""

import math
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from a3c_cov.backends.python.child.writing.observe import observe_whole
from a3c_cov.backends.python.host import Target
from a3c_cov.backends.python.support import project_run
from a3c_cov.backends.python.writing import batch_rpc, reproducer
from a3c_cov.backends.python.writing.behaviour import behaviour_of
from a3c_cov.backends.python.writing.drafting import FileDraft
from a3c_cov.backends.python.writing.existing import run_suite
from a3c_cov.backends.python.writing.mutant_runner import PythonMutantRunner
from a3c_cov.emit.text import TextCache
from a3c_cov.model.backend import Case, EmittedSuite, ExistingCoverage, MutantRunner
from a3c_cov.model.observations import Behaviour
from a3c_cov.model.trace import Trace
from a3c_cov.model.values import Test

#: The time that `write` takes, in multiples of a child's start-up: a fixed part, and one per test.
FIXED_STARTS, STARTS_PER_TEST = 1.8, 0.038
#: What pytest adds to each, over its stand-in.
PYTEST_STARTS, PYTEST_STARTS_PER_TEST = 1.8, 0.02
#: The most of a whole run that is set aside for writing with pytest.
FRACTION_FOR_PYTEST = 0.15
#: It also takes this many times as long as one import of the file.
LOADS = 2.5
#: With libraries, runs are watched for native code, and imports are tried again.
LIBRARY_SLOWDOWN = 1.35
#: A slower start says more about the disk or the size of the file than about the machine.
MAX_START_SECONDS = 0.6


class Writer:
    """Writes, shows and scores the tests of one file."""

    def __init__(self, target: Target, out: Path | None, run_seconds: float = math.inf) -> None:
        self.target = target
        self._run_seconds = run_seconds
        self._shown = TextCache(partial(reproducer.one_line, target.info))
        self._out = out
        #: Where pytest finds settings or a conftest.py for `out`.
        self._root = project_run.configured_root(out) if out else None
        # A slow import and a busy machine both show in this.
        self._load_seconds = time.monotonic() - target.host.started

    def show(self, test: Test) -> str:
        """Return the test's calls as one line of source, without running them."""
        return self._shown(test)

    def write(self, cases: Sequence[Case], stem: str, deadline: float) -> EmittedSuite:
        """Write `test_<stem>.py` with assertions on what the tests do, and check that it passes."""
        run = None
        if self._out and self._root and "pytest" in self.target.info.tools:
            run = partial(project_run.failures, self.target.host, self._root, self._out, deadline)
        draft = FileDraft(self.target, cases, f"test_{stem}.py", run)
        # The user's own settings can be tried only with pytest.
        is_brief = not run and self._seconds(len(cases), True) > 1.1 * (deadline - time.monotonic())
        written = draft.finish(deadline, is_brief) if cases else EmittedSuite()
        written.support["root"] = self.target.info.location.root
        return written

    def observe(
        self, tests: Sequence[Test], thorough: bool, deadline: float
    ) -> list[Behaviour | None]:
        """Run tests without probes, and return what each does, unless it faults or is flaky."""
        target = self.target
        if thorough:
            runs = [x for x, _ in batch_rpc.observed_twice(target, observe_whole, tests, deadline)]
        else:
            start = partial(batch_rpc.observer, target)
            runs = batch_rpc.observed(start, observe_whole, tests, deadline)
        return [behaviour_of(target.info, run) for run in runs]

    def write_seconds(self, tests: int) -> float:
        """Estimate how long `write` takes for this many tests.

        Coverage has first claim on a short budget, so a large file asks only for what it must do.
        """
        least = self._seconds(tests, with_pytest=bool(self._root))
        return max(least, min(self._seconds(tests, True), FRACTION_FOR_PYTEST * self._run_seconds))

    def _seconds(self, tests: int, with_pytest: bool) -> float:
        start = min(self.target.host.start_seconds, MAX_START_SECONDS)
        load = self.target.info.load_seconds + self.target.host.start_seconds - start
        fixed = (FIXED_STARTS + PYTEST_STARTS * with_pytest) * start + LOADS * load
        each = (STARTS_PER_TEST + PYTEST_STARTS_PER_TEST * with_pytest) * start
        slowdown = LIBRARY_SLOWDOWN if self.target.info.imported.libraries else 1
        return slowdown * (fixed * (2 if self._root else 1) + each * tests)

    def reproducer(self, test: Test, trace: Trace, stem: str) -> dict[str, str]:
        """Return, by file name, a program that repeats a finding."""
        text = reproducer.reproducer(self.target.info, test, trace, self.target.outside)
        return {f"{stem}.py": text}

    def reproduces(self, test: Test, trace: Trace, deadline: float) -> bool | None:
        """Run that program, confined, and tell whether it goes wrong alike."""
        ((name, text),) = self.reproducer(test, trace, "repro").items()
        return reproducer.reproduces(self.target, name, text, trace, self._load_seconds, deadline)

    def mutant_runner(self, deadline: float) -> MutantRunner:
        """Return the file's mutants, ready to run."""
        return PythonMutantRunner(self.target, deadline)

    def existing(self, suite: Path, deadline: float) -> ExistingCoverage:
        """Run the user's own tests, confined, and return what they do in this file."""
        return run_suite(self.target, suite, deadline)
