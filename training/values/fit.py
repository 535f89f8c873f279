"""Fits the value model to the examples, by cross-entropy."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from a3c_cov.learn.backend import TENSORFLOW, tf
from a3c_cov.policy import value_model
from a3c_cov.policy.embeddings import Embeddings
from a3c_cov.policy.features import Floats
from a3c_cov.policy.network import NUMPY, Array, Layers, Ops
from a3c_cov.policy.trees import TreeReader
from a3c_cov.policy.value_model import WINDOWS, ValueModel
from training.values.collection import examples
from training.values.examples import ModuleExamples

EPOCHS, BATCH, LEARNING_RATE, WEIGHT_DECAY, DROPOUT = 4, 128, 0.004, 0.1, 0.2
#: Labels from runs are many, noisy and close to the rules. At full weight they hold the model back.
RUN_WEIGHT = 0.15
#: Examples are padded to this many options, and those with more are left out.
MAX_OPTIONS = 20
#: The logit of an option that the rules never draw.
_NEVER = -30.0


class Table(NamedTuple):
    """Examples as arrays, with a row for each."""

    windows: Floats
    options: NDArray[np.float16]
    #: The rules' logits.
    rules: Floats
    target: Floats
    annotated: Floats

    def rows(self, chosen: Array) -> "Table":
        """Return some of the examples."""
        return Table._make(column[chosen] for column in self)


def tabulate(modules: Sequence[ModuleExamples], embeddings: Embeddings) -> Table:
    """Read the windows of each example that has a choice to make."""
    readers = [(TreeReader(module, embeddings), found) for module, found in modules]
    kept = [
        (reader, example)
        for reader, found in readers
        for example in found
        if len(example.options) <= MAX_OPTIONS and max(example.rules) < 1
    ]
    inputs = len(value_model.input_names(embeddings.width)["option"])
    options = np.zeros((len(kept), MAX_OPTIONS, inputs), np.float16)
    rules, target = np.zeros((2, len(kept), MAX_OPTIONS), np.float32)
    for row, (_, example) in enumerate(kept):
        count = len(example.options)
        options[row, :count] = value_model.option_inputs(example.options, embeddings)
        rules[row, :count], target[row, :count] = example.rules, example.target
    windows = [reader.windows((x.function, x.name, 0), WINDOWS) for reader, x in kept]
    logits = np.log(rules, out=np.full_like(rules, _NEVER), where=rules > 0)
    annotated = np.array([example.source == "annotations" for _, example in kept], np.float32)
    return Table(np.array(windows), options, logits, target, annotated)


def _logits(ops: Ops, layers: Layers, windows: Array, options: Array, rules: Array) -> Array:
    place = value_model.encode_place(ops, layers, windows)
    encoded = value_model.encode_options(ops, layers, options)
    return rules + value_model.corrections(ops, layers, place, encoded)


def predict(model: ValueModel, table: Table) -> Floats:
    """Return the logit of each example's options."""
    ops = NUMPY._replace(dot=np.matmul)
    options = table.options.astype(np.float32)
    return np.asarray(_logits(ops, model.layers, table.windows, options, table.rules))


def fit(table: Table, width: int, seed: int, epochs: int = EPOCHS) -> ValueModel:
    """Return a model that is trained on the examples."""
    layers = {name: tf.Variable(x) for name, x in ValueModel.fresh(width, seed).layers.items()}
    variables, rng = list(layers.values()), np.random.default_rng(abs(seed))
    size = min(BATCH, len(table.target))
    batches = len(table.target) // size
    schedule = tf.keras.optimizers.schedules.CosineDecay(LEARNING_RATE, epochs * batches)
    optimiser = tf.keras.optimizers.AdamW(schedule, WEIGHT_DECAY)
    optimiser.build(variables)

    def update(batch: Table) -> None:
        with tf.GradientTape() as tape:
            options = tf.cast(batch.options, tf.float32)
            logits = _logits(TENSORFLOW, layers, batch.windows, options, batch.rules)
            each = tf.nn.softmax_cross_entropy_with_logits(batch.target, logits)
            loss = tf.reduce_mean(each * tf.maximum(batch.annotated, RUN_WEIGHT))
        optimiser.apply(tape.gradient(loss, variables), variables)

    step = tf.function(update, autograph=False)
    for _ in range(epochs):
        for chosen in rng.permutation(len(table.target))[: batches * size].reshape(batches, size):
            batch = table.rows(chosen)
            kept = rng.random((size, 1, batch.windows.shape[-1]), np.float32) >= DROPOUT
            step(batch._replace(windows=batch.windows * kept / np.float32(1 - DROPOUT)))
    return ValueModel({name: layer.numpy() for name, layer in layers.items()})


def stage(work: Path, embeddings: Embeddings, seed: int) -> ValueModel:
    """Gather the training examples, unless `work` has them, and fit a model."""
    return fit(tabulate(examples(work, "train"), embeddings), embeddings.width, seed)
