"""Coverage and size of the tests for firmware drivers, and for whole CMake projects.

No registry has these subjects. `embedded.toml` says what the folder must hold.
"""

import functools
import re
import shutil
import statistics
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from a3c_cov.errors import InputError
from benchmarks import fetch, markdown, product
from benchmarks.command import Measurement, measure_missing, measuring_parser, plain_errors
from benchmarks.corpus import BenchmarkFile
from benchmarks.coverage_tools import measure_c
from benchmarks.results import Results

MANIFEST = Path(__file__).with_name("embedded.toml")
DRIVER_OPTIONS = ("--time=30", "--workers=1", "--seed=1")

_TEST = re.compile(r"^static void test_.*?^}", re.DOTALL | re.MULTILINE)
_HEADINGS = ["Subject", "Branches", "Covered, %", "Seconds", "Lines", "Median test", "Tests"]


def _subject(folder: Path, name: str) -> Path:
    if not (folder / name).is_dir():
        raise InputError(f"{folder / name}: no such folder; {MANIFEST.name} says what goes there")
    return (folder / name).resolve()


def _figures(
    group: str, outcome: product.CommandResult, sources: Sequence[BenchmarkFile], tests: Path
) -> dict[str, Any]:
    product.checked(outcome)
    scores = measure_c(sources, tests)
    texts = [path.read_text(errors="replace") for path in tests.glob("test_*.c")]
    lengths = [test.count("\n") + 1 for text in texts for test in _TEST.findall(text)]
    return {
        "group": group,
        "branches": [sum(x.covered for x in scores), sum(x.total for x in scores)],
        "seconds": round(outcome.seconds),
        "lines": sum(text.count("\n") for text in texts),
        "median": statistics.median(lengths or [0]),
        "passed": all(score.passed for score in scores),
    }


def drivers() -> dict[str, Mapping[str, Any]]:
    """Return the manifest's entry for each firmware file."""
    return dict(tomllib.loads(MANIFEST.read_text())["firmware"])


def driver(folder: Path, entry: Mapping[str, Any]) -> BenchmarkFile:
    """Locate a firmware file."""
    root = _subject(folder, "firmware")
    return BenchmarkFile(
        root / entry["file"],
        cflags=fetch.anchored(entry["cflags"].split(), root),
        link=tuple(root / name for name in entry.get("link", ())),
    )


def _driver(folder: Path, entry: Mapping[str, Any], scratch: Path) -> dict[str, Any]:
    source = driver(folder, entry)
    outcome = product.run("generate", source, DRIVER_OPTIONS, scratch)
    return _figures("firmware", outcome, [source], scratch / "tests")


def _project(folder: Path, name: str, entry: Mapping[str, Any], scratch: Path) -> dict[str, Any]:
    """Test a copy with no options. The score is that of the library's own sources."""
    root = scratch / name
    ignored = shutil.ignore_patterns(".git", "generated_tests", *entry.get("leave_out", ()))
    shutil.copytree(_subject(folder, name), root, ignore=ignored)
    if "cmake" in entry:
        (root / "CMakeLists.txt").write_text(entry["cmake"])
    fetch.call(["cmake", "-S", root, "-B", scratch / "configured"])  # for the headers that it makes
    outcome = product.run("generate", BenchmarkFile(root), [], scratch)
    cflags = (
        f"-I{root}",
        f"-I{scratch / 'configured'}",
        *fetch.anchored(entry["cflags"].split(), root),
    )
    sources = [BenchmarkFile(path, cflags=cflags) for path in sorted(root.glob(entry["scored"]))]
    return _figures("projects", outcome, sources, scratch / "tests")


def _measurements(folder: Path) -> list[Measurement]:
    manifest, version = tomllib.loads(MANIFEST.read_text()), product.version()
    firmware = [
        Measurement(name, version, functools.partial(_driver, folder, entry), ("firmware",))
        for name, entry in drivers().items()
    ]
    return firmware + [
        Measurement(name, version, functools.partial(_project, folder, name, entry), ("projects",))
        for name, entry in manifest["projects"].items()
    ]


def report(results: Results) -> str:
    """Return a row for each subject, and the mean of the firmware."""
    entries = results.sections.get("embedded", {})
    rows: list[list[Any]] = []
    for group in ("firmware", "projects"):
        some = {name: each for name, each in sorted(entries.items()) if each["group"] == group}
        shares = [markdown.percent(*each["branches"]) for each in some.values()]
        for (name, each), share in zip(some.items(), shares, strict=True):
            sizes = (str(each[key]) for key in ("seconds", "lines", "median"))
            verdict = "pass" if each["passed"] else "fail"
            rows.append([name, str(each["branches"][1]), f"{share:.1f}", *sizes, verdict])
        if some and group == "firmware":
            rows.append(["**mean**", "", f"**{statistics.mean(shares):.1f}**", "", "", "", ""])
    return markdown.table(_HEADINGS, rows)


def main() -> None:
    """Run the command."""
    parser = measuring_parser(__doc__)
    parser.add_argument(
        "--subjects", type=Path, default=fetch.cache(), metavar="FOLDER", help="the cache if unset"
    )
    options = parser.parse_args()
    print(report(measure_missing("embedded", _measurements(options.subjects), options)))


if __name__ == "__main__":
    with plain_errors():
        main()
