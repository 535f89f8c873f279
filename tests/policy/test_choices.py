"""The network steers how values are made, and which calls set an object up."""

import contextlib
from collections import Counter
from random import Random

import numpy as np
import pytest

from a3c_cov.policy.choices import CHOICE_FEATURES, Chooser, Draw, score_function
from a3c_cov.search.actions import Edit
from a3c_cov.search.budget import SearchLimits
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.episode import Episode
from a3c_cov.search.objectives import ObjectiveKind
from a3c_cov.search.operators.table import Operator

DOOR = """
class Door:
    def __init__(self):
        self._locked, self.colour = False, "red"

    def lock(self):
        self._locked = True

    def paint(self):
        self.colour = "blue"

    def knock(self):
        locked = "who is there"
        return locked

    def push(self, force: int):
        if self._locked:
            return force
"""


@pytest.fixture
def episode(task_of):
    """An episode that has pushed an open door, and aims at a locked one."""
    task = task_of(DOOR)
    names = [function.name for function in task.campaign.module.functions]
    campaign = Campaign(task.campaign.graph, SearchLimits(50), {names.index("Door.push")})
    mutator = campaign.mutator(rng := Random(0))
    made = mutator.generator.test(names.index("Door.push"))
    with contextlib.closing(task.subject.start()) as runner:
        first = Episode(campaign, mutator, runner, campaign.scheduler.due(rng)[0])
        first.step(Edit(0, Operator.RESTART, 0, ((made[0], made[-1]),)))
        due = campaign.scheduler.due(rng)
        yield Episode(
            campaign, mutator, runner, *[x for x in due if x.kind is ObjectiveKind.BRANCH]
        )


def steered(episode, feature, slot, operator):
    logits = 6 * (np.array(CHOICE_FEATURES) == feature)
    episode.steer(Chooser(episode, logits), None)
    values = episode.mutator.values(episode.state, slot, operator)
    return [next(values) for _ in range(200)]


def test_set_up_can_favour_the_calls_that_write_what_the_condition_reads(episode):
    def added(feature):
        tests = steered(episode, feature, episode.state.slots[0], Operator.ADD_CALL)
        return Counter(episode.module.functions[test[-2][0]].name for test in tests)

    plain, favoured = added("no such feature"), added("set_up_writes_condition")
    assert favoured["Door.lock"] > 2 * plain["Door.lock"]
    assert favoured["Door.knock"] < plain["Door.knock"]


def test_a_style_can_be_favoured_for_one_step(episode):
    slot = next(x for x in episode.state.slots if x.name == "force" and isinstance(x.value, int))
    assert steered(episode, "one", slot, Operator.FRESH).count(1) > 100
    episode.step(None)
    assert episode.mutator.generator.steering is None


def test_by_the_clock_a_batch_is_cut_short_while_its_values_are_slow_to_draw(episode, monkeypatch):
    monkeypatch.setattr(episode.campaign.usage, "drawing_seconds", lambda function: -1.0)
    row = next(row for row, slot in enumerate(episode.state.slots) if slot.name == "force")
    before = episode.campaign.usage.executions
    episode.step(Edit(row, Operator.FRESH, 2))
    assert episode.campaign.usage.executions == before + 1
    assert not episode.exhausted


def test_the_score_function_is_the_chosen_features_less_their_expectation():
    gradient = score_function([Draw([(0,), (1, 2), (2,)], [2.0, 1.0, 1.0], 1)])
    assert gradient[:4] == [-0.5, 0.75, 0.5, 0]
