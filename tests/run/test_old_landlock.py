"""What an old Landlock refuses inside the scratch folder is not the code's behaviour."""

import json
from pathlib import Path

import pytest

from a3c_cov import Options, generate_tests

C = """
    #include <stdio.h>
    #include <sys/stat.h>
    #include <unistd.h>

    int archive(int how)
    {
        if (how < 1)
            return 0;
        mkdir("old", 0700);
        fclose(fopen("log", "w"));
        if (how == 1 ? rename("log", "old/log") : truncate("log", 3))
            return 4242;
        return 1;
    }
"""
PYTHON = """
    import os
    import shutil
    from pathlib import Path

    def archive(how: int):
        os.mkdir("old")
        Path("log").write_text("text")
        try:
            if how == 1:
                os.rename("log", "old/log")
            elif how == 2:
                os.truncate("log", 3)
            elif how == 3:
                shutil.move("log", "old")
            elif how == 4:
                os.link("log", "old/log")
            else:
                Path("log").rename("log.1")
        except OSError:
            return 4242
        return 1
"""


def generate(path):
    return generate_tests(Options(path, executions=60, workers=1, mutation=False, policy="rules"))


@pytest.mark.parametrize(("name", "text"), [("logs.c", C), ("logs.py", PYTHON)], ids=["c", "py"])
def test_a_refused_rename_or_truncation_is_neither_a_test_nor_a_finding(
    project, landlock_abi, name, text
):
    landlock_abi(1)
    result = generate(project(name, text))
    assert result.tests
    assert not result.findings
    tests = Path("generated_tests", f"test_{name}").read_text().split("\ndef test_")
    assert all("Mock(" in test for test in tests if "4242" in test)  # a fake may cause a failure
    assert "Landlock" in Path("generated_tests/summary.json").read_text()


@pytest.mark.parametrize(("abi", "gaps"), [(1, 1), (2, 1), (3, 0)])
def test_python_loses_only_what_is_refused_and_has_no_fake(project, landlock_abi, abi, gaps):
    landlock_abi(abi)
    generate(project("logs.py", PYTHON))
    (function,) = json.loads(Path("generated_tests/summary.json").read_text())["functions"]
    assert sum("Landlock" in gap["reason"] for gap in function["uncovered"]) == gaps
