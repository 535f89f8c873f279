"""The sorts of value that generated functions take: how each is drawn, changed and declared."""

import datetime
import string
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

WORDS = """
    add all auto begin blue close data debug delete east end error false get head host id info key
    left level list local max min mode name none north off on open path port put read red reset
    right root run set size start stop text time true type up user utf8 value warn write yes zone
    """.split()  # noqa: SIM905
#: These need no escape in a string or character literal of either language.
LETTERS = string.ascii_letters + string.digits * 3 + " .,:;-_/=@#+*<>()" * 2
_FORMATS = """
    w w w W n n.n.n n:n n-n-n w=n w=w w:n w/w/w w@w.w w.w --w w_w #n +n -n nw Wn w,w,w w(n) <w> n/n
    w://w:n 0xn n.n wTn:n w;w=n
    """.split()  # noqa: SIM905
_ROUND = (0, 1, -1, 2, 7, 10, 12, 16, 24, 31, 60, 64, 100, 127, 255, 256, 365, 1000, 1024, 65535)
_FLOATS = (0.0, 1.0, -1.0, 0.5, 2.0, 90.0, 180.0, 360.0, 1e-9, 1e9, 2.0**-28, 2.0**53, 1e-310)
MAX_ITEMS = 12


def _integer(rng: Random) -> int:
    if rng.random() < 0.25:
        return rng.choice(_ROUND)
    scale = rng.choice((4, 12, 12, 100, 100, 1000, 100_000))
    return rng.randint(-scale if rng.random() < 0.3 else 0, scale)


def _real(rng: Random) -> float:
    if rng.random() < 0.25:
        return rng.choice(_FLOATS)
    scale = 10.0 ** rng.choice((0, 0, 1, 2, 2, 3, 6, -3, rng.randint(-40, 40)))
    return float(f"{rng.uniform(-scale / 2, scale):.3g}")


def _text(rng: Random) -> str:
    fields: dict[str, Callable[[], str]] = {
        "w": lambda: rng.choice(WORDS),
        "W": lambda: rng.choice(WORDS).upper(),
        "n": lambda: str(rng.randrange(rng.choice((10, 60, 300, 3000)))),
    }
    return "".join(fields[c]() if c in fields else c for c in rng.choice(_FORMATS))


def _several(rng: Random, item: Callable[[Random], Any], most: int = 7) -> list[Any]:
    return [item(rng) for _ in range(rng.randint(0, most))]


def _byte(rng: Random) -> int:
    return rng.randrange(rng.choice((8, 256, 256)))


def _grid(rng: Random) -> list[list[int]]:
    width = rng.randint(1, 3)
    return [[rng.randint(0, 9) for _ in range(width)] for _ in range(rng.randint(0, 3))]


def _mixed(rng: Random) -> Any:
    return SORTS[rng.choice(("int", "text", "ints", "float", "maybe"))].draw(rng)


@dataclass(frozen=True)
class Sort:
    """A type of parameter."""

    draw: Callable[[Random], Any]
    annotation: str
    #: The C type, or nothing if only Python has it. Arrays come with a `<name>_count`.
    c_type: str
    names: str
    #: How often it is picked, against the others.
    weight: int


SORTS = {
    "int": Sort(_integer, "int", "int ", "size width code level offset year flags port", 10),
    "float": Sort(_real, "float", "double ", "x y angle rate mass scale ratio", 4),
    "bool": Sort(lambda rng: rng.random() < 0.5, "bool", "bool ", "strict wrap enabled", 2),
    "text": Sort(_text, "str", "const char *", "text line name spec path token", 9),
    "ints": Sort(
        lambda rng: _several(rng, _integer), "list[int]", "const int *", "values items samples", 4
    ),
    "bytes": Sort(
        lambda rng: bytes(_several(rng, _byte)), "bytes", "const uint8_t *", "data frame buffer", 3
    ),
    "maybe": Sort(
        lambda rng: _integer(rng) if rng.random() < 0.7 else None,
        "int | None",
        "const int *",
        "limit timeout precision",
        1,
    ),
    "words": Sort(lambda rng: _several(rng, _text, 4), "list[str]", "", "args names lines", 2),
    "table": Sort(
        lambda rng: {rng.choice(WORDS[:12]): value for value in _several(rng, _integer, 4)},
        "dict[str, int]",
        "",
        "options counts config",
        2,
    ),
    "mixed": Sort(_mixed, "int | float | str | list[int] | None", "", "value thing source", 2),
    "date": Sort(
        lambda rng: datetime.date(1990, 1, 1) + datetime.timedelta(rng.randrange(15_000)),
        "datetime.date",
        "",
        "when start due",
        1,
    ),
    "grid": Sort(_grid, "list[list[int]]", "", "board matrix", 1),
}
#: The sort of the items of each sort that a loop can walk.
ITEMS = {"ints": "int", "bytes": "int", "text": "char", "words": "text", "grid": "ints"}
#: The C type of the items of each array.
ARRAYS = {"ints": "int", "bytes": "uint8_t"}


def changed(sort: str, value: Any, rng: Random) -> Any:
    """Return a value near this one, or now and then a fresh one."""
    fresh = SORTS[sort].draw(rng)
    if rng.random() < 0.25:
        return fresh
    if sort == "int":
        return value + rng.choice((-16, -3, -1, 1, 2, 16))
    if sort == "float":
        return value * rng.choice((-1, 0.5, 0.999, 1 + 2**-30, 1.01, 3))
    if sort == "table":
        return dict(list(value.items())[rng.randint(0, 1) :]) | dict(list(fresh.items())[:1])
    if sort in ("text", "ints", "bytes", "words"):
        piece = rng.choice(LETTERS) if sort == "text" else fresh[:1]
        at = rng.randint(0, len(value))
        spliced = value[:at] + piece[: rng.choice((0, 1, 1))] + value[at + rng.randint(0, 1) :]
        return spliced if sort == "text" else spliced[:MAX_ITEMS]
    return fresh
