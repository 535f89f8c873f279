"""Train the policy with one part left out at a time, and score each on the validation set."""

import contextlib
import dataclasses
import functools
import math
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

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


def _random_embeddings(seed: int) -> Embeddings:
    return Embeddings.load().randomised(seed)


def _fresh(seed: int, embeddings: Embeddings | None = None, **parts: Any) -> Weights:
    """Offers are left out of every variant: they are slow, and the continuous head has none."""
    return Weights.fresh(
        embeddings or Embeddings.load(), seed, NetworkConfig(offers=False, **parts)
    )


VARIANTS: dict[str, Callable[[int], Weights]] = {
    "whole": _fresh,
    "no tree convolution": lambda seed: _fresh(seed, tree=False),
    "random embeddings": lambda seed: _fresh(seed, _random_embeddings(seed)),
    "no LSTM": lambda seed: _fresh(seed, lstm=False),
    "continuous": lambda seed: dataclasses.replace(_fresh(seed), actions="continuous"),
}


def measurements(
    tasks_of: Callable[[str], list[Task]], steps: int, seeds: int
) -> list[Measurement]:
    """Return a training and its scoring for each seed and variant."""

    def take(variant: str, seed: int, scratch: Path) -> dict[str, Any]:
        from training import recipe  # which imports TensorFlow

        tasks, began = tasks_of("train"), time.monotonic()
        weights = recipe.train_short(tasks, VARIANTS[variant](seed), steps, seed, scratch)
        (row,) = validate.scores(tasks_of("validation"), [lambda: Actor(weights)], 1, BUDGETS, seed)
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
    with contextlib.ExitStack() as stack:

        @functools.cache
        def tasks_of(name: str) -> list[Task]:
            return stack.enter_context(sets.loaded(options.work, name))

        due = measurements(tasks_of, options.steps, options.seeds)
        print(report(measure_missing(SECTION, due, options)))


if __name__ == "__main__":
    with plain_errors():
        main()
