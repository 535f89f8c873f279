"""Objects and state."""

import abc
from typing import Protocol


class Bay:
    def __init__(self, capacity: int) -> None:
        if capacity <= 0:
            raise ValueError("no room")
        self.capacity = capacity
        self.sealed = False
        self._loads: list[int] = []
        self._busy = False

    @classmethod
    def from_text(cls, text: str) -> "Bay":
        return cls(99 if text == "max" else 1)

    @staticmethod
    def valid(code: str) -> bool:
        return len(code) == 4 and code.isdigit()

    @property
    def full(self) -> bool:
        return len(self._loads) >= 3

    @property
    def limit(self) -> int:
        return self.capacity

    @limit.setter
    def limit(self, value: int) -> None:
        if value < sum(self._loads):
            raise ValueError("too low")
        self.capacity = value

    def load(self, kilos: int) -> str:
        if self.sealed:
            return "sealed"
        if self.full:
            return "full"
        self._loads.append(kilos)
        return "loaded"

    def __len__(self) -> int:
        return len(self._loads)

    def __getitem__(self, index: int) -> int:
        return self._loads[index] if 0 <= index < len(self._loads) else -1

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Bay):
            return NotImplemented
        return self.capacity == other.capacity

    def __add__(self, other: "Bay") -> "Bay":
        return Bay(1 if other is self else 2)

    def __enter__(self) -> "Bay":
        if self._loads:
            self._busy = True
        return self

    def __exit__(self, kind, error, traceback) -> bool:
        if kind is None:
            return False
        return issubclass(kind, KeyError)


class ColdBay(Bay):
    def chill(self) -> str:
        return "hard" if self.full else "light"


class Tariff(abc.ABC):
    @abc.abstractmethod
    def rate(self) -> float: ...

    def price(self, kilos: int) -> str:
        return "dear" if self.rate() * kilos > 5000 else "cheap"


class Job:
    def step(self) -> int:
        raise NotImplementedError

    def run(self) -> str:
        return "done" if self.step() == 204 else "busy"


class Scale(Protocol):
    def weigh(self, name: str) -> int: ...


def heavy(scale: Scale, tariff: Tariff) -> bool:
    return scale.weigh("box") == 250 and tariff.rate() < 0
