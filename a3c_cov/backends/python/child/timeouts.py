"""What to make of a run that did not finish within the search's short limits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ....model.goals import site_of
from ....model.program import SiteKind
from ....model.trace import Status
from ....model.values import Test, function_at
from .execute import Executor
from .probes import ROUND, TICK
from .recording import UNFINISHED, Execution

#: For each function: second tries that may fail, and those that may be spent on suspicion alone.
MAX_FAILURES, MAX_SUSPICIONS = 2, 4
#: The same while tests are shrunk.
MAX_TRACE_FAILURES = 6
#: With a number this large among its inputs, a loop that is getting somewhere may well be long.
LARGE = 1000


class HangConfirmer:
    """Gives some runs a second, longer try. Only one that fails it too keeps its cause."""

    def __init__(self, executor: Executor, kinds: Sequence[int]) -> None:
        self._executor = executor
        self._kinds = kinds
        self._failures: Counter[int] = Counter()
        self._suspicions: Counter[int] = Counter()
        self._tried: set[Test] = set()

    def in_search(self, test: Test, run: Execution, novel: bool, hurried: bool) -> Execution:
        """Return the run to report. `novel` says that it has covered something new."""
        if hurried:  # a second try that fails takes as long as hundreds of runs
            return self._confirmed(test, run, again=False)
        function = function_at(test, run.calls - 1)
        if not novel and not self._failures[function] and not self._is_excused(test, run):
            self._suspicions[function] += 1
            novel = self._suspicions[function] <= MAX_SUSPICIONS
        return self._confirmed(test, run, novel and self._failures[function] < MAX_FAILURES)

    def in_trace(self, test: Test, run: Execution) -> Execution:
        """Return the run to report when a test is asked for by itself."""
        failures = self._failures[function_at(test, run.calls - 1)]
        return self._confirmed(test, run, failures < MAX_TRACE_FAILURES)

    def _confirmed(self, test: Test, run: Execution, again: bool) -> Execution:
        if (again or test in self._tried) and not self._executor.needs_restart:
            run = self._executor.run(test, extended=True)
            finished = not is_unfinished(run)
            if not finished and test not in self._tried:
                self._failures[function_at(test, run.calls - 1)] += 1
            self._tried.add(test)
            if finished and not _holds_large(test[0][1]) and len(test) == 1:
                self._executor.allow(function_at(test, 0), run)
            if finished or not self._is_excused(test, run):
                return run
        run.cause = ""
        return run

    def _is_excused(self, test: Test, run: Execution) -> bool:
        if not _holds_large([arguments for _, arguments in test]):
            return False
        # With no last goals, it ran out of time in a library.
        return not run.last_goals or any(self._advances(goal, run) for goal in run.last_goals)

    def _advances(self, goal: int, run: Execution) -> bool:
        if goal < 0:
            return goal == ROUND and TICK not in run.last_goals
        kind = self._kinds[site_of(goal)]
        if SiteKind.LT <= kind <= SiteKind.GE:
            seen = [(id(left), id(right)) for each, left, right in run.log if each == goal]
            return len(set(seen)) > 2
        return kind == SiteKind.LOOP and TICK not in run.last_goals


def is_unfinished(run: Execution) -> bool:
    """Tell whether a run was stopped for taking too long."""
    return run.status == Status.HANG and run.cause.startswith(UNFINISHED)


def _holds_large(value: object) -> bool:
    if isinstance(value, (tuple, list)):
        return any(map(_holds_large, value))
    if isinstance(value, str):
        return sum(map(str.isdigit, value)) >= len(str(LARGE))
    return isinstance(value, (int, float)) and not abs(value) < LARGE
