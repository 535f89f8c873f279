"""The shipped policy against the baselines, with the same operators, archive and budget."""

import argparse
import math
from collections.abc import Mapping, Sequence
from itertools import pairwise, product
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks import corpus, fetch, markdown, unseen
from benchmarks.command import chosen, leave_network, plain_errors, positive
from benchmarks.product import POLICIES
from benchmarks.results import Results, TrialBudget
from benchmarks.trials import run_trials, tool_named, trial_parser

EXECUTIONS = (25, 100, 400)
SECONDS = 5
#: The budgets at which the page compares `shipped` with `rules` on the unseen subjects.
UNSEEN = (
    TrialBudget("executions", 25),
    TrialBudget("executions", 400),
    TrialBudget("time", SECONDS),
)
RESAMPLES = 10_000


def interval(differences: Sequence[float]) -> tuple[float, float]:
    """Return a 95% bootstrap interval for the mean."""
    means = np.random.default_rng(0).choice(differences, (RESAMPLES, len(differences))).mean(axis=1)
    return float(np.percentile(means, 2.5)), float(np.percentile(means, 97.5))


def with_interval(differences: Sequence[float]) -> str:
    """Return the signed mean, and its `interval` in brackets."""
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(fmean(differences), *interval(differences))


def needed(curve: Mapping[int, float], level: float) -> float:
    """Return the executions that first reach a level on the curve, read on a logarithmic axis."""
    points = sorted(curve.items())
    if points[0][1] >= level:
        return points[0][0]
    for (low, below), (high, above) in pairwise(points):
        if above >= level:
            return low * math.pow(high / low, (level - below) / (above - below))
    raise ValueError(f"the curve never reaches {level}")


def ratio(own: Mapping[int, float], other: Mapping[int, float]) -> str:
    """Say how many times our executions the other needs, for the most that both reach."""
    level = min(max(own.values()), max(other.values()))
    # A curve that starts above the level may have passed it at any smaller budget.
    bound = "over " if own[min(own)] > level else "under " if other[min(other)] > level else ""
    return f"{bound}{needed(other, level) / needed(own, level):.1f} (for {level:.1f}%)"


def _averaged(
    results: Results, tool: str, budgets: Sequence[TrialBudget], names: Sequence[str]
) -> list[float]:
    """Return each subject's coverage averaged over the budgets, or nothing if a run is missing."""
    found = [results.percents(tool, budget, names) for budget in budgets]
    whole = all(len(percents) == len(names) for percents in found)
    return [fmean(percents[name] for percents in found) for name in names] if whole else []


def _lead(own: Sequence[float], other: Sequence[float]) -> str | None:
    if not own or not other:
        return None
    return with_interval([a - b for a, b in zip(own, other, strict=True)])


def leads(results: Results, budgets: Sequence[TrialBudget], tools: Sequence[str]) -> str:
    """Return the first tool's coverage and lead over each other, on the unseen subjects.

    A row counts the subjects on which both tools have been run at every budget.
    """
    subjects, rows = list(unseen.subjects(fetch.cache())), []
    for other, (group, title) in product(tools[1:], [("", "**All**"), *unseen.GROUPS.items()]):
        pair, names = (tools[0], other), [x.name for x in subjects if group in ("", x.group)]
        names = [x for x in names if all(_averaged(results, t, budgets, [x]) for t in pair)]
        if names:
            scores = [[_averaged(results, t, [x], names) for t in pair] for x in budgets]
            cells = [f"{fmean(own):.1f}, {_lead(own, theirs)}" for own, theirs in scores]
            rows.append([f"`{other}`", title, str(len(names)), *cells])
    head = [f"`{tools[0]}`, and its lead over", "On", "Subjects", *map(str, budgets)]
    return markdown.table(head, rows)


def report(results: Results, language: str | None = None, tools: Sequence[str] = POLICIES) -> str:
    """Return the table for one corpus, or both. Leads and ratios are those of the first tool."""
    names = corpus.names(language)
    counted, timed = (
        [TrialBudget("executions", n) for n in EXECUTIONS],
        [TrialBudget("time", SECONDS)],
    )
    curves = {tool: results.curve(tool, "executions", names) for tool in tools}
    first, rows = tools[0], []
    for tool, curve in curves.items():
        cells: list[object] = [curve.get(count) for count in EXECUTIONS]
        for budgets in (counted, timed):
            scores = _averaged(results, tool, budgets, names)
            lead = _lead(_averaged(results, first, budgets, names), scores)
            cells += [fmean(scores) if scores else None, None if tool == first else lead]
        comparable = tool != first and len(curve) > 1 and len(curves[first]) > 1
        cells.append(ratio(curves[first], curve) if comparable else None)
        if any(cell is not None for cell in cells):
            rows.append([f"`{tool}`", *cells])
    lead = f"Lead of `{first}`"
    head = ["Policy", *map(str, EXECUTIONS), "Mean", lead, f"{SECONDS} s", lead]
    return markdown.table([*head, "Ratio of executions"], rows)


def _unseen(options: argparse.Namespace) -> list[unseen.UnseenSubject]:
    """Install the chosen subjects. Some would use the network, so the command goes on without."""
    every = list(unseen.subjects(options.subjects))
    names = chosen({subject.name: [subject.group] for subject in every}, options.only)
    subjects = [subject for subject in every if subject.name in names]
    for subject in subjects:
        subject.install()
    leave_network()
    return subjects


def main() -> None:
    """Run the command."""
    parser = trial_parser(__doc__, POLICIES)
    add = parser.add_argument
    add("--executions", type=positive, nargs="*", default=EXECUTIONS, metavar="N", help="or none")
    add("--time", type=positive, nargs="*", default=[SECONDS], metavar="S", help="or none")
    add("--unseen", action="store_true", help="use all four corpora, and unseen.toml")
    add("--subjects", type=Path, default=fetch.cache(), metavar="FOLDER", help="has the firmware")
    options = parser.parse_args()
    budgets = [TrialBudget("executions", count) for count in options.executions]
    budgets += [TrialBudget("time", seconds) for seconds in options.time]
    tools = [tool_named(name) for name in options.tools]
    results = run_trials(tools, budgets, options, _unseen(options) if options.unseen else ())
    if options.unseen:
        print(leads(results, budgets, [tool.name for tool in tools]))
        return
    shown = list(dict.fromkeys([*POLICIES, *(tool.name for tool in tools)]))
    for language, title in [(None, "Both corpora"), *corpus.LANGUAGES.items()]:
        print(f"{title}\n\n{report(results, language, shown)}\n")


if __name__ == "__main__":
    with plain_errors():
        main()
