"""The ways in which a value of each type can be made, and what a policy may say about them.

The rules give each option a weight. A learned policy multiplies those by factors of its own.
"""

from collections.abc import Sequence
from typing import Protocol

from a3c_cov.model import types
from a3c_cov.model.types import Operand, Type

#: A leaf's first option is one of its type's `samples`.
INT_STYLES = (
    *("sample", "any_in_range", "shared_size", "zero", "one", "small", "negative", "literal"),
    *("two_digits", "short_bits", "long_bits", "edge"),
)
FLOAT_STYLES = ("sample", "whole", "literal", "decimal", "any_scale", "special", "any_bits")
#: Formats that many programs parse, whether or not their source shows it.
FORMATS = {
    "numeral": r"-?[1-9][0-9]{0,3}(\.[0-9]{1,2})?",
    "hex": r"([0-9a-f]{2}){1,8}",
    "date": r"20[0-2][0-9]-(0[1-9]|1[0-2])-[0-2][1-8](T1[0-9]:[0-5][0-9]:[0-5][0-9])?",
    "dotted": r"[0-9]{1,2}(\.[0-9]{1,2}){1,3}",
    "path": r"([a-c]{1,3}/){0,2}[a-c]{1,3}\.(txt|py|json)",
    "url": r"https?://example\.com(:80)?(/[a-c]{1,3}){0,2}(\?a=[0-9])?",
}
TEXT_STYLES = (
    *("sample", "own_pattern", "code_pattern", "seen_string", "shared_letter", "word"),
    *("special_string", "fragment", "joined", "characters", "literal_length", "letters", *FORMATS),
)
BYTES_STYLES = (*TEXT_STYLES, "literal_bytes", "random_bytes")
LENGTHS = ("shared_length", "no_items", "one_item", "few_items", "many_items")
#: What a union's member or a choice's option may be. A back end's label can name the last five.
MEMBERS = (
    *("none", "left_out", "constant", "nothing", "int", "float", "bool", "text", "bytes", "list"),
    *("record", "object", "union", "fake", "wrong", "dict", "set", "tuple"),
)
#: Stored models are matched to these names.
OPTIONS = tuple(
    dict.fromkeys([*INT_STYLES, *FLOAT_STYLES, *BYTES_STYLES, *LENGTHS, *MEMBERS, "false", "true"])
)

_FIXED: dict[type, tuple[str, ...]] = {
    types.Int: INT_STYLES,
    types.Float: FLOAT_STYLES,
    types.Text: TEXT_STYLES,
    types.Bytes: BYTES_STYLES,
    types.Seq: LENGTHS,
    types.Bool: ("false", "true"),
}
_MEMBERS: dict[type, str] = {
    types.Int: "int",
    types.Float: "float",
    types.Bool: "bool",
    types.Text: "text",
    types.Bytes: "bytes",
    types.Seq: "list",
    types.Ref: "object",
    types.Union: "union",
}


class ValuePrior(Protocol):
    """A policy's say in how the values of one module are made."""

    def factors(self, function: int, name: str, kind: Type) -> Sequence[float]:
        """Return a factor above 0 for each option of the field `name`, in a call of `function`."""

    def drawn(
        self, function: int, name: str, kind: Type, weights: Sequence[float], index: int
    ) -> None:
        """Hear which option was drawn, and the weights, factors included, that it was drawn by."""


def option_names(kind: Type) -> tuple[str, ...]:
    """Return one of `OPTIONS` for each way to make a value. A record and a reference have none."""
    if isinstance(kind, types.Union):
        labels = kind.labels or [""] * len(kind.members)
        return tuple(map(_member_name, kind.members, labels))
    if isinstance(kind, types.Choice):
        return tuple(map(_constant_name, kind.options))
    return _FIXED.get(type(kind), ())


def _member_name(member: Type, label: str) -> str:
    if member.fallback:
        return "fake"
    if (word := label.partition(" ")[0]) in MEMBERS:
        return word
    if isinstance(member, types.Choice):
        only = _constant_name(member.options[0]) if len(member.options) == 1 else ""
        return only if only in ("none", "left_out") else "constant"
    if isinstance(member, types.Record):
        return "record" if member.fields else "nothing"
    return _MEMBERS[type(member)]


def _constant_name(option: Operand) -> str:
    if option is None or option == types.LEFT_OUT:
        return "none" if option is None else "left_out"
    if isinstance(option, bool):
        return str(option).lower()
    if isinstance(option, int) and option <= 1:
        return "negative" if option < 0 else ("zero", "one")[option]
    return "constant"
