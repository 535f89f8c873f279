"""The labels of the value model, and that fitting it reads the code."""

import ast
import contextlib
from random import Random

import pytest

from a3c_cov.model.trace import Status, Trace
from a3c_cov.policy.embeddings import Embeddings
from benchmarks.corpus import BenchmarkFile
from training import data, sets
from training.values import annotations, runs
from training.values.examples import ModuleExamples

SOURCE = """
def pick(first: str, second: "int | None", third: Alias):
    return [first, second, third]

def reply(status, noise):
    if status < 0:
        return -status if status < -1 else 0
    return 1
"""


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    text, stated = annotations.hidden(SOURCE, frozenset())
    (path := tmp_path_factory.mktemp("values") / "sample.py").write_text(text)
    task = sets.load(data.entry(BenchmarkFile(path), True))
    with contextlib.closing(task.subject), contextlib.closing(task.subject.start()) as runner:
        examples = list(annotations.from_annotations(task.subject.module, stated))
        examples += runs.from_runs(task.campaign.graph, runner, Random(1))
    ModuleExamples(task.subject.module, examples).save(path.with_suffix(".json"))
    return ModuleExamples.load(path.with_suffix(".json"))


def shares(example, name):
    index = [option.name for option in example.options].index(name)
    return example.rules[index], example.target[index]


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("t.Optional[str]", "text"),
        ("'list[int] | Basket'", "list object fake record"),
        ("Union[int, Alias]", ""),
        ("'not (valid'", ""),
    ],
)
def test_an_annotation_gives_the_kinds_that_it_allows(text, kinds):
    allowed = annotations.kinds_of(ast.parse(text, mode="eval").body, frozenset({"Basket"}))
    assert allowed == (set(kinds.split()) or None)


def test_the_rules_guess_without_the_annotation_and_the_target_has_it(found):
    stated = {x.name: x for x in found.examples if x.source == "annotations"}
    assert set(stated) == {"first", "second"}
    rules, target = shares(stated["first"], "text")
    assert rules < 0.6 < 0.9 < target
    assert sum(stated["second"].target) == pytest.approx(1)


def test_a_rare_goal_is_worth_more_and_a_fault_nothing():
    covered = [{0, 1}, {0, 1}, {0, 2}]
    traces = [Trace(covered=frozenset(goals)) for goals in covered]
    assert runs.credits_of(traces) == [0.5, 0.5, 1]
    assert runs.credits_of([*traces, Trace(Status.CRASH, covered=frozenset({9}))])[3] == 0


def test_the_style_that_reached_rare_goals_gains(found):
    styled = (x for x in found.examples if x.options[0].name == "sample" and x.name == "status")
    rules, target = shares(next(x for x in styled if x.options[3].name == "zero"), "negative")
    assert target > 2 * rules


def test_a_fitted_model_tells_apart_what_the_rules_cannot(found):
    pytest.importorskip("tensorflow")
    from training.values import fit
    from training.values.__main__ import scores

    embeddings = Embeddings.load()
    table = fit.tabulate([found], embeddings)
    model = fit.fit(table, embeddings.width, seed=1, epochs=60)
    before, after = scores(table.rules, table), scores(fit.predict(model, table), table)
    assert before[0] == 50
    assert after[0] == 100
    assert after[3] < before[3]
