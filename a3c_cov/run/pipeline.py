"""One file from start to end: load, replay, search, build the suite, write, compare, report.

Each stage runs once, and gets its deadline from the file's `Budget`. Proofs run on a thread while
the suite is built and written. Training runs the same stages, with a search of its own between
`prepare` and `finish`.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import NamedTuple

from a3c_cov.errors import InputError, NothingToTestError
from a3c_cov.model.backend import ExistingCoverage
from a3c_cov.model.trace import Severity
from a3c_cov.policy.registry import policy_factory
from a3c_cov.report.build import file_result
from a3c_cov.report.evidence import Evidence, FailingInput
from a3c_cov.report.result import FileResult
from a3c_cov.report.text import counted
from a3c_cov.run.budget import Budget, TimeShare
from a3c_cov.run.job import EditedTests, Job, JobResult, ProgressListener, describe
from a3c_cov.run.loaded import LoadedFile
from a3c_cov.run.records.migrate import deserialize
from a3c_cov.run.solving import solver_stage
from a3c_cov.run.writing import WrittenFiles, write
from a3c_cov.sandbox.process import shared_launcher
from a3c_cov.search import driver
from a3c_cov.search.campaign import SearchResult
from a3c_cov.suite.budgeted_runner import BudgetedRunner
from a3c_cov.suite.builder import Suite, SuiteBuilder, SuiteOptions

#: A back end may overestimate the time for writing by this factor.
_MAX_OVERESTIMATE = 2.0
#: The share of the goals from which a stalled search leaves some of its time to the mutants.
_NEARLY_COVERED = 0.85
#: Coverage grows steeply if this share of the goals has come in so many seconds.
_STEEP_GAIN, _STEEP_S = 0.025, 0.25
#: With `--against`: the part of a file's time for its own tests, and the part of the rest for the
#: search of its earlier version.
_OWN_TIME, _EARLIER_TIME = 0.55, 0.35


class SearchStats(NamedTuple):
    """How the search stage went."""

    seconds: float = 0.0
    policy_seconds: float = 0.0
    #: What ended it early. The tests found until then are still written.
    error: str | None = None


def run_job(job: Job, share: TimeShare, listener: ProgressListener) -> JobResult:
    """Test one file. An error ends this job only, and is returned in its result."""
    # With --against, what the file's own stages leave of `whole` is for the comparison.
    whole = Budget(share, job.options.executions, listener.stopped)
    budget = whole.part(_OWN_TIME) if job.against else whole
    try:
        with shared_launcher(), closing(prepare(job, budget, listener)) as file:
            stats = search(file, budget)
            return finish(file, budget, stats, whole)
    except Exception as error:
        return job.failed_with(error)


def prepare(job: Job, budget: Budget, listener: ProgressListener) -> LoadedFile:
    """Run the stages before the search. The caller closes the file."""
    with ExitStack() as on_error:
        file = on_error.enter_context(closing(LoadedFile(job, budget, listener)))
        replay_known_tests(file, budget)
        on_error.pop_all()
    return file


def finish(
    file: LoadedFile, budget: Budget, stats: SearchStats, rest: Budget | None = None
) -> JobResult:
    """Run the stages after the search. `rest` is for the comparison with an earlier revision."""
    with proving(file, budget):
        suite, found = build_suite(file, file.campaign.result(), budget)
        written = write(file, suite, budget)
    found = replace(found, proofs=file.campaign.proved.result(found.archive))
    changed, failure = compare(file, found, written, rest or budget)
    written = replace(written, findings=[*written.findings, *changed])
    result = replace(report(file, found, suite, written, budget, stats), uncompared=failure)
    job, excused_code = file.job, {each.key: each.code for each in result.excuses}
    if job.changes or job.options.only or job.options.exclude:  # keep those of other functions
        excused_code = job.previous.excused_code | excused_code
    return JobResult(
        written.stem,
        result,
        written.files,
        replace(written.record, excused_code=excused_code),
        unfinished=bool(file.unread) or not found.done,
        write_slowdown=written.slowdown,
        replaces=file.job.previous.checksums,
        inputs=written.emitted.inputs if file.job.options.shard is None else [],
    )


def replay_known_tests(file: LoadedFile, budget: Budget) -> None:
    """Seed the campaign with the job's seeds, the previous run's tests and the user's own."""
    job, subject = file.job, file.subject
    # A test file is rewritten whole, so without time to check every earlier test it must be left.
    tests = job.previous.tests
    needed = (subject.write_seconds(len(tests)) - subject.write_seconds(0)) / _MAX_OVERESTIMATE
    unread = any(file.unread.intersection(test.calls.functions) for test in tests)
    if unread or needed > max(1.0, budget.slack()):
        raise InputError(
            f"{job.name}: --time is too short to check its "
            f"{counted(len(tests), 'earlier test')}, so the file was left as it is"
        )
    driver.replay(file.campaign, file.runner, list(filter(None, deserialize(subject, job.seeds))))
    file.previous.replay(subject, file.campaign, file.runner)
    if job.options.existing is not None and job.source.language == "python":
        path = Path(job.options.existing).absolute()
        file.existing = subject.existing(path, budget.existing_tests_deadline())
        driver.replay(file.campaign, file.runner, file.existing.tests)
    for edited in job.edited:
        covered = edited_coverage(file, edited, budget.existing_tests_deadline())
        file.existing = covered.joined(file.existing or ExistingCoverage())


