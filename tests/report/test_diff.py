import shutil
import subprocess

import pytest

from a3c_cov.core.errors import InputError
from a3c_cov.core.program import Function, Module
from a3c_cov.run.diff import changes_since

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

FIRST = "def first():\n    a = 1\n\n    return a\n"
SECOND = "def second():\n    b = 2\n    print(b)\n"


@pytest.fixture
def path(tmp_path):
    """A committed file, whose name git would quote or take for a pattern."""
    path = tmp_path / "src" / "é [a].py"
    path.parent.mkdir()
    path.write_text(FIRST + SECOND)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in ("init", "add .", "commit --no-gpg-sign -m first"):
        subprocess.run(["git", *author, *command.split()], cwd=tmp_path, check=True)
    return path


def changed(path):
    lines = path.read_text().splitlines()
    starts = [number for number, line in enumerate(lines, 1) if line.startswith("def")]
    functions = [
        Function(lines[start - 1][4:-3], start, last_line=after - 1)
        for start, after in zip(starts, [*starts[1:], len(lines) + 1], strict=True)
    ]
    indices = changes_since("HEAD", [path]).functions(Module(path, "python", functions, [], []))
    return {functions[index].name for index in indices}


@pytest.mark.parametrize(
    ("source", "names"),
    [
        (FIRST + SECOND.replace("2", "3"), {"second"}),
        (FIRST.replace("\n    return a\n", "") + SECOND, {"first"}),
        ("import os\n" + FIRST + SECOND, set()),
        (FIRST, set()),
        ("@cache\n" + FIRST + SECOND, {"first"}),
        ((FIRST + SECOND.replace("2", "3")).replace("\n", "\r\n"), {"second"}),
    ],
    ids=[
        "edited",
        "last line removed",
        "only moved down",
        "neighbour removed",
        "decorated",
        "crlf",
    ],
)
def test_only_functions_with_a_changed_line_are_kept(path, source, names):
    path.write_text(source)
    assert changed(path) == names


def test_an_untracked_file_is_all_new_and_an_unchanged_one_is_left_out(path):
    new = path.with_name("new.py")
    new.write_text(FIRST + SECOND)
    changes = changes_since("HEAD", [path, new])
    assert (path in changes, new in changes) == (False, True)
    assert changed(new) == {"first", "second"}


@pytest.mark.parametrize("ref", ["nowhere", "--output=x"])
def test_an_unknown_revision_is_named(path, ref):
    with pytest.raises(InputError, match=f"--diff {ref}: .* has no such revision"):
        changes_since(ref, [path])


def test_a_folder_outside_git_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    with pytest.raises(InputError, match="needs a git repository"):
        changes_since("HEAD", [tmp_path / "a.py"])
