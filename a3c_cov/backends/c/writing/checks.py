"""Turn the facts of a C test into uses of the macros of `a3c_test.h`."""

import errno
import functools
import os
import re
import struct
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from a3c_cov.backends.c.build.reproducible import BUILD_TIMES, FILE_PREFIX, project_root
from a3c_cov.backends.c.front.ctype import CType, Kind
from a3c_cov.backends.c.target import Target
from a3c_cov.backends.c.writing import literals, registers
from a3c_cov.backends.c.writing.facts import CFact, FactForm, Moment
from a3c_cov.backends.c.writing.script import Due, Script
from a3c_cov.emit.assertions import Assertable, select

#: The most items or bytes that one check lists.
MAX_ITEMS, MAX_BYTES = 32, 512
#: A longer record of stubs' calls is checked by its start and its CRC.
MAX_CALLS_BYTES, FIRST_CALLS_BYTES = 400, 48
#: The most that `CHECK_MEMBERS` takes.
MAX_MEMBERS = 8
#: The most members of a bulky object that are checked.
MAX_OF_BULKY = 4

_MEMBER = re.compile(r"(\w+)(\.|->)[\w.\[\]]+")
_OF_WORDS = ("CHECK_INT", "CHECK_UINT", "CHECK_NULL", "CHECK_POINTER")
_POINTERS = (FactForm.NULL, FactForm.NOT_NULL, FactForm.INSIDE)


@functools.lru_cache(4096)
def _unnumbered(expression: str) -> str:
    return re.sub(r"^(\w+?)\d*\b", r"\1", expression)


@dataclass(frozen=True)
class Check:
    """One use of a macro of `a3c_test.h`."""

    macro: str
    actual: str
    expected: str
    #: The call that it follows.
    step: int = 0
    #: It is about a result or a change, and not about something that stayed as it was.
    changed: bool = True
    #: The checks that it stands for, if it is made of several.
    parts: tuple["Check", ...] = ()

    def statement(self) -> str:
        """Return it as C."""
        return f"{self.macro}({', '.join(filter(None, [self.actual, self.expected]))});"

    @property
    def owner(self) -> str:
        """The struct that it checks a number or a pointer of, if any."""
        found = _MEMBER.fullmatch(self.actual)
        return found[1] if found and self.macro in _OF_WORDS else ""

    @property
    def topic(self) -> str:
        """What it is about, alike in every test of a function."""
        return _unnumbered(self.actual) or self.macro.replace("MANY_", "")


@dataclass
class Checks:
    """All that a test could assert."""

    candidates: list[Check] = field(default_factory=list)
    #: Expressions whose values differ from run to run or from build to build.
    varying: list[str] = field(default_factory=list)
    #: The steps in which an allocation did fail, and the releases that went well.
    failed_allocations: set[int] = field(default_factory=set)
    releases: set[int] = field(default_factory=set)

    def topics(self) -> set[str]:
        """Return what the test changed."""
        return {check.topic for check in self.candidates if check.changed}

    def chosen(self, changers: Counter[str]) -> list[Check]:
        """Return the checks to write, given how many tests of the function change each topic."""
        assertable = [Assertable(x.topic, x.changed, x.step, not x.actual) for x in self.candidates]
        return [self.candidates[index] for index in select(assertable, changers)]

    def give_up(self, checks: Sequence[Check]) -> bool:
        """Stop asserting what another build does not bear out. Tell whether any was asserted."""
        parts = (part for check in checks for part in check.parts or [check])
        found = [check for check in dict.fromkeys(parts) if check in self.candidates]
        self.candidates = [check for check in self.candidates if check not in found]
        self.varying += [x.actual or x.macro.removeprefix("CHECK_").lower() for x in found]
        return bool(found)


def without_bulk(checks: Sequence[Check], script: Script, counts: Counter[str]) -> list[Check]:
    """Of each bulky object, keep the few members whose last values the file checks least often."""
    kept: list[Check] = []
    for name in script.bulky:
        last = [x for x in checks if x.owner == name and x.step == len(script.steps) - 1]
        kept += sorted(last, key=lambda each: counts[each.statement()])[:MAX_OF_BULKY]
    return [x for x in checks if x in kept or x.actual.partition(".")[0] not in script.bulky]


