"""Suites for real files: small, plain, and strong."""

import math
from collections import Counter
from contextlib import closing
from random import Random
from types import SimpleNamespace

import pytest

from a3c_cov.policy.rules import RulesPolicy
from a3c_cov.run.reproducers import write_reproducers
from a3c_cov.search.budget import SearchLimits
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.driver import replay, search
from a3c_cov.suite import mutants
from a3c_cov.suite.budgeted_runner import BudgetedRunner
from a3c_cov.suite.builder import SuiteBuilder, SuiteOptions
from a3c_cov.suite.cases import arrange
from a3c_cov.suite.merge import merged
from a3c_cov.suite.requirements import Requirements
from a3c_cov.suite.shrink import shrink, strip

LIMIT = """
def allowed(age: int, member: bool) -> int:
    if age >= 4000 and member:
        return age * 3
    return 7
"""


@pytest.fixture
def bench(task_of, request):
    """Return the subject of some source, and a child for after its search or its given tests."""

    def make(source, tests=(), executions=None, deadline=math.inf):
        task = task_of(source)
        campaign = Campaign(task.campaign.graph, SearchLimits(executions))
        child = task.subject.start()
        request.addfinalizer(child.close)
        replay(campaign, child, tests)
        if executions and not tests:
            search(campaign, child, RulesPolicy(), Random(0), lambda: math.inf)
        return task.subject, BudgetedRunner(campaign.result(), child, Random(0), lambda: deadline)

    return make


def compose(builder):
    builder.refine()
    return builder.complete()


def composed(bench, source, deadline=math.inf, mutate=False):
    subject, runner = bench(source, executions=400, deadline=deadline)
    options = SuiteOptions(
        runner.search.functions, mutant_runner=subject.mutant_runner if mutate else None
    )
    return subject, runner, compose(SuiteBuilder(runner, options))


def test_a_suite_that_is_short_of_time_has_only_the_tests_that_branches_need(bench):
    source = "def rank(a: int, b: bool, c: bool):\n    return 1 if a >= 4000 and (b or c) else 0\n"
    _, runner, whole = composed(bench, source)
    lean = compose(SuiteBuilder(runner, SuiteOptions([0], only_branches=True)))

    def covered(suite):
        return {goal for case in suite.cases for goal in case.trace.covered}

    assert covered(lean) == covered(whole)
    assert len(lean.cases) <= min(4, len(whole.cases)) and not lean.refined
    assert not any(case.boundary for case in lean.cases)


def arguments(suite):
    return [case.test[-1][1] for case in suite.cases]


@pytest.mark.parametrize(
    ("signature", "condition", "start", "simplest"),
    [
        ("n: int", "n > 73", (918273,), (100,)),
        ("a: int, b: int", "a == b + 1 > 1", (90211, 90210), (2, 1)),
        ("x: float", "2.5 < x < 7.5", (6.123456789,), (3.0,)),
        ("s: str", "'=' in s[1:] and s[-1].isdigit()", ("\x07kéy = v\u4e2d 42",), ("a=0",)),
        ("xs: list[int]", "len(set(xs)) > 1", ((-77, 5012, 9, 9, 123456),), ((0, 1),)),
    ],
)
def test_shrinking_ends_on_the_simplest_input(bench, signature, condition, start, simplest):
    _, runner = bench(f"def f({signature}):\n    if {condition}:\n        return 1\n")
    (entry,) = runner.run([((0, start),)])
    shrunk = shrink(runner, entry, lambda run: run.trace.covered == entry.trace.covered, 600)
    assert shrunk.test == ((0, simplest),)


def test_shrinking_drops_calls_that_do_not_matter(bench):
    _, runner = bench("def f(n: int):\n    return n\n")
    (entry,) = runner.run([((0, (5,)),) * 6])
    assert shrink(runner, entry, lambda run: True, 100).test == ((0, (0,)),)


