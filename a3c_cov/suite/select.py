"""Choose few tests that meet every need."""

import heapq
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence, Set
from typing import TypeVar

from a3c_cov.search.archive import Entry

_Need = TypeVar("_Need", bound=Hashable)


def cover(met: Mapping[Entry, Set[_Need]]) -> list[Entry]:
    """Return tests that together meet all that any of them meets, none of them in vain.

    It takes the test that adds most, the simplest among equals. A test's gain can only fall, so it
    is worked out again only when the test comes to the top of the heap.
    """
    entries = list(met)
    heap = [(-len(met[entry]), entry.rank, index) for index, entry in enumerate(entries)]
    heapq.heapify(heap)
    done: set[_Need] = set()
    chosen: list[Entry] = []
    while heap:
        believed, rank, index = heapq.heappop(heap)
        gain = len(met[entries[index]] - done)
        if gain and gain == -believed:
            chosen.append(entries[index])
            done.update(met[entries[index]])
        elif gain:
            heapq.heappush(heap, (-gain, rank, index))
    return prune(chosen, met)


def prune(entries: Sequence[Entry], met: Mapping[Entry, Set[_Need]]) -> list[Entry]:
    """Drop each test whose needs the others meet, starting with the least simple."""
    counts = Counter(need for entry in entries for need in met[entry])
    dropped = set()
    for entry in sorted(entries, key=lambda entry: entry.rank, reverse=True):
        if all(counts[need] > 1 for need in met[entry]):
            counts.subtract(met[entry])
            dropped.add(entry)
    return [entry for entry in entries if entry not in dropped]
