"""From a finished search to the cases that are written."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from operator import attrgetter

from a3c_cov.errors import A3cError
from a3c_cov.model.backend import Case, ExistingCoverage, Mutant, MutantRunner
from a3c_cov.model.program import Goal
from a3c_cov.model.trace import Severity
from a3c_cov.model.values import Test
from a3c_cov.search.archive import Entry
from a3c_cov.suite.boundary import boundary_entries
from a3c_cov.suite.budgeted_runner import BudgetedRunner
from a3c_cov.suite.cases import arrange
from a3c_cov.suite.findings import shrunk_findings
from a3c_cov.suite.merge import merged
from a3c_cov.suite.mutants import ROUNDS, MutationAnalysis, reach_goals
from a3c_cov.suite.nontrivial import avoid_trivial_values
from a3c_cov.suite.public import direct_calls, public_variants
from a3c_cov.suite.realistic import with_realistic_values
from a3c_cov.suite.requirements import Requirement, RequirementKind, Requirements
from a3c_cov.suite.select import cover_shortest_first, prune
from a3c_cov.suite.shrink import same_outcome_class, shrink, strip
from a3c_cov.suite.split import split

#: Runs for each goal on the way to its bound, and for each test in shrinking it.
_BOUNDARY_RUNS = 40
_SHRINK_RUNS = 600
#: The fraction of the remaining time that each step may take.
_BOUNDARY_TIME, _PUBLIC_TIME, _SHRINK_TIME, _MUTATION_TIME = 0.15, 0.1, 0.5, 0.9
_SPLIT_TIME, _SCORE_TIME = 0.1, 0.6
#: With more tests than this there may be no time to shrink them all, so all are stripped first.
#: They are also merged, since fewer tests then help a reader more than plainer ones.
_MANY_TESTS, _STRIP_TIME, _MERGE_TIME = 60, 0.7, 0.7
#: The first few to be shrunk get at least this much of the time, however many follow.
_LONG_TESTS, _LONG_TEST_TIME = 5, 0.1
#: Building the mutants cannot be interrupted, so it is not started with less time than this.
_MIN_MUTATION_S = 0.3


@dataclass(frozen=True)
class SuiteOptions:
    """What to build a suite from, and how thoroughly."""

    #: The functions that it is for.
    functions: Collection[int]
    #: The previous run's tests, which stay whatever else is written.
    previous: Sequence[Case] = ()
    #: What the user's own tests cover already.
    existing: ExistingCoverage = field(default_factory=ExistingCoverage)
    #: Makes the mutants by a deadline, if they are wanted.
    mutant_runner: Callable[[float], MutantRunner] | None = None
    #: There is time for a longer search for the tests that kill them.
    thorough: bool = False
    #: The previous tests were refined in full, so only new coverage may add to them.
    previous_is_refined: bool = False
    #: There is no time to write more tests than the branches need.
    only_branches: bool = False


@dataclass
class Suite:
    """The cases to write, and what else was learned on the way to them."""

    #: Given the cases that were written and those that were lost, returns a new list to write.
    replacements: Callable[[Sequence[Case], Sequence[Case]], list[Case]]
    cases: list[Case] = field(default_factory=list)
    findings: list[Entry] = field(default_factory=list)
    mutants: Sequence[Mutant] = ()
    #: For each mutant that was judged, a test that kills it, or `None`.
    killers: dict[int, Test | None] = field(default_factory=dict)
    #: There was time for every step.
    refined: bool = False
    notes: list[str] = field(default_factory=list)


class SuiteBuilder:
    """Selects, shrinks and amplifies the tests of one file, in the time that `runner` has."""

    def __init__(self, runner: BudgetedRunner, options: SuiteOptions) -> None:
        self._runner = runner
        self._options = options
        self._previous = [
            Entry.of(runner.module, case.test, case.trace) for case in options.previous
        ]
        self._suite = Suite(self.replacements)
        self._tests: list[Entry] = []
        self._killers: dict[int, Entry | None] = {}
        self._boundaries: dict[Entry, Goal] = {}

    def refine(self) -> None:
        """Add boundary tests, then select, shrink and amplify."""
        runner = self._runner
        previous_is_refined = (
            self._options.previous_is_refined
            and not self._select(self._archived(), boundaries=False)[1]
        )
        with runner.share(_BOUNDARY_TIME):
            pool = [] if previous_is_refined else [*self._archived(), *self._boundary_tests()]
        with runner.share(_PUBLIC_TIME):
            pool += public_variants(runner, pool)
            pool += direct_calls(runner, pool, self._options.functions)
        requirements, chosen = self._select(pool)
        if len(chosen) > _MANY_TESTS:
            with runner.share(_STRIP_TIME):
                chosen = self._shrunk(requirements, chosen, strip_only=True)
            with runner.share(_MERGE_TIME):
                chosen = merged(runner, requirements, chosen)
        else:
            with runner.share(_SPLIT_TIME):
                chosen = split(runner, requirements, chosen)
        with runner.share(_SHRINK_TIME):
            self._tests = self._shrunk(requirements, chosen)
        with runner.share(_MUTATION_TIME):
            self._analyse_mutants(previous_is_refined)
            self._suite.refined = previous_is_refined or not (
                runner.spent() or self._options.only_branches
            )

    def complete(self) -> Suite:
        """Return the suite. Even without `refine` or any time, it covers all that was found."""
        runner, suite = self._runner, self._suite
        with runner.share(_SHRINK_TIME):
            later = self._shrunk(*self._select(self._archived(), self._tests, boundaries=False))
        tests = [*self._tests, *later]
        # Shrinking may have covered something by luck.
        tests = self._pruned([*tests, *self._select(self._archived(), tests, boundaries=False)[1]])
        suite.cases = arrange(runner.module, self._options.previous, tests, self._boundaries)
        # A survivor that a later test reaches has not been judged by the whole suite.
        reached = {goal for entry in later for goal in entry.trace.covered}
        suite.killers = {
            mutant: killer.test if killer else None
            for mutant, killer in self._killers.items()
            if killer or reached.isdisjoint(reach_goals(runner.module, suite.mutants[mutant]))
        }
        if self._options.existing.covered:  # a score of our few tests alone would mislead
            suite.mutants, suite.killers = (), {}
        suite.findings = shrunk_findings(runner, self._options.functions)
        return suite

    def replacements(self, kept: Sequence[Case], lost: Sequence[Case]) -> list[Case]:
        """Return `kept` with other tests for what only the `lost` ones showed, if there are any."""
        module, refused = self._runner.module, {case.test for case in lost}
        starts = [entry for some in self._runner.archive.starts.values() for entry in some]
        pool = [entry for entry in (*self._archived(), *starts) if entry.test not in refused]
        given = [Entry.of(module, case.test, case.trace) for case in kept]
        return arrange(module, kept, self._select(pool, given, boundaries=False)[1], {})

    def _archived(self) -> list[Entry]:
        return [e for e in self._runner.archive.entries() if e.rank[0] < Severity.FAULT]

    def _boundary_tests(self) -> list[Entry]:
        runner = self._runner
        if self._options.only_branches:
            return []
        runs = runner.count(_BOUNDARY_RUNS, 1) * len(runner.archive.covered)
        found = boundary_entries(runner.result(), runner, runner.rng, runs, runner.spent)
        return list(filter(runner.admits, dict.fromkeys(found.values())))

    def _requirements(
        self, pool: Sequence[Entry], given: Sequence[Entry], boundaries: bool
    ) -> Requirements:
        existing, given = self._options.existing, [*self._previous, *given]
        vectors = existing.vectors.union(*(entry.trace.vectors for entry in given))
        lean = self._options.only_branches
        requirements = Requirements(
            self._runner.module,
            self._options.functions,
            pool,
            existing.covered,
            None if lean else vectors,
        )
        if boundaries and not lean:
            requirements.add_boundaries(pool)
        for entry in given:
            requirements.discharge(entry)
        return requirements

    def _select(
        self, pool: Sequence[Entry], given: Sequence[Entry] = (), boundaries: bool = True
    ) -> tuple[Requirements, list[Entry]]:
        requirements = self._requirements(pool, given, boundaries)
        return requirements, cover_shortest_first(
            {entry: requirements.met_by(entry) for entry in pool}
        )

    def _shrunk(
        self, requirements: Requirements, chosen: list[Entry], strip_only: bool = False
    ) -> list[Entry]:
        """Shrink each test, the least simple first, while it shows what no other one does.

        Of many tests that have been stripped, those that run longest have most left to lose.
        """
        runner, met = self._runner, {entry: requirements.met_by(entry) for entry in chosen}
        counts = Counter(requirement for some in met.values() for requirement in some)
        length = attrgetter(
            "trace.steps" if len(chosen) > _MANY_TESTS and not strip_only else "rank"
        )
        tests = []
        for done, entry in enumerate(sorted(chosen, key=length, reverse=True)):
            unique = [requirement for requirement in met[entry] if counts[requirement] == 1]
            counts.subtract(met[entry])
            if unique:
                with runner.share(
                    max(3 / (len(chosen) - done), _LONG_TEST_TIME * (done < _LONG_TESTS))
                ):
                    tests.append(self._shrunk_test(entry, requirements, unique, strip_only))
                counts.update(requirements.met_by(tests[-1]))
        return tests

    def _shrunk_test(
        self, entry: Entry, requirements: Requirements, unique: list[Requirement], strip_only: bool
    ) -> Entry:
        def keeps(run: Entry) -> bool:
            return same_outcome_class(run, entry) and all(
                requirements.meets(run, requirement) for requirement in unique
            )

        runner, runs = self._runner, self._runner.count(_SHRINK_RUNS, 8)

        def simplify() -> Entry:
            if strip_only:
                return strip(runner, entry, keeps, runs)
            named = with_realistic_values(runner, shrink(runner, entry, keeps, runs), keeps)
            return avoid_trivial_values(runner, named, keeps)

        kinds = RequirementKind.GOAL, RequirementKind.BOUNDARY
        goals = [each.subject for each in unique if each.kind in kinds]
        return runner.simplified(entry, goals, keeps, simplify)

    def _analyse_mutants(self, previous_is_refined: bool) -> None:
        runner, options, suite = self._runner, self._options, self._suite
        if options.mutant_runner is None or not (self._tests or self._previous):
            return
        if runner.seconds_left() < _MIN_MUTATION_S:
            suite.notes.append("no time was left to judge the tests by mutants")
            return
        try:
            mutant_runner = options.mutant_runner(runner.deadline())
        except A3cError as error:
            suite.notes.append(f"the tests were not judged by mutants: {error}")
            return
        with closing(mutant_runner):
            theirs = {runner.module.site(goal).function for goal in options.existing.covered}
            analysis = MutationAnalysis(runner, mutant_runner, set(options.functions) - theirs)
            with runner.share(_SCORE_TIME):
                analysis.score(tests := [*self._previous, *self._tests])
            analysis.amplify(0 if previous_is_refined else len(ROUNDS) if options.thorough else 1)
            analysis.score(tests)
        suite.mutants, self._killers = mutant_runner.mutants, analysis.killers
        self._tests += analysis.added

    def _pruned(self, tests: list[Entry]) -> list[Entry]:
        """Drop the tests that add nothing, and note those that are kept only for a bound."""
        requirements = self._requirements(tests, (), boundaries=True)
        shown = {entry: requirements.met_by(entry) for entry in tests}
        met: dict[Entry, set[Hashable]] = {entry: set(shown[entry]) for entry in tests}
        for mutant, killer in self._killers.items():
            if killer in met:
                met[killer].add(mutant)
        tests = prune(tests, met)
        counts = Counter(requirement for entry in tests for requirement in shown[entry])
        for entry in tests:
            own = sorted(requirement for requirement in shown[entry] if counts[requirement] == 1)
            boundaries = [
                requirement.subject
                for requirement in own
                if requirement.kind is RequirementKind.BOUNDARY
            ]
            goals = [
                requirement.subject
                for requirement in own
                if requirement.kind is RequirementKind.GOAL
            ]
            if distinctive := [goal for goal in boundaries if goal in goals or not goals]:
                self._boundaries[entry] = distinctive[-1]
        return tests
