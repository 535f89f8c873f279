"""What a policy can do at one step, and what comes of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from a3c_cov.model.types import Value
from a3c_cov.search.archive import Entry, Novelty
from a3c_cov.search.operators.table import Operator


class Edit(NamedTuple):
    """Run a batch of values from one operator of one slot."""

    #: An index into the episode's slots.
    slot: int
    #: The Gymnasium interface documents it under this name.
    move: Operator
    #: An index into `BATCH_LENGTHS`.
    length: int = 0
    #: If given, these are run in place of the operator's values.
    values: tuple[Value, ...] = ()


class ContinuousAction(NamedTuple):
    """Run one test, with a number for each of the episode's slots: see `decode_test`."""

    numbers: Sequence[float]


#: `None` gives up the objective for now.
Action: TypeAlias = Edit | ContinuousAction | None


@dataclass(slots=True)
class StepOutcome:
    """The result of one step."""

    reward: float = 0.0
    #: The objective was met or given up, so no further reward can follow.
    terminated: bool = False
    #: The episode was cut short by its length or by the budget.
    truncated: bool = False
    executed: int = 0
    #: What the reward is made of: see `reward`.
    gain: float = 0.0
    work: float = 0.0
    work_spent: float = 0.0
    #: The time spent in the child.
    seconds: float = 0.0
    #: The runs that the child reported, each with what it added to the archive.
    runs: Sequence[tuple[Entry, Novelty]] = ()
    #: The value that did best.
    best: Value = None

    @property
    def ended(self) -> bool:
        """Whether the episode is over."""
        return self.terminated or self.truncated
