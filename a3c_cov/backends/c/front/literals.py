"""The values of C's literals."""

import functools
import re

from a3c_cov.backends.c.front.ctype import CType, arithmetic, bit_precise

_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]+)|([0-7]{1,3})|u(\w{4})|U(\w{8})|(.))", re.DOTALL)
_NAMED = {"a": "\a", "b": "\b", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_INTEGER = re.compile(r"(0x[0-9a-f]+|0b[01]+|0o[0-7]+|\d+)([ul]*|u?wbu?)")
_REAL = re.compile(r"(0x[0-9a-f.]+p[-+]?\d+|[\d.]+(?:e[-+]?\d+)?)(f|l|f\d+x?|)")
_REAL_TYPES = {"f": "float", "f32": "float", "l": "long double"}


def _unescaped(match: re.Match[str]) -> str:
    hexadecimal, octal, short, long, other = match.groups()
    if hexadecimal or octal:
        return chr((int(hexadecimal, 16) if hexadecimal else int(octal, 8)) & 0xFF)
    if short or long:
        return chr(int(short or long, 16)).encode(errors="replace").decode("latin-1")
    return _NAMED.get(other, other)


def string(token: str) -> bytes:
    """Return the bytes between the quotes of a string or character literal."""
    inside = token[token.index(token[-1]) + 1 : -1]
    return _ESCAPE.sub(_unescaped, inside).encode("latin-1")


@functools.lru_cache(4096)
def number(token: str) -> tuple[int | float, CType] | None:
    """Return the value and type of a numeric literal, unless it is of an exotic kind."""
    token = token.lower().replace("'", "")
    if match := _INTEGER.fullmatch(token):
        digits, suffix = match.groups()
        value = int(digits, 8) if re.fullmatch(r"0[0-7]+", digits) else int(digits, 0)
        decimal = digits[0] != "0"
        if "wb" in suffix:
            signed = "u" not in suffix
            return value, bit_precise(max(value.bit_length(), 1) + signed, signed)
        for bits in (64,) if "l" in suffix else (32, 64):
            words = ["int"] if bits == 32 else ["long"] * max(suffix.count("l"), 1)
            if "u" not in suffix and value < 1 << bits - 1:
                return value, arithmetic(words, True)
            if value < 1 << bits and ("u" in suffix or not decimal or bits == 64):
                return value, arithmetic(["unsigned", *words], True)
    elif match := _REAL.fullmatch(token):
        kind = arithmetic(_REAL_TYPES.get(match[2], "double").split(), True)
        try:
            return (float.fromhex if token.startswith("0x") else float)(match[1]), kind
        except (ValueError, OverflowError):
            return None
    return None
