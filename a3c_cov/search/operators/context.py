"""What an operator may look at."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from random import Random
from typing import TypeAlias

from a3c_cov.model.types import Value
from a3c_cov.model.values import Test
from a3c_cov.search.blocking_branch import BlockingBranch
from a3c_cov.search.generation.generator import ValueGenerator
from a3c_cov.search.generation.sampler import LiteralSampler
from a3c_cov.search.slots import InputNode, Memories, SlotMemory


@dataclass(slots=True)
class SearchState:
    """A test that is being mutated for some function, and the branch that blocks it."""

    function: int
    test: Test
    slots: list[InputNode]
    blocker: BlockingBranch
    memories: Memories = field(default_factory=dict)
    #: Another test that reached the same site, and its gap there.
    previous: tuple[Test, int | float] | None = None
    #: The mean and deviation that the policy gives a numeric slot: see `operators.gaussian`.
    gaussian: Callable[[InputNode], tuple[float, float]] | None = None

    def memory(self, slot: InputNode) -> SlotMemory:
        """Return what mutating `slot` has done."""
        key = slot.path, slot.type
        if (memory := self.memories.get(key)) is None:
            memory = self.memories[key] = SlotMemory()
        return memory


@dataclass(slots=True)
class Context:
    """The first argument of every operator."""

    rng: Random
    sampler: LiteralSampler
    generator: ValueGenerator
    state: SearchState
    blocker: BlockingBranch
    #: Of the slot that is being mutated.
    memory: SlotMemory
    #: Chooses a function for a fresh test to end in.
    entry_point: Callable[[], int]


Values: TypeAlias = Iterator[Value]
OperatorFn: TypeAlias = Callable[[Context, InputNode], Values]
