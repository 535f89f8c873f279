"""Calls such as a library's users make: public, on real objects, with names that recur."""

from collections import defaultdict
from collections.abc import Iterator
from random import Random

from a3c_cov.model.types import Bytes, Int, Ref, Type, Union, Value
from a3c_cov.model.values import Call, Test
from a3c_cov.search.callgraph import CallGraph
from a3c_cov.search.dictionary import Pool, ValuePool
from a3c_cov.search.generation.generator import ValueGenerator
from a3c_cov.search.generation.numbers import fit_int
from a3c_cov.search.rng import choice, randbelow

#: A union's usual members weigh at least this share of its heaviest.
_USUAL_WEIGHT = 0.8
#: How often any member of a union is drawn, and not a usual one.
_UNUSUAL = 0.02
_NAMES = (b"a", b"b", b"c", b"d", b"e", b"f")
_LONGEST_NAME = 48


class TypicalGenerator(ValueGenerator):
    """Draws calls that are likely to succeed, so that a long sequence of them gets somewhere."""

    def __init__(self, rng: Random, dictionary: ValuePool, graph: CallGraph) -> None:
        super().__init__(rng, dictionary, graph)

        def public(by_kind: dict[str, list[int]]) -> dict[str, list[int]]:
            found = {
                kind: [index for index in some if not self._functions[index].private]
                for kind, some in by_kind.items()
            }
            return {kind: some for kind, some in found.items() if some}

        self._producers = public(graph.producers)
        #: The public functions that take each kind of object that a public function makes.
        self.users = {k: some for k, some in public(graph.users).items() if k in self._producers}
        #: By function, the arguments that it had in sequences that were kept.
        self._known: dict[int, Pool[Value]] = defaultdict(lambda: Pool(32))

    def learn(self, test: Test) -> None:
        """Note the calls of a sequence that was worth keeping."""
        for function, arguments in test[-3:]:
            self._known[function].add(arguments)

    def varied(self, earlier: Test, call: Call) -> Call:
        """Return a call with one argument drawn again."""
        function, arguments = call
        signature = self._functions[function].signature
        assert signature is not None
        if not arguments:
            return call
        self.set_call(function, earlier)
        for _ in range(4):
            at = randbelow(self.rng, len(arguments))
            self._nodes = 0
            if (value := self._draw_field(signature.fields[at], 0)) != arguments[at]:
                break
        return function, (*arguments[:at], value, *arguments[at + 1 :])

    def _draw(self, kind: Type, depth: int) -> Value:
        rng, sampler = self.rng, self.sampler
        roll = rng.random()
        if isinstance(kind, Bytes) and kind.textual and roll < 0.9:
            return self._name().ljust(kind.min_len, b"a")[: kind.max_len]
        if isinstance(kind, Bytes) and roll < 0.4:  # enough to fill something
            length = 1 << 4 + randbelow(rng, 6)
            return b"a" * max(kind.min_len, min(length + randbelow(rng, length), kind.max_len))
        if isinstance(kind, Int) and not kind.ordinal and roll < 0.3:  # several flags
            flags = 0
            for _ in range(choice(rng, (2, 3, 4))):
                flags |= max(0, fit_int(kind, sampler.number()))
            return fit_int(kind, flags)
        return super()._draw(kind, depth)

    def _name(self) -> bytes:
        """Return a short name, one that an earlier call had, or two joined by a separator."""
        rng = self.rng
        earlier = [name for _, arguments in self._calls for name in _short_strings(arguments, 3)]
        name = choice(rng, earlier) if earlier and rng.random() < 0.6 else choice(rng, _NAMES)
        roll = rng.random()
        if roll < 0.25:
            words = [word for word in self.sampler.local.words.items if len(word) <= 2]
            pieces = [word.encode("latin-1", "ignore").replace(b"\0", b"") for word in words]
            for _ in range(choice(rng, (1, 1, 2)) if pieces else 0):
                name += choice(rng, pieces) + choice(rng, (*_NAMES[:3], b"", choice(rng, pieces)))
        elif roll < 0.35:
            name = name[:1] * choice(rng, (8, 20, 40))
        return name

    def _member(self, union: Union, minimal: bool, depth: int) -> int:
        if minimal or not union.weights or self.rng.random() < _UNUSUAL:
            return super()._member(union, minimal, depth)
        weights = [
            weight * (self._within_reach(member) and not member.fallback)
            for weight, member in zip(union.weights, union.members, strict=True)
        ]
        least = _USUAL_WEIGHT * max(weights)
        usual = [at for at, weight in enumerate(weights) if weight and weight >= least]
        return choice(self.rng, usual) if usual else super()._member(union, True, depth)

    def _within_reach(self, kind: Type) -> bool:
        is_private = isinstance(kind, Ref) and kind.kind not in self._producers
        return not is_private and super()._within_reach(kind)

    def _make(self, kind: str, depth: int, minimal: bool) -> None:
        if minimal or kind not in self._producers:
            super()._make(kind, depth, True)
            return
        drawn = [choice(self.rng, self._producers[kind]) for _ in range(2)]
        function = min(drawn, key=self._call_depth)
        self._add_call(function, depth)
        if (known := self._known.get(function)) and self.rng.random() < 0.6:
            self._calls[-1] = function, choice(self.rng, known.items)


def _short_strings(value: Value, depth: int) -> Iterator[bytes]:
    if isinstance(value, tuple) and depth:
        for part in value:
            yield from _short_strings(part, depth - 1)
    elif isinstance(value, bytes) and 0 < len(value) <= _LONGEST_NAME and 0 not in value:
        yield value
