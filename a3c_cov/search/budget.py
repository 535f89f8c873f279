"""What the search of one file may spend, and what it has spent.

Cost is measured as *work*, in microseconds: by the clock, or estimated from counts of executions
and probe hits where a seed has to repeat.
"""

import math
import threading
from collections.abc import Iterable
from dataclasses import dataclass, replace

#: Batch lengths that a policy picks from, as multiples of `SearchUsage.min_batch`.
BATCH_LENGTHS = (1, 3, 9)
MAX_BATCH = 1024
#: About the most work that a batch of middle length should take: ever, and just after a gain.
_BATCH_WORK_US, _GAINING_BATCH_WORK_US = 15_000, 5_000
#: A few runs that hang in a library would use up a short search before most functions had a turn.
_SLOW_STEP_S, _EARLY_WORK_US = 0.15, 600_000
#: A file counts as gaining for so many seconds of search after a gain.
_GAINING_S = 0.25
#: Until each function has had a turn, a turn ends after this much work without a gain.
_TURN_US = 3000
#: By the clock, the work of drawing one batch for a function that has just gained.
_DRAWING_WORK_US = 1500
#: The work charged for each decision of the policy.
_DECISION_WORK_US = 300


@dataclass(frozen=True)
class SearchLimits:
    """When a search stops, apart from its deadline."""

    #: For each function.
    executions: int | None = None
    #: Stop work on a function once it stagnates.
    until_stalled: bool = False
    #: Measure work by the clock, which is fairer than an estimate but not repeatable.
    by_clock: bool = False
    #: Go on to look for bugs where coverage is full or has stalled.
    hunts: bool = False
    #: The search has only a few seconds.
    is_short: bool = False


@dataclass(slots=True)
class FunctionUsage:
    """What has been spent on one function. A gain is a new goal or MC/DC vector."""

    #: Those that the policy chose. Only these count against the limit.
    executions: int = 0
    fuzz_executions: int = 0
    work: float = 0.0
    execs_since_gain: int = 0
    work_since_gain: float = 0.0
    #: Moving averages of the cost of one execution.
    work_per_exec: float = 20.0
    seconds_per_exec: float = 0.0

    @property
    def total_executions(self) -> int:
        """All executions, with those of the in-process fuzzer."""
        return self.executions + self.fuzz_executions


@dataclass(slots=True)
class RecentGains:
    """What one kind of work has lately gained, and the seconds that it is owed."""

    #: Gains count half after this many seconds of the same work.
    half_life: float
    gain: float = 1.0
    seconds: float = 0.01
    credit: float = 0.0

    def add(self, gain: float, seconds: float) -> None:
        """Count a stretch of the work."""
        kept = 0.5 ** (seconds / self.half_life)
        self.gain, self.seconds = kept * self.gain + gain, kept * self.seconds + seconds

    @property
    def rate(self) -> float:
        """The gain per second."""
        return (self.gain + 0.1) / self.seconds


