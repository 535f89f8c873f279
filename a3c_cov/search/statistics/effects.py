"""What mutating each input has done to every open condition that its test reached.

A batch is aimed at one objective, but its best run also shows which other conditions the input
moves. Inputs go by their `label`, so the evidence carries over to other tests and functions.
"""

import math
from collections import defaultdict
from collections.abc import Container, Hashable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from a3c_cov.model.goals import Goal
from a3c_cov.model.trace import Trace
from a3c_cov.search.operators.table import Operator
from a3c_cov.search.slots import InputNode, SlotKind

#: The weight of the latest batch in an operator's cost.
_COST_RATE = 0.3


@dataclass(slots=True)
class Influence:
    """Of the batches that began at a test which reached a condition, what became of it."""

    batches: int = 0
    #: Its operands changed; or it was no longer reached.
    moved: int = 0
    lost: int = 0


def _by_operator() -> NDArray[np.float32]:
    return np.zeros(len(Operator), np.float32)


@dataclass(slots=True)
class OperatorRecord:
    """By operator: the batches on one input, and those that added to the archive."""

    batches: NDArray[np.float32] = field(default_factory=_by_operator)
    novel: NDArray[np.float32] = field(default_factory=_by_operator)


class EditEffects:
    """The effects of all the edits in one file. Two workers may lose each other's counts."""

    def __init__(self) -> None:
        #: By open goal and label. The label `None` stands for all inputs together.
        self.influences: dict[Goal, dict[Hashable, Influence]] = {}
        #: By function and label.
        self.records: dict[tuple[int, Hashable], OperatorRecord] = defaultdict(OperatorRecord)
        #: By slot kind and operator: the logarithm of its work for a unit of batch length.
        self.costs: NDArray[np.float32] = np.zeros((len(SlotKind), len(Operator)), np.float32)

    def add_edit(
        self, function: int, slot: InputNode, operator: Operator, novel: bool, cost: float
    ) -> None:
        """Take in a batch, whose `cost` is 1 if it took the work that its length suggests."""
        record = self.records[function, slot.label]
        record.batches[operator] += 1
        record.novel[operator] += novel
        known = self.costs[slot.kind, operator]
        self.costs[slot.kind, operator] = known + _COST_RATE * (math.log(cost + 0.05) - known)

    def add_change(
        self, label: Hashable, before: Trace, after: Trace, covered: Container[Goal]
    ) -> None:
        """Take in the runs of a test and of its variant."""
        for goal, old in before.comparisons.items():
            if goal in covered:
                self.influences.pop(goal, None)
                continue
            new = after.comparisons.get(goal)
            if (of_goal := self.influences.get(goal)) is None:
                of_goal = self.influences[goal] = defaultdict(Influence)
            for influence in (of_goal[label], of_goal[None]):
                influence.batches += 1
                influence.lost += new is None
                influence.moved += new is not None and new != old
