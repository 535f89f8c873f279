"""Loads the files that `training.data` wrote."""

import contextlib
import json
import math
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from a3c_cov.core.errors import A3cError, InputError
from a3c_cov.core.language import BuildOptions
from a3c_cov.languages import SUFFIXES, language_named
from a3c_cov.learn.schedule import Task
from a3c_cov.search.callgraph import CallGraph
from a3c_cov.search.campaign import Budget, Campaign

#: Of each language. They then make up a third of the training set.
GENERATED_FILES = 24


def entries(folder: Path) -> list[dict[str, Any]]:
    """Return the files of one set."""
    try:
        return list(json.loads((folder / "manifest.json").read_text())["files"])
    except OSError:
        raise InputError(f"{folder}: no manifest.json; run python -m training.data") from None


def load(entry: dict[str, Any]) -> Task | None:
    """Probe a file, or say why it is left out."""
    path = Path(entry["path"])
    options = BuildOptions(
        cflags=tuple(entry["cflags"]),
        ldflags=tuple(entry["ldflags"]),
        link=tuple(map(Path, entry["link"])),
    )
    try:
        subject = language_named(SUFFIXES[path.suffix]).load(path, options, bool, math.inf)
    except A3cError as error:
        print(f"left out: {error}", file=sys.stderr)
        return None
    subject.start().close()  # A back end may have kept a child for its first runner.
    return Task(str(path), subject, Campaign(CallGraph(subject.module), Budget()))


@contextlib.contextmanager
def loaded(files: list[dict[str, Any]], jobs: int) -> Iterator[list[Task]]:
    """Probe the files, and remove what that left behind when the block ends."""
    with ThreadPoolExecutor(jobs) as pool:
        tasks = [task for task in pool.map(load, files) if task]
    try:
        yield [task for task in tasks if task.campaign.efforts]
    finally:
        for task in tasks:
            task.subject.close()
