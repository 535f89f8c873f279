"""Each operator, used alone, gets through the kind of guard that it is for, in both languages."""

import contextlib
import math
import re
from random import Random
from typing import NamedTuple

import numpy as np
import pytest

from a3c_cov.backends import language_named
from a3c_cov.model import types
from a3c_cov.model.backend import BuildOptions
from a3c_cov.search.actions import Edit
from a3c_cov.search.budget import SearchLimits
from a3c_cov.search.callgraph import CallGraph
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.driver import replay, steps
from a3c_cov.search.objectives import ObjectiveKind
from a3c_cov.search.operators.table import Operator

SEEDS = range(3)
#: Longer than any fresh string, but for those that repeat one character.
LONG = "qr" * 150


class Case(NamedTuple):
    #: One letter for each parameter: see `PARAMETERS`.
    parameters: str
    #: In Python. `in_c` translates it.
    guard: str
    #: The arguments of the first test.
    start: tuple
    executions: int
    #: Whether the guard is out of reach of as many fresh values.
    beats_fresh: bool = True
    #: Used only while the operator is masked.
    helper: Operator | None = None
    #: An index into `BATCH_LENGTHS`.
    length: int = 0
    #: Calls of these functions come first in that test.
    before: tuple[str, ...] = ()


CASES = {
    "FRESH": Case("a", "a % 5 == 3", (0,), 60, beats_fresh=False),
    "CONSTANT": Case("a", "a ^ 90210 == 0", (5,), 6, beats_fresh=False),
    "BOUNDARY": Case("x", "x != x", (1.5,), 6, beats_fresh=False),
    "STEP": Case("a", "a // 1000 == 777 and a % 1000 == 502", (777_500,), 12),
    "SCALE": Case("a", "a > 9999 and a % 1009 == 0 and a % 32 == 0", (1009 * 11,), 60),
    "BITS": Case("a", "a >> 8 & 0xFFF == 0xABC", (5,), 12),
    "CMP_SUBSTITUTE": Case("ab", "a == b * 7 + 123456", (5, 1000), 6),
    "SECANT": Case("a", "a * 37 + 11 == 4567883", (5,), 12),
    "COPY": Case("ab", "a > 1000000 and b > 1000000 and a % 9973 == b % 9973", (7654321, 5), 6),
    "JOINT": Case("ab", "a + b == 1000 and a - b == 214", (400, 600), 60),
    "FORCE_AND_REPAIR": Case(
        "ab", "a + b == 99999 and a == 4711", (9, 99990), 30, helper=Operator.SECANT
    ),
    "INSERT": Case("s", "len(s) > 310 and s[4] != s[5]", (LONG,), 30),
    "DELETE": Case("s", "len(s) > 290 and len(s) < 298", ("q" * 300,), 30),
    "REPLACE": Case("s", "len(s) == 300 and s[-1] != s[0]", ("q" * 300,), 150),
    "SPLICE": Case("s", "len(s) > 400 and s[4] != s[5]", (LONG,), 30),
    "RESIZE": Case("s", "len(s) * 3 == 411", ("abc",), 30),
    "PATTERN": Case("s", "CODE.fullmatch(s)", ("",), 6, beats_fresh=False),
    "TOKEN": Case("s", "len(s) > 290 and s[9] < 'a' and s[4] != s[5]", (LONG,), 100),
    "SWEEP": Case("d", "len(d) == 1 and d[0] * 7 % 256 == 237", (b"a",), 1000, False, length=2),
    "SWITCH": Case("f", "f", (False,), 1, beats_fresh=False),
    "ARRANGE": Case(
        "v", "v[1] - v[0] == 37 and v[2] - v[1] == 37 and v[3] - v[2] == 37", ((9, 1, 8, 2),), 12
    ),
    "HAVOC": Case("s", "len(s) > 290 and s[0] != s[1] and s[-1] != s[-2]", ("q" * 300,), 300),
    "ADD_CALL": Case("", "tally(0) > 0", (), 30),
    "DROP_CALL": Case("", "tally(0) < 2", (), 6, before=("bump", "bump")),
    "REPEAT_CALL": Case("", "tally(0) == 13", (), 30, before=("bump",)),
    "RESTART": Case("ab", "a > 0 and b < a", (-5, 0), 30, beats_fresh=False),
    "LINE_SEARCH": Case(
        "ab", "a + b == 1000 and a * 3 - b == 90200", (400, 600), 60, helper=Operator.JOINT
    ),
    "GAUSSIAN": Case("a", "a // 10000000 == 9 and a % 3 == 1", (5 * 10**7,), 200),
}
#: The C back end reports no regular expressions.
PYTHON_ONLY = {"PATTERN"}

