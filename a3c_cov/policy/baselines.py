"""The uniform and random baselines, and the sampling that all policies share."""

import math
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from a3c_cov.search.actions import Action, Edit
from a3c_cov.search.budget import BATCH_LENGTHS
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.episode import Episode
from a3c_cov.search.objectives import Objective
from a3c_cov.search.operators.table import Operator
from a3c_cov.search.rng import choice, randbelow

#: Epsilon rises towards this, and is at half of it after so many executions without a gain.
_MAX_EPSILON, _HALF_EPSILON_EXECS = 0.4, 600


class UniformPolicy:
    """Any objective, any slot, any operator that fits it, and any length."""

    def aim(self, campaign: Campaign, objectives: list[Objective], rng: Random) -> Objective:
        """Choose any objective."""
        return choice(rng, objectives)

    def act(self, episode: Episode) -> Action:
        """Choose any operator."""
        slot, operator = _any_edit(episode.action_mask(), episode.rng)
        return Edit(slot, operator, randbelow(episode.rng, len(BATCH_LENGTHS)))


class RandomPolicy(UniformPolicy):
    """Fresh arguments every time."""

    def act(self, episode: Episode) -> Action:
        """Start afresh."""
        return Edit(0, Operator.RESTART, 1)


def epsilon_explore(episode: Episode, mask: NDArray[np.bool_]) -> Edit | None:
    """With probability epsilon return a uniform edit. Epsilon grows as the objective stagnates.

    A policy that knows what usually works would otherwise never try what seldom does.
    """
    objective, rng = episode.objective, episode.rng
    stagnation = objective.steps_since_gain * episode.campaign.usage.min_batch(objective.function)
    if rng.random() * (stagnation + _HALF_EPSILON_EXECS) < _MAX_EPSILON * stagnation:
        return Edit(*_any_edit(mask, rng))
    return None


def temperature(objective: Objective) -> float:
    """Return the softmax temperature, which rises with the failed tries at an objective."""
    return 1 + math.log1p(objective.tries) / 6


def _any_edit(mask: NDArray[np.bool_], rng: Random) -> tuple[int, Operator]:
    allowed = np.flatnonzero(mask)
    slot, operator = divmod(int(allowed[randbelow(rng, len(allowed))]), len(Operator))
    return slot, Operator(operator)


def log_softmax(logits: NDArray[Any]) -> NDArray[Any]:
    """Return the log-probabilities that logits give."""
    shifted: NDArray[Any] = logits - logits.max()
    shifted -= np.log(np.exp(shifted).sum())
    return shifted


def samples(logits: NDArray[Any], count: int, rng: Random) -> list[int]:
    """Draw indices independently, with the probabilities `softmax(logits)`."""
    sums = np.exp(logits - logits.max(), dtype=np.float64).cumsum()
    total = float(sums[-1])
    drawn: list[int] = sums.searchsorted(
        [rng.random() * total for _ in range(count)], side="right"
    ).tolist()
    return drawn


def sample(logits: NDArray[Any], rng: Random) -> int:
    """Draw one index."""
    return samples(logits, 1, rng)[0]
