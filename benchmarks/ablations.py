"""Train the policy with one part left out at a time, and score each on the validation set."""

import contextlib
import dataclasses
import functools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from a3c_cov.learn.schedule import Task
from a3c_cov.policy.actor import Actor
from a3c_cov.policy.embeddings import Embeddings
from a3c_cov.policy.layout import NetworkConfig
from a3c_cov.policy.weights import Weights
from benchmarks import markdown, product
from benchmarks.baselines import with_interval
from benchmarks.command import (
    Measurement,
    measure_missing,
    measuring_parser,
    plain_errors,
    positive,
)
from benchmarks.results import Results
from training import sets, validate

SECTION = "ablations"
EXECUTIONS, TRIALS = 25, 4
STEPS = 50_000


class Variant(NamedTuple):
    """The parts that a policy is trained with."""

    network: NetworkConfig = NetworkConfig()
    pretrained: bool = True
    value_model: bool = True
    actions: str = "discrete"


VARIANTS = {
    "whole": Variant(),
    "no tree convolution": Variant(NetworkConfig(tree=False)),
    "random embeddings": Variant(pretrained=False),
    "no LSTM": Variant(NetworkConfig(lstm=False)),
    "continuous": Variant(actions="continuous"),
    "no value model": Variant(value_model=False),
}


def starting_weights(variant: Variant, work: Path, seed: int) -> Weights:
    """Return a fresh network, with a value model that has the same parts."""
    from training.values import collection, fit  # which imports TensorFlow

    embeddings = Embeddings.load() if variant.pretrained else Embeddings.load().randomised(seed)
    weights, values = Weights.fresh(embeddings, seed, variant.network), None
    if variant.value_model:
        table = fit.tabulate(collection.examples(work, "train"), embeddings)
        table.windows[...] *= variant.network.tree
        values = fit.fit(table, embeddings.width, seed)
        values.layers["convolution"][...] *= variant.network.tree
    return dataclasses.replace(weights, actions=variant.actions, values=values)


def measurements(
    tasks_of: Callable[[str], list[Task]], work: Path, steps: int, seeds: int
) -> list[Measurement]:
    """Return a training and its scoring for each seed and variant."""

    def take(variant: str, seed: int, scratch: Path) -> dict[str, Any]:
        from training import recipe  # which imports TensorFlow

        tasks, unseen, began = tasks_of("train"), tasks_of("validation"), time.monotonic()
        start = starting_weights(VARIANTS[variant], work, seed)
        weights = recipe.train_short(tasks, start, steps, seed, scratch)
        trials = range(seed * TRIALS, (seed + 1) * TRIALS)
        found = validate.scores(unseen, [lambda: Actor(weights)], trials, [EXECUTIONS])
        files = " ".join(f"{score:.1f}" for score in found[0, 0])
        return {"variant": variant, "files": files, "seconds": round(time.monotonic() - began)}

    version = f"{product.version()} {steps} steps"
    return [
        Measurement(f"{name} {seed}", version, functools.partial(take, name, seed), (name,))
        for seed in range(1, seeds + 1)
        for name in VARIANTS
    ]


def report(results: Results) -> str:
    """Return each variant's mean, and its lead over the whole with an interval over the files."""
    by_seed: dict[str, dict[str, list[float]]] = {variant: {} for variant in VARIANTS}
    training = ""
    for key, run in results.sections.get(SECTION, {}).items():
        by_seed[run["variant"]][key.split()[-1]] = [float(x) for x in run["files"].split()]
        training = run["version"].partition(" ")[2]
    rows, whole = [], by_seed["whole"]
    for variant, runs in by_seed.items():
        if seeds := sorted(runs.keys() & whole):
            own, other = (np.mean([each[seed] for seed in seeds], axis=0) for each in (runs, whole))
            lead = with_interval((own - other).tolist())
            rows.append(
                [variant, training, len(seeds), own.mean(), None if runs is whole else lead]
            )
    head = ["Policy", "Training", "Seeds", f"{EXECUTIONS} executions", "Against the whole"]
    return markdown.table(head, rows) if rows else markdown.NOTHING


def main() -> None:
    """Run the command."""
    parser = measuring_parser(__doc__, jobs=False)
    add = parser.add_argument
    add("--work", type=Path, default=sets.WORK, metavar="DIR", help="for the training data")
    add("--steps", type=positive, default=STEPS, metavar="N", help=f"of each training ({STEPS:,})")
    add("--seeds", type=positive, default=1, metavar="N")
    options = parser.parse_args()
    sets.isolate(options.work)
    with contextlib.ExitStack() as stack:

        @functools.cache
        def tasks_of(name: str) -> list[Task]:
            return stack.enter_context(sets.loaded(options.work, name))

        due = measurements(tasks_of, options.work, options.steps, options.seeds)
        print(report(measure_missing(SECTION, due, options)))


if __name__ == "__main__":
    with plain_errors():
        main()
