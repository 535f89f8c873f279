"""From cases to a test file that has been seen to pass."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from a3c_cov.backends.python.child.boundary.places import Places
from a3c_cov.backends.python.child.hunt.promises import REMARKS
from a3c_cov.backends.python.child.writing import observe, runs
from a3c_cov.backends.python.child.writing import verify as final_run
from a3c_cov.backends.python.child.writing.runs import ObservedRun
from a3c_cov.backends.python.host import Connection, Target
from a3c_cov.backends.python.support.project_run import NotRunError
from a3c_cov.backends.python.writing import batch_rpc
from a3c_cov.backends.python.writing.body import FunctionBody
from a3c_cov.backends.python.writing.document import document, statements
from a3c_cov.backends.python.writing.grouping import Row, grouped, is_accident
from a3c_cov.backends.python.writing.identifiers import Names
from a3c_cov.backends.python.writing.measured import add_counts
from a3c_cov.emit.text import listed
from a3c_cov.emit.verify import FailedTest, verify
from a3c_cov.errors import InputError
from a3c_cov.model import observations
from a3c_cov.model.backend import Case, EmittedSuite
from a3c_cov.model.trace import Status, Trace
from a3c_cov.model.values import tested_function
from a3c_cov.sandbox.child import ChildLostError

_IMPORT = rb"\b(import|from) ([\w.]{1,80}, ){0,80}(%s)\b"
_MATHS = re.compile(_IMPORT % b"c?math|numpy|scipy|statistics")

#: If a larger share of the tests fails under pytest's stand-in, that may be to blame.
_MAX_STAND_IN_FAILURES = 0.25
_NO_PYTEST = "there was no time to start pytest, so a stand-in for it ran the tests"

#: Runs a file, given by name and text, with the user's settings. See `project_run.failures`.
ProjectRun = Callable[[str, str], Mapping[str, str]]


class FileDraft:
    """One file's tests on their way to being written."""

    def __init__(
        self, target: Target, cases: Sequence[Case], name: str, project_run: ProjectRun | None
    ) -> None:
        self._project_run = project_run
        self._target = target
        self._cases = cases
        self._name = name
        source = Path(target.info.location.path).read_bytes()
        self._inexact = bool(_MATHS.search(source))
        self._needs: set[tuple[str, str]] = set()
        self._places = Places(target.info.places)
        self._observations: dict[int, ObservedRun] = {}
        self._rows: dict[int, Row] = {}
        self._expected: dict[int, str] = {}
        self._written = EmittedSuite()

    def finish(self, deadline: float, is_brief: bool = False) -> EmittedSuite:
        """Observe the tests, and return a file of those that pass.

        If it `is_brief`, pytest is started only if its stand-in cannot run the file.
        """
        has_pytest = "pytest" in self._target.info.tools
        with ThreadPoolExecutor(1) as pool:
            # The first child for pytest starts while the tests are observed.
            ready = [pool.submit(self._verifier, is_brief)]

            def run() -> Mapping[int, FailedTest] | None:
                nonlocal is_brief
                if is_brief:
                    verifier = ready.pop().result() if ready else self._verifier(True)
                    with suppress(InputError, ChildLostError):
                        failures = self._run(verifier, "pytest's stand-in")
                        if len(failures or ()) <= _MAX_STAND_IN_FAILURES * len(self._rows):
                            self._written.notes += [_NO_PYTEST] * (not failures and has_pytest)
                            return failures
                    is_brief = False
                return self._run(ready.pop().result() if ready else self._verifier(False), "pytest")

            try:
                self._observe(deadline, is_brief)
                verify(self._rows, run, self._written.dropped)
            except (InputError, ChildLostError) as error:
                reason = f"the module could not be imported again: {error}"
                for index in range(len(self._cases)):
                    self._written.dropped.setdefault(index, reason)
            finally:
                if ready and ready[0].exception() is None:
                    ready[0].result().close()
        return self._written

    def _verifier(self, is_brief: bool) -> Connection:
        # Another hash seed takes another interpreter. The observers have tried two already.
        child = self._target.host.connect({} if is_brief else {"PYTHONHASHSEED": "2"})
        child.call(batch_rpc.LOAD_SECONDS, final_run.prepare, self._target.info, not is_brief)
        return child

    def _observe(self, deadline: float, is_brief: bool) -> None:
        tests = [case.test for case in self._cases]
        request = observe.observe_briefly if is_brief else observe.observe_repeated
        seen = batch_rpc.observed_twice(self._target, request, tests, deadline)
        for index, (first, variants) in enumerate(seen):
            self._needs |= {x for _, run in variants for x in run.needs if x[0] != runs.REDIRECT}
            if reason := self._add_row(index, first):
                self._written.dropped[index] = reason

    def _add_row(self, index: int, observation: ObservedRun) -> str:
        """Make a row of an observation, or return the reason why it cannot be written."""
        case = self._cases[index]
        if observation.fault:
            return self._note_fault(index, *observation.fault)
        if observation.flaky is not None:
            return f"how it ends depends on {observation.flaky}"
        raised = runs.ERROR in observation.facts
        try:
            body = FunctionBody(observation, is_accident(case) and raised, self._inexact)
            if remark := REMARKS.get(case.trace.cause.partition("@")[0]):
                body.lines.insert(0, f"# Possible bug: {remark}.")
            lines = statements(Names(self._target.info), body)
            ast.parse("\n".join(lines))
        except (SyntaxError, RecursionError, ValueError):
            return "its values cannot be written as source"
        if any(map(self._places.are_in, lines)):
            return "it would name a folder of this machine"
        if not body.asserts:
            return f"its result depends on {' and '.join(sorted(body.reasons))}"
        self._observations[index] = observation
        self._needs |= observation.needs
        self._rows[index] = Row(index, case, body)
        self._expected[index] = "; ".join(x for x in lines if x[0] != "#")
        return ""

    def _note_fault(self, index: int, status: int, detail: str, cause: str) -> str:
        if cause:
            calls = len(self._cases[index].test)
            self._written.faults[index] = Trace(Status(status), calls, detail=detail, cause=cause)
        return detail or "it ends in a fault"

    def _weaken(self, index: int) -> bool:
        weaker = self._observations[index].relax(observations.RUNNER)
        return weaker != self._observations[index] and not self._add_row(index, weaker)

    def _run(self, verifier: Connection, runner: str) -> Mapping[int, FailedTest] | None:
        """Run the file as it stands, and return the failures. If it passes, it is final."""
        with verifier:
            groups = grouped(self._target.module, list(self._rows.values()))
            text = document(self._target.info, groups, self._needs)
            names = {row.index: group.name_of(row) for group in groups for row in group.rows}
            try:
                timeout = batch_rpc.LOAD_SECONDS + batch_rpc.ITEM_SECONDS * len(names)
                report = verifier.call(timeout, final_run.run, self._name, text)
            except ChildLostError as error:
                if not verifier.progress:
                    raise
                index = list(names)[verifier.progress - 1]
                return {index: FailedTest(self._note_fault(index, *batch_rpc.fault_of(error)))}
        if report.problem or not report.outcomes:
            raise InputError(report.problem or "pytest ran no test")
        failures = {
            index: FailedTest(f"it fails under {runner}: {problem}", partial(self._weaken, index))
            for index, name in names.items()
            if (problem := report.outcomes.get(name, "it was not run"))
        }
        if failures := failures or self._project_failures(text, names):
            return failures
        self._accept(text, names, report)
        return None

    def _project_failures(self, text: str, names: dict[int, str]) -> dict[int, FailedTest]:
        try:
            failed = self._project_run(self._name, text) if self._project_run else {}
        except NotRunError as error:
            failed = {}
            note = f"the tests were not checked with your pytest settings: {error}"
            self._written.notes.append(note)
        errors = {index: failed[name] for index, name in names.items() if name in failed}
        if failed and not errors:  # the import
            errors = dict.fromkeys(names, min(failed.values()))
        reason = "it fails with your pytest settings or conftest.py"
        return {index: FailedTest(f"{reason}: {error}") for index, error in errors.items()}

    def _accept(self, text: str, names: dict[int, str], report: final_run.RunReport) -> None:
        written, module = self._written, self._target.module
        written.files, written.names, written.inputs = {self._name: text}, names, report.inputs
        written.expected = {index: self._expected[index] for index in self._rows}
        if report.counts:
            add_counts(written, module, report.counts)
        weakened: dict[str, dict[str, None]] = defaultdict(dict)
        for row in self._rows.values():
            for reason in sorted(row.body.reasons):
                weakened[reason][module.functions[tested_function(row.case.test)].name] = None
        written.notes += [
            f"assertions on {listed([*functions])} are weakened, since values depend on {reason}"
            for reason, functions in weakened.items()
        ]
