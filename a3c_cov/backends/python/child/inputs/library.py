"""How to build the standard library's classes, and NumPy's arrays."""

from __future__ import annotations

import ast
import re
from typing import Callable

from .. import formats
from ..outline import all_nodes
from .table import SpecTable, Weighted

HELPERS = {
    "file_with": '''\
def file_with(name, content):
    """Write a file into the working folder, and return its name."""
    with open(name, "wb") as file:
        file.write(content.encode())
    return name
''',
    "folder_with": '''\
def folder_with(name, files):
    """Make a folder of files in the working folder, and return its name."""
    ${os:}.makedirs(name, exist_ok=True)
    for inner, content in files.items():
        path = ${pathlib:Path}(name, inner)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode())
    return name
''',
    "Stub": '''\
class Stub:
    """A function that gives each answer in turn, or raises it, and notes its calls."""

    def __init__(self, *answers):
        self.__name__ = "stub"
        self._answers = answers
        self.calls = []

    def __call__(self, *args, **kwargs):
        answer = self._answers[min(len(self.calls), len(self._answers) - 1)]
        self.calls.append((*args, kwargs) if kwargs else args)
        if isinstance(answer, BaseException):
            raise answer
        return answer
''',
    "asynchronous": '''\
def asynchronous(function):
    """Return `function` as a coroutine function."""

    async def call(*args, **kwargs):
        return function(*args, **kwargs)

    return call
''',
    "ready": '''\
async def ready(value):
    """Return `value` when awaited."""
    return value
''',
    "streamed": '''\
async def streamed(items):
    """Yield the items asynchronously."""
    for item in items:
        yield item
''',
    "Pair": '''\
class Pair(${typing:NamedTuple}):
    """Some named tuple."""

    first: object
    second: object
''',
    "Box": '''\
@${dataclasses:dataclass}
class Box:
    """Some dataclass."""

    content: object
''',
    "Switch": '''\
class Switch(${enum:Enum}):
    """Some enum."""

    OFF = 0
    ON = 1
''',
    "having": '''\
def having(instance, **attributes):
    """Set attributes of an object, and return it."""
    for name, value in attributes.items():
        setattr(instance, name, value)
    return instance
''',
}

_CLOCKS = ("now", "today", "utcnow")
_SUFFIX = re.compile(r"\*?\.[a-z][a-z0-9]{0,4}")
_DATE, _TIME = ("year", "month", "day"), ("hour", "minute", "second")


