"""How a run's time and executions are divided between its files and between their stages.

No other stage of a run decides how long anything may take. Each asks its `Budget` for a deadline,
which is a `time.monotonic()` value.
"""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

#: A run may overrun `--time` by 20% + 5 s. Half of that is for work that a result cannot do
#: without. A worker that is still busy near the end of it is abandoned.
_OVERRUN_FRACTION, _OVERRUN_S = 0.1, 2.5
_ABANDON_FRACTION, _ABANDON_S = 0.07, 1.5
#: Optional work leaves so many seconds of that half unused.
_RESERVE_S = 1.85
#: Start-up and writing can take up all of a short budget. A search may then overrun it to have
#: so many seconds, if its last gain is no longer ago than the second figure.
_SHORT_SEARCH_S, _SHORT_WAIT_S = 2.0, 0.7
#: While its gains are steep, it may use so many seconds of the reserve too.
_STEEP_RESERVE_S = 0.35
#: In a file that is so slow to load and write that this leaves less than the first figure, a search
#: with steep gains overruns further. It has the second, or the first once little is left to cover.
_HOPELESS_S, _STEEP_SEARCH_S = 0.6, 1.1
#: Writing that would end so much later than that leaves out the tests that add no branch.
_BEHIND_S = 0.4
#: The most seconds of a short budget.
_SHORT_BUDGET_S = 5.0
#: A file is not started this close to the limit.
_MIN_FILE_S = 1.5
#: How many times its share a file may take while its coverage grows.
_MAX_STRETCH = 2.0
#: The fraction of a file's time kept for building its suite: as a rule, and while coverage grows.
_SUITE_FRACTION, _MIN_SUITE_FRACTION = 0.16, 0.05
#: That fraction where the search has stalled close to full coverage, and mutants can use the time.
_MUTANT_FRACTION = 0.45
#: What is kept at most for taking the unused inputs out of many tests, however slow writing is.
_STRIPPING_FRACTION = 0.12
#: The most that building a suite may take while other files are waiting.
_MAX_SUITE_FRACTION = 0.22
#: A large suite's extra time never makes building and writing it take more than this.
_AFTER_SEARCH_FRACTION = 0.33
#: The most that running reproducers may take while other files are waiting.
_REPRODUCER_FRACTION = 0.2
#: A search gets at least this, however slow loading and writing are.
_MIN_SEARCH_FRACTION, _MIN_SEARCH_S = 0.25, 0.3
#: The same for building the suite.
_MIN_SUITE_S = 0.1
#: A comparison gets at least this, since one that is not made fails a gate.
_MIN_COMPARISON_S = 2.0
#: Proofs may take this long after any search. A file with a smaller share of a run gets none.
_MIN_PROOF_S = 1.0
#: What starting the prover takes. It is left alone unless writing leaves that much.
_PROVER_START_S = 0.6
#: With no budget, a search that has gone on this long ends at a pause of so many seconds in its
#: gains. Building the suite then gets this long, or half of what the file has had so far.
_OPEN_SEARCH_S, _OPEN_WAIT_S, _OPEN_SUITE_S = 75.0, 4.0, 30.0
#: The search asks for its deadline after each batch. It is recomputed only this often.
_REFRESH_S = 0.05
#: How long each optional step may keep the user waiting after Ctrl-C.
_AFTER_STOP_S = 1.0

Deadline = Callable[[], float]


@dataclass(frozen=True)
class TimeShare:
    """An allowance in seconds from the start of the work. It can be sent to another machine."""

    planned: float = math.inf
    #: What the work may take while coverage grows. It exceeds `planned` if other files wait.
    most: float = math.inf
    #: The hard limit of the whole run, overrun included.
    limit: float = math.inf
    #: The `time.time()` at which the run began.
    run_began: float = field(default_factory=time.time, compare=False)


