"""Make a test simpler while it still does its job."""

from collections.abc import Callable, Iterator, Sequence

from a3c_cov.core import types
from a3c_cov.core.program import Module
from a3c_cov.core.types import Type, Value
from a3c_cov.core.values import Path, Test, children, replaced, type_at, value_at
from a3c_cov.search.archive import Entry
from a3c_cov.suite.lab import Lab
from a3c_cov.suite.simpler import cost, shortened, simpler

#: Picks the first of some runs that still does the job.
Judge = Callable[[list[Entry]], Entry | None]

#: Passes over a test. Later ones only gain where one value had been holding another up.
MAX_PASSES = 3
#: Variants go to the child in growing batches, since one of the first few usually serves.
_FIRST_BATCH = 4
#: Numbers that are shrunk together, two at a time.
_MAX_TIED = 6


def first_that(serves: Callable[[Entry], bool]) -> Judge:
    """Make a judge from a test of one run."""
    return lambda entries: next(filter(serves, entries), None)


def shrink(lab: Lab, entry: Entry, judge: Judge, runs: int) -> Entry:
    """Return the simplest variant that `judge` accepts and that `runs` executions can find."""
    shrinker = _Shrinker(lab, entry, judge, runs)
    for _ in range(MAX_PASSES):
        before = shrinker.best
        shrinker.drop_calls()
        shrinker.simplify_nodes()
        shrinker.simplify_tied_numbers()
        if shrinker.best is before or shrinker.spent():
            break
    return shrinker.best


class _Shrinker:
    def __init__(self, lab: Lab, entry: Entry, judge: Judge, runs: int) -> None:
        self.best = entry
        self._lab = lab
        self._judge = judge
        self._runs = runs
        self._tried = {entry.test}

    def spent(self) -> bool:
        return self._runs <= 0 or self._lab.spent()

    def drop_calls(self) -> None:
        while self._adopt(list(shortened(self.best.test, 1))):
            pass

    def simplify_nodes(self) -> None:
        """Work from the top down, so that no effort goes into a part that is then dropped."""
        call = len(self.best.test) - 1
        while call >= 0:
            self._simplify(_signature(self._lab.module, self.best.test, call), (call, 1))
            call -= 1

    def simplify_tied_numbers(self) -> None:
        """Move numbers together, where a guard ties them: `a == b`, or `a + 1 > b` at its bound."""
        paths = [path for path, _ in _numbers(self._lab.module, self.best.test)]
        if len(paths) < 2:
            return
        for path in paths[:_MAX_TIED]:
            while not self.spent() and self._adopt(list(self._tied_variants(path))):
                pass

    def _tied_variants(self, path: Path) -> Iterator[Test]:
        test, value = self.best.test, value_at(self.best.test, path)
        numbers = dict(_numbers(self._lab.module, test))
        if path not in numbers:
            return
        others = [
            (other, held)
            for other in numbers
            if other != path and type(held := value_at(test, other)) is type(value)
        ]
        near = [(other, held) for other, held in others if abs(held - value) <= 2]
        groups = [near, *([pair] for pair in others[:_MAX_TIED] if [pair] != near)]
        for option in simpler(numbers[path], value)[:8]:
            for group in filter(None, groups):
                for sign in (1, -1):
                    moves = {other: option + (held - value) for other, held in group}
                    if sign < 0:
                        moves = {other: held + (value - option) for other, held in group}
                    moves[path] = option
                    if _is_gain(test, numbers, moves):
                        variant = test
                        for where, new in moves.items():
                            variant = replaced(variant, where, new)
                        yield variant

    def _simplify(self, kind: Type, path: Path) -> None:
        while not self.spent():
            test = self.best.test
            options = simpler(kind, value_at(test, path))
            if not self._adopt([replaced(test, path, option) for option in options]):
                break
        for index, inner in children(kind, value_at(self.best.test, path)):
            if not self.spent():
                self._simplify(inner, (*path, index))

    def _adopt(self, tests: Sequence[Test]) -> bool:
        """Take the first of `tests` that serves, and say whether there was one."""
        fresh = [test for test in dict.fromkeys(tests) if test not in self._tried]
        size = _FIRST_BATCH
        while fresh and not self.spent():
            size = min(size, self._runs)
            batch, fresh = fresh[:size], fresh[size:]
            self._runs -= len(batch)
            # A test that ends early has lost calls, and the paths into it would not hold.
            whole = set(batch)
            found = self._judge([run for run in self._lab.run(batch) if run.test in whole])
            self._tried.update(batch)
            if found is not None:
                self.best = found
                return True
            size *= 3
        return False


def _signature(module: Module, test: Test, call: int) -> Type:
    return type_at(module.test_type, test, (call, 1))


def _numbers(module: Module, test: Test) -> Iterator[tuple[Path, Type]]:
    """Yield the first few numbers of a test that are not zero, the last call's first."""
    queue: list[tuple[Path, Type, Value]] = [
        ((call, 1), _signature(module, test, call), test[call][1])
        for call in reversed(range(len(test)))
    ]
    for path, kind, value in queue:
        if isinstance(kind, types.Int | types.Float):
            if value:
                yield path, kind
        elif len(queue) < 64:
            queue += [((*path, i), inner, value[i]) for i, inner in children(kind, value)]


def _is_gain(test: Test, kinds: dict[Path, Type], moves: dict[Path, Value]) -> bool:
    """Say whether new numbers fit their types, and are simpler when taken together."""
    for path, value in moves.items():
        kind = kinds[path]
        if isinstance(kind, types.Int) and (
            (kind.low is not None and value < kind.low)
            or (kind.high is not None and value > kind.high)
        ):
            return False
    gain = sum(
        cost(kinds[path], value_at(test, path)) - cost(kinds[path], value)
        for path, value in moves.items()
    )
    return gain > 1e-9
