"""What an edit may look at."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING, TypeAlias

from a3c_cov.core.types import Value
from a3c_cov.core.values import Test
from a3c_cov.search.obstacle import Obstacle
from a3c_cov.search.slots import Slot, SlotMemory
from a3c_cov.search.source import Source

if TYPE_CHECKING:
    from a3c_cov.search.draw import Drawer

Values: TypeAlias = Iterator[Value]


@dataclass(slots=True)
class Context:
    """The state of an episode, as the edit of one slot sees it."""

    rng: Random
    source: Source
    drawer: Drawer
    test: Test
    slots: list[Slot]
    obstacle: Obstacle
    #: Of the slot being edited.
    memory: SlotMemory
    memory_of: Callable[[Slot], SlotMemory]
    #: Chooses a function for a fresh test to end in.
    entrance: Callable[[], int]
    #: Another test that reached the same site, and its gap there.
    previous: tuple[Test, int | float] | None = None


Edit: TypeAlias = Callable[[Context, Slot], Values]
