"""The report files of a run."""

from pathlib import Path

from a3c_cov.report import cobertura, html, lcov, summary
from a3c_cov.report.result import Result

_FORMATS = {
    "summary.json": (summary.START, summary.render),
    "report.html": (html.START, html.render),
    "lcov.info": (lcov.START, lcov.render),
    "coverage.xml": (cobertura.START, cobertura.render),
}
NAMES = tuple(_FORMATS)


def render(result: Result) -> dict[str, str]:
    """Return the text of each report by its file name."""
    return {name: make(result) for name, (_, make) in _FORMATS.items()}


def is_ours(path: Path) -> bool:
    """Say whether the file at `path`, which has one of `NAMES`, is a report of an earlier run."""
    start, _ = _FORMATS[path.name]
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            return stream.read(len(start)) == start
    except OSError:
        return False
