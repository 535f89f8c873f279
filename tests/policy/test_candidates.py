"""Values that are drawn before they run, and what is known of them."""

import contextlib
import math
from random import Random

import numpy as np
import pytest

from a3c_cov.policy.actor import Actor
from a3c_cov.policy.candidate_features import CANDIDATE_FEATURES, describe_candidates
from a3c_cov.policy.candidates import (
    CANDIDATES,
    Candidate,
    CandidateFilter,
    draw_candidates,
    executions_are_scarce,
)
from a3c_cov.policy.counterfactual import counterfactual_gains
from a3c_cov.policy.embeddings import Embeddings
from a3c_cov.policy.features import observe
from a3c_cov.policy.registry import policy_factory
from a3c_cov.policy.rules import rule_scores
from a3c_cov.policy.weights import Weights
from a3c_cov.search.actions import Edit
from a3c_cov.search.blocking_branch import BlockingBranch
from a3c_cov.search.budget import SearchLimits
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.driver import steps
from a3c_cov.search.episode import Episode
from a3c_cov.search.objectives import ObjectiveKind
from a3c_cov.search.operators.context import SearchState
from a3c_cov.search.operators.table import Operator
from a3c_cov.search.slots import InputNode, SlotKind

GUARDED = """
def f(a: int, b: int):
    if a > 100:
        if b == 4711:
            return 1
"""
COUNTER = """
class Counter:
    def __init__(self):
        self.count = 0

    def bump(self):
        self.count += 1
"""
ENDLESS = "def f(a: int, s: str, x: float):\n    if a == a + 1:\n        return s, x\n"


@pytest.fixture
def episode(task_of):
    """An episode that stands at `f(500, 7)` and aims at `b == 4711`, after a few runs."""
    task = task_of(GUARDED)
    campaign, rng = Campaign(task.campaign.graph, SearchLimits(50)), Random(0)
    mutator = campaign.mutator(rng)
    with contextlib.closing(task.subject.start()) as runner:
        for arguments in [(500, 7), (-3, 7), (-3, 8), (-3, 9)]:
            started = Episode(campaign, mutator, runner, campaign.scheduler.due(rng)[0])
            started.step(Edit(0, Operator.RESTART, 0, (((0, arguments),),)))
        objectives = [
            objective
            for objective in campaign.scheduler.due(rng)
            if objective.kind is ObjectiveKind.BRANCH
        ]
        objectives[0].tries = 0
        yield Episode(campaign, mutator, runner, objectives[0])


def candidate(episode, name, value):
    row = next(i for i, slot in enumerate(episode.state.slots) if slot.name == name)
    return Candidate(row, Operator.FRESH, value, 0)


def features(episode, name, value):
    (row,) = describe_candidates(episode, [candidate(episode, name, value)])
    return dict(zip(CANDIDATE_FEATURES, row, strict=True))


def test_the_outcome_is_predicted_from_the_operands(episode):
    assert features(episode, "b", 4711)["satisfies"] == 1
    assert [features(episode, "b", b)["nearer"] for b in (4000, -4000)] == [1, -1]
    assert features(episode, "b", 4000)["satisfies"] == 0
    assert features(episode, "a", 4711)["foreseen"] == 0


def test_a_value_like_those_that_missed_the_condition_stands_out(episode):
    missing, unknown = features(episode, "a", -3), features(episode, "a", 10**9)
    assert missing["barred"] > unknown["barred"] == 0
    assert missing["reach_gain"] < 0
    assert unknown["unseen"] > missing["unseen"] == 0


def test_drawing_candidates_runs_nothing_and_repeats_no_test(episode):
    logits = np.where(episode.action_mask(), 0.0, -np.inf).ravel()
    for _ in range(20):
        candidates = draw_candidates(episode, logits)
        assert len(candidates) == CANDIDATES
        assert all(o.value != episode.state.slots[o.slot].value for o in candidates)
    assert episode.campaign.usage.executions == 4


def test_only_the_chosen_candidate_runs(episode):
    outcome = episode.step(candidate(episode, "b", 4711).edit())
    assert outcome.terminated
    assert [entry.test for entry, _ in outcome.runs] == [((0, (500, 4711)),)]
    assert episode.campaign.usage.executions == 5


def test_poor_candidates_are_skipped_but_never_for_long(episode):
    candidates = CandidateFilter()
    skips = [candidates.skips(episode, best) for best in (2, -5, -6, -7, -8, -9)]
    assert skips == [False, True, True, True, False, True]


def test_counterfactual_runs_tell_candidates_apart_and_keep_nothing(episode):
    covered = set(episode.campaign.archive.covered)
    hit, nearer, farther = counterfactual_gains(
        episode, [candidate(episode, "b", b) for b in (4711, 4700, -9)]
    )
    assert hit > nearer > farther == 0
    assert set(episode.campaign.archive.covered) == covered
    assert episode.campaign.usage.executions == 4


def test_a_network_can_start_from_the_rules_without_reading_them(episode):
    actor = Actor(Weights.fresh(Embeddings.load(), 1).following_rules())
    actor.act(episode)
    assert not actor.decision.pairs[..., -1].any()
    assert np.allclose(actor.decision.heads.edits, rule_scores(observe(episode)), atol=1e-5)


def test_nothing_is_ranked_once_coverage_is_full(episode):
    assert executions_are_scarce(episode)
    episode.step(candidate(episode, "b", 4711).edit())
    episode.campaign.scheduler.done()
    assert not executions_are_scarce(episode)


@pytest.mark.parametrize(("gaussian", "inside"), [(None, 7), (lambda slot: (4.2, 0.01), 4711)])
def test_the_gaussian_operator_stays_near_its_mean_and_can_hit_the_target(
    episode, gaussian, inside
):
    episode.steer(None, gaussian)
    slot = next(slot for slot in episode.state.slots if slot.name == "b")
    values = list(episode.mutator.values(episode.state, slot, Operator.GAUSSIAN))
    assert inside in values
    assert 0.8 < np.median(values) / inside < 1.25


def test_no_call_is_dropped_that_a_later_one_needs(task_of):
    task = task_of(COUNTER)
    names = [function.name for function in task.campaign.module.functions]
    mutator = task.campaign.mutator(Random(0))
    made = mutator.generator.test(names.index("Counter.bump"))
    make, bump = made[0], made[-1]
    test = (make, bump, bump)
    whole = InputNode((), task.campaign.module.test_type, test, SlotKind.TEST)
    state = SearchState(bump[0], test, [whole], BlockingBranch())
    assert set(mutator.values(state, whole, Operator.DROP_CALL)) == {(make, bump), test}


@pytest.mark.parametrize("policy", ["shipped", "rules"])
@pytest.mark.parametrize(("executions", "offered"), [(40, True), (5000, False)])
def test_candidates_are_for_small_budgets(task_of, policy, executions, offered):
    task = task_of(ENDLESS)
    campaign = Campaign(task.campaign.graph, SearchLimits(executions))
    with contextlib.closing(task.subject.start()) as runner:
        taken = steps(campaign, runner, policy_factory(policy, 0)(), Random(0), lambda: math.inf)
        given = [step.action.values for step in taken if step.action]
    assert any(given) == offered
    assert campaign.usage.executions == executions
