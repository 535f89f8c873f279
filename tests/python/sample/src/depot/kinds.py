"""Rich types."""

from __future__ import annotations

import enum
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Literal, NamedTuple, NewType, TypedDict, TypeVar
from uuid import UUID

if TYPE_CHECKING:
    from collections.abc import Mapping

T = TypeVar("T")
Sku = NewType("Sku", str)
Row = list[int]


class Size(enum.Enum):
    SMALL = 1
    LARGE = 2

    def fits(self, other: Size) -> bool:
        if self is Size.SMALL:
            return True
        return other is Size.LARGE


class Care(enum.Flag):
    COLD = 1
    FRAGILE = 2
    UPRIGHT = 4


class Spot(NamedTuple):
    aisle: int
    shelf: str = "a"


class Order(TypedDict, total=False):
    sku: Sku
    count: int


@dataclass
class Parcel:
    kilos: float
    size: Size
    tags: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.kilos < 0:
            raise ValueError("negative weight")


@dataclass
class Crate:
    label: int
    inner: list[Crate] = field(default_factory=list)


class Slot(Generic[T]):
    def __init__(self, item: T | None = None) -> None:
        self.item = item


def postage(parcel: Parcel, care: Care, speed: Literal["slow", "fast"]) -> int:
    if parcel.size is Size.LARGE and parcel.kilos > 31.5 and "urgent" in parcel.tags:
        return 90
    if Care.COLD in care and Care.FRAGILE in care:
        return 40
    return 9 if speed == "fast" else 3


def nearby(spot: Spot, order: Order) -> bool:
    if spot.aisle == 417 and spot.shelf == "top":
        return True
    return "sku" in order and order["sku"].startswith("X-") and order.get("count", 0) > 12


def depth(crate: Crate) -> str:
    for child in crate.inner:
        for grandchild in child.inner:
            if grandchild.label == crate.label + 77:
                return "nested"
    return "flat"


def held(slot: Slot[int], stock: Mapping[str, Row]) -> int:
    if slot.item is None:
        return 0
    return 2 if len(stock.get("spare", [])) == 3 else 1


def due(sent: date, now: datetime, grace: timedelta) -> str:
    if sent.month == 2 and sent.day == 29:
        return "leap"
    if now.hour == 23 and now.weekday() == 6:
        return "closed"
    return "long" if timedelta(days=40) < grace < timedelta(days=42) else "short"


def charge(price: Decimal, share: Fraction, token: UUID) -> str:
    if price == Decimal("19.99"):
        return "offer"
    if share == Fraction(2, 3):
        return "most"
    return "random" if token.version == 4 else "other"


def manifest(path: Path, stream: io.StringIO) -> str:
    if path.suffix == ".csv":
        return "table"
    if path.is_file() and path.read_text().startswith("#!"):
        return "script"
    return "end" if stream.readline() == "END\n" else "more"


def first(items: Iterator[int], wanted: Callable[[int], bool]) -> int | None:
    for item in items:
        if wanted(item):
            return item
    return None


def symmetric(matrix: Sequence[Sequence[int]]) -> bool:
    size = len(matrix)
    if size < 4 or any(len(row) != size for row in matrix):
        return False
    return matrix[0][3] == matrix[3][0] + 5
