import contextlib
import dataclasses
import itertools
import math
from random import Random
from statistics import fmean

import numpy as np
import pytest

from a3c_cov.learn.backend import tf
from a3c_cov.learn.global_network import GlobalNetwork
from a3c_cov.learn.gradients import Gradients, action_logs, candidate_losses, forward, unflatten
from a3c_cov.learn.history import History, Transition
from a3c_cov.learn.rollout import RolloutBatch, pack
from a3c_cov.learn.settings import Hyperparameters
from a3c_cov.learn.worker import Worker
from a3c_cov.policy.actor import Actor
from a3c_cov.policy.embeddings import Embeddings
from a3c_cov.policy.weights import Weights
from a3c_cov.search.budget import SearchLimits
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.driver import steps
from a3c_cov.search.operators.table import Operator

SETTINGS = Hyperparameters(segments=4, unroll=4, replays=1)
EQUALITY = """
def f(a: int, b: int, c: int, d: float):
    if b == 7 * a + 987654:
        return 1
"""
ENDLESS = """
def f(a: int, s: str):
    if a == a + 1:
        return s

def g(a: int, b: int):
    if a + b != b + a:
        return 1
"""
LARGE = """
def f(a: int):
    if a // 7 > 3 * 10**4:
        return 1
"""


def fresh(actions="discrete"):
    return dataclasses.replace(Weights.fresh(Embeddings.load(), 0), actions=actions)


def runs(task, actor, executions):
    """Yield one fresh search after another, each as its campaign and its steps."""
    rng = Random(0)
    with contextlib.closing(task.subject.start()) as runner:
        while True:
            runner.forget()
            campaign = Campaign(task.campaign.graph, SearchLimits(executions))
            yield campaign, steps(campaign, runner, actor, rng, lambda: math.inf)


@pytest.mark.parametrize(("executions", "rehearse"), [(50, False), (50, True), (5000, False)])
def test_numpy_and_tensorflow_agree(task_of, executions, rehearse):
    noise = np.random.default_rng(0).normal(0, 0.1, fresh().vector.shape).astype(np.float32)
    actor = Actor(fresh().with_vector(noise), rehearse)
    all_steps = (step for _, taken in runs(task_of(EQUALITY), actor, executions) for step in taken)
    rollout = [
        Transition(actor.decision, s.action, s.outcome) for s in itertools.islice(all_steps, 16)
    ]
    batch = RolloutBatch(*map(tf.constant, pack(rollout, SETTINGS)))
    layers = unflatten(actor.weights.config, noise)
    heads, _ = forward(layers, actor.weights.config, batch, 4)
    logs = action_logs(layers, heads, batch)[0] + candidate_losses(layers, heads, batch)[0]
    assert any(step.decision.selection for step in rollout) == (executions == 50)
    assert batch.continues.numpy().any()
    for t, step in enumerate(rollout):
        for ours, theirs in zip(step.decision.heads, heads, strict=True):
            theirs = theirs[t].numpy()
            assert np.allclose(ours, theirs[: len(ours)] if theirs.ndim else theirs, atol=1e-3)
        if step.decision.weight:
            assert logs[t].numpy() == pytest.approx(batch.logs[t].numpy(), abs=0.02)


@pytest.mark.parametrize("actions", ["discrete", "continuous"])
def test_each_head_learns_a_small_problem(task_of, actions):
    source = EQUALITY if actions == "discrete" else LARGE
    network = GlobalNetwork(fresh(actions), 0.003)
    worker = Worker(network, Gradients(network.pull(), SETTINGS), SETTINGS, Random(0))
    task = task_of(source)

    def cost(actor, count, learn=lambda step: None):
        costs = []
        for campaign, taken in itertools.islice(runs(task, actor, 60), count):
            for step in taken:
                learn(step)
            costs.append(campaign.usage.executions)
        return fmean(costs[-30:])

    assert cost(worker.actor, 120, worker.learn) < cost(Actor(fresh(actions)), 30) / 2


def test_under_the_continuous_head_a_number_is_changed_only_by_the_gaussian(task_of):
    _, taken = next(runs(task_of(EQUALITY), Actor(fresh("continuous")), 5000))
    edits = [(step.action.move, step.outcome.best) for step in taken if step.action]
    assert {move for move, best in edits if isinstance(best, int | float)} == {Operator.GAUSSIAN}


def test_memory_and_returns_run_across_the_objectives_of_each_function(task_of):
    weights = fresh()
    weights.layers()["out/trunk/bias"][-1] = 5.0
    actor, history = Actor(weights), History(Hyperparameters(unroll=99, discount=0.5, trace=0))
    campaign, taken = next(runs(task_of(ENDLESS), actor, 12))
    by_function = {function: [] for function in campaign.functions}
    for step in taken:
        function = step.episode.objective.function
        by_function[function].append(Transition(actor.decision, step.action, step.outcome))
        history.add(campaign, function, by_function[function][-1])
    history.close()
    assert len(by_function) == 2
    for own in by_function.values():
        assert sum(step.outcome.ended for step in own) > 2
        assert not own[0].decision.before.any()
        for step, following in itertools.pairwise(own):
            assert following.decision.before is step.decision.after
            later = 5 * 0.5 ** max(step.outcome.work, 0.25)
            assert step.advantage == pytest.approx(step.outcome.reward + later - 5, abs=1e-5)
        assert own[-1].advantage == pytest.approx(own[-1].outcome.reward - 5, abs=1e-5)


def test_an_edit_that_the_network_did_not_sample_has_no_weight(task_of):
    actor = Actor(fresh().following_rules())
    _, taken = next(runs(task_of(ENDLESS), actor, 5000))
    decisions = [actor.decision for step in taken if step.action]
    assert {each.weight for each in decisions if each.lengths is None} == {0}
    assert any(0 < each.weight < 1 for each in decisions)
