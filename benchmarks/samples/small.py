"""A small file that can be covered in full."""


def grade(score: int, late: bool) -> str:
    if score < 0 or score > 100:
        raise ValueError("out of range")
    if late and score >= 10:
        score -= 10
    return "pass" if score >= 50 else "fail"


def unit(text: str) -> int:
    if text.endswith("km"):
        return 1000
    return 1 if text == "m" else 0


def rises(values: list[int]) -> int:
    count = 0
    for index in range(1, len(values)):
        if values[index] > values[index - 1]:
            count += 1
    return count
