"""A child for each of the files that one thread has lately worked on."""

from collections import OrderedDict

from a3c_cov.core.language import Runner, Subject

MAX_RUNNERS = 12


class Runners:
    """Starts runners as they are asked for, and ends the one that has waited longest."""

    def __init__(self) -> None:
        self._runners: OrderedDict[Subject, Runner] = OrderedDict()

    def of(self, subject: Subject) -> Runner:
        """Return the file's runner. It is good until the next call."""
        if subject not in self._runners:
            if len(self._runners) == MAX_RUNNERS:
                self._runners.popitem(last=False)[1].close()
            self._runners[subject] = subject.start()
        self._runners.move_to_end(subject)
        return self._runners[subject]

    def close(self) -> None:
        """End them all."""
        while self._runners:
            self._runners.popitem()[1].close()
