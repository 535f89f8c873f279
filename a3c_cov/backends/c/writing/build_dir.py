"""Build and run test programs in a scratch folder."""

import math
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from a3c_cov.backends.c import support
from a3c_cov.backends.c.build import adaptation, toolchain
from a3c_cov.backends.c.build.compiler import LENIENT, first_error, meaning_flags, run_compiler
from a3c_cov.backends.c.build.flags import Source
from a3c_cov.backends.c.build.object_cache import compile_object
from a3c_cov.backends.c.build.runtime import cached_object
from a3c_cov.backends.c.target import Target
from a3c_cov.backends.c.writing.registers import watch_flags
from a3c_cov.errors import InputError
from a3c_cov.sandbox import process
from a3c_cov.sandbox.process import Confinement, Finished

ALLOCATORS = ("malloc", "calloc", "realloc", "strdup", "strndup")
M32 = "-m32"

_ENVIRONMENT = {
    "ASAN_OPTIONS": "detect_leaks=0:symbolize=0:detect_stack_use_after_return=0:"
    "allocator_may_return_null=1:detect_odr_violation=0:verify_asan_link_order=0:color=never",
    "UBSAN_OPTIONS": "symbolize=0:color=never",
}
#: Far more than a busy machine needs.
_SECONDS, _SECONDS_PER_TEST = 120.0, 0.5
#: Otherwise every test's process looks up the same library functions again.
_BIND_NOW = "-Wl,-z,now"
_OWN_FLAGS = ("-c", "-O0", "-w", "-fPIE", "-fno-stack-protector", "-U_FORTIFY_SOURCE")


@dataclass(frozen=True)
class BuildConfig:
    """One way to build."""

    compiler: tuple[str, ...]
    flags: tuple[str, ...] = ("-O0",)

    def __str__(self) -> str:
        return " ".join([Path(toolchain.program(self.compiler)).name, self.flags[0]])


class BuildError(InputError):
    """A program does not compile or link."""

    def __init__(self, source: Path, output: str) -> None:
        super().__init__(f"{source}: its tests do not build: {first_error(output)}")
        self.output = output

    def lines_in(self, name: str) -> set[int]:
        """Return the lines of a file that errors are in, or that expand a macro with one."""
        pattern = rf"^{re.escape(name)}:(\d+):\d+: (?:error|note: in expansion)"
        return {int(line) for line in re.findall(pattern, self.output, re.MULTILINE)}


def is_compiled(source: Source) -> bool:
    """Tell whether a file to link is an object or a library already."""
    return source.path.suffix not in (".c", ".i", ".s", ".S")


def flags_for_linked(source: Source) -> list[str]:
    """Return what a linked source needs beyond its own flags: the tests have their own `main`."""
    return (
        ["-Dmain=a3c_linked_main"] if re.search(rb"\bmain\s*\(", source.path.read_bytes()) else []
    )


def is_included_by_name(source: Path) -> bool:
    """Tell whether `#include "name"` can say a file's name, and would not find one of ours."""
    return bool(re.fullmatch(r"(?!test_|a3c_)[\w .+,@=-]+", source.name))


def flags_for_tests(target: Target) -> list[str]:
    """Return what a test file needs beyond the source's own flags."""
    path = target.recipe.source.path
    finding = f"-iquote{path.parent}" if is_included_by_name(path) else f"-include{path}"
    return [finding, *(f"-fno-builtin-{name}" for name in target.shadows)]


def wrapping(names: Sequence[str]) -> list[str]:
    """Return the linker flags that send calls of each function to `__wrap_<name>`."""
    return [f"-Wl,--wrap={name}" for name in names]


