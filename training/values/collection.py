"""Gathers the examples of the training and validation sets, and of annotated packages."""

import contextlib
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from a3c_cov.model.program import Module
from benchmarks.corpus import BenchmarkFile
from training import data, sets, sources
from training.values import annotations
from training.values.examples import ModuleExamples
from training.values.runs import from_runs

#: Of each package this many modules are read, for this many with annotations that are understood.
_READ, _KEPT, _MIN_ANNOTATED = 12, 2, 12
_CLASS = re.compile(r"^\s*class (\w+)", re.MULTILINE)


def examples(work: Path, side: str) -> list[ModuleExamples]:
    """Return the examples for "train" or "validation". Each file's are kept in `work`."""
    folder = work / "values" / side
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "complete").exists():
        for entry in sets.entries(work, side):
            if not (stored := _place(folder, Path(entry["path"]))).exists():
                _measured(entry, {}).save(stored)
        for path, text, stated in _annotated(side == "validation"):
            copy = path.with_name(f"{path.stem}_unannotated.py")  # beside it, for its imports
            if not (stored := _place(folder, copy)).exists():
                try:
                    copy.write_text(text, encoding="utf-8")
                    _measured(data.entry(BenchmarkFile(copy), True), stated).save(stored)
                finally:
                    copy.unlink(missing_ok=True)
        (folder / "complete").touch()
    return [ModuleExamples.load(path) for path in sorted(folder.glob("*.json"))]


def _place(folder: Path, source: Path) -> Path:
    return folder / f"{'-'.join(source.parts[-3:])}.json"


def _measured(entry: dict[str, Any], stated: annotations.Stated) -> ModuleExamples:
    began, path = time.monotonic(), Path(entry["path"])
    if (task := sets.load(entry)) is None:
        return ModuleExamples(Module(path, "", [], [], []), [])
    with contextlib.closing(task.subject), contextlib.closing(task.subject.start()) as runner:
        found = list(annotations.from_annotations(task.subject.module, stated))
        found += from_runs(task.campaign.graph, runner, Random(path.name))
    print(f"{path}: {len(found)} examples in {time.monotonic() - began:.1f} s", file=sys.stderr)
    return ModuleExamples(task.subject.module, found)


def _annotated(validation: bool) -> Iterator[tuple[Path, str, annotations.Stated]]:
    """Yield the most annotated modules of one side's packages, with the annotations hidden."""
    for package, paths in sources.python_files().items():
        if (package in sources.names("validation")) != validation:
            continue
        texts = {path: path.read_text(encoding="utf-8", errors="replace") for path in paths}
        classes = frozenset(name for text in texts.values() for name in _CLASS.findall(text))
        some = [path for path in paths if path.stem != "__init__" and ") -> " in texts[path]]
        found = [(path, *annotations.hidden(texts[path], classes)) for path in some[:_READ]]
        found.sort(key=lambda each: -len(each[2]))
        yield from (each for each in found[:_KEPT] if len(each[2]) >= _MIN_ANNOTATED)
