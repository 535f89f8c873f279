"""What is kept about a file's tests, so that a later run can keep them and notice a change."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from a3c_cov.core.language import Case, Subject, Written
from a3c_cov.core.program import Goal, Module
from a3c_cov.core.trace import FAULT, Trace
from a3c_cov.core.values import Test
from a3c_cov.report.result import Change
from a3c_cov.search.stored import fits, from_json, to_json


@dataclass
class RecordedTest:
    """A written test, in terms that outlast edits elsewhere in its source file."""

    name: str
    #: The test as source, and what it asserts.
    call: str
    expected: str
    #: The function of each call, and the JSON of their arguments.
    functions: list[str]
    arguments: str
    #: As in `Case`, with the outcome in words.
    shows: str | None = None
    boundary: bool = False


@dataclass
class Record:
    """What was written for one source file."""

    #: Relative to the output folder.
    source: str = ""
    language: str = ""
    #: The test file first.
    files: list[str] = field(default_factory=list)
    reproducers: list[str] = field(default_factory=list)
    stubs: list[str] = field(default_factory=list)
    support: dict[str, str] = field(default_factory=dict)
    tests: list[RecordedTest] = field(default_factory=list)

    @classmethod
    def of(cls, subject: Subject, cases: Sequence[Case], written: Written) -> "Record":
        """Record what `subject.write` made of `cases`."""
        module = subject.module
        tests = [
            RecordedTest(
                name,
                subject.show((case := cases[index]).test),
                written.expected.get(index, ""),
                [module.functions[function].name for function, _ in case.test],
                json.dumps(to_json(tuple(arguments for _, arguments in case.test))),
                None if case.shows is None else _in_words(module, case.shows),
                case.boundary,
            )
            for index, name in sorted(written.names.items())
        ]
        files, stubs = list(written.files), list(written.stubs)
        return cls("", module.language, files, [], stubs, written.support, tests)

    def written(self) -> Written:
        """Return as much of the `Written` as a language's shared files are made from."""
        files = dict.fromkeys(self.files, "")
        return Written(files, stubs=tuple(self.stubs), support=self.support)


def revived(subject: Subject, recorded: Sequence[RecordedTest]) -> list[tuple[RecordedTest, Test]]:
    """Return the recorded tests that still mean the same calls, beside those calls."""
    module = subject.module
    named: dict[str, list[int]] = defaultdict(list)
    for index, function in enumerate(module.functions):
        if function.signature is not None:
            named[function.name].append(index)

    def revive(old: RecordedTest) -> Test | None:
        try:
            calls = list(zip(old.functions, from_json(json.loads(old.arguments)), strict=True))
        except (ValueError, TypeError, KeyError):
            return None
        test: Test = ()
        for name, arguments in calls:
            # A property's getter and setter have one name.
            fitting = [f for f in named[name] if fits(module.test_type, ((f, arguments),))]
            if not fitting:
                return None
            test += ((fitting[0], arguments),)
        return test if test and subject.show(test) == old.call else None

    return [(old, test) for old in recorded if (test := revive(old))]


def kept_case(module: Module, old: RecordedTest, test: Test, trace: Trace) -> Case | None:
    """Return an earlier test as a case to write again, unless it now ends early or in a fault."""
    if trace.status.tier == FAULT or trace.calls < len(test):
        return None
    shown = (goal for goal in sorted(trace.covered) if _in_words(module, goal) == old.shows)
    shows = next(shown, None)
    return Case(test, trace, shows, old.boundary and shows is not None, old.name)


def changes(
    recorded: Sequence[RecordedTest], cases: Sequence[Case], written: Written, lost: dict[str, str]
) -> list[Change]:
    """List the earlier tests whose result differs now. `lost` says why some are not in `cases`."""
    now = dict(lost)
    for index, case in enumerate(cases):
        if case.name is not None and index in written.names:
            now[case.name] = written.expected.get(index, "")
        elif case.name is not None:
            now[case.name] = f"cannot be written: {written.dropped.get(index, 'it does not pass')}"
    gone = "its function, or the type of an argument, is no longer the same"
    results = ((old, now.get(old.name, gone)) for old in recorded)
    return [Change(old.name, old.expected, new) for old, new in results if new != old.expected]


def only_earlier(cases: Sequence[Case], written: Written, record: Record) -> Written:
    """Describe the test file as an earlier run left it, where `written` is not to replace it."""
    expected = {old.name: old.expected for old in record.tests}
    names = {index: name for index, case in enumerate(cases) if (name := case.name)}
    held = "not written while earlier tests have changed; see --update"
    return replace(
        record.written(),
        names=names,
        expected={index: expected[name] for index, name in names.items()},
        dropped={index: held for index in range(len(cases)) if index not in names},
        faults=written.faults,
    )


def _in_words(module: Module, goal: Goal) -> str:
    return f"{module.sites[goal >> 1].text} is {bool(goal & 1)}"
