"""Speed and memory. Each ratio comes from runs made one after the other, on an idle machine."""

import argparse
import contextlib
import functools
import itertools
import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random
from statistics import fmean, median
from typing import Any

from a3c_cov.errors import ToolError
from benchmarks import markdown, product, targets
from benchmarks.command import (
    Measurement,
    measure_missing,
    measuring_parser,
    plain_errors,
    positive,
)
from benchmarks.corpus import BenchmarkFile
from benchmarks.results import Results, TrialBudget
from benchmarks.trials import PEERS
from training.synthetic.files import generate

SAMPLES = Path(__file__).with_name("samples")
SEARCH_SECONDS, AGAIN_SECONDS = 8, 24
SIZES = (200, 2000)
#: Functions in each file, where they are spread over a folder.
PER_FILE = 100
TABLE_BYTES = 7_900_000
#: The brackets and the rows of each table that is tried.
_TABLES = (("[]", "{n}, "), ("{}", "    {n}: ('row {n}', {n}.5, None),\n"))
_LOOKUP = "def lookup(n: int):\n    return TABLE[n] if 0 <= n < len(TABLE) else None\n"
_SUFFIXES = {"python": ".py", "c": ".c"}
_FUNCTIONS = {
    "python": "def f{n}(a: int, b: int) -> int:\n"
    "    if a > {n} and b == a - 7:\n        return 1\n    return 2 if b < -{n} else 0\n",
    "c": "int f{n}(short a, short b)\n"
    "{{\n    if (a > {n} && b == a - 7)\n        return 1;\n    return b < -{n} ? 2 : 0;\n}}\n",
}

#: Each row is a label, the name of a measurement, one of its figures, and that figure's format.
SPEED_ROWS = (
    ("Executions a second, Python", "rate-python", "rate", "{:,.0f}"),
    ("The same, against Pynguin's", "rate-python", "ratio", "{:,.0f} times"),
    ("Executions a second, C", "rate-c", "rate", "{:,.0f}"),
    ("The same, against libFuzzer's", "rate-c", "ratio", "{:.2f} times"),
    ("The policy's share of search time, Python", "rate-python", "share", "{:.0%}"),
    ("The policy's share of search time, C", "rate-c", "share", "{:.0%}"),
    ("A small Python file, start to finish", "small-python", "seconds", "{:.1f} s"),
    ("Its peak memory", "small-python", "megabytes", "{:.0f} MB"),
    ("A small C file, start to finish", "small-c", "seconds", "{:.1f} s"),
    ("Its peak memory", "small-c", "megabytes", "{:.0f} MB"),
    ("Speed of two workers against one", "workers", "ratio", "{:.2f} times"),
    ("2,000 Python functions against 200", "scale-python", "ratio", "{:.1f} times"),
    ("Its peak memory", "scale-python", "megabytes", "{:,.0f} MB"),
    ("The same, spread over a folder", "scale-folder", "ratio", "{:.1f} times"),
    ("Its peak memory", "scale-folder", "megabytes", "{:,.0f} MB"),
    ("2,000 C functions against 200", "scale-c", "ratio", "{:.1f} times"),
    ("Its peak memory", "scale-c", "megabytes", "{:,.0f} MB"),
)
TABLE_ROWS = (("A module with a 7.9 MB table, all processes", "table", "megabytes", "{:.0f} MB"),)
GROWTH_ROWS = (("Memory growth in {minutes} minutes of `train`", "memory", "growth", "{:+.1%}"),)
AGAIN_ROWS = (
    ("A first run over 12 files", "again", "first", "{:.1f} s"),
    ("A second, with nothing changed", "again", "second", "{:.1f} s"),
    ("The second against the first", "again", "ratio", "{:.1%}"),
)
_ALL_ROWS = SPEED_ROWS + TABLE_ROWS + GROWTH_ROWS


@contextlib.contextmanager
def _cores(count: int) -> Iterator[None]:
    """Keep this thread, and the processes that it starts, to `count` cores."""
    allowed = os.sched_getaffinity(0)
    if len(allowed) < count:
        raise ToolError(f"this measurement needs {count} cores")
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _sample(stem: str, language: str, scratch: Path) -> BenchmarkFile:
    path = Path(shutil.copy(SAMPLES / f"{stem}{_SUFFIXES[language]}", scratch))
    return BenchmarkFile(path, scratch, stem) if language == "python" else BenchmarkFile(path)


def _generate(
    source: BenchmarkFile, options: list[str], work: Path, workers: int = 1
) -> product.CommandResult:
    work.mkdir()
    with _cores(workers):
        options = [*options, "--seed=1", f"--workers={workers}"]
        return product.checked(product.run("generate", source, options, work))


def _rate(language: str, scratch: Path) -> dict[str, Any]:
    source = _sample("endless", language, scratch)
    summary = _generate(source, [f"--time={SEARCH_SECONDS}"], scratch / "own").summary
    peer = PEERS["Pynguin" if language == "python" else "libFuzzer"]
    (scratch / "peer").mkdir()
    theirs = peer.attempt(source, TrialBudget("time", SEARCH_SECONDS), 1, scratch / "peer")
    if not theirs.executions or not theirs.search_seconds:
        raise ToolError(f"{peer.name} gave no count of its executions: {theirs.problem}")
    rate = summary["executions"] / summary["search_seconds"]
    return {
        "rate": rate,
        "ratio": rate * theirs.search_seconds / theirs.executions,
        "share": summary["policy_seconds"] / summary["search_seconds"],
    }


