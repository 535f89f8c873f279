"""The dictionary: a module's literals, values seen at run time, and inputs that worked."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

from a3c_cov.model.program import Module
from a3c_cov.model.trace import Hint, Status, Trace
from a3c_cov.model.types import Operand, Record, Seq, Type, Union, Value
from a3c_cov.model.values import Test, children, tested_function
from a3c_cov.search.generation.options import ValuePrior

T = TypeVar("T")

#: Longer strings are prose or data rather than something an input has to contain.
MAX_WORD = 200
#: How far down the call graph a function's literals are gathered, and from how many functions.
_CALLEE_DEPTH, _MAX_CALLEES = 3, 24
_LEAST_PENALTY = 0.1


class Pool(Generic[T]):
    """Distinct items in a list of bounded length. Once it is full, old hints give way to new."""

    def __init__(self, limit: int = 256) -> None:
        self.items: list[T] = []
        self._members: set[T] = set()
        self._limit = limit
        self._turn = 0

    def __len__(self) -> int:
        return len(self.items)

    def __contains__(self, item: T) -> bool:
        return item in self._members

    def add(self, item: T) -> None:
        """Add `item`. The first half of a full pool, which holds the code's literals, stays."""
        if item in self._members:
            return
        self._members.add(item)
        if len(self.items) < self._limit:
            self.items.append(item)
            return
        half = self._limit // 2
        place = half + self._turn % half
        self._turn += 1
        self._members.discard(self.items[place])
        self.items[place] = item


class Literals:
    """Numbers and strings by their use. Bytes are held as Latin-1 text."""

    def __init__(self, constants: Iterable[Operand] = ()) -> None:
        self.numbers: Pool[int | float] = Pool()
        self.words: Pool[str] = Pool()
        self.samples: Pool[str] = Pool(64)
        self.patterns: Pool[tuple[str, int]] = Pool(64)
        for constant in constants:
            self.add(constant)

    def add(self, constant: Operand) -> None:
        """Add a literal or a compared operand."""
        if isinstance(constant, tuple):
            for member in constant:
                self.add(member)
        elif isinstance(constant, str | bytes):
            if 0 < len(constant) <= MAX_WORD:
                self.words.add(as_text(constant))
        elif isinstance(constant, int | float) and constant == constant:
            self.numbers.add(constant + 0)

    def learn(self, hint: Hint) -> None:
        """Add a value that was seen at run time."""
        if hint.kind == "pattern":
            self.patterns.add((as_text(hint.value[0]), hint.value[1]))
        elif hint.kind == "sample" and isinstance(hint.value, str | bytes):
            self.samples.add(as_text(hint.value))
        else:
            self.add(hint.value)


def as_text(string: str | bytes) -> str:
    """Return a string of either kind as text, a character a byte."""
    return string if isinstance(string, str) else string.decode("latin-1")


