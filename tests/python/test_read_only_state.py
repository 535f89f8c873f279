"""A class attribute that cannot be assigned is left as it is between tests."""

import contextlib

from a3c_cov.model.trace import Status

TABLE = """
class Lazy(type):
    @property
    def NAMES(cls):
        return cls._names


class Table(metaclass=Lazy):
    _names = {}

    @classmethod
    def add(cls, name: str):
        cls.NAMES[name] = 1


def double(x: int):
    return 2 * x
"""


def test_a_property_of_a_metaclass_does_not_end_the_run(task_of):
    subject = task_of(TABLE).subject
    double = [function.name for function in subject.module.functions].index("double")
    with contextlib.closing(subject.start()) as runner:
        traces = runner.trace([((double, (1,)),), ((double, (2,)),)])
    assert [trace.status for trace in traces] == [Status.RETURNED] * 2
