"""What a worker searches next: a file's own campaign, or a practice run.

A file's own campaign yields its tests, but soon runs out of goals and so of reward. A practice run
searches a few of its functions from an empty archive, on a small budget, only to train on. Any new
test that it finds is copied to the file's own campaign.
"""

import contextlib
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from a3c_cov.errors import A3cError
from a3c_cov.learn.runners import MAX_RUNNERS, Runners
from a3c_cov.model.backend import Runner, Subject
from a3c_cov.search.budget import SearchLimits
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.driver import Policy, Step, steps, with_repairs
from a3c_cov.search.repair import RepairStage

#: The budget at which policies differ most.
SHORT_RUN = SearchLimits(25)
#: Practice budgets, and how often each is drawn. Large ones have the least reward per step.
_BUDGETS = {
    SHORT_RUN: 14,
    SearchLimits(100): 6,
    SearchLimits(400): 6,
    SearchLimits(until_stalled=True, by_clock=True): 10,
}
#: The most functions in one practice run, and the most executions over all of them.
_PRACTICE_FUNCTIONS, _PRACTICE_EXECUTIONS = 10, 1200
#: A lane is an endless series of practice runs. Lanes alternate by episode, so that one rollout
#: holds several files. With few lanes, runs end sooner.
_LANES, _SHORT_LANES = 8, 2
#: A lane's quota on one file, in steps or in seconds. It also ends a long run.
_QUOTA_STEPS, _QUOTA_SECONDS = 1200, 8.0
#: A step that takes longer has most likely hung, and so would many more in the same function.
_SLOW_SECONDS = 0.5
_SLICE_SECONDS = 0.5
#: The share of time for the files' own campaigns, while they progress and once they have stalled.
_SHARE, _STALLED_SHARE, _STALLED_SECONDS = 0.7, 0.25, 3.0


@dataclass(eq=False)
class Task:
    """A file to learn on."""

    #: Unique in the run, and the same after `--resume`.
    name: str
    subject: Subject
    campaign: Campaign
    #: Functions that are left out of practice, because a step in them was too slow.
    slow: set[int] = field(default_factory=set)
    #: Why the whole file is left out of practice.
    error: str = ""
    #: How often a lane has taken it.
    turns: int = 0


class TaskStep(NamedTuple):
    """A step, and where it was taken."""

    task: Task
    step: Step

    @property
    def practice(self) -> bool:
        """Whether it was in a practice run."""
        return self.step.episode.campaign is not self.task.campaign