class ValuePool:
    """Everything that random values are drawn from, for one module."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.shared = Literals(module.constants)
        for function in module.functions:
            for constant in function.constants:
                self.shared.add(constant)
        for pattern in module.patterns:
            self.shared.learn(Hint("pattern", pattern))
        #: Tests that ended cleanly and leave an object of each kind.
        self.producers: dict[str, Pool[Test]] = defaultdict(lambda: Pool(48))
        #: Values of each type that took part in a run that was worth keeping.
        self.seed_values: dict[Type, Pool[Value]] = defaultdict(lambda: Pool(32))
        #: Set by a learned policy. Without one, values are drawn by the rules' weights alone.
        self.prior: ValuePrior | None = None
        self._local: dict[int, Literals] = {}
        self._outcomes: dict[Union, list[list[float]]] = {}
        self._weights: dict[Union, list[float]] = {}
        self._unlocked: set[Type] = set()
        #: By union and member: a factor for each time that another member repaired a test.
        self._penalties: dict[tuple[Type, int], float] = {}
        self._lock = threading.Lock()

    def is_locked(self, kind: Type) -> bool:
        """Say whether a union's member is a fallback that may not be drawn yet."""
        return kind.fallback and kind not in self._unlocked

    def unlock(self, fallbacks: Iterable[Type]) -> None:
        """Let these be drawn from now on."""
        with self._lock:
            self._unlocked.update(fallbacks)
            self._weights.clear()

    def local(self, function: int) -> Literals:
        """Return the literals of a function and its callees, and the hints from calling it."""
        if function not in self._local:
            functions, reached, level = self.module.functions, [function], [function]
            for _ in range(_CALLEE_DEPTH):
                callees = dict.fromkeys(c for f in level for c in functions[f].callees)
                level = [c for c in callees if c not in reached][: _MAX_CALLEES - len(reached)]
                reached += level
            literals = Literals(c for f in reached for c in functions[f].constants)
            self._local.setdefault(function, literals)
        return self._local[function]

    def is_producer(self, test: Test) -> bool:
        """Say whether the test is one of the `producers`."""
        kinds = self.module.functions[tested_function(test)].yields
        return any(test in self.producers.get(kind, ()) for kind in kinds)

    def weights(self, union: Union) -> list[float]:
        """Return each member's weight, lowered by the share of its runs that went wrong."""
        if (weights := self._weights.get(union)) is None:
            weights = union.weights or [1.0] * len(union.members)
            if outcomes := self._outcomes.get(union):
                weights = [
                    weight * (0.03 + ((good + 1) / (good + bad + 1)) ** 2)
                    for weight, (good, bad) in zip(weights, outcomes, strict=True)
                ]
            weights = [
                weight * self._penalties.get((union, index), 1.0) * (not self.is_locked(member))
                for index, (weight, member) in enumerate(zip(weights, union.members, strict=True))
            ]
            self._weights[union] = weights
        return weights

    def note_repair(self, kind: Type, old: Value, new: Value) -> None:
        """Take in a change of a value that got a run past an exception."""
        with self._lock:
            self.seed_values[kind].add(new)
            if isinstance(kind, Union) and old[0] != new[0]:
                penalty = self._penalties.get((kind, old[0]), 1.0)
                self._penalties[kind, old[0]] = max(_LEAST_PENALTY, penalty / 2)
                self._penalties.pop((kind, new[0]), None)
                self._weights.pop(kind, None)

    def learn(self, test: Test, trace: Trace, kept: bool) -> None:
        """Take in a run. `kept` says that the archive wanted it."""
        with self._lock:
            self._learn(test, trace, kept)

    def _learn(self, test: Test, trace: Trace, kept: bool) -> None:
        index, arguments = test[-1]
        for hint in trace.hints:
            self.shared.learn(hint)
            self.local(index).learn(hint)
        functions = self.module.functions
        signature = functions[index].signature
        if signature is not None:
            rejected = trace.status is Status.EXPECTED_EXCEPTION
            blame = 0.5 if rejected else float(trace.status.severity > 0)
            self._visit(signature, arguments, blame, kept and trace.status is Status.RETURNED)
            if kept and rejected and trace.bypasses_constructor:
                self._seed_fallbacks(signature, arguments)
        returned = test if trace.status is Status.RETURNED else test[:-1]
        if returned and len(returned) <= 8 and (kept or len(returned) == 1):
            for kind in dict.fromkeys(k for call in returned for k in functions[call[0]].yields):
                self.producers[kind].add(returned)

    def _seed_fallbacks(self, kind: Type, value: Value) -> None:
        """Fakes that led to new code are of use even if that ends in an exception or an exit."""
        if kind.fallback:
            self._visit(kind, value, 0.0, True)
        else:
            for index, part in children(kind, value):
                self._seed_fallbacks(part, value[index])

    def _visit(self, kind: Type, value: Value, blame: float, seed_values: bool) -> None:
        if seed_values:
            self.seed_values[kind].add(value)
        if isinstance(kind, Union):
            if kind not in self._outcomes:
                self._outcomes[kind] = [[0.0, 0.0] for _ in kind.members]
            counts = self._outcomes[kind][value[0]]
            counts[0] += 1 - blame
            counts[1] += blame
            self._weights.pop(kind, None)
            self._visit(kind.members[value[0]], value[1], blame, seed_values)
        elif isinstance(kind, Record):
            for part, item in zip(kind.fields, value, strict=True):
                self._visit(part.type, item, blame, seed_values)
        elif isinstance(kind, Seq):
            for item in value[:2]:
                self._visit(kind.item, item, blame, seed_values)
