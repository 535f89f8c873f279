"""Batches, the ways in which a run ends, and state between runs."""

import pytest

from a3c_cov.model.trace import Batch, Status


def test_deliberate_errors_are_told_from_accidents_and_from_our_own_guesses(load_source):
    loaded = load_source('''
        def checks(n: int):
            if n < 0:
                raise ValueError("negative")
            return 1 // n
        def documented(s: str):
            """Raises ValueError if it is not a number."""
            return int(s)
        def untyped(x):
            return x + 1 + ""
    ''')
    runs = [loaded.trace(*call) for call in [("checks", -1), ("documented", "x"), ("checks", 0)]]
    assert [run.status for run in runs] == [
        Status.EXPECTED_EXCEPTION,
        Status.EXPECTED_EXCEPTION,
        Status.UNEXPECTED_EXCEPTION,
    ]
    assert runs[0].detail == "ValueError: negative"
    assert runs[2].cause == "ZeroDivisionError@5"
    guess = loaded.trace("untyped", 1)
    assert (guess.status, guess.cause) == (Status.UNEXPECTED_EXCEPTION, "")


UNRULY = {
    "while True: pass": (Status.HANG, "still running"),
    "re.match('(a+)+$', 'a' * 60 + 'b')": (Status.HANG, ""),
    "time.sleep(60)": (Status.RETURNED, ""),
    "vars(time)['sleep'](60)": (Status.HANG, "sleeps"),
    "threading.Event().wait()": (Status.HANG, "waits"),
    "sys.exit(3)": (Status.EXPECTED_EXCEPTION, "exits with 3"),
    "os._exit(0)": (Status.EXIT, "os._exit"),
    "os.abort()": (Status.CRASH, "aborts"),
    "ctypes.string_at(0)": (Status.CRASH, "signal 11"),
    "bytearray(10**12)": (Status.CRASH, "memory"),
    "input()": (Status.BLOCKED, "standard input"),
    "print('x' * 2_000_000)": (Status.BLOCKED, "floods"),
    "os.remove(PRECIOUS)": (Status.BLOCKED, "outside its own folder"),
    "with contextlib.suppress(BaseException): open(PRECIOUS, 'w')": (Status.BLOCKED, "precious"),
    "open(FIXED_AT_IMPORT, 'x').close()": (Status.RETURNED, ""),
    "subprocess.run(['true'])": (Status.BLOCKED, "start a process"),
    "socket.socket()": (Status.BLOCKED, "network"),
    "open('own.txt', 'x').close()": (Status.RETURNED, ""),
}


def test_a_timed_wait_counts_as_sleep_unless_something_can_end_it(load_source):
    loaded = load_source("""
        import multiprocessing, queue, threading
        def polls(kind: int):
            events = (queue.Queue, multiprocessing.Queue)[kind]()
            while True:
                try:
                    return events.get(timeout=0.2)
                except queue.Empty:
                    pass
        def ready(n: int):
            items = queue.Queue(1)
            items.put(n, True, 60)
            assert items.get(timeout=60) == n and not threading.Event().wait(0.3)
        def signalled(n: int):
            done = threading.Event()
            timer = threading.Timer(0.02, done.set)
            timer.start()
            assert done.wait(60)
            timer.join()
    """)
    assert [loaded.trace("polls", kind).detail for kind in (0, 1)] == ["sleeps for over 0.5 s"] * 2
    assert [loaded.trace(name, 1).status for name in ("ready", "signalled")] == [
        Status.RETURNED
    ] * 2


def test_unruly_calls_are_named_and_leave_the_rest_working(load_source, tmp_path):
    precious = tmp_path / "precious.txt"
    precious.write_text("keep")
    lines = [
        "import contextlib, ctypes, os, re, socket, subprocess, sys, threading, time",
        f"PRECIOUS, FIXED_AT_IMPORT = {str(precious)!r}, os.path.abspath('data')",
        *(f"def f{number}():\n    {body}" for number, body in enumerate(UNRULY)),
    ]
    loaded = load_source("\n".join(lines))
    tests = [(loaded.call(name),) for name in loaded.names]
    runs = loaded.runner.trace([*tests, tests[-1]])
    for run, (body, (status, words)) in zip(runs, UNRULY.items(), strict=False):
        assert run.status is status and words in run.detail, (body, run)
        has_fake = body.startswith(("input", "subprocess", "socket"))
        is_meant = body.startswith(("vars", "threading", "sys.exit", "bytearray"))
        assert bool(run.cause) == (status is not Status.RETURNED and not has_fake + is_meant), body
    assert runs[-1].status is Status.RETURNED
    assert precious.read_text() == "keep"


@pytest.mark.parametrize(
    ("loop", "argument", "status", "finding"),
    [
        ("for _ in range(n): pass", 50_000, Status.RETURNED, False),
        ("for _ in range(n): pass", 10**15, Status.HANG, False),
        ("while n > 0: pass", 10**15, Status.HANG, True),
        ("while n != 0: n -= 2", 3, Status.HANG, True),
    ],
)
def test_long_work_on_a_large_number_is_no_finding(load_source, loop, argument, status, finding):
    run = load_source(f"def f(n: int):\n    {loop}").trace("f", argument)
    assert (run.status, bool(run.cause)) == (status, finding)


def test_every_test_starts_from_the_same_state_in_every_child(load_source):
    loaded = load_source("""
        import functools, os, random
        count, seen = 0, []
        class Shared:
            made = 0
        @functools.cache
        def slow(n: int):
            return n > 0
        def f(memo=[]):
            global count
            count += 1
            Shared.made += 1
            seen.append(1)
            memo.append(1)
            os.environ["MARK"] = os.environ.get("MARK", "") + "x"
            sizes = count + Shared.made + len(seen) + len(memo) + len(os.environ["MARK"])
            return slow(1), sizes == 0, random.random() > 2, hash("text") == 0
    """)
    once, other = (loaded.call("f"),), loaded.subject.start()
    first, twice, again = loaded.runner.trace([once, once * 2, once])
    assert first == again == other.trace([once])[0]
    other.close()
    assert (5, 5, 0) in first.comparisons.values() and twice.calls == 2
    assert loaded.function("f").stateful


def test_a_run_shows_the_patterns_formats_and_results_that_it_meets(load_source):
    loaded = load_source(r"""
        import datetime, re
        def f(n: int):
            re.match("x" + r"\d+", "")
            datetime.datetime.strptime("01/2020", "%m/%Y")
            return "a result"
    """)
    result = loaded.runner.run_batch(Batch((loaded.call("f", 0),), (0, 1, 0), [0]))
    values = {hint.value for hint in result.traces[0].hints}
    assert {(r"x\d+", 32), "03/2021", "a result"} <= values


def test_an_argument_that_cannot_be_built_safely_is_no_finding(load_source):
    loaded = load_source("import socket\ndef f(s: socket.socket): pass")
    (run,) = loaded.runner.trace([((0, ((0, ((0, 0),) * 4),)),)])
    assert (run.status, run.cause) == (Status.BLOCKED, "")


def test_a_function_that_always_works_hard_is_given_more_room(load_source):
    loaded = load_source("""
        def f(n: int):
            for _ in range(30_000): pass
            if n == 77: return 1
    """)
    assert loaded.missed(30) == []
