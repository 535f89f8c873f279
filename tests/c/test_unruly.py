"""Whatever a target does comes back as a trace, and harms nothing."""

import re
import subprocess

import pytest

from a3c_cov.errors import InputError
from a3c_cov.model.trace import Batch, Status

DEEDS = {
    "spins": ("for (;;) ;", Status.HANG, "did not return"),
    "spins_unseen": ("again: goto again;", Status.HANG, "processor time"),
    "sleeps": ("sleep(1000);", Status.HANG, "slept"),
    "exits": ("exit(3);", Status.EXIT, "exit(3)"),
    "aborts": ("abort();", Status.CRASH, "abort()"),
    "asserts": ("assert(x != 1);", Status.CRASH, "assertion failed: x != 1"),
    "raises": ("raise(SIGTERM);", Status.CRASH, "signal 15"),
    "wild": ("*(volatile int *)0x2000 = x;", Status.CRASH, "segmentation fault"),
    "recurses": ("return deeper(x);", Status.CRASH, "stack overflow"),
    "hoards": ("return malloc(1ul << 40) != 0;", Status.CRASH, "asked for 1099511627776 bytes"),
    "reads_input": ("return read(x - x, &x, 1);", Status.BLOCKED, "standard input"),
    "floods": ('for (;;) printf("%4000d", x);', Status.BLOCKED, "flooded"),
    "deletes": ("remove(PRECIOUS);", Status.BLOCKED, "tried to delete"),
    "overwrites": ('return fopen(PRECIOUS, "w") != 0;', Status.BLOCKED, "open for writing"),
    "reads": ('return fopen(PRECIOUS, "r") != 0;', Status.BLOCKED, "tried to read"),
    "looks": ("return access(PRECIOUS, F_OK);", Status.BLOCKED, "tried to look at"),
    "climbs": ('return access("../child", F_OK);', Status.BLOCKED, "own folder"),
    "asks_who": ("return getpwuid(0) != 0;", Status.BLOCKED, "this machine's users"),
    "shells": ('return system("true");', Status.BLOCKED, 'tried to run "true"'),
    "overruns_stack": (
        "int a[2] = {0}, *p = a; return p[x + 1];",
        Status.UNDEFINED,
        "stack-buffer",
    ),
    "overruns_heap": ("char *p = malloc(4); p[x + 3] = 0;", Status.UNDEFINED, "heap-buffer"),
    "frees_twice": ("char *p = malloc(4); free(p); free(p);", Status.UNDEFINED, "double-free"),
    "uses_freed": ("char *p = malloc(4); free(p); return *p;", Status.UNDEFINED, "use-after-free"),
    "divides": ("return 5 / (x - 1);", Status.UNDEFINED, "division by zero"),
    "overflows": ("return 2147483647 + x;", Status.UNDEFINED, "signed integer overflow"),
    "complains": ('perror("open");', Status.RETURNED, ""),
    "logs": ('openlog("a", LOG_NDELAY, 0); syslog(LOG_ERR, "%d", x);', Status.RETURNED, ""),
    "writes_nearby": ('fclose(fopen("log.txt", "wx"));', Status.RETURNED, ""),
}
HEAD = """\
#include <assert.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <syslog.h>
#include <unistd.h>
static int deeper(int x) { volatile char pad[4000]; pad[0] = 1; return deeper(x) + pad[0]; }
"""
SOURCE = HEAD + "".join(
    f"int {name}(int x) {{ if (x == 1) {{ {deed} }} return 0; }}\n"
    for name, (deed, _, _) in DEEDS.items()
)


@pytest.fixture(scope="module")
def precious(tmp_path_factory):
    path = tmp_path_factory.mktemp("user") / "precious.txt"
    path.write_text("keep")
    return path


@pytest.fixture(scope="module")
def bench(load, precious):
    return load(SOURCE, cflags=(f'-DPRECIOUS="{precious}"',))


def call(bench, name, x):
    """Whether allocation fails is an input too, where there is any."""
    extra = [(0, ())] * (len(bench.function(name).signature.fields) - 1)
    return bench.call(name, x, *extra)


@pytest.mark.parametrize("name", DEEDS)
def test_a_deed_is_named_and_the_next_test_still_runs(bench, precious, name):
    _, status, words = DEEDS[name]
    bad, good = bench.runner.trace([(call(bench, name, 1),), (call(bench, name, 0),)])
    assert (bad.status, good.status) == (status, Status.RETURNED)
    assert words in bad.detail
    assert bool(bad.cause) == (bool(status) and not re.search("own folder|users", bad.detail))
    assert str(precious.parent) not in bad.detail
    assert precious.read_text() == "keep"


def test_files_that_a_test_made_are_gone_for_the_next(bench):
    test = (call(bench, "writes_nearby", 1),)
    assert [each.status for each in bench.runner.trace([test, test])] == [Status.RETURNED] * 2
    assert bench.subject.target.plans([test])[0].uses_files


def test_a_cause_names_its_line(bench):
    line = HEAD.count("\n") + 1 + list(DEEDS).index("overruns_heap")
    (trace,) = bench.runner.trace([(call(bench, "overruns_heap", 1),)])
    assert trace.cause == f"heap-buffer-overflow@subject.c:{line}"


def test_a_batch_goes_on_past_a_crash(bench):
    result = bench.runner.run_batch(Batch((call(bench, "wild", 0),), (0, 1, 0), [1, 1, 0]))
    assert result.executed == 3
    assert [each.status for each in result.traces.values()] == [Status.CRASH, Status.RETURNED]


def test_strict_waives_nothing(load):
    bench = load("int next(int x) { return x << 1; }", strict=True)
    assert bench.run("next", 2**31 - 1).status is Status.UNDEFINED


def test_a_library_finds_nothing_outside_as_it_starts(load, precious, tmp_path):
    (tmp_path / "early.c").write_text(
        f"""#include <stdio.h>
        int found;
        __attribute__((constructor)) void look(void) {{ found = !!fopen("{precious}", "r"); }}"""
    )
    library = tmp_path / "libearly.so"
    subprocess.run(["cc", "-shared", "-fPIC", tmp_path / "early.c", "-o", library], check=True)
    source = "extern const int found; int saw(void) { if (found) return 1; return 0; }"
    bench = load(source, ldflags=(str(library),))
    assert bench.goal("found", False) in bench.run("saw").covered


def test_a_constructor_that_would_do_harm_is_named(load, precious):
    source = f"""#include <stdio.h>
        __attribute__((constructor)) static void tidy(void) {{ remove("{precious}"); }}"""
    with pytest.raises(InputError, match=r"on starting.*tried to delete .*precious.txt"):
        load(source)
    assert precious.read_text() == "keep"
