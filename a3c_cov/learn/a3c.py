"""Asynchronous advantage actor-critic (Mnih et al., 2016): worker threads around one network."""

import contextlib
import dataclasses
import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from a3c_cov.learn.board import Board, function_labels
from a3c_cov.learn.checkpoint import Checkpoint, SavedArchive
from a3c_cov.learn.global_network import GlobalNetwork
from a3c_cov.learn.gradients import Gradients
from a3c_cov.learn.journal import Journal
from a3c_cov.learn.schedule import Schedule, Task, Turn
from a3c_cov.learn.settings import Hyperparameters
from a3c_cov.learn.worker import Worker
from a3c_cov.policy.actor import Decision

_TICK_SECONDS = 0.1


@dataclass(frozen=True)
class Plan:
    """How a run is carried out."""

    logdir: Path
    workers: int = 2
    seed: int = 0
    #: Search the files' own campaigns; and make practice runs, until the deadline.
    own: bool = True
    practice: bool = True
    settings: Hyperparameters = field(default_factory=Hyperparameters)


class A3c:
    """One training run, from a checkpoint's weights, optimiser state and counters."""

    def __init__(self, tasks: Sequence[Task], start: Checkpoint, plan: Plan) -> None:
        self.tasks = [task for task in tasks if task.campaign.efforts]
        self.plan = plan
        self.counters = dataclasses.replace(start.counters)
        self.network = GlobalNetwork(start.weights, plan.settings.learning_rate, start.optimiser)
        #: Called from each worker's thread, with its number, after each step.
        self.listeners: list[Callable[[int, Turn, Decision], None]] = []
        self._start = start
        self._gradients = Gradients(start.weights, plan.settings)
        self._labels = function_labels(self.tasks)
        self._stopped = False
        self._lock = threading.Lock()

    def run(self, deadline: Callable[[], float], tick: Callable[[], None]) -> None:
        """Train until the deadline or `stop`, calling `tick` from this thread all the while.

        An exception here or in any worker stops them all, and is raised once they have ended.
        """
        began, before = time.monotonic(), self.counters.seconds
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
                    self.counters.seconds = before + time.monotonic() - began
                    tick()
            finally:
                self.stop()

    def stop(self) -> None:
        """Ask the workers to end after the step in hand."""
        self._stopped = True

    def checkpoint(self) -> Checkpoint:
        """Return the run as it stands. Archives of files that it does not have are kept."""
        archives = {task.name: SavedArchive.of(task.campaign) for task in self.tasks}
        counters = dataclasses.replace(self.counters)
        return Checkpoint(*self.network.snapshot(), counters, self._start.archives | archives)

    def _work(self, number: int, deadline: Callable[[], float]) -> None:
        plan, counters = self.plan, self.counters
        worker = Worker(self.network, self._gradients, plan.settings)
        board = Board(plan.logdir / f"train_{number}", self._labels)
        journal = Journal(board)
        rng = Random(f"{plan.seed} {number} {self._start.counters.steps}")
        schedule = Schedule(self.tasks, worker.actor, rng, deadline, board.add_coverage)
        first = number * len(self.tasks) // plan.workers
        turns = schedule.mixed(plan.own) if plan.practice else schedule.to_the_end(first)
        with contextlib.closing(board), contextlib.closing(turns):
            for turn in turns:
                decision, outcome = worker.actor.decision, turn.step.outcome
                assert decision is not None
                with self._lock:
                    counters.steps += 1
                    counters.episodes += outcome.ended
                    counters.executions += outcome.executed
                for listener in self.listeners:
                    listener(number, turn, decision)
                journal.add_losses(worker.learn(turn.step))
                journal.add_turn(turn, float(decision.heads.value), counters.steps)
            journal.add_losses(worker.update())
            for task in self.tasks if plan.own else ():
                board.add_coverage(task, task.campaign)
            board.flush(counters.steps)
