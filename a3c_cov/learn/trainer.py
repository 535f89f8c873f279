"""What every trainer has: worker threads, their logs, the counters and the checkpoint."""

import contextlib
import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from a3c_cov.learn.checkpoint import Checkpoint, Counters, SavedArchive
from a3c_cov.learn.metrics import MetricsLogger, SharedCounters, StepListener
from a3c_cov.learn.runners import MAX_RUNNERS
from a3c_cov.learn.scalars import EventFile, PracticeScores, ScalarWriter, function_labels
from a3c_cov.learn.schedule import Schedule, Task, TaskStep
from a3c_cov.learn.settings import Hyperparameters

_TICK_SECONDS = 0.1


@dataclass(frozen=True)
class TrainingPlan:
    """How a run is carried out."""

    logdir: Path
    workers: int = 2
    seed: int = 0
    #: Search the files' own campaigns; and make practice runs, until the deadline.
    own: bool = True
    practice: bool = True
    #: Practise only in short runs, whose curves show how fresh weights learn. Trained weights did
    #: worse on a project's other files after such practice.
    short: bool = False
    #: How many idle children each worker keeps for practice.
    children: int = MAX_RUNNERS
    settings: Hyperparameters = field(default_factory=Hyperparameters)

    @property
    def worker_settings(self) -> Hyperparameters:
        """Without practice the executions are counted, so no candidate is run only as a label."""
        return dataclasses.replace(self.settings, rehearse=self.settings.rehearse and self.practice)

    def rng(self, worker: int, steps: int) -> Random:
        """Return the generator of a worker that starts after so many steps of the run."""
        return Random(f"{self.seed} {worker} {steps}")

    def turns(self, schedule: Schedule, worker: int) -> Generator[TaskStep, None, None]:
        """Return all the steps that a worker is to take."""
        first = worker * len(schedule.tasks) // self.workers
        return schedule.mixed(self.own) if self.practice else schedule.search_files(first)


class Trainer(ABC):
    """One training run, from a checkpoint."""

    def __init__(self, tasks: Sequence[Task], start: Checkpoint, plan: TrainingPlan) -> None:
        self.tasks = [task for task in tasks if task.campaign.functions]
        self.plan = plan
        #: Makes a listener for the worker of each number.
        self.listener_for: Callable[[int], StepListener | None] = lambda worker: None
        self._start = start
        self._totals = SharedCounters(start.counters)
        self._labels = function_labels(self.tasks)
        self._scores = PracticeScores()
        self._stopped = False

    @property
    def counters(self) -> Counters:
        """The totals so far."""
        return self._totals.counters

    def run(self, deadline: Callable[[], float], tick: Callable[[], None]) -> None:
        """Train until the deadline or `stop`, calling `tick` from this thread all the while.

        An exception here or in any worker stops them all, and is raised once they have ended.
        """
        self._totals.restart(self.counters)
        self._stopped = not self.tasks

        def until() -> float:
            return -math.inf if self._stopped else deadline()

        with ThreadPoolExecutor(self.plan.workers, "worker") as pool:
            try:
                running = {pool.submit(self._work, n, until) for n in range(self.plan.workers)}
                while running:
                    ended, running = wait(running, _TICK_SECONDS, FIRST_EXCEPTION)
                    for future in ended:
                        future.result()
                    self._totals.add()
                    tick()
            finally:
                self.stop()

    def stop(self) -> None:
        """Ask the workers to end after their current step."""
        self._stopped = True

    def checkpoint(self) -> Checkpoint:
        """Return the run as it stands. Archives of files that it does not have are kept."""
        archives = {task.name: SavedArchive.of(task.campaign) for task in self.tasks}
        return dataclasses.replace(
            self._learned(),
            counters=dataclasses.replace(self.counters),
            archives=self._start.archives | archives,
        )

    @abstractmethod
    def progress(self) -> str:
        """Say in a few words how far the learning has got."""

    @abstractmethod
    def _learned(self) -> Checkpoint:
        """Return the weights, and the rest of the trainer's own state."""

    @abstractmethod
    def _learn(self, worker: int, logger: MetricsLogger, deadline: Callable[[], float]) -> None:
        """Run one worker until the deadline."""

    def _work(self, worker: int, deadline: Callable[[], float]) -> None:
        with contextlib.closing(EventFile(self.plan.logdir, worker)) as events:
            scalars = ScalarWriter(self._labels, events.write, self._scores)
            logger = MetricsLogger(scalars, self._totals, self.listener_for(worker))
            try:
                self._learn(worker, logger, deadline)
            except BaseException:
                self.stop()
                raise
            finally:
                for task in self.tasks if self.plan.own else ():
                    scalars.add_coverage(task, task.campaign)
                logger.flush()