def grouped(checks: Sequence[Check]) -> Iterator[Check]:
    """Join the checks on the numbers and pointers of each struct."""
    groups: dict[tuple[object, int], list[Check]] = {}
    required = 0  # nothing may move ahead of the check that lets it be read
    for at, check in enumerate(checks):
        required += check.macro == "REQUIRE_NOT_NULL"
        groups.setdefault((check.owner or at, required), []).append(check)
    for pending in groups.values():
        name = pending[0].owner
        while name and pending[1:]:
            parts, pending = tuple(pending[:MAX_MEMBERS]), pending[MAX_MEMBERS:]
            pairs = (f"{x.actual.removeprefix(name)}, {x.expected or 'NULL'}" for x in parts)
            yield Check("CHECK_MEMBERS", name, ", ".join(pairs), parts[0].step, parts=parts)
        yield from pending


def checks_of(target: Target, script: Script, facts: Sequence[CFact]) -> Checks:
    """Return the checks that hold for a test's facts."""
    checks, printer = Checks(), _CheckPrinter(target)
    outputs = {each.name for each in script.steps[-1].variables if each.due is Due.NOW}
    by_step: defaultdict[int, list[CFact]] = defaultdict(list)
    for fact in facts:
        if fact.form != FactForm.WRITES:
            by_step[fact.step].append(fact)
    known: dict[tuple[str, str], str] = {}
    asserted: set[tuple[str, str]] = set()
    for step, own in by_step.items():
        before = {_key(fact): fact for fact in own if fact.moment == Moment.BEFORE}
        known = {key: fact.value for key, fact in before.items()} | known
        after = [fact for fact in own if fact.moment != Moment.BEFORE]
        seen: list[tuple[CFact, list[Check]]] = []
        for fact in sorted(after, key=lambda each: each.moment != Moment.RESULT):
            key = _key(fact)
            earlier = before[key].value if key in before else known.get(key)
            changed = fact.moment != Moment.AFTER or {earlier, known.get(key)} != {fact.value}
            if not _is_stable(fact, script) or printer.depends_on_build(fact):
                if changed and not fact.choice and fact.form != FactForm.RELEASED:
                    checks.varying.append(fact.path)
            elif fact.form == FactForm.FAILED_ALLOCATION:
                checks.failed_allocations.add(step)
            elif fact.form == FactForm.RELEASED:
                checks.releases.add(int(fact.value))
            elif changed or (key not in asserted and fact.form != FactForm.NOT_NULL):
                if fact.moment == Moment.EFFECT:
                    given = script.files[fact.path].hex() if fact.path in script.files else None
                    changed = (
                        fact.value != given if fact.form == FactForm.FILE else bool(fact.value)
                    )
                changed = changed or (fact.form == FactForm.NUMBER and fact.path in outputs)
                spelled = printer.spell(fact, known.get(key))
                seen.append((fact, [Check(*each, step, changed) for each in spelled]))
        for fact, spelled_checks in _without_repetition(seen):
            checks.candidates += spelled_checks
            known[_key(fact)] = fact.value
            asserted.add(_key(fact))
    if writes := [
        (fact, _is_stable(fact, script)) for fact in facts if fact.form == FactForm.WRITES
    ]:
        if found := registers.writes_check(target, writes):
            count = writes[0][0]
            checks.candidates.append(Check(found[0], "", found[1], count.step, count.value != "0"))
        else:
            checks.varying.append("writes")
    return checks


def _is_stable(fact: CFact, script: Script) -> bool:
    """Tell whether a fact holds whatever unset memory holds and wherever objects lie."""
    is_silence = fact.moment == Moment.EFFECT and not fact.value
    if not script.memory_varies or is_silence or fact.form == FactForm.RELEASED:
        return not fact.is_flaky
    is_plain = fact.path.isidentifier() and fact.form in (FactForm.NUMBER, *_POINTERS)
    return not fact.is_flaky and fact.moment == Moment.RESULT and is_plain


