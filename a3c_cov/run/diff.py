"""Which functions have changed since a git revision."""

import os
import re
import subprocess
import sys
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from a3c_cov.core.errors import InputError, ToolError
from a3c_cov.core.program import Module

#: A hunk's first line and length in the new file, and the first line with text that it removes.
_HUNK = re.compile(rb"^@@ -\S+ \+(\d+)(?:,(\d+))? @@.*\n(?:-[ \t\r]*\n)*(?:-(.*))?", re.MULTILINE)
#: Whatever the user's configuration, give the real lines and no others.
_DIFF = "diff --no-ext-diff --no-textconv --no-renames --no-color --no-relative".split()  # noqa: SIM905
_LINES = "--text --unified=0 --inter-hunk-context=0 --ignore-cr-at-eol".split()  # noqa: SIM905

#: The first and the last line of a change, in the file as it is now.
Span = tuple[int, int]


@dataclass(frozen=True)
class Changes:
    """The changed lines of each changed file, in order, by its resolved path."""

    spans: dict[Path, list[Span]]

    def __contains__(self, path: Path) -> bool:
        return path.resolve() in self.spans

    def functions(self, module: Module) -> set[int]:
        """Return the listed functions that hold a changed line."""
        spans = self.spans.get(module.path.resolve(), [])
        changed = set()
        for index, function in enumerate(module.functions):
            at = bisect_left(spans, function.line, key=lambda span: span[1])
            last_line = max(function.line, function.last_line)
            if function.listed and at < len(spans) and spans[at][0] <= last_line:
                changed.add(index)
        return changed


def changes_since(ref: str, paths: Sequence[Path]) -> Changes:
    """Compare files as they are on disk with `ref`. One that git does not track is all new."""

    @cache
    def root_of(folder: Path) -> Path:
        problem = f"--diff needs a git repository, and {folder} is not in one"
        return Path(os.fsdecode(_git(folder, ["rev-parse", "--show-toplevel"], problem)[:-1]))

    @cache
    def survey(root: Path) -> tuple[str, set[Path], set[Path]]:
        problem = f"--diff {ref}: {root} has no such revision (a shallow clone may lack it)"
        verify = ["rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}"]
        commit = _git(root, verify, problem).decode().strip()
        changed = _paths(root, [*_DIFF, "--name-only", "-z", commit, "--"])
        return commit, _paths(root, ["ls-files", "-z"]), changed

    spans = {}
    for path in (path.resolve() for path in paths):
        root = root_of(path.parent)
        commit, tracked, changed = survey(root)
        if path not in tracked:
            spans[path] = [(0, sys.maxsize)]
        elif path in changed:
            patch = _git(root, [*_DIFF, *_LINES, commit, "--", str(path)])
            lines = path.read_bytes().split(b"\n")
            if found := [span for hunk in _HUNK.finditer(patch) if (span := _span(hunk, lines))]:
                spans[path] = found
    return Changes(spans)


def _span(hunk: re.Match[bytes], lines: list[bytes]) -> Span | None:
    first, count, removed = int(hunk[1]), int(hunk[2] or 1), hunk[3] or b""
    last = first + count - 1
    if not count and _is_decorator(removed):
        first = last = first + 1
    elif not count:
        # Lines were removed after `first`. Unless they were indented, they began a definition of
        # their own, and the function above them is as it was.
        return (first, first) if re.match(rb"[ \t#]", removed) else None
    while last < len(lines) and _is_decorator(lines[last - 1]):
        last += 1  # it belongs to the function below it
    return first, last


def _is_decorator(line: bytes) -> bool:
    return line.lstrip().startswith(b"@")


def _paths(root: Path, arguments: Sequence[str]) -> set[Path]:
    return {root / os.fsdecode(name) for name in _git(root, arguments).split(b"\0")}


def _git(folder: Path, arguments: Sequence[str], problem: str = "--diff: git failed") -> bytes:
    command = ["git", "--literal-pathspecs", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    except FileNotFoundError:
        raise ToolError("--diff needs git, which is not on PATH") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise InputError(f"{problem}: {said}" if said else problem)
    return done.stdout
