"""Run a test's source once against the plain module, and record what it shows."""

from __future__ import annotations

import dis
import functools
import inspect
import os
import sys
from collections.abc import Sequence
from typing import Any

from .. import codes, results
from ..builders import Namespace, NothingAliveError
from ..limits import Watchdog
from ..loading import Location, project_prefix
from ..objects import Kinds
from ..session import Session
from ..state import State
from ..symbols import Symbols
from . import facts, standard
from .capture import Capture
from .facts import Fact, Observation
from .script import Script
from .snapshot import Camera
from .templates import constant, parts_of
from .world import FIXED_PATH, World

#: Processor seconds that a run of the unchanged code may take.
SECONDS = 2.0
#: Files that a test leaves are asserted if they are this few, and this small.
MAX_FILES, MAX_FILE_BYTES = 3, 2000
#: An earlier call's result is asserted if its description is no longer than this.
MAX_ASIDE = 300

_RAISE = dis.opmap["RAISE_VARARGS"]


class _Run:
    """A test under way."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self.values: list[Any] = []
        #: Slots whose objects a call may change.
        self.watched: list[int] = []
        self.facts: dict[str, Fact] = {}
        self.error: BaseException | None = None
        #: What kept the test from being written down or looked into.
        self.spoiled: BaseException | None = None
        self.capture = Capture()


class Stage:
    """Runs tests, each from the module's initial state."""

    def __init__(self, session: Session, world: World) -> None:
        plan = self._plan = session.plan
        self.world = world
        self._guard = session.guard
        self._project = project_prefix(Location(*plan["location"]))
        namespace = Namespace(plan["helpers"])
        self._compiled = functools.lru_cache(4096)(namespace.function)
        self._kinds = Kinds(plan["kinds"], namespace)
        self._state = State(plan["state"], namespace)
        helper = functools.lru_cache(None)(lambda name: namespace.function(f"${{:{name}}}", 0)())
        self._finisher = results.Finisher(self._guard, helper)
        self._globals = [
            f"{owner}.{name}" for owner, name, _ in plan["state"]["places"] if name[0] != "_"
        ]
        places = [os.path.dirname(world.folder), plan["location"][1]]
        self._camera = Camera(
            Symbols(session.module, plan["location"][2]),
            lambda template, value: self._compiled(template, 1)(value),
            self._is_own,
            [place for place in places if place.count(os.sep) > 1],
        )
        self._watchdog = Watchdog(self._guard)
        self._watchdog.start()

    def run(self, test: Any, seconds: float = SECONDS, short: bool = False) -> Observation:
        """Observe a test or, if `short`, how things stand just before its last call."""
        guard = self._guard
        run: _Run = _Run(Script(self._plan, lambda *callee: self._accepts(run, *callee)))
        self._state.restore()
        self.world.begin()
        self._watchdog.allowed, self._watchdog.spent = seconds, 0.0
        with run.capture.active():
            try:
                try:
                    guard.active = True
                    self._play(run, test, short)
                    if not guard.fault:
                        self._record(run, short)
                finally:
                    guard.active = False
            except BaseException as error:
                guard.active = False
                run.spoiled = error
        observation = self._summary(run)
        if guard.dirty:
            guard.reset()
        return observation

    def _play(self, run: _Run, test: Any, short: bool) -> None:
        script = run.script
        for index, (function, value) in enumerate(test):
            last = index == len(test) - 1
            try:
                script.add(function, value)
            except NothingAliveError:
                return
            slot, statement = script.steps[-1]
            try:
                for argument in range(len(run.values), slot):
                    run.values.append(self._evaluate(run, script.slots[argument][1]))
                    if not standard.is_immutable(run.values[-1]):
                        run.watched.append(argument)
                if last and short:
                    return
                run.capture.warnings.clear()
                result = self._finish(script, self._evaluate(run, script.slots[slot][1], statement))
            except BaseException as error:
                run.error = error
                return
            run.values.append(result)
            if last:
                return
            yields = self._plan["functions"][function]["yields"]
            if kinds := yields and self._kinds.of(result, yields):
                script.keep(
                    kinds,
                    getattr(result, "__name__", "")
                    if inspect.isfunction(result)
                    else type(result).__name__,
                )
                run.watched.append(slot)
            elif result is not None:
                fact = self._camera.take(result, {}, passive=True)
                if fact[0] not in (facts.OBJECT, facts.VAGUE) and len(repr(fact)) <= MAX_ASIDE:
                    run.facts[f"${slot}"] = fact

    def _evaluate(self, run: _Run, template: str, statement: bool = False) -> Any:
        return self._compiled(template, len(run.values), statement)(*run.values)

    def _finish(self, script: Script, result: Any) -> Any:
        """Consume or await a lazy result, and have the script do the same."""
        if not (manner := results.manner_of(type(result))):
            return result
        unfinished = script.slots[-1]
        script.finish(results.TEMPLATES[manner])
        result = self._finisher.finish(manner, result)
        if manner == "iterator" and len(result) == results.MAX_ITEMS:
            script.slots[-1] = unfinished
            script.finish(results.TEMPLATES["endless"])
        return result

    def _accepts(self, run: _Run, callee: str, names: Sequence[str]) -> bool:
        """A decorator, or code in C, may not take the keywords that its signature shows."""
        if any(slot >= len(run.values) for slot in parts_of([callee])):
            return False
        try:
            found = self._evaluate(run, callee)
            if type(found) is type and not any("__new__" in vars(x) for x in found.__mro__[:-1]):
                found = inspect.getattr_static(found, "__init__")
            code = found.__code__
        except Exception:
            return False
        return set(names) <= set(code.co_varnames[code.co_posonlyargcount : code.co_argcount])

    def _record(self, run: _Run, short: bool) -> None:
        take, found = self._camera.take, run.facts
        for subject, text in zip((facts.OUT, facts.ERR), run.capture.take()):
            if text:
                found[subject] = take(text, {})
        if run.capture.messages:
            found[facts.LOGGED] = take(run.capture.messages, {})
        categories = [x.category for x in run.capture.warnings if self._is_own_warning(x)]
        named = {id(run.values[slot]): slot for slot in reversed(run.watched)}
        if run.error is not None:
            found[facts.ERROR] = self._error(run.error)
        elif run.script.steps and not short:
            slot, statement = run.script.steps[-1]
            if not statement:
                found[f"${slot}"] = take(run.values[slot], named)
            if categories and (kind := self._camera.kind(categories[0]))[0] != facts.LOCAL:
                found[facts.WARNING] = facts.vague(kind)
        for slot in run.watched:
            others = {key: other for key, other in named.items() if other != slot}
            found[f"${slot}"] = take(run.values[slot], others)
        for template in self._globals:
            found[template] = take(self._evaluate(run, template), named)
        if self._guard.used_files:
            self._record_files(found)

    def _record_files(self, found: dict[str, Fact]) -> None:
        self._guard.active = False
        entries = sorted(os.scandir(self.world.folder), key=lambda entry: entry.name)
        for entry in entries if len(entries) <= MAX_FILES else ():
            path = f"(tmp_path / {constant(entry.name)})"
            if entry.is_dir(follow_symlinks=False):
                found[f"{path}.is_dir()"] = self._camera.take(True, {})
            elif entry.is_file(follow_symlinks=False) and entry.stat().st_size <= MAX_FILE_BYTES:
                with open(entry.path, "rb") as file:
                    found[f"{path}.read_bytes()"] = self._camera.take(file.read(), {})

    def _error(self, error: BaseException) -> Fact:
        """Describe an exception. Python's own messages change between versions, so leave those."""
        cls = type(error)
        base = next(x for x in cls.__mro__ if self._camera.kind(x)[0] != facts.LOCAL)
        parts: tuple[Any, ...] = ()
        if self._is_deliberate(error):
            form, _, content = self._camera.take(error, {})
            parts = content[1] if form == facts.OBJECT else ()
        if base is not cls:
            parts += (("type($0).__name__", self._camera.take(cls.__name__, {})),)
        if getattr(error, "__notes__", None):  # `match` would search these too
            parts += (("$0.__notes__", self._camera.take(error.__notes__, {})),)  # type: ignore[attr-defined, unused-ignore]
        return (facts.OBJECT, self._camera.kind(base), ("", parts))

    def _is_deliberate(self, error: BaseException) -> bool:
        traceback = error.__traceback__
        while traceback and traceback.tb_next:
            traceback = traceback.tb_next
        if traceback is None or not (code := traceback.tb_frame.f_code).co_filename.startswith(
            self._project
        ):
            return False
        return code.co_code[traceback.tb_lasti] == _RAISE

    def _is_own(self, cls: type) -> bool:
        file = getattr(sys.modules.get(cls.__module__), "__file__", None) or ""
        return cls.__module__ == "tests" or file.startswith(self._project)

    def _is_own_warning(self, warning: Any) -> bool:
        """Those of the interpreter and of other libraries come and go with their versions."""
        if issubclass(warning.category, ResourceWarning):
            return False
        return self._warns and (
            warning.filename.startswith((self._project, "<")) or __file__ == warning.filename
        )

    @functools.cached_property
    def _warns(self) -> bool:
        with open(self._plan["location"][0], "rb") as file:
            return b"warn" in file.read()

    def _summary(self, run: _Run) -> Observation:
        guard, seen, error = self._guard, self.world.seen, run.error
        if guard.fault:
            return {"fault": guard.fault}
        if isinstance(error, (SystemExit, KeyboardInterrupt)):
            return {"fault": (codes.EXIT, "exits", "exits")}
        if isinstance(error, (MemoryError, RecursionError)) and not self._is_deliberate(error):
            return {"fault": (codes.CRASH, type(error).__name__, type(error).__name__)}
        if run.spoiled:
            return {
                "fault": (codes.BLOCKED, f"cannot be observed ({type(run.spoiled).__name__})", "")
            }
        if FIXED_PATH in seen:
            return {"fault": (codes.BLOCKED, f"uses {FIXED_PATH}", "")}
        if not run.script.steps:
            return {"fault": (codes.BLOCKED, "needs an object that no call makes", "")}
        needs = {facts.FOLDER} if guard.used_files or facts.FOLDER in seen else set()
        if guard.changed_environment:
            needs.add(facts.ENVIRONMENT)
        return {
            "slots": run.script.slots,
            "steps": run.script.steps,
            "spellings": run.script.spellings,
            "built": len(run.values),
            "facts": run.facts,
            "needs": needs,
        }
