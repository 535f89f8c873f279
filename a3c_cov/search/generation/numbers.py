"""Random integers and floats, and fitting a number to its type."""

import functools
import math
import struct
from collections.abc import Sequence

from a3c_cov.model.types import Float, Int, Type, Value
from a3c_cov.search.blocking_branch import is_number
from a3c_cov.search.generation.sampler import LiteralSampler
from a3c_cov.search.rng import choice, randbelow

#: An unbounded integer stays below this, so that arithmetic on it stays quick.
INT_LIMIT = 1 << 256
INT_EDGES = tuple(
    sign * (1 << bits) + offset
    for bits in (7, 8, 15, 16, 31, 32, 63, 64)
    for sign, offset in ((1, -1), (1, 0), (-1, 0))
)
_SMALL_INTS = {"zero": (0,), "one": (1,), "small": (2, 2, 3, 4, 5, 7, 10), "negative": (-1, -1, -2)}
FLOAT_LAYOUTS = {
    64: (struct.Struct("<d"), struct.Struct("<Q"), 52),
    32: (struct.Struct("<f"), struct.Struct("<I"), 23),
}
_SINGLE_MAX = 3.4028234663852886e38
SPECIAL_FLOATS = (
    *(0.0, 1.0, -1.0, math.inf, math.nan, -math.inf, -0.0, 0.5, 2.0, -0.5, -2.0),
    *(5e-324, -5e-324, 1e-310, 2.2250738585072014e-308, 1e-40, 1e-20, 1e20),
    *(1.7976931348623157e308, -1.7976931348623157e308, _SINGLE_MAX, 2.0**53, 2.0**31),
)


def fit_int(kind: Type, number: int | float) -> int:
    """Return the integer of this type that is nearest to `number`, or that it wraps to."""
    assert isinstance(kind, Int)
    if not isinstance(number, int):
        number = round(number) if math.isfinite(number) else 0
    low = -INT_LIMIT if kind.low is None else kind.low
    high = INT_LIMIT if kind.high is None else kind.high
    if low <= number <= high:
        return number + 0
    span = high - low + 1
    if span & (span - 1) == 0:  # a machine integer
        return (number - low) % span + low
    return low if number < low else high


def int_weights(sampler: LiteralSampler, kind: Int) -> Sequence[float]:
    """Return the rules' weight for each of `INT_STYLES`: mostly small, or near a literal."""
    narrow = kind.low is not None and kind.high is not None and kind.high - kind.low < 256
    return _int_weights(narrow, sampler.size_bias)


@functools.cache
def _int_weights(narrow: bool, size_bias: float) -> Sequence[float]:
    others = (0.04, 0, 0, 0) if narrow else (0.18, 0.14, 0.08, 0.04)
    plain = (0.04, 0.04, 0.14, 0.06, 0.28, *others)
    return (0, 0.4 * narrow, sum(plain) * size_bias, *(w * (1 - size_bias) for w in plain))


def fresh_int(sampler: LiteralSampler, kind: Int, style: str) -> int:
    """Return an integer in one of `INT_STYLES`."""
    rng = sampler.rng
    low, high = kind.low, kind.high
    number: int | float
    if style in _SMALL_INTS:
        number = choice(rng, _SMALL_INTS[style])
    elif style == "shared_size":
        number = randbelow(rng, sampler.size + (rng.random() < 0.2))
    elif style == "literal":
        number = sampler.number() + choice(rng, (0, 0, 0, 1, -1))
    elif style == "any_in_range":
        assert low is not None and high is not None
        return low + randbelow(rng, high - low + 1)
    elif style == "two_digits":
        number = randbelow(rng, 120) - 20
    elif style == "edge":
        number = choice(rng, INT_EDGES)
    else:
        most = 12 if style == "short_bits" else 32 if high is None else high.bit_length()
        number = rng.getrandbits(4 + randbelow(rng, most)) * (1 if rng.random() < 0.75 else -1)
    if low is not None and number < low < INT_LIMIT and style != "edge":
        number = 2 * low - number
    if low is not None and high is not None and number > high:
        number = low + fit_int(Int(), number) % (high - low + 1)
    return fit_int(kind, number)


def width(kind: Type) -> int:
    """Return 32 for single precision, else 64."""
    return 32 if isinstance(kind, Float) and kind.bits == 32 else 64


def fit_float(kind: Type, number: int | float) -> float:
    """Return the float of this type that is nearest to `number`."""
    if not isinstance(number, float):
        number = float(number) if is_number(number) else math.inf
    if width(kind) == 64:
        return number
    if abs(number) > _SINGLE_MAX:
        return math.copysign(math.inf, number)
    single = FLOAT_LAYOUTS[32][0]
    return float(single.unpack(single.pack(number))[0])


def to_bits(number: float, size: int) -> int:
    """Return the bits of a float of `size` bits."""
    as_float, as_int, _ = FLOAT_LAYOUTS[size]
    if size == 32 and abs(number) > _SINGLE_MAX:
        number = math.copysign(math.inf, number)
    return int(as_int.unpack(as_float.pack(number))[0])


def from_bits(pattern: int, size: int) -> float:
    """Return the float with the lowest `size` bits of `pattern`."""
    as_float, as_int, _ = FLOAT_LAYOUTS[size]
    return float(as_float.unpack(as_int.pack(pattern & (1 << size) - 1))[0])


def float_weights(sampler: LiteralSampler, kind: Float) -> Sequence[float]:
    """Return the rules' weight for each of `FLOAT_STYLES`: mostly round, or near a literal."""
    return 0, 0.22, 0.2, 0.2, 0.14, 0.14, 0.1


def fresh_float(sampler: LiteralSampler, kind: Float, style: str) -> float:
    """Return a float in one of `FLOAT_STYLES`."""
    rng = sampler.rng
    number: int | float
    if style == "whole":
        number = randbelow(rng, 14) - 3
    elif style == "literal":
        number = sampler.number() + choice(rng, (0, 0, 0, 0.5, -0.5, 1, -1))
    elif style == "decimal":
        number = round(rng.uniform(-0.5, 1) * choice(rng, (1, 2, 10, 100, 1000)), 2)
    elif style == "any_scale":
        number = math.ldexp(rng.uniform(-1, 1), randbelow(rng, 100) - 40)
    elif style == "special":
        number = choice(rng, SPECIAL_FLOATS)
    else:
        number = from_bits(rng.getrandbits(64), width(kind))
    return fit_float(kind, number)


def fit_number(kind: Type, number: int | float) -> Value:
    """Return `number` as a value of a numeric type."""
    return fit_int(kind, number) if isinstance(kind, Int) else fit_float(kind, number)
