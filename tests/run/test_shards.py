"""Shards that do not belong together."""

import json
from pathlib import Path

import pytest

from a3c_cov import cli

QUICK = ("--executions=10", "--workers=1", "--no-mutation", "--policy=rules")


def shard(index, *more):
    words = ["generate", "fees.py", *QUICK, f"--shard={index}/2", f"--out=part{index}", *more]
    assert cli.main(words) == 0


@pytest.fixture
def source(project):
    path = project("fees.py", "def fee(n: int) -> int:\n    return 1 if n > 3 else 0\n")
    shard(1)
    return path


def test_shards_of_other_code_or_other_functions_are_refused(source, capsys):
    shard(2, "--exclude=fee")
    assert cli.main(["merge", "part1", "part2"]) == 2
    source.write_text(source.read_text().replace("3", "4"))
    shard(2)
    assert cli.main(["merge", "part1", "part2"]) == 2
    assert capsys.readouterr().err.count("are shards of different runs") == 2


def test_a_shard_with_other_settings_is_merged_with_a_note(source):
    shard(2, "--seed=5")
    assert cli.main(["merge", "part1", "part2"]) == 0
    notes = json.loads(Path("generated_tests/summary.json").read_text())["notes"]
    assert "shard 2 had --seed 5, and shard 1 had 0" in notes
