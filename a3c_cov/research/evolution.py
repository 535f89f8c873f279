"""The second trainer: it searches the network's weights by evolution, and takes no gradient."""

import contextlib
import time
from collections.abc import Callable, Generator, Sequence
from random import Random
from statistics import fmean

from a3c_cov.learn.checkpoint import Checkpoint
from a3c_cov.learn.metrics import LoggedPolicy, MetricsLogger
from a3c_cov.learn.runners import Runners
from a3c_cov.learn.scalars import ScalarWriter
from a3c_cov.learn.schedule import (
    SHORT_RUN,
    Schedule,
    Task,
    TaskStep,
    practice_campaign,
    practice_steps,
)
from a3c_cov.learn.trainer import Trainer, TrainingPlan
from a3c_cov.policy.actor import Actor
from a3c_cov.research.population import EvolutionConfig, GenerationResult, Population, Trial
from a3c_cov.search.driver import steps

#: A trial is a short practice run. Where there is no practice, it is this many episodes.
_TRIAL_EPISODES = 2
#: A trial ends after this long in the child, and later ones leave out its slowest function.
_TRIAL_SECONDS = 2.0
_WAIT_SECONDS = 0.05


class Evolution(Trainer):
    """Workers share out a population's trials, and search the files' own campaigns as the elite."""

    def __init__(
        self, tasks: Sequence[Task], start: Checkpoint, plan: TrainingPlan, config: EvolutionConfig
    ) -> None:
        super().__init__(tasks, start, plan)
        self._first_generation = int(start.extra.get("generation", 0))
        parents = [start.weights.vector, *start.parents]
        self.population = Population(parents, self._first_generation, plan.seed, config)

    def progress(self) -> str:
        """Count the generations."""
        return f"{self.population.generation:,} generations"

    def _learned(self) -> Checkpoint:
        elite, *others = self.population.parents
        extra = {"generation": self.population.generation}
        return Checkpoint(self._start.weights.with_vector(elite), extra=extra, parents=others)

    def _learn(self, worker: int, logger: MetricsLogger, deadline: Callable[[], float]) -> None:
        policy = LoggedPolicy(Actor(self._start.weights), logger)
        rng = self.plan.rng(worker, self._start.counters.steps)
        schedule = Schedule(self.tasks, policy, rng, deadline, logger.scalars.add_coverage)
        if self.plan.practice:
            turns = schedule.mixed(self.plan.own, self._practise(logger, deadline))
        else:
            turns = self._score_on_files(
                self.plan.turns(schedule, worker), policy.actor, logger.scalars
            )
        with contextlib.closing(turns):
            for task_step in turns:
                logger.add_step(task_step)
                if self.plan.practice and task_step.step.outcome.ended:
                    self._use_weights(policy.actor, None)
        if self.population.generation == self._first_generation:
            _show(logger.scalars, self.population.so_far())

    def _practise(
        self, logger: MetricsLogger, deadline: Callable[[], float]
    ) -> Generator[TaskStep, None, None]:
        """Take trials as practice runs, each scored by its reward for a function."""
        policy = LoggedPolicy(Actor(self._start.weights), logger)
        with contextlib.closing(Runners()) as runners:
            while time.monotonic() < deadline():
                if (trial := self.population.take(_WAIT_SECONDS)) is None:
                    continue
                self._use_weights(policy.actor, trial)
                rng = Random(trial.seed)
                task = rng.choice(self.tasks)
                campaign = practice_campaign(task, SHORT_RUN, rng)
                runner = runners.of(task.subject)
                runner.forget()
                reward, seconds = 0.0, dict.fromkeys(campaign.functions, 0.0)
                for task_step in practice_steps(
                    task, steps(campaign, runner, policy, rng, deadline)
                ):
                    reward += task_step.step.outcome.reward
                    seconds[task_step.step.episode.objective.function] += (
                        task_step.step.outcome.seconds
                    )
                    yield task_step
                    if task_step.step.outcome.ended and sum(seconds.values()) > _TRIAL_SECONDS:
                        task.slow.add(max(seconds, key=seconds.__getitem__))
                        break
                if time.monotonic() < deadline():
                    logger.scalars.add_coverage(task, campaign)
                    score = reward / len(campaign.functions)
                    _show(logger.scalars, self.population.score(trial, score))

    def _score_on_files(
        self, turns: Generator[TaskStep, None, None], actor: Actor, scalars: ScalarWriter
    ) -> Generator[TaskStep, None, None]:
        """Let the members take turns at the files' own campaigns, each scored by its episodes."""
        with contextlib.closing(turns):
            while True:
                self._use_weights(actor, trial := self.population.take(0))
                reward, episodes = 0.0, 0
                while episodes < _TRIAL_EPISODES:
                    if (task_step := next(turns, None)) is None:
                        return
                    reward += task_step.step.outcome.reward
                    episodes += task_step.step.outcome.ended
                    yield task_step
                if trial:
                    _show(scalars, self.population.score(trial, reward / episodes))

    def _use_weights(self, actor: Actor, trial: Trial | None) -> None:
        """Give the actor a trial's weights, or the elite's if there is no trial."""
        vector = trial.vector if trial else self.population.parents[0]
        if actor.weights.vector is not vector:
            actor.use(actor.weights.with_vector(vector))


def _show(scalars: ScalarWriter, results: GenerationResult | None) -> None:
    if results:
        scalars.add("Population/Mean Reward", fmean(results.rewards))
        scalars.add("Population/Max Reward", max(results.rewards))
        scalars.add("Population/Min Reward", min(results.rewards))
        scalars.add("Elite/Score", results.elite)
