import dataclasses

import numpy as np

from a3c_cov.learn.checkpoint import Checkpoint
from a3c_cov.learn.trainer import TrainingPlan
from a3c_cov.policy.actor import Actor
from a3c_cov.policy.embeddings import Embeddings
from a3c_cov.policy.rules import RulesPolicy
from a3c_cov.policy.weights import Weights
from benchmarks import ablations, adaptation
from benchmarks.results import Results
from training import recipe, solver, validate

SOURCE = "def f(a: int, b: int):\n    if a == 3 * b + 977:\n        return 1\n"
HASHED = "def f(a: int):\n    if (a * 40503 ^ a >> 3) % 2**24 == 7654321:\n        return 1\n"


def test_practice_is_not_run_twice(task_of, tmp_path):
    tasks, first = [task_of(SOURCE)], Weights.fresh(Embeddings.load(), 1)
    plan = TrainingPlan(tmp_path / "stage", 1, 1, own=False)
    trained = recipe.practise(tasks, first, plan, 200)
    assert not np.array_equal(trained.vector, first.vector)
    steps = Checkpoint.load(plan.logdir / "checkpoint.npz").counters.steps
    again = recipe.practise(tasks, first, dataclasses.replace(plan, seed=2), 200)
    assert np.array_equal(again.vector, trained.vector)
    assert Checkpoint.load(plan.logdir / "checkpoint.npz").counters.steps == steps


def test_a_head_that_saw_the_solver_succeed_calls_for_it_sooner_than_the_rules(task_of):
    tasks, untrained = [task_of(HASHED)], Weights.fresh(Embeddings.load(), 1).following_rules()
    rounds = solver.sample_rounds(tasks, untrained, seed=1)
    assert any(each.gained for each in rounds)
    trained = solver.fitted(untrained, [*rounds * 20, rounds[0]._replace(gained=False)])
    trained.layers()["out/aim/bias"][...] = -5  # mutation is expected to gain little
    policies = [lambda: Actor(trained), lambda: Actor(untrained), RulesPolicy]
    found = validate.scores(tasks, policies, [1], [60])
    assert found.ravel().tolist() == [100, 50, 50]


def test_the_gain_from_training_on_a_project_is_paired_by_seed(tmp_path):
    results = Results(tmp_path / "results.json")
    run = {"seconds": 9, "shipped": [50, 90], "trained": [53, 93], "version": "1"}
    results.note(adaptation.SECTION, "mine", run)
    assert "| mine | 9 s | 70.0 | 73.0 | +3.0 (+3.0 to +3.0) |" in adaptation.report(results)


def test_an_ablation_is_set_against_the_whole_seed_by_seed(tmp_path):
    results = Results(tmp_path / "results.json")
    for seed, whole in enumerate((70, 80, 90)):
        for variant, score in (("whole", whole), ("no LSTM", whole - 2)):
            run = {"variant": variant, "files": f"{score} {score + 4}", "version": "1 9 steps"}
            results.note(ablations.SECTION, f"{variant} {seed}", run)
    assert "| no LSTM | 9 steps | 3 | 80.0 | -2.0 (-2.0 to -2.0) |" in ablations.report(results)
