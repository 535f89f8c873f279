"""The types that are read or inferred, and what the search reaches with them."""

from pathlib import Path

import pytest

from a3c_cov.errors import InputError
from a3c_cov.model import types
from a3c_cov.model.trace import Status

SAMPLE = Path(__file__).parent / "sample" / "src" / "depot"


def likeliest(kind):
    """Put a type into words, taking the likeliest member of each union."""
    if isinstance(kind, types.Union):
        pairs = zip(kind.weights, kind.members, strict=True)
        given = [pair for pair in pairs if getattr(pair[1], "options", None) != (types.LEFT_OUT,)]
        return likeliest(max(given, key=lambda pair: pair[0])[1])
    if isinstance(kind, types.Seq):
        return f"[{likeliest(kind.item)}]"
    if isinstance(kind, types.Record):
        parts = (f"{part.name}:{likeliest(part.type)}".lstrip(":") for part in kind.fields)
        return f"({' '.join(parts)})"
    return type(kind).__name__.lower()


@pytest.mark.parametrize("name", ["kinds", "forms", "objects", "untyped"])
def test_every_goal_of_the_sample_package_is_reached(load_file, name):
    assert load_file(SAMPLE / f"{name}.py").missed(20_000) == []


INFERRED = {
    "def f{}(v=1.5): pass": "float",
    "def f{}(v):\n ':type v: list[str]'": "[text]",
    "def f{}(v):\n '''Args:\n\n  v (bytes): data'''": "bytes",
    "def f{}(v):\n '''>>> f{}([1.5])'''": "[float]",
    "def f{}(v): return v.strip()": "text",
    "def f{}(v): return v.decode()": "bytes",
    "def f{}(v): return range(v)": "int",
    "def f{}(v): return typed(v)": "[float]",
    "def f{}(v): pass\ndef caller(): f{}('text')": "text",
    "def f{}(v): return [word.upper() for word, n in v if n > 1]": "[(text int)]",
    "def f{}(v): return v['size'] > 0.5, v['name'].title()": "(size:float name:text)",
    "def f{}(v): return [k.lower() for k, n in v.items() if n % 2]": "[(key:text value:int)]",
    "def f{}(v): return v.colour.upper()": "(colour:text)",
    "def f{}(v): return v.area()": "(side:int)",
    "def f{}(v): return v.weekday() + v.hour": "(year:int month:int day:int hour:int minute:int second:int)",  # noqa: E501
}
PRELUDE = """
def typed(numbers: 'list[float]'): pass
class Square:
    def __init__(self, side): self.side = side
    def area(self): return self.side // 2
"""


def test_types_follow_from_defaults_documentation_use_callees_and_callers(load_source):
    bodies = [source.replace("{}", str(number)) for number, source in enumerate(INFERRED)]
    loaded = load_source("\n".join([PRELUDE, *bodies]))
    signatures = [loaded.function(f"f{number}").signature for number in range(len(INFERRED))]
    found = [likeliest(signature.fields[0].type) for signature in signatures]
    assert dict(zip(INFERRED, found, strict=True)) == INFERRED


#: Ways for `v`, or an item of it, to become `x`.
SAME_VALUE = [
    "try: x = v\n except OSError: x = {}",
    "try: x = {}\n except OSError: x = v",
    "x = v\n try: x = fetch()\n except OSError: pass",
    "match fetch():\n  case 1: x = v\n  case _: x = {}",
    "x = None\n while fetch(): x = v",
    "x = copy.copy(v)",
    "x = {**v}",
    "x = {} | v",
    "x = {}\n x.update(v)",
    "x = dict({}, **v)",
    "x = collections.ChainMap(v, {})",
    "x = collections.defaultdict(int, v)",
    "x = {'inner': v}['inner']",
    "found = []\n found.append(v)\n x = found[0]",
]
AN_ITEM = [
    "x = sorted(v)[0]",
    "x = [*v][-1]",
    "x = (v + [])[0]",
    "x = random.choice(v)",
    "x = next(itertools.chain([], v))",
    "_, *rest = v\n x = rest[0]",
    "found = []\n found.extend(v)\n x = found[0]",
    "found = []\n found += v\n x = found[0]",
    "for _, group in itertools.groupby(v): x = next(group)",
]


def test_a_value_is_followed_through_branches_copies_and_containers(load_source):
    wanted = dict.fromkeys(SAME_VALUE, "(size:float)") | dict.fromkeys(AN_ITEM, "[(size:float)]")
    bodies = [f"def f{n}(v):\n {x}\n return x['size'] > 0.5" for n, x in enumerate(wanted)]
    loaded = load_source("\n".join(["import collections, copy, itertools, random", *bodies]))
    signatures = [loaded.function(f"f{number}").signature for number in range(len(wanted))]
    found = [likeliest(signature.fields[0].type) for signature in signatures]
    assert dict(zip(wanted, found, strict=True)) == wanted


def test_a_dict_whose_keys_are_named_is_built_however_it_is_nested(load_source):
    loaded = load_source(
        "def layouts(session):\n"
        "    for window in session['windows']:\n"
        "        for _, options in window.items():\n"
        "            yield options['layout'].title()\n"
    )
    found = likeliest(loaded.function("layouts").signature.fields[0].type)
    assert "value:(layout:text)" in found


