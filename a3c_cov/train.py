"""Train the policy on Python and C files, and write the tests that it finds."""

import argparse
import contextlib
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from a3c_cov.learn.checkpoint import Checkpoint
from a3c_cov.learn.schedule import Task
from a3c_cov.learn.trainer import Trainer, TrainingPlan
from a3c_cov.research import folders, logdir
from a3c_cov.research.config import CONFIG, Config
from a3c_cov.research.database import DATABASE, Database
from a3c_cov.research.evolution import Evolution
from a3c_cov.research.recorder import RunRecorder
from a3c_cov.research.start import config_from, starting_point
from a3c_cov.run.console import command
from a3c_cov.run.output.lock import locked
from a3c_cov.run.training_session import TrainingSession, loaded


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = command.common_parser("train", __doc__)
    add = parser.add_argument_group("learning").add_argument
    flag: dict[str, Any] = {"action": "store_const", "const": True}
    add("--actions", choices=("discrete", "continuous"), help="the head to train (discrete)")
    add("--trainer", choices=("a3c", "evolution"), help="how the weights are found (a3c)")
    add("--logdir", metavar="DIR", help="for logs, weights and the record (default: logs)")
    add("--resume", action="store_true", help="carry on from the checkpoint in the log folder")
    add("--from-scratch", **flag, help="do not start from the shipped weights")
    add("--offers", **flag, help="give fresh weights a head for offers")
    add("--embeddings", metavar="FILE", help="node vectors from embeddings/build.py")
    add("--config", type=Path, metavar="FILE", help="run again what this config.json describes")
    add("--record", **flag, help="keep some episodes step by step, for `a3c-cov replay`")
    add("--record-every", type=int, metavar="N", help="keep every Nth episode of each worker")
    add("--ray", metavar="ADDRESS", help="run A3C's workers on this Ray cluster, or on `local`")
    return command.guarded(lambda: _run(parser.parse_intermixed_args(argv)))


def _run(arguments: argparse.Namespace) -> int:
    config = config_from(arguments)
    start, folder = starting_point(config, arguments.resume), Path(config.training.logdir)
    logdir.check(folder)
    is_out = folder.resolve() == Path(config.options.out).resolve()  # which the run locks itself
    lock = contextlib.nullcontext() if is_out else locked(folder, timeout=0)
    with lock, loaded(config.options, sys.stderr) as session:
        say = session.run.progress.say
        tasks = _tasks(session, start)
        sources = [file.job.source.path for file in session.files]
        now = config.applied_to(sources, start.weights)
        for difference in config.differences(now) if arguments.config else ():
            say(f"unlike the run in {arguments.config}: {difference}")
        with _trainer(config, session, tasks, start) as trainer:
            if not arguments.resume and (aside := logdir.clear(folder)):
                say(f"the last run in {folder} is now in {aside}")
            _train(trainer, now, session)
        totals = trainer.counters
        say(f"trained: {totals.episodes:,} episodes, {totals.steps:,} steps, {trainer.progress()}")
        status = command.conclude(session.finish())
    print(f"Weights, for generate --policy: {folder / logdir.WEIGHTS}")
    print(f"Curves: tensorboard --logdir {shlex.quote(str(folder))}")
    return status


def _tasks(session: TrainingSession, start: Checkpoint) -> list[Task]:
    tasks = [Task(file.job.name, file.subject, file.campaign) for file in session.files]
    for task in tasks:
        if saved := start.archives.get(task.name):
            with contextlib.closing(task.subject.start()) as runner:
                saved.restore(task.campaign, runner)
    return tasks


@contextlib.contextmanager
def _trainer(
    config: Config, session: TrainingSession, tasks: list[Task], start: Checkpoint
) -> Iterator[Trainer]:
    """Make the trainer. TensorFlow and Ray take seconds to import, so each waits until now."""
    options, training = config.options, config.training
    plan = TrainingPlan(
        Path(training.logdir),
        options.workers or 1,
        options.seed,
        practice=options.executions is None,
        short=training.from_scratch,
        settings=training.a3c,
    )
    if training.trainer == "evolution":
        yield Evolution(tasks, start, plan, training.evolution)
    elif training.ray:
        from a3c_cov.research.cluster.training import on_ray

        with on_ray(training.ray, session, tasks, start, plan) as trainer:
            yield trainer
    else:
        from a3c_cov.learn.a3c import A3c

        yield A3c(tasks, start, plan)


def _train(trainer: Trainer, config: Config, session: TrainingSession) -> None:
    folder, start = trainer.plan.logdir, trainer.counters
    if not (folder / CONFIG).exists():
        folders.store(folder / CONFIG, config.text())
    saver = logdir.Saver(folder, trainer.checkpoint, start.seconds)
    saver.save()
    database = Database(folder / DATABASE, config.text(), trainer.tasks, start)
    trainer.listener_for = lambda worker: RunRecorder(
        worker, database.write, config.training.recording
    )
    with contextlib.closing(database):
        try:
            trainer.run(session.deadline, saver.tick)
        finally:
            saver.save()


if __name__ == "__main__":
    sys.exit(main())
