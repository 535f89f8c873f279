"""From tests as values to a C file that passes."""

import math
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from a3c_cov.backends.c import support
from a3c_cov.backends.c.build.compiler import exempted_checks
from a3c_cov.backends.c.build.description import build_inputs
from a3c_cov.backends.c.inputs.objects import Plan
from a3c_cov.backends.c.target import Target
from a3c_cov.backends.c.writing import makefile, name_parts, observing, stubs
from a3c_cov.backends.c.writing.behaviour import behaviour_of
from a3c_cov.backends.c.writing.build_dir import BuildConfig, BuildDir, BuildError
from a3c_cov.backends.c.writing.checks import checks_of
from a3c_cov.backends.c.writing.compose import Composer
from a3c_cov.backends.c.writing.facts import CFact, FactForm, RunPair, Waiver, read_observations
from a3c_cov.backends.c.writing.layout import Draft
from a3c_cov.backends.c.writing.reproducer import (
    FailingScript,
    failing_script,
    reproducer_files,
    reproduces,
)
from a3c_cov.backends.c.writing.script import Script
from a3c_cov.backends.c.writing.verify import Verifier, other_compiler
from a3c_cov.backends.c.writing.word_size import check_word_size
from a3c_cov.emit.names import distinct_names
from a3c_cov.emit.text import TextCache
from a3c_cov.model.backend import Case, EmittedSuite
from a3c_cov.model.observations import Behaviour
from a3c_cov.model.trace import Status, Trace
from a3c_cov.model.values import Test

_SANITIZERS = ("-O0", "-fsanitize=address,undefined,float-cast-overflow")
_OPTIMISED_ATTEMPTS = 3
#: What each step costs, in plain builds and runs of the file.
_SANITIZED_COST, _OPTIMISED_COST, _FINAL_COST = 3.0, 1.8, 1.2
#: The most time that is set aside for writing with all of them: in seconds, and of a whole run.
_SECONDS_FOR_CHECKS, _FRACTION_FOR_CHECKS = 3.0, 0.3


