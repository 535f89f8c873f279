"""C types, and how to spell them."""

import functools
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import compress

POINTER_BYTES = 8
#: Macros that say what the compiler's own do not: the width of a pointer on the project's real
#: machine, and that an enum takes the smallest type that holds it.
POINTER_BITS, SHORT_ENUMS = "A3C_POINTER_BITS", "A3C_SHORT_ENUMS"
#: The library's types that are as wide as a pointer.
POINTER_SIZED = frozenset({"size_t", "ssize_t", "ptrdiff_t", "intptr_t", "uintptr_t"})


class Kind(Enum):
    """The family of a type."""

    VOID = auto()
    BOOL = auto()
    INT = auto()
    ENUM = auto()
    FLOAT = auto()
    COMPLEX = auto()
    POINTER = auto()
    ARRAY = auto()
    STRUCT = auto()
    UNION = auto()
    FUNCTION = auto()
    #: Anything else: `va_list`, vectors, or a type that could not be worked out.
    OPAQUE = auto()


@dataclass(eq=False)
class Member:
    """A member of a struct or union, or a parameter. An anonymous one has no name."""

    name: str
    type: "CType"
    #: The width of a bit-field.
    bits: int | None = None


@dataclass(eq=False)
class TypeBody:
    """The definition of a struct, union or enum. It is read when first needed."""

    #: `struct tag`, or the typedef of one that has no tag, or nothing.
    name: str
    load: Callable[[], object] | None = None
    #: It is defined in the file under test, so its members are private.
    own: bool = False
    system: bool = False
    #: Its members have no padding between them.
    packed: bool = False
    listed: list[Member] | None = None
    enumerators: dict[str, int] = field(default_factory=dict)
    #: The integer type of an enum that names one, or whose values need more than 32 bits.
    underlying: "CType | None" = None

    def _read(self) -> None:
        load, self.load = self.load, None
        if load:
            load()

    @property
    def complete(self) -> bool:
        """Its definition is known."""
        self._read()
        return self.listed is not None

    @property
    def members(self) -> list[Member]:
        """Its members as declared."""
        self._read()
        return self.listed or []

    @property
    def constants(self) -> dict[str, int]:
        """An enum's values, by name."""
        self._read()
        return self.enumerators

    def named_members(self) -> list[Member]:
        """Return the members that `.name` reaches, those of anonymous members too."""
        found: list[Member] = []
        for member in self.members:
            if member.name:
                found.append(member)
            elif member.type.is_record:
                found += member.type.body.named_members()
        return found

    def member(self, name: str) -> Member | None:
        """Return the member that `.name` reaches."""
        return next((each for each in self.named_members() if each.name == name), None)


_NO_BODY = TypeBody("")


