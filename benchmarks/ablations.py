"""Train the policy with one part left out at a time, and score each on the validation set."""

import contextlib
import dataclasses
import functools
import math
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

from a3c_cov.learn.schedule import Task
from a3c_cov.policy.actor import Actor
from a3c_cov.policy.embeddings import Embeddings
from a3c_cov.policy.layout import NetworkConfig
from a3c_cov.policy.weights import Weights
from benchmarks import markdown, product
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
BUDGETS = (25, 100)
#: Student's t for a 95% interval, by the number of seeds. More seeds use the last value.
_T = {2: 12.71, 3: 4.30, 4: 3.18, 5: 2.78}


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
    "no value model": Variant(value_model=False),
    "continuous": Variant(actions="continuous"),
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
        (found,) = validate.scores(unseen, [lambda: Actor(weights)], [seed], BUDGETS)
        row = found.mean(axis=1).tolist()
        return {"variant": variant, "scores": row, "seconds": round(time.monotonic() - began)}

    version = f"{product.version()} {steps} steps"
    return [
        Measurement(f"{name} {seed}", version, functools.partial(take, name, seed), (name,))
        for seed in range(1, seeds + 1)
        for name in VARIANTS
    ]


def _interval(samples: list[float], sign: str = "") -> str:
    half = _T[min(len(samples), max(_T))] * stdev(samples) / math.sqrt(len(samples))
    return f"{fmean(samples):{sign}.1f} ± {half:.1f}"


def report(results: Results) -> str:
    """Return each variant's mean over its seeds, and its lead over the whole at the same seeds."""
    by_seed: dict[str, dict[str, Any]] = {variant: {} for variant in VARIANTS}
    for key, run in results.sections.get(SECTION, {}).items():
        by_seed[run["variant"]][key.split()[-1]] = run
    rows, whole = [], by_seed["whole"]
    for variant, runs in by_seed.items():
        if len(runs) > 1:
            means = {seed: fmean(run["scores"]) for seed, run in runs.items()}
            leads = [means[seed] - fmean(whole[seed]["scores"]) for seed in runs.keys() & whole]
            lead = _interval(leads, "+") if runs is not whole and len(leads) > 1 else None
            each = map(fmean, zip(*(run["scores"] for run in runs.values()), strict=True))
            training = next(iter(runs.values()))["version"].partition(" ")[2]
            rows.append([variant, training, len(runs), *each, _interval([*means.values()]), lead])
    budgets = [f"{n} executions" for n in BUDGETS]
    head = ["Policy", "Training", "Seeds", *budgets, "Mean", "Against the whole"]
    return markdown.table(head, rows) if rows else markdown.NOTHING


def main() -> None:
    """Run the command."""
    parser = measuring_parser(__doc__, jobs=False)
    add = parser.add_argument
    add("--work", type=Path, default=sets.WORK, metavar="DIR", help="for the training data")
    add("--steps", type=positive, default=20_000, metavar="N", help="of each training (20,000)")
    add("--seeds", type=positive, default=3, metavar="N")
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
