from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

from a3c_cov.model.program import Function, Module
from a3c_cov.model.tree import Tree
from a3c_cov.policy.embeddings import Embeddings
from a3c_cov.policy.layout import NetworkConfig
from a3c_cov.policy.network import NUMPY, read_out
from a3c_cov.policy.trees import TreeReader, right_shares, windows_of

# function(if(name), int, a kind that the embeddings lack)
TREE = Tree(("function", "if", "name", "int", "novel"), (-1, 0, 1, 0, 0))
EMBEDDINGS = Embeddings(
    ("unknown", "function", "if", "name", "int"), np.array([[16.0], [1], [2], [4], [8]])
)


def test_children_are_spread_from_left_to_right_and_an_only_child_stands_in_the_middle():
    assert right_shares(TREE.parents)[1:].tolist() == [0, 0.5, 0.5, 1]


def test_windows_match_hand_arithmetic():
    assert windows_of(TREE, EMBEDDINGS).tolist() == [
        [1, 2 + 8 / 2, 8 / 2 + 16],
        [2, 4 / 2, 4 / 2],
        [4, 0, 0],
        [8, 0, 0],
        [16, 0, 0],
    ]


def test_the_readout_is_the_largest_response_of_each_filter():
    layers = {
        "convolution": np.array([[0.1, -0.1], [0.2, 0], [-0.05, 0]]),
        "convolution/bias": np.array([0, 0.3]),
    }
    windows = windows_of(TREE, EMBEDDINGS)[:2]
    # The first filter gives 0.1 + 1.2 - 1.0 and 0.2 + 0.4 - 0.1; the second, 0.2 and 0.1.
    assert_allclose(
        read_out(NUMPY, layers, NetworkConfig(), windows), np.tanh([0.5, 0.2]), rtol=1e-6
    )
    assert not read_out(NUMPY, layers, NetworkConfig(tree=False), windows).any()


def test_a_slot_is_read_above_its_uses_and_an_unused_one_reads_as_nothing():
    module = Module(Path("f.py"), "python", [Function("f", tree=TREE, uses={"x": (2,)})], [], [])
    reader = TreeReader(module, EMBEDDINGS)
    assert set(reader.windows((0, "x", 0))[:, 0]) == {2, 1}
    assert not reader.windows((0, "y", 0)).any()


def test_embeddings_of_format_1_load_and_read_only_the_kinds(tmp_path):
    old = Embeddings.load(Path(__file__).parents[1] / "released" / "014e69f" / "embeddings.npz")
    assert (old.width, old.words) == (16, ())
    named = Tree(TREE.kinds, TREE.parents, ("f", "", "path", "7", ""))
    assert np.array_equal(windows_of(named, old), windows_of(TREE, old))
    old.save(tmp_path / "again.npz")
    assert Embeddings.load(tmp_path / "again.npz").digest == old.digest


def test_a_node_is_its_kind_plus_its_known_words():
    words = np.array([[127], [-127]], np.int8)
    embeddings = Embeddings(EMBEDDINGS.kinds, EMBEDDINGS.vectors, ("max", "min"), words)
    named = Tree(TREE.kinds, TREE.parents, ("", "", "max_rare", "min", ""))
    assert windows_of(named, embeddings)[:, 0].tolist() == [1, 2, 4 + 1, 8 - 1, 16]