class Budget:
    """What a run, or one file of it, may spend from now on. With no arguments it is unlimited."""

    def __init__(
        self,
        share: TimeShare | None = None,
        executions: int | None = None,
        stopped: Callable[[], bool] = lambda: False,
    ) -> None:
        self._share = share = share or TimeShare()
        self._stopped = stopped
        self._began = time.monotonic()
        #: The limit for each function.
        self.executions = executions
        #: The deadline for work that a result cannot do without.
        self.limit = self._began + share.limit
        #: The `time.monotonic()` at which the run began.
        self.run_began = self._began - (time.time() - share.run_began)

    @classmethod
    def for_run(
        cls,
        seconds: float | None,
        executions: int | None = None,
        stopped: Callable[[], bool] = lambda: False,
    ) -> "Budget":
        """Return the budget for `--time` and `--executions`."""
        seconds = math.inf if seconds is None else seconds
        limit = seconds * (1 + _OVERRUN_FRACTION) + _OVERRUN_S
        return cls(TimeShare(seconds, seconds, limit), executions, stopped)

    @property
    def timed(self) -> bool:
        """Whether there is a time limit."""
        return self._share.planned < math.inf

    @property
    def is_short(self) -> bool:
        """Whether there is so little time that one slow run can cost much of the coverage."""
        return self._share.planned <= _SHORT_BUDGET_S

    def elapsed(self) -> float:
        """Return the seconds spent so far."""
        return time.monotonic() - self._began

    def left(self) -> float:
        """Return the planned seconds that remain."""
        return max(0.0, self._share.planned - self.elapsed())

    def slack(self) -> float:
        """Return the seconds until the hard limit."""
        return self.limit - time.monotonic()

    # Dividing a run between its files.

    def can_start_a_file(self) -> bool:
        """Say whether enough time is left to load and write one more file."""
        return self.slack() >= _MIN_FILE_S

    def share_out(self, seconds: float, stretch: float = _MAX_STRETCH) -> TimeShare:
        """Return a file's share that starts now, cut to the time that is left."""
        left = self.left()
        planned, most = min(seconds, left), min(stretch * seconds, left)
        return TimeShare(planned, most, self.slack(), self._share.run_began)

    def is_overdue(self) -> bool:
        """Say whether workers that are still busy must be abandoned."""
        return -self.slack() > _ABANDON_FRACTION * self._share.planned + _ABANDON_S

    def report_deadline(self) -> float:
        """Return the deadline for optional work that follows the last file."""
        return min(self.limit, time.monotonic() + _AFTER_STOP_S if self._stopped() else math.inf)

    # Dividing a file's share between its stages. `write_s` is the estimated time for writing.

    def part(self, fraction: float) -> "Budget":
        """Return a budget that starts now, with a fraction of the time that this one has left."""
        left = (self._share.most - self.elapsed(), self.slack())
        most, limit = (max(0.0, seconds) * fraction for seconds in left)
        share = TimeShare(self.left() * fraction, most, limit, self._share.run_began)
        return Budget(share, self.executions, self._stopped)

    def comparison_deadline(self) -> Deadline:
        """Return the deadline for comparing with an earlier revision, which is the last stage."""
        ends = max(self._began + self._share.planned, time.monotonic() + _MIN_COMPARISON_S)
        return lambda: 0.0 if self._stopped() else min(ends, self.limit)

    def existing_tests_deadline(self) -> float:
        """Return the deadline for running the user's own tests."""
        return time.monotonic() + self.slack() / 2

    def search_deadline(
        self,
        poll: Callable[[], tuple[float, float]],
        may_yield: Callable[[], bool] = lambda: False,
        is_steep: Callable[[], bool] = lambda: False,
    ) -> Deadline:
        """Return the moving deadline of a search that starts with the first call of it.

        `poll` returns `write_s` and the seconds since coverage last grew. `may_yield` says whether
        mutants would use the time better than a stalled search, and `is_steep` whether coverage is
        growing fast. Threads may share the deadline.
        """
        lock, began, refreshed, ends = threading.Lock(), math.inf, -math.inf, -math.inf

        def deadline() -> float:
            nonlocal began, refreshed, ends
            with lock:
                if (now := time.monotonic()) > min(ends, refreshed + _REFRESH_S):
                    began, refreshed = min(began, now), now
                    write_s, stalled_s = poll()
                    ends = self._search_ends(began, now - stalled_s, write_s, may_yield())
                    if now > ends - _REFRESH_S and is_steep():
                        latest = self._steep_search_ends(began, write_s, may_yield())
                        ends = max(ends, min(latest, now + 2 * _REFRESH_S))
                return ends

        return deadline

    def first_test_deadline(self, write_s: float) -> float:
        """Return how long a search that has found no test yet may go on in any case."""
        if self._stopped() or self._others_wait or not self.timed:
            return 0.0
        return min(self.limit - write_s, time.monotonic() + _SHORT_SEARCH_S)

    def checks_deadline(self) -> float:
        """Return the deadline for the tests that a source supplies, which follow the search."""
        seconds = self._share.planned * _MIN_SUITE_FRACTION
        return min(self.report_deadline(), time.monotonic() + seconds)

    def suite_deadline(self, write_s: float) -> Deadline:
        """Return the deadline for building a suite, starting now. Ctrl-C brings it forward."""
        now, planned = time.monotonic(), self._share.planned
        ends = self._began + planned - write_s
        if self._others_wait:
            ends = min(ends, now + planned * _MAX_SUITE_FRACTION)
        ends = max(ends, now + self._least_suite_seconds(write_s))
        ends = min(ends, max(self.limit - write_s, now + _MIN_SUITE_S))
        if self._is_open_ended:
            ends = now + max(_OPEN_SUITE_S, self.elapsed() / 2)

        def deadline() -> float:
            nonlocal ends
            if self._stopped():
                ends = min(ends, time.monotonic() + _AFTER_STOP_S)
            return ends

        return deadline

    def proof_deadline(self, write_s: float) -> Deadline:
        """Return the deadline for the proofs that follow a search, starting now."""
        now, planned = time.monotonic(), self._share.planned
        ends = self._began + planned
        if self._others_wait:
            ends = min(ends, now + planned * _MAX_SUITE_FRACTION)
        ends = min(max(ends, now + _MIN_PROOF_S), self.limit)
        spare = self._began + self._share.most * (1 + _OVERRUN_FRACTION) - write_s - now
        is_too_short = spare < _PROVER_START_S or (self._others_wait and planned < _MIN_PROOF_S)
        return lambda: 0.0 if is_too_short or self._stopped() else ends

    def write_deadline(self, write_s: float) -> float:
        """Return when writing must give up its optional checks."""
        now = time.monotonic()
        ends = max(now + write_s, min(now + 2 * write_s, self._optional_limit))
        if not self._stopped():
            ends = max(ends, self._began + self._share.most)
        return min(ends, self.limit)

    def reproducer_deadline(self) -> float:
        """Return when reproducers are no longer run."""
        seconds = self._share.planned * _REPRODUCER_FRACTION if self._others_wait else math.inf
        ends = min(self.report_deadline(), self._optional_limit)
        return min(ends, time.monotonic() + max(seconds, _MIN_FILE_S))

    def is_behind(self, write_s: float) -> bool:
        """Say whether writing will end well past the time for optional work, even if begun now."""
        return time.monotonic() + write_s > self._optional_limit + _BEHIND_S

    def can_write_again(self, write_s: float) -> bool:
        """Say whether there is time for a second attempt at writing."""
        return not self._stopped() and time.monotonic() + write_s < self._optional_limit

    @property
    def _optional_limit(self) -> float:
        """The deadline for work that a result can do without."""
        return min(self.limit, max(self.limit - _RESERVE_S, self._began + self._share.most))

    def _least_suite_seconds(self, write_s: float) -> float:
        """Unshrunk tests are so hard to read that a late start still gets a moment."""
        return max(
            self._share.planned * _MIN_SUITE_FRACTION, min(1.0, write_s / 6, write_s**2 / 20)
        )

    @property
    def _is_open_ended(self) -> bool:
        return not self.timed and self.executions is None

    @property
    def _others_wait(self) -> bool:
        return self._share.most > self._share.planned

    def _steep_search_ends(self, began: float, write_s: float, may_yield: bool) -> float:
        if self._stopped() or self._others_wait or not self.timed:
            return 0.0
        ends = (
            self._optional_limit + _STEEP_RESERVE_S - write_s - self._least_suite_seconds(write_s)
        )
        if ends < began + _HOPELESS_S:
            wanted = began + (_HOPELESS_S if may_yield else _STEEP_SEARCH_S)
            ends = max(self.limit - write_s, min(wanted, self.limit + _RESERVE_S - write_s))
        return min(ends, began + _STEEP_SEARCH_S)

    def _search_ends(
        self, began: float, last_gain: float, write_s: float, may_yield: bool
    ) -> float:
        if self._stopped():
            return self._began
        if self._is_open_ended:  # the longer it has run, the shorter the wait for a gain
            searched = max(last_gain - began, _OPEN_SEARCH_S)
            return max(began + _OPEN_SEARCH_S, last_gain + _OPEN_WAIT_S * _OPEN_SEARCH_S / searched)
        if not self.timed:
            return math.inf
        planned = self._share.planned
        # The time that a suite needs grows with its size, and not with the budget.
        scale = min(planned, 10 + 30 * write_s)
        ends = self._began + planned - write_s - _SUITE_FRACTION * scale
        stalled = last_gain + max(planned / 3, last_gain - began)
        if self._others_wait:
            ends = min(ends, stalled)
        elif may_yield:
            for_mutants = min(_MUTANT_FRACTION * planned, scale)
            ends = min(ends, max(stalled, self._began + planned - write_s - for_mutants))
        # A search that still gains coverage ends late, unless it has many tests to shrink.
        wanted = min(
            _SUITE_FRACTION * scale, write_s - 1, _AFTER_SEARCH_FRACTION * planned - write_s
        )
        stripping = min(_STRIPPING_FRACTION * scale, (write_s - 2) / 3)
        least = max(_MIN_SUITE_FRACTION * scale, wanted, stripping)
        latest = self._began + self._share.most - write_s - least
        ends = max(ends, min(last_gain + planned * _SUITE_FRACTION, latest))
        if not self._others_wait:
            latest = self._optional_limit - write_s - self._least_suite_seconds(write_s)
            ends = max(ends, min(began + _SHORT_SEARCH_S, last_gain + _SHORT_WAIT_S, latest))
        earliest = min(began + planned * _MIN_SEARCH_FRACTION, self.limit - write_s)
        return max(ends, earliest, began + _MIN_SEARCH_S)
