"""Run the main job on targets/, and measure the tests that it writes with coverage.py and gcov."""

import functools
from pathlib import Path
from statistics import fmean
from typing import Any

from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

from a3c_cov.learn.scalars import EVENT_FILES
from benchmarks import markdown, product
from benchmarks.command import Measurement, measure_missing, measuring_parser, plain_errors
from benchmarks.corpus import BenchmarkFile
from benchmarks.coverage_tools import Score, measure_c, measure_python
from benchmarks.results import Results

FOLDER = product.CHECKOUT / "targets"


def sources() -> list[BenchmarkFile]:
    """Return the sample targets."""
    python = [BenchmarkFile(path, FOLDER, path.stem) for path in sorted(FOLDER.glob("*.py"))]
    return python + [BenchmarkFile(path, ldflags=("-lm",)) for path in sorted(FOLDER.glob("*.c"))]


def scores(tests: Path) -> dict[str, Score]:
    """Measure one folder of tests on every target."""
    python = [source for source in sources() if source.module]
    c = [source for source in sources() if not source.module]
    found = measure_python(python, tests) + measure_c(c, tests)
    return {source.path.name: score for source, score in zip(python + c, found, strict=True)}


def practice_coverage(logs: Path) -> list[float]:
    """Return the mean of `Perf/Coverage`, in percent, in the first and the last third of a run."""
    points = sorted(
        (event.step, value.simple_value)
        for path in logs.glob(EVENT_FILES)
        for event in LegacyEventFileLoader(str(path)).Load()
        for value in event.summary.value
        if value.tag == "Perf/Coverage"
    )
    third = len(points) // 3
    ends = (points[:third], points[-third:]) if third else ()
    return [round(100 * fmean(value for _, value in end), 1) for end in ends]


def _take(words: str, scratch: Path) -> dict[str, Any]:
    command, *options = words.split()
    source = BenchmarkFile(FOLDER)
    outcome = product.checked(product.run(command, source, [*options, "--seed=1"], scratch))
    found = scores(scratch / "tests")
    functions = [f for f in outcome.summary["functions"] if f["language"] == "c"]
    # Only compound decisions, as Clang counts. The branches speak for the others.
    pairs = [pair for f in functions for pair in f["pairs"] if pair["conditions"] > 1]
    return {
        "seconds": round(outcome.seconds, 1),
        "branches": [sum(s.covered for s in found.values()), sum(s.total for s in found.values())],
        "c_mcdc": [sum(pair["reason"] is None for pair in pairs), len(pairs)],
        "passed": all(score.passed for score in found.values()),
        "practice": practice_coverage(scratch / "logs"),
        "missed": [f"{name}:{line}" for name, score in found.items() for line in score.missed],
    }


def report(results: Results) -> str:
    """Return the table."""
    rows = [
        [
            f"`{command} targets/`",
            entry["seconds"],
            *("{} of {}".format(*entry[key]) for key in ("branches", "c_mcdc")),
            "pass" if entry["passed"] else "**fail**",
            ", ".join(entry["missed"]) or "none",
            " to ".join(map(str, entry.get("practice", ()))) or None,
        ]
        for command, entry in results.sections.get("targets", {}).items()
    ]
    head = ["Command", "Seconds", "Branches", "MC/DC pairs in C", "Tests", "Branches missed"]
    return markdown.table([*head, "Practice, %"], rows)


def main() -> None:
    """Run the command."""
    options = measuring_parser(__doc__, jobs=False).parse_args()
    measurements = [
        Measurement(command, product.version(), functools.partial(_take, command))
        for command in ("train", "train --from-scratch", "generate")
    ]
    print(report(measure_missing("targets", measurements, options)))


if __name__ == "__main__":
    with plain_errors():
        main()
