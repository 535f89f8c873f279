"""Skip a wait with a time limit, if no other thread could end it sooner.

A loop that polls a queue would otherwise leave every stage of a run idle.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import sys
import threading
from typing import Any, Callable

#: A library, where its functions that wait are, their names, and the place of their `timeout`.
_WAITS = (
    ("threading", "threading", "Event.wait", 1),
    ("queue", "queue", "Queue.get", 2),
    ("queue", "queue", "Queue.put", 3),
    ("multiprocessing", "multiprocessing.connection", "wait", 1),
)


def skip_idle_waits(simulate: Callable[[float], float]) -> None:
    """Hook the libraries that are loaded. `simulate` returns the seconds really to wait."""
    for library, module, path, place in _WAITS:
        if library in sys.modules:
            *outer, name = path.split(".")
            try:
                owner = functools.reduce(getattr, outer, importlib.import_module(module))
                real = getattr(owner, name)
            except (ImportError, AttributeError):  # the project's own module of that name
                continue
            if not hasattr(real, "__wrapped__"):
                setattr(owner, name, _skipping(real, place, simulate))


def _skipping(real: Any, place: int, simulate: Callable[[float], float]) -> Any:
    @functools.wraps(real)
    def wait(*arguments: Any, **keywords: Any) -> Any:
        timeout: Any = keywords.get("timeout", arguments[place] if place < len(arguments) else None)
        is_timed = isinstance(timeout, (int, float)) and 0 < timeout < threading.TIMEOUT_MAX
        if not is_timed or threading.active_count() > 1:
            return real(*arguments, **keywords)

        def within(seconds: float) -> Any:
            return real(*arguments[:place], **{**keywords, "timeout": seconds})

        # What is ready at once costs no time. Only a queue says by an exception that it is not.
        with contextlib.suppress(Exception):
            if (result := within(0)) or real.__name__ != "wait":
                return result
        return within(simulate(timeout))

    return wait
