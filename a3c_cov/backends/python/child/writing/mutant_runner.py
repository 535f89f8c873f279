"""Find the tests whose assertions a mutant would break."""

from __future__ import annotations

import functools
import gc
import marshal
import time
from typing import Any, Callable, NamedTuple

from ..limits import rarely_collecting
from ..session import ChildSession
from .mutants import Mutants
from .observe import assertable_part
from .plain_executor import PlainExecutor
from .runs import ObservedRun

#: A mutant hangs if it takes this many processor seconds, and this many times the original's.
MIN_SECONDS, SLOWDOWN = 0.012, 20
#: Mutants that hang take most of the time, so the watchdog looks more often than it does otherwise.
TICK_S = 0.005


class _Baseline:
    """What a test does on the unchanged code."""

    def __init__(self, session: ChildSession, key: bytes) -> None:
        self.test = marshal.loads(key)
        self._session = session
        start = time.process_time()
        self.whole: ObservedRun = session.get(PlainExecutor).run(self.test)
        self.seconds = max(MIN_SECONDS, SLOWDOWN * min(time.process_time() - start, 0.05))

    @functools.cached_property
    def asserted(self) -> ObservedRun:
        """What it would assert. That takes several runs, so it waits until a mutant differs."""
        return assertable_part(
            self._session.get(PlainExecutor), self._session.info, self.test, self.whole, 0
        )

    def is_broken_by(self, other: ObservedRun) -> bool:
        """Tell whether the written test would fail where things go as in `other`."""
        if other == self.whole or not self.asserted.is_writable:
            return False
        both = self.asserted.intersect(other, "")
        return not both.is_writable or both.facts != self.asserted.facts


class _Prepared(NamedTuple):
    mutants: Mutants
    baseline_of: Callable[[bytes], _Baseline]


@rarely_collecting()
def prepare(session: ChildSession) -> list[tuple[Any, ...]]:
    """Return the mutants of the module that `observe.load` has imported."""
    mutants = Mutants(session.info, session.module)
    session.get(PlainExecutor).watchdog.tick_every(TICK_S)
    session.put(
        _Prepared(mutants, functools.lru_cache(4096)(functools.partial(_Baseline, session)))
    )
    return mutants.described


def kills(
    session: ChildSession,
    tests: dict[int, Any],
    trials: list[tuple[int, list[int]]],
    deadline: float,
) -> dict[int, int | None]:
    """Return the first killer of each mutant that is judged in time.

    The progress is the trial, then twice the test's index, plus 1 while the mutant is in place.
    """
    executor = session.get(PlainExecutor)
    mutants, baseline_of = session.get(_Prepared)
    gc.freeze()  # a long collection in the middle of a run would pass for a hang
    # Unlike the values themselves, these bytes tell 0.0 from -0.0.
    keys = {index: marshal.dumps(test, 2) for index, test in tests.items()}
    found: dict[int, int | None] = {}
    for place, (mutant, order) in enumerate(trials):
        session.progress[0] = place
        if not mutants.is_sound(mutant):
            continue
        killer = None
        for index in order:
            if time.monotonic() > deadline:
                return found
            session.progress[1] = 2 * index
            baseline = baseline_of(keys[index])
            if baseline.whole.fault:
                continue
            session.progress[1] = 2 * index + 1
            with mutants.applied(mutant):
                changed = executor.run(baseline.test, mutant_seconds=baseline.seconds)
            session.progress[1] = 2 * index
            if baseline.is_broken_by(changed):
                killer = index
                break
        found[mutant] = killer
    return found
