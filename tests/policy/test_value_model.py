"""A prior's factors change how values are made, and the model that gives them is stored whole."""

import dataclasses
import math
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import pytest

from a3c_cov.errors import InputError
from a3c_cov.model import types
from a3c_cov.model.program import Function, Module
from a3c_cov.policy.arrays import load_arrays, save_arrays
from a3c_cov.policy.embeddings import Embeddings
from a3c_cov.policy.trees import TreeReader
from a3c_cov.policy.value_model import MAX_CORRECTION, LearnedPrior, ValueModel
from a3c_cov.policy.weights import FORMATS, Weights
from a3c_cov.search.callgraph import CallGraph
from a3c_cov.search.dictionary import ValuePool
from a3c_cov.search.generation.generator import ValueGenerator
from a3c_cov.search.generation.options import OPTIONS, option_names

EITHER = types.Union([types.Choice((None,)), types.Int(), types.Seq(types.Float())], [1, 2, 1])
KINDS = {
    "count": types.Int(),
    "byte": types.Int(0, 255, samples=(77,)),
    "ratio": types.Float(),
    "url": types.Text(),
    "code": types.Text(pattern="[A-Z]{3}"),
    "data": types.Bytes(),
    "flag": types.Bool(),
    "mode": types.Choice((None, -1, 0, "fast")),
    "either": EITHER,
}
SIGNATURE = types.Record([types.Field(*pair) for pair in KINDS.items()])
MODULE = Module(Path("f.py"), "python", [Function("f", signature=SIGNATURE)], [], [])


class Favouring:
    """Prefers one option of one field, and notes each draw."""

    def __init__(self, name, option):
        self.favourite, self.draws = (name, option), []

    def factors(self, function, name, kind):
        return [1e6 if (name, each) == self.favourite else 1 for each in option_names(kind)]

    def drawn(self, function, name, kind, weights, index):
        self.draws.append((name, kind, weights, index))


def drawn(prior, name, count=200):
    generator = ValueGenerator(Random(1), ValuePool(MODULE), CallGraph(MODULE))
    generator.prior = prior
    return [generator.test(0)[0][1][list(KINDS).index(name)] for _ in range(count)]


def test_every_draw_has_a_weight_for_each_named_option():
    drawn(prior := Favouring("", ""), "count")
    assert {name for name, *_ in prior.draws} == set(KINDS)
    for _, kind, weights, index in prior.draws:
        assert len(weights) == len(option_names(kind)) and weights[index] > 0
        assert set(option_names(kind)) <= set(OPTIONS)


def test_factors_of_one_draw_what_the_rules_do():
    assert drawn(Favouring("", ""), "url") == drawn(None, "url")


@pytest.mark.parametrize(
    ("name", "option", "holds"),
    [
        ("count", "negative", lambda x: x < 0),
        ("byte", "sample", lambda x: x == 77),
        ("url", "url", lambda x: x.startswith("http")),
        ("data", "hex", lambda x: len(x) > 1 and set(x) <= set(b"0123456789abcdef")),
        ("flag", "true", lambda x: x is True),
        ("mode", "zero", lambda x: x == 2),
        ("either", "list", lambda x: x[0] == 2),
    ],
)
def test_a_favoured_option_is_drawn_for_its_field_alone(name, option, holds):
    assert Counter(map(holds, drawn(Favouring(name, option), name)))[True] > 150
    assert Counter(map(holds, drawn(Favouring("other", option), name)))[True] < 130


def test_no_factor_breaks_a_pattern():
    assert all(x.isupper() and len(x) == 3 for x in drawn(Favouring("code", "url"), "code"))


@pytest.fixture
def weights():
    fresh = Weights.fresh(Embeddings.load(), 1)
    model = ValueModel.fresh(fresh.embeddings.width, 1)
    model.layers["out"][:] = np.random.default_rng(1).normal(0, 3, model.layers["out"].shape)
    return dataclasses.replace(fresh, values=model)


def factors(model, name):
    return LearnedPrior(model, TreeReader(MODULE, Embeddings.load())).factors(0, name, KINDS["url"])


def test_a_fresh_model_changes_nothing_and_a_trained_one_is_bounded(weights):
    assert set(factors(ValueModel.fresh(weights.embeddings.width, 1), "url")) == {1}
    url, path = (factors(weights.values, name) for name in ("url", "path"))
    assert url != path
    assert all(abs(math.log(factor)) < MAX_CORRECTION + 1e-4 for factor in url)


def test_stored_inputs_are_matched_by_name_and_damage_is_refused(weights, tmp_path):
    weights.save(path := tmp_path / "weights.npz")
    header, arrays = load_arrays(path, FORMATS)
    header["values"]["option"].reverse()
    arrays["values/option"] = arrays["values/option"][::-1]
    save_arrays(path, header, arrays)
    assert factors(Weights.load(path).values, "url") == factors(weights.values, "url")
    save_arrays(path, header, arrays | {"values/out": arrays["values/out"][1:]})
    with pytest.raises(InputError, match="damaged weights"):
        Weights.load(path)
