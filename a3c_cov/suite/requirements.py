"""What a suite must show, and which tests show it."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from a3c_cov.model.goals import goal_of, opposite
from a3c_cov.model.mcdc import MAX_CONDITIONS, Decision, Vector
from a3c_cov.model.program import Goal, Module, SiteKind
from a3c_cov.model.trace import Status
from a3c_cov.model.values import tested_function
from a3c_cov.search.archive import Entry

_ORDERINGS = (SiteKind.LT, SiteKind.LE, SiteKind.GT, SiteKind.GE)
#: A float this near a bound of 1 or more stands beside it: 18.49 reads better than 18.499999999.
_FLOAT_STEP = 0.0101


class RequirementKind(IntEnum):
    """The reasons to keep a test."""

    GOAL = 0
    VECTOR = 1  #: one half of an MC/DC pair
    BOUNDARY = 2  #: an outcome of an ordering, taken right beside its bound
    RETURN = 3  #: a function returns


class Requirement(NamedTuple):
    """One thing to show. `subject` is a goal, a decision or a function, by `kind`."""

    kind: RequirementKind
    subject: int
    mask: int = 0


#: Lower is better: how a test ends, whether it calls a private function, and whether it only
#: passes through the function on its way to another.
Quality = tuple[int, bool, bool]
#: A requirement, the quality that meets it, and its function.
_Row = tuple[Requirement, Quality, int]


def _key(requirement: Requirement) -> Goal | Vector:
    """Return what stands for a requirement in a trace."""
    kind, subject, mask = requirement
    return (subject, mask) if kind is RequirementKind.VECTOR else subject


class Requirements:
    """The requirements that a pool of tests can meet, each at the pool's best quality."""

    def __init__(
        self,
        module: Module,
        functions: Collection[int],
        pool: Sequence[Entry],
        covered: Collection[Goal] = (),
        vectors: Collection[Vector] | None = (),
    ) -> None:
        """Leave out the goals and vectors that other tests already have. `None` is all vectors."""
        self._module = module
        self._best: dict[Requirement, Quality] = {}
        self._gaps: dict[Goal, float] = {}
        #: `_best` by kind and `_key`, once it is needed, and what `met_by` has returned.
        self._tables: list[dict[Goal | Vector, _Row]] = []
        self._met: dict[Entry, set[Requirement]] = {}
        #: Private functions, by their entry goal. They may return inside another function.
        self._helpers = {
            goal_of(index, True): site.function
            for index, site in enumerate(module.sites)
            if site.kind is SiteKind.ENTRY and module.functions[site.function].private
        }
        # Tests of one rank and last call have the same quality, so they are handled together.
        alike: dict[tuple[int, bool, int], list[Entry]] = defaultdict(list)
        for entry in pool:
            alike[entry.rank[0], entry.rank[1], tested_function(entry.test)].append(entry)
        for (severity, private, tested), entries in alike.items():
            for requirement in self._shown_by(entries, with_vectors=vectors is not None):
                function = self.function_of(requirement)
                if function in functions and not (covered and self._is_given(requirement, covered)):
                    quality = severity, private, tested != function
                    self._best[requirement] = min(quality, self._best.get(requirement, quality))
        self._keep_pairs(vectors or ())

    def add_boundaries(self, pool: Sequence[Entry]) -> None:
        """Also require each outcome of an ordering as near to its bound as the pool takes it."""
        orderings = {
            each.subject
            for each in self._best
            if each.kind is RequirementKind.GOAL
            and self._module.site(each.subject).kind in _ORDERINGS
        }
        for entry in pool:
            self._add_boundaries(entry, orderings & entry.trace.covered)
        self._tables, self._met = [], {}

    def met_by(self, entry: Entry) -> set[Requirement]:
        """Return the requirements that a test meets. The set must not be changed."""
        if (met := self._met.get(entry)) is None:
            (severity, private, _), tested = entry.rank, tested_function(entry.test)
            met = self._met[entry] = {
                requirement
                for requirement, best, function in self._open_in(entry)
                if (severity, private, tested != function) <= best
            }
        return met

    def meets(self, entry: Entry, requirement: Requirement) -> bool:
        """Say whether a test meets one requirement."""
        best = self._best.get(requirement)
        return (
            best is not None
            and self._quality(entry, requirement) <= best
            and self.shows(entry, requirement)
        )

    def shows(self, entry: Entry, requirement: Requirement) -> bool:
        """Say whether a test does what is required, whatever its quality."""
        kind, subject, mask = requirement
        if kind is RequirementKind.GOAL:
            return subject in entry.trace.covered
        if kind is RequirementKind.VECTOR:
            return (subject, mask) in entry.trace.vectors
        if kind is RequirementKind.RETURN:
            return subject in self._returning(entry)
        gap = _gap_beside_bound(entry, subject)
        return gap is not None and gap <= self._gaps.get(subject, -1)

    def discharge(self, entry: Entry) -> None:
        """Drop the requirements that a test shows, since it will be written whatever else is."""
        for requirement, best, _ in self._open_in(entry):
            if entry.rank[0] <= best[0]:
                del self._best[requirement], self._tables[requirement.kind][_key(requirement)]
        self._met.clear()

    def _open_in(self, entry: Entry) -> list[_Row]:
        """Return the requirements that a test shows. A long test shows thousands."""
        if not self._tables:
            self._tables = [{} for _ in RequirementKind]
            for each, best in self._best.items():
                self._tables[each.kind][_key(each)] = each, best, self.function_of(each)
        goals, vectors, boundaries, returns = self._tables
        trace = entry.trace
        return [
            *(goals[goal] for goal in goals.keys() & trace.covered),
            *(vectors[vector] for vector in vectors.keys() & trace.vectors),
            *(returns[function] for function in returns.keys() & self._returning(entry)),
            *(
                boundaries[goal]
                for goal in boundaries.keys() & trace.covered
                if self.shows(entry, boundaries[goal][0])
            ),
        ]

    def function_of(self, requirement: Requirement) -> int:
        """Return the function that a requirement belongs to."""
        if requirement.kind is RequirementKind.RETURN:
            return requirement.subject
        if requirement.kind is RequirementKind.VECTOR:
            return self._module.sites[self._module.decisions[requirement.subject].sites[0]].function
        return self._module.site(requirement.subject).function

    def _shown_by(self, entries: Sequence[Entry], with_vectors: bool) -> Iterable[Requirement]:
        """Yield all that some tests show, boundaries aside."""
        goals = frozenset().union(*(entry.trace.covered for entry in entries))
        vectors = frozenset().union(*(entry.trace.vectors for entry in entries if with_vectors))
        yield from (Requirement(RequirementKind.GOAL, goal) for goal in goals)
        yield from (Requirement(RequirementKind.VECTOR, index, mask) for index, mask in vectors)
        yield from (
            Requirement(RequirementKind.RETURN, f)
            for entry in entries
            for f in self._returning(entry)
        )

    def _returning(self, entry: Entry) -> list[int]:
        if entry.trace.status is not Status.RETURNED:
            return []
        entered = self._helpers.keys() & entry.trace.covered if self._helpers else ()
        return [tested_function(entry.test), *(self._helpers[goal] for goal in sorted(entered))]

    def _is_given(self, requirement: Requirement, covered: Collection[Goal]) -> bool:
        if requirement.kind is RequirementKind.RETURN:
            return any(goal in covered for goal in self._module.goals[requirement.subject])
        return requirement.kind is RequirementKind.GOAL and requirement.subject in covered

    def _quality(self, entry: Entry, requirement: Requirement) -> Quality:
        return (
            entry.rank[0],
            entry.rank[1],
            tested_function(entry.test) != self.function_of(requirement),
        )

    def _keep_pairs(self, given: Collection[Vector]) -> None:
        """Of each decision's vectors, keep only enough to show every condition that they can."""
        found: dict[int, dict[int, Quality]] = defaultdict(dict)
        for requirement in [
            requirement for requirement in self._best if requirement.kind is RequirementKind.VECTOR
        ]:
            found[requirement.subject][requirement.mask] = self._best.pop(requirement)
        free: dict[int, set[int]] = defaultdict(set)
        for index, mask in given:
            free[index].add(mask)
        for index, qualities in found.items():
            decision = self._module.decisions[index]
            if len(decision.sites) <= MAX_CONDITIONS:
                for mask in fewest_masks(decision, qualities, free[index]):
                    self._best[Requirement(RequirementKind.VECTOR, index, mask)] = qualities[mask]

    def _add_boundaries(self, entry: Entry, goals: Iterable[Goal]) -> None:
        for goal in goals:
            if (gap := _gap_beside_bound(entry, goal)) is None:
                continue
            requirement = Requirement(RequirementKind.BOUNDARY, goal)
            quality = self._quality(entry, requirement)
            if quality[:2] > self._best[Requirement(RequirementKind.GOAL, goal)][:2]:
                continue
            if goal not in self._gaps or (gap, quality) < (
                self._gaps[goal],
                self._best[requirement],
            ):
                self._gaps[goal], self._best[requirement] = gap, quality


