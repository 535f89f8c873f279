"""A file's coverage line by line, for the formats that other tools read."""

from typing import NamedTuple

from a3c_cov.report.result import FileResult


class Line(NamedTuple):
    """Whether the written tests run a line, and how many take each outcome of each condition."""

    run: bool
    conditions: list[list[int]]


def lines_of(file: FileResult) -> dict[int, Line]:
    """Return the lines that the meter knows, and those that have a probe, in order."""
    run = dict.fromkeys(file.lines_missed, False) | dict.fromkeys(file.lines_run, True)
    conditions: dict[int, list[list[int]]] = {}
    for function in file.functions:
        for condition in function.conditions:
            hits = [outcome.hits for outcome in condition.outcomes]
            run[condition.line] = run.get(condition.line, False) or any(hits)
            if condition.kind != "entry":
                conditions.setdefault(condition.line, []).append(hits)
    return {number: Line(run[number], conditions.get(number, [])) for number in sorted(run)}