def _key(fact: CFact) -> tuple[str, str]:
    return fact.path, fact.form if fact.form not in _POINTERS or not fact.value else FactForm.INSIDE


def _without_repetition(
    seen: list[tuple[CFact, list[Check]]],
) -> Iterator[tuple[CFact, list[Check]]]:
    """Keep the member of each union that reads best, and drop what a string's check implies."""
    strings = {
        fact.path for fact, checks in seen if fact.form == FactForm.STRING and checks[0].changed
    }
    members: defaultdict[str, list[Check]] = defaultdict(list)
    for fact, checks in seen:
        members[fact.choice] += checks
    best: dict[str, tuple[bool, bool, int, str]] = {}
    for choice, checks in members.items():
        changes = [check.expected for check in checks if check.changed]
        is_blank = not re.search(r"[^0.,\"f ]", "".join(changes))
        points = any(check.macro == "CHECK_POINTER" and check.changed for check in checks)
        rank = not changes, is_blank, 0 if points else sum(map(len, changes)), choice
        union = choice.rpartition(":")[0]
        best[union] = min(rank, best.get(union, rank))
    chosen = {rank[-1] for rank in best.values()}
    for fact, checks in seen:
        if fact.choice in chosen and not (fact.form == FactForm.NOT_NULL and fact.path in strings):
            yield fact, checks


@functools.lru_cache(1)
def _marks_of_build(source: Path, working_folder: str) -> list[str]:
    """Return, in hexadecimal, the texts that differ from build to build."""
    file = f"{FILE_PREFIX}{source.relative_to(project_root(source))}"
    return [os.fsencode(mark).hex() for mark in (file, f"{source.parent}/", *BUILD_TIMES.values())]


