"""Applies an operator to a slot."""

from collections.abc import Iterator, Mapping
from random import Random

from a3c_cov.model.types import Value
from a3c_cov.model.values import function_at
from a3c_cov.search.budget import FunctionUsage
from a3c_cov.search.callgraph import CallGraph
from a3c_cov.search.dictionary import ValuePool
from a3c_cov.search.generation.generator import ValueGenerator
from a3c_cov.search.operators.context import Context, SearchState
from a3c_cov.search.operators.table import OPERATORS_FOR, Operator
from a3c_cov.search.rng import choice
from a3c_cov.search.slots import InputNode

#: A private function is reached only through its callers for this many of its executions.
_CALLERS_FIRST_EXECS = 4


class InputMutator:
    """Makes mutated values for one worker on one file."""

    def __init__(
        self,
        graph: CallGraph,
        dictionary: ValuePool,
        usage: Mapping[int, FunctionUsage],
        rng: Random,
    ) -> None:
        self.module, self.rng = graph.module, rng
        self.generator = ValueGenerator(rng, dictionary, graph)
        self._usage = usage

    def context(self, state: SearchState, slot: InputNode) -> Context:
        """Return what an operator on `slot` may look at."""
        test, generator = state.test, self.generator
        if test:
            call = slot.path[0] if slot.path else len(test) - 1
            generator.set_call(function_at(test, call), test[:call], slot.name)
        return Context(
            self.rng,
            generator.sampler,
            generator,
            state,
            state.blocker,
            state.memory(slot),
            lambda: self._entry_point(state.function),
        )

    def values(self, state: SearchState, slot: InputNode, operator: Operator) -> Iterator[Value]:
        """Yield the operator's values, the most promising first. There may be none, or no end."""
        try:
            yield from OPERATORS_FOR[slot.kind][operator](self.context(state, slot), slot)
        except (ArithmeticError, ValueError):
            return  # The target's operands may be too large for any arithmetic.

    def _entry_point(self, function: int) -> int:
        graph = self.generator.graph
        callers = graph.entry_points(function)
        if not callers:
            return function
        share = 0.05
        if self.module.functions[function].private:
            used = self._usage.get(function)
            share = 1.0 if used and used.executions <= _CALLERS_FIRST_EXECS else 0.4
        indirect = not graph.can_call(function) or self.rng.random() < share
        return choice(self.rng, callers) if indirect else function
