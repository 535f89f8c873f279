"""The surroundings of a test: notice which of them it looks at, and vary them."""

from __future__ import annotations

import ast
import builtins
import contextlib
import datetime
import gc
import os
import pathlib
import random
import sys
import time
from collections.abc import Iterator
from typing import Any, Callable

from ..guard import Guard
from ..outline import last_name
from ..probes import PREFIX
from . import facts

#: Noted when a test uses a path that was worked out at import from the home or working folder.
#: No fixture can redirect that, so under pytest it would be one of the user's own files.
FIXED_PATH = "a path that the module fixes at import"

_TURN = PREFIX + "turned"
# Calls whose result can show the order in which a set gave its items.
_ORDERED = {"list", "tuple", "iter", "enumerate", "zip", "map", "filter", "sorted", "min", "max"}
_ORDERED |= {"join", "extend", "fromkeys", "deque"}
# Functions of `time` that use the present unless given a moment, and the place of that argument.
_CALENDAR = {"localtime": 0, "gmtime": 0, "ctime": 0, "asctime": 0, "strftime": 1}


class _Wrapper:
    """Like a built-in function, and unlike a `def`, it does not turn into a method in a class."""

    def __init__(self, real: Any, call: Callable[..., Any]) -> None:
        self.__name__ = real.__name__
        self._real = real
        self._call = call

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._call(self._real, *arguments, **keywords)