FLAGS = """
def f(a: int, b: int, c: int, d: int):
    if a > 5:
        d += 1
    if b > 5:
        d += 2
    if c > 5:
        return None
    if a == 77:
        d += 3
    return d
"""


def test_stripping_resets_only_what_is_not_needed(bench):
    _, runner = bench(FLAGS)
    (entry,) = runner.run([((0, (1, 1, 1, 1)), (0, (3, 9182, -4, 55)))])
    wanted = runner.run([entry.test[1:]])[0].trace.covered
    stripped = strip(runner, entry, lambda run: run.trace.covered >= wanted, 100)
    assert stripped.test == ((0, (0, 9182, 0, 0)),)


def test_tests_are_merged_unless_one_would_hide_what_the_other_shows(bench):
    _, runner = bench(FLAGS)
    inputs = [(0, 0, 0, 0), (77, 0, 0, 0), (0, 9, 0, 0), (0, 0, 9, 0)]
    tests = runner.run([((0, each),) for each in inputs])
    fewer = merged(runner, Requirements(runner.module, [0], tests), tests)
    assert [entry.test[0][1] for entry in fewer] == [(0, 0, 0, 0), (0, 0, 9, 0), (77, 9, 0, 0)]


def test_both_sides_of_a_bound_are_tested_with_no_test_to_spare(bench):
    _, _, suite = composed(bench, LIMIT)
    ages = sorted(age for age, _ in arguments(suite))
    assert ages[:2] == [3999, 4000] and len(ages) == 3
    assert any(case.boundary for case in suite.cases)


def test_with_no_time_to_polish_the_coverage_is_still_kept(bench):
    _, runner, suite = composed(bench, LIMIT, deadline=0.0, mutate=True)
    covered = {goal for case in suite.cases for goal in case.trace.covered}
    assert covered == set(runner.archive.covered) == set(runner.module.goals[0])
    assert not suite.killers and "no time" in suite.notes[0]


def test_arithmetic_is_not_shown_on_zeros(bench):
    source = "def area(width: int, height: int, unused: int):\n    return width * height\n"
    assert arguments(composed(bench, source)[2]) == [(10, 3, 0)]


def test_a_function_with_one_path_is_not_shown_on_an_empty_string(bench):
    source = "def shout(text: str) -> str:\n    return text.upper()\n"
    assert arguments(composed(bench, source)[2]) == [("Ab cd",)]


def test_a_test_is_added_where_the_simplest_input_lets_mutants_live(bench):
    source = "def rest(items: list[int]) -> list[int]:\n    return items[1:] * 2\n"
    assert arguments(composed(bench, source)[2]) == [((),)]
    _, _, suite = composed(bench, source, mutate=True)
    assert len(suite.killers) == len(suite.mutants) > 1
    assert set(suite.killers.values()) <= {case.test for case in suite.cases}
    assert ((),) not in arguments(suite) and len(suite.cases) <= 2


@pytest.mark.parametrize(
    ("signature", "body", "expected"),
    [
        ("email: str, amount: float", "return email, amount", ("ada@example.com", 120.0)),
        ("base_url: str, filePath: str", "pass", ("https://example.com/docs", "report.txt")),
        ("first_name: str, user_name: str, name: str", "pass", ("Ada", "ada", "Bob")),
        ("email: str", "if email and '@' not in email: return 1", ("ada",)),
        ("emails: list[str]", "if len(emails) == 1: return 1", (("ada@example.com",),)),
        ("head: str, file_tail: str", "return file_tail + head", ("head", "file-tail")),
        ("name: str, quantity: int", "if not name and quantity == 0: return 1", ("", 0)),
    ],
)
def test_values_look_like_their_names_where_the_branch_allows(bench, signature, body, expected):
    assert expected in arguments(composed(bench, f"def f({signature}):\n    {body}\n")[2])


