"""An A3C worker: it pulls the global weights, collects a rollout, and pushes a gradient."""

from random import Random
from typing import Protocol

from a3c_cov.learn.gradients import Gradients, Losses
from a3c_cov.learn.history import History, Transition
from a3c_cov.learn.replay import ReplayBuffer
from a3c_cov.learn.rollout import pack
from a3c_cov.learn.settings import Hyperparameters
from a3c_cov.policy.actor import Actor
from a3c_cov.policy.features import Floats
from a3c_cov.policy.weights import Weights
from a3c_cov.search.driver import Step

#: Replays begin gently: there is one for every so many rollouts that are kept, up to the setting.
_ROLLOUTS_PER_REPLAY = 4


class ParameterServer(Protocol):
    """The global network, wherever it lives."""

    def pull(self) -> Weights:
        """Return the latest weights."""

    def push(self, gradient: Floats) -> None:
        """Apply a gradient."""


class Worker:
    """Learns from the steps that its `actor` takes with its own copy of the weights."""

    def __init__(
        self, shared: ParameterServer, gradients: Gradients, settings: Hyperparameters, rng: Random
    ) -> None:
        self.actor = Actor(shared.pull(), settings.rehearse)
        self._shared = shared
        self._gradients = gradients
        self._settings = settings
        self._history = History(settings)
        self._buffer = ReplayBuffer(settings.replay_capacity if settings.replays else 0, rng)

    def learn(self, step: Step) -> Losses | None:
        """Record the actor's latest step. Once a rollout is ready, update and return losses."""
        assert self.actor.decision is not None
        episode, transition = step.episode, Transition(self.actor.decision, *step[1:3])
        self._history.add(episode.campaign, episode.objective.function, transition)
        return self._update() if len(self._history.ready) >= self._settings.rollout else None

    def finish(self) -> Losses | None:
        """Learn from one rollout of the steps that are left. Return `None` if there were none."""
        self._history.close()
        return self._update() if self._history.ready else None

    def _update(self) -> Losses:
        """Push the gradient of a rollout and of some earlier ones, and pull the latest weights."""
        settings, ready, shared = self._settings, self._history.ready, self._shared
        batch = pack(ready[: settings.rollout], settings)
        del ready[: settings.rollout]
        gradient, losses = self._gradients(self.actor.weights, batch)
        shared.push(gradient)
        for _ in range(min(settings.replays, len(self._buffer) // _ROLLOUTS_PER_REPLAY)):
            shared.push(self._gradients(shared.pull(), self._buffer.sample())[0])
        if settings.replays:
            self._buffer.add(batch)
        self.actor.use(shared.pull())
        return losses
