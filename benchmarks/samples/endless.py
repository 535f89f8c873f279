"""Small functions that keep any search busy: no square leaves 2 or 3 when it is divided by 4."""


def square(a: int, b: int) -> int:
    if a > b and (a - b) * (a - b) % 4 == 2:
        return 1
    return 0


def length(text: str, extra: int) -> int:
    size = len(text) + extra
    if text.startswith("#") and size * size % 4 == 3:
        return 1
    return 0