class _CheckPrinter:
    def __init__(self, target: Target) -> None:
        self._macros: Mapping[str, str] = target.unit.tokens.macros
        self._marks = _marks_of_build(target.recipe.source.path, os.getcwd())

    def depends_on_build(self, fact: CFact) -> bool:
        """`__FILE__`, `__DATE__` and `__TIME__` say nothing about what the code does.

        Nor does a `size_t` that the project's real machine could not hold.
        """
        if fact.form == FactForm.NUMBER and fact.type.is_pointer_sized:
            low, high = fact.type.limits()
            return not low <= _decoded(bytes.fromhex(fact.value), fact.type) <= high
        return any(mark in fact.value for mark in self._marks)

    def spell(self, fact: CFact, earlier: str | None) -> list[tuple[str, str, str]]:
        """Return a fact as macros, each with its actual and expected value."""
        path, value = fact.path, fact.value
        match fact.form:
            case FactForm.NUMBER:
                return list(self._number(path, bytes.fromhex(value), fact.type))
            case FactForm.NUMBERS:
                return self._array(
                    path, bytes.fromhex(value), bytes.fromhex(earlier or ""), fact.type
                )
            case FactForm.LONG_DOUBLE if "n" in value:
                return [("CHECK_FLOAT", path, self._literal(float(value), fact.type))]
            case FactForm.LONG_DOUBLE:
                return [("CHECK_FLOAT", path, value + ("L" if set(value) & set(".e") else ".0L"))]
            case FactForm.NULL | FactForm.NOT_NULL:
                return [
                    ("CHECK_NULL" if fact.form == FactForm.NULL else "REQUIRE_NOT_NULL", path, "")
                ]
            case FactForm.INSIDE:
                return [("CHECK_POINTER", path, _inside(*value.split()))]
            case FactForm.POSITION:
                return [("CHECK_INT", f"ftell({path})", value)]
        text = literals.string(bytes.fromhex(value))
        if fact.form == FactForm.FILE:
            return [("CHECK_FILE", literals.string(os.fsencode(path)), text)]
        if fact.form == FactForm.CALLS and len(log := bytes.fromhex(value)) > MAX_CALLS_BYTES:
            start = log[:FIRST_CALLS_BYTES].rpartition(b"; ")[0] or log[:FIRST_CALLS_BYTES]
            expected = f"{literals.string(start)}, {len(log)}, {zlib.crc32(log):#x}"
            return [("CHECK_MANY_CALLS", "", expected)]
        if fact.moment == Moment.EFFECT:
            return [(f"CHECK_{path.upper()}", "", text)]
        return [("CHECK_STRING" if fact.form == FactForm.STRING else "CHECK_STREAM", path, text)]

    def _literal(self, value: int | float, kind: CType) -> str:
        return "NAN" if value != value else literals.number(value, kind, self._macros)

    def _number(self, path: str, data: bytes, kind: CType) -> Iterator[tuple[str, str, str]]:
        half = len(data) // 2
        if kind.kind is Kind.COMPLEX:
            yield from self._number(f"__real__ {path}", data[:half], kind.target)
            yield from self._number(f"__imag__ {path}", data[half:], kind.target)
        elif len(data) > 8:
            high, low = divmod(int(_decoded(data, kind)) % (1 << 128), 1 << 64)
            yield "CHECK_UINT", f"{path} >> 64", f"{high:#x}"
            yield "CHECK_UINT", f"{path} >> 0", f"{low:#x}"
        else:
            value = _decoded(data, kind)
            name = errno.errorcode.get(int(value), "") if path == "errno" else ""
            yield _macro(kind), path, name if name in self._macros else self._literal(value, kind)

    def _array(self, path: str, data: bytes, old: bytes, kind: CType) -> list[tuple[str, str, str]]:
        size = max(kind.bits // 8, 1)
        items = [data[at : at + size] for at in range(0, len(data), size)]
        blank = old[:1] if kind.is_byte and len(old) > 1 and len(set(old)) == 1 else b"\0"
        old = old.ljust(len(data), b"\0")
        touched = [at for at, item in enumerate(items) if item != old[at * size : (at + 1) * size]]
        end = max([0, *(at + 1 for at in touched), -(-len(data.rstrip(blank)) // size)])
        text = data.partition(b"\0")[0]
        if kind.is_byte and (kind.words == "char" or (text and literals.is_readable(data[:end]))):
            if len(text) < len(data) and end <= len(text) + 1 <= MAX_BYTES:
                return [("CHECK_STRING", path, literals.string(text))]
            if data and end <= MAX_BYTES:
                return [("CHECK_BYTES", path, literals.string(data[: end + 1]))]
        if items and end <= MAX_ITEMS and size <= 8 and kind.kind is not Kind.COMPLEX:
            shown = items if len(items) <= 4 else items[: end + 1]
            values = (_decoded(item, kind) for item in shown)
            hexadecimal = kind.is_byte and not kind.signed
            listed = (
                f"{each:#04x}" if hexadecimal else self._literal(each, kind) for each in values
            )
            return [(_macro(kind) + "S", path, ", ".join(listed))]
        places = touched if len(touched) <= 8 else [*touched[:6], *touched[-2:]]
        return [each for at in places for each in self._number(f"{path}[{at}]", items[at], kind)]


def _macro(kind: CType) -> str:
    if kind.kind is Kind.FLOAT:
        return "CHECK_FLOAT"
    return "CHECK_UINT" if kind.kind is Kind.INT and not kind.signed else "CHECK_INT"


def _decoded(data: bytes, kind: CType) -> int | float:
    if kind.kind is Kind.FLOAT:
        return float(struct.unpack("f" if len(data) == 4 else "d", data)[0])
    return int.from_bytes(data, "little", signed=kind.limits()[0] < 0)


def _inside(name: str, offset: str, stride: str) -> str:
    if offset == "0":
        return name
    items, rest = divmod(int(offset), int(stride)) if int(stride) else (0, 1)
    return f"(const char *){name} + {offset}" if rest else f"{name} + {items}"
