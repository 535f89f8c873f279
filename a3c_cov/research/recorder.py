"""Turns one worker's steps into batches of rows for the record."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from a3c_cov.learn.metrics import StepContext
from a3c_cov.learn.schedule import Task, TaskStep
from a3c_cov.model.program import Goal
from a3c_cov.model.trace import KINDS, Severity
from a3c_cov.model.values import tested_function
from a3c_cov.report.text import printable
from a3c_cov.research import step_format
from a3c_cov.research.database import Moment, RecordRows, Row
from a3c_cov.research.goals import pair_goals
from a3c_cov.search.archive import Entry

#: Of the paths and failures that a worker knows to be stored. Forgetting one costs only time.
_MAX_KNOWN = 50_000
_LAST_CUBE = 1000


@dataclass(frozen=True)
class Recording:
    """Which of each worker's episodes, counted from 0, are kept step by step."""

    #: `None` keeps the cubes up to 1,000, and every 1,000th after that.
    every: int | None = None

    def keeps(self, episode: int) -> bool:
        """Say whether to keep this one."""
        if self.every is None and episode < _LAST_CUBE:
            return bool(round(episode ** (1 / 3)) ** 3 == episode)
        return episode % (self.every or _LAST_CUBE) == 0


class RunRecorder:
    """A `StepListener` that hands its rows to `write`."""

    def __init__(
        self, worker: int, write: Callable[[list[RecordRows]], None], recording: Recording | None
    ) -> None:
        self._worker = worker
        self._write = write
        self.recording = recording
        #: Batches from a recorder in another process, to be written with the next flush.
        self.adopted: list[RecordRows] = []
        self._reached: dict[Task, set[Goal]] = defaultdict(set)
        self._vector_counts: dict[tuple[Task, int], int] = {}
        self._known: set[object] = set()
        self._episodes = 0
        self._steps: list[Row] | None = [] if recording else None
        self._length = self._valid = 0
        self._reward = self._spent = 0.0
        self._start_batch()

    def add(self, task_step: TaskStep, choice: StepContext, step: int, seconds: float) -> None:
        """Record a step."""
        began = time.perf_counter()
        outcome, seen = task_step.step.outcome, choice.decision.seen
        self._moment = moment = (step, seconds, self._worker)
        for entry, novelty in outcome.runs:
            self._add_run(task_step.task, entry, moment)
            for decision, _ in novelty.vectors:
                self._add_pairs(task_step.task, decision, moment)
        valid = int(np.count_nonzero(seen.mask)) + seen.may_give_up
        self._valid_counts.append(valid)
        self._valid += valid
        self._length += 1
        self._reward += outcome.reward
        self._executions += outcome.executed
        self._choosing += task_step.step.seconds
        self._executing += outcome.seconds
        if self._steps is not None:
            self._steps.append((self._length, *step_format.step_row(task_step, choice)))
        if outcome.ended:
            self._add_episode(task_step, moment)
        self._spent += time.perf_counter() - began

    def flush(self) -> None:
        """Write the rows so far. The time that this takes is counted in the next batch."""
        began, batches, self.adopted = time.perf_counter(), self.adopted, []
        if counts := self._valid_counts:
            batch, at = self._batch, self._moment
            batch.valid_actions.append((*at, min(counts), sum(counts) / len(counts), max(counts)))
            times = self._choosing, self._executing, self._spent
            batch.timings.append((*at, len(counts), self._executions, *times))
            batches.append(batch)
            self._start_batch()
        self._write(batches)
        self._spent = time.perf_counter() - began

    def _start_batch(self) -> None:
        self._batch = RecordRows()
        self._valid_counts: list[int] = []
        self._executions = 0
        self._choosing: float = 0.0
        self._executing: float = 0.0

    def _is_new(self, key: object) -> bool:
        if key in self._known:
            return False
        if len(self._known) >= _MAX_KNOWN:
            self._known.clear()
        self._known.add(key)
        return True

    def _add_run(self, task: Task, entry: Entry, moment: Moment) -> None:
        trace = entry.trace
        path = hash(trace.covered)  # of integers alone, so it is the same in every process
        if not self._is_new((task, path, trace.status, trace.cause)):
            return
        file = printable(task.name)
        function = printable(task.campaign.module.functions[tested_function(entry.test)].name)
        row = (file, f"{path % 2**64:016x}", function, len(trace.covered))
        self._batch.paths.append((row, moment))
        if trace.status.severity < Severity.FAULT:
            self._add_goals(task, trace.covered, moment)
        if trace.cause and trace.status in KINDS and self._is_new((task, function, trace.cause)):
            words = (KINDS[trace.status], trace.cause, trace.detail, task.subject.show(entry.test))
            self._batch.failures.append(((file, function, *map(step_format.fitted, words)), moment))

    def _add_pairs(self, task: Task, decision: int, moment: Moment) -> None:
        archive = task.campaign.archive
        count = len(archive.vectors.get(decision, ()))
        if self._vector_counts.get((task, decision)) != count:
            self._vector_counts[task, decision] = count
            self._add_goals(task, frozenset(pair_goals(archive, decision)), moment)

    def _add_goals(self, task: Task, goals: frozenset[Goal], moment: Moment) -> None:
        if new := goals - self._reached[task]:
            self._reached[task] |= new
            self._batch.goals += [(task.name, goal, moment) for goal in new]

    def _add_episode(self, task_step: TaskStep, moment: Moment) -> None:
        episode, action, outcome = (
            task_step.step.episode,
            task_step.step.action,
            task_step.step.outcome,
        )
        campaign, objective = episode.campaign, episode.objective
        row = (
            *moment,
            printable(task_step.task.name),
            printable(campaign.module.functions[objective.function].name),
            objective.kind.stored_name,
            task_step.practice,
            "gave up" if action is None else "met" if outcome.terminated else "cut short",
            self._length,
            episode.executed,
            self._reward,
            campaign.archive.coverage(objective.function),
            self._valid / self._length,
        )
        self._batch.episodes.append((row, self._steps or []))
        self._episodes += 1
        self._steps = [] if self.recording and self.recording.keeps(self._episodes) else None
        self._length, self._valid, self._reward = 0, 0, 0.0
