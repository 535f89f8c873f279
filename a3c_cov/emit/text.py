"""Text that is cut to a readable length, and the texts of tests."""

from __future__ import annotations

from typing import Callable

from ..model.values import Test

MAX_VALUE_TEXT = 80


def shortened(text: str, limit: int = MAX_VALUE_TEXT) -> str:
    """Cut text to `limit` characters."""
    return text if len(text) <= limit else text[: limit - 3] + "..."


def listed(names: list[str], most: int = 4) -> str:
    """Return "a, b, c, d and 2 more"."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


class TextCache:
    """Remembers the text of each test, which records and reports both ask for."""

    def __init__(self, show: Callable[[Test], str]) -> None:
        self._show = show
        #: By identity, since equal tests may read differently: 0.0 == -0.0.
        self._texts: dict[int, tuple[Test, str]] = {}

    def __call__(self, test: Test) -> str:
        """Return a test's text."""
        if id(test) not in self._texts:
            self._texts[id(test)] = test, self._show(test)
        return self._texts[id(test)][1]
