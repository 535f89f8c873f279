"""What the generator asks of a policy that steers it."""

from collections.abc import Callable
from enum import Enum
from typing import Protocol

from a3c_cov.search.generation.options import ValuePrior


class CallRole(Enum):
    """Why a call is added to a test."""

    PRODUCER = "producer"  #: to make an object
    SET_UP = "set_up"  #: to change an object, or the program's state


class Steering(ValuePrior, Protocol):
    """A policy's say in one step."""

    def choose_call(self, role: CallRole, draw: Callable[[], int]) -> int:
        """Return the function to call. `draw` gives one as the generator would choose it."""
