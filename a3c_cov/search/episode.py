"""One attempt at one objective: the environment that every policy acts in."""

import math
import time
from collections.abc import Callable, Hashable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from a3c_cov.model.backend import Runner
from a3c_cov.model.goals import Goal
from a3c_cov.model.trace import Batch, BatchResult, Severity
from a3c_cov.model.types import Value
from a3c_cov.model.values import Path, Test, replaced
from a3c_cov.search.actions import Action, ContinuousAction, Edit, StepOutcome
from a3c_cov.search.archive import Entry, Novelty
from a3c_cov.search.budget import BATCH_LENGTHS, MAX_BATCH
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.generation.steering import Steering
from a3c_cov.search.hill_climb import HillClimb, StepEffect
from a3c_cov.search.objectives import Objective, ObjectiveKind
from a3c_cov.search.operators.continuous import decode_test
from a3c_cov.search.operators.mutator import InputMutator
from a3c_cov.search.operators.table import Operator, applicable, changed_path
from a3c_cov.search.reward import distance_gain, raw_gain, reward
from a3c_cov.search.slots import InputNode

MIN_STEPS, MAX_STEPS = 8, 24
#: A batch up to this long leaves out tests that have run. In a longer one the check costs too much.
_MAX_DEDUPLICATED_BATCH = 40
#: A goal counts as hard once its own function has had this many executions without covering it.
_HARD_AFTER_EXECS = 20
#: A smaller `distance_gain` does not count as progress.
_MIN_DISTANCE_GAIN = 0.02


