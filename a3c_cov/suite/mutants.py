"""Judge a suite by its mutants, and search for tests that tell the survivors apart."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from a3c_cov.core.language import Mutant, Mutator
from a3c_cov.core.program import Goal, Module, SiteKind
from a3c_cov.search.archive import Entry
from a3c_cov.search.nearby import neighbours
from a3c_cov.suite.lab import Lab, price
from a3c_cov.suite.shrink import shrink

#: Variants tried in each round on the survivors of one place. Most that outlive the first round
#: change nothing that a test could see, so the later ones are only for a run with time to spare.
ROUNDS = (48, 160, 480)
_BASES = 4
_SHRINK_RUNS = 120


class Hunt:
    """Which test kills each mutant of some functions."""

    def __init__(self, lab: Lab, mutator: Mutator, functions: Collection[int]) -> None:
        #: The mutants that have been judged. `None` stands for a survivor.
        self.killers: dict[int, Entry | None] = {}
        #: The tests that were added, each with the mutant that it was made for.
        self.added: dict[Entry, Mutant] = {}
        self._lab = lab
        self._mutator = mutator
        self._mutants: dict[int, list[int]] = defaultdict(list)
        for index, mutant in enumerate(mutator.mutants):
            if mutant.function in functions:
                self._mutants[mutant.function].append(index)
        #: The suite's tests that enter each function, those about it first.
        self._tests: dict[int, list[Entry]] = defaultdict(list)

    def judge(self, suite: Sequence[Entry]) -> None:
        """Run the suite against the mutants that it reaches."""
        sites = self._lab.module.sites
        for entry in suite:
            for function in {sites[goal >> 1].function for goal in entry.trace.covered}:
                self._tests[function].append(entry)
        for function, mutants in self._mutants.items():
            tests = self._tests[function]
            tests.sort(key=lambda entry: (entry.test[-1][0] != function, entry.trace.steps))
            covered = {goal for entry in tests for goal in entry.trace.covered}
            reached = [m for m in mutants if not covered.isdisjoint(self._way_to(m))]
            self.killers.update(dict.fromkeys(set(mutants) - set(reached)))
            self.killers.update(self._kills(tests, reached))

    def pursue(self, rounds: int) -> None:
        """Add tests that kill survivors."""
        for usual in ROUNDS[:rounds]:
            runs = self._lab.count(usual, usual / ROUNDS[0] / 2)
            for function in self._mutants:
                places: dict[tuple[Goal, ...], list[int]] = defaultdict(list)
                for mutant in self._survivors(function):
                    places[self._way_to(mutant)].append(mutant)
                for way, mutants in places.items():
                    self._pursue_place(function, way, mutants, runs)
        self._credit_added_tests()

    def _pursue_place(
        self, function: int, way: tuple[Goal, ...], mutants: list[int], runs: int
    ) -> None:
        def reaches(entry: Entry) -> bool:
            return not entry.trace.covered.isdisjoint(way)

        lab = self._lab
        mutants = [mutant for mutant in mutants if self.killers[mutant] is None]
        bases = list(filter(reaches, self._tests[function]))
        if not (mutants and bases) or lab.spent():
            return
        best = min(entry.rank[:2] for entry in bases)
        archived = list(filter(reaches, lab.campaign.archive.starts.get(function, ())))
        bases = [*_some(lab, bases, _BASES), *_some(lab, archived, _BASES // 2)]
        site = self._mutator.mutants[mutants[0]].site
        tests = [entry.test for entry in bases]
        for base in bases:
            count = runs // len(bases) // price(base.trace)
            tests += neighbours(lab.campaign, base.test, site, lab.rng, count) if count else ()
        most = 4 * max(price(base.trace) for base in bases)

        def usable(entry: Entry) -> bool:
            return entry.rank[:2] <= best and reaches(entry) and price(entry.trace) <= most

        tried = sorted(filter(usable, lab.run(list(dict.fromkeys(tests)))), key=lambda e: e.rank)
        for mutant, killer in self._kills(tried, mutants).items():
            if killer is not None and self.killers[mutant] is None:
                self._add(mutant, killer)

    def _add(self, mutant: int, killer: Entry) -> None:
        def judge(runs: list[Entry]) -> Entry | None:
            alike = [run for run in runs if keeps_manner(run, killer)]
            return self._kills(alike, [mutant]).get(mutant)

        change = self._mutator.mutants[mutant]
        shrunk = shrink(self._lab, killer, judge, self._lab.count(_SHRINK_RUNS, 2))
        self.added[shrunk] = change
        self.killers[mutant] = shrunk
        self._tests[change.function].insert(0, shrunk)
        self.killers.update(self._kills([shrunk], self._survivors(change.function)))

    def _credit_added_tests(self) -> None:
        """Let added tests take over the kills that they can, so that weaker ones can be dropped."""
        for function in dict.fromkeys(mutant.function for mutant in self.added.values()):
            added = [entry for entry in self._tests[function] if entry in self.added]
            killed = [mutant for mutant in self._mutants[function] if self.killers.get(mutant)]
            self.killers.update((m, k) for m, k in self._kills(added, killed).items() if k)

    def _kills(self, tests: Sequence[Entry], mutants: Sequence[int]) -> dict[int, Entry | None]:
        if not (tests and mutants) or self._lab.spent():
            return {}
        found = self._mutator.kills([entry.test for entry in tests], mutants, self._lab.deadline())
        return {mutant: None if at is None else tests[at] for mutant, at in sorted(found.items())}

    def _survivors(self, function: int) -> list[int]:
        return [m for m in self._mutants[function] if self.killers.get(m, True) is None]

    def _way_to(self, mutant: int) -> tuple[Goal, ...]:
        return _way_to(self._lab.module, self._mutator.mutants[mutant])


def keeps_manner(variant: Entry, entry: Entry) -> bool:
    """Say whether a variant is as good a kind of test: a result shows more than an exception."""
    return variant.trace.status <= entry.trace.status and variant.rank[1] <= entry.rank[1]


def _way_to(module: Module, mutant: Mutant) -> tuple[Goal, ...]:
    """Return goals of which a test must cover one to get to a mutant."""
    if mutant.site is not None and len(module.sites[mutant.site].outcomes) == 2:
        return 2 * mutant.site, 2 * mutant.site + 1
    if mutant.guard is not None:
        return (mutant.guard,)
    goals = module.goals[mutant.function]
    return tuple(goal for goal in goals if module.sites[goal >> 1].kind is SiteKind.ENTRY)


def _some(lab: Lab, entries: list[Entry], count: int) -> list[Entry]:
    return entries if len(entries) <= count else lab.rng.sample(entries, count)
