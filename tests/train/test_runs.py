"""`train` from end to end."""

import contextlib
import json
import re
import signal
import sqlite3
from pathlib import Path

import numpy as np
import pytest

from a3c_cov import generate, replay
from a3c_cov.learn.checkpoint import Checkpoint
from a3c_cov.learn.metrics import MetricsLogger
from a3c_cov.policy.embeddings import Embeddings
from a3c_cov.policy.weights import Weights
from a3c_cov.research.config import Config, Training
from a3c_cov.research.population import EvolutionConfig
from a3c_cov.run.options import Options
from benchmarks.namespace import descendants

LOSSES = ("Value Loss", "Policy Loss", "Entropy", "Advantage", "Grad Norm", "Var Norm")
FUNCTIONS = ("src/first.py/grade", "src/second.py/grade", "share", "endless")
TAGS = {
    *(f"Perf/{name}" for name in ("Reward", "Coverage", "Length", "Value")),
    *(f"{kind} Functions/{name}" for kind in ("Avg", "Max") for name in FUNCTIONS),
}
A3C_TAGS = TAGS | {f"Losses/{name}" for name in LOSSES}


def test_the_discrete_head_logs_every_tag(trained):
    scalars = trained.scalars(0)
    assert scalars.keys() == A3C_TAGS
    assert scalars["Max Functions/share"][-1][1] == 1
    assert scalars["Losses/Grad Norm"][-1][1] > 0


def test_the_continuous_head_logs_every_tag_and_can_be_replayed(shop, capsys):
    assert shop.train("src", "--executions=80", "--actions=continuous", "--record") == 0
    assert shop.scalars(0).keys() | shop.scalars(1).keys() == A3C_TAGS
    assert Weights.load(shop.folder / "logs/weights.npz").actions == "continuous"
    assert replay.main([str(shop.folder / "logs")]) == 0
    assert "policy" in capsys.readouterr().out
    with contextlib.closing(sqlite3.connect(shop.folder / "logs/run.sqlite")) as record:
        options = [json.loads(text) for (text,) in record.execute("SELECT policy FROM steps")]
    assert any(option.get("deviation") for each in options for option in each)


def test_the_config_makes_the_same_run_again(trained):
    assert trained.train("--config=logs/config.json", "--logdir=again", "--out=again") == 0
    assert len(trained.tests()) == 2
    assert trained.tests("again") == trained.tests()
    first, second = (trained.folder / name / "weights.npz" for name in ("logs", "again"))
    assert first.read_bytes() == second.read_bytes()
    assert (Weights.load(first).vector != Weights.fresh(Embeddings.load(), 4).vector).any()


def test_generate_takes_what_train_saved(trained, capsys):
    with contextlib.chdir(trained.folder):
        for name in ("weights", "checkpoint"):
            words = ["src/second.py", "--executions=40", "--no-mutation", f"--out={name}"]
            assert generate.main([*words, f"--policy=logs/{name}.npz"]) == 0
        assert trained.tests("weights") == trained.tests("checkpoint") != {}
        assert generate.main(["src/second.py", "--policy=logs/config.json", "--out=none"]) == 2
    assert "logs/config.json: damaged, or not" in capsys.readouterr().err


def test_resume_after_kill_9(shop):
    process = shop.start("src", "--time=600")
    path = shop.folder / "logs/checkpoint.npz"
    shop.wait(process, lambda: path.exists() and Checkpoint.load(path).optimiser.updates > 0)
    shop.wait(process, lambda: shop.rows("SELECT DISTINCT worker FROM episodes")[1:])
    process.kill()
    assert all(re.match(r"\[ *[\d.]+ s\] ", line) for line in process.communicate()[1].splitlines())
    assert shop.rows("PRAGMA integrity_check") == [("ok",)]
    before, goals = Checkpoint.load(path), shop.rows("SELECT * FROM goals WHERE part = 1")
    assert any(archive.tests for archive in before.archives.values())

    spent = before.archives["src/second.py"].executions["endless"]
    assert shop.train("--resume", f"--executions={spent + 50}") == 0
    after = Checkpoint.load(path)
    assert after.archives["src/second.py"].executions["endless"] == spent + 50
    assert after.counters.executions >= before.counters.executions + 50
    assert after.optimiser.updates > before.optimiser.updates
    assert shop.rows("SELECT part, step FROM parts") == [(1, 0), (2, before.counters.steps)]
    assert shop.rows("SELECT * FROM goals WHERE part = 1") == goals != []
    assert not (shop.folder / "logs/earlier").exists()
    assert len(shop.tests()) == 2