class Library:
    """Makes specs for one target, whose syntax tree is `tree`."""

    def __init__(self, table: SpecTable, tree: ast.Module) -> None:
        self._table = table
        words = [getattr(node, "attr", getattr(node, "value", "")) for node in all_nodes(tree)]
        words = [word for word in words if type(word) is str]
        #: It reads the clock, so dates near the frozen one matter.
        self._clocked = any(word in _CLOCKS for word in words)
        suffixes = (word.lstrip("*") for word in words if _SUFFIX.fullmatch(word))
        self._suffixes = list(dict.fromkeys([".txt", *suffixes]))[:8]
        #: Gives the specs of the documents that the target parses.
        self.find_documents: Callable[[], list[Weighted]] = list
        self._documents: list[Weighted] | None = None
        #: Gives the spec of the target's own time zones, if it has any.
        self.zones: Callable[[], int | None] = lambda: None
        self._recipes: dict[str, Callable[[], int]] = {
            name: recipe
            for names, recipe in self._all().items()
            for name in names.split()
        }  # fmt: skip

    def spec(self, kind: type) -> int | None:
        """Return the spec of a class, if it is one that is known here."""
        package = kind.__module__.partition(".")[0].lstrip("_")
        recipe = self._recipes.get(f"{kind.__module__}.{kind.__name__}")
        recipe = recipe or self._recipes.get(f"{package}.{kind.__name__}")
        return recipe() if recipe else None

    def with_attribute(self, name: str, content: Callable[[], int]) -> int | None:
        """An object of the family of classes that code recognises by an attribute."""
        if name not in ("_fields", "_asdict"):
            return None
        return self._table.record("${:Pair}($0, $1)", content(), content())

    def file(self) -> int:
        """The name of a file that exists."""
        if self._documents is None:
            self._documents = []  # a document may name a file in its turn
            self._documents = self.find_documents()
        table, documents = self._table, self._documents
        content = table.text(*formats.PROSE, *formats.JSON[:2])
        content = table.union([*documents, (content, 0.3)]) if documents else content
        name = table.constants([f"{stem}{x}" for x in self._suffixes for stem in "ab"])
        return table.record("${:file_with}($0, $1)", name, content, names=["name", "content"])

    def folder(self) -> int:
        """The name of a folder that exists."""
        table = self._table
        names = [f"a{suffix}" for suffix in self._suffixes]
        inner = table.constants([*names, "b.txt", ".hidden", "sub/a.txt", "sub/b.txt"])
        files = table.mapping(inner, table.text("", "a"), high=6)
        parts = table.constants(["one", "two"]), files
        return table.record("${:folder_with}($0, $1)", *parts, names=["name", "files"])

    def _all(self) -> dict[str, Callable[[], int]]:
        table = self._table

        def made(template: str, *samples: object) -> Callable[[], int]:
            return lambda: table.record(template, table.constants(samples))

        def text_file() -> int:
            return table.record("${io:StringIO}($0)", table.text(*formats.PROSE))

        def byte_file() -> int:
            return table.record("${io:BytesIO}($0)", table.data())

        return {
            "datetime.date": self._date,
            "datetime.datetime": self._datetime,
            "datetime.time": lambda: self._moment("time", _TIME, self._clock()),
            "datetime.timedelta": self._timedelta,
            "datetime.tzinfo datetime.timezone": self._zone,
            "decimal.Decimal": self._decimal,
            "fractions.Fraction numbers.Rational": self._fraction,
            "builtins.complex": lambda: table.record("complex($0, $1)", table.real(), table.real()),
            "builtins.bytearray": lambda: table.record("bytearray($0)", table.data()),
            "builtins.memoryview": lambda: table.record("memoryview($0)", table.data()),
            "builtins.range": lambda: table.record("range($0, $1)", *[table.integer(-99, 99)] * 2),
            "builtins.slice": self._slice,
            "numbers.Integral typing.SupportsInt typing.SupportsIndex": table.integer,
            "numbers.Number numbers.Complex numbers.Real typing.SupportsFloat typing.SupportsAbs": (
                lambda: table.either(table.integer(), table.real())
            ),
            "pathlib.Path pathlib.PosixPath os.PathLike": lambda: self._path("Path"),
            "pathlib.PurePath pathlib.PurePosixPath": lambda: self._path("PurePosixPath"),
            "uuid.UUID": lambda: table.either(
                made("${uuid:UUID}($0)", *formats.UUIDS)(),
                table.record("${uuid:UUID}(int=$0)", table.integer(0, 2**128 - 1)),
            ),
            "ipaddress.IPv4Address": lambda: table.either(
                made("${ipaddress:IPv4Address}($0)", *formats.ADDRESSES[:4])(),
                table.record("${ipaddress:IPv4Address}($0)", table.integer(0, 2**32 - 1)),
            ),
            "ipaddress.IPv6Address": made("${ipaddress:IPv6Address}($0)", "::1", "2001:db8::1"),
            "ipaddress.IPv4Network": made(
                "${ipaddress:IPv4Network}($0)", "10.0.0.0/8", "0.0.0.0/0"
            ),
            "re.Pattern": made("${re:}.compile($0)", *formats.PATTERNS),
            "re.Match": lambda: table.record('${re:}.match("(?s)(.?)(.*)", $0)', table.text()),
            "urllib.ParseResult": made("${urllib.parse:urlparse}($0)", *formats.URLS),
            "urllib.SplitResult": made("${urllib.parse:urlsplit}($0)", *formats.URLS),
            "io.StringIO io.TextIOBase io.TextIOWrapper typing.TextIO": text_file,
            "io.BytesIO io.BufferedIOBase io.BufferedReader typing.BinaryIO": byte_file,
            "io.IOBase typing.IO": lambda: table.either(text_file(), byte_file()),
            "string.Interpolation": self._interpolation,
            "string.templatelib.Template": self._template,
            "random.Random": lambda: table.record("${random:Random}($0)", table.integer(0, 999)),
            "logging.Logger": made("${logging:getLogger}($0)", "test"),
            "enum.Enum": lambda: table.choice(["${:Switch}.OFF", "${:Switch}.ON"], ["OFF", "ON"]),
            "builtins.module": lambda: table.choice(["${math:}", "${string:}"]),
            "numpy.ndarray": self._array,
            "numpy.float64 numpy.floating": lambda: table.record(
                "${numpy:}.float64($0)", table.real()
            ),
        }

    def _moment(
        self, kind: str, names: tuple[str, ...], parts: list[int], normalize: str = ""
    ) -> int:
        places = ", ".join(f"${place}" for place in range(len(parts)))
        template = f"${{datetime:{kind}}}({places})"
        return self._table.record(template, *parts, names=names, of=kind, normalize=normalize)

    def _day(self, first: int = 1970, last: int = 2100) -> list[int]:
        integer = self._table.integer
        return [integer(first, last, 2021, 2000, 2024), integer(1, 12), integer(1, 31)]

    def _clock(self) -> list[int]:
        return [self._table.integer(0, last) for last in (23, 59, 59)]

    def _date(self) -> int:
        table = self._table
        members = [(self._moment("date", _DATE, self._day(), normalize="date"), 1.0)]
        members.append((self._moment("date", _DATE, self._day(1, 9999), normalize="date"), 0.15))
        if self._clocked:
            template = formats.FROZEN + ".date() + ${datetime:timedelta}(days=$0)"
            members.append((table.record(template, table.integer(-40000, 40000)), 0.7))
        return table.union(members)

    def _datetime(self) -> int:
        table, names = self._table, (*_DATE, *_TIME, "microsecond", "tzinfo")
        timed = self._day() + self._clock()
        zoned = 0.5 if self.zones() is None else 2.0
        exact = [*timed, table.integer(0, 999_999), table.either(self._zone(), table.none)]
        members = [
            (self._moment("datetime", names[: len(parts)], parts, normalize="date"), weight)
            for parts, weight in ((timed, 1.0), (exact, zoned), (self._day(1, 9999), 0.15))
        ]
        if self._clocked:
            template = formats.FROZEN + " + ${datetime:timedelta}(minutes=$0)"
            members.append((table.record(template, table.integer(-(10**7), 10**7)), 0.7))
        return table.union(members)

    def _timedelta(self) -> int:
        table, names = self._table, ("days", "seconds", "microseconds")
        limits = (10**6, 10**10, 10**9)
        parts = [table.integer(-limit, limit) for limit in limits]
        singles = [
            table.record(f"${{datetime:timedelta}}({name}=$0)", part, names=[name])
            for name, part in zip(names, parts)
        ]
        template = "${datetime:timedelta}(days=$0, seconds=$1, microseconds=$2)"
        whole = table.record(template, *parts, names=names, of="timedelta")
        return table.union(zip([*singles, whole], (1.0, 1.0, 0.4, 0.6)))

    def _zone(self) -> int:
        table, template = self._table, "${datetime:timezone}(${datetime:timedelta}(hours=$0))"
        utc = table.choice(["${datetime:timezone}.utc"])
        own = self.zones()
        fixed = table.record(template, table.integer(-12, 14))
        return table.either(utc, fixed) if own is None else table.either(own, utc, fixed)

    def _decimal(self) -> int:
        table, template = self._table, "${decimal:Decimal}($0)"
        odd = table.constants(["0.5", "19.99", "0.001", "-0", "1E+3", "NaN", "Infinity"])
        return table.either(
            table.record(template, table.integer()),
            table.record("${decimal:Decimal}($0) / 100", table.integer()),
            table.record(template, odd),
        )

    def _fraction(self) -> int:
        table, names = self._table, ("numerator", "denominator")
        parts = table.integer(), table.integer(1)
        return table.record("${fractions:Fraction}($0, $1)", *parts, names=names, of="Fraction")

    def _slice(self) -> int:
        bound = self._table.either(self._table.integer(), self._table.none)
        step = self._table.constants([None, 1, 2, -1])
        return self._table.record(
            "slice($0, $1, $2)", bound, bound, step, names=["start", "stop", "step"], of="slice"
        )

    def _interpolation(self) -> int:
        table = self._table
        parts = (
            table.either(table.text(), table.integer(), table.real()),
            table.text("value"),
            table.constants([None, "r", "s", "a"]),
            table.text("", ">8", ".2f"),
        )
        names = ["value", "expression", "conversion", "format_spec"]
        template = "${string.templatelib:Interpolation}($0, $1, $2, $3)"
        return table.record(template, *parts, names=names, of="Interpolation")

    def _template(self) -> int:
        """What a t-string evaluates to."""
        table = self._table
        parts = table.seq(table.either(table.text(), self._interpolation()))
        return table.record("${string.templatelib:Template}(*$0)", parts)

    def _path(self, kind: str) -> int:
        table, template = self._table, f"${{pathlib:{kind}}}($0)"
        named = table.record(template, table.text(*formats.PATHS))
        if kind != "Path":
            return named
        return table.either(
            named, *(table.record(template, x) for x in (self.file(), self.folder()))
        )

    def _array(self) -> int:
        table = self._table
        numbers = table.real(), table.integer(-(2**31), 2**31)
        shapes = [table.seq(number) for number in numbers]
        row = table.seq(numbers[0], low=1)
        shapes += [table.seq(row, low=1, normalize=settle) for settle in ("rectangular", "square")]
        return table.union((table.record("${numpy:}.array($0)", shape), 1.0) for shape in shapes)