@dataclass(frozen=True, eq=False)
class CType:
    """A type. Which fields mean something depends on its kind."""

    kind: Kind
    #: The keywords of an arithmetic type.
    words: str = ""
    bits: int = 0
    #: The N of `_BitInt(N)`, or the bits that a `size_t` has on the project's real machine.
    width: int = 0
    signed: bool = True
    const: bool = False
    volatile: bool = False
    restrict: bool = False
    atomic: bool = False
    #: What it points to, holds or returns.
    inner: "CType | None" = None
    #: An array's length, where that is a known constant.
    length: int | None = None
    #: The text of an array's length, where it is not.
    bound: str = ""
    #: Its length is an estimate, as one that follows from a `sizeof` or from wide text is.
    estimated: bool = False
    body: TypeBody = _NO_BODY
    parameters: tuple[Member, ...] = ()
    variadic: bool = False
    #: The typedef that named it, and the qualifiers that it includes.
    alias: str = ""
    alias_qualifiers: tuple[str, ...] = ()

    @property
    def qualifiers(self) -> tuple[str, ...]:
        """Its own qualifiers, spelled so that they are keywords under every standard."""
        words = ("const", "volatile", "__restrict", "_Atomic")
        return tuple(compress(words, (self.const, self.volatile, self.restrict, self.atomic)))

    @property
    def is_nullptr(self) -> bool:
        """It is `nullptr_t`, whose only value is the null pointer."""
        return self.words == NULLPTR.words

    @property
    def target(self) -> "CType":
        """What it points to, holds or returns; an unknown type if there is no such thing."""
        return self.inner or UNKNOWN

    @property
    def is_integer(self) -> bool:
        """It is an integer, an enum or `_Bool`."""
        return self.kind in (Kind.INT, Kind.ENUM, Kind.BOOL)

    @property
    def is_number(self) -> bool:
        """It is an integer or a real floating type."""
        return self.is_integer or self.kind is Kind.FLOAT

    @property
    def is_byte(self) -> bool:
        """It is one of the three character types. Strings cannot fill arrays of atomic ones."""
        return self.kind is Kind.INT and self.bits == 8 and not (self.width or self.atomic)

    @property
    def is_pointer_sized(self) -> bool:
        """It is a `size_t` or the like, and narrower on the project's real machine than here."""
        return bool(self.width) and "_BitInt" not in self.words

    @property
    def is_record(self) -> bool:
        """It is a struct or a union."""
        return self.kind in (Kind.STRUCT, Kind.UNION)

    @property
    def is_address(self) -> bool:
        """It is a pointer, or an array and so decays to one."""
        return self.kind in (Kind.POINTER, Kind.ARRAY)

    @property
    def is_shapeless(self) -> bool:
        """It is `void`, or a struct whose definition is unknown."""
        return self.kind is Kind.VOID or (self.is_record and not self.body.complete)

    @property
    def is_callback(self) -> bool:
        """It points to a function."""
        return self.kind is Kind.POINTER and self.target.kind is Kind.FUNCTION

    @property
    def is_stream(self) -> bool:
        """It is `FILE *`."""
        names = ("struct _IO_FILE", "struct __sFILE")
        return self.kind is Kind.POINTER and self.target.body.name in names

    @property
    def read_only(self) -> bool:
        """It is `const`, or an array of such things."""
        return self.const or (self.kind is Kind.ARRAY and self.target.read_only)

    @property
    def nameable(self) -> bool:
        """`declare` can spell it."""
        if self.alias:
            return True
        if self.inner:
            return self.inner.nameable and all(each.type.nameable for each in self.parameters)
        return bool(self.words or self.body.name) or self.kind is Kind.ENUM

    def limits(self, bits: int | None = None) -> tuple[int, int]:
        """Return the least and greatest value of an integer type, or of a bit-field of it."""
        if self.kind is Kind.ENUM and self.body.underlying:
            return self.body.underlying.limits(bits)
        bits = 1 if self.kind is Kind.BOOL else min(bits or self.bits, self.width or self.bits)
        signed = self.signed
        if self.kind is Kind.ENUM:
            signed = any(value < 0 for value in self.body.constants.values())
        return (-(1 << bits - 1), (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)

    def pointer(self) -> "CType":
        """Return the type that points to this one."""
        return CType(Kind.POINTER, inner=self)

    def decayed(self) -> "CType":
        """Return the type that a parameter of this type has. An array's length is kept."""
        if self.kind is Kind.ARRAY:
            return CType(Kind.POINTER, inner=self.inner, length=self.length, bound=self.bound)
        return self.pointer() if self.kind is Kind.FUNCTION else self

    def qualified(self, words: Collection[str]) -> "CType":
        """Return this type with more qualifiers."""
        if not words:
            return self
        if self.kind is Kind.ARRAY:
            return replace(self, inner=self.target.qualified(words), alias="")
        return replace(
            self,
            const=self.const or "const" in words,
            volatile=self.volatile or "volatile" in words,
            restrict=self.restrict or "restrict" in words,
            atomic=self.atomic or "_Atomic" in words,
        )

    def unqualified(self) -> "CType":
        """Return the type of a variable that holds the same and may be assigned to.

        An atomic number or pointer stays atomic. A struct does not: its members could not be set.
        """
        return self._unqualified

    @functools.cached_property
    def _unqualified(self) -> "CType":
        if self.kind is Kind.ARRAY and self.read_only:
            return replace(self, inner=self.target.unqualified(), alias="")
        if not (self.const or self.volatile or self.restrict or self.atomic or self.alias):
            return self
        atomic = self.atomic and not self.is_record
        bare = replace(self, const=False, volatile=False, restrict=False, atomic=atomic)
        plain = replace(bare, alias="", alias_qualifiers=())
        in_the_way = {"const"} | ({"_Atomic"} if self.is_record else set())
        return plain if in_the_way & {*self.alias_qualifiers} and plain.nameable else bare

    def declare(self, name: str = "") -> str:
        """Return the declaration of `name`, or with none the name of the type."""
        included = self.alias_qualifiers if self.alias else ()
        qualifiers = "".join(f"{word} " for word in self.qualifiers if word not in included)
        if self.alias or not self.inner or self.kind is Kind.COMPLEX or self.is_nullptr:
            base = self.alias or self.words or self.body.name or "int"
            return f"{qualifiers}{base} {name}".rstrip()
        if self.kind is Kind.POINTER:
            name = f"*{qualifiers}{name}".rstrip()
            if self.inner.kind in (Kind.ARRAY, Kind.FUNCTION) and not self.inner.alias:
                name = f"({name})"
        elif self.kind is Kind.ARRAY:
            name += f"[{'' if self.length is None else self.length}]"
        else:
            listed = [each.type.declare(each.name) for each in self.parameters]
            name += f"({', '.join(listed + ['...'] * self.variadic) or 'void'})"
        return self.inner.declare(name)

    @property
    def has_sure_size(self) -> bool:
        """No attribute or estimate bears on its `natural_size`."""
        if self.kind is Kind.ARRAY:
            return not self.estimated and self.target.has_sure_size
        return self.kind in (Kind.INT, Kind.BOOL, Kind.FLOAT, Kind.POINTER) and not self.width

    def natural_size(self) -> tuple[int, int] | None:
        """Return the type's size and alignment, if no attribute but `packed` changes them."""
        if self.kind is Kind.POINTER:
            return POINTER_BYTES, POINTER_BYTES
        if self.kind is Kind.ARRAY:
            item = self.target.natural_size()
            return (item[0] * self.length, item[1]) if item and self.length is not None else None
        if not self.is_record:
            return (self.bits // 8, (self.inner or self).bits // 8) if self.bits else None
        size, alignment = 0, 1
        for member in self.body.members:
            if member.bits is not None or not (part := member.type.natural_size()):
                return None
            part = (part[0], 1) if self.body.packed else part
            start = 0 if self.kind is Kind.UNION else -(-size // part[1]) * part[1]
            size, alignment = max(size, start + part[0]), max(alignment, part[1])
        return (-(-size // alignment) * alignment, alignment) if self.body.complete else None


UNKNOWN = CType(Kind.OPAQUE)
VOID = CType(Kind.VOID, "void")
CHAR = CType(Kind.INT, "char", 8)
BYTE = CType(Kind.INT, "unsigned char", 8, signed=False)
INT = CType(Kind.INT, "int", 32)
LONG = CType(Kind.INT, "long", 64)
SIZE = CType(Kind.INT, "unsigned long", 64, signed=False)
DOUBLE = CType(Kind.FLOAT, "double", 64)
BOOL = CType(Kind.BOOL, "_Bool", 8, signed=False)
NULLPTR = CType(Kind.POINTER, "__typeof__(nullptr)", inner=VOID)

_OPAQUE_TYPES = (
    *("__builtin_va_list", "_Float16", "_Float128", "__float128", "__float80", "__bf16", "__fp16"),
    *("_Decimal32", "_Decimal64", "_Decimal128"),
)
_FLOAT_BITS = {"_Float32": 32, "_Float64": 64, "_Float32x": 64, "_Float64x": 128}

#: The types that the compiler knows without a declaration.
BUILT_IN: dict[str, CType] = {
    **{name: CType(Kind.FLOAT, name, bits) for name, bits in _FLOAT_BITS.items()},
    **{name: CType(Kind.OPAQUE, name) for name in _OPAQUE_TYPES},
    "__int128_t": CType(Kind.INT, "__int128", 128),
    "__uint128_t": CType(Kind.INT, "unsigned __int128", 128, signed=False),
}


def arithmetic(words: list[str], char_is_signed: bool) -> CType:
    """Return the type that keywords such as `unsigned long` name."""
    spelled = " ".join(words)
    if "void" in words:
        return VOID
    if "_Bool" in words:
        return BOOL
    if "_Complex" in words:
        part = arithmetic([word for word in words if word != "_Complex"] or ["double"], True)
        return CType(Kind.COMPLEX, spelled, 2 * part.bits, inner=part)
    if "float" in words or "double" in words:
        return CType(
            Kind.FLOAT, spelled, 32 if "float" in words else 128 if "long" in words else 64
        )
    widths = {"char": 8, "short": 16, "long": 64, "__int128": 128}
    bits = next((widths[word] for word in words if word in widths), 32)
    signed = char_is_signed if words == ["char"] else "unsigned" not in words
    return CType(Kind.INT, spelled, bits, signed=signed)


def bit_precise(width: int, signed: bool) -> CType:
    """Return `_BitInt(width)`."""
    words = f"{'' if signed else 'unsigned '}_BitInt({width})"
    bits = next((bits for bits in (8, 16, 32, 64, 128) if width <= bits), 0)
    return CType(Kind.INT, words, bits, width, signed) if bits else CType(Kind.OPAQUE, words)
