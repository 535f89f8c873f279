"""Log-probabilities, entropies and losses: functions of arrays alone."""

import math

from a3c_cov.learn.backend import tf
from a3c_cov.policy.network import Array

#: Finite, so that a masked action's `0 * log(0)` is 0.
_MASKED = -1e9
_LOG_ROOT_TAU = 0.5 * math.log(math.tau)


def masked(logits: Array, allowed: Array) -> Array:
    """Return logits under which only what is allowed has any probability."""
    return tf.where(allowed, logits, _MASKED)


def categorical(logits: Array, allowed: Array, choice: Array) -> tuple[Array, Array]:
    """Return each row's log-probability of its choice, and its entropy, over what is allowed."""
    logs = tf.nn.log_softmax(masked(logits, allowed))
    return tf.gather(logs, choice, batch_dims=1), -tf.reduce_sum(tf.exp(logs) * logs, axis=-1)


def normal(mean: Array, log_deviation: Array, present: Array, row: Array) -> tuple[Array, Array]:
    """Return each row's log-density, summed over its present slots, and their mean entropy."""
    logs = -0.5 * tf.square((row - mean) * tf.exp(-log_deviation)) - log_deviation - _LOG_ROOT_TAU
    entropy = tf.reduce_sum((log_deviation + _LOG_ROOT_TAU + 0.5) * present, axis=-1)
    count = tf.maximum(tf.reduce_sum(present, axis=-1), 1)
    return tf.reduce_sum(logs * present, axis=-1), entropy / count


def weighted_mean(values: Array, weights: Array) -> Array:
    """Return the mean of the values whose weight is 1, or 0 if there is none."""
    return tf.reduce_sum(values * weights) / tf.maximum(tf.reduce_sum(weights), 1)


def policy_loss(log_probability: Array, advantage: Array, weights: Array) -> Array:
    """Return `-mean(log pi(a) * A)`. No gradient flows into the advantage."""
    return -weighted_mean(log_probability * tf.stop_gradient(advantage), weights)


def value_loss(value: Array, target: Array, weights: Array) -> Array:
    """Return `mean((R - V)^2) / 2`. No gradient flows into the target."""
    return 0.5 * weighted_mean(tf.square(tf.stop_gradient(target) - value), weights)


def rate_loss(log_rate: Array, finds: Array, work: Array, weights: Array) -> Array:
    """Return the Poisson loss, which is least where `exp(log_rate)` is `sum(finds) / sum(work)`."""
    return weighted_mean(tf.exp(tf.minimum(log_rate, 5.0)) * work - finds * log_rate, weights)


def ranking_loss(log_rate: Array, finds: Array, weights: Array) -> Array:
    """Return the Poisson loss given each row's total, so that only its differences count."""
    logs = tf.nn.log_softmax(masked(log_rate, weights > 0))
    return -weighted_mean(logs * finds, weights)


def comparison_loss(logits: Array, finds: Array, weights: Array) -> Array:
    """Return the policy loss for rows of actions drawn in one state, whose mean is the baseline.

    Each row's advantages add up to 0, so logits serve as well as log-probabilities.
    """
    total = tf.reduce_sum(finds * weights, axis=-1, keepdims=True)
    mean = total / tf.maximum(tf.reduce_sum(weights, axis=-1, keepdims=True), 1)
    return policy_loss(logits, finds - mean, weights)
