"""Which length, cursor or end pointer belongs to which buffer, among parameters or members."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from a3c_cov.backends.c.front.ctype import CType, Kind, Member
from a3c_cov.backends.c.inputs.usage import AccessPath, PointerUse, Usage

#: Evidence of this much makes a number a buffer's length.
_CONVINCING = 3
#: With less than this, the pairing may well be wrong.
_CERTAIN = 5

_SIZE = re.compile(
    r"\w*(len|length|size|siz|sz|count|cnt|bytes|argc)\d?|n|nb|nr|nmemb|nelems?|nitems|num\w*|used"
)
_ROOM = re.compile(r"\w*(cap|capacity|alloc|allocated|alloced)|room|slots|max(len|size|count)")
_WHOLE = re.compile(r"\w*(size|sz)")
_CAPACITY = re.compile(rf"{_ROOM.pattern}|space|avail\w*|limit")
_POSITION = re.compile(
    r"[ijk]|lo|low|hi|high|start|from|to|first|last|begin|end|left|right|index|idx|pos|position"
    r"|offset|off|at|cursor|cur|head|tail|top|sp"
)
_END = re.compile(r"\w*(end|limit|stop|last)|e|ep|lim")
_START = re.compile(r"begin|start|base")
_NO_LENGTH = re.compile(
    r"key|value|val|target|flags?|mode|type|kind|base|radix|seed|id|fd|width|bits?|bitlen|mask|shift"
)


class BufferRelation(Enum):
    """How one input depends on a buffer."""

    LENGTH = auto()
    #: A number from 0 to the length: how much is used, or where a cursor stands.
    WITHIN = auto()
    END = auto()
    #: A pointer to any item.
    CURSOR = auto()
    #: A pointer that the code compares with the buffer's.
    ALIAS = auto()
    #: A buffer that shares the length.
    FOLLOWS = auto()


@dataclass(eq=False)
class Peer:
    """A parameter or a member."""

    name: str
    #: With a `void *` resolved to what it is cast to.
    type: CType
    place: AccessPath
    #: It is an object that other functions make, and so no plain buffer.
    is_handle: bool = False
    #: Its buffer, and how it depends on it.
    buffer: "Peer | None" = None
    relation: BufferRelation | None = None
    #: A length or an end pointer tells how long it is.
    measured: bool = False
    #: The evidence for that is weak.
    doubtful: bool = False
    #: That is true of what it points to: `char **cursor, char *end`.
    indirect: bool = False


def words(name: str) -> list[str]:
    """Return the words of a name in snake case or camel case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+\d*", name)]


def _says(pattern: re.Pattern[str], name: str) -> bool:
    return any(map(pattern.fullmatch, words(name)))


def is_size(number: Member) -> bool:
    """Tell whether a parameter is named or typed as the size of something."""
    is_named = _says(_SIZE, number.name) or "size_t" in number.type.alias
    return number.type.kind is Kind.INT and is_named


def relate(peers: list[Peer], usage: Usage, are_members: bool) -> None:
    """Fill in the relations among some peers."""
    buffers = [each for each in peers if _may_be_buffer(each.type) and not each.is_handle]
    for position, first in enumerate(buffers):
        for second in buffers[position + 1 :]:
            if not _has_better_buffer(first, second, buffers, usage):
                _relate_pointers(first, second, usage, are_members)
    numbers = [each for each in peers if each.type.kind is Kind.INT]
    pairs = [
        (
            _evidence(buffer, number, peers.index(number) - peers.index(buffer), usage),
            buffer,
            number,
        )
        for buffer in buffers
        if buffer.relation in (None, BufferRelation.ALIAS) and (are_members or not buffer.measured)
        for number in numbers
    ]
    pairs = sorted((pair for pair in pairs if pair[0] >= _CONVINCING), key=lambda pair: -pair[0])
    # A struct's buffer is as long as its capacity, and any count beside that is what is in use.
    roomiest = [pair for sign in (_ROOM, _WHOLE) for pair in pairs if _says(sign, pair[2].name)]
    for evidence, buffer, number in roomiest * are_members + pairs:
        in_place = buffer.type.kind is Kind.ARRAY and buffer.type.length
        if in_place and _says(_CAPACITY, number.name):
            continue
        if not (buffer.measured or number.relation or _says(_POSITION, number.name)):
            number.buffer, number.relation, buffer.measured = buffer, BufferRelation.LENGTH, True
            buffer.doubtful = evidence < _CERTAIN
    for _, buffer, number in pairs:
        if not number.relation and are_members:
            number.buffer, number.relation = buffer, BufferRelation.WITHIN
        elif (
            number.relation is BufferRelation.LENGTH
            and not buffer.measured
            and buffer.type.kind is Kind.POINTER
        ):
            _follow(buffer, number, usage)


def _follow(buffer: Peer, length: Peer, usage: Usage) -> None:
    assert length.buffer is not None
    facts = usage.of(buffer.place)
    if buffer.relation or not (
        _is_bounded_by(buffer, length, usage) or PointerUse.STRING not in facts.uses
    ):
        return
    if PointerUse.READ in facts.uses and PointerUse.READ not in usage.of(length.buffer.place).uses:
        buffer.measured, length.buffer.measured = True, False  # an input leads an output
        buffer, length.buffer = length.buffer, buffer
    buffer.buffer, buffer.relation = length.buffer, BufferRelation.FOLLOWS