class Episode(HillClimb):
    """A hill climb in which a policy picks each step. A step runs one batch and earns a reward."""

    def __init__(
        self, campaign: Campaign, mutator: InputMutator, runner: Runner, objective: Objective
    ) -> None:
        start = objective.starting_point(campaign.archive, mutator.rng)
        super().__init__(
            campaign.module, objective, start, mutator.rng, campaign.dictionary.is_locked
        )
        self.campaign, self.mutator, self.runner = campaign, mutator, runner
        self.steps = self.executed = 0
        #: Steps that ran something since the test last got better.
        self.steps_since_gain = 0
        self.last_path: Path | None = None
        self._own_goals = set(campaign.module.goals[objective.function])
        self._max_steps = min(MAX_STEPS, MIN_STEPS + len(self._own_goals) // 4)
        self._closer = False
        self._work_spent = 0.0
        #: What the current batch has added to `campaign.seen`, in order.
        self._marked: list[Test] = []

    @property
    def may_give_up(self) -> bool:
        """Whether enough has been tried for giving up to be allowed."""
        return self.executed > 0 and self.steps >= (1 if self.campaign.limits.executions else 3)

    def action_mask(self) -> NDArray[np.bool_]:
        """Return, by slot and operator, the edits that can be made now. `RESTART` always can."""
        mask = applicable(self.state, self.mutator.generator)
        if self.exhausted or self.repair:
            rows = {slot.path: row for row, slot in enumerate(self.state.slots)}
            for path, operator in self.exhausted:
                mask[rows[path], operator] = False
            if self.repair:
                frozen = self.repair.frozen
                mask[[row for path, row in rows.items() if frozen[: len(path)] == path]] = False
                mask[:, Operator.FORCE_AND_REPAIR] = False
        mask[0, Operator.RESTART] = True
        return mask

    def steer(
        self, steering: Steering | None, gaussian: Callable[[InputNode], tuple[float, float]] | None
    ) -> None:
        """Give a policy a say in how the next step's values are made."""
        self.mutator.generator.prior = self.mutator.generator.steering = steering
        self.state.gaussian = gaussian

    def step(self, action: Action, deadline: float = math.inf) -> StepOutcome:
        """Carry out an action."""
        usage, function = self.campaign.usage, self.objective.function
        if action is None:
            self.steer(None, None)
            self.close()
            return StepOutcome(terminated=True, work_spent=self._work_spent)
        began = time.perf_counter()
        batch = self._batch(action, deadline)
        batch.hurried = usage.is_hurried and not batch.hunting
        self.steer(None, None)
        # Another worker may have taken some of the executions that were left.
        batch.values = batch.values[: usage.reserve(function, len(batch.values))]
        sent = time.perf_counter()
        result = self.runner.run_batch(batch) if batch.values else BatchResult(0, {}, 0)
        outcome = StepOutcome(executed=result.executed, seconds=time.perf_counter() - sent)
        self.steps += 1
        self.executed += result.executed
        usage.add(function, result.executed - len(batch.values))
        self.campaign.seen.discard(self._marked[result.executed :])
        seconds = time.perf_counter() - began
        work, self._work_spent = usage.charge(function, result.executed, result.steps, seconds)
        outcome.work, outcome.work_spent = work, self._work_spent
        closer = self._learn(action, batch, result, outcome)
        writable = [novelty for entry, novelty in outcome.runs if entry.severity < Severity.FAULT]
        outcome.gain = self.gain(writable, closer)
        # If a step that runs nothing were free, the policy would learn to stall with it.
        work = work if result.executed else max(work, 1.0)
        outcome.reward = reward(outcome.gain, work, outcome.work_spent)
        at_limit = self.steps >= self._max_steps or usage.left(function) <= 0
        at_limit = at_limit or usage.holds_others_up(function, seconds)
        outcome.truncated = at_limit and not outcome.terminated
        if outcome.ended:
            self.close()
        return outcome

    def close(self) -> None:
        """End the episode. `step` does so itself when it returns an outcome that has ended."""
        self.objective.last_test = self.repair.origin if self.repair else self.base
        self.campaign.scheduler.finish(self.objective, self._closer, self.executed)

    def gain(self, novelties: list[Novelty], closer: float) -> float:
        """Return the `raw_gain` of some runs for this episode's function."""
        return raw_gain(novelties, self._own_goals, self._is_hard, closer)

    def best_distance(self) -> float:
        """Return the least branch distance to the objective that any test has had."""
        path = self.objective.goal_path
        closest = self.campaign.archive.closest.get(path[0]) if path else None
        return closest.trace.comparisons[path[0]][0] if closest else math.inf

    def has_run(self, path: Path, value: Value) -> bool:
        """Say whether the test with `value` at `path` is known to have run."""
        return replaced(self.state.test, path, value) in self.campaign.seen

    def operator_keys(self, slot: InputNode, operator: Operator) -> tuple[Hashable, ...]:
        """Return what an edit's runs are counted under, from the narrowest to the widest."""
        path, label = self.goal_path, slot.label
        return (path, label, operator), (path, label), (label, operator), operator

    def _is_hard(self, goal: Goal) -> bool:
        used = self.campaign.usage.functions.get(self.module.site(goal).function)
        return used is not None and used.executions >= _HARD_AFTER_EXECS

    def _batch(self, action: Edit | ContinuousAction, deadline: float) -> Batch:
        usage, state = self.campaign.usage, self.state
        room, self._marked = usage.left(state.function), []
        if isinstance(action, ContinuousAction):
            tests = [decode_test(self.mutator, state, action.numbers)] if room > 0 else []
            return Batch(state.test, (), tests, self._batch_goals())
        slot, operator = state.slots[action.slot], action.move
        count = min(BATCH_LENGTHS[action.length] * usage.min_batch(state.function), MAX_BATCH)
        if usage.limits.by_clock and (each := usage.functions[state.function].seconds_per_exec):
            room = max(1, (deadline - time.monotonic()) / each)
        count = int(min(1 if operator is Operator.FORCE_AND_REPAIR else count, room))
        path, source = changed_path(slot, operator), self.mutator.values(state, slot, operator)
        if action.values:
            source, count = iter(action.values), min(count, len(action.values))
        if count <= _MAX_DEDUPLICATED_BATCH:
            source = (v for v in islice(source, 3 * count + 24) if self._mark_if_new(path, v))
        values, until = [], time.perf_counter() + usage.drawing_seconds(state.function)
        for value in islice(source, count):
            values.append(value)
            if time.perf_counter() > until:
                break
        else:
            if len(values) < count and operator is not Operator.RESTART:
                self.exhausted.add((slot.path, operator))
        test = state.test or (values[0] if values else ())
        return Batch(test, path, values, self._batch_goals())

    def _batch_goals(self) -> tuple[Goal, ...]:
        # A loop can take all the goals of an MC/DC pair, yet not in one evaluation. A batch that
        # aimed at them would then stop at its first run.
        path, base = self.goal_path, self.base
        return () if base and self.objective.vector and base.trace.covered >= set(path) else path

    def _mark_if_new(self, path: Path, value: Value) -> bool:
        test = replaced(self.state.test, path, value)
        if new := self.campaign.seen.add(test):
            self._marked.append(test)
        return new

    def _learn(
        self, action: Edit | ContinuousAction, batch: Batch, result: BatchResult, out: StepOutcome
    ) -> float:
        """Record the runs, climb to the best, and return the `distance_gain`."""
        campaign, objective, state = self.campaign, self.objective, self.state
        slot, operator = state.slots[0], None
        if isinstance(action, Edit):
            slot, operator = state.slots[action.slot], action.move
            tried = state.memory(slot).tried
            tried[operator] = tried.get(operator, 0.0) + 1
        self.last_path, self.effect = slot.path, StepEffect.EMPTY
        if not result.traces:
            return 0.0
        distance = self.best_distance()
        entries = {i: Entry.of(self.module, batch.variant(i), t) for i, t in result.traces.items()}
        out.runs = [(entry, campaign.record(entry)) for entry in entries.values()]
        out.best = batch.values[result.best]
        best, closer = entries[result.best], distance_gain(distance, self.best_distance())
        gained = any(not self._own_goals.isdisjoint(novelty.goals) for _, novelty in out.runs)
        self._closer |= closer > _MIN_DISTANCE_GAIN or (gained and not objective.goal_path)
        out.terminated = objective.is_met(campaign.archive) if objective.goal_path else gained
        succeeded = gained or out.terminated or closer > _MIN_DISTANCE_GAIN
        objective.steps_since_gain = 0 if succeeded else objective.steps_since_gain + 1
        if isinstance(action, Edit):
            statistics, function = campaign.statistics, objective.function
            statistics.add_batch(function, slot, action.move, self.base, best, succeeded)
            self._note_effects(action, best, out)
            if action.values:
                statistics.add_traits(function, best, gained, self.operator_keys(slot, action.move))
        if objective.kind is ObjectiveKind.EXPLORE:
            self._explore([entry for entry, novelty in out.runs if novelty and not entry.severity])
        elif not out.terminated:
            self._advance(best, slot, operator, best.test == batch.variant(result.best))
        self.steps_since_gain = 0 if self.effect is StepEffect.BETTER else self.steps_since_gain + 1
        return closer

    def _note_effects(self, edit: Edit, best: Entry, outcome: StepOutcome) -> None:
        effects, slot = self.campaign.statistics.effects, self.state.slots[edit.slot]
        novel = any(novelty for _, novelty in outcome.runs)
        cost = outcome.work / BATCH_LENGTHS[edit.length]
        effects.add_edit(self.objective.function, slot, edit.move, novel, cost)
        if self.base:
            covered = self.campaign.archive.covered
            effects.add_change(slot.label, self.base.trace, best.trace, covered)
