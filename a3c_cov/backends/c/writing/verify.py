"""Build the finished file in several ways, and take out whatever does not hold in all of them."""

import re
import shutil
from collections.abc import Iterable
from functools import partial

from a3c_cov.backends.c import support
from a3c_cov.backends.c.build import line_directives
from a3c_cov.backends.c.build.compiler import is_clang
from a3c_cov.backends.c.build.description import name_of
from a3c_cov.backends.c.target import Target
from a3c_cov.backends.c.writing import build_dir, gcov, layout
from a3c_cov.backends.c.writing.build_dir import BuildConfig, BuildDir, BuildError
from a3c_cov.backends.c.writing.checks import Check
from a3c_cov.backends.c.writing.layout import Draft, Listing, Owner
from a3c_cov.emit.verify import FailedTest, verify
from a3c_cov.model.backend import EmittedSuite

_MAX_ROUNDS = 6
_COPY = "a3c_source.c"


def other_compiler(compiler: tuple[str, ...]) -> tuple[str, ...] | None:
    """Return clang for gcc, or gcc for clang, if it is installed."""
    names = ["gcc"] if is_clang(compiler) else ["clang", *(f"clang-{n}" for n in range(25, 11, -1))]
    return next(((name,) for name in names if shutil.which(name)), None)


class Verifier:
    """Changes `drafts` until they pass, and notes in `written` what was lost."""

    def __init__(
        self,
        target: Target,
        builds: BuildDir,
        drafts: dict[int, Draft],
        stem: str,
        written: EmittedSuite,
    ) -> None:
        self._target, self._builds, self._drafts, self._written = target, builds, drafts, written
        self._stem = f"test_{stem}"
        #: The file as it was last built.
        self._listing = Listing()

    def check(self, config: BuildConfig, rounds: Iterable[object]) -> bool:
        """Build and run the file for as long as `rounds` lasts, and tell whether it passed."""
        return verify(self._drafts, partial(self._run, config, []), self._written.dropped, rounds)

    def finish(self) -> str:
        """Return the text of a file that has passed as it stands, and measure its coverage."""
        recipe = self._target.recipe
        meters = (each for each in (recipe.compiler, other_compiler(recipe.compiler)) if each)
        compiler = next((each for each in meters if gcov.gcov_for(each)), recipe.compiler)
        try:
            return self._finish(compiler)
        except BuildError:
            if compiler == recipe.compiler:
                raise
            return self._finish(recipe.compiler)

    def _finish(self, compiler: tuple[str, ...]) -> str:
        meter, folder = gcov.gcov_for(compiler), self._builds.folder
        run = partial(self._run, BuildConfig(compiler), list(gcov.FLAGS) if meter else [])
        if not verify(self._drafts, run, self._written.dropped, range(_MAX_ROUNDS)):
            reason = "the tests of this file do not pass reliably"
            self._written.dropped |= dict.fromkeys(self._drafts, reason)
            self._drafts.clear()
            return ""
        listing, source = self._listing, self._target.recipe.source.path
        if meter:
            if copy := line_directives.plain_copy(source):
                self._count_again(compiler, listing, copy)
            gcov.measure(meter, folder, self._stem, self._target.module, source, self._written)
            if compiler != self._target.recipe.compiler:
                self._written.measured_with = name_of(compiler)
        return listing.text()

    def _count_again(self, compiler: tuple[str, ...], listing: Listing, source: bytes) -> None:
        """Run the tests on a copy of the source without `#line`, so that gcov gives its lines."""
        path, folder = self._target.recipe.source.path, self._builds.folder
        (folder / _COPY).write_bytes(source)
        text = listing.text().replace(f'#include "{path.name}"', f'#include "{_COPY}"', 1)
        flags = [
            f"-include{_COPY}" if flag == f"-include{path}" else flag
            for flag in self._builds.source_flags()
        ]
        flags = [f"-iquote{path.parent}", *flags, *gcov.FLAGS]
        gcov.forget_counts(folder)
        self._builds.run_tests([self._build(BuildConfig(compiler), text, flags)], len(self._drafts))

    def _build(self, config: BuildConfig, text: str, flags: list[str]) -> str:
        name, own = f"{self._stem}.c", [support.RUNNER]
        (self._builds.folder / name).write_bytes(text.encode(errors="surrogateescape"))
        flags += build_dir.wrapping(["main"] * layout.has_main(self._target))
        if any(draft.script.fails_call for draft in self._drafts.values()):
            own.append(support.STDIO)
            flags += build_dir.wrapping(support.STDIO_NAMES)
        if any(draft.fails_allocation() for draft in self._drafts.values()):
            own.append(support.ALLOCATORS)
            flags += build_dir.wrapping(build_dir.ALLOCATORS)
            if "-O0" not in config.flags:
                kept = (f"-fno-builtin-{each}" for each in build_dir.ALLOCATORS)
                config = BuildConfig(config.compiler, (*config.flags, *kept))
        return self._builds.build(config, name, own, flags)

    def _run(self, config: BuildConfig, flags: list[str]) -> dict[int, FailedTest] | None:
        name = f"{self._stem}.c"
        listing = self._listing = layout.file_of(self._target, self._drafts)
        gcov.forget_counts(self._builds.folder)
        try:
            program = self._build(config, listing.text(), [*self._builds.source_flags(), *flags])
        except BuildError as error:
            owners = [listing.owners.get(line) for line in sorted(error.lines_in(name))]
            failures = self._failed_checks(owners, config)
            broken = (each for each in owners if isinstance(each, Owner) and not each.check)
            failures |= {index: FailedTest(str(error)) for each in broken for index in each.tests}
            if not failures:
                raise
            return failures
        finished = self._builds.run_tests([program], len(self._drafts))
        if finished.status == 0:
            return None
        if finished.status is None:
            return dict.fromkeys(self._drafts, FailedTest("the tests of this file did not finish"))
        lines = sorted(map(int, re.findall(rf"{re.escape(name)}:(\d+): ", finished.output)))
        failures = self._failed_checks(map(listing.owners.get, lines), config)
        indices = {draft.name: index for index, draft in self._drafts.items()}
        for test, reason in re.findall(r"FAIL (\w+): (.*)", finished.output):
            if test in indices:  # it did not come to its end
                failures[indices[test]] = self._fatal(
                    indices[test], f"built with {config}: {reason}"
                )
        return failures

    def _failed_checks(
        self, owners: Iterable[object], config: BuildConfig
    ) -> dict[int, FailedTest]:
        """Return a failure for each test that has a check among the `owners` of failing lines."""
        checks: dict[int, list[Check]] = {}
        for owner in owners:
            if isinstance(owner, Owner) and owner.check:
                for index in owner.tests:
                    checks.setdefault(index, []).append(owner.check)
        reason = f"its result differs when built with {config}"
        return {
            index: self._fatal(index, reason)
            if self._drafts[index].waivers
            else FailedTest(reason, partial(self._drafts[index].checks.give_up, failed))
            for index, failed in checks.items()
        }

    def _fatal(self, index: int, reason: str) -> FailedTest:
        """A test with waived undefined behaviour becomes a finding when builds disagree on it."""
        if (draft := self._drafts[index]).waivers:
            calls = len(draft.script.steps)
            self._written.faults[index] = draft.waivers[0].as_fault(calls, f"; {reason}")
        return FailedTest(reason)
