"""Do a job: load a file, search it, compose its suite, and write that."""

import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from random import Random

from a3c_cov.core.errors import A3cError, InputError
from a3c_cov.core.language import Case, Existing, Runner, Written
from a3c_cov.languages import language_named
from a3c_cov.policy.choosers import chooser_factory
from a3c_cov.report.build import Evidence, Found, file_result
from a3c_cov.run import record as records
from a3c_cov.run.job import Job, Product, Status, Watcher, describe
from a3c_cov.run.pace import Pace, Slot
from a3c_cov.run.record import Record
from a3c_cov.search.archive import Entry
from a3c_cov.search.callgraph import CallGraph
from a3c_cov.search.campaign import Budget, Campaign
from a3c_cov.search.driver import replay, search
from a3c_cov.suite.compose import Brief, Composer, Suite
from a3c_cov.suite.lab import Lab

FINDINGS = "findings"
#: The search asks for its deadline after each burst. It is worked out afresh only this often.
_TICK = 0.05


class NothingToTestError(InputError):
    """The file is sound, but has no function that the run is meant to test."""


def do(job: Job, slot: Slot, watcher: Watcher) -> Product:
    """Test one file. Whatever goes wrong with it is in the product."""
    pace = Pace(slot, watcher.stopped)
    try:
        with closing(Work(job, pace.limit, watcher)) as work:
            work.search(pace)
            return work.finish(pace)
    except Exception as error:
        return failure(job, error)


def failure(job: Job, error: Exception) -> Product:
    """Return the product of a job that ended in `error`."""
    message = describe(error)
    if job.source.path.name not in message:
        message = f"{job.name}: {message}"
    return replace(job.failed(message), empty=isinstance(error, NothingToTestError))


