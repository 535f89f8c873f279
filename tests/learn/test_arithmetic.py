import math

import numpy as np
import pytest
from pytest import approx

from a3c_cov.learn import losses
from a3c_cov.learn.backend import tf
from a3c_cov.learn.global_network import GlobalNetwork
from a3c_cov.learn.returns import advantages
from a3c_cov.policy.embeddings import Embeddings
from a3c_cov.policy.weights import Weights

REWARDS, VALUES = [1.0, 0.0, 2.0], [0.5, 1.0, 1.5]


@pytest.mark.parametrize(
    ("final", "traces", "expected"),
    [
        # With a discount of 0.5 the errors are 1, -0.25 and 0.5; each passes on a quarter.
        (0.0, [0.5] * 3, [1 - 0.125 / 4, -0.25 + 0.5 / 4, 0.5]),
        # Cut short in a state worth 4, the last error is 2.5.
        (4.0, [0.5] * 3, [1 + 0.375 / 4, -0.25 + 2.5 / 4, 2.5]),
        # Nothing flows back from a step that the policy did not sample.
        (0.0, [0.5, 0.0, 0.5], [1, -0.25 + 0.5 / 4, 0.5]),
    ],
)
def test_advantages(final, traces, expected):
    assert advantages(REWARDS, VALUES, final, [0.5] * 3, traces).tolist() == expected


def test_with_a_full_trace_the_targets_are_the_discounted_returns():
    targets = advantages(REWARDS, VALUES, 4.0, [0.5] * 3, [1.0] * 3) + VALUES
    assert targets.tolist() == [1 + 2 / 4 + 4 / 8, 2 / 2 + 4 / 4, 2 + 4 / 2]


def test_a_masked_action_has_no_probability_and_adds_no_entropy():
    logits = tf.constant([[math.log(3), 50.0, 0.0]])
    log, entropy = losses.categorical(logits, [[True, False, True]], tf.constant([2]))
    assert log.numpy() == approx([math.log(0.25)])
    assert entropy.numpy() == approx([-0.75 * math.log(0.75) - 0.25 * math.log(0.25)])


def test_the_gaussian_loss_is_the_density_nearby_and_linear_far_off():
    loss = losses.gaussian_loss(1.0, math.log(2), tf.constant([3.0, 21.0, 41.0])).numpy()
    assert loss[0] == approx(0.5 + math.log(2 * math.sqrt(math.tau)))
    assert loss[2] - loss[1] == approx(20)


def test_losses_and_where_their_gradients_go():
    first, second = tf.Variable([-1.0, -2.0, 7.0]), tf.Variable([3.0, -1.0, 9.0])
    real = tf.constant([1.0, 1.0, 0.0])
    with tf.GradientTape(persistent=True) as tape:
        policy = losses.policy_loss(first - tf.stop_gradient(first), second, real)
        value = losses.value_loss(first, second, real)
    assert (float(policy), float(value)) == (-(3 - 1) / 2, (16 + 1) / 4)
    assert tape.gradient(policy, first).numpy().tolist() == [-1.5, 0.5, 0]
    assert tape.gradient(value, first).numpy().tolist() == [-2, -0.5, 0]
    assert tape.gradient(policy, second) is None
    assert tape.gradient(value, second) is None


def test_a_replay_stops_pushing_a_probability_that_has_moved_far_enough():
    log_ratio = tf.Variable([0.5, 0.5, -0.5, -0.5])
    with tf.GradientTape() as tape:
        loss = losses.policy_loss(log_ratio, tf.constant([1.0, -1, 1, -1]), tf.ones(4))
    assert np.sign(tape.gradient(loss, log_ratio)).tolist() == [0, 1, -1, 0]


def test_a_push_is_one_adam_step_and_leaves_pulled_weights_alone():
    network = GlobalNetwork(Weights.fresh(Embeddings.load(), 0), learning_rate=0.1)
    before = network.pull()
    kept = before.vector.copy()
    network.push(np.full_like(kept, np.nan))
    network.push(np.full_like(kept, 2))
    _, state = network.snapshot()
    assert np.allclose(network.pull().vector, kept - 0.1, atol=1e-4)
    assert (state.mean[0], state.variance[0], state.updates) == approx((0.2, 0.004, 1), rel=1e-4)
    assert np.array_equal(before.vector, kept)


def test_offers_are_compared_only_with_those_run_in_the_same_step():
    scores = tf.constant([[math.log(3), 0.0, 50.0]])
    finds, run = tf.constant([[1.0, 0.0, 0.0]]), tf.constant([[1.0, 1.0, 0.0]])
    for shifted in (scores, scores + 7):
        ranking = losses.ranking_loss(shifted, finds, run).numpy()
        assert ranking == approx(-math.log(0.75) / 2, abs=1e-5)