PARAMETERS = {
    "a": ("a: int", "int a"),
    "b": ("b: int", "int b"),
    "x": ("x: float", "double x"),
    "f": ("f: bool", "bool f"),
    "s": ("s: str", "const char *s"),
    "d": ("d: bytes", "const char *d"),
    "v": ("v: list[int]", "const int v[4]"),
}
PYTHON_HEAD = """import re
CODE = re.compile('[A-F]{3}-[0-9]{4}')
total = 0
def tally(amount: int) -> int:
    global total
    total += amount
    return total
def bump():
    tally(1)
"""
C_HEAD = """#include <stdbool.h>
#include <string.h>
static int tally(int amount) { static int total; return total += amount; }
void bump(void) { tally(1); }
"""


def in_c(guard):
    guard = re.sub(r"([^=]*[&^][^=]*) ==", r"(\1) ==", guard)
    guard = re.sub(r"s\[(-\d)\]", r"s[len(s)\1]", guard).replace("d[0]", "(unsigned char)d[0]")
    return guard.replace(" and ", " && ").replace("//", "/").replace("len(", "strlen(")


def source(language):
    functions = []
    for name, case in CASES.items():
        declared = ", ".join(PARAMETERS[letter][language == "c"] for letter in case.parameters)
        if language == "python":
            functions.append(f"def f_{name}({declared}):\n    if {case.guard}:\n        return 1\n")
        elif name not in PYTHON_ONLY:
            body = f"if ({in_c(case.guard)}) return 1; return 0;"
            functions.append(f"int f_{name}({declared or 'void'}) {{ {body} }}\n")
    return (C_HEAD if language == "c" else PYTHON_HEAD) + "".join(functions)


@pytest.fixture(scope="module", params=["python", "c"])
def loaded(request, tmp_path_factory):
    """The call graph and a runner of one file that has all the guards."""
    path = tmp_path_factory.mktemp("guards") / ("guards.c" if request.param == "c" else "guards.py")
    path.write_text(source(request.param))
    subject = language_named(request.param).load(path, BuildOptions(), bool, math.inf)
    with contextlib.closing(subject), contextlib.closing(subject.start()) as runner:
        yield CallGraph(subject.module), runner


class OnlyPolicy:
    """Uses the first of some operators that is not masked, on any slot that it fits."""

    def __init__(self, length, *operators):
        self.length = length
        self.operators = [operator for operator in operators if operator is not None]

    def aim(self, campaign, objectives, rng):
        return next((o for o in objectives if o.kind is ObjectiveKind.BRANCH), objectives[0])

    def act(self, episode):
        mask = episode.action_mask()
        for operator in self.operators if episode.objective.kind is ObjectiveKind.BRANCH else ():
            if len(slots := np.flatnonzero(mask[:, operator])):
                return Edit(int(episode.rng.choice(slots)), operator, self.length)
        return None


def as_value(kind, plain):
    """Return a plain value as a value of `kind`, which in C may be a union or a buffer."""
    if isinstance(kind, types.Union):
        index = next(i for i, m in enumerate(kind.members) if not isinstance(m, types.Choice))
        return index, as_value(kind.members[index], plain)
    return plain.encode() if isinstance(kind, types.Bytes) and isinstance(plain, str) else plain


def passes(loaded, name, policy, seed):
    """Say whether the policy makes the guard of a case true within its executions."""
    (graph, runner), case = loaded, CASES[name]
    functions = graph.module.functions
    index = {function.name: at for at, function in enumerate(functions)}
    target = index[f"f_{name}"]
    fields = zip(functions[target].signature.fields, case.start, strict=True)
    call = target, tuple(as_value(field.type, plain) for field, plain in fields)
    campaign = Campaign(graph, SearchLimits(case.executions), {target})
    goal = graph.module.goals[target][-1]
    runner.forget()
    replay(campaign, runner, [(*((index[earlier], ()) for earlier in case.before), call)])
    assert goal not in campaign.archive.covered
    taken = steps(campaign, runner, policy, Random(seed), lambda: math.inf)
    return any(goal in campaign.archive.covered for _ in taken)


def test_every_operator_has_a_case():
    assert list(CASES) == [operator.name for operator in Operator]


@pytest.mark.parametrize("name", CASES)
def test_the_operator_passes_its_guard(loaded, name):
    case = CASES[name]
    if name in PYTHON_ONLY and loaded[0].module.language == "c":
        assert not loaded[0].module.patterns
        return
    policy = OnlyPolicy(case.length, Operator[name], case.helper)
    assert [passes(loaded, name, policy, seed) for seed in SEEDS] == [True] * len(SEEDS)
    if case.beats_fresh:
        without = OnlyPolicy(case.length, Operator.FRESH, case.helper)
        assert [passes(loaded, name, without, seed) for seed in SEEDS] == [False] * len(SEEDS)
