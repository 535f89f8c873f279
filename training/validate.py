"""Score policies on the validation set: branch goals covered, at three small budgets."""

import argparse
import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from a3c_cov.learn.schedule import Task
from a3c_cov.model.backend import Runner
from a3c_cov.policy.registry import policy_factory
from a3c_cov.run.solving import ask_solver
from a3c_cov.sandbox.helper import HelperProcess
from a3c_cov.search.budget import SearchLimits
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.concolic import SolverTools
from a3c_cov.search.driver import Policy, search
from a3c_cov.search.solving import SolverStage
from benchmarks.baselines import with_interval
from benchmarks.command import plain_errors, positive
from training import sets

BUDGETS = (25, 100, 400)
#: Of a larger file only so many neighbouring functions are searched, chosen by the trial.
MAX_FUNCTIONS = 12


class Bench(NamedTuple):
    """A file with the processes that a search of it needs."""

    task: Task
    runner: Runner
    tools: SolverTools

    def campaign(self, executions: int, trial: int, most: int = MAX_FUNCTIONS) -> Campaign:
        """Return a search of some neighbouring functions, from nothing."""
        functions = list(self.task.campaign.functions)
        first = Random(trial).randrange(max(1, len(functions) - most + 1))
        self.runner.forget()
        chosen = set(functions[first:][:most])
        return Campaign(self.task.campaign.graph, SearchLimits(executions), chosen)


def benches(tasks: Sequence[Task]) -> Iterator[Bench]:
    """Yield each file in turn. Its processes end when the next is asked for."""
    with contextlib.closing(HelperProcess()) as helper:
        for task in tasks:
            with (
                contextlib.closing(task.subject.start()) as runner,
                contextlib.closing(task.subject.path_follower()) as follower,
            ):
                ask = functools.partial(ask_solver, helper)
                yield Bench(task, runner, SolverTools(lambda: follower, ask))


def coverage(bench: Bench, policy: Policy, executions: int, trial: int) -> float:
    """Return the percentage of branch goals that one search covers."""
    campaign, rng = bench.campaign(executions, trial), Random(f"validation {trial}")
    solving = SolverStage(campaign, bench.runner, bench.tools, rng, lambda: math.inf)
    search(campaign, bench.runner, policy, rng, lambda: math.inf, solving=solving)
    covered, total = map(sum, zip(*map(campaign.archive.branches, campaign.functions), strict=True))
    return 100 * covered / total if total else 100.0


def scores(
    tasks: Sequence[Task],
    factories: Sequence[Callable[[], Policy]],
    trials: Sequence[int],
    budgets: Sequence[int] = BUDGETS,
) -> NDArray[np.float64]:
    """Return, by policy, budget and file, the mean over the trials."""
    found = np.zeros((len(factories), len(budgets), len(tasks)))
    for file, bench in enumerate(benches(tasks)):
        for row, make in enumerate(factories):
            for column, budget in enumerate(budgets):
                found[row, column, file] = fmean(coverage(bench, make(), budget, t) for t in trials)
    return found


def lines(names: Sequence[str], budgets: Sequence[int], found: NDArray[np.float64]) -> list[str]:
    """Return each policy's means, and the first one's lead over it with a 95% interval."""
    rows = []
    for column, budget in enumerate(budgets):
        for row, name in enumerate(names):
            leads = found[0, column] - found[row, column]
            lead = f"  {with_interval(leads.tolist())}"
            rows.append(f"{budget:5} {name:<32}{found[row, column].mean():6.1f}{lead * (row > 0)}")
    return rows


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("policies", nargs="+", metavar="POLICY", help="a name or a weights file")
    add("--work", type=Path, default=sets.WORK, metavar="DIR", help="for the data")
    add("--trials", type=positive, default=2, metavar="N")
    add("--executions", type=positive, nargs="+", default=BUDGETS, metavar="N")
    options = parser.parse_args()
    with plain_errors():
        sets.isolate(options.work)
        factories = [policy_factory(policy, 0) for policy in options.policies]
        with sets.loaded(options.work, "validation") as tasks:
            found = scores(tasks, factories, range(options.trials), options.executions)
        print(*lines(options.policies, options.executions, found), sep="\n")


if __name__ == "__main__":
    main()
