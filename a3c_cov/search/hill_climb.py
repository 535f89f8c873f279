"""The test that an episode works on, and the rules for replacing it with a mutated one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from random import Random
from typing import NamedTuple

from a3c_cov.model.goals import Goal, outcome_of
from a3c_cov.model.program import Module
from a3c_cov.model.trace import Severity, Trace
from a3c_cov.model.types import Type
from a3c_cov.model.values import Path
from a3c_cov.search.archive import Entry
from a3c_cov.search.blocking_branch import BlockingBranch
from a3c_cov.search.objectives import Objective
from a3c_cov.search.operators.context import SearchState
from a3c_cov.search.operators.sensitivity import note_effect
from a3c_cov.search.operators.table import Operator
from a3c_cov.search.slots import InputNode, find_slots

_MAX_MEMORIES = 200


class Fitness(NamedTuple):
    """Approach level, then branch distance, along a goal path. Greater is better."""

    writable: bool
    goals_taken: int
    minus_distance: float
    minus_severity: int

    @classmethod
    def of(cls, trace: Trace, goal_path: tuple[Goal, ...]) -> "Fitness":
        """Return the fitness of a run."""
        severity, taken, distance = trace.status.severity, 0, 0.0
        for goal in goal_path:
            if goal not in trace.covered:
                distance = (trace.comparison(goal) or (math.inf,))[0]
                break
            taken += 1
        return cls(severity < Severity.FAULT, taken, -distance, -severity)


class StepEffect(IntEnum):
    """What the last step did to the fitness."""

    NONE = 0  #: no step yet
    EMPTY = 1  #: the operator had nothing new to run
    WORSE = 2
    LEVEL = 3
    BETTER = 4


@dataclass(slots=True)
class RepairState:
    """`FORCE_AND_REPAIR` broke an earlier guard, which the other slots must now satisfy again."""

    #: The test to go back to if that fails.
    origin: Entry
    guard: Goal
    #: The slot that was forced.
    frozen: Path
    steps_left: int = 4


class HillClimb:
    """Keeps each mutation that is no worse than the current test, `base`."""

    def __init__(
        self,
        module: Module,
        objective: Objective,
        start: Entry | None,
        rng: Random,
        is_locked: Callable[[Type], bool],
    ) -> None:
        self._is_locked = is_locked
        self.module, self.objective, self.rng = module, objective, rng
        self.effect = StepEffect.NONE
        self.repair: RepairState | None = None
        #: Slots and operators that have no more new values for this test.
        self.exhausted: set[tuple[Path, Operator]] = set()
        if len(objective.memories) > _MAX_MEMORIES:
            objective.memories = {}
        self.state = SearchState(objective.function, (), [], BlockingBranch(), objective.memories)
        self._decay_tries(0.7)
        self._move_to(start)

    @property
    def goal_path(self) -> tuple[Goal, ...]:
        """The goals that are wanted now, in order."""
        path = self.objective.goal_path
        return (self.repair.guard, *path) if self.repair else path

    @property
    def next_goal(self) -> Goal | None:
        """The first goal of `goal_path` that the current test does not take."""
        taken = self.base.trace.covered if self.base else frozenset()
        return next((goal for goal in self.goal_path if goal not in taken), None)

    def _explore(self, interesting: list[Entry]) -> None:
        self.effect = StepEffect.BETTER if interesting else StepEffect.LEVEL
        if interesting:
            self._move_to(interesting[-1])

    def _advance(
        self, entry: Entry, slot: InputNode, operator: Operator | None, complete: bool
    ) -> None:
        """Accept or reject a batch's best run. It is `complete` if all its calls were started."""
        base, state, path = self.base, self.state, self.goal_path
        new = Fitness.of(entry.trace, path)
        old = Fitness.of(base.trace, path) if base else new
        blocker = self._blocker(entry.trace)
        reached = new.minus_distance > -math.inf
        no_better = StepEffect.LEVEL if new == old else StepEffect.WORSE
        self.effect = StepEffect.BETTER if new > old else no_better
        # A restart is accepted at a greater distance, since its purpose is to leave a plateau.
        accepted = new >= old or (operator is Operator.RESTART and reached and new[:2] >= old[:2])
        accepted &= reached or complete
        if base and complete and operator is not None:
            note_effect(state, slot, operator, entry.test, blocker, accepted)
        if state.blocker.site is blocker.site and blocker.gap != state.blocker.gap:
            test, gap = (state.test, state.blocker.gap) if accepted else (entry.test, blocker.gap)
            state.previous = None if gap is None else (test, gap)
        forced = operator is Operator.FORCE_AND_REPAIR and complete and new.writable
        if self.repair:
            self._continue_repair(self.repair, entry if accepted else None)
        elif accepted:
            self._decay_tries(0.4 if new > old else 0.9)
            self._move_to(entry)
        elif base and forced and not reached:
            self._start_repair(base, entry, slot)

    def _start_repair(self, origin: Entry, entry: Entry, slot: InputNode) -> None:
        if (guard := self._broken_guard(origin.trace, entry.trace)) is not None:
            self.repair, self.state.memories = RepairState(origin, guard, slot.path), {}
            self._move_to(entry)

    def _continue_repair(self, repair: RepairState, entry: Entry | None) -> None:
        """Finish the repair, go on to the next broken guard, or give up and go back."""
        repair.steps_left -= 1
        path, origin = self.objective.goal_path, repair.origin.trace
        if entry and Fitness.of(entry.trace, path) >= Fitness.of(origin, path):
            self.repair = None
        elif entry and repair.guard in entry.trace.covered:
            if (guard := self._broken_guard(origin, entry.trace)) is None:
                repair.steps_left = 0
            else:
                repair.guard, self.state.memories = guard, {}
        if self.repair and repair.steps_left <= 0:
            self.repair, entry = None, repair.origin
        if not self.repair:
            self.state.memories = self.objective.memories
        if entry:
            self._move_to(entry)

    def _broken_guard(self, before: Trace, after: Trace) -> Goal | None:
        """Return a goal that `before` took on its way to the objective, and `after` missed."""
        missed = before.covered & after.comparisons.keys()
        guard = self.module.site(self.objective.goal_path[-1]).control_parent
        for _ in range(64):
            if guard is None or guard in missed:
                break
            guard = self.module.site(guard).control_parent
        return guard if guard in missed else min(missed, default=None)

    def _blocker(self, trace: Trace | None) -> BlockingBranch:
        """Return the first goal of the goal path that a run missed, or else the last one."""
        if not (path := self.goal_path):
            return BlockingBranch()
        goal = next((g for g in path if trace is None or g not in trace.covered), path[-1])
        comparison = trace.comparison(goal) if trace else None
        return BlockingBranch.of(self.module.site(goal), outcome_of(goal), comparison)

    def _decay_tries(self, factor: float) -> None:
        # These are copied, because another worker may be at the same objective.
        for memory in list(self.state.memories.values()):
            for operator in list(memory.tried):
                memory.tried[operator] *= factor

    def _move_to(self, entry: Entry | None) -> None:
        state, blocker = self.state, self._blocker(entry.trace if entry else None)
        self.base = entry
        self.exhausted.clear()
        if blocker.site is not state.blocker.site:
            state.previous = None
        state.test, state.blocker = entry.test if entry else (), blocker
        operands = blocker.left, blocker.right
        state.slots = find_slots(
            self.module, state.test, blocker.site, operands, self.rng, self._is_locked
        )
