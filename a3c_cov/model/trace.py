"""What is sent to a child to run, and what comes back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from .mcdc import Vector
from .program import Goal
from .types import Operand, Value
from .values import Path, Test, replaced


class Severity(IntEnum):
    """How fit a run is to become a test, from best to worst."""

    CLEAN = 0
    SUSPECT = 1  #: kept only where no clean test covers the same
    FAULT = 2  #: never written as a test


class Status(IntEnum):
    """How a run ended, from best to worst."""

    RETURNED = 0
    EXPECTED_EXCEPTION = 1  #: the code rejected its input on purpose
    UNEXPECTED_EXCEPTION = 2  #: any other exception
    TOLERATED_UB = 3  #: it returned, but tripped an arithmetic check that may be waived
    UNDEFINED = 4
    BLOCKED = 5
    EXIT = 6
    HANG = 7
    CRASH = 8

    @property
    def severity(self) -> Severity:
        """How fit a run that ended so is to become a test."""
        return _SEVERITIES[self]


_SEVERITIES = {
    **dict.fromkeys(Status, Severity.FAULT),
    **dict.fromkeys((Status.RETURNED, Status.EXPECTED_EXCEPTION), Severity.CLEAN),
    **dict.fromkeys((Status.UNEXPECTED_EXCEPTION, Status.TOLERATED_UB), Severity.SUSPECT),
}

#: The word for each way to go wrong, as the reports have it.
KINDS = {
    Status.CRASH: "crash",
    Status.HANG: "hang",
    Status.UNDEFINED: "undefined",
    Status.TOLERATED_UB: "undefined",
    Status.EXIT: "exit",
    Status.BLOCKED: "blocked",
    Status.UNEXPECTED_EXCEPTION: "exception",
}

#: `(distance, left, right)` at a site's closest evaluation. The distance is above 0, and finite.
#: It is the gap for numbers, an edit-like measure for strings, and 1 where nothing is known. A
#: `strcmp` that is compared with 0 reports the two strings.
Comparison = tuple[float, Operand, Operand]


class Hint(NamedTuple):
    """Something that a run showed about the inputs that the code wants.

    | kind | value |
    |---|---|
    | `pattern` | `(pattern, flags)` of a regular expression that was applied |
    | `sample` | a whole string that is likely to be accepted: a result, a date in a format |
    | `word` | a number, or a piece of a string: a separator, a missing key, a compared token |
    """

    kind: str
    value: Operand


class Failure(NamedTuple):
    """Where an exception ended a run."""

    #: How far each active call had got, from the outermost. On one path, greater is further.
    depth: tuple[int, ...]
    #: The last goal that the run took.
    last_goal: Goal | None = None
    #: The file under test did not choose to end there. Only then are the other fields set.
    accidental: bool = False
    #: Its lines in the traceback, from the innermost.
    lines: tuple[int, ...] = ()
    #: The attribute or key that was not there.
    missing: str = ""
    #: The names in the statements that were running in the project's other files.
    names: tuple[str, ...] = ()


@dataclass
class Trace:
    """One run of one test."""

    status: Status = Status.RETURNED
    #: How many of the test's calls were started. An exception or a fault ends the test.
    calls: int = 1
    covered: frozenset[Goal] = frozenset()
    #: The goals that were not taken although their site was reached.
    comparisons: dict[Goal, Comparison] = field(default_factory=dict)
    #: Completed evaluations of decisions with two or more conditions.
    vectors: frozenset[Vector] = frozenset()
    #: The run showed something unseen that is not a goal: a loop count, a parser's state.
    fresh_state: bool = False
    #: Probes passed: a measure of work that does not depend on the clock.
    steps: int = 0
    hints: tuple[Hint, ...] = ()
    #: Unless it returned: what went wrong, for the user.
    detail: str = ""
    #: Unless it returned: `what@where`, alike for every input that goes wrong in the same way.
    #: `where` is a line of the file, another file's `path:line`, or a function's name.
    #: A fault with no cause is the generator's own doing (a failed precondition), not a finding.
    cause: str = ""
    #: An object that has a constructor was filled in or changed by hand.
    bypasses_constructor: bool = False
    #: From 0 to 1. Below 1, the back end doubts that callers can give this input, or would mind.
    confidence: float = 1.0
    #: The kind of finding, such as "leak", that a run is although its `status` does not say so.
    #: It then has a detail and a cause.
    flaw: str = ""
    #: Only where the request was `hunting`: the goal of each hazard that was reached, at a distance
    #: of 0 if it went wrong. A run whose faults would not be findings has none.
    hazards: dict[Goal, Comparison] = field(default_factory=dict)
    failure: Failure | None = None

    def comparison(self, goal: Goal) -> Comparison | None:
        """Return the closest evaluation of a hazard, or of a goal that was not taken."""
        return self.comparisons.get(goal) or self.hazards.get(goal)

    @property
    def kind(self) -> str:
        """The word for the way in which it went wrong, if it did."""
        return self.flaw or KINDS.get(self.status, "")


@dataclass
class Batch:
    """Variants of one test, which differ in the node at `path`. They run in order."""

    base: Test
    path: Path
    values: Sequence[Value]
    #: Goals to take in order. The best variant is the one that covers the longest prefix of them,
    #: then has the least distance to the next (infinite if its site was not reached), then the
    #: best severity, then comes first.
    goal_path: tuple[Goal, ...] = ()
    #: Measure hazards. A run is then also novel if it is the first or the nearest at one.
    hunting: bool = False
    #: Time is short and coverage is growing, so little of it may go on runs that seem to hang.
    hurried: bool = False

    def variant(self, index: int) -> Test:
        """Return the test that runs for `values[index]`."""
        test: Test = replaced(self.base, self.path, self.values[index])
        return test


@dataclass
class BatchResult:
    """The runs of a batch that are worth a look.

    A child remembers what it has reported, and reports a run only if it is the batch's best or is
    novel: it has a goal or vector not yet seen at so low a severity, a new hint or a new cause, or
    it is no fault and has a fresh state or a smaller distance to a goal not yet covered.
    """

    #: Variants run, at least 1. A batch stops once a clean run has covered its whole goal path,
    #: and may stop after a hang, a crash or much work.
    executed: int
    #: By the variant's index, in ascending order. `best` is always among them.
    traces: dict[int, Trace]
    best: int
    #: Probes passed by all of the runs, with a nominal amount for each hang or restart.
    steps: int = 0


@dataclass
class FuzzRequest:
    """Variants that the child makes itself, by random changes that keep each node within its type.

    It starts from `base`, and goes on from the runs that do best on `goal_path`. With no `base`,
    it starts from the novel runs of all earlier batches and requests.
    """

    base: Test
    #: The most runs and seconds. It also stops early as a batch does.
    count: int
    seconds: float
    seed: int
    #: Literals to put in. Words are Latin-1.
    numbers: tuple[int | float, ...] = ()
    words: tuple[str, ...] = ()
    #: Those whose calls may be added to a test.
    functions: tuple[int, ...] = ()
    goal_path: tuple[Goal, ...] = ()
    hunting: bool = False
    #: As in a `Batch`.
    hurried: bool = False


class FuzzResult(NamedTuple):
    """The novel runs of a `FuzzRequest` and its best, as for a batch."""

    executed: int
    runs: list[tuple[Test, Trace]]
