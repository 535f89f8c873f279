"""Decides when a stalled objective is handed to the solver, and for how long.

While the search goes on, the solver gets a share of the work that brought no gain. Once nothing
else is left, it goes on until it has stalled itself. A policy that is a `SolverAdvisor` may give it
an objective sooner.
"""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import NamedTuple, Protocol, runtime_checkable

from a3c_cov.model.backend import Runner
from a3c_cov.model.trace import Status
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.concolic import ROUNDS, Attempts, SolverTools
from a3c_cov.search.hazards import HazardObjective
from a3c_cov.search.objectives import Objective, ObjectiveKind

#: A function has stalled after this much work without a gain, or so many executions of a limit.
_STALLED_US, _STALLED_EXECS, _STALLED_FRACTION = 60_000, 200, 0.25
#: The solver's work for each unit of stalled work: after a gain of its own, and at the least.
_SHARE, _LEAST_SHARE = 0.6, 0.1
#: Under a limit of executions, its work for each stalled one.
_WORK_PER_EXEC_US = 1000
#: The work of starting its processes, which has to be earned first.
_START_US = 300_000
#: It has stalled after this much counted work without a gain: for one objective, and at most.
_PATIENCE_US, _MAX_PATIENCE_US = 1_500_000, 8_000_000
#: It takes no step this close to the deadline, and is not started so close to it.
_MIN_LEFT_S, _MIN_LEFT_TO_START_S = 0.5, 1.0
#: It is given up for the file after this many errors in a row.
_MAX_ERRORS = 4
#: An advisor is asked each time that a function has had so many more batches without a gain.
_ADVICE_BATCHES = 8
#: The work that advised rounds may take, for each execution of a function's limit and at most.
_ADVISED_PER_EXEC_US, _MAX_ADVISED_US = 8_000, 1_000_000


class SolverRecord(NamedTuple):
    """How the solver has fared at one objective, and in its file."""

    rounds: int
    is_hard: bool
    #: Steps that gained, and advised rounds that did not.
    file_gains: int
    file_failures: int


@runtime_checkable
class SolverAdvisor(Protocol):
    """A policy that judges when the solver is worth its cost."""

    def solver_benefit(
        self, campaign: Campaign, objective: Objective, record: SolverRecord
    ) -> float:
        """Return a round's expected gain, over that of searching on at the same cost."""


@dataclass(slots=True)
class _Task:
    attempts: Attempts
    steps: Iterator[int]
    #: It adds no coverage, so it gets one round, after the others have had theirs.
    is_minor: bool
    work: float = 0.0
    is_over: bool = False


