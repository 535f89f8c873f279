"""Windows mark a slot's role, and follow its value to where it is used, in both languages."""

import numpy as np
import pytest

from a3c_cov.backends import SUFFIXES, language_named
from a3c_cov.model.program import Function, Module
from a3c_cov.policy.embeddings import Embeddings, sub_tokens
from a3c_cov.policy.trees import ROLES, TreeReader
from a3c_cov.policy.uses import UseFinder

SOURCES = {
    ".py": """
def order(low, high):
    return low < high

def setup(self, limit, unused):
    self._top = limit or 1

def full(self, n):
    return n % self._top

def outer(a, b):
    return inner(0, a) + inner(mask=b)

def inner(skip, mask):
    copy = mask
    return copy & 4

def spin(x):
    y = x
    x = y
    return spin(x)

def walk(rows):
    for row in rows:
        print(row - 1)
""",
    ".c": """
struct tank { int top; };
int inner(int skip, int mask);
int order(int low, int high) { return low < high; }
void setup(struct tank *t, long limit, int unused) { t->top = (int)limit; }
int full(struct tank *t, int n) { return n % t->top; }
int outer(int a, int b) { return inner(0, a) + inner(1, b); }
int inner(int skip, int mask) { int copy = mask; return copy & 4; }
int spin(int x) { int y = x; x = y; return spin(x); }
""",
}
ORDER, SETUP, FULL, OUTER, INNER, SPIN, WALK = range(7)


@pytest.fixture(scope="module", params=SOURCES)
def module(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("uses") / f"sample{request.param}"
    path.write_text(SOURCES[request.param])
    (trees,) = language_named(SUFFIXES[request.param]).trees([path])
    functions = [Function(t.labels[0], tree=t, uses=dict.fromkeys(t.labels, ())) for t in trees]
    return Module(path, SUFFIXES[request.param], functions, [], [])


def first_use(module, function, name):
    use = UseFinder(module).uses(function, name)[0]
    tree = module.functions[use.function].tree
    return use.function, tree.kinds[tree.parents[use.node]], use.item


def test_the_two_sides_of_a_comparison_read_differently(module):
    reader = TreeReader(module, Embeddings.load())
    low, high = (reader.windows((ORDER, name, 0)) for name in ("low", "high"))
    sides = [-len(ROLES) + ROLES.index(side) for side in ("left", "right")]
    assert (low[1, sides].tolist(), high[1, sides].tolist()) == ([1, 0], [0, 1])
    assert np.array_equal(low[1, : -len(ROLES)], high[1, : -len(ROLES)])
    assert not np.array_equal(low[0], high[0])  # their names


def test_a_stored_argument_is_read_where_the_field_is_used(module):
    assert first_use(module, SETUP, "limit") == (FULL, "mod", False)


def test_a_field_that_a_function_never_names_is_read_elsewhere(module):
    assert first_use(module, ORDER, "top") == (FULL, "mod", False)


@pytest.mark.parametrize("name", "ab")
def test_an_argument_is_followed_into_the_callee_and_through_a_copy(module, name):
    assert first_use(module, OUTER, name) == (INNER, "bit_and", False)


def test_an_unused_parameter_has_no_uses_and_a_cycle_ends(module):
    finder = UseFinder(module)
    assert finder.uses(SETUP, "unused") == []
    assert len(finder.uses(SPIN, "x")) == 3


@pytest.mark.parametrize("module", [".py"], indirect=True)
def test_a_loop_leads_to_the_uses_of_the_items(module):
    assert first_use(module, WALK, "rows") == (WALK, "sub", True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("parseHTTPHeader2", "parse http header 2"),
        ("__MAX_LEN", "max len"),
        ("%Y-%m", "% y - % m"),
        ("4294967295", "##########"),
        ("", ""),
    ],
)
def test_sub_tokens(text, words):
    assert sub_tokens(text) == tuple(words.split())
