"""How a file is compiled: the compiler, and flags from the options and `compile_commands.json`."""

import functools
import json
import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from a3c_cov.core.errors import InputError, ToolError
from a3c_cov.core.language import BuildOptions

DATABASE = "compile_commands.json"

#: Flags whose value is a path. The longer of two that start alike comes first.
_PATH_FLAGS = (
    "-isystem",
    "-idirafter",
    "-iquote",
    "-include",
    "-imacros",
    "--sysroot=",
    "-I",
    "-L",
)
_VALUE_FLAGS = ("-D", "-U", "-l")
#: Flags of a build that say what to produce, and are followed by a value.
_OUTPUT_FLAGS = ("-o", "-MF", "-MT", "-MQ", "-MJ", "-x", "-Xclang", "-target", "-arch")
#: The flags of a project's own build that change what its code means.
_MEANINGFUL = (
    *_PATH_FLAGS,
    *("-D", "-U", "-std=", "-ansi", "-pthread", "-fwrapv", "-fno-strict-", "-fcommon", "-fms-ext"),
    *("-fsigned-", "-funsigned-", "-fshort-", "-fpack-struct", "-fgnu89-inline", "-fno-builtin"),
    *("-msse", "-mssse", "-mavx", "-mbmi", "-mfma", "-maes", "-mpclmul", "-mpopcnt"),
)
_NO_COMPILER = (
    "no C compiler was found: install gcc or clang (`apt install build-essential`, "
    "`dnf install gcc make`), or name one in the environment variable CC"
)


@dataclass(frozen=True)
class Source:
    """A file and its compiler flags. Paths are absolute, and joined to their flags."""

    path: Path
    cflags: tuple[str, ...]


@dataclass(frozen=True)
class Recipe:
    """All that it takes to build a target."""

    #: The command that starts the compiler.
    compiler: tuple[str, ...]
    source: Source
    #: Sources, objects and archives to link with it.
    link: tuple[Source, ...]
    ldflags: tuple[str, ...]


def find_compiler() -> tuple[str, ...]:
    """Return the command in `CC`, or else the system's compiler."""
    if named := shlex.split(os.environ.get("CC", "")):
        if not shutil.which(named[0]):
            raise ToolError(f"CC names `{named[0]}`, which is not installed; {_NO_COMPILER}")
        return tuple(named)
    for name in ("cc", "gcc", "clang"):
        if shutil.which(name):
            return (name,)
    raise ToolError(_NO_COMPILER)


def recipe_for(path: Path, options: BuildOptions) -> Recipe:
    """Return how to build `path`. The options' flags come last, so that they win."""
    given = tuple(_joined(options.cflags, Path.cwd()))

    def source(file: Path) -> Source:
        file = file.resolve()
        if not file.is_file():
            raise InputError(f"{file}: no such file")
        return Source(file, (*_recorded_flags(file, options.compile_commands), *given))

    target = source(path)
    others = dict.fromkeys(each for each in map(source, options.link) if each.path != target.path)
    ldflags = tuple(_joined(options.ldflags, Path.cwd()))
    return Recipe(find_compiler(), target, tuple(others), (*ldflags, *{"-lm"} - {*ldflags}))


def _joined(flags: Sequence[str], folder: Path) -> Iterator[str]:
    """Yield flags as single words that mean the same in any working folder."""
    rest = iter(flags)
    for flag in rest:
        if flag in _OUTPUT_FLAGS:
            next(rest, "")
            continue
        if flag in _PATH_FLAGS or flag in _VALUE_FLAGS:
            flag += next(rest, "")
        prefix = next((each for each in _PATH_FLAGS if flag.startswith(each)), "")
        place = folder / flag[len(prefix) :]
        searched_for = prefix in ("-include", "-imacros") or not prefix
        if (prefix or not flag.startswith("-")) and (not searched_for or place.is_file()):
            flag = prefix + os.path.normpath(place)
        yield flag


def _recorded_flags(file: Path, named: Path | None) -> tuple[str, ...]:
    if named is not None:
        places = [named / DATABASE if named.is_dir() else named]
    else:
        nearby = (folder / below / DATABASE for folder in file.parents for below in ("", "build"))
        places = [place for place in nearby if os.path.isfile(place)]
    for place in places:
        try:
            commands = _read_database(place.resolve(), place.stat().st_mtime_ns)
        except OSError as error:
            raise InputError(f"{place}: {error.strerror}") from None
        if file in commands:
            folder, command = commands[file]
            words = shlex.split(command) if isinstance(command, str) else command
            return tuple(
                each for each in _joined(words[1:], folder) if each.startswith(_MEANINGFUL)
            )
    return ()


@functools.lru_cache(maxsize=4)
def _read_database(path: Path, changed: int) -> dict[Path, tuple[Path, str | list[str]]]:
    """Return each file's folder and command. The first entry for a file stands."""
    commands: dict[Path, tuple[Path, str | list[str]]] = {}
    try:
        for entry in json.loads(path.read_bytes()):
            folder = path.parent / entry["directory"]
            command = entry.get("arguments") or entry["command"]
            commands.setdefault((folder / entry["file"]).resolve(), (folder, command))
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: not a compilation database: {error}") from None
    except KeyError as error:
        raise InputError(f"{path}: an entry lacks {error}") from None
    return commands