class Work:
    """A loaded file and its campaign, which has been given the tests that are known already."""

    def __init__(self, job: Job, deadline: float, watcher: Watcher) -> None:
        self.job = job
        self.search_seconds = self.policy_seconds = 0.0
        self._watcher = watcher
        self._notes: list[str] = []
        self._cleanup = ExitStack()
        try:
            self._load(deadline)
            self._earlier, self._lost = self._replay_earlier()
            self._existing = self._replay_existing(deadline)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """End its processes and remove its scratch files."""
        self._cleanup.close()

    def write_seconds(self) -> float:
        """Estimate how long the tests found so far take to write."""
        tests = 1 + 3 * len(self.campaign.archive.covered) // 4
        return self.subject.write_seconds(max(tests, len(self._earlier)))

    def show(self, phase: str) -> None:
        """Tell the watcher how far the work has got."""
        campaign = self.campaign
        counts = len(campaign.archive.covered), self._goals, campaign.executions
        self._watcher.show(Status(self.job.name, phase, *counts))

    def search(self, pace: Pace) -> None:
        """Search with the policy of the options, until a budget is spent or nothing is left."""
        options, campaign = self.job.options, self.campaign
        make_chooser = chooser_factory(options.policy, options.seed)
        began = asked = time.monotonic()
        ends = pace.search_ends(self.write_seconds(), 0.0)

        def deadline() -> float:
            nonlocal asked, ends
            if (now := time.monotonic()) > min(ends, asked + _TICK):
                asked, ends = now, pace.search_ends(self.write_seconds(), campaign.stalled_for())
                self.show("searching")
            return ends

        def search_on(thread: int) -> float:
            with ExitStack() as stack:
                own = thread and stack.enter_context(closing(self.subject.start()))
                rng = self._rng(f"search {thread}")
                return search(campaign, own or self._runner, make_chooser(), rng, deadline)

        with self._tolerating("the search ended early"), ThreadPoolExecutor() as threads:
            try:
                others = threads.map(search_on, range(1, self.job.threads))
                self.policy_seconds = (search_on(0) + sum(others)) / self.job.threads
            except BaseException:
                asked, ends = float("inf"), 0.0
                raise
        self.search_seconds = time.monotonic() - began

    def finish(self, pace: Pace) -> Product:
        """Compose the suite, write it, and work out the result."""
        unfinished = not self.campaign.done()
        write_seconds = self.write_seconds()
        self.show("polishing")
        composer, suite = self._compose(pace.timed, lambda: pace.polish_ends(write_seconds))
        self.show("writing")
        cases, written = self._write(composer, suite.cases, pace)
        product = self._product(suite, cases, written)
        return replace(product, unfinished=unfinished)

    def _load(self, deadline: float) -> None:
        job, options = self.job, self.job.options
        self._watcher.show(Status(job.name, "loading"))
        language = language_named(job.source.language)
        self.subject = language.load(job.source.path, options.build, options.wants, deadline)
        self._cleanup.callback(self.subject.close)
        module = self.subject.module
        self._functions = {i for i, function in enumerate(module.functions) if function.listed}
        if job.changes is not None:
            self._functions &= job.changes.functions(module)
        if not self._functions:
            filtered = " that --only and --exclude let through" * bool(
                options.only or options.exclude
            )
            raise NothingToTestError(f"{job.name}: has no functions{filtered}")
        self._goals = sum(map(len, module.goals))
        counted = options.executions is not None
        unlimited = not counted and options.time is None
        budget = Budget(options.executions, until_stalled=unlimited, by_clock=not counted)
        self.campaign = Campaign(CallGraph(module), budget, self._functions)

    @cached_property
    def _runner(self) -> Runner:
        return self._cleanup.enter_context(closing(self.subject.start()))

    def _rng(self, purpose: str) -> Random:
        """Return a generator that depends on no other file, so that shards agree with one run."""
        job = self.job
        seed = f"{job.options.seed} {job.source.path.name} {len(job.seeds)} {purpose}"
        return Random(os.fsencode(seed))

    @contextmanager
    def _tolerating(self, consequence: str) -> Iterator[None]:
        """Turn an error into a note, so that the tests found so far are still written."""
        try:
            yield
        except Exception as error:
            self._notes.append(f"{consequence}: {describe(error)}")

    def _replay_earlier(self) -> tuple[list[Case], dict[str, str]]:
        """Return the earlier tests that can be kept, and by name what is wrong with the others."""
        job, kept, lost = self.job, [], {}
        if seeds := [test for _, test in records.revived(self.subject, job.seeds)]:
            replay(self.campaign, self._runner, seeds)
        if pairs := records.revived(self.subject, job.earlier.tests if job.earlier else ()):
            runs = replay(self.campaign, self._runner, [test for _, test in pairs])
            for (old, test), run in zip(pairs, runs, strict=True):
                if case := records.kept_case(self.subject.module, old, test, run.trace):
                    kept.append(case)
                else:
                    lost[old.name] = run.trace.detail or "it ends before its last call"
        return kept, lost

    def _replay_existing(self, deadline: float) -> Existing | None:
        suite = self.job.options.existing
        if suite is None or self.job.source.language != "python":
            return None
        existing = self.subject.existing(Path(suite).absolute(), deadline)
        replay(self.campaign, self._runner, existing.tests)
        return existing

    def _compose(self, timed: bool, deadline: Callable[[], float]) -> tuple[Composer, Suite]:
        # Beside the user's tests, ours are few, and mutants would say nothing about the whole.
        mutate = self.job.options.mutation and self._existing is None
        thorough = timed and self.job.options.executions is None
        mutator = self.subject.mutator if mutate else None
        brief = Brief(
            self._functions, self._earlier, self._existing or Existing(), mutator, thorough
        )

        def compose(ends: Callable[[], float]) -> tuple[Composer, Suite]:
            composer = Composer(Lab(self.campaign, self._runner, self._rng("suite"), ends), brief)
            return composer, composer.compose()

        with self._tolerating("the tests were not shrunk"):
            return compose(deadline)
        return compose(lambda: 0.0)

    def _write(
        self, composer: Composer, cases: list[Case], pace: Pace
    ) -> tuple[list[Case], Written]:
        """Write the cases. If some do not pass, try once more with others in their place."""
        if not cases:
            return [], Written()
        began, stem = time.monotonic(), self.job.stem
        written = self.subject.write(
            cases, stem, pace.write_ends(self.subject.write_seconds(len(cases)))
        )
        took = time.monotonic() - began
        lost = [cases[index] for index in written.dropped if cases[index].name is None]
        if not lost or self._watcher.stopped() or time.monotonic() + 1.5 * took > pace.limit:
            return cases, written
        kept = [case for i, case in enumerate(cases) if i not in written.dropped or case.name]
        others = composer.replacements(kept, lost)
        if len(others) > len(kept):
            with self._tolerating("tests that did not pass were not replaced"):
                again = self.subject.write(others, stem, pace.write_ends(took))
                if len(again.names) > len(written.names):
                    return _with_losses(others, again, cases, written)
        return cases, written

    def _product(self, suite: Suite, cases: list[Case], written: Written) -> Product:
        job, earlier = self.job, self.job.earlier
        changes = records.changes(earlier.tests if earlier else (), cases, written, self._lost)
        if earlier and changes and not job.options.update:
            files, record = {}, earlier
            written = records.only_earlier(cases, written, earlier)
            self._notes.append(f"{earlier.files[0]} was left as it is; --update rewrites it")
        else:
            files, record = dict(written.files), Record.of(self.subject, cases, written)
        faulty = [
            Entry.of(self.subject.module, cases[i].test, t) for i, t in written.faults.items()
        ]
        findings, reproducers = self._reproduced([*suite.findings, *faulty])
        kept = {cases[index].test for index in written.names}
        killed = {
            mutant: killer is not None
            for mutant, killer in suite.killers.items()
            if killer is None or killer in kept
        }
        evidence = Evidence(
            self.subject,
            self.campaign,
            cases,
            written,
            only=self._functions,
            existing=self._existing,
            findings=findings,
            mutants=suite.mutants,
            killed=killed,
            began=time.monotonic() - (time.time() - job.run_began),
        )
        result = file_result(evidence)
        result.search_seconds, result.policy_seconds = self.search_seconds, self.policy_seconds
        result.changes = [replace(change, updated=job.options.update) for change in changes]
        result.notes += [*suite.notes, *self._notes]
        names = list(reproducers)
        if earlier and (job.changes or job.options.only or job.options.exclude):
            names += [name for name in earlier.reproducers if name not in reproducers]
        record = replace(record, source=os.path.relpath(job.source.path), reproducers=names)
        return Product(job.stem, result, files | reproducers, record)

    def _reproduced(self, entries: Sequence[Entry]) -> tuple[list[Found], dict[str, str]]:
        """Return a finding for each cause, and the files of their reproducers."""
        findings, causes = [], set()
        files: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for entry in entries:
            status, cause = entry.trace.status, entry.trace.cause
            if not cause or (status, cause) in causes:
                continue
            causes.add((status, cause))
            function = self.subject.module.functions[entry.test[-1][0]].name
            stem = re.sub(r"[\W_]+", "_", f"repro_{self.job.stem}_{function[:60]}_", flags=re.ASCII)
            counts[stem.lower()] += 1
            try:
                program = self.subject.reproducer(
                    entry.test, entry.trace, f"{stem}{counts[stem.lower()]}"
                )
            except A3cError:
                program = {}
            program = {f"{FINDINGS}/{name}": text for name, text in program.items()}
            findings.append(Found(entry.test, entry.trace, next(iter(program), None)))
            files |= program
        return findings, files


def _with_losses(
    cases: list[Case], written: Written, first_cases: list[Case], first: Written
) -> tuple[list[Case], Written]:
    """Add to a second attempt the cases that the first one dropped, which the report explains."""
    for index, reason in first.dropped.items():
        if first_cases[index].name is None:
            written.dropped[len(cases)] = reason
            if index in first.faults:
                written.faults[len(cases)] = first.faults[index]
            cases.append(first_cases[index])
    return cases, written
