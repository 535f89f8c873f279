"""The network is told what earlier edits did to a condition, whatever they were aimed at."""

import contextlib
from random import Random

import pytest

from a3c_cov.policy.evidence import describe_objectives, with_evidence
from a3c_cov.policy.features import observe
from a3c_cov.policy.layout import CURRENT_NAMES as NAMES
from a3c_cov.search.actions import Edit
from a3c_cov.search.budget import SearchLimits
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.driver import replay
from a3c_cov.search.episode import Episode
from a3c_cov.search.operators.table import Operator

PUMP = """
def pump(level: int, speed: int, spare: int):
    if level == 7001:
        return "full"
    if level >= 0:
        if speed == 9001:
            return "fast"
    return "idle"
"""


class Search:
    """A search of `pump` that has run one test, which reaches every condition."""

    def __init__(self, task, runner):
        self.campaign, self.runner = Campaign(task.campaign.graph, SearchLimits(50)), runner
        (self.function,) = self.campaign.functions
        replay(self.campaign, runner, [((self.function, (1, 2, 3)),)])

    def episode(self, text):
        campaign, rng = self.campaign, Random(0)
        (objective,) = [
            each
            for each in campaign.scheduler.due(rng)
            if each.goal_path and campaign.module.site(each.goal_path[0]).text == text
        ]
        return Episode(campaign, campaign.mutator(rng), self.runner, objective)

    def edit(self, name, value):
        """Change one input, in an attempt at the first condition."""
        episode = self.episode("level == 7001")
        episode.step(Edit(row_of(episode, name), Operator.STEP, 0, (value,)))


def row_of(episode, name):
    return [slot.name for slot in episode.state.slots].index(name)


@pytest.fixture
def search(task_of):
    task = task_of(PUMP)
    with contextlib.closing(task.subject.start()) as runner:
        yield Search(task, runner)


def slot_features(episode, name):
    seen = with_evidence(episode, observe(episode))
    return dict(zip(NAMES.slot, seen.slots[row_of(episode, name)], strict=True))


def test_edits_for_one_condition_show_which_inputs_move_another(search):
    assert slot_features(search.episode("speed == 9001"), "speed")["untested"]
    search.edit("speed", 40)
    search.edit("spare", 41)
    search.edit("level", -5)
    episode = search.episode("speed == 9001")
    speed, spare, level = (slot_features(episode, name) for name in ("speed", "spare", "level"))
    assert speed["moves"] and not (speed["untested"] or speed["loses"] or speed["never_moved"])
    assert spare["never_moved"] and not spare["moves"]
    assert level["loses"] and not level["moves"]


def test_an_objective_shows_whether_anything_has_moved_its_condition(search):
    def ever_moved():
        (row,) = describe_objectives(search.campaign, [search.episode("speed == 9001").objective])
        return dict(zip(NAMES.objective, row, strict=True))["ever_moved"]

    search.edit("spare", 41)
    assert not ever_moved()
    search.edit("speed", 40)
    assert ever_moved()


def test_an_operator_s_batches_are_counted_across_objectives(search):
    search.edit("spare", 41)
    episode = search.episode("speed == 9001")
    counts = with_evidence(episode, observe(episode)).pairs[..., NAMES.pair.index("batches")]
    assert [*zip(*counts.nonzero(), strict=True)] == [(row_of(episode, "spare"), Operator.STEP)]
