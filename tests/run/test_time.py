"""The time plan, against a clock that the tests move."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from a3c_cov import Options
from a3c_cov.report.result import FileResult
from a3c_cov.run import budget
from a3c_cov.run.budget import Budget, TimeShare
from a3c_cov.run.job import Job, JobResult
from a3c_cov.run.output.shards import share_of
from a3c_cov.run.project.discover import SourceFile
from a3c_cov.run.records.record import SuiteRecord
from a3c_cov.run.scheduler import Scheduler
from a3c_cov.search.budget import SearchLimits, SearchUsage


@pytest.fixture
def clock(monkeypatch):
    fake = SimpleNamespace(now=0.0, time=time.time)
    fake.monotonic = lambda: fake.now
    monkeypatch.setattr(budget, "time", fake)
    return fake


def jobs(**weights):
    return [
        Job(SourceFile(Path(f"{name}.py"), True, weight), name, Options([]))
        for name, weight in weights.items()
    ]


def product(job, unfinished=False, executions=0):
    result = FileResult(job.name, "python", executions=executions)
    return JobResult(job.stem, result, record=SuiteRecord(), unfinished=unfinished)


def test_light_files_go_first_and_pass_on_what_they_leave(clock):
    schedule = Scheduler(jobs(heavy=6, light=1, middle=3), Budget.for_run(100), workers=1)
    turns = []
    while turn := schedule.take():
        turns.append((turn[0].stem, turn[1].planned))
        clock.now += 1
        schedule.complete(turn[0], product(turn[0]))
    assert turns == [("light", 10), ("middle", 33), ("heavy", 98)]


def test_two_workers_have_twice_the_time_to_share(clock):
    schedule = Scheduler(jobs(a=1, b=1, c=1, d=1), Budget.for_run(100), workers=2)
    assert [schedule.take()[1].planned for _ in range(2)] == [50, 50]


def test_without_a_time_budget_heavy_files_go_first(clock):
    job, slot = Scheduler(jobs(light=1, heavy=6), Budget.for_run(None), workers=2).take()
    assert (job.stem, slot) == ("heavy", TimeShare())


def test_a_c_file_is_not_left_to_the_end_behind_quicker_python_files(clock):
    compiled = Job(SourceFile(Path("compiled.c"), True, 4), "compiled", Options([]))
    assert (
        Scheduler([*jobs(heavy=6), compiled], Budget.for_run(None), workers=2).take()[0].stem
        == "compiled"
    )


def test_no_file_is_begun_once_the_time_is_gone(clock):
    schedule = Scheduler(jobs(a=1), Budget.for_run(10), workers=1)
    clock.now = 13
    assert schedule.take() is None


def test_time_left_at_the_end_goes_to_a_file_that_ran_out(clock):
    schedule = Scheduler(jobs(hard=1, easy=9), Budget.for_run(100), workers=1)
    for seconds, unfinished in ((10, True), (5, False)):
        job, _ = schedule.take()
        clock.now += seconds
        schedule.complete(job, product(job, unfinished, executions=7))
    again, slot = schedule.take()
    assert (again.stem, slot.planned) == ("hard", 85)
    assert schedule.complete(again, product(again, True, executions=1)).result.executions == 8
    assert schedule.take() is None


def test_a_failed_second_turn_loses_nothing(clock):
    schedule = Scheduler(jobs(hard=1), Budget.for_run(100), workers=1)
    job, _ = schedule.take()
    first = schedule.complete(job, product(job, unfinished=True))
    again, _ = schedule.take()
    assert schedule.complete(again, again.failed("no time")) is first


def search_ends(clock, budget, at, write_s, stalled_s):
    """Start a search now, and return its deadline as of the time `at`."""
    stall = [0]
    deadline = budget.search_deadline(lambda: (write_s, stall[0]))
    deadline()
    clock.now, stall[0] = at, stalled_s
    return deadline()


@pytest.mark.parametrize(("stalled_s", "ends"), [(70, 80), (1, 91)])
def test_a_search_leaves_time_for_the_later_stages_but_less_while_coverage_grows(
    clock, stalled_s, ends
):
    alone = Budget(TimeShare(100, 100, 110))
    assert search_ends(clock, alone, 79, 4, stalled_s) == ends
    assert alone.suite_deadline(4)() == 96


def test_a_long_budget_keeps_no_more_time_for_the_suite(clock):
    assert search_ends(clock, Budget(TimeShare(9000, 9000, 9900)), 1, 4, math.inf) > 8970


def test_a_suite_takes_a_limited_part_while_other_files_wait(clock):
    assert Budget(TimeShare(100, 200, 300)).suite_deadline(4)() == 22


def test_a_file_that_was_loaded_too_late_is_still_searched_for_a_moment(clock):
    late = Budget(TimeShare(1, 1, 3))
    clock.now = 5
    assert 5 < search_ends(clock, late, 5, 10, 0) < 6


def alone_in_a_run(seconds):
    return Budget(Budget.for_run(seconds).share_out(math.inf))


def test_a_short_search_overruns_only_while_it_gains_and_only_so_far(clock):
    stalled, growing = alone_in_a_run(2), alone_in_a_run(2)
    assert search_ends(clock, stalled, 0.9, 1, 0.9) < 1
    clock.now = 0
    assert 1.5 < search_ends(clock, growing, 1.6, 1, 0) < 2
    assert growing.suite_deadline(1)() <= 2


def test_a_search_with_no_test_yet_may_use_the_overrun_unless_other_files_wait(clock):
    alone, among_others = alone_in_a_run(2), Budget(TimeShare(1, 2, 4.7))
    clock.now = 2.5
    assert 3 < alone.first_test_deadline(1) <= alone.limit - 1
    assert among_others.first_test_deadline(1) == 0


def test_optional_work_does_not_lengthen_a_short_run(clock):
    short, long = alone_in_a_run(2), alone_in_a_run(20)
    clock.now = 1.5
    assert short.proof_deadline(1)() == 0 < long.proof_deadline(1)()
    clock.now = 2.5
    assert short.reproducer_deadline() <= 3 and not short.can_write_again(1)
    assert short.write_deadline(1) == 3.5


def test_workers_are_abandoned_before_the_allowed_overrun_is_used_up(clock):
    timed, endless = Budget.for_run(100), Budget.for_run(None)
    clock.now = 120
    assert not timed.is_overdue()
    clock.now = 122
    assert timed.is_overdue() and not endless.is_overdue()


def test_threads_that_ask_at_once_all_get_the_deadline():
    deadline = Budget(executions=1).search_deadline(lambda: time.sleep(0.05) or (1.0, 0.0))
    with ThreadPoolExecutor(2) as pool:
        answers = [pool.submit(deadline) for _ in range(2)]
    assert [answer.result() for answer in answers] == [math.inf, math.inf]


def test_slow_writing_in_one_file_is_allowed_for_in_the_next(clock):
    schedule = Scheduler(jobs(a=1, b=1), Budget.for_run(100), workers=1)
    job, _ = schedule.take()
    schedule.complete(job, replace(product(job), write_slowdown=5))
    assert schedule.take()[0].write_slowdown == 3


@pytest.mark.parametrize(
    ("began", "write_s", "is_steep", "ends"),
    [
        (1, 1, False, 1.75),
        (1, 1, True, 2.1),  # it takes some of the reserve
        (1.75, 1.5, False, 2.25),
        (1.75, 1.5, True, 2.85),  # the run is too long in any case
        (2.5, 2.5, True, 3.6),
        (3.5, 2.5, True, 4.05),  # what the run has promised still holds
    ],
)
def test_a_short_search_goes_on_for_longer_while_its_gains_are_steep(
    clock, began, write_s, is_steep, ends
):
    budget = Budget.for_run(2)
    clock.now = began
    deadline = budget.search_deadline(lambda: (write_s, 0.0), is_steep=lambda: is_steep)
    while clock.now < deadline():
        clock.now += 0.01
    assert clock.now == pytest.approx(ends, abs=0.02)


def test_writing_is_behind_only_if_it_would_end_well_past_the_time(clock):
    short, endless = Budget.for_run(2), Budget.for_run(None)
    clock.now = 2
    assert short.is_behind(2) and not short.is_behind(1) and not endless.is_behind(2)


def test_a_stalled_search_makes_way_for_waiting_files(clock):
    assert search_ends(clock, Budget(TimeShare(30, 60, 200)), 5, 1, stalled_s=4) == 11


def test_a_growing_search_borrows_from_waiting_files(clock):
    assert 40 < search_ends(clock, Budget(TimeShare(30, 60, 200)), 40, 1, stalled_s=0) < 60


def test_a_request_to_stop_ends_the_search_now_and_the_suite_soon(clock):
    stopped = []
    endless = Budget(executions=1, stopped=lambda: bool(stopped))
    search, suite = endless.search_deadline(lambda: (1, 1000)), endless.suite_deadline(1)
    assert search() == suite() == math.inf
    stopped.append(True)
    clock.now = 7
    assert (search(), suite()) == (0, 8)
    clock.now = 9
    assert suite() == 8


def test_shards_split_the_files_evenly_and_leave_none_out():
    files = jobs(a=1, b=5, c=2, d=2, e=1)
    assert [[job.stem for job in share_of(files, i, 2)] for i in (1, 2)] == [
        ["b", "e"],
        ["a", "c", "d"],
    ]
    assert sum(len(share_of(files, index, 9)) for index in range(1, 10)) == 5


def test_a_step_that_hangs_early_in_a_timed_search_makes_way_for_other_functions():
    timed, counted = (SearchUsage(SearchLimits(by_clock=each), [0]) for each in (True, False))
    assert timed.holds_others_up(0, 0.25) and not timed.holds_others_up(0, 0.01)
    assert not counted.holds_others_up(0, 0.25)
    timed.charge(0, 1, 0, 1.0)  # a function that is always slow must still be able to climb
    assert not timed.holds_others_up(0, 0.25)


def test_a_turn_without_a_gain_is_short_until_each_function_has_had_one():
    usage = SearchUsage(SearchLimits(by_clock=True), [0, 1])
    usage.charge(0, 5, 0, 0.005)
    assert usage.holds_others_up(0, 0.005)
    usage.note_gain({0})
    assert not usage.holds_others_up(0, 0.005)
    for function in (0, 1):
        usage.charge(function, 5, 0, 0.005)
    assert not usage.holds_others_up(0, 0.005)
