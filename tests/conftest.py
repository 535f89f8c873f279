import math

import pytest

from a3c_cov.core.language import BuildOptions
from a3c_cov.languages import SUFFIXES, language_named
from a3c_cov.learn.schedule import Task
from a3c_cov.search.callgraph import CallGraph
from a3c_cov.search.campaign import Budget, Campaign


@pytest.fixture
def task_of(tmp_path_factory, request):
    """Load source text as a file that is ready to search."""

    def load(source, name="subject.py"):
        path = tmp_path_factory.mktemp("task") / name
        path.write_text(source)
        subject = language_named(SUFFIXES[path.suffix]).load(path, BuildOptions(), bool, math.inf)
        request.addfinalizer(subject.close)
        return Task(name, subject, Campaign(CallGraph(subject.module), Budget()))

    return load
