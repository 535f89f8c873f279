"""Run batches, and report only the runs that are novel."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Collection, Sequence

from ....model.goals import Goal
from ....model.mcdc import Vector
from ....model.trace import Comparison, Hint, Severity, Status
from ....model.types import Value
from ....model.values import Path, Test, function_at
from .canaries import Canaries
from .comparisons import measure, relevant_goals
from .distance import FAR, operand
from .dynamic_seeding import HintCollector
from .execute import Executor
from .hunt.checker import PropertyChecker
from .hunt.hazards import HazardMeter
from .hunt.inputs import Doubt
from .path_coverage import SiteLayout
from .recording import STEPS, Execution
from .timeouts import HangConfirmer, is_unfinished
from .traces import FlatResult, FlatTrace

#: A batch ends early after this many steps, or this many runs that did not finish.
MAX_STEPS = 200_000
MAX_HANGS = 2
#: The backstop for work that passes no probes.
MAX_SECONDS = 1.0

# Plain integers, since enums are slow and these are read at every run.
_SEVERITIES = [int(status.severity) for status in Status]
_FAULT, _HANG = int(Severity.FAULT), int(Status.HANG)
_clock = time.monotonic


class BatchRunner:
    """The child's side of a `model.backend.Runner`."""

    def __init__(
        self,
        executor: Executor,
        layout: SiteLayout,
        collector: HintCollector,
        progress: memoryview,
        hazards: HazardMeter,
        checker: PropertyChecker,
    ) -> None:
        self._executor = executor
        self._layout = layout
        self._collector = collector
        self._hazards, self._checker = hazards, checker
        #: Shared with the parent, which learns from it which run ended this process.
        self._progress = progress
        self._hangs = HangConfirmer(executor, layout.kinds)
        self._canaries = Canaries(executor)
        self._runs: Counter[int] = Counter()
        self.forget()

    def forget(self) -> None:
        """Treat everything as novel again."""
        #: By severity: the goals and vectors seen at that severity or a better one.
        self._seen: list[set[Goal | Vector]] = [set() for _ in range(Severity.FAULT + 1)]
        self._unfaked: set[Goal] = set()
        self._failed_at: set[int] = set()
        self._closest: dict[int, float] = {}
        self._states: set[tuple[int, int]] = set()
        #: The greatest confidence so far in each cause.
        self._causes: dict[str, float] = {}
        self._hints: set[tuple[int, Hint]] = set()
        self._runs.clear()

    def trace(self, tests: Sequence[Test]) -> list[FlatTrace]:
        """Return the trace of each test, stopping early if that is slow or needs a restart."""
        traces = []
        self._hazards.switch(False)
        deadline = _clock() + MAX_SECONDS
        for index, test in enumerate(tests):
            self._progress[0] = index
            run = self._executor.run(test)
            if is_unfinished(run):
                run = self._hangs.in_trace(test, run)
            self._checker.check(test, run)
            traces.append(self._report(run, relevant_goals(run)))
            if self._executor.needs_restart or _clock() > deadline:
                break
        return traces

    def run(
        self,
        base: Value,
        path: Path,
        values: list[Value],
        goal_path: tuple[Goal, ...],
        hunting: bool,
        hurried: bool = False,
    ) -> FlatResult:
        """Run the variants of a test, and return the best and the novel ones."""
        frames = []
        for place in path:
            frames.append((base[:place], base[place + 1 :]))
            base = base[place]
        frames.reverse()
        executor, progress = self._executor, self._progress
        traces: dict[int, FlatTrace] = {}
        best: tuple[tuple[float, ...], int, Execution] = ((math.inf,), 0, Execution())
        steps = hangs = 0
        self._hazards.switch(hunting)
        deadline = _clock() + MAX_SECONDS
        for index, test in enumerate(values):
            for before, after in frames:
                test = (*before, test, *after)
            progress[0] = index
            if hunting:
                self._hazards.take()  # what checks and hints have run since
            run = executor.run(test)
            if run.status >= _HANG:
                hangs += 1
                steps += STEPS
                if is_unfinished(run):
                    novel = not run.coverage.covered <= self._seen[1]
                    run = self._hangs.in_search(test, run, novel, hurried)
            if hunting:
                self._measure_hazards(test, run)
            if hunting or run.coverage.severity > _FAULT:  # or its path is new
                self._checker.check(test, run)
            steps += run.steps
            severity = _SEVERITIES[run.status]
            missed = run.coverage.missed
            taken, target = 0, None
            for goal in goal_path:
                if goal not in run.coverage.covered:
                    target = goal
                    break
                taken += 1
            wanted = missed - self._seen[0]
            measured = self._measure(run, wanted | {target} if target in missed else wanted)
            nearest = (
                measured.get(target) or run.hazards.get(target) if target is not None else None
            )
            score = (-taken, nearest[0] if nearest else math.inf, severity)
            if score < best[0]:
                best = (score, index, run)
            if (trace := self._if_novel(test, run, severity, measured, hurried)) is not None:
                traces[index] = trace
            reached = (goal_path and target is None and not severity) or (hunting and not score[1])
            if reached or hangs >= MAX_HANGS or steps > MAX_STEPS or executor.needs_restart:
                break
            if _clock() > deadline:
                break
        self._canaries.check(index + 1)
        if best[1] not in traces:
            traces[best[1]] = self._report(best[2], best[2].coverage.missed)
        return index + 1, traces, best[1], steps

    def _measure_hazards(self, test: Test, run: Execution) -> None:
        """Keep them only for a run whose faults could be findings."""
        if hazards := self._hazards.take():
            triage, calls = self._executor.triage, test[: run.calls]
            if not run.faked and triage.trust(calls, triage.inputs(calls), Doubt.MADE_UP) > 0.5:
                run.hazards = hazards

    def _if_novel(
        self,
        test: Test,
        run: Execution,
        severity: int,
        measured: dict[Goal, Comparison],
        hurried: bool,
    ) -> FlatTrace | None:
        """Return the run's trace if it is novel."""
        coverage = run.coverage
        novel = fresh = closer = False
        if not (severity or run.faked or coverage.covered <= self._unfaked):
            novel = True
            self._unfaked |= coverage.covered
        if run.status == Status.RETURNED and severity < coverage.severity:
            self._canaries.add(test)
        if run.line and run.line not in self._failed_at:  # code without branches has got further
            fresh = True
            self._failed_at.add(run.line)
        if severity < coverage.severity:
            coverage.severity = severity
            if not (
                coverage.covered <= self._seen[severity]
                and coverage.vectors <= self._seen[severity]
            ):
                novel = True
                for seen in self._seen[severity:]:
                    seen.update(coverage.covered, coverage.vectors)
            if severity < _FAULT:
                counts = coverage.counts.items()
                states = {(goal, _bucket(count)) for goal, count in counts if count > 1}
                fresh = fresh or not states <= self._states
                self._states |= states
        if severity < _FAULT:
            for goal, comparison in measured.items():
                if comparison[0] < self._closest.get(goal, math.inf) and goal not in self._seen[0]:
                    self._closest[goal] = comparison[0]
                    closer = True
        for goal, comparison in run.hazards.items():
            if comparison[0] < self._closest.get(goal, math.inf):
                self._closest[goal] = comparison[0]
                closer = True
        if run.is_finding and run.confidence > self._causes.get(run.cause, 0.0):
            self._causes[run.cause] = run.confidence
            novel = True
        hints: Sequence[Hint] = ()
        if run.calls and severity < _FAULT:
            function = function_at(test, run.calls - 1)
            self._runs[function] = count = self._runs[function] + 1
            # Much of what a run meets lies in other modules, where no probe shows it to be new.
            is_due = novel or count & (count - 1) == 0 or count & 255 == 0
            if is_due and not (hurried and self._collector.can_wait(run)):
                found = self._collector.hints(test, run)
                hints = [hint for hint in found if (function, hint) not in self._hints]
                hints = [hint for hint in hints if not self._executor.places.are_in(hint.value)]
                self._hints.update((function, hint) for hint in hints)
        is_novel = novel or fresh or closer or hints
        return self._report(run, coverage.missed, fresh, hints) if is_novel else None

    def _report(
        self,
        run: Execution,
        goals: Collection[int],
        fresh: bool = False,
        hints: Sequence[Hint] = (),
    ) -> FlatTrace:
        """Return the trace of a run, with comparisons for `goals`."""
        coverage = run.coverage
        comparisons = {
            goal: (gap, operand(left), operand(right))
            for goal, (gap, left, right) in self._measure(run, goals).items()
        }
        detail = self._executor.describe(run)
        seen = (coverage.covered, comparisons, frozenset(coverage.vectors), fresh, run.steps)
        return (
            int(run.status),
            run.calls,
            *seen,
            tuple((kind, value) for kind, value in hints),
            detail,
            run.cause if run.is_finding else "",
            run.faked,
            run.confidence if run.is_finding else 1.0,
            run.flaw if run.is_finding else "",
            run.hazards,
            tuple(self._executor.failure(run) or ()),
        )

    def _measure(self, run: Execution, goals: Collection[Goal]) -> dict[Goal, Comparison]:
        """Measure distances, but none to a path of this machine, which must not become an input."""
        measured, names = measure(self._layout, run, goals), self._executor.places.are_in
        for goal, (_, left, right) in measured.items():
            if names(left, 1) or names(right, 1):
                measured[goal] = (FAR, None, None)
        return measured


def _bucket(count: int) -> int:
    return count if count < 5 else min(count.bit_length(), 7) + 2
