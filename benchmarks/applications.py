"""Coverage of real applications beside published figures, and mutants killed on covered lines.

This code would use the network, so once it is installed the command goes on in a namespace.
"""

import argparse
import ast
import functools
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks import fetch, markdown, mutation, product
from benchmarks.command import (
    Measurement,
    chosen,
    leave_network,
    measure_missing,
    measuring_parser,
    plain_errors,
    positive,
)
from benchmarks.corpus import BenchmarkFile, module_source
from benchmarks.mutators.tools import COSMIC_RAY, describe, mutants
from benchmarks.results import Results, TrialBudget

MANIFEST = Path(__file__).with_name("applications.toml")
#: Mutants that are drawn for each that is wanted, since some lie on lines that no test runs.
_DRAWN = 2


@dataclass(frozen=True)
class Application:
    """A module of a pinned package."""

    module: str
    pin: str
    folder: str
    extras: Sequence[str]
    #: The percent of its branches that CodaMosa and CoverUp covered.
    published: Sequence[float]

    def install(self) -> BenchmarkFile:
        """Fetch the package, unless the cache has it."""
        return module_source(fetch.package(self.pin, self.folder, self.extras), self.module)


def applications() -> list[Application]:
    """Return the corpus."""
    return [
        Application(module, pin, entry["folder"], entry.get("extras", ()), published)
        for pin, entry in tomllib.loads(MANIFEST.read_text()).items()
        for module, published in entry["modules"].items()
    ]


def is_covered(original: str, mutant: str, not_run: frozenset[int]) -> bool:
    """Say whether the statement that a mutant changes has run."""
    pairs = enumerate(zip(original.splitlines(), mutant.splitlines(), strict=False), 1)
    line = next((number for number, (old, new) in pairs if old != new), 0)
    statements = (
        x for x in ast.walk(ast.parse(original)) if isinstance(x, ast.stmt | ast.excepthandler)
    )
    starts = [x.lineno for x in statements if x.lineno <= line <= (x.end_lineno or 0)]
    return max(starts, default=line) not in not_run


def _take(subject: Application, options: argparse.Namespace, scratch: Path) -> dict[str, Any]:
    source, work = subject.install(), scratch / "work"
    work.mkdir()
    made = product.attempt("shipped", source, TrialBudget("time", options.time), 1, work)
    score, original = made.score, source.path.read_text(encoding="utf-8")
    drawn = mutants(source, _DRAWN * options.mutants)
    texts = [text for text in drawn if is_covered(original, text, score.not_run)][: options.mutants]
    verdicts = mutation.killed(mutation.copied(source, scratch / "source"), texts, work) or []
    for text, dead in zip(texts, verdicts, strict=False) if options.survivors else ():
        if not dead:
            print(describe(source.path, text), file=sys.stderr)
    return {
        "branches": [score.covered, score.total],
        "passed": score.passed,
        "killed": [sum(verdicts), len(texts)],
        "seconds": round(made.seconds, 1),
    }


def report(results: Results) -> str:
    """Return the table."""
    entries = results.sections.get("applications", {})
    measured = [(x, entries[x.module]) for x in applications() if x.module in entries]
    if not measured:
        return markdown.NOTHING
    figures = [[markdown.percent(*entry["branches"]), *x.published] for x, entry in measured]
    rows: list[list[object]] = [
        [x.module, *percents, "{} of {}".format(*entry["killed"])]
        for (x, entry), percents in zip(measured, figures, strict=True)
    ]
    killed, total = (sum(entry["killed"][index] for _, entry in measured) for index in (0, 1))
    means = [f"**{fmean(column):.1f}**" for column in zip(*figures, strict=True)]
    rows.append(["**mean**", *means, f"**{markdown.percent(killed, total):.1f}**"])
    head = ["Module", "shipped", "CodaMosa", "CoverUp", "Mutants killed"]
    notes = [f"- The tests of `{x.module}` fail." for x, entry in measured if not entry["passed"]]
    return "\n".join([markdown.table(head, rows), "", *notes]).strip()


def main() -> None:
    """Run the command."""
    parser = measuring_parser(__doc__)
    add = parser.add_argument
    add("--time", type=positive, default=30, metavar="SECONDS", help="for a module (30)")
    add("--mutants", type=positive, default=10, metavar="N", help="for a module (10)")
    add("--survivors", action="store_true", help="list the mutants that are not killed")
    options = parser.parse_args()
    subjects = {subject.module: subject for subject in applications()}
    for name in chosen(dict.fromkeys(subjects, ()), options.only):
        subjects[name].install()
    fetch.environment(COSMIC_RAY)
    leave_network()
    measurements = [
        Measurement(name, product.version(), functools.partial(_take, subject, options))
        for name, subject in subjects.items()
    ]
    print(report(measure_missing("applications", measurements, options)))


if __name__ == "__main__":
    with plain_errors():
        main()
