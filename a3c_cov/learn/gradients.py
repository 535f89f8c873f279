"""From a rollout and the weights that made it to a clipped gradient."""

from typing import NamedTuple

import numpy as np

from a3c_cov.learn import losses
from a3c_cov.learn.backend import TENSORFLOW, tf
from a3c_cov.learn.rollout import RolloutBatch, empty_batch
from a3c_cov.learn.settings import Hyperparameters
from a3c_cov.policy import network
from a3c_cov.policy.features import Floats
from a3c_cov.policy.layout import NetworkConfig, current_layout
from a3c_cov.policy.network import Array, Heads, Layers
from a3c_cov.policy.trees import WINDOWS_PER_PLACE, window_size
from a3c_cov.policy.weights import Weights
from a3c_cov.search.operators.table import Operator
from a3c_cov.search.slots import MAX_SLOTS

#: The weight of the batch length in the entropy bonus. Varying it explores nothing new.
_LENGTH_ENTROPY = 0.1
#: The weight of fitting the Gaussians to the numbers that gained.
_GAUSSIAN = 0.2


class Losses(NamedTuple):
    """What one update measured."""

    value: float
    policy: float
    entropy: float
    advantage: float
    grad_norm: float
    var_norm: float


def unflatten(config: NetworkConfig, vector: Array) -> Layers:
    """Return the layers of a vector of weights."""
    shapes = current_layout(config).shapes
    parts = tf.split(vector, [int(np.prod(shape)) for shape in shapes.values()])
    return {name: tf.reshape(part, shapes[name]) for name, part in zip(shapes, parts, strict=True)}


def forward(
    layers: Layers, config: NetworkConfig, batch: RolloutBatch, unroll: int
) -> tuple[Heads, Array]:
    """Return the heads at every step, and the rating of every step's objective."""
    ops = TENSORFLOW
    readouts = tf.gather(network.read_out(ops, layers, config, batch.windows), batch.places)
    present = batch.present[..., None]
    codes = network.encode(ops, layers, batch.state, batch.slots, present, readouts[:, :-1])

    def by_time(steps: Array) -> list[Array]:
        return list(tf.unstack(tf.reshape(steps, [-1, unroll, steps.shape[-1]]), axis=1))

    stored = by_time(batch.memory)
    memories = stored[:1]
    for inputs, continues, before in zip(
        by_time(codes.state), by_time(batch.continues[:, None]), stored, strict=True
    ):
        memory = continues * memories[-1] + (1 - continues) * before
        memories.append(network.recur(ops, layers, config, inputs, memory))
    memory = tf.reshape(tf.stack(memories[1:], axis=1), batch.memory.shape)
    heads = network.decide(ops, layers, codes, memory, batch.pairs)
    return heads, network.rate_objectives(ops, layers, batch.objective, readouts[:, -1])


def action_logs(layers: Layers, heads: Heads, batch: RolloutBatch) -> tuple[Array, Array]:
    """Return the log-probability of each step's action, and the entropy of the edits."""
    edits = tf.reshape(heads.edits, [-1, MAX_SLOTS * len(Operator)])
    total = tf.reduce_logsumexp(losses.masked(edits, batch.allowed[:, :-1]), 1)
    logits = tf.concat([edits, (heads.give_up + total)[:, None]], axis=1)
    logs, entropy = losses.categorical(logits, batch.allowed, batch.choice)
    slot, operator = batch.choice // len(Operator), batch.choice % len(Operator)
    # Giving up is in no slot, so its one-hot row is all zeros and it has no length.
    chosen = tf.one_hot(slot, MAX_SLOTS)
    lengths = tf.reduce_sum(heads.lengths * chosen[..., None], axis=1)
    lengths += tf.matmul(tf.one_hot(operator, len(Operator)), layers["out/length"])
    length_logs, length_entropy = losses.categorical(lengths, True, batch.length)
    has_length = tf.reduce_sum(chosen, axis=1)
    logs += has_length * length_logs
    # With candidates, the action is all that were drawn and the choice among them. The best of
    # several is no sample of the edits, so it alone earns them nothing.
    present = tf.cast(batch.trial_edits >= 0, tf.float32)
    drawn = tf.reduce_sum((_trial_logits(heads, batch) - total[:, None]) * present, axis=1)
    logs = tf.where(batch.ranked > 0, batch.unlabelled * drawn, logs)
    return logs, entropy + _LENGTH_ENTROPY * has_length * length_entropy


