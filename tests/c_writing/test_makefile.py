import shutil
from dataclasses import replace

import pytest

from a3c_cov.core.errors import InputError
from a3c_cov.languages.c.writing.makefile import rules

ODD = "it's a $(shell false) #1 100%; \\#dir, (x)"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("odd") / ODD
    for name in (".git", "src", "my include"):
        (root / name).mkdir(parents=True)
    (root / "my include" / "rate.h").write_text("int rate(void);\n")
    (root / "src" / "rate $1.c").write_text("int rate(void) { return 3; }\nint main(void) {}\n")
    source = '#include "rate.h"\nint fee(int n) { return n * rate() + (int)sizeof NOTE; }\n'
    (root / "src" / "test_fee.c").write_bytes(b"\xef\xbb\xbf/* \xe9 */\r\n" + source.encode())
    return root


@pytest.fixture(scope="module")
def desk(desk_of, project):
    flags = (f"-I{project / 'my include'}", '-DNOTE="$a #\'"', "-std=c89")
    return desk_of(
        project / "src" / "test_fee.c", cflags=flags, link=(project / "src" / "rate $1.c",)
    )


@pytest.fixture(scope="module")
def written(desk):
    return desk.write({"fee": [desk.call("fee", 2)]}, deadline=0)


def test_odd_paths_and_flags_stay_text(written, store, make, tmp_path):
    assert "CHECK_INT(fee(2), 12);" in written.files["test_subject.c"]
    done = make(store(written, tmp_path / "out dir"), "clean", "test", "CFLAGS=-O1", "LDFLAGS=")
    assert done.stdout.endswith("1 passed, 0 failed\n")


@pytest.mark.parametrize("checkout", [True, False])
def test_a_copy_tests_its_own_source_only_if_it_is_a_checkout(
    written, project, store, make, tmp_path, checkout
):
    copy = shutil.copytree(project, tmp_path / "copy")
    (copy / "src" / "rate $1.c").write_text("int rate(void) { return 4; }\n")
    if not checkout:
        (copy / ".git").rmdir()
    done = make(store(written, copy / "tests" / "generated"), "test")
    assert ("expected 12, got 14" in done.stdout) == checkout
    assert bool(done.returncode) == checkout


def test_a_moved_project_is_found_above_its_tests(written, project, store, make, tmp_path):
    moved = shutil.copytree(project, tmp_path / "moved", ignore=shutil.ignore_patterns(".git"))
    hidden = project.rename(project.with_name("hidden"))
    try:
        assert make(store(written, moved / "tests"), "test").returncode == 0
    finally:
        hidden.rename(project)


def test_a_line_break_in_a_flag_is_refused(desk):
    recipe = replace(desk.target.recipe, ldflags=("-la\nb",))
    with pytest.raises(InputError, match="line break"):
        rules(replace(desk.target, recipe=recipe), "subject", fails_allocation=False)
