"""Values that vary are not asserted, and written tests keep to themselves."""

import re

import pytest

from a3c_cov.model.trace import Status

SOURCE = """
    import datetime, getpass, os, platform, random, socket, sys, time, uuid
    from pathlib import Path

    SETTINGS = Path.home() / "settings"
    STARTED = datetime.date.today().year
    WEEKEND = datetime.date.today().weekday() > 4
    CORES = os.cpu_count()
    FIRST = next(iter({"x", "y"}))
    _names = []

    # A call in a function would get a fake.
    _now, _calendar, _identifier = lambda: time.time(), lambda: time.gmtime(), lambda: uuid.uuid4()
    _VARYING = [
        lambda: datetime.datetime.now().year,
        lambda: datetime.date.today().weekday() < 6,
        lambda: datetime.date.today().day == 17,
        lambda: uuid.uuid4().int > 2**100,
        lambda: repr(object())[15:],
        lambda: os.getcwd(),
        lambda: "".join({"a", "b"}),
        lambda: hash("a"),
        lambda: os.cpu_count() > 32,
        lambda: STARTED,
        lambda: WEEKEND,
        lambda: CORES < 32,
        lambda: FIRST == "x",
        lambda: {"a", "b"}.pop(),
        lambda: hash("a") % 2,
        lambda: socket.gethostname(),
        lambda: getpass.getuser(),
        lambda: os.getuid() == 0,
        lambda: platform.system(),
        lambda: sys.version_info >= (3, 14),
        lambda: os.path.basename(os.path.dirname(__file__)),
    ]

    def varying(which: int):
        return _VARYING[which]()

    def fixed(which: int):
        return [
            lambda: time.localtime(0).tm_hour,
            lambda: os.environ.get("CI"),
            lambda: sum([0.1] * 10),
            lambda: f"unknown: { {'a', 'b'} }",
        ][which]()

    def ratio(n: int):
        try:
            return 1.0 / n
        except ZeroDivisionError as error:
            return f"failed: {error}"

    class Queue:
        def __init__(self, size: int):
            self._size = size
        def __len__(self):
            return int(_now()) % 7

    def ticket(seat: int):
        return {"id": _identifier().hex, "seat": seat}

    def unique(words: list[str]):
        return list(set(words))

    def roll(sides: int):
        return random.randrange(sides)

    def enrol(name: str):
        _names.append(name)
        return len(_names)

    def before(year: int):
        if _calendar().tm_year > year:
            raise ValueError("too late")

    def save(text: str):
        Path("notes").write_text(text)
        os.environ["SAVED"] = text

    def tidy(home: bool):
        path = os.path.expanduser("~/notes") if home else "notes"
        if os.path.exists(path):
            os.remove(path)

    def reset(really: bool):
        if SETTINGS.exists():
            SETTINGS.unlink()

    class Remote:
        def __init__(self, port: int):
            self.port, self.clock, self.source = port, time.monotonic, sys.stdin
        @property
        def answer(self):
            return input()
        @property
        def endless(self):
            while True:
                pass

    def under_pytest(n: int):
        return "_pytest" in os.sys.modules

    def dies_under_pytest(n: int):
        return "_pytest" in os.sys.modules and os._exit(1)
"""
VARYING = [
    ("int", "the clock"),
    ("bool", "the clock"),
    ("bool", "the clock"),
    ("bool", "random numbers"),
    ("str", "a memory address"),
    ("str", "where the test runs"),
    ("str", "the hash seed or the process"),
    ("int", "the hash seed or the process"),
    ("bool", "the machine or the version of Python"),
    ("int", "the clock"),
    ("bool", "the clock"),
    ("bool", "the machine or the version of Python"),
    ("bool", "the hash seed or the process"),
    ("str", "the hash seed or the process"),
    ("int", "the hash seed or the process"),
    *[
        (kind, "the machine or the version of Python")
        for kind in ("str", "str", "bool", "str", "bool")
    ],
    ("str", "where the test runs"),
]
CALLS = [
    *(("varying", which) for which in range(len(VARYING))),
    *(("fixed", which) for which in range(4)),
    ("ratio", 0),
    ("Queue.__init__", 3),
    ("ticket", 4),
    ("unique", ["b", "a"]),
    ("roll", 1000),
    ("enrol", "a"),
    ("enrol", "b"),
    ("before", 2050),
    ("save", "x"),
    ("tidy", False),
    ("tidy", True),
    ("reset", True),
    ("Remote.__init__", 80),
    ("under_pytest", 0),
    ("dies_under_pytest", 0),
]


@pytest.fixture(scope="module")
def desk(desk_of):
    return desk_of(SOURCE)


@pytest.fixture(scope="module")
def written(desk):
    return desk.write([desk.test(call) for call in CALLS])


def expected(written, *call):
    return written.expected[CALLS.index(call)]


