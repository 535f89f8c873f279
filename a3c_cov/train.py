"""Train the policy with A3C on Python and C files, and write the tests that it finds."""

import argparse
import contextlib
import dataclasses
import shlex
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from a3c_cov.core.errors import InputError
from a3c_cov.learn.checkpoint import Checkpoint
from a3c_cov.learn.schedule import Task
from a3c_cov.policy.embeddings import SHIPPED_EMBEDDINGS, Embeddings
from a3c_cov.policy.weights import SHIPPED_WEIGHTS, Weights
from a3c_cov.run import command
from a3c_cov.run.options import Options
from a3c_cov.run.together import Together, loaded

DEFAULT_SECONDS, DEFAULT_WORKERS = 120, 2
CHECKPOINT, WEIGHTS = "checkpoint.npz", "weights.npz"
_SAVE_SECONDS = 5.0


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = command.common_parser("train", __doc__)
    add = parser.add_argument_group("learning").add_argument
    add("--actions", choices=("discrete", "continuous"), help="the head to train (discrete)")
    add("--logdir", type=Path, default=Path("logs"), metavar="DIR", help="for logs and weights")
    add("--resume", action="store_true", help="carry on from the checkpoint in the log folder")
    add("--from-scratch", action="store_true", help="do not start from the shipped weights")
    add("--embeddings", type=Path, metavar="FILE", help="node vectors from embeddings/build.py")
    return command.guarded(lambda: _run(parser.parse_intermixed_args(argv)))


def _run(arguments: argparse.Namespace) -> int:
    options = _with_defaults(command.options_from(arguments))
    start, logdir = _starting_point(arguments, options.seed), arguments.logdir
    try:
        logdir.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{logdir}: cannot be the log folder: {error.strerror}") from None
    with loaded(options, sys.stderr) as together:
        _train(together, options, start, logdir)
        status = command.conclude(together.finish())
    print(f"Weights, for generate --policy: {logdir / WEIGHTS}")
    print(f"Curves: tensorboard --logdir {shlex.quote(str(logdir))}")
    return status


def _with_defaults(options: Options) -> Options:
    seconds = options.time or (DEFAULT_SECONDS if options.executions is None else None)
    workers = options.workers or DEFAULT_WORKERS
    return dataclasses.replace(options, time=seconds, workers=workers, policy="shipped")


def _starting_point(arguments: argparse.Namespace, seed: int) -> Checkpoint:
    embeddings = Embeddings.load(arguments.embeddings or SHIPPED_EMBEDDINGS)
    origin = arguments.logdir / CHECKPOINT if arguments.resume else SHIPPED_WEIGHTS
    if arguments.resume:
        start = Checkpoint.load(origin)
    elif arguments.from_scratch:
        start = Checkpoint(Weights.fresh(embeddings, seed))
    else:
        start = Checkpoint(Weights.load(origin))
    if arguments.embeddings and start.weights.embeddings.digest != embeddings.digest:
        raise InputError(
            f"{origin} was trained with other embeddings than {arguments.embeddings}; "
            "use --from-scratch, without --resume, to train with these"
        )
    if arguments.actions:
        start.weights = dataclasses.replace(start.weights, actions=arguments.actions)
    return start


def _train(together: Together, options: Options, start: Checkpoint, logdir: Path) -> None:
    # TensorFlow takes seconds to import, so input that cannot be used is refused before that.
    from a3c_cov.learn.a3c import A3c, Plan

    tasks = [Task(work.job.name, work.subject, work.campaign) for work in together.works]
    for task in tasks:
        if saved := start.archives.get(task.name):
            with contextlib.closing(task.subject.start()) as runner:
                saved.restore(task.campaign, runner)
    plan = Plan(logdir, options.workers or 1, options.seed, practice=options.executions is None)
    run, due = A3c(tasks, start, plan), time.monotonic() + 1

    def save() -> None:
        checkpoint = run.checkpoint()
        checkpoint.save(logdir / CHECKPOINT)
        checkpoint.weights.save(logdir / WEIGHTS)

    def tick() -> None:
        nonlocal due
        if (began := time.monotonic()) > due:
            save()
            due = time.monotonic() + max(_SAVE_SECONDS, 20 * (time.monotonic() - began))

    try:
        run.run(together.deadline, tick)
    finally:
        save()
    totals, updates = run.counters, run.network.updates
    together.run.progress.say(
        f"trained: {totals.episodes:,} episodes, {totals.steps:,} steps, {updates:,} updates"
    )


if __name__ == "__main__":
    sys.exit(main())