class SearchUsage:
    """Counts executions and work against the limits."""

    def __init__(self, limits: SearchLimits, functions: Iterable[int]) -> None:
        self.limits = limits
        self.functions = {function: FunctionUsage() for function in functions}
        self.executions = 0
        #: Seconds of search since the last gain in any function.
        self.seconds_since_gain = 0.0
        #: The functions that have not yet had a turn.
        self.untried = set(self.functions)
        self._lock = threading.Lock()

    def left(self, function: int) -> float:
        """Return how many executions the function may still have."""
        limit = self.limits.executions
        return math.inf if limit is None else limit - self.functions[function].executions

    def min_batch(self, function: int) -> int:
        """Return the shortest batch's length: small while the limit is low or gains are recent."""
        used, limit = self.functions[function], self.limits.executions
        if limit is None:
            wanted = 12 + used.execs_since_gain // 8
        else:
            wanted = 1 + min(used.execs_since_gain // 96, limit // 256) + limit // 2048
        work = float(_BATCH_WORK_US)
        if self.limits.by_clock:
            work = min(work, _GAINING_BATCH_WORK_US + used.work_since_gain / 8)
        return max(1, min(wanted, MAX_BATCH // 2, int(work / 3 / used.work_per_exec)))

    @property
    def is_hurried(self) -> bool:
        """Whether a short search is gaining, so that other work should wait."""
        return self.limits.is_short and self.seconds_since_gain < _GAINING_S

    def holds_others_up(self, function: int, step_seconds: float) -> bool:
        """Say whether other functions go first after this step, early in a function's search."""
        used = self.functions[function]
        if not self.limits.by_clock or used.work >= _EARLY_WORK_US:
            return False
        if step_seconds > _SLOW_STEP_S:
            return True
        return used.work_since_gain > _TURN_US and bool(self.untried)

    def drawing_seconds(self, function: int) -> float:
        """Return how long a batch's values may take to draw. After a gain, most are never run."""
        if not self.limits.by_clock:
            return math.inf
        return (_DRAWING_WORK_US + self.functions[function].work_since_gain / 4) / 1e6

    def batch_work(self, function: int) -> float:
        """Return the work of choosing and running the shortest batch."""
        return self.min_batch(function) * self.functions[function].work_per_exec + _DECISION_WORK_US

    def snapshot(self) -> dict[int, FunctionUsage]:
        """Return a copy of `functions`."""
        with self._lock:
            return {function: replace(used) for function, used in self.functions.items()}

    def reserve(self, function: int, wanted: int) -> int:
        """Count up to `wanted` executions before they run, and return how many the limit allows."""
        with self._lock:
            granted = int(max(0, min(wanted, self.left(function))))
            self.functions[function].executions += granted
            self.executions += granted
            return granted

    def add(self, function: int, executions: int) -> None:
        """Count executions that ran elsewhere. A negative number returns reserved ones."""
        with self._lock:
            self.functions[function].executions += executions
            self.executions += executions

    def charge(
        self, function: int, executed: int, probe_hits: int, seconds: float
    ) -> tuple[float, float]:
        """Count a batch's work. Return it and the function's earlier work, in shortest batches."""
        with self._lock:
            used, shortest = self.functions[function], self.min_batch(function)
            work = seconds * 1e6 if self.limits.by_clock else 100 + 8 * executed + probe_hits / 4
            with_decision = work + _DECISION_WORK_US
            used.execs_since_gain += executed
            used.work_since_gain += with_decision
            used.work += with_decision
            self.untried.discard(function)
            self.seconds_since_gain += seconds
            if executed:
                weight, each = min(0.5, 0.1 + executed / 64), max(1.0, (work - 100) / executed)
                used.work_per_exec += weight * (each - used.work_per_exec)
                used.seconds_per_exec += 0.5 * (seconds / executed - used.seconds_per_exec)
            if self.limits.executions is not None:
                return executed / shortest, (used.executions - executed) / shortest
            unit = shortest * used.work_per_exec + _DECISION_WORK_US
            return min(with_decision / unit, 2 * BATCH_LENGTHS[-1]), (used.work - work) / unit

    def charge_fuzzing(self, function: int, executed: int, seconds: float) -> None:
        """Count a request to the in-process fuzzer."""
        with self._lock:
            self.functions[function].fuzz_executions += executed
            self.functions[function].work_since_gain += seconds * 1e6
            self.executions += executed
            self.seconds_since_gain += seconds

    def charge_sequences(self, executed: int, seconds: float) -> None:
        """Count runs that were made for no function in particular."""
        with self._lock:
            self.executions += executed
            self.seconds_since_gain += seconds

    def note_gain(self, functions: set[int]) -> None:
        """Reset the stagnation counters of the file and of these functions."""
        with self._lock:
            self.seconds_since_gain = 0.0
            for function in functions & self.functions.keys():
                self.functions[function].execs_since_gain = 0
                self.functions[function].work_since_gain = 0.0
