"""The solver as an operator: follow a test's path, solve for another outcome, and run the answer.

Where the path rules the outcome out, it turns the run at an earlier branch, the latest first, or
tries longer inputs.
"""

import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

from a3c_cov.analysis.solving.query import Answer, Query, Verdict
from a3c_cov.model.backend import Runner
from a3c_cov.model.goals import opposite
from a3c_cov.model.symbolic import PathFollower, Role, SymbolicPath, Unknown
from a3c_cov.model.trace import Batch, Status
from a3c_cov.model.values import Test
from a3c_cov.search.archive import Entry
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.hazards import HazardObjective
from a3c_cov.search.objectives import Objective
from a3c_cov.search.operators.mutator import InputMutator
from a3c_cov.search.unknowns import assigned, leaves_of, resized

#: The rounds that an objective gets when the search has ended.
ROUNDS = 6
#: The work of one query, in microseconds: at first, and at most. It grows when the solver gives up.
_FIRST_WORK_US, _MAX_WORK_US, _GROWTH = 300_000, 10_000_000, 3
#: The queries of the first round, and how many more each later one has.
_FIRST_QUERIES, _MORE_QUERIES = 3, 3
#: How many of a site's evaluations in one run are tried.
_MAX_TARGETS = 3
#: Z3 counts its work. The clock, at this many times the estimate, is only a last resort.
_CLOCK_FACTOR = 40
_RUN_WORK_US = 500


@dataclass(frozen=True)
class SolverTools:
    """What reaches outside this process."""

    #: Gives the same one each time, and may start it on first use.
    follower: Callable[[], PathFollower]
    #: Gives the solver's answer.
    ask: Callable[[Query], Answer]


class Attempts:
    """The attempts at one objective, in rounds that each start from one test."""

    def __init__(
        self,
        objective: Objective,
        campaign: Campaign,
        runner: Runner,
        tools: SolverTools,
        mutator: InputMutator,
        deadline: Callable[[], float],
    ) -> None:
        self._objective, self._campaign, self._runner = objective, campaign, runner
        self._tools, self._mutator, self._deadline = tools, mutator, deadline
        self._is_hazard = isinstance(objective, HazardObjective)
        self.round = 0
        #: Runs that covered something new.
        self.gains = 0
        self._work, self._queries = _FIRST_WORK_US, 0
        #: Of the current round: whether the solver gave up, and the unknowns that bore on a target.
        self._gave_up, self._involved = False, set[Unknown]()

    @property
    def is_hard(self) -> bool:
        """Whether the solver has given up on a query, so that more work may help."""
        return self._gave_up or self._work > _FIRST_WORK_US

    def steps(self) -> Iterator[int]:
        """Take one step at a time without end, and yield the counted work of each."""
        objective, archive = self._objective, self._campaign.archive
        start = objective.start or archive.closest.get(objective.goal_path[-1])
        while True:
            self._queries = _FIRST_QUERIES + _MORE_QUERIES * min(self.round, ROUNDS)
            self._gave_up, self._involved = False, set()
            if start:
                yield from self._explore(start, 0)
            start = self._next_start(start)
            self.round += 1
            yield _RUN_WORK_US

    def _next_start(self, last: Entry | None) -> Entry | None:
        objective, mutator = self._objective, self._mutator
        if self._gave_up:
            self._work = min(_GROWTH * self._work, _MAX_WORK_US)
        if last and self.round % 3 != 2:
            kind = self._campaign.module.test_type
            test = resized(kind, last.test, self._involved, mutator.generator, not self._gave_up)
            entry = last if test == last.test else self._run(test)
            if entry and self._reaches(entry) and (entry is not last or self._gave_up):
                return entry
        return objective.starting_point(self._campaign.archive, mutator.rng)

    def _reaches(self, entry: Entry) -> bool:
        goal, trace = self._objective.goal_path[0], entry.trace
        return bool(trace.comparison(goal)) or not trace.covered.isdisjoint((goal, opposite(goal)))

    def _explore(self, entry: Entry, first: int) -> Generator[int, None, None]:
        """Try a test's targets, then its branches from the step `first` on, and their answers."""
        module = self._campaign.module
        leaves = leaves_of(module.test_type, entry.test)
        if not leaves or entry.trace.status is Status.HANG:
            return
        goal_path, follower = self._objective.goal_path, self._tools.follower()
        path = follower.follow(entry.test, entry.trace, leaves, goal_path, self._deadline())
        yield path.work
        for step in _steps_to_try(path, len(path.steps) if self._is_hazard else first):
            if self._queries <= 0 or self._gave_up:
                return
            self._queries, by_clock = self._queries - 1, self._campaign.limits.by_clock
            seconds = min(self._work / 1e6 * _CLOCK_FACTOR, self._deadline() - time.monotonic())
            query = Query(
                module.language, path, step, leaves, self._work, seconds, self.round, by_clock
            )
            answer = self._tools.ask(query)
            if is_target := path.steps[step].role is Role.TARGET:
                self._involved |= answer.involved
            self._gave_up = answer.verdict is Verdict.GAVE_UP
            test = assigned(entry.test, leaves, answer.values)
            result = self._run(test) if test != entry.test else None
            yield answer.work + _RUN_WORK_US
            if result and (self._reaches(result) or is_target):
                yield from self._explore(result, len(path.steps) if is_target else step + 1)

    def _run(self, test: Test) -> Entry | None:
        campaign, function = self._campaign, self._objective.function
        if not campaign.usage.reserve(function, 1):
            return None
        batch = Batch(test, (), [test], self._objective.goal_path, self._is_hazard)
        entry = Entry.of(campaign.module, test, self._runner.run_batch(batch).traces[0])
        novelty = campaign.record(entry)
        is_met = self._objective.is_met(campaign.archive)
        self.gains += bool(is_met or novelty.goals or novelty.vectors)
        return entry


def _steps_to_try(path: SymbolicPath, first: int) -> list[int]:
    steps = list(enumerate(path.steps))
    targets = [at for at, step in steps if step.role is Role.TARGET and step.is_symbolic]
    most = max((path.steps[at].progress for at in targets), default=0)
    best = [at for at in targets if path.steps[at].progress == most]
    # The last evaluation has the most inputs behind it, and the first has the fewest conditions.
    chosen = list(dict.fromkeys([*best[-1:], *best[:1], *reversed(best)]))[:_MAX_TARGETS]
    return [*chosen, *(at for at, step in reversed(steps[first:]) if step.role is Role.BRANCH)]
