"""What single runs of one function have shown: which traits went with which outcomes."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import TypeAlias

from a3c_cov.core.trace import Status
from a3c_cov.search.archive import Entry
from a3c_cov.search.traits import Describer, Trait

#: A set of runs, with a bit for each. Counting those that two sets share is then very quick.
Runs: TypeAlias = int

#: Once it holds this many runs, the experience starts again.
MAX_RUNS = 1024


class Experience:
    """The runs that had each trait, reached each site, and ended in each way."""

    def __init__(self, describer: Describer) -> None:
        self.describer = describer
        self.count = 0
        self.having: dict[Trait, Runs] = {}
        self.reaching: dict[int, Runs] = defaultdict(int)
        self.rejected: Runs = 0
        self.failed: Runs = 0
        #: Those that were the first to take their set of branches.
        self.novel: Runs = 0
        #: How often each edit was run, under whatever keys `add` was given.
        self.tried: Counter[Hashable] = Counter()
        self._paths: set[int] = set()

    def add(self, entry: Entry, keys: tuple[Hashable, ...]) -> None:
        """Take in a run."""
        run, trace, having = 1 << self.count, entry.trace, self.having
        self.count += 1
        self.tried.update(keys)
        for trait in self.describer.describe(entry.test).traits:
            having[trait] = having.get(trait, 0) | run
        for goal in (*trace.covered, *trace.near):
            self.reaching[goal >> 1] |= run
        self.rejected |= run * (trace.status is Status.RAISED)
        self.failed |= run * (trace.status.tier > 0)
        if (path := hash(trace.covered)) not in self._paths:
            self._paths.add(path)
            self.novel |= run
