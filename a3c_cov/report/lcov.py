"""`lcov.info`: the tracefile format of geninfo(1)."""

from collections.abc import Iterator

from a3c_cov.report.lines import lines_of
from a3c_cov.report.result import FileResult, Result
from a3c_cov.report.text import printable


def render(result: Result) -> str:
    """Return a record for each file that has something to cover."""
    records = (line for file in result.files for line in _record(file))
    return "\n".join(["TN:", *records, ""])


def _record(file: FileResult) -> Iterator[str]:
    lines = lines_of(file)
    if not lines:
        return
    yield f"SF:{printable(file.path)}"
    calls: dict[str, int] = {}
    for function in file.functions:
        if function.conditions:
            # Names must be unique, but a property's getter and setter share one.
            name = function.name + (f"@{function.line}" if function.name in calls else "")
            entry = function.conditions[0]
            calls[name] = entry.outcomes[0].hits
            yield f"FN:{entry.line},{name}"
    yield from (f"FNDA:{count},{name}" for name, count in calls.items())
    yield f"FNF:{len(calls)}"
    yield f"FNH:{sum(map(bool, calls.values()))}"
    taken = []
    for number, line in lines.items():
        for block, outcomes in enumerate(line.conditions):
            for branch, hits in enumerate(outcomes):
                taken.append(bool(hits))
                yield f"BRDA:{number},{block},{branch},{hits if line.run else '-'}"
    yield f"BRF:{len(taken)}"
    yield f"BRH:{sum(taken)}"
    yield from (f"DA:{number},{line.run:d}" for number, line in lines.items())
    yield f"LF:{len(lines)}"
    yield f"LH:{sum(line.run for line in lines.values())}"
    yield "end_of_record"
