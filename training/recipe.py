"""Train the shipped weights from nothing: the value model, then A3C, then the solver's head."""

import argparse
import dataclasses
import math
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from a3c_cov.learn.a3c import A3c
from a3c_cov.learn.checkpoint import Checkpoint
from a3c_cov.learn.schedule import Task
from a3c_cov.learn.settings import Hyperparameters
from a3c_cov.learn.trainer import TrainingPlan
from a3c_cov.policy.embeddings import Embeddings
from a3c_cov.policy.weights import SHIPPED_WEIGHTS, Weights
from benchmarks.command import plain_errors, positive
from training import sets, solver
from training.values import fit

STEPS = 300_000
#: The rollouts that are kept for replay take about 2.5 MB each.
_SETTINGS = Hyperparameters(learning_rate=0.0015, replays=10, replay_capacity=2000)
_SAVE_SECONDS = 30
#: One for each training file, at about 20 MB each.
_CHILDREN = 400


def train(
    tasks: Sequence[Task],
    start: Checkpoint,
    plan: TrainingPlan,
    steps: int,
    on_tick: Callable[[A3c], None] = lambda run: None,
    seconds: float = math.inf,
) -> Checkpoint:
    """Practise until `steps` decisions have been taken in all, or for `seconds` in all."""
    run = A3c(tasks, start, plan)

    def done() -> float:
        return min(1.0, max(run.counters.steps / steps, run.counters.seconds / seconds))

    def tick() -> None:
        run.network.learning_rate = plan.settings.rate_at(done())
        on_tick(run)

    run.run(lambda: math.inf if done() < 1 else -math.inf, tick)
    return Checkpoint(*run.network.snapshot(), run.counters)


def plan_of(logs: Path, workers: int, seed: int) -> TrainingPlan:
    """Return the recipe's plan."""
    return TrainingPlan(logs, workers, seed, own=False, children=_CHILDREN, settings=_SETTINGS)


def train_short(
    tasks: Sequence[Task], fresh: Weights, steps: int, seed: int, logs: Path
) -> Weights:
    """Make a short run of the recipe's practice, on one worker."""
    return train(tasks, Checkpoint(fresh.following_rules()), plan_of(logs, 1, seed), steps).weights


def practise(
    tasks: Sequence[Task], first: Weights, plan: TrainingPlan, steps: int, seconds: float = math.inf
) -> Weights:
    """Train from `first`, or from the checkpoint in the log folder."""
    saved = plan.logdir / "checkpoint.npz"
    plan.logdir.mkdir(parents=True, exist_ok=True)
    due = time.monotonic() + _SAVE_SECONDS

    def keep(run: A3c) -> None:
        nonlocal due
        if time.monotonic() > due:
            Checkpoint(*run.network.snapshot(), run.counters).save(saved)
            print(f"{run.counters.steps:,} of {steps:,} steps, {run.progress()}", flush=True)
            due = time.monotonic() + _SAVE_SECONDS

    start = Checkpoint.load(saved) if saved.exists() else Checkpoint(first)
    end = train(tasks, start, plan, steps, keep, seconds)
    end.save(saved)
    return end.weights


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--work", type=Path, default=sets.WORK, metavar="DIR", help="data, checkpoints")
    add("--out", type=Path, default=SHIPPED_WEIGHTS, metavar="FILE")
    add("--steps", type=positive, default=STEPS, metavar="N", help=f"of A3C ({STEPS:,})")
    add("--minutes", type=positive, metavar="N", help="end A3C after so long, if that is sooner")
    add("--workers", type=positive, default=1, metavar="N")
    add("--seed", type=int, default=1, metavar="N")
    options = parser.parse_args()
    work, seed = options.work, options.seed
    with plain_errors():
        sets.isolate(work)
        embeddings = Embeddings.load()
        weights = Weights.fresh(embeddings, seed).following_rules()
        with sets.loaded(work, "train") as tasks:
            weights = dataclasses.replace(weights, values=fit.stage(work, embeddings, seed))
            plan = plan_of(work / "a3c", options.workers, seed)
            weights = practise(
                tasks, weights, plan, options.steps, 60 * (options.minutes or math.inf)
            )
            for task in (each for each in tasks if each.error):
                print(f"left out: {task.name}: {task.error}", file=sys.stderr)
            rounds = solver.sample_rounds([x for x in tasks if not x.error], weights, seed)
        print(f"{sum(each.gained for each in rounds)} of {len(rounds)} rounds of the solver gained")
        solver.fitted(weights, rounds).save(options.out)
        print(f"wrote {options.out}")


if __name__ == "__main__":
    main()
