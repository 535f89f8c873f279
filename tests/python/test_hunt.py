"""Hazards have distances, and the properties that code suggests are checked."""

import math

import pytest

from a3c_cov.model.backend import Case
from a3c_cov.model.trace import Batch, Status

HAZARDS = """
    def f(xs: list[int], i: int, d: int, name: str | None):
        table = {"a": 1}
        xs[i] += 7 // d
        if table["a"] and [x for x in xs if xs[-1]]:
            return min(xs), name.upper()
"""
BROKEN = '''
    def encode(text: str) -> str:
        return text.replace(" ", "+")
    def decode(text: str) -> str:
        return text.replace("+", " ")
    def half(n: int) -> int:
        return n // 2 if n % 2 == 0 else n / 2
    def names(n: int) -> list[str]:
        return ["a", n] if n else []
    def head(n: int):
        file = open("notes.txt", "w")
        if n > 5:
            return n
        file.close()
    def opened(n: int):
        return open("notes.txt", "w")
    def double(n):
        """
        >>> double(2)
        5
        """
        return 2 * n
    def third(n):
        """
        >>> n = 1
        >>> third(n)
        0.3333
        >>> print(third(3))
        1.0
        >>> third(unknown)
        7
        """
        return n / 3
    class Tag:
        def __init__(self, name: str, size: int = 0):
            self.name, self.size = name, size
        def __eq__(self, other):
            return self.name == other.name
        def __hash__(self):
            return hash((self.name, self.size))
'''


def test_each_hazard_has_a_distance_but_only_in_the_hunt(load_source):
    loaded = load_source(HAZARDS)

    def distances(*arguments, hunting=True):
        test = (loaded.call("f", *arguments),)
        trace = loaded.runner.run_batch(Batch(test, (), [test], hunting=hunting)).traces[0]
        return {loaded.module.site(goal).text: each[0] for goal, each in trace.hazards.items()}

    assert distances([1, 2, 3], 1, -4, "a") == {
        **{"xs[i]": 2, "7 // d": 4, "table['a']": 1},
        **{"xs[-1]": 3, "min(xs)": 3, "name.upper": 1},
    }
    assert distances([1], -2, 1, "a") == {"xs[i]": 0}
    assert distances([1], 0, 1, None)["name.upper"] == 0
    assert distances([1], 0, 1, "a", hunting=False) == {}


def test_the_search_finds_a_divisor_that_no_branch_asks_for(load_source):
    loaded = load_source("def f(a: int):\n    return 10 // (a * 7 - 86_415 * 7 - 49)\n")
    (found,) = loaded.search(600, hunts=True).findings[0].values()
    assert loaded.subject.show(found.test).replace("_", "") == "f(86422)"


def test_a_placeholder_for_a_type_promises_nothing(load_source):
    loaded = load_source("""
        Item = None
        def wrap(x: int) -> list[Item]:
            return [x]
        def lose(x: int) -> list[None]:
            return [x]
    """)
    runs = loaded.runner.trace([(loaded.call(name, 1),) for name in ("wrap", "lose")])
    assert [run.cause for run in runs] == ["", "annotation@lose"]


def test_a_broken_property_is_a_finding_that_its_reproducer_repeats(load_source):
    loaded = load_source(BROKEN)
    calls = [("encode", "a+b"), ("half", 3), ("names", 1), ("head", 9)]
    tests = [(loaded.call(*call),) for call in calls]
    tests += [(loaded.call("Tag.__init__", "a", size=1),), loaded.module.checks[0]]
    runs = loaded.runner.trace(tests)
    assert [(run.kind, run.cause) for run in runs] == [
        ("exception", "round trip@encode"),
        ("exception", "annotation@half"),
        ("exception", "annotation@names"),
        ("leak", "unclosed file@11"),
        ("exception", "hash@Tag.__hash__"),
        ("exception", "docstring example@double"),
    ]
    assert all(run.status is Status.RETURNED for run in runs) and not runs[-1].covered
    assert all(loaded.subject.reproduces(*pair, math.inf) for pair in zip(tests, runs, strict=True))

    sound = [("encode", "a b"), ("half", 4), ("names", 0), ("head", 1), ("opened", 1)]
    tests = [*((loaded.call(*call),) for call in sound), loaded.module.checks[1]]
    assert [run.cause for run in loaded.runner.trace(tests)] == [""] * len(tests)


@pytest.mark.parametrize(("argument", "is_marked"), [(3, True), (4, False)])
def test_a_test_that_records_a_broken_property_says_so(load_source, argument, is_marked):
    loaded = load_source("def half(n: int) -> int:\n    return n / 2 if n % 2 else n // 2\n")
    case = Case((loaded.call("half", argument),), loaded.trace("half", argument))
    (text,) = loaded.subject.write([case], "subject", math.inf).files.values()
    assert ("# Possible bug: this result is not of the annotated type." in text) == is_marked


def test_a_repeated_call_is_shown_as_a_loop(load_source):
    loaded = load_source("def f(n: int):\n    return n\n")
    assert loaded.subject.show((loaded.call("f", 1),) * 40) == "[f(1) for _ in range(40)]"