def _may_be_buffer(kind: CType) -> bool:
    return kind.is_address and not (kind.is_callback or kind.is_stream)


def _same_item(first: CType, second: CType) -> bool:
    return (first.kind, first.bits, first.body) == (second.kind, second.bits, second.body)


def _has_better_buffer(one: Peer, other: Peer, buffers: list[Peer], usage: Usage) -> bool:
    """Tell whether one of two pointers is the end of a third: `out_end` is not that of `in`."""
    end, buffer = (other, one) if _says(_END, other.name) else (one, other)

    def fit(each: Peer) -> tuple[bool, bool]:
        facts = usage.of(each.place)
        compared = not (facts.bounds | facts.equals).isdisjoint(usage.reached(end.place))
        return compared, words(each.name)[:1] == words(end.name)[:1]

    others = (x for x in buffers if x is not end and not _says(_END, x.name))
    unrelated = _says(_END, end.name) and not any(fit(buffer))
    return unrelated and any(any(fit(each)) for each in others)


def _relate_pointers(first: Peer, second: Peer, usage: Usage, are_members: bool) -> None:
    if _says(_END, first.name) and not _says(_END, second.name) and first.type.kind is Kind.POINTER:
        first, second = second, first
    elif are_members and _says(_START, second.name) and not (first.measured or first.relation):
        first, second = (second, first) if _is_cursor_of(second, first) else (first, second)
    if second.relation or second.measured or second.type.kind is not Kind.POINTER:
        return
    item, place = first.type.target, first.place
    if item.kind is Kind.POINTER and _same_item(item.target, second.type.target):
        item, place = item.target, place.inner()
    if not _same_item(item, second.type.target):
        return
    facts, others = usage.of(place), usage.reached(second.place)
    ordered, equal = not facts.bounds.isdisjoint(others), not facts.equals.isdisjoint(others)
    moves = PointerUse.INDEXED in facts.uses
    ends = _says(_END, second.name) and (item.is_number or moves)
    root = first.buffer if first.buffer and first.relation is BufferRelation.CURSOR else first
    if first.relation in (BufferRelation.END, BufferRelation.ALIAS):
        return
    compared, unread = ordered or equal, PointerUse.READ not in usage.of(second.place).uses
    if (ends and (compared or unread)) or (compared and moves and unread):
        second.buffer, second.relation, root.measured = root, BufferRelation.END, True
        root.indirect = place is not first.place
    elif are_members and item.is_number and (ordered or second.place in usage.reached(place)):
        second.buffer, second.relation = root, BufferRelation.CURSOR
    elif compared and place is first.place and not are_members:
        second.buffer, second.relation = root, BufferRelation.ALIAS


def _is_cursor_of(start: Peer, cursor: Peer) -> bool:
    """Tell whether two pointers are named like `out_begin` and `out`."""
    named = [word for word in words(start.name) if not _START.fullmatch(word)]
    return named == words(cursor.name) and cursor.type.kind is Kind.POINTER


def _is_bounded_by(buffer: Peer, number: Peer, usage: Usage) -> bool:
    """Tell whether a number limits the indexes of a buffer, or how much of it is taken."""
    facts, own = usage.of(buffer.place), usage.of(number.place)
    offsets = facts.indexes | facts.sizes
    reached = usage.reached(number.place)
    return bool(offsets & (own.bounds | own.equals)) or not offsets.isdisjoint(reached)


def _evidence(buffer: Peer, number: Peer, apart: int, usage: Usage) -> float:
    if buffer.type.bound:
        return 10 * (buffer.type.bound == number.name)
    facts, item = usage.of(buffer.place), buffer.type.target
    is_array = buffer.type.kind is Kind.ARRAY or PointerUse.INDEXED in facts.uses
    unknown = PointerUse.HIDDEN in facts.uses or not facts.uses & {
        PointerUse.READ,
        PointerUse.WRITTEN,
    }
    if not (is_array or (unknown and not item.is_record and (item.is_byte or item.const))):
        return 0
    if PointerUse.STRIDED in facts.uses or (
        buffer.type.kind is Kind.POINTER and buffer.type.length
    ):
        return 0
    bounded = _is_bounded_by(buffer, number, usage)
    is_member = isinstance(number.place.owner, Member)
    if _says(_POSITION, number.name) and not _says(_SIZE, number.name):
        return _CONVINCING * (bounded and is_member)
    score = 2.0 * bounded + {1: 1.25, -1: 1.0}.get(apart, 0.0) - 0.01 * abs(abs(apart) - 1)
    if _NO_LENGTH.fullmatch("".join(words(number.name)[-1:])):
        score -= 2
    elif _says(_SIZE, number.name) or _says(_CAPACITY, number.name) or number.name == "max":
        score += 1.1 * (is_member and 1 < abs(apart) <= 3 and buffer.type.kind is Kind.POINTER)
        score += 2 + (PointerUse.INDEXED in facts.uses and not facts.indexes and apart > 1)
    elif "size_t" in number.type.alias or PointerUse.COUNTED in usage.of(number.place).uses:
        score += 1.75
    stem = buffer.name.lower().rstrip("s_") or buffer.name
    named_after = len(number.name) > len(stem) and number.name.lower().startswith(
        (stem, "n" + stem)
    )
    score += 2 * (named_after and score >= 1.5)
    return score - 1.5 * (PointerUse.STRING in facts.uses and not bounded and apart != 1)
