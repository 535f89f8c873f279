"""Repairs a test from the exception that ended it.

Branch distances say nothing of the code behind a statement that fails. So the inputs that flow into
that statement are changed, one at a time, for as long as the run gets further.
"""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeGuard

from a3c_cov.model.backend import Runner
from a3c_cov.model.trace import Failure, Severity, Trace
from a3c_cov.model.types import Record, Seq, Type, Union, Value
from a3c_cov.model.values import Test, replaced, tested_function
from a3c_cov.search.archive import Entry, Novelty
from a3c_cov.search.blocking_branch import BlockingBranch
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.operators.context import SearchState
from a3c_cov.search.operators.general import embedded
from a3c_cov.search.operators.mutator import InputMutator
from a3c_cov.search.operators.table import OPERATORS_FOR, Operator
from a3c_cov.search.rng import choice
from a3c_cov.search.slots import InputNode, slot_kind
from a3c_cov.search.suspects import Suspect, SuspectFinder, left_out

#: Tests in one batch, batches for one exception, and exceptions that one repair gets past.
_BATCH, _MAX_BATCHES, _MAX_FAILURES = 5, 5, 24
#: Repairs that gain nothing may take this share of a function's executions, once it has had some.
_SHARE, _AFTER_EXECS = 0.3, 30
#: In a hurry, episodes gain faster. Repairs then wait for a pause this long, and get fewer batches.
_AFTER_GAIN_S, _HURRIED_BATCHES = 0.04, 2
#: After this many failed repairs of one exception, the function's fallbacks are tried too.
_UNLOCK_AFTER = 2
_OPERATORS = (
    *(Operator.SWITCH, Operator.SWITCH, Operator.FRESH, Operator.FRESH, Operator.CONSTANT),
    *(Operator.CONSTANT, Operator.HAVOC, Operator.HAVOC, Operator.INSERT, Operator.PATTERN),
)


@dataclass(slots=True)
class _History:
    """What is known of one exception at one place."""

    sightings: int = 0
    #: Repairs that gained nothing.
    fruitless: int = 0
    #: The value that got past it last, by the name and type of its node.
    fixes: dict[tuple[str, Type], Value] = field(default_factory=dict)


