"""Small readers of text and bytes."""

import re

_VERSION = re.compile(r"v?(\d+)\.(\d+)(?:\.(\d+))?(?:-(alpha|beta|rc))?")
_NUMERALS = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}


def release_kind(version: str) -> str:
    """Say what sort of release a version such as `v2.1.0-rc` names."""
    found = _VERSION.fullmatch(version)
    if found is None:
        raise ValueError("not a version")
    major, minor, patch, stage = found.groups()
    if stage:
        return "candidate" if stage == "rc" else "preview"
    if int(major) == 0:
        return "unstable"
    if patch is not None and int(patch) > 0:
        return "patch"
    return "minor" if int(minor) else "major"


def roman_value(numeral: str) -> int:
    """Return the value of a Roman numeral."""
    total = previous = 0
    for letter in reversed(numeral):
        if letter not in _NUMERALS:
            raise ValueError("not a numeral")
        value = _NUMERALS[letter]
        if value * 10 < previous:
            raise ValueError("too small to subtract")
        if value < previous:
            total -= value
        else:
            total += value
            previous = value
    return total


def address_scope(address: str) -> str:
    """Say where an IPv4 address is valid."""
    parts = address.split(".")
    if len(parts) != 4:
        return "malformed"
    for part in parts:
        if not part.isdecimal() or int(part) > 255:
            return "malformed"
    first, second = int(parts[0]), int(parts[1])
    if first == 127:
        return "loopback"
    if first == 10 or (first == 192 and second == 168):
        return "private"
    return "public"


def brackets_balance(text: str) -> bool:
    """Say whether every bracket outside double quotes is closed in order."""
    closers = {"(": ")", "[": "]", "{": "}"}
    expected: list[str] = []
    quoted = False
    for letter in text:
        if letter == '"':
            quoted = not quoted
        elif quoted:
            continue
        elif letter in closers:
            expected.append(closers[letter])
        elif letter in ")]}" and (not expected or expected.pop() != letter):
            return False
    return not expected and not quoted


def read_setting(line: str) -> tuple[str, bool | int | str] | None:
    """Read `key = value`, or return `None` for a comment or a blank line."""
    line = line.strip()
    if not line or line.startswith("#"):
        return None
    key, equals, value = (part.strip() for part in line.partition("="))
    if not equals or not key.isidentifier():
        raise ValueError("expected key = value")
    if value.lower() in ("yes", "no"):
        return key, value.lower() == "yes"
    try:
        return key, int(value)
    except ValueError:
        return key, value


def frame_payload(frame: bytes) -> bytes:
    """Unwrap a frame: 0x7E, a length, the payload, and the XOR of the payload."""
    if len(frame) < 4 or frame[0] != 0x7E:
        raise ValueError("not a frame")
    if frame[1] != len(frame) - 3:
        raise ValueError("wrong length")
    check = 0
    for byte in frame[2:-1]:
        check ^= byte
    if check != frame[-1]:
        raise ValueError("corrupt")
    return frame[2:-1]


def card_issuer(number: str) -> str | None:
    """Return who issued a card of 13 to 16 digits, if its Luhn check digit is right."""
    if not number.isdecimal() or not 13 <= len(number) <= 16:
        return None
    total = 0
    for place, digit in enumerate(map(int, reversed(number))):
        if place % 2:
            digit = 2 * digit - 9 if digit > 4 else 2 * digit
        total += digit
    if total % 10 != 0:
        return None
    return "visa" if number[0] == "4" else "other"
