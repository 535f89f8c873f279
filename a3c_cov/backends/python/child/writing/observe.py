"""Find what a test can safely assert, by running it with each source of nondeterminism varied."""

from __future__ import annotations

import calendar
import gc
import random
import re
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .....emit.assertions import Assertable, select
from .....emit.deflake import holds_for
from .....model import observations
from .....model.observations import NONE, OBJECT, Fact, Facts
from .....model.values import tested_function
from ..boundary.machine import LARGE, SMALL
from ..module_info import ModuleInfo
from ..session import ChildSession
from . import runs
from .nondeterminism import EnvironmentPerturber
from .plain_executor import PlainExecutor
from .routing import route
from .runs import ObservedRun
from .script import RESULT
from .templates import parts_of

_DAY = 86_400
#: The last second of a year, a Sunday at Christmas, a Saturday that starts a month, the end of a
#: leap day, and a Friday the 13th.
_EDGES = [
    calendar.timegm((*moment, 0, 0, 0)[:6]) + 0.25
    for moment in (
        *((2068, 12, 31, 23, 59, 59), (2033, 12, 25, 12), (2031, 11, 1)),
        *((2028, 2, 29, 23, 59, 59), (2030, 9, 13, 6)),
    )
]
#: Then from 2001 to 2069, in every season, weekday and part of the day. At one, time stands still.
MOMENTS = [*_EDGES, *(978_307_200.0 + step * 93_307_419.37 for step in range(24))]
#: Every day of a leap year. The first 31 have each day of a month, in several months.
_FIRST_DAYS = [day + (0, 60, 121, 182, 213, 274, 335)[day % 7] for day in range(31)]
DAYS = [
    1_956_528_000.5 + day * _DAY + day * 7_919 % _DAY
    for day in dict.fromkeys([*_FIRST_DAYS, *(step * 97 % 366 for step in range(366))])
]
#: Runs of a test that draws random numbers.
DRAWS = 60
#: Processor seconds after which a test gets no further runs of one kind.
VARIATION_SECONDS = 0.15
MIN_RUNS = 6
#: Processor seconds of a slow test.
SLOW_SECONDS = 0.005
#: An object with no more public parts than this is asserted whole, not only where it changed.
FEW_PARTS = 3

_READS_TIMES = re.compile(rb"(st_|get)[acm]time")
_NAMES_DAYS = re.compile(rb"\.(day|tm_mday|tm_yday|isocalendar)\b|%[djUVW]\b")


class SeenAtImport(set[str]):
    """The sources of nondeterminism that the first import used."""


def load(session: ChildSession, info: ModuleInfo, moment: float | None = None) -> None:
    """Import the plain module, at `moment` if one is given."""
    with open(info.location.path, "rb") as file:
        source = file.read()
    info.names_days = bool(_NAMES_DAYS.search(source))
    perturber = EnvironmentPerturber(session.monitor, moment, bool(_READS_TIMES.search(source)))
    drawn = random.getstate()
    session.load(info, False, route)
    chance = {observations.RANDOMNESS} if random.getstate() != drawn else set()
    session.put(SeenAtImport(perturber.seen | chance))
    session.put(PlainExecutor(session, perturber))
    gc.freeze()  # no collection during a run needs to go through the imports


def observe_briefly(session: ChildSession, tests: list[Any], deadline: float) -> list[ObservedRun]:
    """Do as `observe_repeated` does, but try the days of a month and not those of a year."""
    return observe_repeated(session, tests, deadline, len(_FIRST_DAYS))


def observe_repeated(
    session: ChildSession, tests: list[Any], deadline: float, days: int = len(DAYS)
) -> list[ObservedRun]:
    """Return what each test shows in every run, and is worth asserting.

    Past the deadline, slow tests get only the runs that they are seen to need.
    """
    executor = session.get(PlainExecutor)
    firsts, slow = [], []
    for test in with_progress(session, tests):
        start = time.process_time()
        firsts.append(executor.run(test))
        slow.append(time.process_time() - start > SLOW_SECONDS)
    return [
        assertable_part(
            executor,
            session.info,
            test,
            first,
            0 if costly and time.monotonic() > deadline else days,
        )
        for test, first, costly in zip(with_progress(session, tests), firsts, slow)
    ]


def observe_whole(session: ChildSession, tests: list[Any], deadline: float) -> list[ObservedRun]:
    """Return all that each test shows in every run."""
    executor, info = session.get(PlainExecutor), session.info
    return [
        _stable_part(
            executor, info, test, executor.run(test), len(DAYS) * (time.monotonic() < deadline)
        )
        for test in with_progress(session, tests)
    ]


def with_progress(session: ChildSession, tests: list[Any]) -> Iterator[Any]:
    """Yield the tests, and tell the parent which one is running."""
    for index, test in enumerate(tests):
        session.progress[0] = index
        yield test


