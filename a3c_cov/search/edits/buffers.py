"""Fresh byte buffers, and the edits that only buffers have."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Literal

from a3c_cov.core.types import Bytes, Type
from a3c_cov.search.edits import text
from a3c_cov.search.edits.context import Context, Edit, Values
from a3c_cov.search.lore import below, pick
from a3c_cov.search.slots import Slot
from a3c_cov.search.source import Source

_ORDERS: tuple[Literal["little", "big"], ...] = ("little", "big")
_BYTES = [bytes([code]) for code in range(256)]


def fit_bytes(kind: Type, data: bytes) -> bytes:
    """Return `data` with a length, and for a C string the bytes, that its type allows."""
    assert isinstance(kind, Bytes)
    if kind.textual:
        return data.replace(b"\0", b"")[: kind.max_len].ljust(kind.min_len, b"a")
    return data[: kind.max_len].ljust(kind.min_len, b"\0")


def _encoded(string: str) -> bytes:
    try:
        return string.encode("latin-1")
    except UnicodeEncodeError:
        return string.encode("utf-8", "surrogatepass")


def fresh_bytes(source: Source, kind: Bytes) -> bytes:
    """Return a buffer: text, random bytes, or small numbers from the code."""
    rng = source.rng
    roll = rng.random()
    if roll < (0.92 if kind.textual else 0.45):
        return fit_bytes(kind, _encoded(text.fresh_text(source, kind)))
    length = max(kind.min_len, pick(rng, (1, 2, 3, 4, 4, 6, 8, 8, 12, 16, 32)))
    if roll < 0.65:
        numbers = [source.number() for _ in range(min(length, 32))]
        return fit_bytes(kind, bytes(n & 255 if isinstance(n, int) else 0 for n in numbers))
    return fit_bytes(kind, rng.randbytes(length))


def as_buffer(edit: Callable[[Context, Slot], Iterator[str]]) -> Edit:
    """Return the form of a string edit that works on a buffer."""

    def on_buffer(context: Context, slot: Slot) -> Values:
        kind = slot.type
        for string in edit(context, dataclasses.replace(slot, value=slot.value.decode("latin-1"))):
            yield fit_bytes(kind, _encoded(string))

    return on_buffer


def operand(context: Context, slot: Slot) -> Values:
    """What the condition compared with, as a binary integer of any width, then as text."""
    data = slot.value
    for seen, wanted in context.obstacle.swaps[:8]:
        if not (isinstance(seen, int) and isinstance(wanted, int)):
            continue
        for size in (8, 4, 2):
            if not 1 << 4 * size <= max(abs(seen), abs(wanted)) < 1 << 8 * size:
                continue
            for order in _ORDERS:
                old, new = ((n % (1 << 8 * size)).to_bytes(size, order) for n in (seen, wanted))
                if old in data:
                    yield fit_bytes(slot.type, data.replace(old, new, 1))
                    yield fit_bytes(slot.type, new.join(data.rsplit(old, 1)))
    yield from as_buffer(text.operand)(context, slot)


def bits(context: Context, slot: Slot) -> Values:
    """A flipped bit, or a random byte."""
    rng, data = context.rng, slot.value
    while data:
        place = below(rng, len(data))
        change = 1 << below(rng, 8) if rng.random() < 0.5 else below(rng, 256)
        yield fit_bytes(slot.type, data[:place] + _BYTES[data[place] ^ change] + data[place + 1 :])


def sweep(context: Context, slot: Slot) -> Values:
    """Every byte at one place, those named in the code first: past the end, last, or anywhere."""
    rng, data = context.rng, slot.value
    named = [n for n in context.source.local.numbers.items if isinstance(n, int) and 0 <= n < 256]
    rng.shuffle(named)
    codes = list(dict.fromkeys((*named, *range(32, 127), *range(32), *range(127, 256))))
    while True:
        place = pick(rng, (len(data), max(0, len(data) - 1), below(rng, len(data))))
        head, tail = data[:place], data[place + 1 :]
        for code in codes:
            yield fit_bytes(slot.type, head + _BYTES[code] + tail)
