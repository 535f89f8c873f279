"""What is inferred about inputs from how the code uses them, and what the user can add."""

import pytest

from a3c_cov.model import types
from a3c_cov.model.trace import Status

SOURCE = """
    #include <stdarg.h>
    #include <stddef.h>
    #include <string.h>
    int after(const int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s |= a[i]; return s; }
    int before(size_t n, const char *s) { return n ? s[n - 1] : 0; }
    int two(const char *a, int a_len, const char *b, int b_len)
    { return a_len == b_len && !memcmp(a, b, a_len); }
    int shared(const int *x, const int *y, int n)
    { int s = 0; for (int i = 0; i < n; i++) s |= x[i] & y[i]; return s; }
    int key(const int *items, int key, size_t count)
    { for (size_t i = 0; i < count; i++) if (items[i] == key) return 1; return 0; }
    int passes_on(const int *a, int how_many) { return after(a, how_many); }
    int index_of(const int *table, int index) { return table[index & 7]; }
    int single(int *out, int n) { *out = n; return 0; }
    int vla(int m, const int v[m]) { return m > 0 ? v[m - 1] : 0; }
    int until(const char **cursor, const char *end) { return *cursor < end ? *(*cursor)++ : -1; }
    int copy(const char *in, const char *in_end, char *out, char *out_end)
    { int n = 0; while (in < in_end && out < out_end) { *out++ = *in++; n++; } return n; }
    struct stream { const char *src, *src_end; char *dst, *dst_begin, *dst_end; };
    int repeat(struct stream *s) {
        if (s->src >= s->src_end || s->dst >= s->dst_end || s->dst <= s->dst_begin) return 0;
        s->dst[0] = s->dst[-1];
        return s->src[0];
    }
    int logged(const char *format, va_list rest) { return format[0] ? va_arg(rest, int) : 0; }
    int off_by_one(const int *a, int n) { return n > 0 ? a[n] : 0; }
    int unknown_size(const unsigned char *p, unsigned char at) { return p[300 * at]; }
    int long_run(const char *data, size_t size) { return size == 5000 ? data[size - 1] : 1; }
"""


@pytest.fixture(scope="module")
def bench(load):
    return load(SOURCE)


@pytest.fixture(scope="module")
def archive(bench):
    return bench.search(400)


@pytest.mark.parametrize(
    ("function", "ties"),
    [
        ("after", {"n": "a"}),
        ("before", {"n": "s"}),
        ("two", {"a_len": "a", "b_len": "b"}),
        ("shared", {"n": "y", "x": "y"}),
        ("key", {"count": "items"}),
        ("passes_on", {"how_many": "a"}),
        ("index_of", {}),
        ("single", {}),
        ("vla", {"m": "v"}),
        ("until", {"end": "cursor"}),
        ("copy", {"in_end": "in", "out_end": "out"}),
    ],
)
def test_lengths_find_their_buffers(bench, function, ties):
    assert bench.subject._signatures[bench.index(function)].stands_for == ties


def test_each_stream_of_a_struct_has_its_own_bounds(bench, archive):
    assert set(bench.module.goals[bench.index("repeat")]) <= archive.covered.keys()


def test_only_the_real_overflow_is_a_finding(bench, archive):
    found = {bench.module.functions[index].name for index, each in archive.findings.items() if each}
    assert found == {"off_by_one"}


def test_a_length_is_never_a_small_lie(bench):
    (plan,) = bench.subject.target.plans([(bench.call("after", (1, 2), (1, 9)),)])
    assert plan.calls[0].arguments[1].value == 2
    assert not plan.faulty


def test_a_buffer_can_be_as_long_as_the_code_asks(bench, archive):
    (plan,) = bench.subject.target.plans([archive.covered[bench.goal("size == 5000")].test])
    assert plan.calls[0].arguments[0].count == 5000


def test_a_type_that_cannot_be_built_skips_one_function(bench):
    assert bench.function("logged").skip_reason == "cannot make a value for `va_list rest`"


@pytest.fixture(scope="module")
def guided(load):
    source = """
        #include <stdlib.h>
        #include <string.h>
        #define MOST 100
        typedef unsigned long token;
        struct rect { int w, h; };
        typedef struct { int secret; } session;
        static unsigned long scramble(unsigned long x) { return x * 0x9e3779b97f4a7c15 >> 7; }
        int is_root(token t) { return scramble(t) == scramble(0x5eed * 1000003ul) ? 1 : 0; }
        int area(const struct rect *r) { return scramble(r->w ^ r->h) == scramble(40000 ^ 7001); }
        session *raw_session(void) { return calloc(1, sizeof(session)); }
        session *good_session(void) { static session s = {77}; return &s; }
        int use(session *s) { if (s->secret != 77) abort(); return 1; }
        int share(int total, int parts) { return parts > MOST ? -1 : total / parts; }
        int broken(int x) { return x; }
    """
    return load(
        source,
        examples={"token": ("0x5eed * 1000003ul",), "struct rect": ("{40000, 7001}",)},
        factories={"session": "good_session"},
        preconditions={"sh*": "parts > 0 && parts <= MOST", "broken": "y > 0"},
    )


def test_examples_are_tried(guided):
    assert guided.run("is_root", (0, ())).covered >= {
        guided.goal("scramble(t) == scramble(0x5eed * 1000003ul)")
    }
    (plan,) = guided.subject.target.plans([(guided.call("area", (0, ())),)])
    assert plan.calls[0].arguments[0].contents[0].text == "(struct rect){40000, 7001}"


def test_a_factory_is_the_only_source_of_its_type(guided):
    assert isinstance(guided.function("use").signature.fields[0].type, types.Ref)
    assert guided.function("good_session").yields == ("session",)
    assert guided.function("raw_session").yields == ()


def test_a_call_that_fails_its_precondition_is_not_made(guided):
    refused, allowed = guided.run("share", 5, 0), guided.run("share", 5, 2)
    assert (refused.status, refused.cause, refused.covered) == (Status.BLOCKED, "", frozenset())
    assert allowed.status is Status.RETURNED
    assert guided.run("share", 5, 101).status is Status.BLOCKED


def test_a_precondition_that_does_not_compile_costs_its_function(guided):
    assert "precondition" in guided.function("broken").skip_reason


def test_a_function_prepares_or_releases_only_what_its_name_is_about(load):
    bench = load("""
        struct fs { int open_files, running; };
        struct fs_file { int position; };
        void fs_mount(struct fs *fs) { fs->open_files = fs->running; }
        void fs_start(struct fs *fs) { fs->running++; }
        int fs_isopen(struct fs *fs) { return fs->running++; }
        void fs_file_open(struct fs *fs, struct fs_file *f) { f->position = fs->open_files++; }
        void fs_file_close(struct fs *fs, struct fs_file *f) { fs->open_files -= f->position; }
    """)
    effects = {
        callee.name: [(each.how.name, each.argument) for each in callee.effects]
        for callee in bench.subject.target.callees
    }
    assert effects == {
        "fs_mount": [("POINTER", 0)],
        "fs_start": [],
        "fs_isopen": [],
        "fs_file_open": [("POINTER", 1)],
        "fs_file_close": [("RELEASED", 1)],
    }