def candidate_losses(layers: Layers, heads: Heads, batch: RolloutBatch) -> tuple[Array, Array]:
    """Return the log-probability of each chosen candidate, and the loss on their gains."""
    slots = _of_trial_slots(heads.slots, batch)
    expected, preference = network.rate_candidates(TENSORFLOW, layers, batch.candidates, slots)
    logits = network.GAIN_EXPONENT * tf.stop_gradient(expected) + preference
    logs, _ = losses.categorical(logits, batch.trial_edits >= 0, batch.candidate)
    # But for a constant, this is the log-probability of the choices that made its value.
    logs += tf.gather(_choice_logits(heads, batch), batch.candidate, batch_dims=1)
    run = batch.trial_work * (batch.ranked * batch.emphasis)[:, None]
    loss = losses.rate_loss(expected, batch.trial_gains, 1.0, run)
    return logs * batch.ranked, loss + losses.ranking_loss(expected, batch.trial_gains, run)


def trial_loss(heads: Heads, batch: RolloutBatch) -> Array:
    """Return the loss of edits, choices and Gaussians as predictors of what the trials gained.

    It is a regression, so it holds whatever policy made the trials.
    """
    logits = _trial_logits(heads, batch) + _choice_logits(heads, batch)
    expected, gains = logits / network.EDIT_EXPONENT + heads.rate[:, None], batch.trial_gains
    run = tf.cast(batch.trial_work > 0, tf.float32) * batch.emphasis[:, None]
    unbiased = run * (1 - batch.unlabelled)[:, None]
    loss = losses.rate_loss(expected, gains, batch.trial_work, unbiased)
    loss += losses.ranking_loss(expected, gains, unbiased)
    numbers = batch.trial_numbers
    mean, spread = network.gaussian(TENSORFLOW, _of_trial_slots(heads.row, batch), numbers[..., 1:])
    misfit = losses.gaussian_loss(mean, spread, numbers[..., 0]) * gains * numbers[..., 3]
    return loss + _GAUSSIAN * losses.weighted_mean(misfit, run)


def _trial_logits(heads: Heads, batch: RolloutBatch) -> Array:
    edits = tf.reshape(heads.edits, [-1, MAX_SLOTS * len(Operator)])
    return tf.gather(edits, tf.maximum(batch.trial_edits, 0), batch_dims=1)


def _choice_logits(heads: Heads, batch: RolloutBatch) -> Array:
    return tf.reduce_sum(batch.candidates[..., -network.CHOICES :] * heads.choices[:, None], -1)


def _of_trial_slots(by_slot: Array, batch: RolloutBatch) -> Array:
    return tf.matmul(tf.one_hot(batch.trial_edits // len(Operator), MAX_SLOTS), by_slot)


class Gradients:
    """One traced graph, which any number of workers may call at once with their own weights."""

    def __init__(self, weights: Weights, settings: Hyperparameters) -> None:
        self._config = weights.config
        self._settings = settings
        windows = np.zeros(
            (1, WINDOWS_PER_PLACE, window_size(weights.config.embedding)), np.float32
        )
        inputs = [weights.vector, *empty_batch(settings.rollout, windows)]
        specs = [tf.TensorSpec(array.shape, array.dtype) for array in inputs]
        specs[-1] = tf.TensorSpec((None, *windows.shape[1:]))
        self._graph = tf.function(self._compute, autograph=False).get_concrete_function(*specs)

    def __call__(self, weights: Weights, batch: RolloutBatch) -> tuple[Floats, Losses]:
        """Return the gradient of the loss, clipped to `max_norm`."""
        # This runs the graph on the calling thread, so workers do not queue for each other.
        with tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
            gradient, measures = self._graph(*map(tf.constant, (weights.vector, *batch)))
        return gradient.numpy(), Losses(*measures.numpy().tolist())

    def _compute(self, vector: Array, *arrays: Array) -> tuple[Array, Array]:
        batch, settings = RolloutBatch(*arrays), self._settings
        real = batch.present[:, 0]
        with tf.GradientTape() as tape:
            tape.watch(vector)
            layers = unflatten(self._config, vector)
            heads, ratings = forward(layers, self._config, batch, settings.unroll)
            logs, entropies = action_logs(layers, heads, batch)
            candidate_logs, candidate = 0.0, 0.0
            if self._config.offers:
                candidate_logs, candidate = candidate_losses(layers, heads, batch)
            log_ratio = logs + candidate_logs - batch.logs
            policy = losses.policy_loss(log_ratio, batch.advantage * batch.weight, real)
            entropy = losses.weighted_mean(entropies, real)
            value = losses.value_loss(heads.value, batch.target, real * batch.weight)
            objective = losses.rate_loss(ratings, batch.finds, batch.work, real)
            bonus = settings.entropy * losses.weighted_mean(entropies * batch.price, real)
            total = policy - bonus + settings.value * value + settings.aim * objective
            total += settings.offer * (candidate + trial_loss(heads, batch))
        gradient = tape.gradient(total, vector)
        advantage = losses.weighted_mean(batch.advantage, real)
        measures = [value, policy, entropy, advantage, tf.norm(gradient), tf.norm(vector)]
        return tf.clip_by_norm(gradient, settings.max_norm), tf.stack(measures)