def test_a_sequence_is_cut_together_with_an_index_of_its_end(bench):
    _, runner = bench(
        "def f(xs: list[int], at: int):\n    if at > 1 and xs[at]:\n        return 1\n"
    )
    (entry,) = runner.run([((0, ((0,) * 63 + (5,), 63)),)])
    shrunk = shrink(runner, entry, lambda run: run.trace.covered == entry.trace.covered, 40)
    assert shrunk.test == ((0, ((0, 0, 1), 2)),)


WALK = """
def reachable(graph: dict[str, list[str]], start: str) -> int:
    count, todo = 0, [start]
    while todo:
        count += 1
        todo += graph.pop(todo.pop(), [])
    return count
"""
DISTINCT = """
def distinct(items: list[int]) -> int:
    seen = {}
    for item in items:
        seen[item] = seen.get(item, 0) + 1
    return sum(count * count for count in seen.values())
"""


TRIMMED = "def f(word: str, trims: bool):\n    return word.strip() if trims else word\n"


@pytest.mark.parametrize(
    ("source", "before", "after"),
    [
        (WALK, "while todo:", "while todo: (one round only)"),
        (DISTINCT, "seen.get(item, 0) + 1", "seen.get(item, 0) | 1"),
        (DISTINCT, "count * count", "count ** count"),
        ("def f(n: int, step: int = 7):\n    return n if n < 9 else n * step\n", "7", "8"),
        (TRIMMED, "trims", "False"),
    ],
)
def test_mutants_that_need_a_repeated_item_or_more_rounds_are_killed(bench, source, before, after):
    subject, runner = bench(source, executions=100)
    options = SuiteOptions([0], mutant_runner=subject.mutant_runner, thorough=True)
    suite = compose(SuiteBuilder(runner, options))
    index = [(mutant.before, mutant.after) for mutant in suite.mutants].index((before, after))
    assert suite.killers[index] in [case.test for case in suite.cases]


def test_calls_that_do_not_need_each_other_get_tests_of_their_own(bench):
    source = "def f(n: int):\n    if n == 5:\n        return 1\n    if n == 9:\n        return 2\n"
    _, runner = bench(source, [((0, (5,)), (0, (9,)), (0, (0,)))], executions=1)
    suite = compose(SuiteBuilder(runner, SuiteOptions([0])))
    assert sorted(case.test for case in suite.cases) == [((0, (n,)),) for n in (0, 5, 9)]


def test_a_limit_inside_a_string_is_tested_on_both_sides(bench):
    source = "def port(text: str):\n    if int(text[2:]) <= 255:\n        return 1\n"
    subject, runner = bench(source, [((0, ("p=7",)),), ((0, ("p=9000",)),)])
    suite = compose(SuiteBuilder(runner, SuiteOptions([0], mutant_runner=subject.mutant_runner)))
    assert {255, 256} <= {int(text[2:]) for (text,) in arguments(suite)}


def test_under_a_count_of_executions_polishing_adds_no_coverage(bench):
    known, lucky = [((0, (1, False)),)], [((0, (5000, True)),)]
    _, runner = bench(LIMIT, known, executions=10)
    assert (runner.run(lucky), len(runner.archive.covered)) == ([], 2)
    _, runner = bench(LIMIT, known)
    assert (len(runner.run(lucky)), len(runner.result().archive.covered)) == (1, 4)
    assert len(runner.search.archive.covered) == 2


def test_findings_are_shrunk_and_those_of_one_cause_are_one(bench):
    source = """
def _check(n: int) -> int:
    if n > 900:
        return n // 0
    return n
def first(n: int) -> int:
    return _check(n)
def second(n: int) -> int:
    return _check(n + 1)
"""
    subject, runner = bench(source, [((index, (7654321,)),) for index in (1, 2)])
    suite = compose(SuiteBuilder(runner, SuiteOptions(runner.search.functions)))
    made = write_reproducers(subject, suite.findings, "checks", math.inf)
    (found,) = made.findings
    assert subject.show(found.test) in ("first(1000)", "second(1000)") and found.reproduced
    assert list(made.files) == [found.reproducer]


