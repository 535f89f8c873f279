"""From a C type, and what the code does with it, to the shape of an input."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from a3c_cov.languages.c.front.ctype import BYTE, CHAR, INT, Body, CType, Kind, Member
from a3c_cov.languages.c.inputs import arrays, shapes, stubs
from a3c_cov.languages.c.inputs.buffers import Home, Into, Items, Placing, Space
from a3c_cov.languages.c.inputs.handles import Handles, type_names
from a3c_cov.languages.c.inputs.objects import Output, Stub
from a3c_cov.languages.c.inputs.relations import Sibling, Tie, relate, words
from a3c_cov.languages.c.inputs.shapes import Cell, Integer, Invented, OneOf, Op, Part, Shape
from a3c_cov.languages.c.inputs.stubs import Stubs
from a3c_cov.languages.c.inputs.survey import Survey, Touches
from a3c_cov.languages.c.inputs.usage import Facts, Place, Use

#: Pointers within structs are followed this far, and until a function has this many shapes.
MAX_DEPTH, MAX_SHAPES = 4, 400
#: Where it is not known which members matter, this many are filled.
MAX_MEMBERS = 24
#: The longest script of a stub.
MAX_TURNS = 16

_BACKWARDS = {"prev", "previous", "parent", "back", "up"}

#: A pointer that is named after one of these, and has its type, is given the real thing.
_HOOKS = ("malloc", "calloc", "realloc", "free")

Choices = list[tuple[Shape, float]]


@dataclass(frozen=True)
class Knowledge:
    """What is known of a file."""

    survey: Survey
    handles: Handles
    stubs: Stubs
    #: The names that nothing defines.
    missing: frozenset[str]
    #: Those that linked files define.
    linked: frozenset[str]
    #: The user's expressions, by `plain_name` of a type.
    examples: Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Spot:
    """A place that needs a value."""

    name: str
    type: CType
    place: Place
    #: What the compiler takes as the name of its type, where the type has none of its own.
    fallback: str = ""
    #: It is a bit-field of this width, in this struct.
    bits: int | None = None
    owner: str = ""
    #: The most items that its length can tell of, if it has one.
    measured: int = 0
    #: That may not be its length after all.
    doubtful: bool = False
    #: The same for what it points to.
    inner_measured: int = 0
    #: The greatest constant that this length is compared with.
    notable: int = 0
    #: The position of the sibling whose length it shares.
    leader: int | None = None
    #: The function prepares the struct that it points to.
    prepared: bool = False

    @property
    def spelling(self) -> str:
        """A name for its type."""
        bare = self.type.unqualified()
        return f"__typeof__({bare.declare()})" if bare.nameable else self.fallback

    def item(self) -> "Spot":
        """Return what it points to or holds."""
        fallback = f"__typeof__(**({self.spelling} *)0)"
        return Spot(
            self.name, self.type.target, self.place.inner(), fallback, measured=self.inner_measured
        )


class Inference:
    """Makes the shapes of one function's inputs. Members that it never reads stay zero."""

    def __init__(self, knowledge: Knowledge, touches: Touches, unseen: bool) -> None:
        """The code of an `unseen` function is in another file, so it may read anything."""
        self._known, self._touches, self._unseen = knowledge, touches, unseen
        self._usage, self._handles = knowledge.survey.usage, knowledge.handles
        self._records: dict[tuple[Body, bool], Shape] = {}
        self._open: list[Body] = []
        self._scripting: list[Stub] = []
        self._count = 0
        #: The buffer that each length or end pointer stands for, by name.
        self.stands_for: dict[str, str] = {}

    def related(
        self, spots: list[Spot], are_members: bool, first: int = 0
    ) -> list[tuple[Spot, Shape | None]]:
        """Return the shapes of some siblings, in order as a record's parts from `first` on."""
        spots = [replace(spot, type=self._resolved(spot)) for spot in spots]
        siblings = {
            Sibling(spot.name, spot.type, spot.place, self._is_handle(spot)): spot for spot in spots
        }
        relate(list(siblings), self._usage, are_members)
        built: dict[Sibling, Shape | None] = {}
        positions: dict[Sibling, int] = {}
        for each in sorted(siblings, key=lambda each: (each.type.is_number, each.tie is not None)):
            spot = siblings[each]
            if each.indirect:
                spot = replace(spot, inner_measured=arrays.MAX_BYTES)
            elif each.measured:
                lengths = (siblings[n] for n in siblings if (n.buffer, n.tie) == (each, Tie.LENGTH))
                spot = self._measured(replace(spot, doubtful=each.doubtful), next(lengths, None))
            if each.buffer and each.buffer in positions:
                self.stands_for[each.name] = each.buffer.name
                built[each] = self._tied(spot, each.tie, positions[each.buffer])
            else:
                built[each] = self.shape(spot)
            if built[each]:
                positions[each] = first + len(positions)
        return [(siblings[each], shape) for each, shape in built.items()]

    def _measured(self, buffer: Spot, length: Spot | None) -> Spot:
        if length is None:
            return replace(buffer, measured=arrays.MAX_BYTES)
        notable = self._usage.of(length.place).greatest
        return replace(buffer, measured=length.type.limits(length.bits)[1], notable=notable)

    def _is_handle(self, spot: Spot) -> bool:
        made = self._handles.kind_of(spot.type) in self._handles.numbers
        return made and not spot.type.target.is_record

    def _resolved(self, spot: Spot) -> CType:
        kind = spot.type
        if self._handles.kind_of(kind) in self._handles.numbers:
            return kind
        kind = self._handles.resolved(kind, spot.place)
        item = kind.target
        while kind.kind is Kind.POINTER and item.kind is Kind.ARRAY and item.length is None:
            item = item.target  # rows of a variable length are built flat
            kind = item.pointer()
            self._usage.of(spot.place).uses.update((Use.STRIDED, Use.UNBOUNDED, Use.INDEXED))
        return kind

    def _tied(self, spot: Spot, tie: Tie | None, buffer: int) -> Shape | None:
        if tie is Tie.FOLLOWS:
            return self.shape(replace(spot, leader=buffer))
        if spot.type.is_integer:
            cell = self._cell(spot)
            exact, claimed = Integer(cell, Op.LENGTH, buffer), Integer(cell, Op.CLAIMED, buffer)
            if tie is Tie.LENGTH:
                odd = claimed if self._open else Integer(cell, Op.ABSURD, buffer)
                return OneOf([(exact, 0.94), (odd, 0.06)])
            within = Integer(cell, Op.WITHIN, buffer)
            return Invented(OneOf([(within, 0.65), (exact, 0.25), (claimed, 0.1)]))
        stride = f"sizeof({spot.item().spelling})"
        start, anywhere = Into(buffer, stride, 0), Into(buffer, stride, None)
        if tie is Tie.END:
            choices: Choices = [(Into(buffer, stride, Into.END), 0.9), (anywhere, 0.1)]
        elif tie is Tie.CURSOR:
            choices = [(start, 0.5), (Invented(anywhere), 0.5)]
        else:
            own = self.shape(spot)
            choices = [(own, 0.7)] if own else []
            choices += [(start, 0.2), (Invented(anywhere), 0.1 * self._is_array(spot))]
            return OneOf([choice for choice in choices if choice[1]])
        return OneOf(choices + self._null(spot, needed=False))

    def shape(self, spot: Spot) -> Shape | None:
        """Return the shape for a place, or `None` if no value of its type can be made."""
        self._count += 1
        kind = spot.type
        choices = self._examples(spot)
        name = self._handles.kind_of(kind)
        made = self._made(spot, name) if name in self._handles.numbers else []
        if kind.kind is Kind.POINTER:
            choices += self._pointer(replace(spot, type=self._resolved(spot)), name, made)
        elif name in self._handles.chosen and made:
            choices += made
        elif plain := self._in_place(spot):
            choices += [(plain, 1.0), *made]
        return shapes.one_of(choices) if choices else None

    def _examples(self, spot: Spot) -> Choices:
        names = type_names(spot.type) if spot.bits is None else ()
        texts = [
            text for name in dict.fromkeys(names) for text in self._known.examples.get(name, ())
        ]
        literal = f"({spot.type.unqualified().declare()})"
        return [
            (
                shapes.Expression(literal * text.startswith("{") + text, spot.spelling),
                2 / len(texts),
            )
            for text in texts
        ]

    def _in_place(self, spot: Spot) -> Shape | None:
        kind = spot.type
        if kind.kind is Kind.ENUM and kind.body.constants:
            options = tuple(dict.fromkeys(kind.body.constants.values()))
            named = Integer(self._cell(spot), Op.LISTED, options=options)
            return OneOf([(named, 0.9), (Invented(Integer(self._cell(spot))), 0.1)])
        if kind.is_integer:
            return Integer(self._cell(spot))
        if kind.kind is Kind.FLOAT:
            return shapes.Floating(kind.unqualified())
        if kind.is_record and kind.body.complete:
            return self._record(spot, has_tail=False)
        if kind.kind is not Kind.ARRAY or not (kind.length or spot.owner):
            return None
        item = None if kind.target.is_byte else self.shape(spot.item())
        if not (item or kind.target.is_byte):
            return None
        placing = self._placing(spot, Home.IN_PLACE if kind.length else Home.TAIL)
        length = min(kind.length or arrays.GUESSED_ITEMS, spot.measured or 1 << 30)
        return arrays.in_place(placing, length, item, bool(spot.measured))

    def _cell(self, spot: Spot) -> Cell:
        kind = spot.type.unqualified()
        if spot.bits is None:
            return Cell(kind, f"sizeof({spot.spelling})")
        store = f"(({spot.owner} *)__a3c_at)->{spot.name} = __a3c_value;"
        return Cell(kind, shapes.Setter(store), spot.bits)

    def _placing(self, spot: Spot, home: Home = Home.BLOCK) -> Placing:
        item = spot.item()
        return Placing(item.type.unqualified(), f"sizeof({item.spelling})", home)

    def _record(self, spot: Spot, has_tail: bool) -> Shape:
        """Return a struct or union. Only one in a block of its own can have a flexible member."""
        body = spot.type.body
        if (body, has_tail) not in self._records:
            self._open.append(body)
            self._fill(spot.type, spot.spelling, has_tail, (body, has_tail))
            self._open.pop()
        return self._records[body, has_tail]

    def _fill(self, kind: CType, owner: str, has_tail: bool, key: tuple[Body, bool]) -> None:
        record, union = shapes.Record(kind.unqualified()), OneOf([])
        self._records[key] = union if kind.kind is Kind.UNION else record
        wanted = self._wanted(kind.body)
        spots = [
            self._member(each, owner, has_tail)
            for each in kind.body.members
            if each.name and (each in wanted or self._may_measure(each, wanted))
        ]
        if kind.kind is Kind.UNION:
            found = [(spot, self.shape(spot)) for spot in spots]
        else:
            found = self.related(spots, are_members=True)
        parts = [
            Part(
                spot.name, "0" if spot.bits else f"__builtin_offsetof({owner}, {spot.name})", shape
            )
            for spot, shape in found
            if shape
            and not (spot.bits and spot.type.const)
            and (spot.place.owner in wanted or spot.name in self.stands_for)
        ]
        for each in kind.body.members:
            if not each.name and each.type.is_record and wanted & {*each.type.body.named_members()}:
                self._fill(each.type, owner, False, (each.type.body, False))
                parts.append(Part("", "0", self._records[each.type.body, False], merged=True))
        for part in parts:
            record.add(part)
            union.add(shapes.Record(kind.unqualified(), [part]), 1.0)
        if not parts:
            union.add(record, 1.0)

    def _wanted(self, body: Body) -> set[Member]:
        """Return the members that are read; or if none is, the numbers, which may be copied."""
        members = body.named_members()
        given_to = self._known.survey.given_to
        takers = {name for each in self._open for name in given_to.get(each, ())}
        if self._unseen or takers & self._touches.functions.keys() & self._known.linked:
            return set(members[:MAX_MEMBERS])
        read = {each for each in members if each in self._touches.reads}
        return read or {each for each in members[:MAX_MEMBERS] if each.type.is_number}

    def _may_measure(self, member: Member, wanted: set[Member]) -> bool:
        """A buffer's length is kept true even for a function that never looks at it."""
        known = member in self._known.survey.whole.reads and member.type.kind is Kind.INT
        return known and any(each.type.is_address for each in wanted) and member.bits is None

    def _member(self, member: Member, owner: str, has_tail: bool) -> Spot:
        fallback = f"__typeof__((({owner} *)0)->{member.name})"
        sized = has_tail and member.type.target.natural_size()
        known = owner if member.bits or sized else ""
        return Spot(member.name, member.type, Place(member), fallback, member.bits, known)

    def _made(self, spot: Spot, name: str) -> Choices:
        """Return the ways to get an object from an earlier call."""
        by_value = spot.type.kind is not Kind.POINTER
        size = f"sizeof({spot.spelling})" * by_value
        choices: Choices = [(shapes.Handle(name, self._handles.numbers[name], size), 3.0)]
        item = spot.item()
        if by_value or item.type.body.own or self._open:
            return choices
        owner, kind = item.spelling, item.type.unqualified()
        changes = OneOf([])
        for member in item.type.body.named_members():
            if member.type.is_number and member in self._touches.reads and not member.type.const:
                place = self._member(member, owner, has_tail=False)
                offset = "0" if member.bits else f"__builtin_offsetof({owner}, {member.name})"
                if shape := self._in_place(place):
                    changes.add(shapes.Record(kind, [Part(member.name, offset, shape)]), 1.0)
        if changes.members:
            choices.append((shapes.Handle(name, self._handles.numbers[name], "", changes), 0.8))
        return choices

    def _null(self, spot: Spot, needed: bool, weight: float = 0.1) -> Choices:
        if Use.TESTED in self._usage.direct.get(spot.place, Facts()).uses:
            return [(shapes.null(), weight)]
        if needed or Use.TESTED in self._usage.of(spot.place).uses:
            return [(Invented(shapes.null()), weight)]
        return []

    def _pointer(self, spot: Spot, name: str, made: Choices) -> Choices:
        kind = spot.type
        if (name := name or self._handles.kind_of(kind)) in self._handles.numbers and not made:
            made = self._made(spot, name)
        if self._is_array(spot) and kind.target.is_record:
            made = []
        if kind.target.body in self._open:
            return self._link(spot)
        if len(self._open) >= MAX_DEPTH or (self._open and self._count > MAX_SHAPES):
            return made + self._null(spot, needed=True)
        if kind.is_callback:
            choices = self._callbacks(spot)
        elif spot.prepared:
            choices = [(self._single(spot, Shape()), 4.0)]
            if Use.READ in self._usage.of(spot.place).uses:
                choices += [
                    (Invented(self._pointee(spot)), 3.0),
                    *((each, 0.5) for each, _ in made),
                ]
        elif made and name in self._handles.chosen:
            choices = made
        elif name in self._handles.constructed and made:
            choices = [
                *made,
                (
                    Invented(self._pointee(spot), contrived=True),
                    0.8 if kind.target.is_record else 0.2,
                ),
            ]
        else:
            choices = [(self._pointee(spot), 1.0), *((each, weight / 4) for each, weight in made)]
        total = sum(weight for _, weight in choices)
        return choices + self._null(spot, needed=not choices, weight=0.1 * total or 1.0)

    def _link(self, spot: Spot) -> Choices:
        """Return the ways to fill a pointer to a struct that is itself being filled."""
        body = spot.type.target.body
        record = self._records.get((body, True)) or self._records[body, False]
        choices: Choices = [(shapes.null(), 0.4)]
        to_own = body is self._open[-1]
        if not self._is_array(spot) and (not to_own or _BACKWARDS & {*words(spot.name)}):
            return [(shapes.Back(record, circular=False), 0.8), *choices]
        if self._is_array(spot) and not _tail_room(spot.type.target):
            choices.append((self._buffer(spot, record), 0.6))
        else:
            choices.append((self._single(spot, record), 0.6))
        if self._usage.of(spot.place).equals:
            choices.append((Invented(shapes.Back(record, circular=True)), 0.1))
        return choices

    def _is_array(self, spot: Spot) -> bool:
        indexed = Use.INDEXED in self._usage.of(spot.place).uses
        return bool(indexed or spot.measured or spot.leader is not None or spot.type.length)

    def _pointee(self, spot: Spot) -> Shape:
        """Return a pointer to something that the test makes itself."""
        if spot.type.is_stream:
            return shapes.Stream()
        facts, item = self._usage.of(spot.place), spot.type.target
        if item.kind is Kind.OPAQUE or (item.is_record and not item.body.complete):
            return Invented(Space(arrays.padded(Placing(BYTE, "1"), facts), blank=True))
        if item.kind is Kind.VOID:
            as_what = CHAR if Use.STRING in facts.uses else BYTE
            spot = replace(spot, type=replace(as_what, const=item.const).pointer())
            if facts.uses <= {Use.TESTED, Use.KEPT, Use.HIDDEN, Use.FREED} and not self._is_array(
                spot
            ):
                return self._single(replace(spot, type=INT.pointer()), Shape())
            return self._buffer(spot, None)
        is_read = arrays.is_input(item, facts)
        unknown = Use.HIDDEN in facts.uses or not facts.uses & {Use.READ, Use.WRITTEN}
        if item.is_byte and (self._is_array(spot) or unknown or (item.words == "char" and is_read)):
            return self._buffer(spot, None)
        inner = spot.item()
        if not is_read:
            shape = None
        elif item.is_record and not self._is_array(spot):
            shape = self._whole_record(inner)
        else:
            shape = self.shape(inner)
        shape = shape or Shape()
        return self._buffer(spot, shape) if self._is_array(spot) else self._single(spot, shape)

    def _whole_record(self, spot: Spot) -> Shape:
        record = self._record(spot, has_tail=bool(_tail_room(spot.type)))
        return shapes.one_of([*self._examples(spot), (record, 1.0)])

    def _single(self, spot: Spot, inner: Shape) -> Shape:
        item = spot.item()
        size = f"sizeof({item.spelling})"
        return shapes.Pointer(item.type.unqualified(), inner, size, _tail_room(item.type))

    def _buffer(self, spot: Spot, item: Shape | None) -> Shape:
        facts, placing = self._usage.of(spot.place), self._placing(spot)
        uses = set(facts.uses)
        if spot.type.target.const:
            uses = uses - {Use.WRITTEN} | {Use.READ}
        if not item and Use.TESTED in self._usage.of(spot.place.inner()).uses:
            uses.add(Use.STRING)
        facts = replace(facts, uses=uses)
        if spot.type.target.kind is Kind.POINTER:
            ends_in_null = Use.TESTED in self._usage.of(spot.place.inner()).uses
            placing = replace(placing, spare=int(ends_in_null or spot.name == "argv"))
        if spot.measured:
            exact = arrays.measured(placing, item, facts, spot.measured, spot.notable)
            if not spot.doubtful:
                return exact
            roomy = arrays.measured(arrays.padded(placing, facts), item, facts, spot.measured)
            return OneOf([(exact, 0.8), (roomy, 0.2)])
        if spot.leader is not None:
            expands = not item and Use.READ not in uses  # text that is escaped or encoded
            placing = replace(
                placing, leader=spot.leader, growth=1 + 3 * expands, spare=8 * expands
            )
        return arrays.unmeasured(placing, item, facts, spot.type.length)

    def _callbacks(self, spot: Spot) -> Choices:
        function, survey = spot.type.target, self._known.survey
        stored = self._usage.of(spot.place).functions
        hook = next((each for each in _HOOKS if each in spot.name.lower()), "")
        if hook and (symbol := survey.unit.lookup(hook)) and _fits(survey, symbol.name, function):
            return [(shapes.Expression(hook, "void *"), 1.0)]
        alike = (name for name in survey.unit.own_functions if _fits(survey, name, function))
        names = [name for name in dict.fromkeys([*stored, *alike]) if survey.unit.declares(name)][
            :4
        ]
        real = [
            shapes.Expression(name, "void *")
            if name in stored
            else Invented(shapes.Expression(name, "void *"))
            for name in names
        ]
        choices: Choices = [(each, (1.0 if stored else 0.3) / len(real)) for each in real]
        stub = self._known.stubs.for_pointer(spot.name, function, spot.place)
        if not stub:
            return choices
        script = self.script(stub, spot.place)
        if not script or function.target.is_number or stub.allocates:
            choices.append((stubs.Callback(stub, stubs.Script(stub, Shape())), 0.7))
        return [*choices, (stubs.Callback(stub, script), 0.5)] if script else choices

    def script(self, stub: Stub, pointer: Place | None = None) -> stubs.Script | None:
        """Return the turns of a stub, unless it has no result and stores nothing."""
        if stub in self._scripting or stub.final:
            return None
        self._scripting.append(stub)
        turn = f"struct __a3c_turn_{stub.name}"
        parts = []
        if result := self._result(stub, pointer):
            name = stub.name if stub.missing else stub.name.removeprefix("stub_")
            parts.append(Part(name, f"__builtin_offsetof({turn}, {stubs.RESULT})", result))
        for output in stub.outputs:
            offset = f"__builtin_offsetof({turn}, {stubs.output_field(output)})"
            parts.append(Part(stubs.output_name(stub, output), offset, self._stored(stub, output)))
        self._scripting.pop()
        if not parts:
            return None
        placing = Placing(INT, f"sizeof({turn})")
        turns: Shape = Items(placing, shapes.Record(INT, parts), 1, MAX_TURNS)
        if stub.outputs or stub.type.target.is_address:
            turns = Invented(turns) if not stub.allocates else turns
        return stubs.Script(stub, turns)

    def _result(self, stub: Stub, pointer: Place | None) -> Shape | None:
        if stub.allocates:
            return Integer(Cell(INT, "sizeof(int)"), Op.LISTED, options=(0, 1))
        spot = Spot(stub.name, stub.type.target, Place(stub.name))
        shape = self.shape(spot)
        if shape and pointer and spot.type.is_address:  # what is done with it is not followed
            return OneOf([(shape, 0.85), (shapes.null(), 0.15)])
        return shape

    def _stored(self, stub: Stub, output: Output) -> Shape:
        parameter = stub.type.parameters[output.parameter]
        kind = BYTE.pointer() if parameter.type.target.kind is Kind.VOID else parameter.type
        spot = Spot(parameter.name, kind, Place(stub, -1))
        item = None if output.limit and kind.target.is_byte else self.shape(spot.item()) or Shape()
        if output.limit:
            return arrays.measured(self._placing(spot), item, Facts(), arrays.GUESSED_BYTES)
        return self._single(spot, item or Shape())


def _tail_room(kind: CType) -> int:
    """Return the most bytes that a struct's flexible array member is given."""
    last = kind.body.members[-1].type if kind.kind is Kind.STRUCT and kind.body.members else INT
    size = last.target.natural_size() if last.kind is Kind.ARRAY and not last.length else None
    return size[0] * arrays.GUESSED_ITEMS if size else 0


def _fits(survey: Survey, name: str, wanted: CType) -> bool:
    """Tell whether a function has some type."""
    symbol = survey.unit.lookup(name)

    def spelled(kind: CType) -> list[str]:
        return [each.declare() for each in (kind.target, *(p.type for p in kind.parameters))]

    return symbol is not None and spelled(symbol.type) == spelled(wanted)
