"""Observe tests in a second process, and again after importing the module in other conditions."""

from __future__ import annotations

import ast
import importlib.machinery
import sys
import time
from collections.abc import Iterator
from types import FrameType
from typing import Any

from .....model import observations
from .....model.trace import Status
from .. import nesting
from ..loading import ImportFailedError
from ..module_info import ModuleInfo
from ..session import ChildSession
from . import observe, routing, runs
from .native import NativeWatch
from .plain_executor import PlainExecutor
from .runs import ObservedRun

#: Processor seconds after which there are no further imports for one cause, and the least number.
REIMPORT_SECONDS, MIN_IMPORTS = 1.0, 4
#: Imports of a module that draws random numbers.
DRAWS = 12

_NATIVE = "calls native code that uses files, which a test cannot confine"

#: The observations of one test that differ from each other, each with the cause that was varied.
Variants = list[tuple[str, ObservedRun]]


def observe_once(session: ChildSession, tests: list[Any], deadline: float) -> list[Variants]:
    """Run each test once, and again after each import that may turn out differently."""
    executor = session.get(PlainExecutor)
    executed: set[str] = set()
    native = NativeWatch.if_needed(session.monitor)
    alone = len(session.monitor.files.visibility.modules()) <= 1
    firsts = [
        _watched(executor, test, executed, native, alone)
        for test in observe.with_progress(session, tests)
    ]
    variants = [[(observations.HASHES, first)] for first in firsts]
    if not session.info.imported.copyable:
        return variants
    seen = session.get(observe.SeenAtImport) | _route_others(session, executed)
    if (seen or session.info.imported.libraries) and not _imports_again(session, executor):
        for first in firsts:  # the first import has registered something with a library
            first.needs.add((runs.SHARED, ""))
        return variants
    for cause, circumstances in _variations(seen, session.info):
        stop = time.process_time() + REIMPORT_SECONDS
        for count, changes in enumerate(circumstances):
            late = time.process_time() > stop or time.monotonic() > deadline
            if late and count >= MIN_IMPORTS:
                break
            with executor.perturber.varied(**changes):
                if _imports_again(session, executor):
                    for test, found in zip(observe.with_progress(session, tests), variants):
                        other = session.get(PlainExecutor).run(test)
                        found += [] if any(other == x for _, x in found) else [(cause, other)]
    return [[*found[1:], found[0]] for found in variants]  # the first's cause is the least specific


def _watched(
    executor: PlainExecutor, test: Any, executed: set[str], native: NativeWatch | None, alone: bool
) -> ObservedRun:
    """Observe a test, note the files whose code it runs, and check on native code."""

    watch = native.on_event if native else None

    def profile(frame: FrameType, event: str, argument: Any) -> None:
        if event == "call":  # reading `f_code` would raise an audit event each time
            executed.add(frame.f_globals.get("__file__", ""))
        if watch:
            watch(frame, event, argument)

    for _ in range(2):  # a library may look for its settings when it is first used
        if native:
            native.failed = False
        sys.setprofile(None if alone and not native else profile)
        try:
            observation = executor.run(test)
        finally:
            sys.setprofile(None)
        if not (native and native.failed):
            return observation
    return ObservedRun(fault=(Status.BLOCKED, _NATIVE, ""))


def _route_others(session: ChildSession, executed: set[str]) -> set[str]:
    """Have later imports route the project's other modules that ran. Return what that varies."""
    routed = {}
    for file in executed.intersection(session.monitor.files.visibility.modules().values()):
        with open(file, "rb") as stream:
            source = stream.read()
        if file != session.info.location.path and routing.WORTH_ROUTING.search(source):
            routing.route(tree := ast.parse(source))
            routed[file] = nesting.compiled(tree, file)
    loader: Any = importlib.machinery.SourceFileLoader
    plain = loader.get_code
    loader.get_code = lambda self, name: routed.get(self.path) or plain(self, name)
    return {observations.HASHES} if routed else set()


def _imports_again(session: ChildSession, executor: PlainExecutor) -> bool:
    try:
        session.import_again()
    except ImportFailedError:
        return False
    session.put(PlainExecutor(session, executor.perturber))
    return True


def _variations(seen: set[str], info: ModuleInfo) -> Iterator[tuple[str, list[Any]]]:
    if observations.RANDOMNESS in seen:
        yield observations.RANDOMNESS, [{}] * DRAWS
    yield from observe.variations(seen - {observations.RANDOMNESS}, info, 0)