class BuildDir:
    """A folder with the support files, which remembers what it has compiled."""

    def __init__(self, target: Target, packaged: Mapping[str, Sequence[str]]) -> None:
        """`packaged` names more files to put there, by their package."""
        self._target = target
        self.folder = Path(tempfile.mkdtemp(prefix="written-", dir=target.scratch))
        #: When to give up on a build.
        self.deadline = math.inf
        #: Forced inlining can double the time that compiling takes.
        self.skips_inlining = False
        self._linked: dict[tuple[BuildConfig, Source], str] = {}
        shared = [support.HEADER, support.RUNNER, support.ALLOCATORS, *support.RUNNER_PARTS]
        shared += [support.STDIO, support.HARDWARE, support.HARDWARE_HEADER]
        for package, names in {support.__name__: shared, **packaged}.items():
            for name in names:
                (self.folder / name).write_bytes((resources.files(package) / name).read_bytes())
        self._own_sources = sorted(self.folder.iterdir())

    def compile(self, config: BuildConfig, *arguments: str) -> None:
        """Run the compiler, or raise a `BuildError`."""
        command = [*config.compiler, *arguments, *config.flags, *LENIENT, "-pipe"]
        self._check(run_compiler(command, self.folder, self.deadline))

    def _check(self, finished: Finished) -> None:
        if finished.status != 0:
            raise BuildError(self._target.recipe.source.path, finished.output)

    def source_flags(self) -> list[str]:
        """Return the flags of a file that includes the target."""
        flags = [*meaning_flags(self._target.recipe.source), *flags_for_tests(self._target)]
        return flags + ["-Dalways_inline=unused"] * self.skips_inlining

    def build(
        self, config: BuildConfig, main: str, own: Sequence[str], flags: Sequence[str]
    ) -> str:
        """Build a program from the file `main` and some of our `own` sources. Return its path."""
        recipe, program = self._target.recipe, str(self.folder / "program")
        objects = [
            *(self._own_object(name, M32 in config.flags) for name in own),
            *(self._object(config, e) for e in recipe.link),
        ]
        flags = [*flags, *wrapping(support.CLOCKS)]
        main = self._adapted(config, recipe.source, main, flags)
        try:
            if self._target.hardware.is_used:
                main = self._watched(config, main, flags)
                objects.append(self._own_object(support.HARDWARE))
            self.compile(config, *flags, main, *objects, *recipe.ldflags, _BIND_NOW, "-o", program)
        except BuildError:
            if config.compiler != recipe.compiler:  # the tests are not to blame if this fails too
                source = recipe.source
                alone = self._adapted(config, source, str(source.path), meaning_flags(source))
                self.compile(config, "-fsyntax-only", *meaning_flags(source), alone)
            raise
        return program

    def run(self, command: Sequence[str], seconds: float) -> Finished:
        """Run a test program. It forks, to give each test a process."""
        limits = Confinement(
            self.folder,
            memory=0,
            may_spawn=True,
            may_be_i386=self._target.recipe.source.machine is not None,
            environment=_ENVIRONMENT,
        )
        return process.run(command, limits, seconds)

    def run_tests(self, command: Sequence[str], tests: int) -> Finished:
        """Run a program that limits the time of each test itself."""
        return self.run(command, _SECONDS + _SECONDS_PER_TEST * tests)

    def close(self) -> None:
        """Remove the folder."""
        shutil.rmtree(self.folder, ignore_errors=True)

    def _adapted(self, config: BuildConfig, source: Source, file: str, flags: Sequence[str]) -> str:
        """Return what to compile for a file that is, or includes, a source."""
        if not source.adaptations or file.endswith(".i"):
            return file
        made = self.folder / f"adapted-{Path(file).stem}.i"
        self.compile(config, *flags, "-E", file, "-o", str(made))
        finished = adaptation.adapt(config.compiler, source, made, made, self.deadline)
        if finished.status != 0:
            raise BuildError(source.path, finished.output)
        return str(made)

    def _watched(self, config: BuildConfig, main: str, flags: Sequence[str]) -> str:
        """Compile a file so that it reports its accesses. Linking with those flags would not do."""
        watching = BuildConfig(config.compiler, (*config.flags, *watch_flags(config.compiler)))
        self.compile(watching, *flags, "-c", main, "-o", name := f"{Path(main).stem}.o")
        return name

    def _own_object(self, name: str, is_32_bit: bool = False) -> str:
        source, compiler = self.folder / name, self._target.recipe.compiler
        built = source.with_suffix(".32.o" if is_32_bit else ".o")
        flags = (*_OWN_FLAGS, *[M32] * is_32_bit)
        if not built.exists():
            cached_object(compiler, flags, [source, *self._own_sources], built, math.inf)
        return built.name

    def _object(self, config: BuildConfig, source: Source) -> str:
        if is_compiled(source):
            return str(source.path)
        if (config, source) not in self._linked:
            name = f"linked{len(self._linked)}.o"
            flags = [*meaning_flags(source), *flags_for_linked(source)]
            file = self._adapted(config, source, str(source.path), flags)
            flags += [*config.flags, *LENIENT, "-pipe"]
            built = self.folder / name
            self._check(compile_object(config.compiler, flags, file, built, self.deadline))
            self._linked[config, source] = name
        return self._linked[config, source]