def test_keywords_that_a_base_class_of_a_library_requires_are_given(load_source):
    loaded = load_source(
        "import argparse\n"
        "class Flag(argparse.Action):\n"
        "    def __init__(self, loud, **options):\n"
        "        super().__init__(nargs=0, **options)\n"
        "        self.level = 2 if loud else 1\n"
    )
    names = [field.name for field in loaded.function("Flag.__init__").signature.fields]
    assert names == ["loud", "option_strings", "dest"]
    assert loaded.missed(200) == []


def test_keywords_that_many_methods_pass_to_one_another_are_listed_once(load_source):
    calls = "".join(f"        self.step{n}(**options)\n" for n in range(25))
    methods = "".join(f"    def step{n}(self, only{n}=0, **options):\n{calls}" for n in range(25))
    loaded = load_source(f"class Chain:\n{methods}")
    function = next(each for each in loaded.module.functions if each.name == "Chain.step0")
    names = [field.name for field in function.signature.fields]
    assert len(names) == len(set(names)) and "only24" in names


def test_optional_parameters_are_left_out_first_and_forwarded_keywords_are_listed(load_source):
    loaded = load_source("""
        class Base:
            def __init__(self, *, title: str = ""): pass
        class Derived(Base):
            def __init__(self, size: int = 3, **kwargs):
                super().__init__(**kwargs)
    """)
    fields = loaded.function("Derived.__init__").signature.fields
    assert [part.name for part in fields] == ["size", "title"]
    assert all(part.type.members[0].options == (types.LEFT_OUT,) for part in fields)


def test_a_wrong_type_is_offered_only_where_a_branch_asks_for_it(load_source):
    loaded = load_source("""
        def plain(n: int):
            return n
        def checked(n: int):
            if not isinstance(n, int):
                return n.missing
        def lenient(n: int):
            return n + 1 if n is None else 0
    """)
    assert isinstance(loaded.function("plain").signature.fields[0].type, types.Int)
    archive = loaded.search(100)
    assert set(loaded.module.goals[1]) <= archive.covered.keys()
    for function in (1, 2):
        assert [entry.trace.cause for entry in archive.findings[function].values()] == [""]


def test_what_cannot_be_called_says_why(load_source):
    loaded = load_source("""
        def outer():
            def inner(): pass
            inner()
        def twice(): pass
        def twice(): pass
        if False:
            def never(): pass
    """)
    assert [function.skip_reason for function in loaded.module.functions] == [
        None,
        "it is local to another function",
        "another definition takes its place",
        None,
        "it is not defined once the module has been imported",
    ]
    assert loaded.function("outer").callees == (1,)


def test_arrays_and_long_sequences_are_built(load_source):
    loaded = load_source("""
        import numpy as np
        def shape(a: np.ndarray):
            return a.ndim == 2 and a[0, 0] > 9
        def long(items: list[int], text: str):
            return len(items) > 1000, len(text) >= 4096
    """)
    assert loaded.missed(2000) == []


LOCKED = """
    import hashlib
    from decimal import Decimal
    def digest(text):
        return hashlib.md5(text.encode()).hexdigest()[:6]
    class Key:
        def __init__(self, text: str):
            self.code = digest(text)
        def opens(self):
            return self.code == "c8dae1"
    def spare():
        return Key("sesame")
    def unlock(key: Key):
        return key.code == "c8dae1"
    def pay(sum: Decimal):
        return digest(str(sum)) == digest("12.3456789")
"""


def test_examples_and_factories_give_values_that_no_search_would_find(load_source):
    source = LOCKED.replace('"sesame"', '"emases"[::-1]').replace('"12.3456789"', "str(1 / 7)")
    loaded = load_source(
        source,
        wanted=lambda name: name in ("Key.opens", "unlock", "pay"),
        examples={"decimal.Decimal": ("Decimal(str(1 / 7))",)},
        factories={"Key": "subject:spare"},
    )
    assert [missed for missed in loaded.missed(50) if missed[1]] == []


def test_calls_that_fail_a_precondition_are_not_made(load_source):
    source = "def ok(n): return n > 0\ndef f(a: int, b: int = 4): return 1 // a"
    loaded = load_source(source, preconditions={"f": "ok(a) and a < b", "*": "other > 0"})
    refused, made = loaded.trace("f", 0), loaded.trace("f", 3)
    assert (refused.status, refused.cause, refused.covered) == (Status.BLOCKED, "", frozenset())
    assert (made.status, len(made.covered)) == (Status.RETURNED, 1)
    assert loaded.trace("f", 4).status is Status.BLOCKED


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preconditions": {"f": "m > 0"}}, "precondition of f names 'm'"),
        ({"examples": {"int": ("1 +",)}}, "example of int is not an expression"),
        ({"factories": {"int": "subject:nothing"}}, "factory 'subject:nothing' for int"),
    ],
)
def test_an_unusable_option_is_named(load_source, options, message):
    with pytest.raises(InputError, match=message):
        load_source("def f(n: int): pass", **options)
