"""Practice takes the files in turn, goes on past one that cannot be run, and is scored."""

import contextlib
import dataclasses
import itertools
import math
from random import Random
from unittest.mock import Mock

import pytest

from a3c_cov.errors import ToolError
from a3c_cov.learn.scalars import PracticeScores
from a3c_cov.learn.schedule import SHORT_RUN, Schedule
from a3c_cov.policy.rules import RulesPolicy
from a3c_cov.search.budget import SearchLimits

SIGN = "def sign(x: int):\n    return 1 if x > 0 else -1\n"


def failing(task):
    subject = Mock(start=Mock(side_effect=ToolError("the child will not start")))
    return dataclasses.replace(task, subject=subject)


def practised(tasks):
    schedule = Schedule(tasks, RulesPolicy(), Random(0), lambda: math.inf, lambda *_: None)
    with contextlib.closing(schedule.mixed(own=False)) as taken:
        return {each.task.name for each in itertools.islice(taken, 60)}


def test_a_file_that_fails_is_left_out_with_its_reason(task_of):
    good, bad = task_of(SIGN, "good.py"), failing(task_of(SIGN, "bad.py"))
    assert practised([good, bad]) == {"good.py"}
    assert (good.error, bad.error) == ("", "the child will not start")


def test_the_error_is_raised_once_no_file_is_left(task_of):
    bad = failing(task_of(SIGN))
    with pytest.raises(ToolError, match="will not start"):
        practised([bad])


def test_short_practice_has_one_budget_and_takes_the_files_in_turn(task_of):
    tasks, ended = [task_of(SIGN, f"{name}.py") for name in "abc"], []
    schedule = Schedule(
        tasks,
        RulesPolicy(),
        Random(0),
        lambda: math.inf,
        lambda *run: ended.append(run),
        short=True,
    )
    with contextlib.closing(schedule.mixed(own=True)) as taken:
        while len(ended) < 12:
            next(taken)
    assert {campaign.limits for _, campaign in ended} == {SHORT_RUN}
    assert max(task.turns for task in tasks) - min(task.turns for task in tasks) <= 1


def test_a_function_is_compared_with_its_first_run_on_the_same_budget():
    scores = PracticeScores()
    scores.add("hard", SHORT_RUN, 0.25)
    scores.add("easy", SHORT_RUN, 1.0)
    scores.add("hard", SearchLimits(400), 1.0)
    assert scores.improvement() == 0
    scores.add("hard", SHORT_RUN, 0.5)
    scores.add("hard", SHORT_RUN, 1.0)
    assert scores.improvement() == 0.25
