"""As much of pytest as the written tests use, for an interpreter that lacks it."""

from __future__ import annotations

import contextlib
import inspect
import math
import re
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from ..fakes import MonkeyPatch
from .capture import Capture
from .verify import Outcomes


@contextlib.contextmanager
def _raises(expected: type[BaseException], match: str = "") -> Iterator[Any]:
    raised = SimpleNamespace()
    try:
        yield raised
    except expected as error:
        raised.value, raised.type = error, type(error)
        if match and not re.search(match, str(error)):
            raise AssertionError(f"the message does not match {match}") from None
    else:
        raise AssertionError(f"did not raise {expected.__name__}")


@contextlib.contextmanager
def _warns(expected: type[Warning]) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    if not any(issubclass(warning.category, expected) for warning in caught):
        raise AssertionError(f"did not warn of {expected.__name__}")


class _Approx:
    def __init__(self, expected: float, rel: float) -> None:
        self._expected, self._rel = expected, rel

    def __eq__(self, other: Any) -> bool:
        return math.isclose(other, self._expected, rel_tol=self._rel)


def _marking(**marks: Any) -> Any:
    def mark(function: Any) -> Any:
        vars(function).update(marks)
        return function

    return mark


def _parametrize(names: Any, rows: list[Any], ids: Any = None) -> Any:
    if ids:
        rows = [(label, [row] if isinstance(names, str) else row) for label, row in zip(ids, rows)]
    names = [names] if isinstance(names, str) else names
    return _marking(rows={f"[{label}]": dict(zip(names, values)) for label, values in rows})


def _read(capture: Capture) -> Any:
    out, err = capture.take()
    return SimpleNamespace(out=out, err=err)


def _call(test: Any, row: dict[str, Any], fixtures: list[Any]) -> None:
    capture = Capture()
    with contextlib.ExitStack() as undo:
        undo.enter_context(capture.active())
        undo.callback((monkeypatch := MonkeyPatch()).undo)
        given = {
            "monkeypatch": monkeypatch,
            # As under pytest, it outlives the test. The child's whole folder is removed later.
            "tmp_path": Path(tempfile.mkdtemp()),
            "capsys": SimpleNamespace(readouterr=lambda: _read(capture)),
            "caplog": capture,
            "request": SimpleNamespace(node=(node := SimpleNamespace(obj=test))),
            **row,
        }
        for function in (*fixtures, test):
            arguments = {name: given[name] for name in inspect.signature(function).parameters}
            (node.obj if function is test else function)(**arguments)


def run(file: str, outcomes: Outcomes) -> None:
    """Run the tests of a file in order."""
    sys.modules["pytest"] = pytest = ModuleType("pytest")
    vars(pytest).update(
        raises=_raises,
        warns=_warns,
        approx=_Approx,
        fixture=_marking,
        param=lambda *values, id: (id, values),
        mark=SimpleNamespace(parametrize=_parametrize),
    )
    sys.modules[Path(file).stem] = module = ModuleType(Path(file).stem)
    module.__file__ = file
    members = vars(module)
    try:
        exec(compile(Path(file).read_bytes(), file, "exec", dont_inherit=True), members)
    except BaseException as error:
        outcomes.fail(None, error)
        return
    fixtures = [x for x in members.values() if inspect.isfunction(x) and hasattr(x, "autouse")]
    for name, test in list(members.items()):
        for label, row in getattr(test, "rows", {"": {}}).items() if name[:5] == "test_" else ():
            outcomes.start(name + label)
            try:
                _call(test, row, fixtures)
            except BaseException as error:
                outcomes.fail(name + label, error)
