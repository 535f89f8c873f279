"""The loop that joins a policy to a campaign."""

import time
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple, Protocol

from a3c_cov.model.backend import InProcessFuzzer, Runner
from a3c_cov.model.values import Test
from a3c_cov.search.actions import Action, Edit, StepOutcome
from a3c_cov.search.archive import Entry
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.episode import Episode
from a3c_cov.search.fuzz import FuzzStage
from a3c_cov.search.hunt import Task
from a3c_cov.search.hunt_stage import HuntEpisode, StressStage, charged_to_hunt
from a3c_cov.search.objectives import Objective
from a3c_cov.search.operators.table import Operator
from a3c_cov.search.proving import ProofStage
from a3c_cov.search.repair import RepairStage
from a3c_cov.search.sequences import SequenceStage
from a3c_cov.search.solving import SolverAdvisor, SolverStage

#: How long past the deadline an episode that is being finished may go on.
_GRACE_SECONDS = 1.0


class Policy(Protocol):
    """Steers one worker. It only reads the search, and uses the random generators it is given."""

    def aim(self, campaign: Campaign, objectives: list[Objective], rng: Random) -> Objective:
        """Choose the next episode's objective. The most overdue comes first."""

    def act(self, episode: Episode) -> Action:
        """Choose the next step."""


class Step(NamedTuple):
    """A step that has been taken."""

    episode: Episode
    action: Action
    outcome: StepOutcome
    #: The time that the policy took.
    seconds: float


def steps(
    campaign: Campaign, runner: Runner, policy: Policy, rng: Random, deadline: Callable[[], float]
) -> Iterator[Step]:
    """Search for coverage until nothing is left or `time.monotonic()` passes `deadline()`."""
    mutator = campaign.mutator(rng)
    while time.monotonic() < deadline() and (objectives := campaign.scheduler.due(rng)):
        began = time.perf_counter()
        objective = policy.aim(campaign, objectives, rng)
        seconds = time.perf_counter() - began
        yield from _play(Episode(campaign, mutator, runner, objective), policy, deadline, seconds)


def with_repairs(taken: Iterator[Step], repairs: RepairStage) -> Iterator[Step]:
    """Yield the steps, and after each episode repair the tests that an exception cut short."""
    for step in taken:
        repairs.note(step.episode.objective.function, step.outcome.runs)
        if step.outcome.ended:
            repairs.follow(step.episode.objective.function)
        yield step


def _play(
    episode: Episode, policy: Policy, deadline: Callable[[], float], seconds: float = 0.0
) -> Iterator[Step]:
    """Take an episode's steps. `seconds` is the time that the policy has already taken.

    Unless the budget counts executions, it is cut short at the deadline. Otherwise it is finished,
    so that where a search pauses has no bearing on what it finds.
    """
    grace = 0.0 if episode.campaign.limits.executions is None else _GRACE_SECONDS
    outcome = StepOutcome()
    while not outcome.ended:
        began = time.perf_counter()
        action = policy.act(episode)
        seconds += time.perf_counter() - began
        outcome = episode.step(action, deadline())
        if not outcome.ended and time.monotonic() >= deadline() + grace:
            outcome.truncated = True
            episode.close()
        yield Step(episode, action, outcome, seconds)
        seconds = 0.0


def search(
    campaign: Campaign,
    runner: Runner,
    policy: Policy,
    rng: Random,
    deadline: Callable[[], float],
    proving: ProofStage | None = None,
    solving: SolverStage | None = None,
) -> float:
    """Take all the `steps` and hunt for bugs. Return the seconds that the policy took.

    Where work is measured by the clock, fuzzing may follow an episode that has mutated a test, and
    sequences of calls get a share of the time.
    """
    fuzzing = sequences = None
    if campaign.limits.by_clock and isinstance(runner, InProcessFuzzer):
        fuzzing = FuzzStage(campaign, runner, rng)
        sequences = SequenceStage(campaign, runner, rng)
    mutator = campaign.mutator(rng)
    stress = StressStage(campaign, mutator, runner, deadline)
    repairs = RepairStage(campaign, mutator, runner, deadline)
    advisor = policy if isinstance(policy, SolverAdvisor) else None
    seconds, edited = 0.0, False

    def hunt(next_task: Callable[[], Task | None]) -> None:
        nonlocal seconds
        while campaign.limits.hunts and time.monotonic() < deadline() and (task := next_task()):
            with charged_to_hunt(campaign, task.function):
                if isinstance(task, Objective):
                    episode = HuntEpisode(campaign, mutator, runner, task)
                    seconds += sum(step.seconds for step in _play(episode, policy, deadline))
                    if fuzzing:
                        fuzzing.hunt(episode, deadline())
                else:
                    stress.run(task)

    while True:
        for step in with_repairs(steps(campaign, runner, policy, rng, deadline), repairs):
            seconds += step.seconds
            edited |= isinstance(step.action, Edit) and step.action.move is not Operator.RESTART
            if step.outcome.ended:
                if fuzzing and edited:
                    fuzzing.follow(step.episode, deadline())
                    fuzzing.explore(deadline)
                edited = False
                if proving:
                    proving.follow(step.episode.objective.function, deadline())
                if solving:
                    if advisor:
                        solving.consult(step.episode.objective.function, advisor)
                    solving.follow(step.episode.objective.function)
                campaign.hunt.earn(step.episode.objective.function)
                if not campaign.usage.is_hurried:
                    hunt(campaign.hunt.due)
            if sequences:
                sequences.follow(step.outcome, deadline)
        # The hunt may come upon code that opens new objectives.
        hunt(lambda: campaign.hunt.remaining() if campaign.scheduler.done() else None)
        if solving:
            solving.finish()
        if campaign.scheduler.done() or time.monotonic() >= deadline():
            return seconds


def replay(campaign: Campaign, runner: Runner, tests: Sequence[Test]) -> list[Entry]:
    """Run and archive tests from elsewhere, at no cost to the budget."""
    traces = runner.trace(tests) if tests else []
    entries = [Entry.of(campaign.module, *run) for run in zip(tests, traces, strict=True)]
    for entry in entries:
        campaign.record(entry)
    return entries
