"""The parent's side of running tests: a child that is replaced when it dies."""

import signal
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace

from a3c_cov.backends.python.child import last_run
from a3c_cov.backends.python.child.hunt.inputs import Inputs
from a3c_cov.backends.python.child.session import ChildSession, ProcessState
from a3c_cov.backends.python.child.timeouts import LARGE
from a3c_cov.backends.python.child.traces import inflated
from a3c_cov.backends.python.host import Connection, Target
from a3c_cov.errors import A3cError, InputError
from a3c_cov.model.goals import goal_of
from a3c_cov.model.program import Goal
from a3c_cov.model.trace import Batch, BatchResult, Status, Trace
from a3c_cov.model.values import Test, function_at
from a3c_cov.sandbox.child import ChildLostError

#: Wall seconds without an answer. The child stops nearly every hang by itself, and much sooner.
ANSWER_SECONDS = 20.0
#: Seconds for an import that has worked once already.
RELOAD_SECONDS = 120.0
#: The work that a restart counts as.
RESTART_STEPS = 200_000
#: Tests that ended their child are run once more, to learn how far they got: so many for each
#: function, and for so many wall seconds each.
MAX_LAST_RUNS, LAST_RUN_SECONDS = 8, 3.0


class PythonRunner:
    """A `model.backend.Runner`. `connection` is a child that has already loaded the target."""

    def __init__(self, target: Target, connection: Connection | None = None) -> None:
        self._target = target
        self._connection = connection
        self._last_runs: Counter[int] = Counter()
        self._taken: dict[Test, frozenset[Goal]] = {}

    def run_batch(self, batch: Batch) -> BatchResult:
        """Run the variants of a test, and return the best and the novel ones."""
        child, values = self._ready(), list(batch.values)
        try:
            request = batch.base, batch.path, values, batch.goal_path, batch.hunting
            (executed, flat, best, steps), state = child.call(
                ANSWER_SECONDS, ChildSession.run_batch, *request, batch.hurried
            )
        except ChildLostError as error:
            index = min(child.progress, len(values) - 1)
            fault = self._fault(error, batch.variant(index), child.calls)
            result = BatchResult(1, {}, 0)
            if index:  # the traces of the earlier variants died with the child
                result = self.run_batch(replace(batch, values=values[:index]))
            traces = {**result.traces, index: fault}
            return BatchResult(index + 1, traces, result.best, result.steps + RESTART_STEPS)
        self._note(state)
        return BatchResult(executed, {i: inflated(flat[i]) for i in sorted(flat)}, best, steps)

    def trace(self, tests: Sequence[Test]) -> list[Trace]:
        """Run each test and return every trace."""
        traces: list[Trace] = []
        while rest := list(tests[len(traces) :]):
            child = self._ready()
            try:
                flat, state = child.call(ANSWER_SECONDS, ChildSession.trace, rest)
                self._note(state)
                traces += map(inflated, flat)
            except ChildLostError as error:
                index = min(child.progress, len(rest) - 1)
                fault = self._fault(error, rest[index], child.calls)
                traces += [*self.trace(rest[:index]), fault]
        return traces

    def forget(self) -> None:
        """Treat everything as novel again."""
        try:
            if self._connection is not None:
                self._connection.call(ANSWER_SECONDS, ChildSession.forget)
        except ChildLostError:
            self.close()

    def close(self) -> None:
        """End the child."""
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _ready(self) -> Connection:
        if self._connection is None:
            self._connection = self._target.host.connect()
            try:
                self._connection.call(RELOAD_SECONDS, ChildSession.load, self._target.info, True)
            except (ChildLostError, InputError) as error:
                self.close()
                path = self._target.module.path
                raise InputError(f"{path}: a second import failed: {error}") from None
        return self._connection

    def _note(self, state: ProcessState) -> None:
        needs_restart, outside = state
        self._target.outside.update(outside)
        if needs_restart:
            self.close()

    def _fault(self, error: ChildLostError, test: Test, calls: int) -> Trace:
        self.close()
        if error.status in (None, -signal.SIGVTALRM):
            status, detail = Status.HANG, "does not finish, and cannot be interrupted"
        elif error.status is not None and error.status >= 0:
            status, detail = Status.EXIT, f"the interpreter {error}"
        else:
            status, detail = Status.CRASH, f"the interpreter was {error}"
        calls = min(max(calls, 1), len(test))
        function = function_at(test, calls - 1)
        if test not in self._taken and self._last_runs[function] < MAX_LAST_RUNS:
            self._last_runs[function] += 1
            self._taken[test] = self._goals_before_death(test)
        cause = f"{detail}@{self._target.module.functions[function].name}"
        info = self._target.info
        made = [(info.functions[index].signature or 0, value) for index, value in test[:calls]]
        if status is Status.HANG and Inputs(info.table, made).largest >= LARGE:
            cause = ""  # such as one product of enormous numbers
        return Trace(status, calls, self._taken.get(test, frozenset()), detail=detail, cause=cause)

    def _goals_before_death(self, test: Test) -> frozenset[Goal]:
        """The probes' log died with the child, so run the test in one that writes it through."""
        module = self._target.module
        with closing(self), (path := self._ready().folder / ".goals").open("w+b") as file:
            file.truncate(goal_of(len(module.sites), True))
            with suppress(ChildLostError, A3cError):
                self._ready().call(LAST_RUN_SECONDS, last_run.run, test, str(path))
            taken = file.read()
        return frozenset(goal for goals in module.goals for goal in goals if taken[goal])