def fewest_masks(decision: Decision, qualities: dict[int, Quality], free: set[int]) -> list[int]:
    """Return few masks that, with the `free` ones, show all that `qualities` can, at their best."""
    chosen: set[int] = set()
    shown = set(decision.pairs(free))
    for level in sorted(set(qualities.values())):
        usable = free | {mask for mask, quality in qualities.items() if quality <= level}
        for condition, pair in decision.pairs(usable).items():
            if condition not in shown:
                shown.add(condition)
                chosen.update(pair)
    chosen -= free
    for mask in sorted(chosen, key=lambda mask: (qualities[mask], mask), reverse=True):
        if len(decision.pairs(free | chosen - {mask})) == len(shown):
            chosen.remove(mask)
    return sorted(chosen)


def beside_bound(module: Module, entry: Entry, goal: Goal) -> bool:
    """Say whether a test takes an outcome of an ordering on its bound, or right beside it."""
    ordering = module.site(goal).kind in _ORDERINGS
    return ordering and _gap_beside_bound(entry, goal) is not None


def _gap_beside_bound(entry: Entry, goal: Goal) -> float | None:
    """Return 0 if a test takes `goal` on its bound, 1 if beside it, and `None` if further off."""
    comparison = entry.trace.comparisons.get(opposite(goal))
    if comparison is None or goal not in entry.trace.covered:
        return None
    _, left, right = comparison
    if isinstance(left, int) and isinstance(right, int):
        return abs(left - right) if abs(left - right) <= 1 else None
    if not (isinstance(left, int | float) and isinstance(right, int | float)):
        return None
    try:
        gap, scale = abs(left - right), min(1.0, max(abs(left), abs(right)) if left * right else 1)
    except OverflowError:
        return None
    return float(gap > 0) if math.isfinite(gap) and gap <= _FLOAT_STEP * scale else None
