"""Sites, decisions, operands and distances."""

import pytest

from a3c_cov.backends.python.backend import Backend
from a3c_cov.backends.python.child.distance import distance
from a3c_cov.model.program import SiteKind
from a3c_cov.model.trace import Batch
from a3c_cov.model.tree import VOCABULARY


def test_a_decision_reports_outcomes_operands_and_its_vector(load_source):
    loaded = load_source("""
        LIMIT = 40
        def f(a: int, b: int, s: str):
            total = a + b
            if 0 < total <= LIMIT or not s.startswith("id"):
                return 1
    """)
    run = loaded.trace("f", 30, 17, "ix")
    assert loaded.goals(run.covered) == {
        ("0 < total", True),
        ("total <= LIMIT", False),
        ("s.startswith('id')", False),
    }
    near = {loaded.module.site(goal).text: reading for goal, reading in run.comparisons.items()}
    assert near["total <= LIMIT"] == (7, 47, 40)
    assert near["s.startswith('id')"][1:] == ("ix", "id")
    ((decision, mask),) = run.vectors
    assert loaded.module.decisions[decision].walk(mask) == (0b111, True)
    site = loaded.module.sites[2]
    assert {"a", "b"} <= site.data_deps and "s" not in site.data_deps and 40 in site.constants


def test_loops_handlers_and_cases_are_goals(load_source):
    loaded = load_source("""
        def f(items: list[str]):
            for item in items:
                try:
                    number = int(item)
                except ValueError:
                    break
                match number:
                    case 7:
                        return
    """)
    loop = "for item in items"
    assert loaded.goals(loaded.trace("f", []).covered) == {(loop, False)}
    assert loaded.goals(loaded.trace("f", ["1", "x"]).covered) == {
        (loop, True),
        ("no case matches", True),
        ("except ValueError", True),
    }
    assert loaded.goals(loaded.trace("f", ["7"]).covered) == {(loop, True), ("case 7", True)}


def test_marked_lines_have_no_goals(load_source):
    loaded = load_source("""
        def f(n: int):
            if n == 1:  # pragma: no cover
                if n: pass
            elif n == 2:
                return "two"
            if n == 3:
                raise SystemError  # pragma: no cover
            for _ in range(n):  # pragma: no cover
                pass

        @staticmethod  # pragma: no cover
        def g(n: int):
            return n > 0
    """)
    goals = loaded.goals(loaded.module.goals[0])
    assert goals == {("n == 2", False), ("n == 2", True), ("not n == 3", True)}
    assert not loaded.function("g").listed


@pytest.mark.parametrize(
    ("kind", "right", "closer_and_closer"),
    [
        (SiteKind.EQ, 10, ["a", 500, 12, 9]),
        (SiteKind.EQ, "stop", ["", "s", "szzz", "stoq"]),
        (SiteKind.EQ, (1, 2), [(), (9,), (9, 9), (1, 3)]),
        (SiteKind.GT, 2.0, [float("nan"), -5.0, 1.0, 2.0]),
        (SiteKind.IN, {3, 90}, [40, 80, 4]),
        (SiteKind.SUFFIX, ".py", ["", "ay", "a_py"]),
    ],
)
def test_distance_falls_as_an_operand_comes_closer(kind, right, closer_and_closer):
    distances = [distance(kind, True, left, right) for left in closer_and_closer]
    assert distances == sorted(set(distances), reverse=True) and distances[-1] > 0


def test_trees_use_the_shared_vocabulary_and_run_nothing(tmp_path):
    good, bad = tmp_path / "good.py", tmp_path / "bad.py"
    good.write_text("raise SystemExit\ndef f(s):\n    return len(s) < 3\n")
    bad.write_text("def (")
    (tree,), nothing = Backend().trees([good, bad])
    assert " ".join(tree.kinds) == "function parameter block return lt call_length name int"
    assert tree.parents == (-1, 0, 0, 2, 3, 4, 5, 4)
    assert set(tree.kinds) <= set(VOCABULARY) and nothing == []


def test_a_predicate_lends_its_distance_to_the_condition_that_calls_it(load_source):
    loaded = load_source("""
        def big(n): return n > 100
        def f(n: int):
            if big(n): pass
    """)
    goal = loaded.module.goals[1][-1]
    far, near = (loaded.trace("f", n).comparisons[goal][0] for n in (0, 99))
    assert 0 < near < far < 1


def test_a_loop_that_is_left_early_reads_the_condition_that_ended_it(load_source):
    loaded = load_source("""
        def f(items: list[int]):
            for place, item in enumerate(items):
                if item != 10 * place:
                    return
    """)
    runs_out = loaded.module.goals[0][1]
    inputs = [[0, 90, 0], [0, 11, 0], [0, 10, 500]]
    readings = [loaded.trace("f", items).comparisons[runs_out] for items in inputs]
    assert readings[0][0] > readings[1][0] > readings[2][0]
    assert readings[2][1:] == (500, 20)


SUBCLASSED = """
import enum, re

class Word(str):
    pass

class Mode(str, enum.Enum):
    def __new__(cls, text):
        member = str.__new__(cls, text)
        member._value_ = Word(text)
        return member

    ON = "on"

PATTERN = re.compile(Word("[a-f]+"))

def check(text: str):
    if text == Mode.ON:
        return 1
    return bool(PATTERN.match(text))
"""


def test_a_subclass_of_str_is_reported_as_plain_text(load_source):
    loaded = load_source(SUBCLASSED)
    test = (loaded.call("check", "x"),)
    trace = loaded.runner.run_batch(Batch(test, (), [test])).traces[0]
    assert [each[1:] for each in trace.comparisons.values()] == [("x", "on")]
    assert [hint.value[0] for hint in trace.hints] == ["[a-f]+"]
