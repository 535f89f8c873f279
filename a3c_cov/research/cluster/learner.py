"""An A3C worker as a Ray actor. Each call collects one rollout."""

import contextlib
import dataclasses
import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from a3c_cov.errors import InputError
from a3c_cov.learn.checkpoint import Counters, SavedArchive
from a3c_cov.learn.metrics import LoggedPolicy, MetricsLogger, SharedCounters
from a3c_cov.learn.scalars import Labels, PracticeScores, Samples, ScalarWriter
from a3c_cov.learn.schedule import Schedule, Task
from a3c_cov.learn.trainer import TrainingPlan
from a3c_cov.policy.features import Floats
from a3c_cov.policy.weights import Weights
from a3c_cov.research.cluster.connection import JobEnvironment
from a3c_cov.research.database import RecordRows
from a3c_cov.research.loading import tasks_of
from a3c_cov.research.recorder import Recording, RunRecorder
from a3c_cov.run.job import Job, JobResult
from a3c_cov.search.archive import Entry

#: On slow targets a call returns after this long, even mid-rollout, to deliver its new tests.
_MAX_CALL_SECONDS = 1.0


@dataclass(frozen=True)
class WorkerConfig:
    """What an actor needs to begin, or to take over from one that died."""

    worker: int
    site: JobEnvironment
    jobs: list[Job]
    archives: Mapping[str, SavedArchive]
    labels: Labels
    weights: Weights
    plan: TrainingPlan
    recording: Recording | None
    #: Of the run so far.
    steps: int


@dataclass
class RolloutResult:
    """What one call returns. An actor that dies loses nothing else."""

    gradient: Floats | None = None
    work: Counters = field(default_factory=Counters)
    #: By file: tests that are new in its archive, and the executions of each function.
    entries: dict[str, list[Entry]] = field(default_factory=dict)
    executions: dict[str, dict[int, int]] = field(default_factory=dict)
    samples: list[Samples] = field(default_factory=list)
    batches: list[RecordRows] = field(default_factory=list)
    #: The actor's files have nothing left to try within their budget.
    last: bool = False


class Learner:
    """The actor. Ray starts it afresh when it dies, and it must then be configured again."""

    def __init__(self) -> None:
        self._loaded: _LoadedWorker | None = None

    def configure(self, config: WorkerConfig) -> None:
        """Load the files, and restore their archives."""
        self.close()
        config.site.enter()
        self._loaded = _LoadedWorker(config)

    def learn(self, vector: Floats, totals: Counters) -> RolloutResult | None:
        """Collect a rollout with these weights, or return `None` if not yet configured."""
        return self._loaded.run(vector, totals) if self._loaded else None

    def close(self) -> None:
        """End the children and remove their scratch files."""
        if self._loaded:
            self._loaded.cleanup.close()
        self._loaded = None


class _LoadedWorker:
    """The state of a configured actor. It is the `ParameterServer` of its `Worker`."""

    def __init__(self, config: WorkerConfig) -> None:
        from a3c_cov.learn.gradients import Gradients  # TensorFlow
        from a3c_cov.learn.worker import Worker

        plan, self._weights, self._result = config.plan, config.weights, RolloutResult()
        self.cleanup = contextlib.ExitStack()
        tasks = self.cleanup.enter_context(tasks_of(config.jobs, _refuse))
        for task in tasks:
            with contextlib.closing(task.subject.start()) as runner:
                config.archives[task.name].restore(task.campaign, runner)
        self._sent = {task: _state(task) for task in tasks}
        self._totals = SharedCounters(Counters())
        scalars = ScalarWriter(
            config.labels, lambda _, samples: self._result.samples.append(samples), PracticeScores()
        )
        recorder = RunRecorder(
            config.worker, lambda b: self._result.batches.extend(b), config.recording
        )
        self._logger = MetricsLogger(scalars, self._totals, recorder)
        rng = plan.rng(config.worker, config.steps)
        # A call brings back one gradient, so there are no replays.
        settings = dataclasses.replace(plan.worker_settings, replays=0)
        self._worker = Worker(self, Gradients(self._weights, settings), settings, rng)
        policy = LoggedPolicy(self._worker.actor, self._logger)
        schedule = Schedule(
            tasks, policy, rng, lambda: math.inf, scalars.add_coverage, short=plan.short
        )
        self._turns = self.cleanup.enter_context(contextlib.closing(plan.turns(schedule, 0)))

    def pull(self) -> Weights:
        return self._weights

    def push(self, gradient: Floats) -> None:
        self._result.gradient = gradient

    def run(self, vector: Floats, totals: Counters) -> RolloutResult:
        if self._result.gradient is not None:  # a rollout is taken by one set of weights
            self._weights = self._weights.with_vector(vector)
            self._worker.actor.use(self._weights)
        self._result = result = RolloutResult()
        self._totals.restart(totals)
        for task in set(self._take_steps()):
            self._add_new_tests(task)
        self._logger.flush()
        after, before = map(dataclasses.astuple, (self._totals.counters, totals))
        result.work = Counters(*(now - then for now, then in zip(after, before, strict=True)))
        return result

    def _take_steps(self) -> Iterator[Task]:
        ends = time.monotonic() + _MAX_CALL_SECONDS
        for task_step in self._turns:
            self._logger.add_losses(self._worker.learn(task_step.step))
            self._logger.add_step(task_step)
            yield task_step.task
            if self._result.gradient is not None or time.monotonic() > ends:
                return
        self._logger.add_losses(losses := self._worker.finish())
        self._result.last = losses is None

    def _add_new_tests(self, task: Task) -> None:
        (old, before), (entries, spent) = self._sent[task], _state(task)
        self._sent[task] = entries, spent
        self._result.entries[task.name] = [entry for entry in entries if entry not in old]
        changed = (index for index in spent if spent[index] != before[index])
        self._result.executions[task.name] = {i: spent[i] - before[i] for i in changed}


def _state(task: Task) -> tuple[dict[Entry, None], dict[int, int]]:
    spent = {index: stats.executions for index, stats in task.campaign.usage.functions.items()}
    return dict.fromkeys(task.campaign.archive.entries()), spent


def _refuse(product: JobResult) -> None:
    raise InputError(f"a Ray worker cannot load {product.result.error}")
