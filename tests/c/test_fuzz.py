"""Variants that the child makes itself, and when a search asks for them."""

import math
import time
from contextlib import closing
from random import Random

import pytest

from a3c_cov.model.trace import Batch, FuzzRequest, Status
from a3c_cov.model.types import Bool, Bytes, Choice, Float, Int, Seq
from a3c_cov.model.values import nodes_of
from a3c_cov.policy.registry import policy_factory
from a3c_cov.search.budget import SearchLimits
from a3c_cov.search.callgraph import CallGraph
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.driver import search
from a3c_cov.search.generation.generator import ValueGenerator
from a3c_cov.search.generation.numbers import fit_float
from a3c_cov.search.generation.strings import fit_bytes

SOURCE = """
    #include <string.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    enum mode { OFF, ON, AUTO };
    struct job { char name[6]; unsigned char key[3]; unsigned level : 3; float rate; _Bool ready; };
    int mixed(const struct job *job, enum mode mode, long long low, unsigned long long high,
              double real, signed char small, const char *text)
    {
        int count = 0;
        for (const char *at = text; *at; at++) count += *at == ',' ? 1 : 0;
        if (strlen(job->name) > 3 && job->key[2] == 200) count++;
        if (job->level == 6 && job->rate < -7.5f && job->ready) count++;
        if (mode == AUTO && small < -100) count++;
        if (low < -5000000000 && high > 10000000000000000000u) count++;
        return real > 1e100 ? -count : count;
    }
    int header(const char *s)
    { return s[0] == 'G' && s[1] == '#' && s[2] == '7' && strstr(s, "keep-alive"); }
    int endless(unsigned a) { if (a * a % 4 == 2) return 1; return 0; }
    int narrow(unsigned char a) { if (a * a % 4 == 2) return 1; return 0; }
    int snprintf(char *, size_t, const char *, ...);
    int pads(unsigned char a) { char out[8]; return snprintf(out, 8, "%*d", 2000000 + a, a); }
    int vanishes(int x) { if (x % 64 == 37) syscall(SYS_exit_group, 0); return 0; }
"""


@pytest.fixture(scope="module")
def bench(load):
    return load(SOURCE)


def scattered(bench, test, count=20_000, seed=1, seconds=60, **more):
    bench.runner.forget()
    return bench.runner.fuzz(FuzzRequest(test, count, seconds, seed, **more))


def drawn(bench, name, seed):
    campaign = Campaign(CallGraph(bench.module), SearchLimits())
    return ValueGenerator(Random(seed), campaign.dictionary, campaign.graph).test(bench.index(name))


def test_reported_tests_fit_their_types_and_run_again_alike(bench):
    for seed in range(6):
        base, covered = drawn(bench, "mixed", seed), set()
        executed, runs = scattered(bench, base, seed=seed, numbers=(200, -7.5))
        assert executed > len(runs) > 5
        for test, trace in runs:
            (again,) = bench.runner.trace([test])
            assert (again.covered, again.steps) == (trace.covered, trace.steps)
            assert repr(again.comparisons) == repr(trace.comparisons)
            covered |= trace.covered
            for _, kind, value in nodes_of(bench.module.test_type, test, 1000):
                assert isinstance(value, bool) == isinstance(kind, Bool)
                if isinstance(kind, Choice):
                    assert 0 <= value < len(kind.options)
                elif isinstance(kind, Seq):
                    assert kind.min_len <= len(value) <= kind.max_len
                elif isinstance(kind, Int):
                    assert kind.low <= value <= kind.high
                elif isinstance(kind, Bytes):
                    assert fit_bytes(kind, value) == value
                elif isinstance(kind, Float):
                    assert math.isnan(value) or fit_float(kind, value) == value
        assert covered == set(bench.module.goals[bench.index("mixed")])


def test_it_builds_on_its_own_finds_and_stops_at_its_focus(bench):
    goal = bench.goal('strstr(s, "keep-alive")')
    test = (bench.call("header", b""),)
    executed, runs = scattered(bench, test, words=("keep-alive",), goal_path=(goal,))
    assert executed < 20_000
    assert goal in runs[-1][1].covered
    assert runs[-1][0][0][1][0].startswith(b"G#7")


def test_equal_seeds_give_equal_runs(bench):
    def fuzzed(seed):
        with closing(bench.subject.start()) as runner:
            return runner.fuzz(FuzzRequest((bench.call("header", b"x"),), 5000, 60, seed))

    assert fuzzed(1) == fuzzed(1) != fuzzed(2)


def test_it_adds_calls_to_the_tests_of_earlier_batches_and_trims_what_it_finds(load):
    bench = load(
        """
        #include <stdlib.h>
        struct door;
        struct door *door_new(void);
        struct door { int turns; };
        struct door *door_new(void) { return calloc(1, sizeof(struct door)); }
        void door_turn(struct door *d, const char *code)
        { if (code[0] == 'r' && code[1] == '7') d->turns++; }
        int door_open(const struct door *d) { if (d->turns == 2) return 1; return 0; }
        """
    )
    functions = tuple(map(bench.index, ("door_new", "door_turn", "door_open")))
    assert bench.runner.fuzz(FuzzRequest((), 100, 60, 1, functions=functions)) == (0, [])
    test = drawn(bench, "door_new", 1)
    bench.runner.run_batch(Batch(test, (), [test]))
    _, runs = bench.runner.fuzz(FuzzRequest((), 60_000, 60, 1, functions=functions))
    opening = [
        test
        for test, trace in runs
        if bench.goal("d->turns == 2") in trace.covered and not trace.bypasses_constructor
    ]
    assert [call[0] for call in opening[0]] == [functions[index] for index in (0, 1, 1, 2)]


def test_a_variant_that_takes_the_child_with_it_is_known(bench):
    _, runs = scattered(bench, (bench.call("vanishes", 0),))
    test, trace = runs[-1]
    assert trace.status > Status.TOLERATED_UB
    assert test[0][1][0] % 64 == 37


def test_a_test_that_the_child_has_no_room_for_is_left_alone(bench):
    assert scattered(bench, (bench.call("header", b"x" * 2000),) * 20) == (0, [])


@pytest.mark.parametrize(
    ("name", "policy", "budget", "blind"),
    [
        ("endless", "rules", SearchLimits(by_clock=True), True),
        ("endless", "rules", SearchLimits(10**6), False),
        ("endless", "random", SearchLimits(by_clock=True), False),
        ("narrow", "rules", SearchLimits(by_clock=True), False),
    ],
)
def test_blind_runs_go_to_stalled_edits_by_the_clock(bench, name, policy, budget, blind):
    campaign = Campaign(CallGraph(bench.module), budget, [bench.index(name)])
    effort = campaign.usage.functions[bench.index(name)]
    bench.runner.forget()

    def deadline():
        return time.monotonic() + (
            60 if effort.work_since_gain < 300_000 and not effort.fuzz_executions else -60
        )

    search(campaign, bench.runner, policy_factory(policy, 1)(), Random(1), deadline)
    assert bool(effort.fuzz_executions) == blind
    explored = campaign.usage.executions - effort.total_executions
    assert bool(explored) == (budget.by_clock and policy == "rules")


def test_a_scatter_of_runs_that_are_slow_in_the_library_stops_early(bench):
    result = scattered(bench, drawn(bench, "pads", 1), count=30_000, seconds=0.03)
    assert result.executed < 30_000
