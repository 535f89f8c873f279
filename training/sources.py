"""Learn the shipped embeddings from a sample of the real code that `sources.toml` names."""

import argparse
import json
import sys
import tempfile
import tomllib
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path
from random import Random

from a3c_cov.policy.embeddings import SHIPPED_EMBEDDINGS
from benchmarks import fetch, projects
from benchmarks.command import plain_errors
from embeddings import build

MANIFEST = Path(__file__).with_name("sources.toml")
#: Files of one project, and the sizes in bytes of those that may be drawn.
FILES, SIZES = 7, range(2_500, 45_000)
EPOCHS = 4

#: Tests and samples, and copies of other projects, which may be those of a corpus.
_LEFT_OUT = ("test", "example", "vendor", "_vendor", "extern", "3rdparty", "contrib", "locale")


def names(key: str) -> list[str]:
    """Return one of the manifest's lists."""
    return str(tomllib.loads(MANIFEST.read_text())[key]).split()


def package_root() -> Path:
    """Install the Python packages, and return their import root."""
    return fetch.packages("training-packages", names("python"))


def python_files() -> dict[str, list[Path]]:
    """Return the modules of each package that may be drawn, in a fixed random order."""
    root = package_root()
    found = {
        each.name.lower().replace("_", "-"): _shuffled(
            root, (root / x for x in each.files or () if x.suffix == ".py")
        )
        for each in distributions(path=[str(root)])
    }
    return dict(sorted(found.items()))


def _shuffled(root: Path, paths: Iterable[Path]) -> list[Path]:
    own = sorted(
        path
        for path in paths
        if not any(part.startswith((*_LEFT_OUT, "..")) for part in path.relative_to(root).parts)
    )
    Random(0).shuffle(own)
    return [path for path in own if path.stat().st_size in SIZES] or own[:1]


def _c_sample(root: Path, folder: Path) -> list[Path]:
    """Copy some files of a project that has not been configured, with flags that may serve."""
    folder.mkdir()
    (folder / "config.h").touch()
    headers = {place for path in root.rglob("*.h") for place in (path.parent, path.parent.parent)}
    nearest = sorted(headers, key=lambda place: (len(place.parts), place))[:60]
    entries = []
    for number, path in enumerate(_shuffled(root, root.rglob("*.c"))[:FILES]):
        (copy := folder / f"{number}_{path.name}").write_bytes(path.read_bytes())
        flags = [f"-I{path.parent}", *(f"-idirafter{place}" for place in (*nearest, folder))]
        entries.append({"directory": str(folder), "file": str(copy), "arguments": ["cc", *flags]})
    (folder / "compile_commands.json").write_text(json.dumps(entries))
    return [Path(str(entry["file"])) for entry in entries]


def sample(scratch: Path) -> list[Path]:
    """Return a few files of each project."""
    found = [path for paths in python_files().values() for path in paths[:FILES]]
    for package in projects.python_projects():
        found += [] if package.validation else [source.path for source in package.install()]
    roots = [fetch.sources({"source": name}) for name in names("c")]
    others = (x for x in projects.c_projects() if not x.validation and x.pin not in names("c"))
    roots += [project.root(project.folder) for project in others]
    for number, root in enumerate(roots):
        found += _c_sample(root, scratch / str(number))
    return found


def main() -> int:
    """Run the command, and return its exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default=str(SHIPPED_EMBEDDINGS), metavar="FILE")
    out = parser.parse_args().out
    with plain_errors(), tempfile.TemporaryDirectory(prefix="a3c-sources-") as scratch:
        return build.main([*map(str, sample(Path(scratch))), "--out", out, f"--epochs={EPOCHS}"])


if __name__ == "__main__":
    sys.exit(main())
