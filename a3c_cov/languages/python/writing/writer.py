"""The writing half of a Python `core.language.Subject`."""

from collections.abc import Sequence
from pathlib import Path

from a3c_cov.core.language import Case, Existing, Mutator, Written
from a3c_cov.core.trace import Trace
from a3c_cov.core.values import Test
from a3c_cov.languages.python.host import Target
from a3c_cov.languages.python.writing import unrun
from a3c_cov.languages.python.writing.conftest_file import conftest
from a3c_cov.languages.python.writing.drafting import Draft
from a3c_cov.languages.python.writing.existing import run_suite
from a3c_cov.languages.python.writing.mutator import PythonMutator

#: What `write` takes for three children and pytest, and for each test.
FIXED_SECONDS, SECONDS_A_TEST = 1.0, 0.01


class Writer:
    """Writes, shows and judges the tests of one file."""

    def __init__(self, target: Target) -> None:
        self.target = target

    def show(self, test: Test) -> str:
        """Return the test's calls as one line of source, without running them."""
        return unrun.one_line(self.target.plan, test)

    def write(self, cases: Sequence[Case], stem: str, deadline: float) -> Written:
        """Write `test_<stem>.py`. A passing file needs every step, whatever the deadline."""
        written = Draft(self.target, cases, f"test_{stem}.py").finish() if cases else Written()
        written.support["root"] = self.target.plan["location"][1]
        return written

    def write_seconds(self, tests: int) -> float:
        """Estimate how long `write` takes for this many tests."""
        return FIXED_SECONDS + SECONDS_A_TEST * tests

    def reproducer(self, test: Test, trace: Trace, stem: str) -> dict[str, str]:
        """Return, by file name, a program that repeats a finding."""
        return {f"{stem}.py": unrun.reproducer(self.target.plan, test, trace)}

    def mutator(self, deadline: float) -> Mutator:
        """Return the file's mutants, ready to run."""
        return PythonMutator(self.target)

    def existing(self, suite: Path, deadline: float) -> Existing:
        """Run the user's own tests, confined, and return what they do in this file."""
        return run_suite(self.target, suite, deadline)


def support_files(written: Sequence[Written], out: Path) -> dict[str, str]:
    """Return the `conftest.py` for the tests in `out`."""
    roots = [file.support["root"] for file in written if "root" in file.support]
    return {"conftest.py": conftest(roots, out)} if roots else {}
