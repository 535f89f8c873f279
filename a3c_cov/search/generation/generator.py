"""Fresh values, calls and tests."""

import math
import operator
from collections.abc import Callable, Sequence
from random import Random

from a3c_cov.model.types import (
    Bool,
    Bytes,
    Choice,
    Field,
    Float,
    Int,
    Record,
    Ref,
    Seq,
    Text,
    Type,
    Union,
    Value,
)
from a3c_cov.model.values import MAX_CALLS, Call, Test
from a3c_cov.search.callgraph import CallGraph
from a3c_cov.search.dictionary import ValuePool
from a3c_cov.search.generation import numbers, options, strings
from a3c_cov.search.generation.sampler import LiteralSampler
from a3c_cov.search.generation.steering import CallRole, Steering
from a3c_cov.search.rng import choice, randbelow, weighted_index
from a3c_cov.search.slots import WRAPPERS

#: Past this depth, or this many nodes, a value is finished in the shortest way.
_DEEP, _MANY = 9, 160
#: A fallback mirrors what the code reads, so it may go this much deeper.
_DEEPER = 18

#: The share of draws that take one of a type's `samples`, if it has any.
_SAMPLE_SHARE = 0.3

#: For each type with styles: their names, the rules' weights, and what makes a value in one.
_STYLED: dict[type, tuple[Sequence[str], Callable[..., Sequence[float]], Callable[..., Value]]] = {
    Int: (options.INT_STYLES, numbers.int_weights, numbers.fresh_int),
    Float: (options.FLOAT_STYLES, numbers.float_weights, numbers.fresh_float),
    Text: (options.TEXT_STYLES, strings.text_weights, strings.fresh_text),
    Bytes: (options.BYTES_STYLES, strings.bytes_weights, strings.fresh_bytes),
}
#: The lengths that each of `LENGTHS` but the first stands for.
_LENGTHS = ((0,), (1,), (2, 2, 3, 3), (4, 5, 8))
#: A choice among more options is made evenly, whatever the policy.
_MAX_WEIGHED = 32


