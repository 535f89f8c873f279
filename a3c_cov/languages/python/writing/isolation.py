"""The fixture that keeps tests from affecting each other, or the user's files."""

from collections.abc import Collection
from typing import Any

from a3c_cov.languages.python.child.state import PROGRAM, SEED
from a3c_cov.languages.python.child.writing import facts
from a3c_cov.languages.python.child.writing.templates import constant
from a3c_cov.languages.python.writing.layout import INDENT

_OWN_FOLDER = (
    "monkeypatch.chdir(tmp_path)",
    'monkeypatch.setenv("HOME", str(tmp_path))',
    'monkeypatch.setenv("TMPDIR", str(tmp_path))',
    'monkeypatch.setattr(${tempfile:}, "tempdir", str(tmp_path))',
)
_OWN_ENVIRONMENT = ("with ${unittest.mock:patch}.dict(${os:}.environ):", INDENT + "yield")


def isolation(state: dict[str, Any], needs: Collection[str]) -> list[str]:
    """Return the templates of the statements that set up each test as the search did."""
    lines = list(_OWN_FOLDER) if facts.FOLDER in needs else []
    for owner, name, in_place in state["places"]:
        value = f"${{copy:deepcopy}}({owner}.{name})" if in_place else f"{owner}.{name}"
        lines.append(f"monkeypatch.setattr({owner}, {constant(name)}, {value})")
    lines += [f"{cache}.cache_clear()" for cache in state["caches"]]
    if state["argv"]:
        lines.append(f'monkeypatch.setattr(${{sys:}}, "argv", ["{PROGRAM}"])')
    if state["seeded"]:
        lines.append(f"${{random:}}.seed({SEED})")
    if facts.ENVIRONMENT in needs:
        lines += _OWN_ENVIRONMENT
    return lines
