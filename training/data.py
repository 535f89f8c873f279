"""Write the training and validation sets: generated functions, and real code installed by name.

Each of OUT/train and OUT/validation gets a `manifest.json`, whose `files` are
`{path, real, cflags, ldflags, link, pythonpath}`. No project is in both, or in the corpora.
"""

import argparse
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from a3c_cov.errors import InputError
from benchmarks import projects
from benchmarks.command import plain_errors, positive
from benchmarks.corpus import BenchmarkFile, module_source
from training import sources
from training.synthetic.files import generate

FORMAT = 1
#: The validation set has one generated file for this many in the training set.
VALIDATION_SHARE = 3
#: Generated files of each language. They then make up about a quarter of the training set.
FILES = 18


def generated(folder: Path, count: int, seed: int) -> Iterator[BenchmarkFile]:
    """Write `count` files in each language. The folder's name is part of their seed."""
    for index in range(count):
        for language, suffix in (("python", ".py"), ("c", ".c")):
            path = folder / f"{folder.name}_{language}_{index:03}{suffix}"
            path.write_text(generate(language, Random(f"{seed} {path.name}")).source)
            yield BenchmarkFile(path, ldflags=("-lm",) if language == "c" else ())


def real(folder: Path, validation: bool) -> Iterator[BenchmarkFile]:
    """Install one side's projects. The standard library is one project, and is trained on."""
    for project in projects.python_projects() + projects.c_projects():
        if project.validation == validation:
            yield from project.install()
    for module in projects.applications("validation" if validation else "train"):
        yield module_source(sources.package_root(), module)
    for source in [] if validation else projects.stdlib("train"):
        copy = folder / f"stdlib_{source.module.replace('.', '_')}.py"
        shutil.copyfile(source.path, copy)
        yield BenchmarkFile(copy)


def write(out: Path, count: int, seed: int, with_real: bool = True) -> list[Path]:
    """Write both sets, and return their manifests."""
    manifests = []
    for name, files in (("train", count), ("validation", -(-count // VALIDATION_SHARE))):
        folder = out.resolve() / name
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: {error.strerror}") from None
        entries = [entry(source, False) for source in generated(folder, files, seed)]
        if with_real:
            entries += [entry(source, True) for source in real(folder, name == "validation")]
        manifests.append(folder / "manifest.json")
        manifests[-1].write_text(json.dumps({"format": FORMAT, "files": entries}, indent=1) + "\n")
    return manifests


def entry(source: BenchmarkFile, is_real: bool) -> dict[str, Any]:
    """Return a file as a manifest lists it."""
    return {
        "path": str(source.path),
        "real": is_real,
        "cflags": source.cflags,
        "ldflags": source.ldflags,
        "link": [str(path) for path in source.link],
        "pythonpath": [str(source.root)] if source.root else [],
    }


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR")
    add(
        "--files", type=positive, default=FILES, metavar="N", help="generated files a language (18)"
    )
    add("--seed", type=int, default=1, metavar="N")
    add("--no-real", action="store_true", help="install nothing")
    options = parser.parse_args()
    with plain_errors():
        print(*write(options.out, options.files, options.seed, not options.no_real), sep="\n")


if __name__ == "__main__":
    main()
