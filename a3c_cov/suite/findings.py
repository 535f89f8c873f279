"""Which failing inputs are likely bugs, and the simplest input for each."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from a3c_cov.model.goals import site_of
from a3c_cov.model.program import Module
from a3c_cov.model.values import tested_function
from a3c_cov.search.archive import Entry
from a3c_cov.suite.budgeted_runner import BudgetedRunner
from a3c_cov.suite.shrink import shrink

#: By kind: the confidence in a finding that its back end has no doubts about. The other kinds, a
#: blocked action and an exit, are what the code means to do.
_CONFIDENCE = {
    "changed": 1.0,
    "crash": 0.95,
    "undefined": 0.95,
    "exception": 0.9,
    "leak": 0.8,
    "hang": 0.8,
}
#: An input with less is not reported.
MIN_CONFIDENCE = 0.3
#: One with this much may be reported once it is shrunk, and has lost what made it doubtful.
_WORTH_SHRINKING = 0.15
#: The inputs kept for one cause, in case the reproducer of the first does not repeat it.
_INPUTS_PER_CAUSE = 2
_SHRINK_RUNS = 300


def confidence(module: Module, entry: Entry) -> float:
    """Return how likely it is, from 0 to 1, that a run shows a bug in the user's code."""
    trace = entry.trace
    if not trace.cause or any(_has_guards(module, function) for function, _ in entry.test):
        return 0.0
    value = _CONFIDENCE.get(trace.kind, 0.0) * trace.confidence
    starts = sum(module.functions[function].name == "main" for function, _ in entry.test)
    return min(value, _WORTH_SHRINKING) if starts > 1 else value  # a program starts only once


def by_cause(
    module: Module, entries: Iterable[Entry], least: float = MIN_CONFIDENCE
) -> list[list[Entry]]:
    """Return the best inputs for each cause that is likely a bug, the most confident first."""
    rated = [(confidence(module, entry), entry) for entry in entries]
    causes: dict[tuple[str, str], dict[object, Entry]] = defaultdict(dict)
    for value, entry in sorted(rated, key=lambda pair: (-pair[0], pair[1].rank[1:])):
        if value >= least:
            causes[_cause(entry)].setdefault(entry.test, entry)
    return [list(inputs.values())[:_INPUTS_PER_CAUSE] for inputs in causes.values()]


def shrunk_findings(runner: BudgetedRunner, functions: Collection[int]) -> list[Entry]:
    """Return inputs for each way that a call of, or through, `functions` goes wrong."""
    sites, found = runner.module.sites, []
    for called, entries in sorted(runner.archive.findings.items()):
        for entry in entries.values():
            passed = {called, *(sites[site_of(goal)].function for goal in entry.trace.covered)}
            if entry.test in runner.module.checks or not passed.isdisjoint(functions):
                found.append(entry)
    causes, shrunk = by_cause(runner.module, found, _WORTH_SHRINKING), []
    for done, (best, *others) in enumerate(causes):
        with runner.share(2 / (len(causes) - done)):
            shrunk += [_shrunk(runner, best), best, *others]
    return shrunk


def _has_guards(module: Module, function: int) -> bool:
    """Tell whether a function is private and has a caller, which may rule some inputs out."""
    others = (each for index, each in enumerate(module.functions) if index != function)
    return module.functions[function].private and any(function in each.callees for each in others)


def _shrunk(runner: BudgetedRunner, entry: Entry) -> Entry:
    least = confidence(runner.module, entry)

    def alike(run: Entry) -> bool:
        return (
            _cause(run) == _cause(entry)
            and tested_function(run.test) == tested_function(entry.test)
            and confidence(runner.module, run) >= least
        )

    runs = _SHRINK_RUNS if least >= MIN_CONFIDENCE else _SHRINK_RUNS // 4
    return shrink(runner, entry, alike, runner.count(runs, 4))


def _cause(entry: Entry) -> tuple[str, str]:
    return entry.trace.kind, entry.trace.cause