def edited_coverage(file: LoadedFile, edited: EditedTests, deadline: float) -> ExistingCoverage:
    """Return what an edited test file covers: by running it, or else by the record of its tests."""
    if file.job.source.language == "python":
        with suppress(InputError):
            return file.subject.existing(edited.path, deadline)
    tests = list(filter(None, deserialize(file.subject, edited.tests)))
    runs = driver.replay(file.campaign, file.runner, tests)
    traces = [run.trace for run in runs if run.severity < Severity.FAULT]
    return ExistingCoverage(
        covered=frozenset(goal for trace in traces for goal in trace.covered),
        vectors=frozenset(vector for trace in traces for vector in trace.vectors),
    )


def search(file: LoadedFile, budget: Budget) -> SearchStats:
    """Search on the job's threads until nothing is left to try or the budget ends."""
    job, campaign = file.job, file.campaign
    make_policy = policy_factory(job.options.policy, job.options.seed)
    began, aborted, policy_seconds = budget.elapsed(), Event(), 0.0

    def poll() -> tuple[float, float]:
        file.show("searching")
        return file.write_seconds(), campaign.usage.seconds_since_gain

    ends = budget.search_deadline(
        poll,
        lambda: file.wants_mutants and file.covered_share() >= _NEARLY_COVERED,
        lambda: file.gained_share(_STEEP_S) >= _STEEP_GAIN,
    )

    first_test_ends = budget.first_test_deadline(file.write_seconds())

    def deadline() -> float:
        if aborted.is_set():
            return 0.0
        is_empty = not (campaign.archive.covered or file.listener.stopped())
        return max(ends(), first_test_ends * is_empty)

    def search_on(thread: int) -> float:
        rng = file.rng(f"search {thread} 0")
        with (
            closing(file.subject.start()) if thread else nullcontext(file.runner) as runner,
            nullcontext() if thread else solver_stage(file, deadline) as solving,
        ):
            policy = make_policy()
            return driver.search(campaign, runner, policy, rng, deadline, file.proving, solving)

    message = None
    with ThreadPoolExecutor() as threads:
        try:
            others = threads.map(search_on, range(1, job.threads))
            policy_seconds = (search_on(0) + sum(others)) / job.threads
            replay_source_checks(file, budget)
        except Exception as error:
            message = describe(error)
            file.notes.append(f"the search ended early: {message}")
        finally:
            aborted.set()  # if one thread has failed, the others must not be waited for
    return SearchStats(budget.elapsed() - began, policy_seconds, message)


