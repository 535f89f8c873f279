"""The network's say in how a value is made, and in which calls make and change an object.

Each option has a few of `CHOICE_FEATURES`. At every step the network gives each feature a weight,
and an option's probability is its prior's times the exponential of their sum.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from a3c_cov.model.types import Type
from a3c_cov.policy.features import Floats
from a3c_cov.search.episode import Episode
from a3c_cov.search.generation.options import OPTIONS, ValuePrior, option_names
from a3c_cov.search.generation.steering import CallRole

_CALL_FEATURES = (
    *("private", "unlisted", "shallow", "deep", "no_arguments", "is_aimed_at", "calls_aimed_at"),
    *("in_test", "writes", "writes_condition", "writes_mentioned", "open", "failed", "yields"),
)
#: Weights files store these names.
CHOICE_FEATURES = (
    *OPTIONS,
    *(f"{role.value}_{name}" for role in CallRole for name in _CALL_FEATURES),
)
_INDEX = {name: index for index, name in enumerate(CHOICE_FEATURES)}
_FEATURES: WeakKeyDictionary[Type, list[tuple[int]]] = WeakKeyDictionary()
#: A call is chosen among so many that the generator draws, however many the file has.
_CALLS = 4
#: A large value is described by so many of its choices.
_MAX_DRAWS = 8


class Draw(NamedTuple):
    """One choice that the generator made."""

    #: For each option: the indices of its features, and its weight.
    options: Sequence[Sequence[int]]
    weights: Sequence[float]
    chosen: int


def score_function(draws: Sequence[Draw]) -> list[float]:
    """Return the gradient of the draws' log-probability with respect to the features' weights."""
    gradient = [0.0] * len(CHOICE_FEATURES)
    for options, weights, chosen in draws[:_MAX_DRAWS]:
        total = sum(weights) or 1.0
        for option, (features, weight) in enumerate(zip(options, weights, strict=True)):
            for index in features:
                gradient[index] += (option == chosen) - weight / total
    return gradient


def _features_of(kind: Type) -> list[tuple[int]]:
    if (features := _FEATURES.get(kind)) is None:
        features = _FEATURES[kind] = [(_INDEX[name],) for name in option_names(kind)]
    return features


class Chooser:
    """Steers the generator for one step."""

    def __init__(self, episode: Episode, logits: Floats, prior: ValuePrior | None = None) -> None:
        #: The choices so far, if they are being recorded.
        self.log: list[Draw] | None = None
        self._episode, self._prior = episode, prior
        self._factors: list[float] = np.exp(logits).tolist()
        self._calls: dict[tuple[CallRole, int], tuple[list[int], float]] = {}
        self._values: dict[tuple[int, str, Type], list[float]] = {}

    def factors(self, function: int, name: str, kind: Type) -> Sequence[float]:
        """Return the value model's factor for each option, times the one for this step."""
        if (found := self._values.get((function, name, kind))) is None:
            found = [self._factors[index] for (index,) in _features_of(kind)]
            if prior := self._prior:
                found = list(map(operator.mul, found, prior.factors(function, name, kind)))
            self._values[function, name, kind] = found
        return found

    def drawn(
        self, function: int, name: str, kind: Type, weights: Sequence[float], index: int
    ) -> None:
        """Record a choice."""
        if self.log is not None:
            self.log.append(Draw(_features_of(kind), weights, index))

    def choose_call(self, role: CallRole, draw: Callable[[], int]) -> int:
        """Return the function to call, out of a few from `draw`."""
        functions = [draw() for _ in range(_CALLS)]
        if len(set(functions)) == 1:
            return functions[0]
        options, weights = zip(*[self._call(role, each) for each in functions], strict=True)
        (chosen,) = self._episode.rng.choices(range(_CALLS), weights)
        if self.log is not None:
            self.log.append(Draw(options, weights, chosen))
        return functions[chosen]

    def _call(self, role: CallRole, index: int) -> tuple[list[int], float]:
        if (role, index) not in self._calls:
            first = _INDEX[f"{role.value}_{_CALL_FEATURES[0]}"]
            features = [first + at for at, has in enumerate(self._describe(index)) if has]
            self._calls[role, index] = features, math.prod([self._factors[at] for at in features])
        return self._calls[role, index]

    def _describe(self, index: int) -> tuple[object, ...]:
        """Return which of `_CALL_FEATURES` a function has."""
        campaign, state = self._episode.campaign, self._episode.state
        graph, functions, site = campaign.graph, campaign.module.functions, state.blocker.site
        function, writes = functions[index], graph.writes(index)
        signature, goals = function.signature, campaign.module.goals[index]
        assert signature is not None
        entry = campaign.archive.covered.get(goals[0]) if goals else None
        return (
            function.private,
            not function.listed,
            graph.depth[signature] <= 2,
            graph.depth[signature] > 4,
            not signature.fields,
            index == state.function,
            state.function in function.callees,
            any(called == index for called, _ in state.test),
            writes,
            site and not writes.isdisjoint(site.data_deps),
            not writes.isdisjoint(functions[state.function].uses),
            goals and not entry,
            entry and entry.trace.status,
            function.yields,
        )
