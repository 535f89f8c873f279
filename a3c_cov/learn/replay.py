"""Experience replay. A gradient costs a small part of the time that its rollout took to collect."""

from collections import deque
from random import Random

import numpy as np

from a3c_cov.learn.rollout import RolloutBatch

#: Arrays with more numbers than this hold features, for which half precision is enough.
_LARGE = 10_000
#: The share of places whose code is hidden in a replay, lest the network know them by heart.
_DROPOUT = 0.3


class ReplayBuffer:
    """The latest rollouts of one worker."""

    def __init__(self, capacity: int, rng: Random) -> None:
        self._batches: deque[RolloutBatch] = deque(maxlen=capacity)
        self._rng = rng

    def __len__(self) -> int:
        return len(self._batches)

    def add(self, batch: RolloutBatch) -> None:
        """Keep a rollout, in place of the oldest if there is no room."""
        self._batches.append(
            RolloutBatch._make(
                x.astype(np.float16) if x.dtype == np.float32 and x.size > _LARGE else x
                for x in batch
            )
        )

    def sample(self) -> RolloutBatch:
        """Return any of them."""
        rng = self._rng
        batch = RolloutBatch._make(
            x.astype(np.float32) if x.dtype == np.float16 else x for x in rng.choice(self._batches)
        )
        kept = np.array([rng.random() >= _DROPOUT for _ in batch.windows], np.float32)
        return batch._replace(windows=batch.windows * kept[:, None, None])
