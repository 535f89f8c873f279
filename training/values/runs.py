"""Examples from inputs that worked: the options behind the fresh tests that reached rare goals.

Each goal shares one credit among the runs that covered it. An option's target is the rules'
probability, moved by how much more of the credit it had than of the draws. That is a step of
expectation maximisation on the sum, over goals, of the log-probability that a draw covers the goal.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from a3c_cov.model.backend import Runner
from a3c_cov.model.trace import Severity, Status, Trace
from a3c_cov.model.types import Type
from a3c_cov.policy.value_model import describe_options
from a3c_cov.search.callgraph import CallGraph
from a3c_cov.search.dictionary import ValuePool
from a3c_cov.search.generation.generator import ValueGenerator
from a3c_cov.search.generation.options import option_names
from training.values.examples import Example, normalised

MAX_FUNCTIONS, BATCHES, BATCH = 12, 6, 16
#: A function gives at most this many examples, each of a choice that was made this often.
MAX_EXAMPLES, MIN_DRAWS = 24, 16
#: A single step stays close to the rules, so it is lengthened by this factor.
STEP = 2.0

_WORTH = {Severity.CLEAN: 1.0, Severity.SUSPECT: 0.4, Severity.FAULT: 0.0}


class Draw(NamedTuple):
    """One option that was drawn for a test."""

    run: int
    weights: Sequence[float]
    option: int


class Recorder:
    """A `ValuePrior` that leaves the rules' weights alone, and notes what is drawn."""

    def __init__(self) -> None:
        self.run = 0
        self.draws: dict[tuple[int, str, Type], list[Draw]] = defaultdict(list)
        self._ones: dict[Type, list[float]] = {}

    def factors(self, function: int, name: str, kind: Type) -> Sequence[float]:
        """Return a 1 for each option."""
        if kind not in self._ones:
            self._ones[kind] = [1.0] * len(option_names(kind))
        return self._ones[kind]

    def drawn(
        self, function: int, name: str, kind: Type, weights: Sequence[float], index: int
    ) -> None:
        """Note a draw for the current run."""
        self.draws[function, name, kind].append(Draw(self.run, weights, index))


def credits_of(traces: Sequence[Trace]) -> list[float]:
    """Share each goal among the runs that covered it. A goal that all covered tells nothing."""
    worths = [_WORTH[t.status.severity] * (0.5 if t.bypasses_constructor else 1) for t in traces]
    totals: Counter[int] = Counter()
    for trace, worth in zip(traces, worths, strict=True):
        totals.update(dict.fromkeys(trace.covered, worth))
    return [
        sum(worth / totals[goal] for goal in trace.covered if totals[goal] < len(traces))
        if worth
        else 0.0
        for trace, worth in zip(traces, worths, strict=True)
    ]


def targets(draws: Sequence[Draw], earned: Sequence[float]) -> tuple[list[float], list[float]]:
    """Return the rules' probability of each option, and the one that the credits ask for."""
    weights = np.array([draw.weights for draw in draws], float)
    rules = (weights / weights.sum(axis=1, keepdims=True)).mean(axis=0)
    chosen = np.eye(len(rules))[[draw.option for draw in draws]]
    credit = np.array([earned[draw.run] for draw in draws])
    # A choice that few of the earning runs made moves little.
    moved = (credit - credit.mean()) @ chosen / max(credit.sum(), sum(earned))
    return rules.tolist(), normalised(np.maximum(rules + STEP * moved, 0).tolist())


def from_runs(graph: CallGraph, runner: Runner, rng: Random) -> Iterator[Example]:
    """Run fresh tests of some of a module's functions, and yield an example for each choice."""
    module, dictionary = graph.module, ValuePool(graph.module)
    functions = [
        index
        for index, function in enumerate(module.functions)
        if function.listed and graph.can_call(index) and len(module.goals[index]) > 2
    ]
    generator = ValueGenerator(rng, dictionary, graph)
    for function in rng.sample(functions, min(len(functions), MAX_FUNCTIONS)):
        generator.prior = recorder = Recorder()
        earned = credits_of(_explore(generator, recorder, runner, function))
        choices = [(key, draws) for key, draws in recorder.draws.items() if len(draws) >= MIN_DRAWS]
        rng.shuffle(choices)
        for (owner, name, kind), draws in choices[:MAX_EXAMPLES] if any(earned) else ():
            options = describe_options(kind, module.language)
            yield Example("runs", owner, name, options, *targets(draws, earned))


def _explore(
    generator: ValueGenerator, recorder: Recorder, runner: Runner, function: int
) -> list[Trace]:
    """Run batches of fresh tests, the later ones with fakes. A hang, being slow, ends that."""
    traces: list[Trace] = []
    dictionary, covered = generator.dictionary, set[int]()
    for batch in range(BATCHES):
        if batch == BATCHES // 3:
            dictionary.unlock(generator.graph.fallbacks(function))
        tests = []
        for recorder.run in range(len(traces), len(traces) + BATCH):
            tests.append(generator.test(function))
        for test, trace in zip(tests, runner.trace(tests), strict=True):
            dictionary.learn(test, trace, not trace.covered <= covered)
            covered |= trace.covered
            traces.append(trace)
        if any(trace.status is Status.HANG for trace in traces[-BATCH:]):
            break
    return traces
