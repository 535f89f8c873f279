"""Train the shipped weights: A3C on the training set, then the best snapshot on validation."""

import argparse
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from a3c_cov.learn.a3c import A3c, Plan
from a3c_cov.learn.checkpoint import Checkpoint
from a3c_cov.learn.schedule import Task
from a3c_cov.policy.choosers import chooser_factory
from a3c_cov.policy.embeddings import Embeddings
from a3c_cov.policy.weights import SHIPPED_WEIGHTS, Weights
from benchmarks.command import plain_errors, positive
from training import sets, validate

#: The learning rate falls in a straight line to this share of its first value.
_LAST_RATE = 0.1
_SAVE_SECONDS = 30
#: One for each training file, at about 20 MB each.
_CHILDREN = 200


def train(
    tasks: Sequence[Task],
    start: Checkpoint,
    plan: Plan,
    steps: int,
    on_tick: Callable[[A3c], None] = lambda run: None,
) -> Checkpoint:
    """Practise until `steps` decisions have been taken in all."""
    run = A3c(tasks, start, plan)

    def tick() -> None:
        done = min(1.0, run.counters.steps / steps)
        run.network.learning_rate = plan.settings.learning_rate * (1 - (1 - _LAST_RATE) * done)
        on_tick(run)

    run.run(lambda: math.inf if run.counters.steps < steps else -math.inf, tick)
    return Checkpoint(*run.network.snapshot(), run.counters)


def train_afresh(
    tasks: Sequence[Task], fresh: Weights, steps: int, seed: int, logs: Path
) -> Weights:
    """Make a short run of the recipe, on one worker."""
    plan = Plan(logs, 1, seed, own=False, children=_CHILDREN)
    return train(tasks, Checkpoint(fresh.following_rules()), plan, steps).weights


def snapshots(tasks: Sequence[Task], plan: Plan, steps: int, count: int) -> None:
    """Train from scratch or from the checkpoint in the log folder, and keep `count` snapshots."""
    saved = plan.logdir / "checkpoint.npz"
    plan.logdir.mkdir(parents=True, exist_ok=True)
    fresh = Checkpoint(Weights.fresh(Embeddings.load(), plan.seed).following_rules())
    due = time.monotonic()

    def keep(run: A3c) -> None:
        nonlocal due
        number = min(count, run.counters.steps * count // steps)
        if number and not (path := plan.logdir / f"snapshot_{number:02}.npz").exists():
            run.network.pull().save(path)
            print(f"{path.name}: {run.counters}", flush=True)
        if time.monotonic() > due:
            Checkpoint(*run.network.snapshot(), run.counters).save(saved)
            due = time.monotonic() + _SAVE_SECONDS

    train(tasks, Checkpoint.load(saved) if saved.exists() else fresh, plan, steps, keep).save(saved)


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--work", type=Path, default=sets.WORK, metavar="DIR", help="data, checkpoints")
    add("--out", type=Path, default=SHIPPED_WEIGHTS, metavar="FILE")
    add("--steps", type=positive, default=1_000_000, metavar="N")
    add("--snapshots", type=positive, default=6, metavar="N")
    add("--workers", type=positive, default=2, metavar="N")
    add("--seed", type=int, default=1, metavar="N")
    options = parser.parse_args()
    work = options.work
    with plain_errors():
        plan = Plan(work / "run", options.workers, options.seed, own=False, children=_CHILDREN)
        with sets.loaded(work, "train") as tasks:
            snapshots(tasks, plan, options.steps, options.snapshots)
        paths = sorted(plan.logdir.glob("snapshot_*.npz"))
        with sets.loaded(work, "validation") as tasks:
            rows = validate.scores(tasks, [chooser_factory(str(p), 0) for p in paths], trials=2)
        for path, row in zip(paths, rows, strict=True):
            print(validate.line(path.name, row))
        _, best = max(zip(map(fmean, rows), paths, strict=True))
        Weights.load(best).save(options.out)
        print(f"{best.name} is now {options.out}")


if __name__ == "__main__":
    main()
