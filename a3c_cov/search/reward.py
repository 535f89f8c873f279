"""The reward of a step: what it gained, less the price of its work.

Work is counted in shortest batches. A function gains about as much each time that the work spent
on it doubles. So an early gain is worth little, since it would soon have come anyway, and the
price of work falls as gains get rare.
"""

import math
from collections.abc import Callable, Container, Iterable

from a3c_cov.model.goals import Goal
from a3c_cov.search.archive import Novelty

#: The weights of the terms of `raw_gain`.
GOAL, OTHER, VECTOR, CLEANED, STATE, CLOSER = 1.0, 0.4, 0.04, 0.06, 0.003, 0.12
PRICE = 1.5
#: After this much work, a gain is worth about half as much as it ever will be.
HALF_VALUE_WORK = 14


def raw_gain(
    novelties: Iterable[Novelty], own: Container[Goal], hard: Callable[[Goal], bool], closer: float
) -> float:
    """Return the weighted sum of what a batch found and of its `distance_gain`, `closer`.

    Goals that are not the function's `own` count only if they are `hard`, since their functions
    have budgets of their own. Counts enter by their square root, so that one lucky run does not
    outweigh all others.
    """
    goals = others = vectors = 0
    cleaned = state = False
    for novelty in novelties:
        goals += sum(goal in own for goal in novelty.goals)
        others += sum(goal not in own and hard(goal) for goal in novelty.goals)
        vectors += len(novelty.vectors)
        cleaned |= any(goal in own for goal in novelty.cleaned)
        state |= novelty.state
    counted = GOAL * math.sqrt(goals) + OTHER * math.sqrt(others) + VECTOR * math.sqrt(vectors)
    return counted + CLEANED * cleaned + STATE * state + CLOSER * closer


def price(work_spent: float) -> float:
    """Return the price of one shortest batch, for a function that has had `work_spent`."""
    return PRICE / (work_spent + HALF_VALUE_WORK)


def worth(work_spent: float) -> float:
    """Return what a unit of gain is worth, for a function that has had `work_spent`."""
    return (work_spent + 2) / (work_spent + HALF_VALUE_WORK)


def reward(gain: float, work: float, work_spent: float) -> float:
    """Return what a `raw_gain` is worth, less the price of the `work` that it took."""
    return gain * worth(work_spent) - work * price(work_spent)


def distance_gain(before: float, after: float) -> float:
    """Return how much of a branch distance has gone, from 0 to 1, on a logarithmic scale."""
    if not after < before < math.inf:
        return 0.0
    return 1 - math.log1p(after) / math.log1p(before)
