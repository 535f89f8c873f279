"""The search of one file, as the parts that its worker threads share, and its result.

Each part locks its own updates. Readers take no lock: they look up single items or get a copy.
"""

import time
from bisect import bisect_left
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from random import Random
from types import MappingProxyType
from typing import NamedTuple

from a3c_cov.model.program import Module
from a3c_cov.model.proofs import Proofs
from a3c_cov.search.archive import Archive, ArchiveView, Entry, Novelty
from a3c_cov.search.budget import FunctionUsage, SearchLimits, SearchUsage
from a3c_cov.search.callgraph import CallGraph
from a3c_cov.search.dictionary import ValuePool
from a3c_cov.search.hunt import Hunt
from a3c_cov.search.operators.mutator import InputMutator
from a3c_cov.search.proved import ProofStore
from a3c_cov.search.scheduler import FunctionScheduler
from a3c_cov.search.statistics.collector import SearchStatistics, SeenTests


class CoveragePoint(NamedTuple):
    """The totals at a moment when a new goal was covered."""

    #: By `time.monotonic()`.
    time: float
    executions: int
    goals: int


@dataclass(frozen=True)
class SearchResult:
    """What a search found and spent. It is all that suites and reports know of the search."""

    module: Module
    graph: CallGraph
    limits: SearchLimits
    archive: ArchiveView
    #: For drawing further inputs.
    dictionary: ValuePool
    #: The functions that were to be searched, by their index in the module.
    functions: Mapping[int, FunctionUsage]
    executions: int
    progress: tuple[CoveragePoint, ...]
    #: Nothing was left to try within the limits. If false, the time ran out first.
    done: bool
    #: What cannot be reached. It is filled in last, so that no run in `archive` contradicts it.
    proofs: Proofs = field(default_factory=Proofs)

    def stagnated(self, function: int) -> bool:
        """Say whether a function's search stopped with time and executions to spare."""
        limit = self.limits.executions
        return self.done and (limit is None or self.functions[function].executions < limit)

    def mutator(self, rng: Random) -> InputMutator:
        """Return a mutator that draws on what the search learned."""
        return InputMutator(self.graph, self.dictionary, self.functions, rng)


class Campaign:
    """Builds the parts of one file's search, and passes each run to those that learn from it."""

    def __init__(
        self, graph: CallGraph, limits: SearchLimits, only: Collection[int] | None = None
    ) -> None:
        self.module = module = graph.module
        self.graph = graph
        self.limits = limits
        #: The functions to search, by their index in the module.
        self.functions = [
            index
            for index, function in enumerate(module.functions)
            if function.listed
            and module.goals[index]
            and (only is None or index in only)
            and (graph.can_call(index) or graph.entry_points(index))
        ]
        self.archive = Archive(module)
        self.dictionary = ValuePool(module)
        self.usage = SearchUsage(limits, self.functions)
        self.statistics = SearchStatistics(self.dictionary, self.functions)
        self.proved = ProofStore(module)
        self.scheduler = FunctionScheduler(
            self.archive, self.usage, self.proved, self.statistics.drop_traits, self.unlock
        )
        self.hunt = Hunt(self.archive, self.usage)
        self.seen = SeenTests()
        self._progress: list[CoveragePoint] = []

    def record(self, entry: Entry) -> Novelty:
        """Take in one run, and return what was new about it."""
        archive = self.archive
        novelty = archive.add(entry)
        interesting = bool(novelty.goals or novelty.cleaned or novelty.state)
        self.dictionary.learn(entry.test, entry.trace, interesting)
        if entry.trace.hazards:
            self.hunt.reopen(self.hunt.hazards.add(entry))
        if not novelty:
            return novelty
        if gained := archive.functions_of(novelty.goals, novelty.vectors):
            self.usage.note_gain(gained)
            self.hunt.reopen(gained)
        if changed := gained | archive.functions_of(novelty.cleaned + novelty.first_reached):
            self.scheduler.invalidate(changed)
        if novelty.goals:
            totals = self.usage.executions, len(archive.covered)
            self._progress.append(CoveragePoint(time.monotonic(), *totals))
        return novelty

    def goals_gained(self, seconds: float) -> int:
        """Return how many goals the last so many seconds have covered."""
        at = bisect_left(self._progress, time.monotonic() - seconds, key=lambda point: point.time)
        return len(self.archive.covered) - (self._progress[at - 1].goals if at else 0)

    def is_complete(self, function: int) -> bool:
        """Say whether clean tests cover all of a function."""
        held = map(self.archive.covered.get, self.module.goals[function])
        return all(entry and not entry.severity for entry in held)

    def unlock(self, function: int) -> None:
        """Let a function's tests use fallbacks from now on."""
        self.dictionary.unlock(self.graph.fallbacks(function))

    def mutator(self, rng: Random) -> InputMutator:
        """Return a mutator for one worker."""
        return InputMutator(self.graph, self.dictionary, self.usage.functions, rng)

    def result(self) -> SearchResult:
        """Return what has been found and spent so far."""
        return SearchResult(
            self.module,
            self.graph,
            self.limits,
            self.archive.snapshot(),
            self.dictionary,
            MappingProxyType(self.usage.snapshot()),
            self.usage.executions,
            tuple(self._progress),
            self.scheduler.done(),
        )
