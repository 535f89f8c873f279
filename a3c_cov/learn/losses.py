"""Log-probabilities, entropies and losses: functions of arrays alone."""

import math

from a3c_cov.learn.backend import tf
from a3c_cov.policy.network import Array

#: Finite, so that a masked action's `0 * log(0)` is 0.
_MASKED = -1e9
_CLIP = 0.3
_LOG_ROOT_TAU = 0.5 * math.log(math.tau)


def masked(logits: Array, allowed: Array) -> Array:
    """Return logits under which only what is allowed has any probability."""
    return tf.where(allowed, logits, _MASKED)


def categorical(logits: Array, allowed: Array, choice: Array) -> tuple[Array, Array]:
    """Return each row's log-probability of its choice, and its entropy, over what is allowed."""
    logs = tf.nn.log_softmax(masked(logits, allowed))
    return tf.gather(logs, choice, batch_dims=1), -tf.reduce_sum(tf.exp(logs) * logs, axis=-1)


def gaussian_loss(mean: Array, log_deviation: Array, point: Array) -> Array:
    """Return the negative log-density, which beyond two deviations grows only linearly."""
    error = tf.abs(point - mean) * tf.exp(-log_deviation)
    near = tf.minimum(error, 2.0)
    return near * (error - near / 2) + log_deviation + _LOG_ROOT_TAU


def weighted_mean(values: Array, weights: Array) -> Array:
    """Return the weighted mean, or less if the weights add up to under 1."""
    return tf.reduce_sum(values * weights) / tf.maximum(tf.reduce_sum(weights), 1)


def policy_loss(log_ratio: Array, advantage: Array, weights: Array) -> Array:
    """Return the clipped loss of Schulman et al. (2017), given `log(pi(a) / pi_then(a))`.

    For the weights that took the action, its gradient is that of `-mean(log pi(a) * A)`. A replay
    stops pushing once the probability has moved by `_CLIP`. No gradient flows into the advantage.
    """
    ratio, advantage = tf.exp(tf.minimum(log_ratio, 1.0)), tf.stop_gradient(advantage)
    clipped = tf.clip_by_value(ratio, 1 - _CLIP, 1 + _CLIP)
    return -weighted_mean(tf.minimum(ratio * advantage, clipped * advantage), weights)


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
