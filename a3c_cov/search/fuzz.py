"""Gives the fuzzer inside the child its share of the time, where the back end has one.

An operator takes microseconds to make a value here, and compiled code runs in less. The fuzzer
explores the whole file for as long as its gains merit, and takes over where an episode has stalled.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from a3c_cov.model.backend import InProcessFuzzer
from a3c_cov.model.trace import FuzzRequest, Severity
from a3c_cov.model.types import Bool, Choice, Int, Record, Type
from a3c_cov.model.values import Test
from a3c_cov.search.archive import Entry
from a3c_cov.search.budget import RecentGains
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.dictionary import Literals
from a3c_cov.search.episode import Episode

#: The least and the most seconds of exploring for each second of other work.
_MIN_SHARE, _EARLY_SHARE, _MAX_SHARE = 0.25, 1.5, 4.0
#: Gains count half after this many seconds of the same work.
_HALF_LIFE_S = 0.1
#: An episode's test is fuzzed once its function has been searched for this long without a gain.
_FUZZ_AFTER_S = 0.03
#: From then on, the seconds of fuzzing for each second of other work.
_FUZZ_SHARE = 0.5
#: The same once the whole file has stalled for so long, where a run takes no more than so long.
#: Operators are then little better than chance, and many times slower.
_STALLED_SHARE, _FILE_STALLED_S, _QUICK_RUN_S = 5.0, 0.5, 3e-6
#: The bounds of one request.
_MIN_REQUEST_S, _MAX_REQUEST_S, _MAX_RUNS = 0.003, 0.03, 1 << 16
_HUNT_REQUEST_S, _MIN_EXPLORING_S = 0.005, 0.008
#: With fewer possible variants, fuzzing would only repeat what operators have tried.
_FEWEST_VARIANTS = 4096


@dataclass(slots=True)
class _Account:
    #: The function's work, in microseconds, when it was last looked at.
    work: float = 0.0
    #: The seconds of fuzzing that it has earned.
    credit: float = 0.0
    seconds_per_exec: float = 2e-5


class FuzzStage:
    """The fuzzing of one worker on one file."""

    def __init__(self, campaign: Campaign, runner: InProcessFuzzer, rng: Random) -> None:
        self._campaign, self._runner, self._rng = campaign, runner, rng
        self._accounts: dict[int, _Account] = defaultdict(_Account)
        graph, functions = campaign.graph, campaign.module.functions
        related = {*graph.stateful}.union(*graph.users.values(), *graph.producers.values())
        #: The functions whose calls may bear on one another.
        self._related = tuple(each for each in sorted(related) if not functions[each].private)
        self._goals = sum(len(campaign.module.goals[each]) for each in campaign.functions)
        self._own, self._others = RecentGains(_HALF_LIFE_S), RecentGains(_HALF_LIFE_S)
        self._covered, self._resumed = len(campaign.archive.covered), time.monotonic()

    def explore(self, deadline: Callable[[], float]) -> None:
        """Fuzz the whole file, for longer if that has lately gained more than other work has."""
        campaign, own, literals = self._campaign, self._own, self._campaign.dictionary.shared
        seconds = self._charge(self._others)
        # A function's first episode gains most, and gives the fuzzer a test of it to start from.
        is_early = campaign.usage.untried and self._others.seconds < _HALF_LIFE_S
        most = _EARLY_SHARE if is_early else _MAX_SHARE
        own.credit += seconds * min(most, max(_MIN_SHARE, own.rate / self._others.rate))
        own.credit = min(own.credit, 4 * _MAX_REQUEST_S)
        while (seconds := min(own.credit, deadline() - time.monotonic())) >= _MIN_EXPLORING_S:
            if len(campaign.archive.covered) >= self._goals:
                break
            request = self._request((), min(seconds, _MAX_REQUEST_S), literals)
            executed = self._run(request)
            spent = self._charge(own)
            campaign.usage.charge_sequences(executed, spent)
            own.credit -= max(spent, _MIN_EXPLORING_S)

    def _charge(self, work: RecentGains) -> float:
        """Give `work` the goals and the seconds since the last call, and return the seconds."""
        covered, now = len(self._campaign.archive.covered), time.monotonic()
        work.add(covered - self._covered, seconds := now - self._resumed)
        self._covered, self._resumed = covered, now
        return seconds

    def follow(self, episode: Episode, deadline: float) -> None:
        """Fuzz the test that an episode ended at, if its function is due for that."""
        campaign, function = self._campaign, episode.objective.function
        used, account = campaign.usage.functions[function], self._accounts[function]
        earned = min(used.work - account.work, used.work_since_gain - _FUZZ_AFTER_S * 1e6)
        account.work = used.work
        is_stalled = campaign.usage.seconds_since_gain > _FILE_STALLED_S
        is_quick = account.seconds_per_exec < _QUICK_RUN_S
        share = _STALLED_SHARE if is_stalled and is_quick else _FUZZ_SHARE
        credit = account.credit + share * max(0.0, earned) / 1e6
        account.credit = min(credit, 2 * _MAX_REQUEST_S)
        seconds = min(account.credit, _MAX_REQUEST_S, deadline - time.monotonic())
        if seconds >= _MIN_REQUEST_S:
            began = time.perf_counter()
            self._fuzz(episode, seconds, hunting=False)
            account.credit -= time.perf_counter() - began

    def hunt(self, episode: Episode, deadline: float) -> None:
        """Fuzz the test that an episode of the hunt ended at, unless that met its objective."""
        seconds = min(_HUNT_REQUEST_S, deadline - time.monotonic())
        if seconds >= _MIN_REQUEST_S and not episode.objective.is_met(self._campaign.archive):
            self._fuzz(episode, seconds, hunting=True)

    def _fuzz(self, episode: Episode, seconds: float, hunting: bool) -> None:
        campaign, function, base = self._campaign, episode.objective.function, episode.base
        if base is None or base.severity == Severity.FAULT:
            return
        if all(
            _variety(campaign.module.functions[each].signature) < _FEWEST_VARIANTS
            for each, _ in base.test
        ):
            return
        account, began = self._accounts[function], time.perf_counter()
        request = self._request(base.test, seconds, campaign.dictionary.local(function))
        request.hunting = hunting
        if not base.trace.covered.issuperset(episode.goal_path):
            request.goal_path = episode.goal_path
        executed = self._run(request)
        spent = time.perf_counter() - began
        # One cheap request says little about the next, which may start from a slower test.
        account.seconds_per_exec = max(spent / max(executed, 1), account.seconds_per_exec / 4)
        campaign.usage.charge_fuzzing(function, executed, spent)
        campaign.scheduler.requeue(function)

    def _request(self, base: Test, seconds: float, literals: Literals) -> FuzzRequest:
        numbers, words = tuple(literals.numbers.items), tuple(literals.words.items)
        seed = self._rng.getrandbits(64)
        return FuzzRequest(base, _MAX_RUNS, seconds, seed, numbers, words, self._related)

    def _run(self, request: FuzzRequest) -> int:
        request.hurried = self._campaign.usage.is_hurried and not request.hunting
        executed, runs = self._runner.fuzz(request)
        for test, trace in runs:
            self._campaign.record(Entry.of(self._campaign.module, test, trace))
        return executed


def _variety(kind: Type | None) -> int:
    """Return how many values a type has, or enough."""
    if isinstance(kind, Int) and kind.low is not None and kind.high is not None:
        return kind.high - kind.low + 1
    if isinstance(kind, Choice):
        return len(kind.options)
    if isinstance(kind, Record):
        return math.prod(_variety(part.type) for part in kind.fields)
    return 2 if isinstance(kind, Bool) else _FEWEST_VARIANTS
