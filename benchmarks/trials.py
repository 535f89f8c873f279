"""Run trials that the results file lacks, and the options that the commands share."""

import argparse
import fnmatch
import functools
import itertools
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from a3c_cov.core.errors import InputError
from benchmarks import corpus, product
from benchmarks.command import machine, positive, results_parser
from benchmarks.corpus import Source, Subject
from benchmarks.peers import crosshair, libfuzzer, pynguin
from benchmarks.results import Attempt, Budget, Results, Run, Trial


@dataclass(frozen=True)
class Tool:
    """A peer, or the product under one policy."""

    name: str
    version: str
    attempt: Callable[[Source, Budget, int, Path], Attempt]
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


def trial_parser(description: str | None, seeds: int) -> argparse.ArgumentParser:
    """Return a parser with the options of the commands that run on the corpora."""
    parser = results_parser(description)
    add = parser.add_argument
    add("--only", action="append", metavar="GLOB", help="subjects or languages to run; repeats")
    add("--jobs", type=positive, default=1, metavar="N", help="runs at once; at most one a core")
    add("--seeds", type=positive, default=seeds, metavar="N", help=f"seeds 1 to N ({seeds})")
    add(
        "--redo",
        choices=("nothing", "stale", "all"),
        default="stale",
        help="stored runs to repeat (stale: those of another version of the tool)",
    )
    add("--keep", type=Path, metavar="DIR", help="keep each run's tests and output under DIR")
    return parser


def chosen_subjects(globs: Sequence[str] | None, language: str | None = None) -> list[Subject]:
    """Return the subjects whose name or language matches one of the globs."""
    pool = [s for s in corpus.subjects() if language in (None, s.language)]
    chosen = [
        subject
        for subject in pool
        if any(fnmatch.filter([subject.name, subject.language], glob) for glob in globs or ["*"])
    ]
    if not chosen:
        raise InputError(f"no subject matches; choose from {', '.join(s.name for s in pool)}")
    return chosen


def run_trials(
    tools: Iterable[Tool],
    subjects: Iterable[Subject],
    budgets: Iterable[Budget],
    options: argparse.Namespace,
) -> Results:
    """Run each tool on each subject that it can take. Every run is stored as soon as it ends."""
    results = Results(options.results)
    seeds = range(1, options.seeds + 1)
    pending = []
    # Tools vary fastest, so that they share the machine's moods and a cut-off run stays paired.
    for seed, budget, subject, tool in itertools.product(seeds, budgets, subjects, tools):
        trial = Trial(tool.name, subject.name, budget, seed)
        fits = subject.language in tool.languages and budget.unit in tool.units
        if fits and is_due(results.runs.get(trial), tool.version, options.redo):
            pending.append((trial, tool, subject))
    if pending:
        results.note("machine", "description", machine())
    pool = ThreadPoolExecutor(options.jobs)
    try:
        futures = [pool.submit(_run, *work, options.keep) for work in pending]
        for count, future in enumerate(as_completed(futures), 1):
            results.add(run := future.result())
            trial = run.trial
            print(
                f"[{count}/{len(pending)}] {trial.tool}, {trial.subject}, {trial.budget}, "
                f"seed {trial.seed}: {run.percent:.1f}% in {run.seconds:.1f} s {run.problem or ''}",
                file=sys.stderr,
            )
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def is_due(stored: Run | None, version: str, redo: str) -> bool:
    """Say whether a trial must be run, given what the results file holds for it."""
    return stored is None or redo == "all" or (redo == "stale" and stored.version != version)


def _run(trial: Trial, tool: Tool, subject: Subject, keep: Path | None) -> Run:
    source = subject.install()
    with tempfile.TemporaryDirectory(prefix="a3c-benchmark-") as scratch:
        made = tool.attempt(source, trial.budget, trial.seed, Path(scratch))
        if keep:
            name = f"{tool.name}-{subject.name}-{trial.budget.unit}{trial.budget.amount}"
            shutil.copytree(scratch, keep / f"{name}-{trial.seed}", dirs_exist_ok=True)
    score = made.score
    searched = None if made.search_seconds is None else round(made.search_seconds, 2)
    figures = (round(made.seconds, 1), made.executions, searched, made.problem)
    return Run(trial, tool.version, score.covered, score.total, score.passed, *figures)