def practice_campaign(task: Task, budget: SearchLimits, rng: Random) -> Campaign:
    """Return a fresh campaign on a few neighbouring functions of the task."""
    functions = [f for f in task.campaign.functions if f not in task.slow] or [
        *task.campaign.functions
    ]
    count = max(1, min(_PRACTICE_FUNCTIONS, _PRACTICE_EXECUTIONS // (budget.executions or 1)))
    first = rng.randrange(max(1, len(functions) - count + 1))
    return Campaign(task.campaign.graph, budget, set(functions[first:][:count]))


def practice_steps(task: Task, taken: Iterator[Step]) -> Iterator[TaskStep]:
    """Yield a practice run's steps, passing what they cost and find to the file's own campaign."""
    for step in taken:
        task.campaign.usage.add(step.episode.objective.function, step.outcome.executed)
        for entry, novelty in step.outcome.runs:
            if novelty.goals or novelty.vectors:
                task.campaign.record(entry)
        if step.outcome.ended:  # repairs, which are no steps, may have covered more
            for goal, entry in step.episode.campaign.archive.covered.items():
                if goal not in task.campaign.archive.covered:
                    task.campaign.record(entry)
        yield TaskStep(task, step)


@dataclass
class Schedule:
    """One worker's children, and the order in which it takes episodes."""

    tasks: Sequence[Task]
    policy: Policy
    rng: Random
    deadline: Callable[[], float]
    #: Called when a practice run ends.
    on_practice_end: Callable[[Task, Campaign], None]
    #: How many idle children are kept for practice.
    children: int = MAX_RUNNERS
    #: All practice runs are short.
    short: bool = False

    def search_files(self, first: int) -> Generator[TaskStep, None, None]:
        """Work through each file's own campaign, from task `first` on, without time slices."""
        for task in (*self.tasks[first:], *self.tasks[:first]):
            if not task.campaign.scheduler.done() and self._has_time():
                with contextlib.closing(task.subject.start()) as runner:
                    yield from self._turns(task, task.campaign, runner, self.deadline)

    def mixed(
        self, own: bool, *given: Generator[TaskStep, None, None]
    ) -> Generator[TaskStep, None, None]:
        """Practise until the deadline; with `own`, in turn with the files' own campaigns.

        A trainer that plans its own practice runs gives its own lanes.
        """
        runners, spare = Runners(), Runners(self.children)
        count = _SHORT_LANES if self.short else _LANES
        lanes = dict.fromkeys(given or [self._lane(spare) for _ in range(count)], 0.0)
        credit = 0.0  # positive while the own campaigns are behind their share of the time
        try:
            while self._has_time():
                task, share = self._least_stalled() if own else (None, 0.0)
                began = time.monotonic()
                if task and credit >= 0:
                    yield from self._slice(task, runners)
                    credit -= (time.monotonic() - began) * (1 - share)
                while credit <= 0 and self._has_time():
                    began, lane = time.monotonic(), min(lanes, key=lanes.__getitem__)
                    for task_step in lane:
                        yield task_step
                        if task_step.step.outcome.ended:
                            break
                    lanes[lane] += (spent := time.monotonic() - began)
                    credit += spent * (share or 1.0)
                credit = 0.0
        finally:
            for item in (*lanes, runners, spare):
                item.close()  # type: ignore[attr-defined]

    def _has_time(self) -> bool:
        return time.monotonic() < self.deadline()

    def _least_stalled(self) -> tuple[Task | None, float]:
        open_tasks = [task for task in self.tasks if not task.campaign.scheduler.done()]
        if not open_tasks:
            return None, 0.0
        task = min(
            open_tasks, key=lambda t: t.campaign.usage.seconds_since_gain + self.rng.random() / 4
        )
        is_gaining = task.campaign.usage.seconds_since_gain < _STALLED_SECONDS
        return task, _SHARE if is_gaining else _STALLED_SHARE

    def _slice(self, task: Task, runners: Runners) -> Iterator[TaskStep]:
        runner = runners.of(task.subject)
        end = time.monotonic() + _SLICE_SECONDS
        return self._turns(task, task.campaign, runner, lambda: min(end, self.deadline()))

    def _turns(
        self, task: Task, campaign: Campaign, runner: Runner, deadline: Callable[[], float]
    ) -> Iterator[TaskStep]:
        for step in steps(campaign, runner, self.policy, self.rng, deadline):
            yield TaskStep(task, step)

    def _lane(self, runners: Runners) -> Generator[TaskStep, None, None]:
        # Starting a child costs hundreds of steps. If every file keeps one, moving on is free.
        enough = 1.0 if len(self.tasks) > self.children else 0.01
        while self._has_time():
            task = min(self.tasks, key=lambda x: (bool(x.error), x.turns, self.rng.random()))
            task.turns += 1
            try:
                with runners.lent(task.subject) as runner:
                    used = 0.0
                    while used < enough and self._has_time():
                        used += yield from self._practise(task, runner)
            except A3cError as error:
                task.error = str(error)
                if all(each.error for each in self.tasks):
                    raise

    def _practise(self, task: Task, runner: Runner) -> Generator[TaskStep, None, float]:
        """Make one practice run, and return the share of a lane's quota that it used."""
        budgets = {SHORT_RUN: 1} if self.short else _BUDGETS
        (budget,) = self.rng.choices(list(budgets), list(budgets.values()))
        campaign, used = practice_campaign(task, budget, self.rng), 0.03
        runner.forget()
        # In an application, repairs lead to most of the tests that a policy starts from.
        repairs = RepairStage(campaign, campaign.mutator(self.rng), runner, self.deadline)
        taken = steps(campaign, runner, self.policy, self.rng, self.deadline)
        for task_step in practice_steps(task, with_repairs(taken, repairs)):
            outcome = task_step.step.outcome
            seconds = outcome.seconds + task_step.step.seconds  # the policy may run candidates
            yield task_step
            used += max(1 / _QUOTA_STEPS, seconds / _QUOTA_SECONDS)
            # The first step may have had to start the child.
            if seconds > _SLOW_SECONDS and campaign.usage.executions > outcome.executed:
                task.slow.add(task_step.step.episode.objective.function)
                used += 0.5
            if outcome.ended and used > (1 if budget.executions else 0.5):
                break
        if self._has_time():
            self.on_practice_end(task, campaign)
        return used
