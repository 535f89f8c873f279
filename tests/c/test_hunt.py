"""The hunt for bugs in C: hazards, leaks, which faults are findings, and their reproducers."""

import math

import pytest

from a3c_cov.model.trace import Batch
from a3c_cov.search.archive import Entry
from a3c_cov.suite.findings import MIN_CONFIDENCE, by_cause, confidence

HAZARDS = """
#include <string.h>
static const int table[10] = {1};
int look_up(int at) { return table[at - 5]; }
int divide(unsigned char by) { return 100 / (by - 7); }
unsigned shift(unsigned char by) { return 1u << by; }
int scale(int value) { return value * 1000; }
int copy(unsigned char size) { char from[64] = "", to[20]; memcpy(to, from, size); return 0; }
int safe(unsigned char at, short value) { return table[at % 10] + value * value; }
"""

BUGS = """
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int read_level(void);
int greet(const char *name) { char line[40]; return sprintf(line, "hello %s", name); }
int far_divisor(int a) { return a > 0 && a < 900000 ? 7 / (3 * a - 370371) : 0; }
int last_slot(unsigned n) { static char slots[30]; return n > 9000 ? 0 : slots[n / 300]; }
int *box(void) { int *p = malloc(sizeof *p); *p = 1; return p; }
char **pair(void) {
    char **both = malloc(sizeof *both);
    if (!both || !(*both = malloc(1))) return NULL;
    return both;
}
int first_byte(void) {
    FILE *file = tmpfile();
    return file ? fgetc(file) : -2;
}
int gain(int mode) { int g; if (mode == 1) g = 2; return g * 10; }
static char notes[100];
static unsigned char used;
void note(void) { notes[used++] = 1; }
int level_name(void) { static const char names[4] = "abc"; return names[read_level() & 7]; }
int halves(unsigned char n) { int sum = n / 2 + n / 2; assert(sum == n); return sum; }
"""
CAUSES = {
    "greet": "stack-buffer-overflow",
    "far_divisor": "integer-divide-by-zero",
    "last_slot": "bounds",
    "box": "null",
    "pair": "leak-on-failure",
    "first_byte": "stream-leak",
    "gain": "unset",
    "note": "bounds",
    "level_name": "bounds",
    "halves": "assert",
}

MISUSE = """
#include <assert.h>
#include <stdbool.h>
#include <stdlib.h>
int next_byte(void);
int send_bytes(const char *data, size_t length);
void hand_over(void *job);

struct meter { int step; };
bool meter_init(struct meter *m, int n) { if (n <= 0) return false; m->step = n; return true; }
int meter_read(const struct meter *m, unsigned char x) { return x / m->step; }

struct pump { int rate; char label; };
int pump_init(struct pump *p, int rate) { if (rate <= 0) return 2; p->rate = rate; return 0; }
void pump_label(struct pump *p, char label) { p->label = label; }
int pump_time(const struct pump *p) { return 600 / p->rate; }

static int *cell;
void cell_init(void) { static int room; cell = &room; }
void cell_close(void) { cell = NULL; }
int cell_get(void) { return *cell; }

static char *title;
void title_init(void) { title = malloc(4); }

struct wheel { unsigned at; char slots[8]; };
void wheel_put(struct wheel *w) { w->slots[w->at] = 1; w->at = (w->at + 1) % 8; }

#define DIVIDER (*(volatile unsigned *)0x40001000u)
void clock_slow(void) { DIVIDER = 8; }
unsigned clock_rate(void) { return 8000 / DIVIDER; }

struct disk { int size; };
struct driver { void *context; };
int driver_size(const struct driver *d) { struct disk *disk = d->context; return 64 / disk->size; }

enum status { FINE, EMPTY };
struct cursor { const char *at; };
enum status cursor_open(struct cursor *c, unsigned flags) { c->at = flags ? 0 : ""; return FINE; }
enum status cursor_next(struct cursor *c) { if (*c->at) return FINE; c->at = 0; return EMPTY; }
int _cursor_share(unsigned char parts) { return 9 / parts; }

int checked(int n) { assert(n > 0); return 1; }
int chosen(int mode) { switch (mode) { case 1: return 5; default: assert(0); } return 0; }
int refuses(int n) { if (n == 3) abort(); return 0; }
int successor(int n) { return n + 1; }
int whole(double x) { return (int)x; }
int high_byte(unsigned char byte) { return byte << 24; }
void *room(size_t size) { return malloc(size); }
size_t spin(size_t n) { size_t i = 0; while (i < n) i++; return i; }
int skip_line(void) { int n = 0; while (next_byte() != 10) n = 1; return n; }
static const char text[] = "abc";
int rest(void) { int n = send_bytes(text, 3); return n < 0 ? 0 : text[n]; }
void submit(void) { hand_over(malloc(8)); }
"""


@pytest.fixture(scope="module")
def hazards(load):
    return load(HAZARDS)


