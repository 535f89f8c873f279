"""Run a finished test file as its user will: under pytest, measured by coverage.py."""

from __future__ import annotations

import functools
import gc
import importlib
import os
from typing import Any

from ..limits import rarely_collecting
from ..loading import Location, extend_path
from ..session import Session

# pytest's own plugins that the tests have no use for. Each takes time to load.
_UNUSED = (
    *("cacheprovider", "doctest", "faulthandler", "junitxml", "pastebin", "stepwise"),
    *("terminalprogress", "threadexception", "unittest", "unraisableexception"),
    *("legacypath", "setuponly", "setupplan", "subtests"),
)


@rarely_collecting()
def prepare(session: Session, plan: dict[str, Any]) -> None:
    """Import the tools, which takes longer than most files' tests."""
    session.plan = plan
    for name in [name for name in os.environ if name.startswith(("PYTEST_", "COVERAGE_"))]:
        del os.environ[name]
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    for tool in plan["tools"]:
        try:
            session.notes[tool] = importlib.import_module(tool)
        except Exception:  # a broken installation is as good as none
            continue
    gc.freeze()
    extend_path(Location(*plan["location"]), session.search_path)


def run(session: Session, name: str, text: str) -> dict[str, Any]:
    """Return each test's failure or "" as `outcomes`; with coverage.py, `lines` and `branches`."""
    os.mkdir("tests")
    file = os.path.abspath(os.path.join("tests", name))
    with open(file, "w", encoding="utf-8") as stream:
        stream.write(text)
    target = session.plan["location"][0]
    meter = _meter(session.notes.get("coverage"), target)
    outcomes = Outcomes(session.progress)
    switch = _Switch(meter, file)
    if pytest := session.notes.get("pytest"):
        pytest.main([file, *_options(os.path.dirname(file))], [outcomes, switch])
    else:
        switch.turn(True)
        importlib.import_module(".standin", __package__).run(file, outcomes)
    reply: dict[str, Any] = {"outcomes": outcomes.failures, "problem": outcomes.problem}
    switch.turn(False)
    if meter:
        with rarely_collecting():
            _, statements, _, missing, _ = meter.analysis2(target)
        reply["lines"] = {**dict.fromkeys(statements, True), **dict.fromkeys(missing, False)}
        reply["branches"] = meter.branch_stats(target)
    return reply


def _options(root: str) -> list[str]:
    """Return options that keep pytest quick, quiet and inside the working folder."""
    unused = [word for plugin in _UNUSED for word in ("-p", f"no:{plugin}")]
    manner = ["-qq", "--tb=no", "--capture=sys", "--assert=plain", "--import-mode=importlib"]
    places = [f"--rootdir={root}", f"--confcutdir={root}", f"--basetemp={root}-temporary"]
    return [*manner, "-c", os.devnull, *places, *unused]


def _meter(coverage: Any, target: str) -> Any:
    if not hasattr(getattr(coverage, "Coverage", None), "branch_stats"):  # before version 7.7
        return None
    # `include` takes patterns, in which a path's own brackets and stars would mean something.
    pattern = "".join("?" if letter in "[]*" else letter for letter in os.path.realpath(target))
    meter = coverage.Coverage(data_file=None, config_file=False, branch=True, include=[pattern])
    if hasattr(meter, "_analyze"):  # or the lines and the branches would each cost a parse
        meter._analyze = functools.cache(meter._analyze)
    return meter


class _Switch:
    """A pytest plugin that measures only while the test file's code runs.

    Under the meter, pytest's own work takes three times as long.
    """

    def __init__(self, meter: Any, file: str) -> None:
        self._meter = meter
        self._file = file
        self._on = False

    def turn(self, on: bool) -> None:
        if self._meter and on != self._on:
            self._on = on
            (self._meter.start if on else self._meter.stop)()

    def pytest_collection(self) -> None:
        self.turn(True)

    def pytest_pycollect_makeitem(self) -> None:  # the file has been imported
        self.turn(False)

    def pytest_fixture_setup(self, fixturedef: Any) -> None:
        if getattr(fixturedef.func, "__globals__", {}).get("__file__") == self._file:
            self.turn(True)

    def pytest_runtest_call(self) -> None:
        self.turn(True)

    def pytest_runtest_makereport(self) -> None:
        self.turn(False)


class Outcomes:
    """A pytest plugin that notes how each test ends."""

    def __init__(self, progress: Any) -> None:
        self.failures: dict[str, str] = {}
        #: Why the file could not be imported.
        self.problem = ""
        self._progress = progress

    def start(self, name: str) -> None:
        """Note that a test begins. The parent counts from 1, since 0 is the import."""
        self.failures[name] = ""
        self._progress[0] = len(self.failures)

    def fail(self, name: str | None, error: BaseException) -> None:
        """Note the failure of a test, or of the import."""
        text = f"{type(error).__name__}: {error.__cause__ or error!s:.200}".rstrip(": ")
        if name is None:
            self.problem = text
        else:
            self.failures[name] = self.failures[name] or text

    def pytest_runtest_setup(self, item: Any) -> None:
        self.start(item.name)

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        self.fail(node.name if node.name in self.failures else None, call.excinfo.value)
