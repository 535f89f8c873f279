"""Find what a test can safely assert, by running it under many circumstances."""

from __future__ import annotations

import random
import sys
import time
from collections.abc import Iterator
from typing import Any

from ..session import Session
from . import facts
from .facts import NONE, OBJECT, Fact, Observation
from .script import RESULT
from .stage import Stage
from .templates import parts_of
from .weaken import agreed, blurred, common
from .world import World, let_sets_turn

#: From 2001 to 2069, in every season, weekday and part of the day. At the first, time stands still.
MOMENTS = [978_307_200.0 + step * 93_307_419.37 for step in range(24)]
#: As far ahead of UTC and behind it as any place, in a notation that needs no database.
ZONES = ("EAST-14", "WEST+11:30DST")
#: Runs of a test that draws random numbers.
DRAWS = 60
#: Processor seconds after which a test gets no further runs of one kind.
PATIENCE = 0.15
#: Processor seconds of a slow test.
SLOW = 0.005
#: An object with no more public parts than this is asserted whole, not only where it changed.
SMALL = 3


def load(session: Session, plan: dict[str, Any], moment: float | None = None) -> None:
    """Import the plain module, at `moment` if one is given."""
    world = World(session.guard, moment)
    session.load(plan, False, let_sets_turn)
    world.settle()
    session.guard.reset()
    session.notes["stage"] = Stage(session, world)


def glance(session: Session, tests: list[Any]) -> list[Observation]:
    """Run each test once."""
    return [session.notes["stage"].run(test) for test in _counted(session, tests)]


def study(session: Session, tests: list[Any], deadline: float) -> list[Observation]:
    """Return what each test shows in every run, and is worth asserting.

    Past the deadline, slow tests get only the runs that they are seen to need.
    """
    stage = session.notes["stage"]
    firsts, slow = [], []
    for test in _counted(session, tests):
        start = time.process_time()
        firsts.append(stage.run(test))
        slow.append(time.process_time() - start > SLOW)
    return [
        settled(stage, session.plan, test, first, not (costly and time.monotonic() > deadline))
        for test, first, costly in zip(_counted(session, tests), firsts, slow)
    ]


def _counted(session: Session, tests: list[Any]) -> Iterator[Any]:
    for index, test in enumerate(tests):
        session.progress[0] = index
        yield test


def settled(
    stage: Stage, plan: dict[str, Any], test: Any, first: Observation, thorough: bool = True
) -> Observation:
    """Cut the `first` observation of a test down to what is steady, and worth asserting.

    Unless `thorough`, only those circumstances are varied that the test is seen to look at.
    """
    if "fault" in first:
        return first
    test = test[: len(first["steps"])]
    drawn = _generators(plan["state"]["seeded"])
    again = stage.run(test)
    seen = set(stage.world.seen)
    if _generators(plan["state"]["seeded"]) != drawn:
        seen.add(facts.CHANCE)
    reason = next((cause for cause in (facts.CHANCE, facts.CLOCK) if cause in seen), facts.HISTORY)
    observation = agreed(first, again, reason)
    for reason, circumstances in _variations(seen, thorough):
        stop = time.process_time() + PATIENCE
        for count, changes in enumerate(circumstances):
            if count < 3 or time.process_time() < stop:
                with stage.world.varied(**changes):
                    observation = agreed(observation, stage.run(test), reason)
    if "fault" in observation or "unsteady" in observation:
        return observation
    observation = _relevant(stage, plan["functions"][test[-1][0]]["role"], test, observation)
    return blurred(observation, facts.MACHINE) if facts.MACHINE in seen else observation


def _generators(seeded: bool) -> list[Any]:
    """Return the state of the shared random generators that no test seeds."""
    states: list[Any] = [] if seeded else [random.getstate()]
    if numpy := sys.modules.get("numpy.random"):
        _, key, *position = numpy.get_state()
        states += [key.tobytes(), position]
    return states


def _variations(seen: set[str], thorough: bool) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    if facts.CHANCE in seen:
        yield facts.CHANCE, [{"extreme": b"\x00"}, {"extreme": b"\xff"}, *[{}] * DRAWS]
    if facts.CLOCK in seen:
        yield facts.CLOCK, [{"moment": moment} for moment in (MOMENTS[-1], *MOMENTS[:-1])]
    if facts.HASHES in seen:
        yield facts.HASHES, [{"turned": True}]
    if thorough:
        yield facts.ZONE, [{"zone": zone} for zone in ZONES]
        yield facts.VARIABLES, [{"bare": True}]


def _relevant(stage: Stage, role: str, test: Any, whole: Observation) -> Observation:
    """Leave out the state that the last call does not bear on."""
    found: dict[str, Fact] = dict(whole["facts"])
    slot = whole["steps"][-1][0]
    result = found.get(f"${slot}", NONE)
    if role == "constructor" and result[0] == OBJECT:  # or the call is compared with itself
        found[f"${slot}"] = (OBJECT, result[1], ("", result[2][1]))
    asides = {f"${step}" for step, _ in whole["steps"] if whole["slots"][step][0] == RESULT}
    states = [subject for subject in found if subject[0] == "$" and subject not in asides]
    if not states:
        return {**whole, "facts": found}
    before = stage.run(test, short=True).get("facts", {})
    receiver = ""
    if role in ("method", "setter", "deleter") or (role == "operator" and facts.ERROR not in found):
        receiver = f"${next(parts_of([whole['slots'][slot][1]]), '')}"
    # A call that returns nothing, or refuses, is seen by what it leaves alone.
    mute = result == NONE
    for subject in states:
        form, kind, content = fact = found.pop(subject)
        old = before.get(subject, NONE)
        changed = common(fact, old, "") != fact
        if form == OBJECT and old[:2] == fact[:2] and not content[0]:
            olds = dict(old[2][1])
            parts = [x for x in content[1] if common(x[1], olds.get(x[0], NONE), "") != x[1]]
            if len(content[1]) <= SMALL:
                parts = [x for x in content[1] if x in parts or x[1][0] != facts.VAGUE]
            fact = (form, kind, ("", tuple(parts)))
        if changed or (mute and subject == receiver):
            found[subject] = fact
    return {**whole, "facts": found}