def _small(language: str, scratch: Path) -> dict[str, Any]:
    source = _sample("small", language, scratch)
    runs = [_generate(source, [], scratch / str(attempt)) for attempt in range(3)]
    covered, total = runs[0].summary["branches"]
    if covered < total:
        raise ToolError(
            f"only {covered} of the {total} branches of {source.path.name} were covered"
        )
    return {"seconds": median(r.seconds for r in runs), "megabytes": max(r.megabytes for r in runs)}


def _folder(scratch: Path) -> BenchmarkFile:
    folder = scratch / "folder"
    folder.mkdir()
    for index in range(6):
        for language, suffix in _SUFFIXES.items():
            text = generate(language, Random(index), functions=2).source
            (folder / f"{language}_{index}{suffix}").write_text(text)
    return BenchmarkFile(folder, ldflags=("-lm",))


def _again(scratch: Path) -> dict[str, Any]:
    source, options = _folder(scratch), [f"--time={AGAIN_SECONDS}", "--workers=1"]
    with _cores(1):
        runs = [product.checked(product.run("generate", source, options, scratch)) for _ in "12"]
    first, second = (run.seconds for run in runs)
    return {"first": first, "second": second, "ratio": second / first}


def _workers(scratch: Path) -> dict[str, Any]:
    source, options = _folder(scratch), ["--executions=300"]
    one, two = (_generate(source, options, scratch / str(n), n).seconds for n in (1, 2))
    return {"ratio": one / two, "seconds": [one, two]}


def _scale(language: str, scratch: Path, per_file: int = SIZES[-1]) -> dict[str, Any]:
    runs = []
    for size in SIZES:
        (folder := scratch / f"many_{size}").mkdir()
        functions = [_FUNCTIONS[language].format(n=n) for n in range(size)]
        for first in range(0, size, per_file):
            path = folder / f"from_{first}{_SUFFIXES[language]}"
            path.write_text("\n\n".join(functions[first : first + per_file]))
        runs.append(_generate(BenchmarkFile(folder), ["--executions=25"], scratch / str(size)))
    seconds = [run.seconds for run in runs]
    return {"ratio": seconds[1] / seconds[0], "seconds": seconds, "megabytes": runs[1].megabytes}


def resident_megabytes(pid: int) -> float:
    """Return the memory of a process and its descendants. One that has just ended has none."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0.0
    children = sum(resident_megabytes(int(child)) for child in " ".join(lists).split())
    return pages * os.sysconf("SC_PAGESIZE") / 2**20 + children


def _table(scratch: Path) -> dict[str, Any]:
    peak = 0.0
    for index, (brackets, row) in enumerate(_TABLES):
        (work := scratch / str(index)).mkdir()
        with (path := work / "table.py").open("w") as file:
            size = file.write(f"TABLE = {brackets[0]}")
            for n in itertools.count():
                if (size := size + file.write(row.format(n=n))) >= TABLE_BYTES:
                    break
            file.write(f"{brackets[1]}\n{_LOOKUP}")
        process = product.start(
            "generate", BenchmarkFile(path), ["--executions=300", "--workers=1"], work
        )
        while process.poll() is None:
            peak = max(peak, resident_megabytes(process.pid))
            time.sleep(0.02)
        if process.returncode:
            raise ToolError(f"generate failed:\n{(work / 'output.txt').read_text()[-1500:]}")
    return {"megabytes": peak}


def _memory(minutes: int, scratch: Path) -> dict[str, Any]:
    """Compare the second and the ninth tenth of a run, which leaves out loading and writing."""
    options = [f"--time={minutes * 60}", "--workers=2", "--seed=1"]
    process = product.start(
        "train", BenchmarkFile(targets.FOLDER), options, scratch, minutes * 120 + 60
    )
    samples = []
    while process.poll() is None:
        samples.append(resident_megabytes(process.pid))
        time.sleep(1)
    if process.returncode or len(samples) < minutes * 45:
        raise ToolError(f"train ended early:\n{(scratch / 'output.txt').read_text()[-1500:]}")
    tenth = len(samples) // 10
    early, late = fmean(samples[tenth : 2 * tenth]), fmean(samples[8 * tenth : 9 * tenth])
    return {"minutes": minutes, "megabytes": [early, late], "growth": late / early - 1}


def report(results: Results, rows: Sequence[tuple[str, str, str, str]]) -> str:
    """Return a table of those rows that have been measured."""
    entries = results.sections.get("speed", {})
    measured = [
        [label.format_map(entries[name]), form.format(entries[name][figure])]
        for label, name, figure, form in rows
        if name in entries
    ]
    return markdown.table(["What", "Measured"], measured)


def measure_again(options: argparse.Namespace) -> Results:
    """Time a first and a second run over a package, unless that is stored."""
    return measure_missing("speed", [Measurement("again", product.version(), _again, ())], options)


def _measurements(options: argparse.Namespace) -> list[Measurement]:
    takers: dict[str, Callable[[Path], dict[str, Any]]] = {
        f"{name}-{language}": functools.partial(take, language)
        for name, take in (("rate", _rate), ("small", _small), ("scale", _scale))
        for language in _SUFFIXES
    }
    takers["table"] = _table
    takers["scale-folder"] = functools.partial(_scale, "python", per_file=PER_FILE)
    takers |= {"workers": _workers, "memory": functools.partial(_memory, options.minutes)}
    version = product.version()
    return [
        Measurement(name, version, take, (name.split("-")[0],)) for name, take in takers.items()
    ]


def main() -> None:
    """Run the command."""
    parser = measuring_parser(__doc__, jobs=False)
    parser.add_argument("--minutes", type=positive, default=30, metavar="N", help="of `train` (30)")
    options = parser.parse_args()
    print(report(measure_missing("speed", _measurements(options), options), _ALL_ROWS))


if __name__ == "__main__":
    with plain_errors():
        main()