class RepairStage:
    """The repairs of one worker on one file."""

    def __init__(
        self,
        campaign: Campaign,
        mutator: InputMutator,
        runner: Runner,
        deadline: Callable[[], float],
    ) -> None:
        self._campaign, self._mutator, self._runner = campaign, mutator, runner
        self._rng, self._deadline = mutator.rng, deadline
        self._finder = SuspectFinder(campaign.module)
        self._histories: dict[tuple[object, ...], _History] = defaultdict(_History)
        self._wasted: Counter[int] = Counter()
        #: By function: the latest test that failed at each place.
        self._waiting: dict[int, dict[tuple[object, ...], Entry]] = defaultdict(dict)
        self._gained = False

    def note(self, function: int, runs: Sequence[tuple[Entry, Novelty]]) -> None:
        """Take the runs of a step. An exception whose repairs gain nothing is due ever less."""
        for entry, novelty in runs:
            if (failure := entry.trace.failure) and failure.accidental:
                history = self._histories[key := _place(entry, failure)]
                history.sightings += 1
                if novelty.goals or history.sightings >= 3**history.fruitless:
                    self._waiting[function][key] = entry

    def follow(self, function: int) -> None:
        """Repair the tests that are due, as far as the function's share allows."""
        campaign, waiting = self._campaign, self._waiting[function]
        used = campaign.usage.functions[function]
        if campaign.usage.is_hurried and campaign.usage.seconds_since_gain < _AFTER_GAIN_S:
            return
        while waiting and self._wasted[function] <= _SHARE * (used.executions - _AFTER_EXECS):
            if campaign.is_complete(function) or not self._has_room(function):
                return
            key = min(waiting, key=lambda x: (self._histories[x].fruitless, -_reach(waiting[x])))
            history, before, self._gained = self._histories[key], used.executions, False
            self._repair(function, waiting.pop(key))
            history.sightings = 0
            if not self._gained:
                history.fruitless += 1
                self._wasted[function] += max(_BATCH, used.executions - before)
            campaign.scheduler.requeue(function)

    def _has_room(self, function: int) -> bool:
        return self._campaign.usage.left(function) > 0 and time.monotonic() < self._deadline()

    def _repair(self, function: int, entry: Entry) -> None:
        for _ in range(_MAX_FAILURES):
            if not ((failure := entry.trace.failure) and failure.accidental):
                return
            history = self._histories[_place(entry, failure)]
            if (further := self._get_past(function, entry, failure, history)) is None:
                if history.fruitless + 1 >= _UNLOCK_AFTER:
                    self._campaign.unlock(function)
                return
            entry = further

    def _get_past(
        self, function: int, entry: Entry, failure: Failure, history: _History
    ) -> Entry | None:
        """Return a variant that takes the same last branch, and gets further."""
        campaign = self._campaign
        variants = self._variants(entry.test, failure, history)
        for _ in range(_HURRIED_BATCHES if campaign.usage.is_hurried else _MAX_BATCHES):
            if not self._has_room(function) or not (batch := list(islice(variants, _BATCH))):
                break
            batch = batch[: campaign.usage.reserve(function, len(batch))]
            began = time.perf_counter()
            traces = self._runner.trace([test for test, _, _ in batch])
            steps = sum(trace.steps for trace in traces)
            campaign.usage.charge(function, len(batch), steps, time.perf_counter() - began)
            progress = [_progress(trace, entry.trace) for trace in traces]
            best = max(range(len(batch)), key=progress.__getitem__, default=0)
            further = None
            for index, ((test, node, value), trace) in enumerate(zip(batch, traces, strict=True)):
                run = Entry.of(campaign.module, test, trace)
                if index == best and progress[best]:
                    further = run
                    if node:
                        history.fixes[node.name, node.type] = value
                        campaign.dictionary.note_repair(node.type, node.value, value)
                if run is further or campaign.archive.preview(run):
                    novelty = campaign.record(run)
                    self._gained |= bool(novelty.goals or novelty.cleaned)
            if further:
                return further
        return None

    def _variants(
        self, test: Test, failure: Failure, history: _History
    ) -> Iterator[tuple[Test, InputNode | None, Value]]:
        """Yield changed tests, each with the node that was changed and its new value."""
        is_locked, members = self._campaign.dictionary.is_locked, []
        for suspect in self._finder.find(test, failure):
            members += [] if suspect.route and is_locked(_member(suspect)) else [suspect]
        seen = {test}
        for node in (suspect.node for suspect in members):
            value = history.fixes.get((node.name, node.type), node.value)
            if (variant := replaced(test, node.path, value)) not in seen:
                seen.add(variant)
                yield variant, node, value
        state = SearchState(tested_function(test), test, [], BlockingBranch())
        for turn in range(4 * _BATCH * _MAX_BATCHES):
            if not members or turn % 8 == 7:
                variant, changed, value = self._with_other_objects(test), None, None
            else:
                place = turn if turn < 3 else int(self._rng.expovariate(1 / (2 + turn / 4)))
                suspect = members[place % len(members)]
                changed, value = suspect.node, self._new_value(state, suspect, failure.missing)
                variant = replaced(test, changed.path, value)
            if variant not in seen:
                seen.add(variant)
                yield variant, changed, value

    def _with_other_objects(self, test: Test) -> Test:
        """Keep the last call, and draw anew those that make its objects."""
        fresh = self._mutator.generator.test(tested_function(test))
        return (*fresh[:-1], test[-1]) if len(test) > 1 and self._rng.random() < 0.8 else fresh

    def _new_value(self, state: SearchState, suspect: Suspect, missing: str) -> Value:
        node, rng = suspect.node, self._rng
        context = self._mutator.context(state, node)
        if suspect.route:
            return self._supplying(node.type, suspect.route)
        if left_out(node.type) and not node.value[0]:
            return next(self._mutator.values(state, node, Operator.SWITCH), node.value)
        nested = [node]
        while isinstance(nested[-1].type, Union):
            nested.append(_inner(nested[-1]))
        last = nested[-1]
        if missing and _is_mapping(last.type) and rng.random() < 0.7:
            pairs = embedded(context, last.type.item, missing)
            node, value = last, (*last.value, *islice(pairs, 1))[: last.type.max_len]
        else:
            node = node if rng.random() < 0.6 else choice(rng, nested)
            fitting = [x for x in _OPERATORS if x in OPERATORS_FOR[node.kind]]
            value = next(self._mutator.values(state, node, choice(rng, fitting)), node.value)
        return replaced(suspect.node.value, node.path[len(suspect.node.path) :], value)

    def _supplying(self, kind: Type, route: tuple[int, ...]) -> Value:
        """Return a value that has the field at the end of `route`, and no needless fallback."""
        generator = self._mutator.generator
        if isinstance(kind, Union) and (route or left_out(kind)):
            index = route[0] if route else len(kind.members) - 1
            return index, self._supplying(kind.members[index], route[1:])
        if not (route and isinstance(kind, Record)):
            return generator.value(kind)
        return tuple(
            self._supplying(part.type, route[1:])
            if index == route[0]
            else (0, 0)
            if kind.fallback and left_out(part.type)
            else generator.value(part.type)
            for index, part in enumerate(kind.fields)
        )


def _place(entry: Entry, failure: Failure) -> tuple[object, ...]:
    return tested_function(entry.test), failure.lines, failure.depth[-1:], failure.missing[:8]


def _reach(entry: Entry) -> int:
    return len(entry.trace.covered)


def _member(suspect: Suspect) -> Type:
    assert isinstance(suspect.node.type, Union)
    return suspect.node.type.members[suspect.route[0]]


def _inner(node: InputNode) -> InputNode:
    assert isinstance(node.type, Union)
    member = node.type.members[node.value[0]]
    return InputNode((*node.path, 1), member, node.value[1], slot_kind(member), name=node.name)


def _is_mapping(kind: Type) -> TypeGuard[Seq]:
    return isinstance(kind, Seq) and isinstance(kind.item, Record) and len(kind.item.fields) == 2


def _progress(trace: Trace, before: Trace) -> tuple[float, ...]:
    """Return how far a run got on the way of one that failed, or `()` if it got no further."""
    old, new = before.failure, trace.failure
    assert old is not None
    if old.last_goal is not None and old.last_goal not in trace.covered:
        return ()
    if new is None:
        return () if trace.status.severity == Severity.FAULT else (len(trace.covered), math.inf)
    reach = (len(trace.covered), *new.depth)
    if (new.depth, new.last_goal) == (old.depth, old.last_goal):  # perhaps in a later round
        return reach if new.missing != old.missing and trace.steps > before.steps else ()
    return reach if reach > (len(before.covered), *old.depth) else ()
