"""The inputs that make the code go wrong: one for each cause, as simple as it can be made."""

from collections.abc import Collection

from a3c_cov.core.trace import Status
from a3c_cov.search.archive import Entry
from a3c_cov.suite.lab import Lab
from a3c_cov.suite.shrink import shrink

_SHRINK_RUNS = 300


def shrunk_findings(lab: Lab, functions: Collection[int]) -> list[Entry]:
    """Return a test for each cause that a call of, or through, one of `functions` has shown."""
    sites = lab.module.sites
    simplest: dict[tuple[Status, str], Entry] = {}
    for called, found in sorted(lab.campaign.archive.findings.items()):
        for entry in found.values():
            passed = {called, *(sites[goal >> 1].function for goal in entry.trace.covered)}
            if entry.trace.cause and any(function in functions for function in passed):
                held = simplest.setdefault(_cause(entry), entry)
                simplest[_cause(entry)] = min(held, entry, key=lambda one: one.rank)
    findings = []
    for done, entry in enumerate(simplest.values()):
        with lab.share(2 / (len(simplest) - done)):
            findings.append(_shrunk(lab, entry))
    return findings


def _shrunk(lab: Lab, entry: Entry) -> Entry:
    def alike(run: Entry) -> bool:
        return _cause(run) == _cause(entry) and run.test[-1][0] == entry.test[-1][0]

    return shrink(lab, entry, alike, lab.count(_SHRINK_RUNS, 4))


def _cause(entry: Entry) -> tuple[Status, str]:
    return entry.trace.status, entry.trace.cause