class Writer:
    """The part of `model.backend.Subject` that writes C."""

    def __init__(self, target: Target, run_seconds: float = math.inf) -> None:
        self._target = target
        #: Returns a test's calls as one line of source, without running them.
        self.show = TextCache(self._one_line)
        self._seconds_for_checks = min(_SECONDS_FOR_CHECKS, _FRACTION_FOR_CHECKS * run_seconds)

    @cached_property
    def _composer(self) -> Composer:
        return Composer(self._target)

    def _one_line(self, test: Test) -> str:
        script = self._composer.script(self._target.guess_plan(test), exact=True)
        return " ".join(script.statements(test)).removesuffix(";")

    def reproducer(self, test: Test, trace: Trace, stem: str) -> dict[str, str]:
        """Return, by file name, a program `<stem>` that repeats a finding, without running it."""
        return reproducer_files(self._target, self._failure(test, trace), stem)

    def reproduces(self, test: Test, trace: Trace, deadline: float) -> bool | None:
        """Build and run that program, and tell whether it goes wrong alike."""
        return reproduces(self._target, self._failure(test, trace), deadline)

    def _failure(self, test: Test, trace: Trace) -> FailingScript:
        test, target = test[: trace.calls], self._target
        plan = target.guess_plan(test) if trace.status is Status.HANG else target.plans([test])[0]
        script = self._composer.script(plan, exact=True)
        return failing_script(script, test, trace, plan.lost)

    def observe(self, tests: Sequence[Test]) -> list[Behaviour | None]:
        """Run tests without probes, and return what each does, unless it faults."""
        target, found = self._target, list[Behaviour | None]([None] * len(tests))
        plans = enumerate(target.plans(tests))
        scripts = {i: self._composer.script(x) for i, x in plans if x.calls and not x.faulty}
        with closing(BuildDir(target, observing.PACKAGED)) as builds:
            config = BuildConfig(target.recipe.compiler)
            seen = self._observe_with(config, scripts, builds, EmittedSuite()) if scripts else {}
        for index, runs in seen.items():
            if not runs.fault:
                script = scripts[index]
                found[index] = behaviour_of(script, checks_of(target, script, runs.facts))
        return found

    def write_seconds(self, tests: int) -> float:
        """Estimate how long `write` takes for this many tests.

        Coverage has first claim on the budget, so a large file asks only for what it must do.
        """
        plain = self._plain_seconds(tests)
        with_checks = (_SANITIZED_COST + _OPTIMISED_COST + _FINAL_COST) * plain
        return 0.1 + max((1 + _FINAL_COST) * plain, min(with_checks, self._seconds_for_checks))

    def write(self, cases: Sequence[Case], stem: str, deadline: float) -> EmittedSuite:
        """Write `test_<stem>` with assertions on what the tests do, and check that it passes."""
        written = EmittedSuite(stubs=stubs.stubbed_names(self._target))
        if self._target.recipe.is_adapted:
            written.support[support.ADAPTER] = "needed"
        if self._target.hardware.is_used:
            written.support[support.HARDWARE] = "needed"
        if not cases:
            return written
        builds = BuildDir(self._target, observing.PACKAGED)
        if not self._has_time(_SANITIZED_COST, len(cases), deadline):
            builds.skips_inlining = self._target.unit.can_ignore_forced_inlining()
        try:
            drafts = self._drafts(cases, builds, deadline, written)
            verifier = Verifier(self._target, builds, drafts, stem, written)
            written.notes += check_word_size(self._target, builds, verifier, drafts)
            written.notes += self._check_optimised(verifier, drafts, deadline)
            text = verifier.finish()
        except BuildError as error:
            written.dropped = dict.fromkeys(range(len(cases)), str(error))
            written.notes.append(str(error))
            return written
        finally:
            builds.close()
        if drafts:
            fails_allocation = any(draft.fails_allocation() for draft in drafts.values())
            fails_call = any(draft.script.fails_call for draft in drafts.values())
            rules = makefile.rules(self._target, stem, fails_allocation, fails_call)
            written.support |= {support.STDIO: "needed"} if fails_call else {}
            written.files = {f"test_{stem}.c": text, f"test_{stem}.mk": rules}
            written.support |= {support.ALLOCATORS: "needed"} if fails_allocation else {}
            written.names = {index: draft.name for index, draft in drafts.items()}
            written.expected = {index: _expected(draft) for index, draft in drafts.items()}
            written.inputs = build_inputs(self._target.module, self._target.recipe)
            written.notes += _notes(list(drafts.values()))
        return written

    @cached_property
    def _compile_seconds(self) -> float:
        """Estimate an unoptimised build of the target, from its tokens of code and linked bytes."""
        tokens = sum(item.span[1] - item.body for item in self._target.unit.items if item.body)
        linked = sum(min(each.path.stat().st_size, 1 << 20) for each in self._target.recipe.link)
        return 0.07 + 1.6e-5 * tokens + 2e-6 * linked

    def _plain_seconds(self, tests: int) -> float:
        """Estimate one unoptimised build and run."""
        return (self._compile_seconds + 1.4e-3 * tests) * _contention()

    def _has_time(self, cost: float, tests: int, deadline: float) -> bool:
        return time.monotonic() + (cost + _FINAL_COST) * self._plain_seconds(tests) <= deadline

    def _drafts(
        self, cases: Sequence[Case], builds: BuildDir, deadline: float, written: EmittedSuite
    ) -> dict[int, Draft]:
        plans = self._target.plans([case.test for case in cases])
        # This run tried more addresses than some of the search's did.
        written.dropped |= {i: plan.detail for i, plan in enumerate(plans) if plan.detail}
        kept = ((i, plan) for i, plan in enumerate(plans) if plan.calls and not plan.detail)
        scripts = {index: self._composer.script(plan) for index, plan in kept}
        observations = self._observe(scripts, builds, deadline, written)
        drafts: dict[int, Draft] = {}
        module, requests = self._target.module, []
        for index, case in enumerate(cases):
            if (seen := observations.get(index)) is None:
                written.dropped.setdefault(index, "it could not be run again")
                continue
            calls = len(scripts[index].steps)
            if case.trace.status is Status.TOLERATED_UB and not seen.waivers:
                check, _, line = case.trace.cause.partition("@")
                seen.waivers.append(Waiver(check, line, case.trace.detail))
            if seen.waivers and self._target.strict and not seen.fault:
                seen.fault = seen.waivers[0].as_fault(calls)
            if seen.fault:
                written.dropped[index] = seen.fault.detail
                if seen.fault.cause:
                    written.faults[index] = replace(
                        case.trace,
                        status=seen.fault.status,
                        detail=seen.fault.detail,
                        cause=seen.fault.cause,
                    )
                continue
            script, facts = self._without_idle_stubs(plans[index], scripts[index], seen.facts)
            checks = checks_of(self._target, script, facts)
            requests.append(name_parts.name_request(module, case, script, checks.candidates))
            drafts[index] = Draft("", script, checks, seen.waivers)
        names = distinct_names(module, requests, self._target.unit.declares)
        for draft, name in zip(drafts.values(), names, strict=True):
            draft.name = name
        return drafts

    def _without_idle_stubs(
        self, plan: Plan, script: Script, facts: list[CFact]
    ) -> tuple[Script, list[CFact]]:
        """Leave out the scripts of the stubs that a test never calls."""
        logs = [bytes.fromhex(fact.value) for fact in facts if fact.form == FactForm.CALLS]
        idle = {
            stub
            for stub, scripted in script.stubs.items()
            if scripted and logs and f"{stub.name}(".encode() not in logs[0]
        }
        if not idle:
            return script, facts
        calls = [
            replace(call, scripts={s: turns for s, turns in call.scripts.items() if s not in idle})
            for call in plan.calls
        ]
        plainer = self._composer.script(replace(plan, calls=calls))
        if plainer.releases != script.releases or not plainer.names() <= script.names():
            return script, facts
        gone = script.names() - plainer.names()
        return plainer, [
            fact for fact in facts if gone.isdisjoint(re.findall(r"\w+", fact.path)[:1])
        ]

    def _observe(
        self,
        scripts: Mapping[int, Script],
        builds: BuildDir,
        deadline: float,
        written: EmittedSuite,
    ) -> dict[int, RunPair]:
        compiler = self._target.recipe.compiler
        exempted = exempted_checks(self._target.recipe.source.cflags)
        if self._has_time(_SANITIZED_COST + _OPTIMISED_COST, len(scripts), deadline):
            try:
                if found := self._observe_with(
                    BuildConfig(compiler, (*_SANITIZERS, *exempted)), scripts, builds, written
                ):
                    return found
            except BuildError:
                pass
            written.notes.append(
                "the sanitizers are not usable here, so the tests ran without them"
            )
        else:
            written.notes.append(
                "there was no time to repeat the sanitizers' checks on the written file"
            )
        return self._observe_with(BuildConfig(compiler), scripts, builds, written)

    def _observe_with(
        self,
        config: BuildConfig,
        scripts: Mapping[int, Script],
        builds: BuildDir,
        written: EmittedSuite,
    ) -> dict[int, RunPair]:
        def build(text: str) -> str:
            (builds.folder / observing.MAIN).write_bytes(text.encode(errors="surrogateescape"))
            flags = [*builds.source_flags(), *observing.WRAPPING]
            return builds.build(config, observing.MAIN, ["observer.c"], flags)

        observer, report = (
            observing.build_observer(self._target, scripts, build),
            builds.folder / "facts",
        )
        written.dropped |= observer.rejected
        report.write_bytes(b"")
        builds.run_tests([observer.path, str(report)], len(scripts))
        return read_observations(os.fsdecode(report.read_bytes()), observer.types)

    def _check_optimised(
        self, verifier: Verifier, drafts: Mapping[int, Draft], deadline: float
    ) -> list[str]:
        """Try the file at -O2 with each compiler, and return what the user should hear of that."""
        own, notes = self._target.recipe.compiler, []

        def rounds(compiler: tuple[str, ...]) -> Iterator[int]:
            for attempt in range(_OPTIMISED_ATTEMPTS):
                # Only agreement between builds can excuse a waived check, so there is no choice.
                must = not attempt and any(draft.waivers for draft in drafts.values())
                if not (must or self._has_time(_OPTIMISED_COST, len(drafts), deadline)):
                    if compiler == own:
                        notes.append("there was no time to run the written tests at -O2")
                    return
                yield attempt

        for compiler in filter(None, (own, other_compiler(own))):
            config = BuildConfig(compiler, ("-O2",))
            try:
                verifier.check(config, rounds(compiler))
            except BuildError as error:
                notes.append(f"not checked with {config}: {error}")
        return notes


def _contention() -> float:
    """Return how many times longer work has taken us because the processors are shared."""
    try:
        running, waiting, _ = map(int, Path("/proc/self/schedstat").read_text().split())
        return (running + waiting) / running
    except (OSError, ValueError, ZeroDivisionError):
        return 1.0


def _expected(draft: Draft) -> str:
    return " ".join(check.statement() for check in draft.checks.candidates if check.changed)


def _notes(drafts: Sequence[Draft]) -> Iterator[str]:
    waivers = {
        (each.check, each.line): each for draft in reversed(drafts) for each in draft.waivers
    }
    for _, waiver in sorted(waivers.items()):
        yield f"waived {waiver.check}, which is named beside its tests: {waiver.detail}"
    if weakened := [draft for draft in drafts if draft.checks.varying]:
        example = f"{weakened[0].checks.varying[0]} in {weakened[0].name}"
        yield (
            f"{len(weakened)} of the tests leave out values that are unset or vary between runs, "
            f"such as {example}"
        )
