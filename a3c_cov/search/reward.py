"""What a step is worth."""

import math
from collections.abc import Iterable

from a3c_cov.search.archive import News

GOAL, VECTOR, CLEANED, STATE, CLOSER = 1.0, 0.2, 0.2, 0.02, 0.15
#: New goals come about as often as the effort on a function doubles, so work is priced by its
#: share of that effort: dearly at first, and ever more cheaply as finds get rare.
PRICE = 1.5


def reward(news: Iterable[News], fall: float, share: float) -> float:
    """Return the reward for what a burst found, the `fall` in distance, and its `share` of work.

    Counts enter by their square root, so that one lucky run does not drown a rollout's others.
    """
    goals = vectors = 0
    cleaned = state = False
    for item in news:
        goals += len(item.goals)
        vectors += len(item.vectors)
        cleaned |= bool(item.cleaned)
        state |= item.state
    found = GOAL * math.sqrt(goals) + VECTOR * math.sqrt(vectors) + CLEANED * cleaned
    return found + STATE * state + CLOSER * fall - PRICE * share


def fall(before: float, after: float) -> float:
    """Return how much of a branch distance has gone, from 0 to 1, on a logarithmic scale."""
    if not after < before < math.inf:
        return 0.0
    return 1 - math.log1p(after) / math.log1p(before)
