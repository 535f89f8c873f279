"""The numbers that A3C runs with."""

from dataclasses import dataclass

#: The share of the learning rate that is left at the end of a run.
_LAST_RATE = 0.05


@dataclass(frozen=True)
class Hyperparameters:
    """Research settings. The command line leaves them as they are."""

    #: A rollout is `segments` stretches of `unroll` steps; gradients flow back within a stretch.
    segments: int = 16
    unroll: int = 8
    #: For each unit of work, which is one batch of the shortest length.
    discount: float = 0.9
    #: GAE's lambda.
    trace: float = 0.6
    #: Loss weights. `entropy` is a share of the price of work. `aim` and `offer` are for the heads
    #: that rate objectives and candidates; `config.json` fixes their names.
    entropy: float = 0.06
    value: float = 0.5
    aim: float = 0.02
    offer: float = 0.5
    learning_rate: float = 0.0007
    max_norm: float = 1.0
    #: In practice, also run the candidates that were not chosen, as training labels.
    rehearse: bool = True
    #: Earlier rollouts that are learned from after each new one, and how many a worker keeps.
    replays: int = 6
    replay_capacity: int = 200

    def rate_at(self, done: float) -> float:
        """Return the learning rate once a share of the run is done. It falls in a straight line."""
        return self.learning_rate * (1 - (1 - _LAST_RATE) * min(1.0, done))

    @property
    def rollout(self) -> int:
        """The steps that one gradient is worked out from."""
        return self.segments * self.unroll
