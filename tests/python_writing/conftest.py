"""Load source text, write tests for chosen calls, and run what was written."""

import math
import os
import shutil
import subprocess
import sys
import textwrap

import pytest

from a3c_cov.backends import language_named
from a3c_cov.backends.python.child.inputs.encode import encoded_call
from a3c_cov.model.backend import BuildOptions, Case


class Desk:
    """One loaded file. A test is given as calls: `("name", argument, ...)`."""

    def __init__(self, path, python):
        self.path = path
        self.language = language_named("python")
        self.subject = self.language.load(path, BuildOptions(python=python), bool, math.inf)
        self.module = self.subject.module

    def index(self, name):
        return [function.name for function in self.module.functions].index(name)

    def test(self, *calls):
        info, made = self.subject.target.info, []
        for name, *arguments in calls:
            signature = info.functions[self.index(name)].signature
            value = encoded_call(info.table, signature, arguments, {})
            assert value is not None, f"{name} does not take {arguments}"
            made.append((self.index(name), value))
        return tuple(made)

    def traces(self, tests):
        runner = self.subject.start()
        try:
            return runner.trace(tests)
        finally:
            runner.close()

    def goal(self, text, outcome):
        return 2 * [site.text for site in self.module.sites].index(text) + outcome

    def write(self, tests, details=(), deadline=math.inf):
        """`details` holds the other fields of the first few cases."""
        details = [*details, *[{}] * len(tests)]
        cases = [
            Case(*pair, **more)
            for *pair, more in zip(tests, self.traces(tests), details, strict=False)
        ]
        return self.subject.write(cases, "subject", deadline)


@pytest.fixture(scope="module")
def desk_of(tmp_path_factory):
    desks = []

    def load(source, name="subject.py", python=None):
        path = tmp_path_factory.mktemp("source") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(source), encoding="utf-8")
        desks.append(Desk(path, python))
        return desks[-1]

    yield load
    for desk in desks:
        desk.subject.close()


@pytest.fixture(scope="session")
def run_pytest():
    """Run a folder of tests from within it, with nothing of ours on the path."""

    def run(folder, *arguments, **environment):
        settings = {"PYTHONPATH": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **environment}
        return subprocess.run(
            [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments],
            cwd=folder,
            env={**os.environ, **settings},
            capture_output=True,
            text=True,
            timeout=120,
        )

    return run


@pytest.fixture(scope="session")
def ruff_complaints():
    """Return what ruff's linter and formatter, as they come, have against some source."""
    ruff = shutil.which("ruff", path=os.path.dirname(sys.executable)) or shutil.which("ruff")
    if ruff is None:
        pytest.skip("ruff is not installed")

    def complaints(text, commands=(("check", "--quiet"), ("format", "--diff"))):
        options = ["--isolated", "--no-cache", "--stdin-filename", "test_subject.py"]
        runs = [
            subprocess.run(
                [ruff, *command, *options], input=text, capture_output=True, encoding="utf-8"
            )
            for command in commands
        ]
        return "".join(run.stdout + run.stderr for run in runs if run.returncode)

    return complaints
