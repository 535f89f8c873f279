"""The constants of a template, fitted to one sample so that a narrow condition can hold."""

import json
import re
from collections.abc import Callable
from random import Random
from typing import Any

from training.synthetic.sorts import WORDS

_RUN = re.compile(r"\d+|[a-z]+|[A-Z]+|.")


def literal(value: Any) -> str:
    """Spell a value in Python. Numbers and strings read the same in C."""
    return json.dumps(value) if isinstance(value, str) else repr(value)


def _pattern(text: str, rng: Random) -> str:
    """Return a regular expression that matches `text`, with a group for each run of one class."""
    parts = []
    for run in _RUN.findall(text):
        if run.isalnum():
            members = r"\d" if run.isdigit() else "[a-z]" if run.islower() else "[A-Z]"
            parts.append(f"({members}{rng.choice(('+', '+', f'{{{len(run)}}}'))})")
        else:
            parts.append(re.escape(run) + rng.choice(("", "", "?")))
    return f'r"{"".join(parts)}"'


class Constants(dict[str, Any]):
    """For `str.format_map`. A constant is drawn when it is first asked for, and then kept.

    Where the sample has none to give, such as an item of an empty list, this raises `IndexError`.
    """

    def __init__(self, rng: Random, a: Any, b: Any = None) -> None:
        super().__init__()
        self._makers: dict[str, Callable[[], Any]] = {
            "i": lambda: rng.randint(1, 3) if rng.random() < 0.6 else 0,
            "j": lambda: rng.randint(2, 9),
            "k": lambda: rng.randint(2, 9),
            "value": lambda: literal(a),
            "near": lambda: a + rng.randint(-2, 2),
            "below": lambda: a - self["k"],
            "above": lambda: a + self["k"],
            "modulus": lambda: rng.choice((2, 3, 4, 7, 10, 16, 60, 97, 100)),
            "remainder": lambda: abs(a) % self["modulus"],
            "mask": lambda: rng.choice(("0x3", "0xf", "0x1f", "0xc0", "0xf0", "0xff")),
            "masked": lambda: a & int(self["mask"], 16),
            "bit": lambda: hex(1 << rng.randrange(10)),
            "high_bit": lambda: hex(1 << rng.randrange(16, 32)),
            "hexadecimal": lambda: hex(a & rng.choice((0xFFF00000, 0xFFFFFFFF))),
            "difference": lambda: a - b,
            "weighted": lambda: self["k"] * a + self["j"] * b,
            "rounded": lambda: float(f"{a:.3g}"),
            "tolerance": lambda: float(f"{abs(a) * rng.choice((0.01, 0.1)):.1g}") or 1e-9,
            "length": lambda: len(a),
            "item": lambda: literal(rng.choice(list(a))),
            "magic": lambda: a[: rng.randint(1, 3)],
            "word": lambda: literal(rng.choice(WORDS)),
            "lowered": lambda: literal(a.lower()),
            "prefix": lambda: literal(a[: rng.randint(1, 4)]),
            "suffix": lambda: literal(a[-rng.randint(1, 4) :]),
            "part": lambda: literal(a[rng.randint(0, len(a) // 2) :][:3]),
            "character": lambda: repr(rng.choice(a)),
            "characters": lambda: literal(a + rng.choice(("+-", ".,;", "eE", " _"))),
            "separator": lambda: repr(rng.choice(re.findall(r"[\W_]", a))),
            "pattern": lambda: _pattern(a, rng),
            "group": lambda: rng.choice(range(1, re.compile(self["pattern"][2:-1]).groups + 1)),
        }

    def __missing__(self, name: str) -> Any:
        self[name] = self._makers[name]()
        return self[name]
