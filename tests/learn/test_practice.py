"""Practice goes on past a file that cannot be run."""

import contextlib
import dataclasses
import itertools
import math
from random import Random
from unittest.mock import Mock

import pytest

from a3c_cov.errors import ToolError
from a3c_cov.learn.schedule import Schedule
from a3c_cov.policy.rules import RulesPolicy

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
