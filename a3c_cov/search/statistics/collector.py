"""The success rates of operators and inputs, and the tests that have run."""

import marshal
import threading
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from a3c_cov.model.trace import Trace
from a3c_cov.model.values import Test
from a3c_cov.search.archive import Entry
from a3c_cov.search.dictionary import ValuePool
from a3c_cov.search.operators.table import Operator
from a3c_cov.search.slots import InputNode, SlotKind
from a3c_cov.search.statistics.abstraction import InputAbstraction
from a3c_cov.search.statistics.effects import EditEffects
from a3c_cov.search.statistics.traits import MAX_RUNS, FunctionStats, ModuleStats

_DECAY = 0.98
_MAX_SEEN_TESTS = 200_000


class OperatorStats:
    """Compares each operator's recent successes with those expected of an average one."""

    def __init__(self) -> None:
        #: By slot kind and operator: the logarithm of that ratio, 0 while nothing is known.
        self.scores: NDArray[np.float32] = np.zeros((len(SlotKind), len(Operator)), np.float32)
        self._counts: dict[tuple[int, int], tuple[float, float]] = {}
        self._mean_rate = 0.3

    def add(self, kind: SlotKind, operator: Operator, success: bool) -> None:
        """Take in one batch."""
        actual, expected = self._counts.get((kind, operator), (0.0, 0.0))
        decay = _DECAY**self._mean_rate
        actual, expected = actual * decay + success, expected * decay + self._mean_rate
        self._counts[kind, operator] = actual, expected
        self.scores[kind, operator] = np.log((actual + 2) / (expected + 2))
        self._mean_rate += (1 - _DECAY) * (success - self._mean_rate)


@dataclass(slots=True)
class SlotHistory:
    """How many batches have mutated one input of a function, and with what results."""

    batches: int = 0
    changed_path: int = 0
    ended_worse: int = 0
    succeeded: int = 0


class LastStep(NamedTuple):
    """How the latest batch for a function ended."""

    operator: Operator
    #: Of its best run.
    trace: Trace
    succeeded: bool
    #: The batch before it ended in the same error.
    repeated: bool


class SearchStatistics:
    """All the statistics of one file. The dictionaries are keyed by function."""

    def __init__(self, dictionary: ValuePool, functions: list[int]) -> None:
        self.file_operators = OperatorStats()
        self.operators = {function: OperatorStats() for function in functions}
        self.slots: dict[int, dict[Hashable, SlotHistory]] = {f: {} for f in functions}
        self.last_steps: dict[int, LastStep] = {}
        self.effects = EditEffects()
        self._dictionary = dictionary
        self._traits: dict[int, FunctionStats] = {}
        self._module_traits = ModuleStats()
        self._lock = threading.RLock()

    def traits(self, function: int) -> FunctionStats:
        """Return what the single runs for a function have shown. Full tables start again."""
        with self._lock:
            stats = self._traits.get(function)
            if stats is None or stats.count >= MAX_RUNS:
                literals = self._dictionary.local(function)
                abstraction = InputAbstraction(self._dictionary.module, literals)
                stats = self._traits[function] = FunctionStats(abstraction, self._module_traits)
            return stats

    def drop_traits(self, function: int) -> None:
        """Free the traits of a function whose search is over."""
        with self._lock:
            self._traits.pop(function, None)

    def add_traits(
        self, function: int, entry: Entry, gained: bool, keys: Iterable[Hashable]
    ) -> None:
        """Take in the run of a candidate that the policy picked."""
        with self._lock:
            self.traits(function).add(entry, gained, keys)

    def add_batch(
        self,
        function: int,
        slot: InputNode,
        operator: Operator,
        before: Entry | None,
        best: Entry,
        succeeded: bool,
    ) -> None:
        """Take in a batch, by the test that it mutated and its best run."""
        with self._lock:
            self.file_operators.add(slot.kind, operator, succeeded)
            self.operators[function].add(slot.kind, operator, succeeded)
            last, trace = self.last_steps.get(function), best.trace
            repeated = bool(last and trace.status and _error(last.trace) == _error(trace))
            self.last_steps[function] = LastStep(operator, trace, succeeded, repeated)
            history = self.slots[function].setdefault(slot.label, SlotHistory())
            history.batches += 1
            history.succeeded += succeeded
            if before:
                history.changed_path += best.trace.covered != before.trace.covered
                history.ended_worse += best.trace.status > before.trace.status


class SeenTests:
    """Hashes of tests that have run, so that a small budget is not spent on duplicates.

    It needs no lock: at worst, two workers run the same test.
    """

    def __init__(self) -> None:
        self._hashes: set[int] = set()

    def __contains__(self, test: Test) -> bool:
        return _hash(test) in self._hashes

    def add(self, test: Test) -> bool:
        """Add a test, and say whether it is new."""
        if (key := _hash(test)) in self._hashes:
            return False
        if len(self._hashes) >= _MAX_SEEN_TESTS:
            self._hashes.clear()
        self._hashes.add(key)
        return True

    def discard(self, tests: Iterable[Test]) -> None:
        """Forget tests that were not run after all."""
        self._hashes.difference_update(map(_hash, tests))


def _error(trace: Trace) -> tuple[object, ...]:
    return trace.status, trace.cause, trace.failure and trace.failure.depth


def _hash(test: Test) -> int:
    # Unlike the tuples themselves, their bytes tell 0.0 from -0.0 and find NaN equal to itself.
    return hash(marshal.dumps(test, 2))
