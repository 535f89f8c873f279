"""Operands as plain data, and how far a condition was from its other outcome.

Nothing here calls the target's code: values are told apart by their types, and read through the
methods of built-in ones.
"""

from __future__ import annotations

import datetime
import enum
import math
from collections import deque
from itertools import islice
from typing import Any

from ....model.program import SiteKind
from ....model.types import Operand

MAX_MEMBERS = 24
MAX_TEXT = 256
FAR = 1e300
#: The distance of a strict comparison of equal floats.
NEAR = 1e-9

# Plain integers, since enums are slow and these are read at every run.
_NE, _GE, _IN = map(int, (SiteKind.NE, SiteKind.GE, SiteKind.IN))
_TRUTH, _CASE, *_STRICT = map(int, (SiteKind.TRUTH, SiteKind.CASE, SiteKind.LT, SiteKind.GT))
_NUMBERS = (int, float, bool)
_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()))
_COLLECTIONS: tuple[Any, ...] = (list, tuple, set, frozenset, dict, deque, *_VIEWS)


def operand(value: Any, depth: int = 0) -> Operand:
    """Return `value` as a `model.types.Operand`. Dates and exact numbers become plain numbers."""
    kind = type(value)
    if kind is int:
        return value if value.bit_length() < 4096 else FAR if value > 0 else -FAR
    if value is None or kind is float or kind is bool:
        return value
    if kind is str or kind is bytes:
        return value[:MAX_TEXT]
    if issubclass(kind, enum.Enum):
        return operand(value._value_ if issubclass(kind, (int, str, enum.Flag)) else value._name_)
    if kind is range:
        ends = [*value[: MAX_MEMBERS // 2], *value[MAX_MEMBERS // 2 :][-MAX_MEMBERS // 2 :]]
        return None if depth else tuple(ends)
    if issubclass(kind, _COLLECTIONS):
        base = next(base for base in _COLLECTIONS if issubclass(kind, base))
        members = islice(base.__iter__(value), MAX_MEMBERS)
        return tuple(operand(member, depth + 1) for member in members) if depth < 2 else None
    return _unusual(value, kind)


def _unusual(value: Any, kind: type) -> Operand:
    if kind is datetime.timedelta:
        return value.total_seconds()
    if kind is datetime.datetime:
        return (value.replace(tzinfo=None) - datetime.datetime.min).total_seconds()
    if kind is datetime.date:
        return value.toordinal()
    if kind is datetime.time:
        return value.hour * 3600 + value.minute * 60 + value.second
    if kind is bytearray:
        return bytes(value[:MAX_TEXT])
    if issubclass(kind, type):
        return operand(value.__name__)
    if issubclass(kind, str):
        return str.__str__(value)[:MAX_TEXT]
    if kind.__module__ in ("decimal", "fractions", "numpy") and not hasattr(kind, "__len__"):
        try:
            return float(value)
        except (ArithmeticError, TypeError, ValueError):
            return None
    return None


def distance(kind: int, wanted: int, left: object, right: object) -> float:
    """Return how far logged operands were from giving the outcome `wanted`: finite and above 0."""
    try:
        gap = _gap(kind, wanted, left, right)
    except OverflowError:
        return FAR
    if gap > 0:
        return gap if gap < FAR else FAR
    return 1.0 if gap <= 0 else FAR  # the last is NaN


def _gap(kind: int, wanted: int, left: object, right: object) -> float:
    if kind <= _GE:
        if type(left) not in _NUMBERS or type(right) not in _NUMBERS:
            left, right = operand(left), operand(right)
        if kind <= _NE:
            return _difference(left, right) if wanted != kind else 1.0
        strict = (kind in _STRICT) == bool(wanted)
        return _order_gap(left, right, strict)
    if kind == _TRUTH:
        if wanted:
            return 1.0
        left = operand(left)
        return float(abs(left) if type(left) in _NUMBERS else len(left or "."))
    if not wanted:
        return 1.0
    if kind == _IN:
        return _membership(operand(left), operand(right))
    if kind == _CASE:
        return 1.0 if right is None else _difference(operand(left), right)
    if kind in (SiteKind.PREFIX, SiteKind.SUFFIX):
        return _affix(operand(left), operand(right), kind == SiteKind.PREFIX)
    return 1.0


def _difference(left: Operand, right: Operand) -> float:
    if type(left) in _NUMBERS and type(right) in _NUMBERS:
        return float(abs(left - right))
    if type(left) is not type(right):  # further than any value of the right type is likely to be
        return 1e6
    if type(left) is tuple:
        gaps = [_difference(a, b) for a, b in zip(left, right) if b is not None]
        unmatched = abs(len(left) - len(right))
        return 2.0 * unmatched + sum(squashed(gap) for gap in gaps)
    return 0.0 if left is None else _text_gap(left, right)


def squashed(gap: float) -> float:
    """Map a distance into the range from 0 to 1, keeping its order."""
    return 1.0 if not gap < FAR else 1 - 1 / (1 + math.log1p(gap))


def _text_gap(left: Operand, right: Operand) -> float:
    """Count 1 for each missing or extra character, and from 0.5 to 1 for each wrong one."""
    if type(left) is str:
        if len(left) == 1 == len(right):
            return _character_gap(ord(left), ord(right))
        pairs = [(ord(a), ord(b)) for a, b in zip(left, right) if a != b]
    else:
        pairs = [(a, b) for a, b in zip(left, right) if a != b]
    return abs(len(left) - len(right)) + sum(_character_gap(a, b) for a, b in pairs)


def _character_gap(one: int, other: int) -> float:
    gap = abs(one - other)
    return 0.5 + 0.5 * gap / (gap + 16) if gap else 0.0


def _order_gap(left: Operand, right: Operand, strict: bool) -> float:
    if type(left) in _NUMBERS and type(right) in _NUMBERS:
        step = NEAR if float in (type(left), type(right)) else 1
        return float(abs(left - right) + (step if strict else 0))
    if type(left) is type(right) and type(left) in (str, bytes, tuple):
        for one, other in zip(left, right):
            if one != other:
                if type(left) is str:
                    one, other = ord(one), ord(other)
                return _order_gap(one, other, strict)
    return 1.0


def _membership(item: Operand, container: Operand) -> float:
    if type(container) is tuple:
        return min((_difference(item, member) for member in container), default=1e6)
    if type(container) is bytes and type(item) is int:
        return float(min((abs(item - byte) for byte in container), default=256))
    if type(container) in (str, bytes) and type(item) is type(container):
        starts = range(min(max(len(container) - len(item), 0), 64) + 1)
        return min(_text_gap(item, container[start : start + len(item)]) for start in starts)
    return 1.0


def _affix(text: Operand, affixes: Operand, prefix: bool) -> float:
    gaps = [
        _text_gap(text[: len(affix)], affix)
        if prefix
        else _text_gap(text[::-1][: len(affix)], affix[::-1])
        for affix in (affixes if type(affixes) is tuple else (affixes,))
        if type(affix) is type(text) and type(text) in (str, bytes)
    ]
    return min(gaps, default=1.0)