class World:
    """Hooks the interpreter for good, so it must be made before the target is imported."""

    def __init__(self, guard: Guard, moment: float | None) -> None:
        #: What the current test has looked at.
        self.seen: set[str] = set()
        #: The time that the target is told, or `None` for the real one.
        self.moment = moment
        #: Sets give their items in reverse.
        self.turned = False
        #: What each random byte is in a test's first draw, if not left to chance.
        self.extreme = b""
        self.folder = self._first_folder = os.path.realpath(os.getcwd())
        self._guard = guard
        self._readings = 0
        for name in ("time", "monotonic", "perf_counter"):
            self._wrap(time, name, self._seconds)
            self._wrap(time, name + "_ns", self._nanoseconds)
        for name in _CALENDAR:
            self._wrap(time, name, self._calendar)
        self._hook_datetime()
        for module, name in ((os, "urandom"), (random, "_urandom")):
            self._wrap(module, name, self._entropy)
        self._hook_random()
        self._wrap(os, "getcwd", self._folder_name)
        for name in ("stat", "lstat", "access"):
            self._wrap(os, name, self._look_at)
        if sys.version_info < (3, 11):  # `pathlib` holds on to the real `os.stat`
            self._wrap(vars(pathlib)["_NormalAccessor"], "stat", self._look_at)
        sys.addaudithook(self._audit)
        setattr(builtins, _TURN, self._turn)

    def settle(self) -> None:
        """Leave the folder in which the import ran, as a written test does."""
        self.folder = os.path.join(self._first_folder, "test")
        os.makedirs(self.folder, exist_ok=True)
        self._guard.move_to(self.folder)

    def begin(self) -> None:
        """Start on another test."""
        self.seen.clear()
        self._readings = 0

    @contextlib.contextmanager
    def varied(
        self,
        moment: float | None = None,
        zone: str = "",
        bare: bool = False,
        turned: bool = False,
        extreme: bytes = b"",
    ) -> Iterator[None]:
        """Change the time, its zone, the order of sets or chance, or empty the environment."""
        names = os.environ.keys() - {"HOME", "TMPDIR", "TZ"} if bare else ()
        removed = {name: os.environ.pop(name) for name in names}
        before, self.moment, self.turned = self.moment, moment, turned
        self.extreme = extreme
        if bare or zone:
            removed["TZ"] = os.environ.get("TZ", "UTC")
            os.environ["TZ"] = zone or "UTC"
            time.tzset()
        try:
            yield
        finally:
            self.moment, self.turned, self.extreme = before, False, b""
            if removed:
                os.environ.update(removed)
                time.tzset()

    def _wrap(self, module: object, name: str, call: Callable[..., Any]) -> None:
        setattr(module, name, _Wrapper(getattr(module, name), call))

    def _entropy(self, real: Any, size: int) -> Any:
        if not self._guard.active:
            return real(size)
        first = facts.CHANCE not in self.seen
        self.seen.add(facts.CHANCE)
        return self.extreme * size if first and self.extreme else real(size)

    def _folder_name(self, real: Any) -> Any:
        if self._guard.active:
            self.seen.add(facts.FOLDER)
        return real()

    def _now(self) -> float | None:
        if not self._guard.active:
            return None
        self.seen.add(facts.CLOCK)
        self._readings += 1
        # Time passes at a pace that differs between moments, as on a machine under load.
        return self.moment and self.moment + self._readings * (self.moment % 1) / 50

    def _seconds(self, real: Any) -> Any:
        return self._now() or real()

    def _nanoseconds(self, real: Any) -> Any:
        return int((self._now() or 0) * 1e9) or real()

    def _calendar(self, real: Any, *arguments: Any) -> Any:
        place = _CALENDAR[real.__name__]
        if len(arguments) == place and (now := self._now()):
            parted = real.__name__ in ("asctime", "strftime")
            return real(*arguments, time.localtime(now) if parted else now)
        return real(*arguments)

    def _hook_datetime(self) -> None:
        """`datetime` reads the clock in C. No subclass would pass for it, so change the class."""
        real: Any = datetime.datetime.now

        def now(cls: Any, tz: Any = None) -> Any:
            return cls.fromtimestamp(time.time(), tz)

        def utcnow(cls: Any) -> Any:
            return now(cls, datetime.timezone.utc).replace(tzinfo=None)

        members = gc.get_referents(vars(real.__self__))[0]
        members.update(now=classmethod(now), utcnow=classmethod(utcnow))
        sys._clear_type_cache()

    def _hook_random(self) -> None:
        real = random.Random.seed

        def seed(generator: Any, a: Any = None, *rest: Any, **keywords: Any) -> None:
            if a is None and self._guard.active:
                self.seen.add(facts.CHANCE)
            real(generator, a, *rest, **keywords)

        random.Random.seed = seed  # type: ignore[assignment, method-assign]

    def _audit(self, event: str, arguments: Any) -> None:
        if event in ("open", "os.listdir", "os.scandir") and self._guard.active:
            self._touch(arguments[0] or ".", read=True)

    def _look_at(self, real: Any, path: Any, *arguments: Any, **keywords: Any) -> Any:
        if self._guard.active:
            self._touch(path, read=False)
        return real(path, *arguments, **keywords)

    def _touch(self, path: Any, read: bool) -> None:
        if not isinstance(path, (str, bytes, os.PathLike)):
            return
        place = os.path.abspath(os.fsdecode(path)) + os.sep
        if place.startswith(self.folder + os.sep):
            self.seen.add(facts.FOLDER)
        elif place.startswith(self._first_folder + os.sep):
            if read or place != self._first_folder + os.sep:
                self.seen.add(FIXED_PATH)
        elif read and not place.startswith((*filter(None, sys.path), "/usr/share/", os.devnull)):
            self.seen.add(facts.MACHINE)

    def _turn(self, items: Any) -> Any:
        # Numbers hash alike in every process.
        if type(items) not in (set, frozenset) or all(type(x) in (int, float) for x in items):
            return items
        self.seen.add(facts.HASHES)
        return [*items][::-1] if self.turned else items


def let_sets_turn(tree: ast.Module) -> None:
    """Route all that the module iterates over through `World`, which can reverse a set.

    Another hash seed would leave two items in the same order half of the time.
    """

    def routed(node: ast.expr) -> ast.expr:
        name = ast.copy_location(ast.Name(_TURN, ast.Load()), node)
        return ast.copy_location(ast.Call(name, [node], []), node)

    for node in list(ast.walk(tree)):
        if isinstance(node, (ast.For, ast.comprehension)):
            node.iter = routed(node.iter)
        elif isinstance(node, ast.Starred) and isinstance(node.ctx, ast.Load):
            node.value = routed(node.value)
        elif isinstance(node, ast.Call) and last_name(node.func) in _ORDERED:
            node.args = [x if isinstance(x, ast.Starred) else routed(x) for x in node.args]
