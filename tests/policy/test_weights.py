import zipfile

import numpy as np
import pytest

from a3c_cov.errors import InputError
from a3c_cov.policy.arrays import save_arrays
from a3c_cov.policy.embeddings import SHIPPED_EMBEDDINGS, Embeddings
from a3c_cov.policy.layout import NetworkConfig
from a3c_cov.policy.registry import policy_factory
from a3c_cov.policy.weights import SHIPPED_WEIGHTS, Weights


@pytest.fixture
def saved(tmp_path):
    embeddings = Embeddings(("unknown", "if"), np.arange(8).reshape(2, 4))
    weights = Weights.fresh(embeddings, 3, NetworkConfig(lstm=False))
    weights.save(tmp_path / "my weights")
    return weights, tmp_path / "my weights"


def test_a_file_holds_the_design_and_the_embeddings_too(saved):
    weights, path = saved
    loaded = Weights.load(path)
    assert loaded.config == NetworkConfig(lstm=False, embedding=4)
    assert loaded.embeddings.digest == weights.embeddings.digest
    assert np.array_equal(loaded.vector, weights.vector)


def test_the_shipped_weights_are_small_and_go_with_the_shipped_embeddings():
    assert Weights.load().embeddings.digest == Embeddings.load().digest
    assert SHIPPED_WEIGHTS.stat().st_size < 2_000_000


@pytest.mark.parametrize(
    "spoil",
    [lambda data: b"", lambda data: data[:-40], lambda data: data[:900] + bytes(64) + data[964:]],
)
def test_damage_is_named(saved, spoil):
    _, path = saved
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match="my weights: damaged"):
        Weights.load(path)


def test_a_pickle_is_never_loaded(saved):
    _, path = saved
    with zipfile.ZipFile(path, "a") as archive, archive.open("extra.npy", "w") as member:
        np.save(member, np.array([print], object))
    with pytest.raises(InputError, match="allow_pickle"):
        Weights.load(path)


def test_another_kind_of_file_or_a_newer_format_is_refused(tmp_path):
    with pytest.raises(InputError, match="it holds embeddings, not weights"):
        Weights.load(SHIPPED_EMBEDDINGS)
    save_arrays(tmp_path / "new", {"kind": "weights", "format": 99}, {})
    with pytest.raises(InputError, match="format 99 needs a newer"):
        Weights.load(tmp_path / "new")


def test_an_unknown_policy_lists_the_known_ones():
    with pytest.raises(InputError, match=r"rulez.*rules"):
        policy_factory("rulez", 0)
