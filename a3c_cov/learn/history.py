"""Sorts a worker's steps by function, so that returns and the LSTM run across a whole search."""

from dataclasses import dataclass

from a3c_cov.learn.returns import advantages
from a3c_cov.learn.settings import Hyperparameters
from a3c_cov.policy.actor import PolicyStep
from a3c_cov.search.actions import Action, StepOutcome
from a3c_cov.search.campaign import Campaign

#: The least work that a step is discounted by, even if it ran nothing.
_MIN_WORK = 0.25
#: A search that has had no step while others had this many has been set aside.
_IDLE_STEPS = 600


@dataclass(slots=True)
class Transition:
    """A decision and its outcome."""

    decision: PolicyStep
    action: Action
    outcome: StepOutcome
    advantage: float = 0.0

    @property
    def value(self) -> float:
        """The return that the network expected."""
        return float(self.decision.heads.value)


class History:
    """Holds each function's steps until enough of what followed is known to judge them."""

    def __init__(self, settings: Hyperparameters) -> None:
        self._settings = settings
        #: Steps with their advantages. Those of one function stand together, in order.
        self.ready: list[Transition] = []
        #: The least recently searched function comes first, each with the time of its last step.
        self._open: dict[tuple[Campaign, int], tuple[list[Transition], int]] = {}
        self._time = 0

    def add(self, campaign: Campaign, function: int, transition: Transition) -> None:
        """Take in a step."""
        self._time += 1
        steps, _ = self._open.pop((campaign, function), ([], 0))
        if len(steps) == self._settings.unroll:
            self._judge(steps, transition.value)
            steps = []
        steps.append(transition)
        self._open[campaign, function] = steps, self._time
        oldest, (_, last) = next(iter(self._open.items()))
        if transition.outcome.ended and _has_ended(campaign, function):
            self._close(campaign, function)
        elif self._time - last > _IDLE_STEPS:
            self._close(*oldest)

    def close(self) -> None:
        """Judge all steps that can be."""
        for key in list(self._open):
            self._close(*key)

    def _close(self, campaign: Campaign, function: int) -> None:
        steps, _ = self._open.pop((campaign, function))
        if _has_ended(campaign, function):
            self._judge(steps, 0.0)
        else:  # nothing is known of what follows the last step, so it only serves the others
            self._judge(steps[:-1], steps[-1].value)

    def _judge(self, steps: list[Transition], final: float) -> None:
        settings = self._settings
        rewards, values = [s.outcome.reward for s in steps], [s.value for s in steps]
        # Discounting by steps would favour long batches, which reach later rewards in fewer steps.
        discounts = [settings.discount ** max(s.outcome.work, _MIN_WORK) for s in steps]
        traces = [settings.trace * s.decision.weight for s in steps]
        found = advantages(rewards, values, final, discounts, traces)
        for step, advantage in zip(steps, found.tolist(), strict=True):
            step.advantage = advantage
        self.ready += steps


def _has_ended(campaign: Campaign, function: int) -> bool:
    return campaign.usage.left(function) <= 0 or campaign.is_complete(function)
