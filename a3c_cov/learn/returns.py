"""Generalised advantage estimation (Schulman et al., 2016), with the traces of V-trace."""

from collections.abc import Sequence

import numpy as np

from a3c_cov.policy.features import Floats


def advantages(
    rewards: Sequence[float],
    values: Sequence[float],
    final: float,
    discounts: Sequence[float],
    traces: Sequence[float],
) -> Floats:
    """Return `A[t] = r[t] + discounts[t] * (V[t+1] + traces[t+1] * A[t+1]) - V[t]`.

    `final` is the value after the last step: 0 if the search has ended. A step's trace is lambda
    times its truncated importance weight (Espeholt et al., 2018), so one that the policy did not
    sample passes nothing back. The returns that the value head learns are `A + V`.
    """
    result = np.zeros(len(rewards), np.float32)
    following = final
    for t in reversed(range(len(rewards))):
        result[t] = advantage = rewards[t] + discounts[t] * following - values[t]
        following = values[t] + traces[t] * advantage
    return result
