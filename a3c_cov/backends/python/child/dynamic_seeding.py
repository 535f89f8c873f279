"""Learn from a run what kind of input the code wants.

The run is repeated under a profiler, which sees regular expressions and parsers at work in any
module, however the target came to call them.
"""

from __future__ import annotations

import datetime
import re
import sys
from collections.abc import Iterable
from types import FrameType
from typing import Any

from ....model.trace import Hint, Status
from ....model.types import Operand
from ....model.values import Test, function_at
from .execute import Executor
from .formats import BY_FUNCTION, BY_MODULE
from .recording import STEPS, Execution

MAX_HINTS = 16
MAX_SAMPLE = 120
#: Results that one function may offer as samples.
MAX_RESULTS = 12
#: In a hurry, after so many runs without a new hint, only one in so many is repeated.
PATIENCE, SPARINGLY = 16, 4

_MOMENTS = (
    datetime.datetime(2021, 3, 14, 15, 9, 26, 535000, datetime.timezone.utc),
    datetime.datetime(1996, 12, 1, 0, 0, 0, 0, datetime.timezone.utc),
)
# Their regular expressions are about their own work, not about the target's input.
_UNRELATED_MODULES = ("re", "_strptime", "logging", "importlib", "inspect", "warnings", "json")


class HintCollector:
    """Finds the hints of a run."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._found: dict[tuple[str, Operand], None] = {}
        self._results: dict[int, int] = {}
        #: The runs that were due since one last gave a new hint.
        self._in_vain = 0
        self._known: set[tuple[str, Operand]] = set()

    def can_wait(self, run: Execution) -> bool:
        """Tell whether to pass over a run in a hurry. Most files soon have no more hints."""
        self._in_vain += 1
        may_give = isinstance(run.outcome, (str, KeyError))
        return self._in_vain > PATIENCE and self._in_vain % SPARINGLY != 0 and not may_give

    def hints(self, test: Test, run: Execution) -> list[Hint]:
        """Return the hints of a run that had no fault."""
        self._found = {}
        outcome = run.outcome
        if run.status == Status.RETURNED:
            function = function_at(test, run.calls - 1)
            offered = self._results.get(function, 0)
            if type(outcome) is str and 1 < len(outcome) <= MAX_SAMPLE and offered < MAX_RESULTS:
                self._results[function] = offered + 1
                self._found["sample", outcome] = None
        elif isinstance(outcome, KeyError) and outcome.args and type(outcome.args[0]) in (str, int):
            self._found["word", outcome.args[0]] = None
        if run.steps < STEPS // 4:
            sys.setprofile(self._on_event)
            try:
                self._executor.run(test, extended=True)
            finally:
                sys.setprofile(None)
        if not self._known.issuperset(self._found):
            self._known.update(self._found)
            self._in_vain = 0
        return [Hint(*hint) for hint in self._found][:MAX_HINTS]

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> None:
        if event == "c_call":
            owner = getattr(argument, "__self__", None)
            if type(owner) is re.Pattern:
                self._on_pattern(owner, frame)
            elif argument.__name__ in BY_FUNCTION:
                self._offer(BY_FUNCTION[argument.__name__])
        elif event == "call":
            module = frame.f_globals.get("__name__", "")
            if module in BY_MODULE:
                self._offer(BY_MODULE[module])
            elif module == "_strptime" and frame.f_code.co_name == "_strptime":
                self._on_format(frame.f_locals.get("format"))

    def _on_pattern(self, pattern: re.Pattern[Any], frame: FrameType | None) -> None:
        if frame is not None and frame.f_globals.get("__name__") == "re":
            frame = frame.f_back
        module = str(frame.f_globals.get("__name__")) if frame else ""
        top = module.partition(".")[0]
        if top not in _UNRELATED_MODULES and not top.startswith(("sre_", "_a3c")):
            text = pattern.pattern
            text = text if isinstance(text, str) else text.decode("latin-1")
            self._found["pattern", (text, int(pattern.flags))] = None

    def _on_format(self, text: object) -> None:
        if type(text) is str and "%" in text:
            try:
                self._offer([moment.strftime(text) for moment in _MOMENTS])
            except ValueError:
                return

    def _offer(self, samples: Iterable[object]) -> None:
        self._found.update((("sample", sample), None) for sample in samples)
