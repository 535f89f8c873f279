"""Long valid histories of calls on a fake device, its failures, and the set-up that tests share."""

import math
import re
import subprocess
from random import Random

import pytest

from a3c_cov.backends.c.writing.checks import MAX_CALLS_BYTES
from a3c_cov.cli import main
from a3c_cov.model.backend import Case
from a3c_cov.search.budget import SearchLimits
from a3c_cov.search.callgraph import CallGraph
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.sequences import SequenceStage

JOURNAL = """
#include <stdint.h>
#include <string.h>
enum { E_FULL = -28, E_WORN = -84, E_BLANK = -5, E_MISSING = -2 };
struct medium {
    int (*read)(const struct medium *self, uint32_t block, uint32_t off, void *to, uint32_t size);
    int (*prog)(const struct medium *self, uint32_t block, uint32_t off, const void *from,
                uint32_t size);
    uint32_t block_size, block_count;
};
struct journal { const struct medium *medium; uint32_t pages, spares; };
struct page { uint32_t block, used; };

int journal_format(struct journal *journal, const struct medium *medium)
{
    journal->medium = medium;
    return medium->prog(medium, 0, 0, "JOURNAL", 8);
}
int journal_mount(struct journal *journal, const struct medium *medium)
{
    char mark[8] = "";
    int error = medium->read(medium, 0, 0, mark, 8);
    if (error)
        return error;
    if (memcmp(mark, "JOURNAL", 8))
        return E_BLANK;
    journal->medium = medium, journal->pages = journal->spares = 0;
    return 0;
}
int journal_page_open(struct journal *journal, struct page *page)
{
    if (journal->pages == 3)
        return E_FULL;
    page->block = ++journal->pages, page->used = 0;
    return 0;
}
int journal_page_append(struct journal *journal, struct page *page, uint8_t byte)
{
    const struct medium *medium = journal->medium;
    for (int copy = 0; copy < 5; copy++) {
        int error = medium->prog(medium, page->block, 5 * page->used + copy, &byte, 1);
        if (error == E_WORN && copy == 3 && page->used == 2)
            journal->spares++;
        else if (error)
            return error;
    }
    return ++page->used == 6 ? 1 : 0;
}
"""


@pytest.fixture(scope="module")
def bench(load):
    return load(JOURNAL)


@pytest.fixture(scope="module")
def archive(bench):
    """Most short searches get to the deepest failure, so the first of a few that does is used."""
    for seed in range(2, 7):
        bench.runner.forget()
        campaign = Campaign(CallGraph(bench.module), SearchLimits())
        stage = SequenceStage(campaign, bench.runner, Random(seed))
        for _ in range(250):
            stage.grow()
            stage.fail()
        if bench.goal("page->used == 2") in campaign.archive.covered:
            break
    return campaign.archive


def called(bench, entry):
    return [bench.module.functions[index].name for index, _ in entry.test]


def test_nested_objects_get_a_long_history_through_public_calls(bench, archive):
    entry = archive.covered[bench.goal("++page->used == 6")]
    names = called(bench, entry)
    assert names.index("journal_format") < names.index("journal_mount")
    assert names.count("journal_page_append") >= 6
    assert not entry.trace.bypasses_constructor


def test_any_one_operation_fails_with_the_code_that_is_looked_for(bench, archive):
    entry = archive.covered[bench.goal("page->used == 2")]
    assert re.search(r"FAIL_DEVICE\(prog_failure, \d+, E_WORN\)", bench.subject.show(entry.test))


def test_a_constructor_that_fails_leaves_no_object(bench, archive):
    opened = archive.covered[bench.goal("journal->pages == 3", False)].test
    refused = next(
        entry.test
        for entry in archive.covered.values()
        if called(bench, entry) == ["journal_format", "journal_mount"]
        and "FAIL_DEVICE(read_failure" in bench.subject.show(entry.test)
    )
    traces = bench.runner.trace([opened, refused + opened[-1:]])
    assert [trace.calls for trace in traces] == [len(opened), len(refused)]


def test_tests_that_begin_alike_share_a_helper_and_pass(bench, archive):
    start = archive.covered[bench.goal("++page->used == 6", False)].test
    tests = [start + start[-1:] * count for count in range(1, 6)]
    cases = [Case(*run) for run in zip(tests, bench.runner.trace(tests), strict=True)]
    written = bench.subject.write(cases, "journal", math.inf)
    text = written.files["test_journal.c"]
    assert len(written.names) == len(tests)
    assert text.count("journal_mount(") == called(bench, cases[0]).count("journal_mount")
    assert text.count("    set_up_journal_page_append();") >= 3


def test_screening_reports_only_the_runs_that_take_the_goals(bench, archive):
    goal = bench.goal("++page->used == 6")
    long, short = archive.covered[goal], archive.covered[bench.goal("++page->used == 6", False)]
    found = bench.runner.screen([short.test, long.test], [goal], 10_000)
    assert {index: trace.covered for index, trace in found.items()} == {1: long.trace.covered}
    assert bench.runner.screen([long.test], [goal], long.trace.steps // 2) == {}


def test_a_long_record_of_calls_is_short_to_read_and_still_checked_in_full(tmp_path):
    source = "void send(int);\nvoid wake(void) { for (int i = 0; i < 90; i++) send(i); send(7); }\n"
    (path := tmp_path / "panel.c").write_text(source.replace("send", "panel_send"))
    main(["generate", str(path), "--out", str(tmp_path / "out"), "--executions", "20"])
    (check,) = re.findall(
        r"CHECK_MANY_CALLS.*?\);\n", (tmp_path / "out/test_panel.c").read_text(), re.S
    )
    assert len(check) < MAX_CALLS_BYTES
    command = ["make", "--silent", "-C", str(tmp_path / "out"), "test"]
    assert subprocess.run(command, capture_output=True, timeout=300).returncode == 0
    path.write_text(path.read_text().replace("(7)", "(8)"))
    assert "CRC" in subprocess.run(command, capture_output=True, text=True, timeout=300).stdout