def test_a_test_that_did_not_pass_is_replaced_by_another(bench):
    _, runner = bench("def f(n: int):\n    return n\n", [((0, (-123456,)),)])
    builder = SuiteBuilder(runner, SuiteOptions(runner.search.functions))
    (lost,) = compose(builder).cases
    (other,) = builder.replacements([], [lost])
    assert other.test != lost.test and other.trace.covered == lost.trace.covered


def test_a_private_function_is_tested_through_its_caller_where_that_shows_as_much(bench):
    source = """
def _kind(code: str) -> int:
    if code[0] == "#":
        return 1
    if len(code) > 9:
        return 2
    return 3
def kind(code: str) -> int:
    return _kind(code) if len(code) == 4 else 0
"""
    direct = [((0, (code,)),) for code in ("#", "a", "a" * 10)]
    subject, runner = bench(source, [*direct, ((1, ("abcd",)),), ((1, ("",)),)])
    suite = compose(SuiteBuilder(runner, SuiteOptions([0, 1])))
    calls = [subject.show(case.test) for case in suite.cases]
    assert 'kind("#aaa")' in calls
    assert {len(code) for (code,) in arguments(suite)} <= {0, 4, 9, 10}
    assert not [call for call in calls if call.startswith('_kind("#')]


def test_a_private_function_gets_no_test_just_for_coming_to_its_end(bench):
    subject, runner = bench(
        "def _one():\n    return 1\ndef two():\n    return 2 * _one()\n", [((0, ()),), ((1, ()),)]
    )
    suite = compose(SuiteBuilder(runner, SuiteOptions([0, 1])))
    assert [subject.show(case.test) for case in suite.cases] == ["two()"]


def test_tests_that_take_the_same_outcomes_are_named_for_the_bound_that_one_stands_on(bench):
    _, runner = bench(LIMIT)
    runs = runner.run([((0, (age, True)),) for age in (4100, 4000)])
    shown = {case.test[0][1][0]: case for case in arrange(runner.module, [], runs, {})}
    assert shown[4000].boundary and not shown[4100].boundary
    assert runner.module.sites[shown[4000].shows >> 1].text == "age >= 4000"


def test_both_ends_of_a_range_of_characters_are_tested(bench):
    source = """
def valid(code: str) -> bool:
    return len(code) == 6 and all("B" <= c <= "Y" or "1" <= c <= "8" for c in code)
"""
    _, _, suite = composed(bench, source, mutate=True)
    alive = [suite.mutants[index] for index, killer in suite.killers.items() if killer is None]
    assert len(suite.killers) == len(suite.mutants)
    assert not [each.after for each in alive if each.kind == "comparison" and " c " in each.after]


def test_only_so_many_mutants_of_one_function_are_judged(bench, monkeypatch):
    monkeypatch.setattr(mutants, "MAX_MUTANTS", 5)
    _, _, suite = composed(bench, LIMIT + "def negated(n: int):\n    return -n\n", mutate=True)
    made = Counter(mutant.function for mutant in suite.mutants)
    assert made[0] > 5 > made[1] > 0
    assert Counter(suite.mutants[index].function for index in suite.killers) == {0: 5, 1: made[1]}


def test_mutants_with_quick_tests_are_judged_first(bench):
    slow = "def slow(n: int):\n    return sum(k for k in range(5000) if k > n)\n"
    subject, runner = bench(slow + "def quick(n: int):\n    return -n\n", executions=50)
    with closing(subject.mutant_runner(math.inf)) as real:
        asked = []
        spy = SimpleNamespace(mutants=real.mutants, kills=lambda _, x, __: asked.extend(x) or {})
        mutants.MutationAnalysis(runner, spy, [0, 1]).score(runner.archive.entries())
    assert [real.mutants[each].function for each in (asked[0], asked[-1])] == [1, 0]
