"""Sorting numbers into named kinds."""

import math


def triangle(a: int, b: int, c: int) -> str:
    """Name the triangle with these sides."""
    if a <= 0 or b <= 0 or c <= 0:
        raise ValueError("sides must be positive")
    if a + b <= c or a + c <= b or b + c <= a:
        return "impossible"
    if a == b and b == c:
        return "equilateral"
    if a == b or b == c or a == c:
        return "isosceles"
    short, middle, long = sorted((a, b, c))
    if short * short + middle * middle == long * long:
        return "right"
    return "scalene"


def body_mass(kilograms: float, metres: float) -> str:
    """Return the band of an adult's body mass index."""
    if not (0.5 < metres < 2.6 and kilograms > 0):
        raise ValueError("implausible measurements")
    index = kilograms / (metres * metres)
    if index < 18.5:
        return "underweight"
    if index < 25:
        return "healthy"
    if index < 30:
        return "overweight"
    return "obese"


def blood_pressure(systolic: int, diastolic: int) -> str:
    """Return the stage of a reading in mmHg."""
    if diastolic >= systolic:
        return "invalid"
    if systolic > 180 or diastolic > 120:
        return "crisis"
    if systolic >= 140 or diastolic >= 90:
        return "stage 2"
    if systolic >= 130 or diastolic >= 80:
        return "stage 1"
    return "elevated" if systolic >= 120 else "normal"


def quadratic_roots(a: float, b: float, c: float) -> tuple[float, ...]:
    """Return the real roots of a x^2 + b x + c."""
    if not all(math.isfinite(term) for term in (a, b, c)):
        raise ValueError("coefficients must be finite")
    if a == 0:
        return () if b == 0 else (-c / b,)
    discriminant = b * b - 4 * a * c
    if discriminant < 0:
        return ()
    if discriminant == 0:
        return (-b / (2 * a),)
    root = math.sqrt(discriminant)
    return ((-b - root) / (2 * a), (-b + root) / (2 * a))


def trend(readings: list[int]) -> str:
    """Describe how a series moves."""
    if len(readings) < 3:
        return "too short"
    steps = [readings[i + 1] - readings[i] for i in range(len(readings) - 1)]
    if all(step == 0 for step in steps):
        return "flat"
    if all(step == steps[0] for step in steps):
        return "weekly" if steps[0] == 7 else "linear"
    if min(steps) > 0:
        return "rising"
    if max(steps) < 0:
        return "falling"
    return "mixed"


def poker_hand(ranks: tuple[int, int, int, int, int], suited: bool) -> str:
    """Name a hand of five cards, ranked 2 to 14."""
    if any(not 2 <= rank <= 14 for rank in ranks):
        raise ValueError("no such card")
    distinct = set(ranks)
    if len(distinct) == 5:
        if max(ranks) - min(ranks) == 4:
            return "straight flush" if suited else "straight"
        return "flush" if suited else "high card"
    most = max(ranks.count(rank) for rank in distinct)
    if most >= 4:
        return "four of a kind"
    if most == 3:
        return "full house" if len(distinct) == 2 else "three of a kind"
    return "two pair" if len(distinct) == 3 else "pair"
