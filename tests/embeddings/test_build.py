"""The command that learns node vectors."""

import subprocess
import sys
from pathlib import Path

import pytest

from a3c_cov.model.tree import Tree
from a3c_cov.policy.embeddings import WIDTH, Embeddings
from embeddings import build

CHECKOUT = Path(__file__).parents[2]
SOURCES = [str(CHECKOUT / "targets" / name) for name in ("tariffs.py", "checksums.c")]


def test_a_context_is_a_parent_a_child_and_its_next_sibling():
    tree = Tree(
        ("if", "lt", "name", "int", "return"), (-1, 0, 1, 1, 0), ("", "", "maxRare", "0", "")
    )
    assert sorted(build.contexts(tree, {"max": " max", "0": " 0"})) == [
        ["if", "lt", "return"],
        ["if", "return"],
        ["lt", "int", " 0"],
        ["lt", "name", " max", "int", " 0"],
    ]


def test_the_script_learns_both_languages_and_repeats_from_its_seed(tmp_path):
    script = [sys.executable, CHECKOUT / "embeddings" / "build.py", *SOURCES, "--out", "a.npz"]
    done = subprocess.run(script, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "Nearest neighbours" in done.stdout
    first = Embeddings.load(tmp_path / "a.npz")
    assert {"unknown", "raise", "cast"} <= set(first.kinds)
    assert {"crc", "price", "0"} <= set(first.words)
    assert first.vectors.shape == (len(first.kinds), WIDTH)
    assert build.main([*SOURCES, "--out", str(tmp_path / "a.npz")]) == 0
    assert Embeddings.load(tmp_path / "a.npz").digest == first.digest


def test_another_seed_gives_other_vectors_even_for_one_tiny_tree(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "MIN_CONTEXTS", 20)
    (tmp_path / "tiny.py").write_text("def f(a):\n    return a + 1\n")
    for seed in "12":
        assert build.main([str(tmp_path), "--out", str(tmp_path / seed), "--seed", seed]) == 0
    assert Embeddings.load(tmp_path / "1").digest != Embeddings.load(tmp_path / "2").digest


@pytest.mark.parametrize(
    ("source", "out", "cause"),
    [
        ("missing.py", "out.npz", "missing.py: no such file"),
        ("notes.txt", "out.npz", "notes.txt: not a .py or .c file"),
        ("broken.py", "out.npz", "no functions"),
        (SOURCES[0], "notes.txt", "notes.txt: exists"),
    ],
)
def test_bad_input_gets_one_message(source, out, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("mine")
    Path("broken.py").write_text("def (")
    assert build.main([source, "--out", out]) == 2
    assert cause in capsys.readouterr().err
    assert Path("notes.txt").read_text() == "mine"
    assert not Path("out.npz").exists()


def test_the_shipped_vectors_put_like_operators_together():
    shipped = Embeddings.load()
    assert {"le", "gt", "ge"} & set(build.neighbours(shipped, "lt", 2))
    assert "or" in build.neighbours(shipped, "and")


@pytest.mark.parametrize(
    ("word", "like", "unlike"),
    [("path", "filename", "timeout"), ("width", "height", "url"), ("host", "port", "mask")],
)
def test_the_shipped_vectors_put_like_words_together(word, like, unlike):
    vector = Embeddings.load().of_text
    assert vector(word) @ vector(like) > vector(word) @ vector(unlike) + 0.2
