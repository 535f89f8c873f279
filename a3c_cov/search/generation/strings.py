"""Random strings and byte buffers, and fitting one to its type."""

import functools
import string
from collections.abc import Sequence
from random import Random

from a3c_cov.model.types import Bytes, Text, Type
from a3c_cov.search.blocking_branch import is_number
from a3c_cov.search.generation.options import FORMATS, TEXT_STYLES
from a3c_cov.search.generation.patterns import draw_match
from a3c_cov.search.generation.sampler import LiteralSampler
from a3c_cov.search.rng import choice, randbelow

_ALPHABETS = (
    string.ascii_lowercase,
    string.digits,
    string.ascii_uppercase,
    string.ascii_uppercase + string.digits,
    string.ascii_letters + string.digits,
    string.ascii_lowercase + " ",
    "".join(map(chr, range(32, 127))),
)
_CHARACTERS = "abcxzABZ0001259    \n\n\t\r..,,--__::/" + _ALPHABETS[-1]
SEPARATORS = (" ", " ", ",", ".", "-", ":", "/", "\n", "=", "_", ", ", ";", "\n\n", "\r\n")
SPECIAL_STRINGS = (
    "",
    " ",
    "a",
    "0",
    "A",
    "\n",
    "-1",
    "1.5",
    "a b",
    " a ",
    "\u00e9",
    "\u4e2d",
    "\x00",
    "\t",
)
_FORMAT_WEIGHT = 0.004
#: One character of each class that code tells apart: accents, marks, scripts, digits, widths.
_UNUSUAL = (
    "\x00\x1b\x7f\xa0\xb2\xdf\xe9\u0301\u03b1\u05d0\u0627\u0661\u200b\u2028\u3042\u4e2d\uff21"
    "\U0001f600"
)


def fit_text(kind: Type, text: str) -> str:
    """Return `text`, cut or padded to a length that its type allows."""
    assert isinstance(kind, Text | Bytes)
    return text[: kind.max_len].ljust(kind.min_len, "a")


def random_letters(rng: Random, length: int) -> str:
    return "".join(rng.choices(choice(rng, _ALPHABETS), k=length))


def random_fragment(sampler: LiteralSampler) -> str:
    rng = sampler.rng
    roll = rng.random()
    if roll < 0.45:
        return sampler.word()
    if roll < 0.7:
        numbers = (
            0,
            1,
            randbelow(rng, 10),
            randbelow(rng, 100),
            printable_number(sampler.number()),
        )
        return str(choice(rng, numbers))
    return random_letters(rng, 1 + randbelow(rng, 5))


def printable_number(number: int | float) -> int | float:
    return number if is_number(number) and abs(number) < 1e19 else 0


def random_character(sampler: LiteralSampler) -> str:
    rng = sampler.rng
    roll = rng.random()
    if roll < 0.2:
        word = sampler.word()
        return word[randbelow(rng, len(word))]
    if roll < 0.4 and isinstance(code := sampler.number(), int):
        if 8 < code < (0xD800 if roll < 0.24 else 256):
            return chr(code)
    elif roll > 0.97:
        return _UNUSUAL[randbelow(rng, len(_UNUSUAL))]
    return _CHARACTERS[randbelow(rng, len(_CHARACTERS))]


def text_weights(sampler: LiteralSampler, kind: Text | Bytes) -> Sequence[float]:
    """Return the rules' weight for each of `TEXT_STYLES`."""
    if isinstance(kind, Text) and kind.pattern:
        return [style == "own_pattern" for style in TEXT_STYLES]
    local, shared = sampler.local, sampler.shared
    patterns = 0.45 if local.patterns.items else 0.08 if shared.patterns.items else 0.0
    seen = 0.35 if local.samples.items else 0.12 if shared.samples.items else 0.0
    return _text_weights(patterns, seen, sampler.size_bias * 0.4)


@functools.cache
def _text_weights(*shares: float) -> Sequence[float]:
    """Each of the first styles takes its share of what those before it leave."""
    weights, left = [0.0, 0.0], 1.0
    for share in shares:
        weights.append(left * share)
        left *= 1 - share
    plain = (0.22, 0.12, 0.08, 0.3, 0.1, 0.08, 0.1, *[_FORMAT_WEIGHT] * len(FORMATS))
    return (*weights, *(left * weight / sum(plain) for weight in plain))


def fresh_text(sampler: LiteralSampler, kind: Text | Bytes, style: str) -> str:
    """Return a string in one of `TEXT_STYLES`."""
    rng = sampler.rng
    if style == "own_pattern" and isinstance(kind, Text):
        text = draw_match(rng, kind.pattern)
    elif style == "code_pattern" and (regex := sampler.pattern()):
        text = draw_match(rng, *regex)
    elif style == "seen_string" and (sample := sampler.sample()):
        text = sample
    elif style == "shared_letter":
        text = chr(ord("a") + randbelow(rng, sampler.size))
    elif style == "word":
        text = sampler.word()
    elif style == "special_string":
        text = choice(rng, SPECIAL_STRINGS)
    elif style == "fragment":
        text = random_fragment(sampler)
    elif style == "joined":
        glues = ("", "", choice(rng, SEPARATORS), sampler.word()[:2], random_character(sampler))
        glue = choice(rng, glues)
        text = glue.join([random_fragment(sampler) for _ in range(2 + randbelow(rng, 3))])
    elif style == "characters":
        text = "".join([random_character(sampler) for _ in range(1 + randbelow(rng, 8))])
    elif style in FORMATS:
        text = draw_match(rng, FORMATS[style])
    else:
        length = sampler.number() if style == "literal_length" else 0
        text = random_letters(rng, int(length) if 0 < length <= 64 else 1 + randbelow(rng, 12))
    return fit_text(kind, text)


def fit_bytes(kind: Type, data: bytes) -> bytes:
    """Return `data` with a length, and for a C string the bytes, that its type allows."""
    assert isinstance(kind, Bytes)
    if kind.textual:
        return data.replace(b"\0", b"")[: kind.max_len].ljust(kind.min_len, b"a")
    return data[: kind.max_len].ljust(kind.min_len, b"\0")


def encoded(text: str) -> bytes:
    try:
        return text.encode("latin-1")
    except UnicodeEncodeError:
        return text.encode("utf-8", "surrogatepass")


def bytes_weights(sampler: LiteralSampler, kind: Bytes) -> Sequence[float]:
    """Return the rules' weight for each of `BYTES_STYLES`."""
    text, literals = (0.92, 0.0) if kind.textual else (0.45, 0.2)
    return [
        *(text * weight for weight in text_weights(sampler, kind)),
        literals,
        1 - text - literals,
    ]


def fresh_bytes(sampler: LiteralSampler, kind: Bytes, style: str) -> bytes:
    """Return a buffer in one of `BYTES_STYLES`: text, numbers from the code, or random bytes."""
    rng = sampler.rng
    if style in TEXT_STYLES:
        return fit_bytes(kind, encoded(fresh_text(sampler, kind, style)))
    length = max(kind.min_len, choice(rng, (1, 2, 3, 4, 4, 6, 8, 8, 12, 16, 32)))
    if style == "literal_bytes":
        numbers = [sampler.number() for _ in range(min(length, 32))]
        return fit_bytes(kind, bytes(n & 255 if isinstance(n, int) else 0 for n in numbers))
    return fit_bytes(kind, rng.randbytes(length))