@pytest.mark.parametrize("which", range(len(VARYING)))
def test_only_the_class_of_a_varying_value_is_asserted(written, which):
    kind, reason = VARYING[which]
    assert (
        written.expected[which] == f"result = varying({which}); assert isinstance(result, {kind})"
    )
    assert f"# Values that depend on {reason} are" in written.files["test_subject.py"]
    assert any("varying" in note and reason in note for note in written.notes)


def test_the_steady_parts_of_a_value_are_kept(written):
    assert expected(written, "ticket", 4).endswith(
        'len(result["id"]) == 32; assert result["seat"] == 4'
    )
    assert expected(written, "unique", ["b", "a"]).endswith('sorted(result) == ["a", "b"]')


def test_what_the_sandbox_sets_is_asserted_exactly(written):
    assert expected(written, "fixed", 0) == "assert fixed(0) == 0"
    assert expected(written, "fixed", 1) == "assert fixed(1) is None"


def test_what_differs_between_pythons_is_asserted_as_far_as_it_holds(written):
    assert "pytest.approx(" in expected(written, "fixed", 2)
    assert expected(written, "fixed", 3).endswith('result[:9] == "unknown: "')
    assert expected(written, "ratio", 0).endswith('result[:8] == "failed: "')


def test_no_assertion_holds_whatever_the_code_does(written):
    assert not re.search(r"isinstance\((len|str|list)\(", written.files["test_subject.py"])


def test_seeded_draws_and_restored_state_are_asserted_exactly(written):
    assert expected(written, "roll", 1000) == "assert roll(1000) == 864"
    assert expected(written, "enrol", "b") == 'assert enrol("b") == 1'


def test_files_that_a_test_leaves_are_asserted(written):
    assert expected(written, "save", "x").endswith('(tmp_path / "notes").read_bytes() == b"x"')


def test_an_unruly_property_costs_only_its_own_assertion(written):
    assert (
        expected(written, "Remote.__init__", 80) == "remote = Remote(80); assert remote.port == 80"
    )


def test_a_test_that_fails_its_final_run_is_weakened_or_left_out(written):
    assert expected(written, "under_pytest", 0).endswith("isinstance(result, bool)")
    assert written.faults[CALLS.index(("dies_under_pytest", 0))].status is Status.CRASH


def test_tests_that_cannot_be_made_safe_are_left_out_with_a_reason(written):
    reasons = {CALLS[index][0]: reason for index, reason in written.dropped.items()}
    assert reasons.keys() == {"before", "Queue.__init__", "dies_under_pytest"}
    assert reasons["before"] == "how it ends depends on the clock"
    assert written.dropped.keys() | written.names.keys() == set(range(len(CALLS)))


def test_a_copy_passes_backwards_elsewhere_and_harms_no_file(
    desk, written, tmp_path, run_pytest, ruff_complaints
):
    text = written.files["test_subject.py"]
    (tmp_path / "test_subject.py").write_text(text)
    for name in ("notes", "settings"):
        (tmp_path / name).write_text("mine")
    backwards = [f"test_subject.py::{name}" for name in reversed(written.names.values())]
    settings = {"HOME": str(tmp_path), "TZ": "JST-9", "PYTHONHASHSEED": "5", "CI": "true"}
    run = run_pytest(
        tmp_path, "-W", "error", *backwards, PYTHONPATH=str(desk.path.parent), **settings
    )
    assert f"{len(backwards)} passed" in run.stdout
    assert [(tmp_path / name).read_text() for name in ("notes", "settings")] == ["mine", "mine"]
    assert ruff_complaints(text) == ""


def test_without_time_for_pytest_its_stand_in_checks_the_same_file(desk, written):
    calls = [("fixed", 0), ("ticket", 4), ("save", "x")]
    late = desk.write(list(map(desk.test, calls)), deadline=0)
    assert list(late.expected.values()) == [expected(written, *call) for call in calls]
    assert late.meter == written.meter
    assert any("stand-in" in note for note in late.notes)


def test_a_hurried_file_that_fails_under_the_stand_in_goes_to_pytest(desk_of):
    desk = desk_of("import pytest\n\ndef major():\n    return pytest.version_tuple[0] > 0\n")
    late = desk.write([desk.test(("major",))], deadline=0)
    assert len(late.names) == 1 and not any("stand-in" in note for note in late.notes)


def test_a_hurried_file_asserts_nothing_that_one_day_of_a_month_breaks(desk_of):
    desk = desk_of("""
        import datetime
        def due(day: int):
            return vars(datetime)["date"].today().day == day
    """)
    late = desk.write([desk.test(("due", day)) for day in range(1, 32)], deadline=0)
    assert len(late.names) == 31
    assert [each for each in late.expected.values() if "isinstance" not in each] == []


def test_the_length_of_a_long_text_is_asserted_only_if_no_part_of_it_varies(desk_of):
    desk = desk_of("""
        import os
        def banner(where: bool):
            return "=" * 2000 + (os.getcwd() if where else "") + "=" * 2000
    """)
    written = desk.write([desk.test(("banner", False)), desk.test(("banner", True))])
    assert "len(result) == 4000" in written.expected[0]
    assert "len(" not in written.expected[1] and "[:60]" in written.expected[1]
