"""Decides which function is searched next, and which of its objectives are due."""

import heapq
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from a3c_cov.search.archive import Archive
from a3c_cov.search.budget import SearchUsage
from a3c_cov.search.objectives import Frontier, Objective, ObjectiveKind
from a3c_cov.search.proved import ProofStore

#: With `until_stalled`, a function is given up after this much work without a gain. The limit
#: grows with the number of its open objectives.
STAGNATION_LIMIT_US = 400_000
#: Where executions are slow, as in a web framework, that is too few of them. The function then gets
#: this many, or so many times the work.
_MIN_STAGNANT_EXECS, _MAX_SLOWDOWN = 600, 8
#: Episodes in a row that run nothing, after which a function is stuck, and has no new inputs left.
#: A few happen by chance.
_STUCK_EMPTY_EPISODES, _MAX_EMPTY_EPISODES = 8, 24
#: A private function starts this far back in the queue, so that its callers reach it first.
_PRIVATE_DELAY_US = 2000
#: By the clock, so much of a function's first work counts against it even if that gained. The first
#: goals of every function are the cheapest, and a short search should have them all.
_FIRST_WORK_US = 100_000
#: Executions without a gain after which a function is stuck: if its runs fail, and otherwise.
#: Slow executions count as several, once there have been a few.
_FAILING_EXECS, _STAGNANT_EXECS, _WORK_PER_EXEC_US, _FEW_EXECS = 80, 1500, 200, 20
#: How many objectives a policy picks from.
_MAX_DUE = 10
#: The interval between tries of each kind of objective, relative to that of a branch.
_INTERVAL = {
    ObjectiveKind.ENTER: 0.5,
    ObjectiveKind.BRANCH: 1.0,
    ObjectiveKind.MCDC_PAIR: 2.0,
    ObjectiveKind.FAULT_FREE: 4.0,
    ObjectiveKind.EXPLORE: 1.0,
}


@dataclass(slots=True)
class FunctionAgenda:
    """One function's open objectives and branch coverage, as of the last scheduling."""

    objectives: list[Objective] = field(default_factory=list)
    coverage: float = 0.0
    #: Episodes in a row that ran nothing.
    empty_episodes: int = 0
    #: `on_stuck` has been called for it.
    stuck: bool = False
    #: Queue items with an older version are out of date.
    version: int = 0


class FunctionScheduler:
    """A priority queue of functions. The one with the least work since its last gain is next."""

    def __init__(
        self,
        archive: Archive,
        usage: SearchUsage,
        proved: ProofStore,
        on_finished: Callable[[int], None],
        on_stuck: Callable[[int], None],
    ) -> None:
        self._on_stuck = on_stuck
        self.agendas = {function: FunctionAgenda() for function in usage.functions}
        self._archive, self._usage, self._on_finished = archive, usage, on_finished
        self._frontier = Frontier(archive, proved)
        self._changed = set(self.agendas)
        #: `(stagnation, private, function, version)`
        self._queue: list[tuple[float, bool, int, int]] = []
        self._lock = threading.Lock()

    def done(self) -> bool:
        """Say whether nothing is left to try within the limits."""
        with self._lock:
            return self._next() is None

    def due(self, rng: Random) -> list[Objective]:
        """Return the next function's least tried objectives, the most overdue first."""
        with self._lock:
            agenda = self._next()
            return _least_tried(agenda.objectives, rng) if agenda else []

    def invalidate(self, functions: set[int]) -> None:
        """Note that the archive has changed for these functions, and so may their objectives."""
        with self._lock:
            self._changed |= functions

    def requeue(self, function: int) -> None:
        """Move a function to its new place, after work on it outside an episode."""
        with self._lock:
            self._enqueue(function)

    def finish(self, objective: Objective, closer: bool, executed: int) -> None:
        """Note the end of an episode, which may have come `closer` to its objective."""
        with self._lock:
            agenda = self.agendas[objective.function]
            agenda.empty_episodes = 0 if executed else agenda.empty_episodes + 1
            objective.tries = objective.tries // 2 if closer else objective.tries + 1
            if not agenda.stuck and (
                agenda.empty_episodes >= _STUCK_EMPTY_EPISODES or self._is_stuck(objective.function)
            ):
                agenda.stuck = True
                self._on_stuck(objective.function)
            self._enqueue(objective.function)

    def _is_stuck(self, function: int) -> bool:
        """Say whether goals are left that the real things have not led to for a while."""
        archive, goals = self._archive, self._archive.module.goals[function]
        held = [archive.covered.get(goal) for goal in goals]
        fails = not any(held) or any(x and x.severity for x in held)
        fails = fails or any(goal in archive.faulty for goal in goals)
        limit = _FAILING_EXECS if fails else _STAGNANT_EXECS
        limit = min(limit, (self._usage.limits.executions or 4 * limit) // 4)
        used = self._usage.functions[function]
        slow = used.work_since_gain > limit * _WORK_PER_EXEC_US and self._usage.limits.by_clock
        slow = slow and used.execs_since_gain >= _FEW_EXECS
        return (fails or not all(held)) and (used.execs_since_gain > limit or slow)

    def _next(self) -> FunctionAgenda | None:
        for function in sorted(self._changed & self.agendas.keys()):
            self.agendas[function].objectives = self._frontier.objectives(function)
            self.agendas[function].coverage = self._archive.coverage(function)
            self._enqueue(function)
        self._changed.clear()
        while self._queue:
            _, _, function, version = self._queue[0]
            if version == self.agendas[function].version and self._usage.left(function) > 0:
                return self.agendas[function]
            heapq.heappop(self._queue)
        return None

    def _enqueue(self, function: int) -> None:
        agenda, used = self.agendas[function], self._usage.functions[function]
        agenda.version += 1
        if not agenda.objectives or self._usage.left(function) <= 0:
            self._on_finished(function)
        if agenda.objectives and agenda.empty_episodes < _MAX_EMPTY_EPISODES:
            weight = sum(1 / _INTERVAL[objective.kind] for objective in agenda.objectives)
            stagnation = used.work_since_gain / weight**0.7
            is_slow = used.execs_since_gain < _MIN_STAGNANT_EXECS and agenda.coverage < 1
            limit = STAGNATION_LIMIT_US * (_MAX_SLOWDOWN if is_slow else 1)
            if not (self._usage.limits.until_stalled and stagnation > limit):
                private = self._archive.module.functions[function].private
                stagnation += _PRIVATE_DELAY_US * (private and not used.executions)
                if self._usage.limits.by_clock:
                    stagnation += min(used.work, _FIRST_WORK_US) / weight**0.7
                heapq.heappush(self._queue, (stagnation, private, function, agenda.version))
        if len(self._queue) > 4 * len(self.agendas) + 64:
            self._queue = [i for i in self._queue if i[3] == self.agendas[i[2]].version]
            heapq.heapify(self._queue)


def _least_tried(objectives: list[Objective], rng: Random) -> list[Objective]:
    # `EXPLORE` stands for all goals not yet reached, so it keeps its share among many objectives.
    explore_interval = min(1.0, 4 / len(objectives))

    def due_at(objective: Objective) -> float:
        kind = objective.kind
        interval = explore_interval if kind is ObjectiveKind.EXPLORE else _INTERVAL[kind]
        return (objective.tries + 0.5 + rng.random()) * interval

    ranked = sorted((due_at(each), index) for index, each in enumerate(objectives))[:_MAX_DUE]
    # An objective that is far from due is held back, so that no policy can starve the others.
    return [objectives[index] for when, index in ranked if when <= 3 * ranked[0][0] + 4]
