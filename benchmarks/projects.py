"""Real code outside the corpora, as `projects.toml` names it."""

import sysconfig
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import fetch
from benchmarks.corpus import BenchmarkFile, module_source

MANIFEST = Path(__file__).with_name("projects.toml")


@dataclass(frozen=True)
class PythonProject:
    """A pinned package."""

    pin: str
    modules: str
    validation: bool = False

    def install(self) -> list[BenchmarkFile]:
        """Return the modules to train on."""
        root = fetch.package(self.pin)
        return [module_source(root, module) for module in self.modules.split()]


@dataclass(frozen=True)
class CProject:
    """A pinned source distribution."""

    pin: str
    folder: str
    files: Mapping[str, str]
    survey: str = ""
    cflags: str = ""
    validation: bool = False
    #: Where the pin is found: see `fetch.sources`.
    origin: str = "sdist"

    def install(self) -> list[BenchmarkFile]:
        """Return the files to train on."""
        return [self._source(name, link.split()) for name, link in self.files.items()]

    def surveyed(self) -> list[BenchmarkFile]:
        """Return the files of the survey. Nothing is linked with them."""
        paths = self.root(self.folder).glob(self.survey) if self.survey else ()
        return [self._source(path) for path in sorted(paths)]

    def root(self, folder: str = ".") -> Path:
        """Return a folder of the source tree."""
        return fetch.sources({self.origin: self.pin}) / folder

    def _source(self, name: str | Path, link: Sequence[str] = ()) -> BenchmarkFile:
        folder = self.root(self.folder)
        return BenchmarkFile(
            folder / name,
            cflags=fetch.anchored(self.cflags.split(), self.root()),
            ldflags=("-lm",),
            link=tuple(folder / other for other in link),
        )


def _section(name: str) -> dict[str, Any]:
    return dict(tomllib.loads(MANIFEST.read_text())[name])


def python_projects() -> list[PythonProject]:
    """Return the Python packages."""
    return [PythonProject(pin, **entry) for pin, entry in _section("python").items()]


def c_projects() -> list[CProject]:
    """Return the C projects."""
    return [CProject(pin, **entry) for pin, entry in _section("c").items()]


def applications(use: str) -> list[str]:
    """Return the modules of applications for one use: "train" or "validation"."""
    return str(_section("applications")[use]).split()


def stdlib(use: str) -> list[BenchmarkFile]:
    """Return the running interpreter's own modules for one use: "train" or "survey"."""
    root = Path(sysconfig.get_path("stdlib"))
    return [module_source(root, module) for module in _section("stdlib")[use].split()]
