"""Print the real code that the shipped embeddings are learned from, a file or folder a line."""

import sysconfig
from pathlib import Path

from benchmarks import fetch, projects
from benchmarks.command import plain_errors


def sources() -> list[Path]:
    """Return the standard library's top-level modules, and the projects that are trained on."""
    found = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    found += [fetch.package(p.pin) for p in projects.python_projects() if not p.validation]
    trained_on = [project for project in projects.c_projects() if not project.validation]
    return found + [fetch.sources({"sdist": p.pin}) / p.folder for p in trained_on]


if __name__ == "__main__":
    with plain_errors():
        print(*sources(), sep="\n")
