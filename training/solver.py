"""Fit the head that predicts whether a round of the solver gains, and how much work it takes.

Rounds are too slow to take during practice. They are sampled here, wherever the search of a
training file stalls, whatever the head would have advised.
"""

import math
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from a3c_cov.learn.schedule import Task
from a3c_cov.policy import network
from a3c_cov.policy.actor import Actor
from a3c_cov.policy.features import Floats
from a3c_cov.policy.solver_features import describe_attempt
from a3c_cov.policy.weights import Weights
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.driver import search
from a3c_cov.search.objectives import Objective
from a3c_cov.search.solving import SolverRecord, SolverStage
from training.validate import benches

#: The files that are searched, and each search's limits and functions.
_FILES, _EXECUTIONS, _FUNCTIONS = 90, (25, 50, 100), 4
#: The share of its chances that the solver is given, and its most rounds in one file.
_SHARE, _MAX_ROUNDS = 0.5, 16
_RIDGE, _NEWTON_STEPS = 4.0, 12


class Round(NamedTuple):
    """One round of the solver."""

    inputs: Floats
    gained: bool
    work: float


class _Sampler(Actor):
    """Searches as the weights do, but calls for the solver at random."""

    def __init__(self, weights: Weights, stage: "_RecordingStage", rng: Random) -> None:
        super().__init__(weights)
        self._stage, self._rng = stage, rng

    def solver_benefit(
        self, campaign: Campaign, objective: Objective, record: SolverRecord
    ) -> float:
        return math.inf if self._rng.random() < _SHARE and self._stage.has_room else 0.0


class _RecordingStage(SolverStage):
    rounds: list[Round]

    @property
    def has_room(self) -> bool:
        return len(self.rounds) < _MAX_ROUNDS

    def take_round(self, objective: Objective) -> tuple[bool, float]:
        inputs = describe_attempt(self._campaign, objective, self.record(objective))
        gained, work = super().take_round(objective)
        self.rounds.append(Round(inputs, gained, work))
        return gained, work


def sample_rounds(tasks: Sequence[Task], weights: Weights, seed: int) -> list[Round]:
    """Search a few functions of some files, and return the solver's rounds."""
    rng, rounds = Random(f"solver {seed}"), []
    for bench in benches(rng.sample(tasks, min(len(tasks), _FILES))):
        campaign = bench.campaign(rng.choice(_EXECUTIONS), seed, _FUNCTIONS)
        stage = _RecordingStage(campaign, bench.runner, bench.tools, rng, lambda: math.inf)
        stage.rounds = []
        search(
            campaign,
            bench.runner,
            _Sampler(weights, stage, rng),
            rng,
            lambda: math.inf,
            None,
            stage,
        )
        rounds += stage.rounds
    return rounds


def fitted(weights: Weights, rounds: Sequence[Round]) -> Weights:
    """Return the weights with the head fitted: a logistic and a linear regression, with a ridge."""
    if len({each.gained for each in rounds}) < 2:
        return weights
    inputs = np.array([[*each.inputs, 1.0] for each in rounds])
    gained = np.array([each.gained for each in rounds], float)
    log_ms = np.log1p([each.work / 1000 for each in rounds])
    ridge = np.diag([*[_RIDGE] * (inputs.shape[1] - 1), 0.0])
    odds = np.zeros(inputs.shape[1])
    for _ in range(_NEWTON_STEPS):
        chance = 1 / (1 + np.exp(-inputs @ odds))
        curvature = inputs.T * (chance * (1 - chance)) @ inputs + ridge
        odds += np.linalg.solve(curvature, inputs.T @ (gained - chance) - ridge @ odds)
    work = np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ log_ms)
    work[-1] += np.log(np.exp(log_ms - inputs @ work).mean())  # the mean work, not its median
    weights = weights.with_vector(weights.vector.copy())
    layers, head = weights.layers(), np.stack([odds, work], axis=1)
    layers["out/solver"][...] = head[:-1]
    layers["out/solver/bias"][...] = head[-1] - network.UNTRAINED_SOLVER
    return weights
