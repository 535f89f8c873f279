"""Put tests in order, and work out what each of them shows."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from a3c_cov.core.language import Case
from a3c_cov.core.program import Goal, Module, SiteKind
from a3c_cov.core.trace import Status
from a3c_cov.search.archive import Entry
from a3c_cov.suite.needs import beside_bound


def arrange(
    module: Module, earlier: Sequence[Case], entries: Sequence[Entry], edges: Mapping[Entry, Goal]
) -> list[Case]:
    """Return cases in source order. A function's earlier tests stay ahead of its new ones.

    `edges` has the tests that are there for the sake of one comparison's bound.
    """
    traces = [(case.test, case.trace) for case in earlier] + [(e.test, e.trace) for e in entries]
    counts: dict[int, Counter[Goal]] = defaultdict(Counter)
    for test, trace in traces:
        counts[test[-1][0]].update(trace.covered)
    new = []
    for entry in sorted(entries, key=lambda entry: entry.rank):
        shows = edges.get(entry)
        if shows is None:
            shows = _most_telling(module, entry, counts[entry.test[-1][0]])
        boundary = entry in edges and shows is not None and beside_bound(module, entry, shows)
        new.append(Case(entry.test, entry.trace, shows, boundary))
    new.sort(key=lambda case: -1 if case.shows is None else case.shows ^ 1)

    def place(case: Case) -> tuple[int, int]:
        return module.functions[case.test[-1][0]].line, case.test[-1][0]

    return sorted([*earlier, *new], key=place)


def _most_telling(module: Module, entry: Entry, counts: Counter[Goal]) -> Goal | None:
    """Return the outcome that fewest of the function's other tests take; among equals, the last."""
    called, covered = entry.test[-1][0], entry.trace.covered
    raised = entry.trace.status in (Status.RAISED, Status.STUMBLED)

    def rank(goal: Goal) -> tuple[int, bool, bool, bool, int]:
        site = module.sites[goal >> 1]
        # A loop that ran out took both outcomes, and says little. What raises comes last.
        vague = site.kind is SiteKind.LOOP or (goal ^ 1 in covered and not raised)
        return counts[goal], site.function != called, vague, not raised and not goal & 1, -goal

    branches = [goal for goal in covered if module.sites[goal >> 1].kind is not SiteKind.ENTRY]
    return min(branches, key=rank, default=None)
