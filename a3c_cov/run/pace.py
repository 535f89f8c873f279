"""How the time of one file is divided between searching, polishing and writing."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

#: Parts of a file's time that are kept for polishing: as a rule, and while coverage still grows.
_POLISH, _LEAST_POLISH = 0.16, 0.06
#: A search gets at least this part of the time, and these seconds, however slow the rest is.
_LEAST_SEARCH, _LEAST_SEARCH_SECONDS = 0.25, 0.15
#: Seconds for polishing after Ctrl-C.
_HURRY = 1.0


@dataclass(frozen=True)
class Slot:
    """A file's part of the time, in seconds from when work on it begins."""

    #: What is planned for it.
    share: float = math.inf
    #: What it may take while its coverage grows. This is more if other files are waiting.
    most: float = math.inf
    #: When the whole run must have ended, which is later than it should.
    limit: float = math.inf


class Pace:
    """The deadlines of one file, as `time.monotonic()` values. They move as the work goes on."""

    def __init__(self, slot: Slot, stopped: Callable[[], bool]) -> None:
        self.began = time.monotonic()
        self.limit = self.began + slot.limit
        self._slot = slot
        self._stopped = stopped
        self._stopped_at = math.inf
        self._search_began = self._polish_began = math.inf

    @property
    def timed(self) -> bool:
        """Whether the run has a time budget."""
        return self._slot.share < math.inf

    def search_ends(self, write_seconds: float, stalled_for: float) -> float:
        """Return when to stop searching, given how long ago coverage last grew."""
        now, slot = time.monotonic(), self._slot
        self._search_began = min(self._search_began, now)
        if self._stopped():
            return self.began
        if not self.timed:
            return math.inf
        last_gain = now - stalled_for
        ends = self.began + slot.share * (1 - _POLISH) - write_seconds
        if slot.most > slot.share:  # another file may make better use of the time
            ends = min(ends, last_gain + max(slot.share / 3, last_gain - self._search_began))
        latest = self.began + slot.most - slot.share * _LEAST_POLISH - write_seconds
        ends = max(ends, min(last_gain + slot.share * _POLISH, latest))
        least = self._search_began + max(slot.share * _LEAST_SEARCH, _LEAST_SEARCH_SECONDS)
        return max(ends, min(least, self.limit - write_seconds))

    def polish_ends(self, write_seconds: float) -> float:
        """Return when to stop shrinking and mutating."""
        now, slot = time.monotonic(), self._slot
        self._polish_began = min(self._polish_began, now)
        if self._stopped():
            self._stopped_at = min(self._stopped_at, now)
        # Unshrunk tests are so much worse to read that a late start still gets a moment.
        least = self._polish_began + max(slot.share * _LEAST_POLISH, write_seconds / 2)
        ends = max(self.began + slot.share - write_seconds, least)
        return min(ends, self.limit - write_seconds, self._stopped_at + _HURRY)

    def has_room_for(self, seconds: float) -> bool:
        """Say whether work that would gain coverage may take so long yet."""
        return not self._stopped() and time.monotonic() + seconds < self.limit

    def write_ends(self, write_seconds: float) -> float:
        """Return when writing should give up its optional checks."""
        ends = time.monotonic() + 2 * write_seconds
        if not self._stopped():
            ends = max(ends, self.began + self._slot.most)
        return min(ends, self.limit)
