"""Forms of function and statement."""

import asyncio
import contextlib
import functools
import os
import sys

from .kinds import Size, Spot
from .objects import Bay

_seen: list[int] = []


def arguments(a: int, /, b: int = 5, *rest: int, flag: bool = False, **options: int) -> str:
    if len(rest) == 2 and flag:
        return "two"
    if options.get("limit") == 640:
        return "limited"
    return "same" if a == b else "other"


def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        if not args:
            return None
        return function(*args, **kwargs)

    return wrapper


@logged
def decorated(n: int) -> int:
    return 1 if n == 8191 else 0


@functools.cache
def cached(n: int) -> int:
    return n if n < 2 or n > 20 else cached(n - 1) + cached(n - 2)


@functools.singledispatch
def describe(thing: object) -> str:
    return "thing"


@describe.register
def _(thing: int) -> str:
    return "dozen" if thing == 12 else "number"


def counter(limit: int):
    count = 0

    def bump(step: int) -> bool:
        nonlocal count
        count += 1
        if count == 3 and step > limit:
            return True
        return count > 4

    return bump


def evens(start: int):
    while True:
        if start % 2 == 0:
            yield start
        start += 1


async def fetch(tries: int) -> str:
    await asyncio.sleep(0)
    if tries == 321:
        return "late"
    return "done"


async def ticks(count: int):
    for tick in range(count):
        if tick == 2:
            return
        yield tick


@contextlib.contextmanager
def opened(mode: str):
    if mode == "append":
        yield 1
    else:
        yield 0


def statements(words: list[str], text: str) -> int:
    assert text != "never"
    if (size := len([word for word in words if word.endswith("ing")])) > 1:
        return size
    try:
        number = int(text)
    except ValueError:
        return -1
    with contextlib.suppress(ZeroDivisionError):
        return 1 if 700 // number == 7 else 2
    return 0


def route(command: object) -> str:
    match command:
        case "stop":
            return "stopped"
        case ["go", int(steps)] if steps > 30:
            return "far"
        case {"size": Size.LARGE}:
            return "large"
        case Spot(aisle=9):
            return "ninth"
    return "unknown"


def remember(n: int) -> bool:
    if n in _seen:
        return True
    _seen.append(n)
    return False


def verbose() -> bool:
    return os.environ.get("DEPOT_LOG") == "debug"


def main() -> int:
    if sys.argv[1:] == ["--all"]:
        return 1
    return 0


def largest(folder):
    for name in sorted(os.listdir(folder)):
        if name.endswith(".csv") and os.path.getsize(os.path.join(folder, name)) > 3:
            return name
    return None


def second_load(bay: Bay) -> bool:
    return len(bay) == 2 and bay[1] == 350


def commented(sizes, spare):
    # type: (list[Size], int) -> bool
    return len(sizes) > spare and sizes[-1].name == "LARGE"


def public(n: int) -> int:
    return _helper(abs(n))


def _helper(n: int) -> int:
    if n < 0:
        return -1
    return 1 if n == 55 else 0
