"""Install third-party code by name into a cache outside the project."""

import contextlib
import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from a3c_cov.errors import ToolError

_PIP = ("-m", "pip", "--quiet", "--disable-pip-version-check")
_INCLUDE_FLAGS = ("-I", "-idirafter")
_DEBIAN_SOURCES = (
    "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] "
    "http://deb.debian.org/debian bookworm main\n"
)


def cache() -> Path:
    """Return the cache, which the variable A3C_CORPUS_CACHE moves."""
    return Path(os.environ.get("A3C_CORPUS_CACHE", "~/.cache/a3c-corpus")).expanduser().resolve()


def call(command: Sequence[str | Path], cwd: Path | None = None) -> str:
    """Run a trusted tool and return its output, or raise a `ToolError` with its complaint."""
    try:
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        raise ToolError(f"{command[0]} is not installed, or not on PATH") from None
    if done.returncode:
        words = " ".join(map(str, command))
        raise ToolError(f"`{words}` failed:\n{(done.stderr or done.stdout)[-1500:]}")
    return done.stdout


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other threads and processes out while the block runs. `path` may be a folder."""
    handle = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


@contextlib.contextmanager
def _staging() -> Iterator[Path]:
    """Lend a folder beside the cache's entries, so that only finished work is moved among them."""
    cache().mkdir(parents=True, exist_ok=True)
    with locked(cache()), tempfile.TemporaryDirectory(dir=cache()) as folder:
        yield Path(folder)


def _folder_name(pin: str) -> str:
    return pin.replace("==", "-").replace("=", "-")


def package(requirement: str, name: str | None = None, extras: Sequence[str] = ()) -> Path:
    """Return the import root of a pinned Python package, which holds its dependencies too."""
    project, _, version = requirement.partition("==")
    root = cache() / f"{name or project}-{version}"
    with _staging() as stage:
        if not root.exists():
            target = ["--target", str(stage / "root")]
            call([sys.executable, *_PIP, "install", *target, requirement, *extras])
            (stage / "root").rename(root)
    return root


def packages(name: str, requirements: Sequence[str]) -> Path:
    """Return one import root for many pinned packages, installed without their dependencies."""
    root = cache() / name
    with _staging() as stage:
        if not root.exists():
            options = ["--no-deps", "--target", str(stage / "root")]
            call([sys.executable, *_PIP, "install", *options, *requirements])
            (stage / "root").rename(root)
    return root


def _debian_source(name: str, stage: Path) -> Path:
    """Download a source package's upstream archive, with lists of apt's kept in the cache."""
    state = cache() / "apt"
    settings = {
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": state / "lists",
        "Dir::Cache": state,
    }
    apt = ["apt-get", *(f"--option={key}={value}" for key, value in settings.items())]
    if not any(state.glob("lists/*Sources*")):
        (state / "lists" / "partial").mkdir(parents=True, exist_ok=True)
        (state / "sources.list").write_text(_DEBIAN_SOURCES)
        call([*apt, "update"])
    call([*apt, "source", "--download-only", "--tar-only", name], stage)
    return max(stage.glob("*.tar.*"), key=lambda path: path.stat().st_size)


def sources(origin: Mapping[str, str]) -> Path:
    """Return the root of a source tree.

    An origin is `{"sdist": "name==version"}`; `{"source": name}` for a source package of Debian 12;
    or `{"debian": "name=version", "archive": path}` for a package that holds a source archive.
    """
    pin = origin.get("sdist") or origin.get("debian") or f"{origin['source']}-bookworm"
    root = cache() / _folder_name(pin)
    with _staging() as stage:
        if root.exists():
            return root
        if "sdist" in origin:
            only_source = f"--no-binary={pin.partition('==')[0]}"
            call([sys.executable, *_PIP, "download", "--no-deps", only_source, pin], stage)
            (archive,) = stage.iterdir()
        elif "source" in origin:
            archive = _debian_source(origin["source"], stage)
        else:
            try:
                call(["apt-get", "download", pin], stage)
            except ToolError as error:
                raise ToolError(f"{error}\n{pin} needs Debian 12 and `apt-get update`") from None
            call(["dpkg-deb", "--extract", *stage.glob("*.deb"), stage / "package"])
            archive = stage / "package" / origin["archive"]
        (stage / "tree").mkdir()
        call(["tar", "--extract", "--no-same-owner", "--file", archive], stage / "tree")
        top, *others = (stage / "tree").iterdir()
        (top.parent if others else top).rename(root)
    return root


def environment(requirement: str) -> Path:
    """Return the interpreter of a virtual environment that holds one pinned tool, and pytest."""
    root = cache() / f"venv-{_folder_name(requirement)}"
    python = root / "bin" / "python"
    with _staging():
        # An environment cannot be moved, so a marker says that it is whole.
        if not (root / "ready").exists():
            shutil.rmtree(root, ignore_errors=True)
            call([sys.executable, "-m", "venv", root])
            call([python, *_PIP, "install", requirement, "pytest"])
            (root / "ready").touch()
    return python


def anchored(flags: Sequence[str], root: Path) -> tuple[str, ...]:
    """Return compiler flags with their include folders placed under `root`."""

    def anchor(flag: str) -> str:
        for prefix in _INCLUDE_FLAGS:
            if flag.startswith(prefix):
                return f"{prefix}{root / flag.removeprefix(prefix)}"
        return flag

    return tuple(map(anchor, flags))
