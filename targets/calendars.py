"""Dates and times of the Gregorian calendar, as plain numbers."""


def is_leap(year: int) -> bool:
    """Say whether February has 29 days."""
    if year % 400 == 0:
        return True
    if year % 100 == 0:
        return False
    return year % 4 == 0


def days_in_month(year: int, month: int) -> int:
    """Return the length of a month."""
    if not 1 <= month <= 12:
        raise ValueError("month out of range")
    if month == 2:
        return 29 if is_leap(year) else 28
    if month in (4, 6, 9, 11):
        return 30
    return 31


def next_day(year: int, month: int, day: int) -> tuple[int, int, int]:
    """Return the day after. Ten days of October 1582 never were."""
    last = days_in_month(year, month)
    if day < 1 or day > last:
        raise ValueError("day out of range")
    if (year, month, day) == (1582, 10, 4):
        return 1582, 10, 15
    if day < last:
        return year, month, day + 1
    if month < 12:
        return year, month + 1, 1
    return year + 1, 1, 1


def parse_clock(text: str) -> int | None:
    """Return the minutes since midnight of a time such as `17:05` or `05:05pm`."""
    afternoon = text.endswith("pm")
    if afternoon:
        text = text[:-2]
    if len(text) != 5 or text[2] != ":":
        return None
    if not (text[:2].isdecimal() and text[3:].isdecimal()):
        return None
    hours, minutes = int(text[:2]), int(text[3:])
    if minutes > 59 or hours > (12 if afternoon else 23):
        return None
    if afternoon and hours < 12:
        hours += 12
    return 60 * hours + minutes


def first_gap(bookings: list[tuple[int, int]], length: int) -> int | None:
    """Return the first minute between 09:00 and 17:00 at which a meeting fits."""
    free_from = 9 * 60
    for start, end in sorted(bookings):
        if end <= start:
            raise ValueError("a booking must end after it starts")
        if start - free_from >= length:
            break
        if end > free_from:
            free_from = end
    return free_from if free_from + length <= 17 * 60 else None