class ValueGenerator:
    """Draws values of any type, and the calls that they depend on."""

    def __init__(self, rng: Random, dictionary: ValuePool, graph: CallGraph) -> None:
        self.rng = rng
        self.dictionary = dictionary
        self.graph = graph
        self.sampler = LiteralSampler(rng, dictionary.shared, dictionary.shared)
        #: This worker's own, in place of the dictionary's.
        self.prior: options.ValuePrior | None = None
        #: The function whose call is being drawn, and the innermost field that holds the value.
        self.function, self.field = 0, ""
        #: A policy that chooses the calls too.
        self.steering: Steering | None = None
        self._functions = dictionary.module.functions
        # The calls before the value being drawn. They grow only while a whole call is drawn.
        self._calls: list[Call] = []
        self._may_add = False
        self._taken: dict[str, int] = {}
        self._nodes = 0
        self._in_fallback = False

    def set_call(self, function: int, earlier: Test, field: str = "") -> None:
        """Draw from now on for a call of `function` that follows the calls in `earlier`."""
        self.sampler.local = self.dictionary.local(function)
        self._calls, self.function, self.field = list(earlier), function, field

    def value(self, kind: Type) -> Value:
        """Return a fresh value that needs no further calls, if there is one."""
        if type(kind) in _STYLED and not kind.samples:
            return self._styled(kind)
        self.sampler.redraw_size()
        self._nodes = 0
        return self._draw(kind, 0)

    def extended(self, test: Test, function: int) -> Test:
        """Return `test` followed by a call of `function` and whatever calls that needs."""
        self.sampler.redraw_size()
        self._calls, self._may_add, self._nodes = list(test), True, 0
        self._add_call(function, 0)
        self._may_add = False
        return tuple(self._calls[-MAX_CALLS:])

    def test(self, function: int) -> Test:
        """Return a fresh test that ends in a call of `function`."""
        test: Test = ()
        if self._functions[function].stateful and self.graph.stateful:
            while self.rng.random() < 0.35 and len(test) < 6:
                test = self.extended(test, self.set_up_call(self.graph.stateful))
        return self.extended(test, function)

    def set_up_call(self, functions: list[int]) -> int:
        """Choose one of some functions that may change what a later call does."""
        if self.steering:
            return self.steering.choose_call(CallRole.SET_UP, lambda: choice(self.rng, functions))
        return choice(self.rng, functions)

    def alive(self, kind: str) -> int:
        """Return how many of the earlier calls leave an object of `kind`."""
        return sum(kind in self._functions[index].yields for index, _ in self._calls)

    def _add_call(self, function: int, depth: int) -> None:
        signature = self._functions[function].signature
        assert signature is not None
        outer = self.sampler.local, self._taken, self.function, self.field
        self.sampler.local, self._taken = self.dictionary.local(function), {}
        self.function, self.field = function, ""
        seed_values = self.dictionary.seed_values.get(signature)
        if depth and seed_values and signature not in self.graph.kinds and self.rng.random() < 0.4:
            arguments = choice(self.rng, seed_values.items)
        else:
            arguments = self._draw(signature, depth)
        self.sampler.local, self._taken, self.function, self.field = outer
        self._calls.append((function, arguments))

    def _draw(self, kind: Type, depth: int) -> Value:
        self._nodes += 1
        rng = self.rng
        if type(kind) in _STYLED:
            return self._styled(kind)
        if kind.samples and rng.random() < _SAMPLE_SHARE and kind not in self.graph.kinds:
            return choice(rng, kind.samples)
        if isinstance(kind, Bool):
            return bool(self._option(kind, (1, 1)))
        if isinstance(kind, Choice):
            count = len(kind.options)
            weighed = 1 < count <= _MAX_WEIGHED
            return self._option(kind, (1,) * count) if weighed else randbelow(rng, count)
        if kind.fallback and isinstance(kind, Record) and not self._in_fallback:
            return self._draw_fallback(kind)
        if isinstance(kind, Record):
            depth = -_DEEP if kind.is_document else depth
            return tuple([self._draw_field(part, depth + 1) for part in kind.fields])
        minimal = depth > _DEEP or self._nodes > _MANY
        if isinstance(kind, Union):
            member = self._member(kind, minimal, depth)
            return member, self._draw(kind.members[member], depth + 1)
        if isinstance(kind, Seq):
            length = 0 if minimal or self.graph.depth[kind.item] == math.inf else self._length(kind)
            length = max(kind.min_len, min(length, kind.max_len))
            if length > 16:  # a large fixed array: a few distinct items serve as well
                items = [self._draw(kind.item, depth + 1) for _ in range(8)]
                return tuple(items * (length // 8 + 1))[:length]
            return tuple([self._draw(kind.item, depth + 1) for _ in range(length)])
        assert isinstance(kind, Ref)
        return self._ref(kind.kind, depth, minimal)

    def _draw_field(self, part: Field, depth: int) -> Value:
        outer = self.field
        self.field = outer if part.name in WRAPPERS else part.name
        value = self._draw(part.type, depth)
        self.field = outer
        return value

    def _option(self, kind: Type, weights: Sequence[float]) -> int:
        """Draw one of a type's options, by the rules' weights and the policy's factors."""
        if (prior := self.prior or self.dictionary.prior) is None:
            return weighted_index(self.rng, weights)
        factors = prior.factors(self.function, self.field, kind)
        weights = list(map(operator.mul, weights, factors))
        index = weighted_index(self.rng, weights)
        prior.drawn(self.function, self.field, kind, weights, index)
        return index

    def _styled(self, kind: Type) -> Value:
        styles, weigh, make = _STYLED[type(kind)]
        weights = weigh(self.sampler, kind)
        if kind.samples:
            weights = (_SAMPLE_SHARE / (1 - _SAMPLE_SHARE), *weights[1:])
        style = self._option(kind, weights)
        return make(self.sampler, kind, styles[style]) if style else choice(self.rng, kind.samples)

    def _draw_fallback(self, kind: Record) -> Value:
        """Each of its parts stands for a thing of its own, and has its own allowance."""
        nodes, values, self._in_fallback = self._nodes, [], True
        for part in kind.fields:
            self._nodes, known = 0, self.dictionary.seed_values.get(part.type)
            if known and part.type not in self.graph.kinds and self.rng.random() < 0.4:
                values.append(choice(self.rng, known.items))
            else:
                values.append(self._draw_field(part, -_DEEPER))
        self._nodes, self._in_fallback = nodes, False
        return tuple(values)

    def _length(self, kind: Seq) -> int:
        if kind.min_len == kind.max_len:
            return kind.min_len
        bias = self.sampler.size_bias
        rest = (1 - bias) / 10
        index = self._option(kind, (bias, rest, 2 * rest, 4 * rest, 3 * rest))
        return choice(self.rng, _LENGTHS[index - 1]) if index else self.sampler.size

    def _member(self, union: Union, minimal: bool, depth: int) -> int:
        depths = self.graph.depth
        members = union.members
        if minimal:
            # A fallback is a last resort, but may be the only way out of a recursive type.
            penalty = _DEEPER if depth < 2 * _DEEP else 0
            costs = [depths[member] + penalty * member.fallback for member in members]
            return costs.index(min(costs))
        weights = self.dictionary.weights(union)
        if union in self.graph.kinds:
            weights = [w * self._within_reach(m) for w, m in zip(weights, members, strict=True)]
        if any(weights):
            index = self._option(union, weights)
            if depths[members[index]] < math.inf:
                return index
        return self._member(union, True, depth)

    def _within_reach(self, kind: Type) -> bool:
        if self.graph.depth[kind] == math.inf:
            return False
        return self._may_add or not isinstance(kind, Ref) or self.alive(kind.kind) > 0

    def _ref(self, kind: str, depth: int, minimal: bool) -> int:
        alive = self.alive(kind)
        if not self._may_add:
            return 0 if self.rng.random() < 0.6 else randbelow(self.rng, alive)
        taken = self._taken.get(kind, 0)
        self._taken[kind] = taken + 1
        if not alive or (taken >= alive and not minimal and self.rng.random() < 0.75):
            self._make(kind, depth + 2, minimal)
        return taken

    def _make(self, kind: str, depth: int, minimal: bool) -> None:
        """Add calls that leave an object of `kind`, and perhaps some that change it."""
        rng, graph = self.rng, self.graph
        known = self.dictionary.producers.get(kind)
        if known and not minimal and len(self._calls) < 8 and rng.random() < 0.5:
            self._calls += choice(rng, known.items)
        elif producers := graph.producers.get(kind):
            self._add_call(self._producer(producers, minimal), depth)
        users = graph.users.get(kind)
        while users and depth < 6 and len(self._calls) < 8 and rng.random() < 0.25:
            self._add_call(self.set_up_call(users), depth + 2)

    def _producer(self, producers: list[int], minimal: bool) -> int:
        def draw() -> int:
            # The simpler of two, since constructors work more often than derived results do.
            drawn = [choice(self.rng, producers), choice(self.rng, producers)]
            return min(drawn, key=self._call_depth)

        if minimal:
            return min(producers, key=self._call_depth)
        return self.steering.choose_call(CallRole.PRODUCER, draw) if self.steering else draw()

    def _call_depth(self, function: int) -> float:
        signature = self._functions[function].signature
        assert signature is not None
        return self.graph.depth[signature]
