"""All the subjects that no shipped model has seen: the four corpora, and those of `unseen.toml`."""

import functools
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import applications, corpus, embedded
from benchmarks.corpus import BenchmarkFile
from benchmarks.projects import CProject, PythonProject

MANIFEST = Path(__file__).with_name("unseen.toml")
GROUPS = {
    **{"python": "Python libraries", "c": "C libraries", "applications": "Applications"},
    **{"firmware": "Firmware", "others": "Other projects"},
}


@dataclass(frozen=True)
class UnseenSubject:
    """A file, with the key in `GROUPS` of where it comes from."""

    name: str
    language: str
    group: str
    install: Callable[[], BenchmarkFile]


def projects() -> list[PythonProject | CProject]:
    """Return the projects of the manifest."""
    manifest = tomllib.loads(MANIFEST.read_text())
    python = [PythonProject(pin, **entry) for pin, entry in manifest["python"].items()]
    return [*python, *(CProject(pin, **entry) for pin, entry in manifest["c"].items())]


def subjects(folder: Path) -> Iterator[UnseenSubject]:
    """Yield every subject. `folder` holds the firmware, as `embedded.toml` describes."""
    for each in corpus.subjects():
        yield UnseenSubject(each.name, each.language, each.language, each.install)
    for application in applications.applications():
        yield UnseenSubject(application.module, "python", "applications", application.install)
    for name, entry in embedded.drivers().items():
        yield UnseenSubject(
            name, "c", "firmware", functools.partial(embedded.driver, folder, entry)
        )
    for project in projects():
        if isinstance(project, PythonProject):
            language, names = "python", project.modules.split()
        else:
            language, names = "c", [f"{project.pin.partition('=')[0]}_{x}" for x in project.files]
        for index, name in enumerate(names):
            yield UnseenSubject(name, language, "others", functools.partial(_file, project, index))


def _file(project: PythonProject | CProject, index: int) -> BenchmarkFile:
    return project.install()[index]
