"""Asynchronous advantage actor-critic (Mnih et al., 2016): worker threads around one network."""

import contextlib
import math
import time
from collections.abc import Callable, Sequence

from a3c_cov.learn.checkpoint import Checkpoint
from a3c_cov.learn.global_network import GlobalNetwork
from a3c_cov.learn.gradients import Gradients
from a3c_cov.learn.metrics import LoggedPolicy, MetricsLogger
from a3c_cov.learn.schedule import Schedule, Task
from a3c_cov.learn.trainer import Trainer, TrainingPlan
from a3c_cov.learn.worker import Worker


class GradientTrainer(Trainer):
    """A trainer whose workers push gradients to a global network in this process."""

    def __init__(self, tasks: Sequence[Task], start: Checkpoint, plan: TrainingPlan) -> None:
        super().__init__(tasks, start, plan)
        self.network = GlobalNetwork(start.weights, plan.settings.learning_rate, start.optimiser)

    def run(self, deadline: Callable[[], float], tick: Callable[[], None]) -> None:
        """Train. Practice ends by the clock, so its learning rate falls as the deadline nears."""
        began = time.monotonic()

        def anneal() -> None:
            if self.plan.practice and began < (ends := deadline()) < math.inf:
                done = (time.monotonic() - began) / (ends - began)
                self.network.learning_rate = self.plan.settings.rate_at(done)
            tick()

        super().run(deadline, anneal)

    def progress(self) -> str:
        """Count the gradients applied."""
        return f"{self.network.updates:,} updates"

    def _learned(self) -> Checkpoint:
        return Checkpoint(*self.network.snapshot())


class A3c(GradientTrainer):
    """Each worker is a thread, with its own children and its own copy of the weights."""

    def __init__(self, tasks: Sequence[Task], start: Checkpoint, plan: TrainingPlan) -> None:
        super().__init__(tasks, start, plan)
        self._gradients = Gradients(start.weights, plan.settings)

    def _learn(self, worker: int, logger: MetricsLogger, deadline: Callable[[], float]) -> None:
        rng = self.plan.rng(worker, self._start.counters.steps)
        learner = Worker(self.network, self._gradients, self.plan.worker_settings, rng)
        policy = LoggedPolicy(learner.actor, logger)
        practised, plan = logger.scalars.add_coverage, self.plan
        schedule = Schedule(self.tasks, policy, rng, deadline, practised, plan.children, plan.short)
        with contextlib.closing(self.plan.turns(schedule, worker)) as turns:
            for task_step in turns:
                logger.add_losses(learner.learn(task_step.step))
                logger.add_step(task_step)
        while losses := learner.finish():
            logger.add_losses(losses)
