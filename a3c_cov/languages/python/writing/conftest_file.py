"""The `conftest.py` that lets `pytest DIR` find the code under test."""

import os
from collections.abc import Iterable
from pathlib import Path

from a3c_cov.languages.python.child.source import literal
from a3c_cov.languages.python.writing.layout import INDENT, lay_out

_TEXT = '''\
"""Make the code under test importable. Not needed where it is on PYTHONPATH."""

import sys
from pathlib import Path

ROOTS = [
{roots}
]

# After PYTHONPATH and the standard library, but ahead of any installed copy.
installed = [entry for entry in sys.path if entry.endswith("-packages")]
place = sys.path.index(installed[0]) if installed else len(sys.path)
here = Path(__file__).resolve().parent
sys.path[place:place] = [str((here / root).resolve()) for root in ROOTS]
'''


def conftest(roots: Iterable[str], out: Path) -> str:
    """Return the file for tests in `out`. A root is relative to it if the two can move together."""
    folder = out.resolve()
    places = set()
    for root in map(os.path.realpath, roots):
        apart = os.path.commonpath([root, folder]) == os.sep
        places.add(root if apart else os.path.relpath(root, folder))
    lines = (line for place in sorted(places) for line in lay_out(INDENT + literal(place), ","))
    return _TEXT.format(roots="\n".join(lines))
