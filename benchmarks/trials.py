"""Run tools on the corpora: the trials that the results file lacks."""

import argparse
import functools
import itertools
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from a3c_cov.errors import InputError
from benchmarks import corpus, product
from benchmarks.command import chosen, finishing, is_due, measuring_parser, note_build, positive
from benchmarks.corpus import BenchmarkFile, Subject
from benchmarks.peers import crosshair, libfuzzer, pynguin
from benchmarks.results import Attempt, Results, TrialBudget, TrialKey, TrialResult
from benchmarks.unseen import UnseenSubject


@dataclass(frozen=True)
class Tool:
    """A peer, or the product under one policy."""

    name: str
    version: str
    attempt: Callable[[BenchmarkFile, TrialBudget, int, Path], Attempt]
    languages: tuple[str, ...] = ("python", "c")
    units: tuple[str, ...] = ("time", "executions")


PEERS = {
    tool.name: tool
    for tool in (
        Tool("Pynguin", pynguin.VERSION, pynguin.attempt, ("python",), ("time",)),
        Tool("CrossHair", crosshair.VERSION, crosshair.attempt, ("python",), ("time",)),
        Tool("libFuzzer", libfuzzer.VERSION, libfuzzer.attempt, ("c",)),
    )
}


def tool_named(name: str) -> Tool:
    """Return a peer or a policy. A weights file goes by its name, less the suffix."""
    for peer in PEERS.values():
        if peer.name.lower() == name.lower():
            return peer
    policy = name
    if name not in product.POLICIES:
        if not Path(name).is_file():
            known = ", ".join([*product.POLICIES, *PEERS])
            raise InputError(f"{name}: not a weights file, nor one of {known}")
        policy, name = str(Path(name).resolve()), Path(name).stem
        if name in product.POLICIES or name in PEERS:
            raise InputError(f"{policy}: rename it, or its results would replace those of {name}")
    return Tool(name, product.version(policy), functools.partial(product.attempt, policy))


def trial_parser(description: str | None, tools: Sequence[str]) -> argparse.ArgumentParser:
    """Return a parser with the options of the commands that run on the corpora."""
    parser = measuring_parser(description)
    add = parser.add_argument
    add(
        "--tools", nargs="+", default=tools, metavar="NAME", help="peers, policies or weights files"
    )
    add("--seeds", type=positive, default=1, metavar="N", help="run seeds 1 to N (1)")
    add("--keep", type=Path, metavar="DIR", help="keep each run's tests and output under DIR")
    return parser


def run_trials(
    tools: Iterable[Tool],
    budgets: Iterable[TrialBudget],
    options: argparse.Namespace,
    subjects: Sequence[Subject | UnseenSubject] = (),
) -> Results:
    """Run each tool on each subject that it can take. Every run is stored as soon as it ends.

    Without `subjects`, they are those of the library corpora that `--only` chooses.
    """
    results = Results(options.results)
    if not subjects:
        names = chosen({s.name: [s.language] for s in corpus.subjects()}, options.only)
        subjects = [subject for subject in corpus.subjects() if subject.name in names]
    seeds = range(1, options.seeds + 1)
    due = []
    # Tools vary fastest, so that all see the same load and an interrupted run stays paired.
    for seed, budget, subject, tool in itertools.product(seeds, budgets, subjects, tools):
        trial = TrialKey(tool.name, subject.name, budget, seed)
        fits = subject.language in tool.languages and budget.unit in tool.units
        stored = results.runs.get(trial)
        if fits and is_due(stored.version if stored else None, tool.version, options.redo):
            due.append(functools.partial(_run, trial, tool, subject, options.keep))
    if due:
        note_build(results)
    for count, run in finishing(due, options.jobs):
        results.add(run)
        trial = run.trial
        print(
            f"{count} {trial.tool}, {trial.subject}, {trial.budget}, seed {trial.seed}: "
            f"{run.percent:.1f}% in {run.seconds:.1f} s {run.problem or ''}",
            file=sys.stderr,
        )
    return results


def _run(
    trial: TrialKey, tool: Tool, subject: Subject | UnseenSubject, keep: Path | None
) -> TrialResult:
    source = subject.install()
    with tempfile.TemporaryDirectory(prefix="a3c-benchmark-") as scratch:
        made = tool.attempt(source, trial.budget, trial.seed, Path(scratch))
        if keep:
            name = f"{tool.name}-{subject.name}-{trial.budget.unit}{trial.budget.amount}"
            shutil.copytree(scratch, keep / f"{name}-{trial.seed}", dirs_exist_ok=True)
    score = made.score
    searched = None if made.search_seconds is None else round(made.search_seconds, 2)
    figures = (round(made.seconds, 1), made.executions, searched, made.problem)
    return TrialResult(trial, tool.version, score.covered, score.total, score.passed, *figures)
