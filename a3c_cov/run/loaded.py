"""A source file that is ready to run, and the state that the stages of the pipeline share."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from random import Random

from a3c_cov.backends import language_named
from a3c_cov.errors import NothingToTestError
from a3c_cov.model.backend import ExistingCoverage
from a3c_cov.model.program import OUT_OF_TIME, TOP_LEVEL
from a3c_cov.run.budget import Budget
from a3c_cov.run.job import Job, JobProgress, ProgressListener, describe
from a3c_cov.run.project.discover import build_options
from a3c_cov.run.proving import ask_prover
from a3c_cov.run.records.previous import PreviousSuite
from a3c_cov.sandbox.helper import HelperProcess
from a3c_cov.search.budget import SearchLimits
from a3c_cov.search.callgraph import CallGraph
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.proving import ProofStage


class LoadedFile:
    """A job's subject, with a runner and a campaign that has not started. Close it after use."""

    def __init__(
        self, job: Job, budget: Budget, listener: ProgressListener, earlier: Job | None = None
    ) -> None:
        """Load the job's file or, given the job for that, the file's `earlier` version."""
        self.job = job
        #: What the user should hear about this file.
        self.notes: list[str] = []
        #: The tests that are known before the search. The replay stage fills these in.
        self.previous = PreviousSuite(job.previous)
        self.existing: ExistingCoverage | None = None
        self.listener = listener
        listener.show(JobProgress(job.name, "loading"))
        options, language = job.options, language_named(job.source.language)
        loaded = earlier or job
        build = build_options(loaded.options, loaded.source)
        build = replace(build, checkout=job.against) if earlier else build
        with ExitStack() as cleanup:
            self.subject = language.load(loaded.source.path, build, options.wants, budget.limit)
            cleanup.callback(self.subject.close)
            module = self.subject.module
            if options.mcdc == "masking":
                module.decisions = [replace(each, masking=True) for each in module.decisions]
            #: The functions to test.
            self.functions = loaded.counted_in(module) - {TOP_LEVEL}
            if not self.functions:
                filtered = options.only or options.exclude
                which = " that match --only and --exclude" if filtered else ""
                raise NothingToTestError(f"{job.name}: has no functions{which}")
            #: The names of the functions that there was no time to analyse.
            self.unread = {f.name for f in module.functions if f.skip_reason == OUT_OF_TIME}
            self._goals = sum(map(len, module.goals))
            by_clock = budget.executions is None
            limits = SearchLimits(
                budget.executions,
                until_stalled=by_clock and not budget.timed,
                by_clock=by_clock,
                hunts=True,
                is_short=by_clock and budget.is_short,
            )
            self.campaign = Campaign(CallGraph(module), limits, self.functions)
            #: Where Z3 runs. It starts on first use.
            self.helper = cleanup.enter_context(closing(HelperProcess()))
            self.proving = ProofStage(
                self.campaign, self.subject.declarations, partial(ask_prover, self.helper)
            )
            self.runner = cleanup.enter_context(closing(self.subject.start()))
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        """End its processes and remove its scratch files."""
        self._cleanup.close()

    def show(self, phase: str) -> None:
        """Report how far the work has got."""
        counts = len(self.campaign.archive.covered), self._goals, self.campaign.usage.executions
        self.listener.show(JobProgress(self.job.name, phase, *counts))

    @property
    def wants_mutants(self) -> bool:
        """Whether tests are added for mutants. With `--existing` only coverage adds any."""
        options = self.job.options
        return options.mutation and not (options.existing and self.job.source.language == "python")

    def covered_share(self) -> float:
        """Return the share of the goals that the search has covered."""
        return len(self.campaign.archive.covered) / max(1, self._goals)

    def gained_share(self, seconds: float) -> float:
        """Return the share of the goals that the last so many seconds have covered."""
        return self.campaign.goals_gained(seconds) / max(1, self._goals)

    def write_seconds(self) -> float:
        """Estimate how long the tests found so far take to write."""
        found = len(set(map(id, list(self.campaign.archive.covered.values()))))
        tests = max(1 + found, len(self.previous.cases))
        return self.job.write_slowdown * self.subject.write_seconds(tests)

    def rng(self, purpose: str) -> Random:
        """Return a random generator that no other file affects, so shards agree with one run."""
        job = self.job
        seed = f"{job.options.seed} {job.source.path.name} {len(job.seeds)} {purpose}"
        return Random(os.fsencode(seed))

    def digest(self) -> str:
        """Return a digest of all that bears on which suite is built from a given set of tests."""
        options = self.job.options
        effort = options.seed, options.time, options.executions, options.mutation, options.mcdc
        text = ascii([effort, sorted(self.functions)])
        return hashlib.sha256(self.job.source.path.read_bytes() + text.encode()).hexdigest()[:16]

    @contextmanager
    def tolerating(self, consequence: str) -> Iterator[None]:
        """Turn an error into a note, so that the tests found so far are still written."""
        try:
            yield
        except Exception as error:
            self.notes.append(f"{consequence}: {describe(error)}")
