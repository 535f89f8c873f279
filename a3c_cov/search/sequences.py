"""Fuzzes sequences of public calls, for a file whose functions pass objects to one another.

An episode aims at one function. Much of a file system or a container is reached only after a long
history of valid calls, which no one function's distances lead to. So this stage keeps the sequences
that showed anything new, anywhere, and grows them. It also makes each operation of a kept
sequence's last call fail in turn.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from random import Random

from a3c_cov.model.backend import Runner
from a3c_cov.model.trace import Batch, Severity
from a3c_cov.model.types import Int, Union
from a3c_cov.model.values import MAX_CALLS, Path, Test, value_at
from a3c_cov.search.actions import StepOutcome
from a3c_cov.search.archive import Entry, Novelty
from a3c_cov.search.budget import RecentGains
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.generation.typical import TypicalGenerator
from a3c_cov.search.rng import choice, randbelow

#: The variants of one sequence that are run together.
_VARIANTS = 12
#: The most sequences that are kept, of those with new goals and of the others.
_MAX_KEPT = 512
#: The episodes have the file to themselves for this many seconds.
_EPISODES_FIRST_S = 0.75
#: The least and the most seconds that growing, or failing, gets for each second of other work.
_MIN_SHARE, _MAX_SHARE = 0.03, 3.0
#: Gains count half after this many seconds of the same work.
_HALF_LIFE_S = 1.5
#: What a goal is worth that had only been covered with an object filled in by hand.
_CLEANED_GAIN = 0.3


class SequenceStage:
    """The sequences of one worker on one file."""

    def __init__(self, campaign: Campaign, runner: Runner, rng: Random) -> None:
        self._campaign, self._runner, self._rng = campaign, runner, rng
        self._generator = TypicalGenerator(rng, campaign.dictionary, campaign.graph)
        self._users = self._generator.users
        self._gainers: list[Entry] = []
        self._others: list[Entry] = []
        #: A sequence, the path of a choice of failures in it, and the one to try at each place.
        self._failures: list[tuple[Entry, Path, int, Int]] = []
        self._episodes, self._growing, self._failing = (RecentGains(_HALF_LIFE_S) for _ in range(3))
        self._covered, self._resumed = len(campaign.archive.covered), time.monotonic()
        self._starts = self._resumed + _EPISODES_FIRST_S

    def follow(self, step: StepOutcome, deadline: Callable[[], float]) -> None:
        """Take in a step. At the end of an episode, work for as long as recent gains merit."""
        if not self._users:
            return
        self._keep(step.runs)
        if step.ended:
            seconds, covered = time.monotonic() - self._resumed, self._campaign.archive.covered
            self._episodes.add(len(covered) - self._covered, seconds)
            if self._resumed > self._starts:
                self._take_share(seconds, deadline)
            self._covered, self._resumed = len(covered), time.monotonic()

    def _take_share(self, seconds: float, deadline: Callable[[], float]) -> None:
        for own, work in (self._growing, self.grow), (self._failing, self.fail):
            share = min(_MAX_SHARE, max(_MIN_SHARE, own.rate / self._episodes.rate))
            own.credit += share * seconds
            while own.credit > 0 and (began := time.monotonic()) < deadline():
                gain, spent = work(), time.monotonic() - began
                if gain is None:
                    own.credit = 0.0
                else:
                    own.add(gain, spent)
                    own.credit -= spent

    def grow(self) -> float:
        """Run variants of a kept sequence, and return the gain."""
        base = self._parent()
        variants = tuple(dict.fromkeys(self._variant(base) for _ in range(_VARIANTS)))
        return self._run(Batch(variants[0], (), variants))[0]

    def fail(self) -> float | None:
        """Make each operation of one kind fail in turn, and return the gain, if any is waiting."""
        if not self._failures and self._others:
            self._failures += self._failures_of(choice(self._rng, self._others))
        if not self._failures:
            return None
        base, path, member, ordinal = self._failures.pop(randbelow(self._rng, len(self._failures)))
        assert ordinal.high is not None
        gain, first = 0.0, 1
        while first <= ordinal.high:
            places = range(first, min(first + 2 + first // 2, ordinal.high + 1))
            more, best = self._run(Batch(base.test, path, [(member, n) for n in places]))
            gain, first = gain + more, places.stop
            if (best.trace.steps, best.trace.covered) == (base.trace.steps, base.trace.covered):
                break  # the call makes fewer operations than that
        return gain

    def _run(self, batch: Batch) -> tuple[float, Entry]:
        campaign, began = self._campaign, time.perf_counter()
        result = self._runner.run_batch(batch)
        entries = {
            index: Entry.of(campaign.module, batch.variant(index), trace)
            for index, trace in result.traces.items()
        }
        best = entries[result.best]
        campaign.usage.charge_sequences(result.executed, time.perf_counter() - began)
        return self._keep([(entry, campaign.record(entry)) for entry in entries.values()]), best

    def _keep(self, runs: Iterable[tuple[Entry, Novelty]]) -> float:
        """Keep the novel runs that a caller could make, and return the gain of them all."""
        gain = 0.0
        for entry, novelty in runs:
            if entry.severity == Severity.FAULT:
                continue
            gain += len(novelty.goals) + _CLEANED_GAIN * len(novelty.cleaned)
            gained = bool(novelty.goals or novelty.cleaned)
            if entry.severity or entry.rank[1] or not (gained or novelty.state):
                continue
            failures = list(self._failures_of(entry))
            is_failing = any(value_at(entry.test, path)[0] == n for _, path, n, _ in failures)
            if gained and not is_failing:
                self._failures += failures
            kept = self._gainers if gained and not is_failing else self._others
            kept.append(entry)
            if len(kept) > _MAX_KEPT:
                del kept[randbelow(self._rng, _MAX_KEPT // 2)]
            self._generator.learn(entry.test)
        return gain

    def _failures_of(self, entry: Entry) -> Iterator[tuple[Entry, Path, int, Int]]:
        last = len(entry.test) - 1
        signature = self._campaign.module.functions[entry.test[last][0]].signature
        for at, part in enumerate(signature.fields if signature else ()):
            for n, member in enumerate(part.type.members if isinstance(part.type, Union) else ()):
                if isinstance(member, Int) and member.ordinal:
                    yield entry, (last, 1, at), n, member

    def _parent(self) -> Test:
        rng = self._rng
        kept = self._gainers if rng.random() < 0.7 else self._others
        if not kept or rng.random() < 0.03:
            return ()
        drawn = (choice(rng, kept), choice(rng, kept), choice(rng, kept[-24:]))
        parent = min(drawn, key=lambda entry: (entry.visits + 1) * (8 + len(entry.test)))
        parent.visits += 1
        return parent.test

    def _variant(self, test: Test) -> Test:
        rng, generator = self._rng, self._generator
        roll, place = rng.random(), 1 + randbelow(rng, len(test))
        if roll < 0.45 or not test:
            for _ in range(choice(rng, (1, 1, 2, 3, 5))):
                test = self._extended(test)
        elif roll < 0.6:
            test = self._extended(test[:place]) + test[place:]
        elif roll < 0.8:
            at = choice(rng, (len(test) - 1, place - 1))
            test = (*test[:at], generator.varied(test[:at], test[at]), *test[at + 1 :])
        elif roll < 0.9:
            test = self._repeated(test, choice(rng, (len(test), place)))
        elif self._gainers:
            other = choice(rng, self._gainers).test
            test += other[randbelow(rng, len(other)) :]
        return test[:MAX_CALLS]

    def _extended(self, test: Test) -> Test:
        """Add a call, most often one that takes an object made late in the test."""
        rng, functions = self._rng, self._campaign.module.functions
        kinds = [kind for index, _ in test for kind in functions[index].yields]
        kinds = [kind for kind in kinds if kind in self._users]
        if not kinds or rng.random() < 0.1:
            kinds = list(self._users)
        kind = kinds[-1] if rng.random() < 0.3 else choice(rng, kinds)
        if len(test) >= MAX_CALLS:
            return test
        users = self._users[kind]
        weights = [self._promise(function) for function in users]
        return self._generator.extended(test, rng.choices(users, weights)[0])

    def _promise(self, function: int) -> float:
        """Weigh a function by the goals that are open in it and in those that it calls."""
        functions, agendas = self._campaign.module.functions, self._campaign.scheduler.agendas
        goals = self._campaign.module.goals
        near = (each for each in (function, *functions[function].callees) if each in agendas)
        return math.sqrt(2 + sum(len(goals[each]) * (1 - agendas[each].coverage) for each in near))

    def _repeated(self, test: Test, end: int) -> Test:
        """Repeat the calls before `end`, as they are or with other arguments, to fill something."""
        rng = self._rng
        stretch, head = test[max(0, end - choice(rng, (1, 1, 2, 3))) : end], test[:end]
        varies = rng.random() < 0.6
        for call in (stretch * choice(rng, (1, 2, 4, 8)))[: MAX_CALLS - len(test)]:
            head += (self._generator.varied(head, call) if varies else call,)
        return head + test[end:]