class SolverStage:
    """The solving of one file, on one worker."""

    def __init__(
        self,
        campaign: Campaign,
        runner: Runner,
        tools: SolverTools,
        rng: Random,
        deadline: Callable[[], float],
    ) -> None:
        self._campaign, self._runner, self._tools = campaign, runner, tools
        self._mutator, self._deadline = campaign.mutator(rng), deadline
        self._tasks: dict[Objective, _Task] = {}
        #: Each function's stalled work or executions, when it was last looked at.
        self._stalled: dict[int, float] = {}
        self._credit = -_START_US if campaign.limits.by_clock else 0.0
        self._work_since_gain, self._errors_in_a_row = 0.0, 0
        self._gains = self._failures = 0
        #: By function: its executions when the advisor was last asked, and the work on its advice.
        self._asked: Counter[int] = Counter()
        self._advised: defaultdict[int, float] = defaultdict(float)
        #: What ended the attempts at an objective.
        self.errors: list[str] = []

    @property
    def has_failed(self) -> bool:
        """Whether it has been given up for the file."""
        return self._errors_in_a_row >= _MAX_ERRORS

    def follow(self, function: int) -> None:
        """After an episode of a function, take the steps that stalled work has earned."""
        used, limit = self._campaign.usage.functions[function], self._campaign.limits.executions
        if limit is None:
            stalled = used.work_since_gain - _STALLED_US
            rate = max(_LEAST_SHARE, _SHARE / (1 + self._work_since_gain / _PATIENCE_US / 2))
        else:
            stalled = used.execs_since_gain - max(_STALLED_EXECS, _STALLED_FRACTION * limit)
            rate = _WORK_PER_EXEC_US
        self._credit += rate * max(0.0, stalled - max(0.0, self._stalled.get(function, 0.0)))
        self._stalled[function] = stalled
        while self._credit > 0 and stalled > 0:
            functions = (
                [f for f, x in self._stalled.items() if x > 0] if limit is None else [function]
            )
            if not self._step(functions, last_round=None):
                self._credit = 0.0

    def consult(self, function: int, advisor: SolverAdvisor) -> None:
        """After an episode of a function, give a round to each objective that is worth one."""
        campaign, usage = self._campaign, self._campaign.usage
        used, limit = usage.functions[function], campaign.limits.executions
        waited = min(used.execs_since_gain, used.executions - self._asked[function])
        if waited < _ADVICE_BATCHES * usage.min_batch(function):
            return
        self._asked[function] = used.executions
        # By the clock, advice only spends the solver's share sooner, once it has been started.
        allowance = min(_ADVISED_PER_EXEC_US * limit, _MAX_ADVISED_US) if limit else math.inf
        if not limit and not (self._tasks and self._credit > -_START_US):
            return
        for objective in list(self._open([function])):
            if self._advised[function] > allowance or not (usage.left(function) and self._may_go()):
                return
            if not objective.tries or _is_minor(objective) or objective.is_met(campaign.archive):
                continue
            if advisor.solver_benefit(campaign, objective, self.record(objective)) > 1:
                credit = self._credit
                self._advised[function] += self.take_round(objective)[1]
                if not limit:
                    return
                self._credit = credit

    def record(self, objective: Objective) -> SolverRecord:
        """Return how the solver has fared so far."""
        task = self._tasks.get(objective)
        own = (task.attempts.round, task.attempts.is_hard) if task else (0, False)
        return SolverRecord(*own, self._gains, self._failures)

    def take_round(self, objective: Objective) -> tuple[bool, float]:
        """Work at an objective until it gains or a round ends. Return which, and the work."""
        task = self._task(objective)
        attempts, before = task.attempts, (task.attempts.round, task.attempts.gains)
        work = task.work
        while (attempts.round, attempts.gains) == before and not task.is_over and self._may_go():
            self._take_step(task)
        self._failures += attempts.gains == before[1]
        return attempts.gains > before[1], task.work - work

    def finish(self) -> None:
        """Take the steps that are left when the search has none, until one opens new objectives."""
        scheduler, functions = self._campaign.scheduler, self._campaign.functions
        self._work_since_gain = 0.0
        while scheduler.done() and self._step(functions, ROUNDS):
            hard = sum(self._task(each).attempts.is_hard for each in self._open(functions))
            if self._work_since_gain > min(_PATIENCE_US * max(1, hard) ** 0.7, _MAX_PATIENCE_US):
                return

    def _open(self, functions: list[int]) -> Iterator[Objective]:
        campaign = self._campaign
        for function in functions:
            if campaign.usage.left(function) > 0:
                hazards = campaign.hunt.hazards.open(function)
                for objective in (*campaign.scheduler.agendas[function].objectives, *hazards):
                    if _can_help(objective) and not objective.is_met(campaign.archive):
                        yield objective

    def _step(self, functions: list[int], last_round: int | None) -> bool:
        """Take a step for the objective that has had the least work, if there is one."""
        if not self._may_go():
            return False
        tasks = (self._task(objective) for objective in self._open(functions))
        due = (t for t in tasks if not t.is_over and t.attempts.round < (last_round or math.inf))
        if (task := min(due, key=lambda each: each.work, default=None)) is None:
            return False
        self._take_step(task)
        return True

    def _may_go(self) -> bool:
        needed = _MIN_LEFT_S if self._tasks else _MIN_LEFT_TO_START_S
        return not self.has_failed and self._deadline() - time.monotonic() >= needed

    def _take_step(self, task: _Task) -> None:
        campaign, began = self._campaign, time.perf_counter()
        gains, work = task.attempts.gains, _START_US
        try:
            work, self._errors_in_a_row = next(task.steps), 0
        except Exception as error:  # whatever is odd about one function, the search goes on
            task.is_over, self._errors_in_a_row = True, self._errors_in_a_row + 1
            self.errors.append(str(error) or type(error).__name__)
        seconds = time.perf_counter() - began
        spent = seconds * 1e6 if campaign.limits.by_clock else work
        task.work += spent
        task.is_over |= task.is_minor and task.attempts.round > 0
        if task.attempts.gains > gains:
            self._work_since_gain, self._gains = 0.0, self._gains + 1
        else:
            self._credit -= spent
            self._work_since_gain += max(work, spent)  # a run that waits counts for little
            campaign.usage.seconds_since_gain += seconds

    def _task(self, objective: Objective) -> _Task:
        if objective not in self._tasks:
            parts = self._campaign, self._runner, self._tools, self._mutator, self._deadline
            attempts = Attempts(objective, *parts)
            is_minor = _is_minor(objective)
            self._tasks[objective] = _Task(
                attempts, attempts.steps(), is_minor, _START_US * is_minor
            )
        return self._tasks[objective]


def _is_minor(objective: Objective) -> bool:
    return isinstance(objective, HazardObjective) or objective.kind is ObjectiveKind.FAULT_FREE


def _can_help(objective: Objective) -> bool:
    """It needs a hazard that a number decides. Of unclean tests, it mends those that overflow."""
    if isinstance(objective, HazardObjective) and objective.start:
        nearest = objective.start.trace.comparison(objective.goal_path[0])
        return nearest is not None and nearest[1] is not None
    if objective.kind is ObjectiveKind.FAULT_FREE and objective.start:
        return objective.start.trace.status in (Status.TOLERATED_UB, Status.UNDEFINED)
    return objective.kind in (ObjectiveKind.BRANCH, ObjectiveKind.MCDC_PAIR)
