"""Measure the named tables, then fill docs/benchmarks.md from the results file."""

import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from a3c_cov.errors import InputError, ToolError
from benchmarks import (
    ablations,
    adaptation,
    applications,
    baselines,
    bugs,
    compare,
    curves,
    embedded,
    findings,
    guards,
    markdown,
    mutation,
    quick,
    recording,
    scaling,
    soundness,
    speed,
    survey,
    targets,
    trainers,
)
from benchmarks.command import plain_errors, results_parser
from benchmarks.product import CHECKOUT
from benchmarks.results import Results

PAGE = CHECKOUT / "docs" / "benchmarks.md"
_REGION = re.compile(r"<!-- figures: (\S+) -->\n.*?<!-- end -->", re.DOTALL)


class PageTable(NamedTuple):
    """A marked region of the page."""

    report: Callable[[Results], str]
    #: What measures it: the words after `python -m benchmarks.`, for each command.
    commands: Sequence[str]


def _baselines(results: Results) -> str:
    return f"{baselines.report(results)}\n\n![Coverage against the budget](curves.svg)"


TABLES = {
    "python": PageTable(lambda r: compare.report(r, "python"), ["compare --only python"]),
    "applications": PageTable(applications.report, ["applications"]),
    "c": PageTable(lambda r: compare.report(r, "c"), ["compare --only c"]),
    "embedded": PageTable(embedded.report, ["embedded"]),
    "baselines": PageTable(
        _baselines, ["baselines --time", "baselines --executions --tools shipped rules"]
    ),
    "unseen": PageTable(
        lambda r: baselines.leads(r, baselines.UNSEEN, ["shipped", "rules"]),
        ["baselines --unseen --tools shipped rules --seeds 3 --executions 25 400"],
    ),
    "ablations": PageTable(ablations.report, ["ablations"]),
    "adaptation": PageTable(adaptation.report, ["adaptation"]),
    "mutation": PageTable(
        mutation.totals, ["mutation --only targets", "mutation --only corpus --only c-corpus"]
    ),
    "bugs": PageTable(bugs.report, ["bugs"]),
    "findings": PageTable(findings.report, ["findings"]),
    "evidence": PageTable(findings.evidence, ["findings"]),
    "speed": PageTable(
        lambda r: speed.report(r, speed.SPEED_ROWS),
        ["speed --only rate --only small --only scale --only workers"],
    ),
    "quick": PageTable(quick.report, ["quick"]),
    "large-table": PageTable(lambda r: speed.report(r, speed.TABLE_ROWS), ["speed --only table"]),
    "memory": PageTable(lambda r: speed.report(r, speed.GROWTH_ROWS), ["speed --only memory"]),
    "guards": PageTable(guards.report, ["guards"]),
    "soundness": PageTable(soundness.report, ["soundness"]),
    "targets": PageTable(targets.report, ["targets"]),
    "survey": PageTable(survey.report, ["survey"]),
    "trainers": PageTable(trainers.report, ["trainers"]),
    "recording": PageTable(recording.report, ["recording"]),
    "scaling": PageTable(scaling.report, ["scaling"]),
}


def _build_for(name: str, results: Results) -> str | None:
    """Return the latest build that has any figure for a table."""
    report = TABLES[name].report
    empty = report(results.of_build(None))
    return next(
        (each for each in results.builds() if report(results.of_build(each)) != empty), None
    )


def filled(page: str, results: Results) -> str:
    """Return the page with each marked region filled from one build, which it names."""

    def region(found: re.Match[str]) -> str:
        if (name := found[1]) not in TABLES:
            raise InputError(f"no figures are named {name}; there are {', '.join(TABLES)}")
        text = markdown.NOTHING
        if build := _build_for(name, results):
            source = "Table `{name}`: commit {commit}, {machine}."
            text = TABLES[name].report(results.of_build(build))
            text += "\n\n" + source.format(name=name, **results.sections["builds"][build])
        return f"<!-- figures: {name} -->\n\n{text}\n\n<!-- end -->"

    return _REGION.sub(region, page)


def _measure(name: str, results: Path) -> None:
    if name not in TABLES:
        raise InputError(f"no table is named {name}; there are {', '.join(TABLES)}")
    for command in TABLES[name].commands:
        words = [sys.executable, "-m", *f"benchmarks.{command}".split(), f"--results={results}"]
        if subprocess.run(words, cwd=CHECKOUT).returncode:
            raise ToolError(f"python -m benchmarks.{command} failed; the page is unchanged")


def main() -> None:
    """Run the command."""
    parser = results_parser(__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--page", type=Path, default=PAGE, metavar="FILE", help="the page to fill")
    options = parser.parse_args()
    for name in options.tables:
        _measure(name, options.results.absolute())
    for path in (options.page, options.results):
        if not path.is_file():
            raise InputError(f"{path}: no such file")
    results = Results(options.results)
    options.page.write_text(filled(options.page.read_text(), results))
    if build := _build_for("baselines", results):
        curves.draw(results.of_build(build), options.page.with_name("curves.svg"))


if __name__ == "__main__":
    with plain_errors():
        main()
