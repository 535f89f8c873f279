"""Loads the files that `training.data` wrote."""

import contextlib
import json
import math
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from a3c_cov.backends import SUFFIXES, language_named
from a3c_cov.errors import A3cError
from a3c_cov.learn.schedule import Task
from a3c_cov.model.backend import BuildOptions
from a3c_cov.search.budget import SearchLimits
from a3c_cov.search.callgraph import CallGraph
from a3c_cov.search.campaign import Campaign
from benchmarks.command import leave_network
from training import data

WORK = Path("logs/recipe")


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
    return Task(str(path), subject, Campaign(CallGraph(subject.module), SearchLimits()))


def entries(work: Path, name: str) -> list[dict[str, Any]]:
    """List the files of "train" or "validation", writing both sets first if `work` lacks them."""
    if not (work / "validation" / "manifest.json").exists():
        data.write(work, data.FILES, seed=1)
    return list(json.loads((work / name / "manifest.json").read_text())["files"])


def isolate(work: Path) -> None:
    """Install the sets, then start this command again where it has no network."""
    entries(work, "train")
    leave_network()


@contextlib.contextmanager
def loaded(work: Path, name: str) -> Iterator[list[Task]]:
    """Probe the files of one set."""
    files = entries(work, name)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        tasks = [task for task in pool.map(load, files) if task]
    try:
        yield [task for task in tasks if task.campaign.functions]
    finally:
        for task in tasks:
            task.subject.close()