def test_ctrl_c_saves_writes_tests_and_leaves_no_process(shop):
    process = shop.start("src", "--time=600", "--trainer=evolution")
    shop.wait(process, lambda: shop.rows("SELECT 1 FROM timings"))
    children = list(descendants(process.pid))
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=100)
    assert process.returncode == 0, errors
    assert "stopped early" in output
    assert shop.tests()
    steps = Checkpoint.load(shop.folder / "logs/checkpoint.npz").counters.steps
    assert shop.rows("SELECT sum(steps) FROM timings") == [(steps,)]
    assert children
    assert not [pid for pid in children if Path(f"/proc/{pid}").exists()]


def test_an_error_in_one_worker_stops_the_run(shop, monkeypatch):
    add_step, calls = MetricsLogger.add_step, iter(range(10**9))

    def failing_once(self, turn):
        if next(calls) == 20:
            raise ArithmeticError("in one worker")
        add_step(self, turn)

    monkeypatch.setattr(MetricsLogger, "add_step", failing_once)
    with pytest.raises(ArithmeticError, match="in one worker"):
        shop.train("src", "--time=600")
    assert 20 <= Checkpoint.load(shop.folder / "logs/checkpoint.npz").counters.steps < 2000


def test_evolution_shares_the_logs_the_record_and_resume(shop):
    small = Training("evolution", evolution=EvolutionConfig(population=3, trials=1, extra_trials=1))
    (shop.folder / "small.json").write_text(Config(Options(["src"]), small).text())
    assert shop.train("--config=small.json", "--executions=600", "--workers=1", "--out=out") == 0
    population = {f"Population/{name} Reward" for name in ("Min", "Mean", "Max")}
    assert shop.scalars(0).keys() == TAGS | population | {"Elite/Score"}
    before = Checkpoint.load(shop.folder / "logs/checkpoint.npz")
    assert before.extra["generation"] > 0
    assert len(before.parents) == 2
    assert (
        max(n for (n,) in shop.rows("SELECT sum(executions) FROM episodes GROUP BY file, function"))
        == 600
    )

    process = shop.start("src", "--resume", "--time=600")
    practised = "SELECT sum(practice * executions) > 600 FROM episodes"
    shop.wait(process, lambda: shop.rows(practised) == [(1,)])
    process.terminate()
    assert "generations" in process.communicate(timeout=100)[1]
    after = Checkpoint.load(shop.folder / "logs/checkpoint.npz")
    assert after.extra["generation"] > before.extra["generation"]


def test_a_new_run_moves_the_last_one_aside(shop):
    logs = shop.folder / "logs"
    assert shop.train("src/second.py", "--executions=5", "--trainer=evolution") == 0
    (logs / "train_0/notes.txt").write_text("mine")
    files = {path.relative_to(logs): path.read_bytes() for path in logs.rglob("*.*")}
    assert shop.train("missing.py") == 2
    assert not (logs / "earlier").exists()
    assert shop.train("src/second.py", "--executions=6", "--trainer=evolution") == 0
    assert (logs / "train_0/notes.txt").read_bytes() == files.pop(Path("train_0/notes.txt"))
    aside = logs / "earlier/1"
    assert {path.relative_to(aside): path.read_bytes() for path in aside.rglob("*.*")} == files
    assert shop.rows("SELECT part FROM parts") == [(1,)]


@pytest.mark.parametrize("name", ["config.json", "run.sqlite", "weights.npz", "checkpoint.npz"])
def test_somebody_elses_file_is_left_alone(shop, capsys, name):
    (shop.folder / name).write_text("{}")
    assert shop.train("src", "--logdir=.") == 2
    assert f"{name} is in the way" in capsys.readouterr().err
    assert (shop.folder / name).read_text() == "{}"


def test_a_damaged_checkpoint_is_one_message(trained, shop, capsys):
    assert shop.train("src", "--resume") == 2
    assert "there is no run to --resume" in capsys.readouterr().err
    (shop.folder / "logs").mkdir()
    whole = (trained.folder / "logs/checkpoint.npz").read_bytes()
    (shop.folder / "logs/checkpoint.npz").write_bytes(whole[: len(whole) // 2])
    assert shop.train("src", "--resume") == 2
    assert re.fullmatch(r"error: logs/checkpoint.npz: damaged.*\n", capsys.readouterr().err)


def test_other_embeddings_are_refused(trained, capsys):
    Embeddings(["unknown"], np.ones((1, 16))).save(trained.folder / "other.npz")
    assert trained.train("src", "--resume", "--embeddings=other.npz") == 2
    assert "trained with other embeddings than other.npz" in capsys.readouterr().err