@contextmanager
def proving(file: LoadedFile, budget: Budget) -> Iterator[None]:
    """Prove what the search left open, beside other stages, so that coverage loses no time."""
    deadline, requests = budget.proof_deadline(file.write_seconds()), {}
    if time.monotonic() < deadline():
        with file.tolerating("nothing was proved unreachable"):
            requests = file.proving.remaining(file.functions)
    with ThreadPoolExecutor(1) as thread:
        finished = thread.submit(file.proving.finish, requests, deadline)
        yield
        with file.tolerating("some goals were not tried for proofs"):
            finished.result()


def replay_source_checks(file: LoadedFile, budget: Budget) -> None:
    """Run the source's own checks, such as docstring examples, in case they are findings."""
    deadline = budget.checks_deadline()
    for test in file.subject.module.checks if file.campaign.limits.hunts else ():
        if time.monotonic() < deadline:
            driver.replay(file.campaign, file.runner, [test])


def build_suite(
    file: LoadedFile, found: SearchResult, budget: Budget
) -> tuple[Suite, SearchResult]:
    """Select, shrink and amplify the tests. Also return `found` with any goals they newly took."""
    job = file.job
    file.show("minimising")
    options = SuiteOptions(
        file.functions,
        file.previous.cases,
        file.existing or ExistingCoverage(),
        file.subject.mutant_runner if file.wants_mutants else None,
        thorough=budget.timed and budget.executions is None,
        previous_is_refined=job.previous.polished == file.digest(),
        only_branches=budget.is_behind(file.write_seconds()),
    )
    if options.only_branches:
        file.notes.append("there was no time to write tests for MC/DC pairs and boundaries")
    deadline = budget.suite_deadline(file.write_seconds())
    runner = BudgetedRunner(found, file.runner, file.rng("suite"), deadline)
    builder = SuiteBuilder(runner, options)
    with file.tolerating("the tests were not minimised"):
        builder.refine()
    with file.tolerating("the tests were not minimised"):
        return builder.complete(), runner.result()
    # Reached only if `complete` raised. With the runner stopped, it selects without running tests.
    runner.stop()
    return builder.complete(), runner.result()


def compare(
    file: LoadedFile, found: SearchResult, written: WrittenFiles, budget: Budget
) -> tuple[list[FailingInput], str | None]:
    """Return the findings of `--against`, and why the file could not be compared, if so."""
    job, ref = file.job, file.job.options.against
    if job.against is None:
        return [], None
    from a3c_cov.run import against  # most runs need not wait for its imports

    if (earlier_job := against.earlier_job(job, job.against)) is None:
        file.notes.append(f"it is new since {ref}")
        return [], None
    try:
        with closing(LoadedFile(job, budget, file.listener, earlier_job)) as earlier:
            comparison = against.Comparison(file, found, earlier)
            comparison.prepare_earlier()
            search(earlier, budget.part(_EARLIER_TIME))
            file.show("comparing")
            return comparison.findings([case.test for case in written.cases], budget), None
    except NothingToTestError:
        file.notes.append(f"its functions are new since {ref}")
        return [], None
    except Exception as error:
        why = describe(error).replace(f"{job.against.copy}/", f"{ref}:")
        file.notes.append(f"it could not be compared with {ref}: {why}")
        return [], why


def report(
    file: LoadedFile,
    found: SearchResult,
    suite: Suite,
    written: WrittenFiles,
    budget: Budget,
    stats: SearchStats,
) -> FileResult:
    """Work out what the written tests cover, and why they cover no more."""
    kept = {written.cases[index].test for index in written.emitted.names}
    # A mutant whose killing test was not written counts as not judged.
    killed = {m: by is not None for m, by in suite.killers.items() if by is None or by in kept}
    result = file_result(
        Evidence(
            file.subject,
            found,
            written.cases,
            written.emitted,
            only=file.job.counted_in(file.subject.module),
            existing=file.existing,
            findings=written.findings,
            mutants=suite.mutants,
            killed=killed,
            began=budget.run_began,
            search_error=stats.error,
            excuses=file.job.excuses,
            excused_code=file.job.previous.excused_code,
            update=file.job.options.update,
        )
    )
    return replace(
        result,
        notes=[*file.notes, *result.notes, *suite.notes],
        changes=written.changes,
        search_seconds=stats.seconds,
        policy_seconds=stats.policy_seconds,
    )