def assertable_part(
    executor: PlainExecutor, info: ModuleInfo, test: Any, first: ObservedRun, days: int = len(DAYS)
) -> ObservedRun:
    """Cut the `first` observation of a test down to what is stable, and worth asserting.

    A test that reads the clock, in a file that names days, is also run on so many `days`.
    """
    stable = _stable_part(executor, info, test, first, days)
    if not stable.is_writable:
        return stable
    test = test[: len(first.steps)]
    return _without_unrelated_state(
        executor, info.functions[tested_function(test)].role, test, stable
    )


def _stable_part(
    executor: PlainExecutor, info: ModuleInfo, test: Any, first: ObservedRun, days: int
) -> ObservedRun:
    if first.fault:
        return first
    test = test[: len(first.steps)]
    drawn = _generators(info.state.seeded)
    again = executor.run(test)
    seen = executor.perturber.seen
    if _generators(info.state.seeded) != drawn:
        seen.add(observations.RANDOMNESS)
    causes = [cause for cause in (observations.RANDOMNESS, observations.CLOCK) if cause in seen]
    observation = first.intersect(again, causes[0] if causes else observations.HISTORY)
    for reason, circumstances in variations(seen, info, days):
        stop = time.process_time() + VARIATION_SECONDS
        for count, changes in enumerate(circumstances):
            if count < MIN_RUNS or time.process_time() < stop:
                with executor.perturber.varied(**changes):
                    observation = observation.intersect(executor.run(test), reason)
    return observation


def _generators(seeded: bool) -> list[Any]:
    """Return the state of the shared random generators that no test seeds."""
    states: list[Any] = [] if seeded else [random.getstate()]
    if numpy := sys.modules.get("numpy.random"):
        _, key, *position = numpy.get_state()
        states += [key.tobytes(), position]
    return states


def variations(
    seen: set[str], info: ModuleInfo, days: int
) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Yield each cause that a run has `seen`, with the arguments of `varied` for it."""
    if observations.RANDOMNESS in seen:
        yield observations.RANDOMNESS, [{"extreme": b"\x00"}, {"extreme": b"\xff"}, *[{}] * DRAWS]
    if observations.CLOCK in seen:
        moments = [*MOMENTS, *DAYS[: days * info.names_days]]
        yield observations.CLOCK, [{"moment": moment} for moment in moments]
    if observations.ROUNDING in seen and observations.HASHES not in seen:
        yield observations.ROUNDING, [{"variant": 1}]
    if observations.HASHES in seen:
        yield observations.HASHES, [{"variant": 1}, {"variant": 2}]
    if observations.MACHINE in seen:
        yield observations.MACHINE, [{"machine": SMALL}, {"machine": LARGE}]


def _without_unrelated_state(
    executor: PlainExecutor, role: str, test: Any, whole: ObservedRun
) -> ObservedRun:
    """Leave out the state that the last call does not bear on."""
    found: dict[str, Fact] = dict(whole.facts)
    slot = whole.steps[-1][0]
    result = found.get(f"${slot}", NONE)
    if role == "constructor" and result[0] == OBJECT:  # or the call is compared with itself
        found[f"${slot}"] = (OBJECT, result[1], ("", result[2][1]))
    earlier_results = {f"${step}" for step, _ in whole.steps if whole.slots[step][0] == RESULT}
    states = [subject for subject in found if subject[0] == "$" and subject not in earlier_results]
    if not states:
        return replace(whole, facts=found)
    before = executor.run(test, short=True).facts
    receiver = ""
    if role in ("method", "setter", "deleter") or (role == "operator" and runs.ERROR not in found):
        receiver = f"${next(parts_of([whole.slots[slot][1]]), '')}"
    after = {subject: found.pop(subject) for subject in states}
    # If a call returns nothing or raises, assert that its receiver is as it was.
    for subject, fact in _selected(after, before, [receiver] if result == NONE else []).items():
        found[subject] = _changed_parts(fact, before.get(subject, NONE))
    return replace(whole, facts=found)


def _changed_parts(fact: Fact, old: Fact) -> Fact:
    """Cut an object down to the parts that differ from `old`, unless it has only a few."""
    form, kind, content = fact
    if form != OBJECT or old[:2] != fact[:2] or content[0]:
        return fact
    parts = dict(content[1])
    plain = [name for name, part in parts.items() if part[0] != observations.UNASSERTABLE]
    if len(parts) > FEW_PARTS:  # a commit leaves a connection as it was before the call
        plain = [name for name in plain if name.endswith(".in_transaction")]
    kept = _selected(parts, dict(old[2][1]), plain)
    return (form, kind, ("", tuple(kept.items())))


def _selected(after: Facts, before: Facts, plausible: list[str]) -> Facts:
    """Return the facts that changed, and those of `plausible` that did not."""
    candidates = [Assertable(x, not holds_for(after[x], before.get(x, NONE))) for x in after]
    chosen = (candidates[index].topic for index in select(candidates, dict.fromkeys(plausible, 1)))
    return {subject: after[subject] for subject in chosen}
