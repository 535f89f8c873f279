"""Train on half of a project's files, as `train` does, and score the policy on the others."""

import contextlib
import functools
import time
from pathlib import Path
from typing import Any

import numpy as np

from a3c_cov.learn.checkpoint import Checkpoint
from a3c_cov.learn.schedule import Task
from a3c_cov.learn.trainer import TrainingPlan
from a3c_cov.policy.actor import Actor
from a3c_cov.policy.weights import Weights
from benchmarks import markdown, product, projects
from benchmarks.baselines import with_interval
from benchmarks.command import (
    Measurement,
    measure_missing,
    measuring_parser,
    plain_errors,
    positive,
)
from benchmarks.corpus import BenchmarkFile
from benchmarks.results import Results
from training import data, sets, sources, validate

SECTION = "adaptation"
#: Of the validation set: two applications, and a library in C.
PROJECTS = ("gunicorn", "markdown", "misaka")
FILES, EXECUTIONS, TRIALS = 12, 25, 8
#: A file with fewer functions and conditions is covered at once by any policy.
_MIN_SITES = 30


def _files(project: str) -> list[BenchmarkFile]:
    for each in projects.c_projects():
        if each.pin.partition("==")[0] == project:
            return each.surveyed()
    return [BenchmarkFile(path) for path in sources.python_files()[project]]


def _take(project: str, seconds: int, scratch: Path) -> dict[str, Any]:
    from a3c_cov.learn.a3c import A3c  # which imports TensorFlow

    with contextlib.ExitStack() as cleanup:
        tasks: list[Task] = []
        for file in _files(project):
            if len(tasks) < FILES and (task := sets.load(data.entry(file, True))):
                cleanup.callback(task.subject.close)
                tasks += [task] if len(task.subject.module.sites) >= _MIN_SITES else []
        before = Weights.load()
        run = A3c(tasks[::2], Checkpoint(before), TrainingPlan(scratch, seed=1))
        end = time.monotonic() + seconds
        run.run(lambda: end, lambda: None)
        policies = [functools.partial(Actor, each) for each in (before, run.network.pull())]
        trials = [validate.scores(tasks[1::2], policies, [t], [EXECUTIONS]) for t in range(TRIALS)]
    shipped, trained = np.mean(trials, axis=(2, 3)).T.tolist()
    return {"seconds": seconds, "files": len(tasks), "shipped": shipped, "trained": trained}


def report(results: Results) -> str:
    """Return each project's coverage before and after, and the gain with an interval over seeds."""
    rows = []
    for project, run in results.sections.get(SECTION, {}).items():
        gain = with_interval(np.subtract(run["trained"], run["shipped"]).tolist())
        means = [float(np.mean(run[name])) for name in ("shipped", "trained")]
        rows.append([project, f"{run['seconds']} s", *means, gain])
    head = ["Project", "Training", "`shipped`", "Trained", "Gain"]
    return markdown.table(head, rows) if rows else markdown.NOTHING


def main() -> None:
    """Run the command."""
    parser = measuring_parser(__doc__, jobs=False)
    add = parser.add_argument
    add("--work", type=Path, default=sets.WORK, metavar="DIR", help="for the projects")
    add("--time", type=positive, default=300, metavar="S", help="of each training (300)")
    options = parser.parse_args()
    sets.isolate(options.work)
    version = f"{product.version()} {options.time} s"
    due = [
        Measurement(name, version, functools.partial(_take, name, options.time))
        for name in PROJECTS
    ]
    print(report(measure_missing(SECTION, due, options)))


if __name__ == "__main__":
    with plain_errors():
        main()
