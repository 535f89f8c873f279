"""Random draws that are several times faster than the methods of `Random`."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


def choice(rng: Random, items: Sequence[T]) -> T:
    """Return a random item."""
    return items[int(rng.random() * len(items))]


def randbelow(rng: Random, bound: int) -> int:
    """Return a random integer from 0 up to `bound`, or 0 if that is 0."""
    return int(rng.random() * bound)


def weighted_index(rng: Random, weights: Sequence[float]) -> int:
    """Return an index with a probability in proportion to its weight. One must be above 0."""
    point, last = rng.random() * sum(weights), 0
    for index, weight in enumerate(weights):
        if weight:
            point, last = point - weight, index
            if point < 0:
                break
    return last
