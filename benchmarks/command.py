"""What the commands share: their options, and doing only the work that is not yet stored."""

import argparse
import contextlib
import fnmatch
import os
import platform
import re
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from a3c_cov.errors import A3cError, InputError
from benchmarks import fetch, product
from benchmarks.results import DEFAULT_PATH, Results

T = TypeVar("T")

#: Set in a command that `leave_network` has started.
_ISOLATED = "A3C_BENCHMARK_ISOLATED"


def positive(text: str) -> int:
    """Read a count from the command line."""
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


def results_parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser with the option that every command has."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--results", type=Path, default=DEFAULT_PATH, metavar="FILE", help="the results file"
    )
    return parser


def measuring_parser(description: str | None, jobs: bool = True) -> argparse.ArgumentParser:
    """Return a parser with the options of the commands that measure, and can be resumed."""
    parser = results_parser(description)
    add = parser.add_argument
    add("--only", action="append", metavar="GLOB", help="names or groups to measure; repeats")
    add(
        "--redo",
        choices=("nothing", "stale", "all"),
        default="stale",
        help="stored results to measure again (stale: those of another version of the tool)",
    )
    if jobs:
        add("--jobs", type=positive, metavar="N", help="runs at once; at most one a core (1)")
    parser.set_defaults(jobs=1)
    return parser


def chosen(labels: Mapping[str, Sequence[str]], globs: Sequence[str] | None) -> list[str]:
    """Return the names that match a glob, themselves or by one of their labels."""
    names = [
        name
        for name, groups in labels.items()
        if any(fnmatch.filter([name, *groups], glob) for glob in globs or ["*"])
    ]
    if not names:
        raise InputError(f"--only matches nothing; choose from {', '.join(labels)}")
    return names


def is_due(stored_version: str | None, version: str, redo: str) -> bool:
    """Say whether to measure, given the version that the results file holds a figure for."""
    stale = redo == "stale" and stored_version != version
    return stored_version is None or redo == "all" or stale


def finishing(work: Sequence[Callable[[], T]], jobs: int) -> Iterator[tuple[str, T]]:
    """Do the work, and yield each result as it comes, after a count such as `[3/24]`.

    An expected error in one job is raised only when the others are done.
    """
    pool, errors = ThreadPoolExecutor(jobs), []
    try:
        for count, future in enumerate(as_completed([pool.submit(job) for job in work]), 1):
            try:
                yield f"[{count}/{len(work)}]", future.result()
            except A3cError as error:
                print(f"[{count}/{len(work)}] failed", file=sys.stderr)
                errors.append(str(error))
    finally:
        pool.shutdown(cancel_futures=True)
    if errors:
        raise A3cError("\n".join(dict.fromkeys(errors)))


@dataclass(frozen=True)
class Measurement:
    """One entry of a section of the results file, and the way to get it."""

    name: str
    #: Of the tool that is measured. For the product it starts with `product.version()`.
    version: str
    #: Given an empty scratch folder, it returns plain data.
    take: Callable[[Path], dict[str, Any]]
    #: Other names that `--only` knows it by.
    groups: tuple[str, ...] = ()

    def __call__(self) -> tuple[str, dict[str, Any]]:
        with tempfile.TemporaryDirectory(prefix="a3c-benchmark-") as scratch:
            return self.name, self.take(Path(scratch)) | {"version": self.version}


def measure_missing(
    section: str, measurements: Sequence[Measurement], options: argparse.Namespace
) -> Results:
    """Take the measurements that are due. Each is stored as soon as it ends."""
    results = Results(options.results)
    stored = results.sections.get(section, {})
    names = chosen({each.name: each.groups for each in measurements}, options.only)
    due = [
        each
        for each in measurements
        if each.name in names
        and is_due(stored.get(each.name, {}).get("version"), each.version, options.redo)
    ]
    if due:
        note_build(results)
    for count, (name, figures) in finishing(due, options.jobs):
        results.note(section, name, figures)
        print(count, name, figures, file=sys.stderr)
    return results


def note_build(results: Results) -> None:
    """Record which commit the product's digest stands for, and where it is being measured."""
    git = ["git", "describe", "--always", "--dirty", "--exclude=*"]
    commit = "unknown"
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        commit = subprocess.check_output(git, cwd=product.CHECKOUT, text=True).strip()
    commit = results.sections.get("builds", {}).get(product.version(), {}).get("commit", commit)
    build = {"commit": commit, "machine": _machine(), "measured": datetime.now(UTC).isoformat()}
    results.note("builds", product.version(), build)


def _machine() -> str:
    """Describe the hardware and the interpreter."""
    processor = platform.machine()
    with contextlib.suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            processor = found[1]
    return f"{os.cpu_count()} cores of {processor}, Python {platform.python_version()}"


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """End a command with one message, and no traceback, on an expected error or Ctrl-C."""
    try:
        yield
    except A3cError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def leave_network() -> None:
    """Start this command again in a network namespace, unless it has only loopback already."""
    if any(name != "lo" for _, name in socket.if_nameindex()) and _ISOLATED not in os.environ:
        unshare = ["unshare", "--map-root-user", "--net"]
        fetch.call([*unshare, "true"])
        sys.stdout.flush()
        os.execvpe(
            "unshare", [*unshare, sys.executable, *sys.orig_argv[1:]], os.environ | {_ISOLATED: "1"}
        )
