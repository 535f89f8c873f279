"""Run a finished test file as its user will: under pytest, measured by coverage.py."""

from __future__ import annotations

import gc
import importlib
import os
import sys
from types import ModuleType
from typing import Any, NamedTuple

from .. import tables
from ..boundary.passive import Passive
from ..boundary.places import Places
from ..limits import rarely_collecting
from ..module_info import ModuleInfo
from ..session import ChildSession
from .meter import Counts, MeterSwitch, forget_origins, meter_for, shorten_sources

# pytest's own plugins that the tests have no use for. Each takes time to load.
_UNUSED = (
    *("cacheprovider", "doctest", "faulthandler", "junitxml", "pastebin", "stepwise"),
    *("terminalprogress", "unittest", "unraisableexception"),
    *("legacypath", "setuponly", "setupplan", "subtests"),
)


class _Tools(dict[str, ModuleType]):
    """Those of pytest and coverage.py that could be imported."""


@rarely_collecting()
def prepare(session: ChildSession, info: ModuleInfo, with_pytest: bool = True) -> None:
    """Import the tools, which takes longer than most files' tests."""
    tables.install(info.tables)
    for name in [name for name in os.environ if name.startswith(("PYTEST_", "COVERAGE_"))]:
        del os.environ[name]
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    session.put(tools := _Tools())
    for tool in info.tools if with_pytest else set(info.tools) - {"pytest"}:
        try:
            tools[tool] = importlib.import_module(tool)
        except Exception:  # a broken installation is as good as none
            continue
    shorten_sources(tools.get("coverage"))
    forget_origins(tools.get("coverage"))
    gc.freeze()
    session.locate(info)


class RunReport(NamedTuple):
    """What came of running a test file."""

    #: Each test's failure, or "".
    outcomes: dict[str, str]
    #: Why the file could not be imported.
    problem: str
    counts: Counts | None
    #: The files of the modules that were imported, and the folders that they are looked for in.
    inputs: list[str]


def run(session: ChildSession, name: str, text: str) -> RunReport:
    """Run a test file."""
    os.mkdir("tests")
    file = os.path.abspath(os.path.join("tests", name))
    with open(file, "w", encoding="utf-8") as stream:
        stream.write(text)
    info, tools = session.info, session.get(_Tools)
    meter = meter_for(tools.get("coverage"), info.location.path, info.meter_options)
    outcomes = Outcomes(session.progress, Places(info.places))
    imported = _imported_from_now_on(os.getcwd())
    Passive(session.monitor.files).start()
    if pytest := tools.get("pytest"):
        plugins = [outcomes, MeterSwitch(meter, file)] if meter else [outcomes]
        pytest.main([file, *_options(os.path.dirname(file))], plugins)
    else:
        if meter:
            meter.turn(True)
        importlib.import_module(".pytest_shim", __package__).run(file, outcomes)
    counts = meter.counts() if meter else None
    installed = [folder for folder in sys.path if folder.endswith("-packages")]
    return RunReport(outcomes.failures, outcomes.problem, counts, [*sorted(imported), *installed])


def _imported_from_now_on(scratch: str) -> set[str]:
    """Return a set that gains the file of each module that is run. A test's own copy is, too."""
    files: set[str] = set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and os.path.isabs(file := getattr(arguments[0], "co_filename", "")):
            files.update(() if file.startswith(scratch) else [file])
        elif event == "import" and arguments[1]:  # an extension module
            files.add(arguments[1])

    sys.addaudithook(note)
    return files


def _options(root: str) -> list[str]:
    """Return options that keep pytest quick, quiet and inside the working folder."""
    unused = [word for plugin in _UNUSED for word in ("-p", f"no:{plugin}")]
    options = ["-qq", "--tb=no", "--capture=sys", "--assert=plain", "--import-mode=importlib"]
    options += ["-W", "error::pytest.PytestUnhandledThreadExceptionWarning"]
    places = [f"--rootdir={root}", f"--confcutdir={root}", f"--basetemp={root}-temporary"]
    return [*options, "-c", os.devnull, *places, *unused]


class Outcomes:
    """A pytest plugin that notes how each test ends."""

    def __init__(self, progress: Any, places: Places) -> None:
        self.failures: dict[str, str] = {}
        #: Why the file could not be imported.
        self.problem = ""
        self._progress = progress
        self._places = places

    def start(self, name: str) -> None:
        """Note that a test begins. The parent counts from 1, since 0 is the import."""
        self.failures[name] = ""
        self._progress[0] = len(self.failures)

    def fail(self, name: str | None, error: BaseException) -> None:
        """Note the failure of a test, or of the import."""
        message = self._places.scrubbed(str(error.__cause__ or error))
        text = f"{type(error).__name__}: {message:.200}".rstrip(": ")
        if name is None:
            self.problem = text
        else:
            self.failures[name] = self.failures[name] or text

    def pytest_runtest_setup(self, item: Any) -> None:
        self.start(item.name)

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        self.fail(node.name if node.name in self.failures else None, call.excinfo.value)