@pytest.mark.parametrize(
    ("name", "value", "distances"),
    [
        ("look_up", 8, [7, 4]),
        ("look_up", 15, [0, 11]),
        ("look_up", 4, [11, 0]),
        ("divide", 10, [3]),
        ("shift", 30, [2]),
        ("scale", 2_147_483, [648]),
        ("scale", 2_147_484, [0, 0]),
        ("copy", 18, [3, 47]),
        ("safe", 3, []),
    ],
)
def test_a_hunting_run_measures_its_hazards(hazards, name, value, distances):
    test = (hazards.call(name, *[value] * len(hazards.function(name).signature.fields)),)
    [trace] = hazards.runner.run_batch(Batch(test, (), [test], hunting=True)).traces.values()
    measured = [distance for _, (distance, _, _) in sorted(trace.hazards.items())]
    assert measured[: len(distances)] == distances
    assert not trace.covered & trace.hazards.keys()
    assert not hazards.runner.run_batch(Batch(test, (), [test])).traces[0].hazards


def test_a_batch_finds_the_variant_nearest_to_a_hazard(hazards):
    module = hazards.module
    [index] = [n for n, each in enumerate(module.hazards) if each.text == "by - 7"]
    path = (module.hazard_goal(index),)
    batch = Batch((hazards.call("divide", 0),), (0, 1, 0), [30, 9, 200], path, hunting=True)
    assert hazards.runner.run_batch(batch).best == 1


def reported(bench, archive):
    entries = (entry for some in archive.findings.values() for entry in some.values())
    best = (inputs[0] for inputs in by_cause(bench.module, entries))
    return [(bench.module.functions[entry.test[-1][0]].name, entry) for entry in best]


@pytest.fixture(scope="module")
def bugs(load):
    bench = load(BUGS)
    return bench, reported(bench, bench.search(400, hunts=True))


def test_each_bug_is_found_once(bugs):
    causes = [(name, entry.trace.cause.partition("@")[0]) for name, entry in bugs[1]]
    assert sorted(causes) == sorted(CAUSES.items())


def test_a_fault_inside_the_library_has_the_line_of_the_call(bugs):
    bench, found = bugs
    assert dict(found)["greet"].trace.cause.endswith(f"subject.c:{bench.function('greet').line}")


def test_a_long_run_of_calls_is_shown_as_a_loop(bugs):
    bench, found = bugs
    assert bench.subject.show(dict(found)["note"].test).count("note()") == 2


@pytest.fixture(scope="module")
def mended(load):
    source = BUGS.replace("malloc(1))) return NULL", "malloc(1))) return free(both), NULL")
    return load(source.replace("int g;", "int g = 1;").replace("fgetc(file)", "fclose(file)"))


@pytest.mark.parametrize("name", ["pair", "first_byte", "gain"])
def test_a_reproducer_fails_until_the_bug_is_mended(bugs, mended, name):
    bench, entry = bugs[0], dict(bugs[1])[name]
    assert bench.subject.reproduces(entry.test, entry.trace, math.inf) is True
    source = bench.module.path
    before = source.read_text()
    source.write_text(mended.module.path.read_text())
    try:
        assert not bench.subject.reproduces(entry.test, entry.trace, math.inf)
    finally:
        source.write_text(before)


def test_misuse_gives_faults_but_no_findings(load):
    bench = load(MISUSE)
    archive = bench.search(300, hunts=True)
    assert [(name, entry.trace.detail) for name, entry in reported(bench, archive)] == []
    faulty = {bench.module.functions[index].name for index, x in archive.findings.items() if x}
    assert faulty >= {"cell_get", "wheel_put", "checked", "refuses", "successor", "high_byte"}


def test_an_overflow_counts_more_if_it_takes_no_large_number(load):
    bench = load("int area(int w, int h) { return w * h; }")

    def rated(*sides):
        test = (bench.call("area", *sides),)
        return confidence(bench.module, Entry.of(bench.module, test, bench.runner.trace([test])[0]))

    assert rated(50_000, 50_000) > rated(2, 2_000_000_000) >= MIN_CONFIDENCE


def test_getopt_forgets_the_options_of_an_earlier_test(load):
    bench = load("""
        #include <unistd.h>
        int first_option(int both)
        {
            static char name[] = "tool", two[] = "-abbbbbbb", one[] = "-c";
            char *words[] = {name, both ? two : one, 0};
            if (getopt(2, words, "abc") == 'c') return 1;
            return 0;
        }
    """)
    tests = [(bench.call("first_option", both),) for both in (0, 1, 0, 1, 1, 0)]
    returns_1 = [
        bench.goal("getopt(2, words, \"abc\") == 'c'") in x.covered
        for x in bench.runner.trace(tests)
    ]
    assert returns_1 == [True, False, True, False, False, True]


def test_an_unterminated_text_is_a_finding_unless_a_stub_was_to_write_it(load):
    bench = load("""
        #include <stdio.h>
        #include <stdlib.h>
        void make_word(char *word, int flags);
        void made(void) {
            void (*make)(char *, int) = make_word;
            char *word = malloc(4);
            make(word, 0), printf("%s!", word), free(word);
        }
        void unset(void) { char *word = malloc(4); printf("%s!", word), free(word); }
    """)
    made, unset = (bench.run(name, (0, ())) for name in ("made", "unset"))
    assert (made.kind, made.cause) == ("undefined", "")
    assert unset.kind == "undefined" and unset.cause


def test_a_fault_that_takes_a_second_start_of_the_program_is_no_finding(load):
    bench = load("int main(void) { static int left = 2; return 6 / --left; }")
    test = (bench.call("main"),) * 2
    entry = Entry.of(bench.module, test, *bench.runner.trace([test]))
    assert entry.trace.confidence == 1 and confidence(bench.module, entry) < MIN_CONFIDENCE
