"""What a run of a test showed, as plain data that can be compared and turned into assertions.

A fact is `(form, kind, content)`. `kind` is the template of the value's class, or `LOCAL` and its
name if a test cannot import it.

| form | content |
|---|---|
| `SAME` | the template of the very object: `None`, an enum's member, an earlier slot |
| `EQUAL` | the template of an equal object |
| `NUMBER` | the `repr` of a float, or an `int` |
| `TEXT` | a `str` or `bytes` |
| `ITEMS`, `SHUFFLED` | the facts of a built-in container's items; the latter in no fixed order |
| `PAIRS` | a dict's `(key, value)` facts |
| `OBJECT` | `(maker, ((accessor, fact), ...))`; `maker` builds an equal object from the parts |
| `VAGUE` | `(why the value cannot be asserted, its length or None)` |

An observation is a dict:

| key | value |
|---|---|
| `slots`, `steps`, `spellings` | as in `Script` |
| `built` | how many slots were computed |
| `facts` | by subject: a slot's `$k`, another expression, or one of the names below |
| `needs` | which of `FOLDER` and `ENVIRONMENT` the test must have to itself |
| `fault` | `(status, detail, cause)`, if it must not be written |
| `unsteady` | what decides whether it raises, if that varies |
"""

from __future__ import annotations

from typing import Any

Fact = tuple[str, str, Any]
Observation = dict[str, Any]

SAME, EQUAL, NUMBER, TEXT = "same", "equal", "number", "text"
ITEMS, SHUFFLED, PAIRS, OBJECT, VAGUE = "items", "shuffled", "pairs", "object", "vague"
LOCAL = "?"

# Subjects that are not expressions.
ERROR, WARNING, OUT, ERR = "<error>", "<warning>", "<out>", "<err>"
LOGGED = "caplog.messages"
# Accessors of an exception.
MESSAGE, NOTES, CLASS_NAME = "str($0)", "$0.__notes__", "type($0).__name__"

FOLDER, ENVIRONMENT = "folder", "environment"

# What a value can depend on. Each completes "depends on ...".
CLOCK = "the clock"
ZONE = "the time zone"
CHANCE = "random numbers"
HASHES = "the hash seed or the process"
ADDRESS = "a memory address"
PLACE = "where the test runs"
VARIABLES = "environment variables"
HISTORY = "what ran before"
MACHINE = "files outside the test's folder"
RUNNER = "how the test is run"

NONE: Fact = (SAME, "", "None")


def vague(kind: str, reason: str = "", length: int | None = None) -> Fact:
    """Return the fact that a value is of some class, and no more."""
    return (VAGUE, kind, (reason, length))
