"""The arithmetic and the tables, on made-up results."""

import pytest

from a3c_cov.errors import InputError
from benchmarks import baselines, compare, corpus, curves, document, quick, unseen
from benchmarks.results import Results, TrialBudget, TrialKey, TrialResult


@pytest.fixture
def results(tmp_path):
    return Results(tmp_path / "results.json")


def put(results, tool, budget, covered, names=None, seed=1, **fields):
    for name in names or corpus.names():
        trial = TrialKey(tool, name, budget, seed)
        results.runs[trial] = TrialResult(
            trial, "1", covered, 100, **{"passed": True, "seconds": 1} | fields
        )


def test_executions_are_read_off_a_logarithmic_axis():
    assert baselines.needed({25: 40, 100: 60, 400: 70}, 50) == pytest.approx(50)
    assert baselines.ratio({25: 40, 100: 60, 400: 70}, {25: 10, 400: 50}) == "8.0 (for 50.0%)"
    assert baselines.ratio({25: 10, 400: 50}, {25: 40, 100: 60}) == "0.1 (for 50.0%)"
    assert baselines.ratio({25: 60, 400: 70}, {25: 10, 400: 50}) == "over 16.0 (for 50.0%)"


def test_the_interval_is_that_of_the_mean():
    low, high = baselines.interval([-1.0, 1.0] * 50)  # The standard error is 0.1.
    assert (low, high) == pytest.approx((-0.2, 0.2), abs=0.021)


def test_the_lead_is_averaged_over_the_budgets(results):
    for count, own, other in ((25, 50, 44), (100, 60, 57), (400, 70, 70)):
        put(results, "shipped", TrialBudget("executions", count), own)
        put(results, "rules", TrialBudget("executions", count), other)
    assert (
        "| `rules` | 44.0 | 57.0 | 70.0 | 57.0 | +3.0 (+3.0 to +3.0) | - | - | 1.0 (for 70.0%)"
        in (baselines.report(results))
    )


def test_unseen_leads_count_only_the_subjects_that_both_policies_have_run(results, tmp_path):
    subjects = list(unseen.subjects(tmp_path))
    assert len({subject.name for subject in subjects}) == len(subjects) >= 60
    assert {subject.group for subject in subjects} == set(unseen.GROUPS)
    budget = TrialBudget("executions", 25)
    put(results, "shipped", budget, 50, ["hal_gpio", "hal_rcc", "schema"])
    put(results, "rules", budget, 44, ["hal_gpio", "schema"])
    text = baselines.leads(results, [budget], ["shipped", "rules"])
    assert "| `rules` | **All** | 2 | 50.0, +6.0 (+6.0 to +6.0) |" in text
    assert "| `rules` | Firmware | 1 |" in text
    assert "Applications" not in text


def test_a_part_of_a_corpus_gives_no_mean(results):
    put(results, "shipped", TrialBudget("time", 20), 90, ["fdlibm_pow"])
    put(results, "shipped", TrialBudget("time", 20), 80, ["fdlibm_pow"], seed=2, passed=False)
    put(results, "libFuzzer", TrialBudget("time", 20), 95)
    text = compare.report(results, "c")
    assert "| fdlibm_pow | 116 | 85.0 | 95.0 |" in text
    assert "| **mean** |  | - | **95.0** |" in text
    assert "10.0 points behind libFuzzer on `fdlibm_pow`" in text
    assert "`shipped` on `fdlibm_pow`: its tests failed" in text


def test_a_peer_needs_the_least_time_in_which_it_covers_as_much(results):
    names = corpus.names("c")
    put(results, "shipped", quick.BUDGET, 90, names, seconds=2)
    put(results, "shipped", quick.BUDGET, 66, names[:1], seconds=3.5)
    for seconds, covered in ((1, 50), (5, 66), (20, 89)):
        put(results, "libFuzzer", TrialBudget("time", seconds), covered, names)
    text = quick.report(results)
    assert f"| {names[0]} | 66.0 | 3.5 | 5 s |" in text
    assert f"| {names[1]} | 90.0 | 2.0 | not in 20 s |" in text
    assert "| **88.0** | **3.5** | libFuzzer: not on 11 of 12 |" in text and "Python" not in text


def measured(results, build, day, name, figures):
    results.note("builds", build, {"commit": f"{build}0", "machine": r"\1", "measured": day})
    results.note("speed", name, figures | {"version": build})


PAGE = "Before\n<!-- figures: speed -->\nold\n<!-- end -->\nAfter"


def test_filling_a_page_replaces_only_its_regions(results):
    assert document.filled(PAGE, results) == PAGE.replace("old", "\nNot measured.\n")
    measured(results, "a", "2020-01-01", "workers", {"ratio": 1.5})
    filled = document.filled(PAGE, results)
    assert filled.startswith("Before") and filled.endswith("a0, \\1.\n\n<!-- end -->\nAfter")
    assert document.filled(filled, results) == filled
    with pytest.raises(InputError, match="no figures are named engine"):
        document.filled(PAGE.replace("speed", "engine"), results)


def test_a_table_shows_only_the_latest_build_that_measured_it(results):
    measured(results, "z", "2020-01-01", "workers", {"ratio": 1.5})
    measured(results, "b", "2020-01-02", "small-c", {"seconds": 7, "megabytes": 80})
    measured(results, "c", "2020-01-03", "table", {"megabytes": 500})
    filled = document.filled(PAGE, results)
    assert "| 7.0 s |" in filled and "commit b0" in filled
    assert "two workers" not in filled


def test_runs_of_another_build_do_not_complete_a_mean(results):
    results.note("builds", "1", {"commit": "old", "machine": "", "measured": "2020-01-01"})
    results.note("builds", "2", {"commit": "new", "machine": "", "measured": "2020-01-02"})
    put(results, "shipped", TrialBudget("time", 20), 90)
    page = PAGE.replace("speed", "c")
    assert "| **mean** |  | **90.0** |" in document.filled(page, results)
    trial = TrialKey("shipped", "fdlibm_pow", TrialBudget("time", 20), 1)
    results.runs[trial] = TrialResult(trial, "2", 80, 100, True, 1)
    assert "90.0" not in document.filled(page, results)


def test_the_docs_hold_the_stored_figures():
    page = document.PAGE.read_text()
    stored = Results(document.CHECKOUT / "benchmarks" / "results.json")
    assert document.filled(page, stored) == page, "run python -m benchmarks.document"


def test_curves_show_only_what_was_measured_in_full(results, tmp_path):
    put(results, "rules", TrialBudget("executions", 25), 50)
    put(results, "uniform", TrialBudget("executions", 25), 50, ["fdlibm_pow"])
    curves.draw(results, tmp_path / "curves.svg")
    picture = (tmp_path / "curves.svg").read_text()
    assert ">rules<" in picture
    assert ">uniform<" not in picture
