"""The conditions and assignments that functions are made of.

In a template `{a}` and `{b}` are variables, `{new}` is the one being assigned, and every other
field is a constant of `constants.Constants`.
"""

import re
import struct
from dataclasses import dataclass

#: In place of a C template: the Python one serves.
SAME = "same"


@dataclass(frozen=True)
class Rule:
    """An expression over variables."""

    #: The sorts of `a` and, if it is used, of `b`.
    takes: str
    python: str
    #: An expression, or statements that declare `{new}`. Empty where C has nothing like it.
    c: str = SAME
    #: The sort of an assignment's value.
    gives: str = "bool"
    #: What must hold before it can be evaluated.
    needs: "Rule | None" = None
    #: False where the Python is only the model of an idiom of C.
    idiomatic: bool = True


CONDITIONS = (
    Rule("bool", "{a}"),
    Rule("bool", "not {a}", "!{a}"),
    Rule("bool bool", "{a} != {b}"),
    *[Rule("int", "{a} == {value}")] * 2,
    *(Rule("int", f"{{a}} {sign} {{near}}") for sign in ("<", "<=", ">", ">=")),
    Rule("int", "{a} < 0"),
    Rule("int", "{a} == 0"),
    Rule("int", "{below} <= {a} <= {above}", "(unsigned long)({a} - {below}) <= 2 * {k}"),
    Rule("int", "abs({a}) % {modulus} == {remainder}", "labs({a}) % {modulus} == {remainder}"),
    Rule("int", "({a} & {mask}) == {masked}"),
    Rule("int", "{a} & {bit}"),
    Rule("int", "{a} in ({below}, {value}, {above})", ""),
    *(Rule("int int", f"{{a}} {sign} {{b}}") for sign in ("<", ">=", "==")),
    Rule("int int", "{a} - {b} == {difference}"),
    Rule("int int", "{k} * {a} + {j} * {b} == {weighted}"),
    Rule("int int", "{a} > {k} * {b}"),
    Rule("word", "{a} >= {hexadecimal}"),
    Rule("word", "{a} < {hexadecimal}"),
    Rule("word", "{a} == {hexadecimal}"),
    Rule("word", "{a} & {high_bit}"),
    Rule("word word", "({a} | {b}) == 0"),
    Rule("word word", "{a} < {b}"),
    Rule("float", "{a} < {rounded}"),
    Rule("float", "{a} >= {rounded}"),
    Rule("float", "{a} == {rounded}"),
    Rule("float", "{a} <= 0"),
    Rule("float", "abs({a} - {rounded}) < {tolerance}", "fabs({a} - {rounded}) < {tolerance}"),
    Rule("float", "{a}.is_integer()", "{a} == floor({a})"),
    Rule("float float", "{a} < {b}"),
    Rule("float int", "{a} > {b}"),
    Rule("char", "{a} == {character}"),
    Rule("char", "{a}.isdigit()", "isdigit((unsigned char){a})"),
    Rule("char", "{a}.isupper()", "isupper((unsigned char){a})"),
    Rule("char", "{a} > {character}"),
    Rule("char", "{a} in {characters}", "strchr({characters}, {a})"),
    Rule("char char", "{a} == {b}"),
    *[Rule("text", "{a} == {value}", "strcmp({a}, {value}) == 0")] * 2,
    Rule("text", "not {a}", "*{a} == 0"),
    Rule("text", "{a}.lower() == {lowered}", "strcasecmp({a}, {lowered}) == 0"),
    Rule("text", "{a}.startswith({prefix})", "strncmp({a}, {prefix}, sizeof {prefix} - 1) == 0"),
    Rule("text", "{a}.endswith({suffix})", ""),
    Rule("text", "{part} in {a}", "strstr({a}, {part})"),
    Rule("text", "{character} in {a}", "strchr({a}, {character})"),
    Rule("text", "len({a}) == {length}", "strlen({a}) == {length}"),
    Rule("text", "len({a}) > {k}", "strlen({a}) > {k}"),
    Rule("text", "{a} in ({word}, {value})", ""),
    Rule("text", "{a}.isdigit()", ""),
    Rule("text", "{a}.isupper()", ""),
    Rule("text", "re.match({pattern}, {a})", ""),
    Rule("text text", "{a} == {b}", "strcmp({a}, {b}) == 0"),
    Rule("text text", "{a} < {b}", "strcmp({a}, {b}) < 0"),
    Rule("text words", "{a} in {b}", ""),
    Rule("text table", "{a} in {b}", ""),
    *(
        rule
        for sort in ("ints", "bytes", "words", "table", "grid")
        for rule in (
            Rule(sort, "not {a}", "{a}_count == 0"),
            Rule(sort, "len({a}) == {length}", "{a}_count == {length}"),
            Rule(f"{sort} int", "len({a}) > {b}", "(long){a}_count > {b}"),
        )
    ),
    Rule("ints", "{item} in {a}", ""),
    Rule("ints", "{a} == sorted({a})", ""),
    Rule("ints", "len(set({a})) < len({a})", ""),
    Rule("int ints", "{a} in {b}", ""),
    Rule("bytes", "{a}.startswith({magic})", ""),
    Rule("words", "{item} in {a}", ""),
    Rule("table", "{item} in {a}", ""),
    Rule("maybe", "{a} is None", "{a} == NULL"),
    Rule("mixed", "{a} is None", ""),
    Rule("mixed", "isinstance({a}, (int, float))", ""),
    Rule("date date", "{a} < {b}", ""),
    Rule("date", "{a}.weekday() >= 5", ""),
)

_INDEXED = Rule("", "len({a}) > {i}", "{a}_count > {i}")
_FILLED = Rule("", "len({a}) > 0", "{a}_count > 0")
_FOLD = "long {new} = 0;\nfor (size_t n = 0; n < {a}_count; n++)\n    {new} %s= {a}[n];"
_BITS = "uint64_t {new}_bits;\nmemcpy(&{new}_bits, &{a}, 8);\nlong {new} = %s;"
_UNION = "union {{ double real; uint32_t half[2]; }} {new}_u = {{{a}}};\nlong {new} = %s;"
_MATCHES = Rule("", "re.fullmatch({pattern}, {a})")

ASSIGNMENTS = (
    Rule("int int", "{a} + {b}", "(long){a} + {b}", "int"),
    Rule("int int", "{k} * {a} - {b}", "{k}L * {a} - {b}", "int"),
    Rule("int int", "{a} * {b}", "(long){a} * {b}", "int"),
    Rule("int int", "abs({a} - {b})", "labs((long){a} - {b})", "int"),
    Rule("int int", "{a} ^ {b}", gives="int"),
    Rule("int", "abs({a}) // {modulus}", "labs({a}) / {modulus}", "int"),
    Rule("int", "({a} >> {k}) & {mask}", gives="int"),
    Rule("int", "{a} / {modulus}", "{a} / (double){modulus}", "float"),
    Rule("int", "str({a})", "", "text"),
    Rule("float float", "{a} * {b}", gives="float"),
    Rule("float float", "{a} * {a} - {k} * {b}", gives="float"),
    Rule("float int", "{a} + {b}", gives="float"),
    Rule("float float", "{a} / {b}", SAME, "float", Rule("", "{b} != 0")),
    Rule("float", "math.sqrt({a})", "sqrt({a})", "float", Rule("", "{a} >= 0")),
    Rule("float", "int({a})", "(long){a}", "int", Rule("", "abs({a}) < 1e9", "fabs({a}) < 1e9")),
    *(
        Rule("float", model, c, "word", idiomatic=False)
        for model, c in (
            ("bits({a}) >> 32 & 0x7fffffff", _BITS % "{new}_bits >> 32 & 0x7fffffff"),
            ("bits({a}) >> 32 & 0x7fffffff", _UNION % "{new}_u.half[1] & 0x7fffffff"),
            ("bits({a}) >> 32", _UNION % "{new}_u.half[1]"),
            ("bits({a}) & 0xffffffff", _UNION % "{new}_u.half[0]"),
        )
    ),
    Rule("word", "({a} >> 20 & 0x7ff) - 1023", gives="int"),
    Rule("word", "{a} & 0xfffff", gives="word"),
    Rule("char", "ord({a}) - ord('0')", "{a} - '0'", "int"),
    Rule("text", "len({a})", "(long)strlen({a})", "int"),
    Rule("text", "{a}[{i}]", SAME, "char", Rule("", "len({a}) > {i}", "strlen({a}) > {i}")),
    Rule("text", "{a}[-1]", "{a}[strlen({a}) - 1]", "char", Rule("", "{a}", "*{a}")),
    Rule("text", "{a}[{i}:]", "{a} + {i}", "text", Rule("", "len({a}) > {i}", "strlen({a}) > {i}")),
    Rule(
        "text",
        "{a}.partition({separator})[2]",
        "strchr({a}, {separator}) + 1",
        "text",
        Rule("", "{separator} in {a}", "strchr({a}, {separator})"),
    ),
    Rule("text", "leading_number({a})", "strtol({a}, NULL, 10)", "int", idiomatic=False),
    Rule("text", "int({a})", "", "int", Rule("", "{a}.isdecimal()")),
    Rule("text", "{a}.strip().lower()", "", "text"),
    Rule("text", "{a}[:{k}]", "", "text"),
    Rule("text", "{a}.replace({separator}, '')", "", "text"),
    Rule("text", "{a}.count({separator})", "", "int"),
    Rule("text", "{a}.find({separator})", "", "int"),
    *[Rule("text", "{a}.split({separator})", "", "words")] * 2,
    *[Rule("text", "re.fullmatch({pattern}, {a}).group({group})", "", "text", _MATCHES)] * 2,
    *[Rule("words", "{a}[{i}]", "", "text", _INDEXED)] * 2,
    Rule("words", "{a}[-1]", "", "text", _FILLED),
    *(
        rule
        for sort in ("ints", "bytes")
        for rule in (
            Rule(sort, "{a}[{i}]", SAME, "int", _INDEXED),
            Rule(sort, "{a}[{i}] - {a}[0]", "(long){a}[{i}] - {a}[0]", "int", _INDEXED),
            Rule(sort, "{a}[-1]", "{a}[{a}_count - 1]", "int", _FILLED),
            Rule(sort, "sum({a})", _FOLD % "+", "int", _FILLED),
            Rule(sort, "len({a})", "(long){a}_count", "int"),
        )
    ),
    Rule("bytes", "functools.reduce(operator.xor, {a}, 0)", _FOLD % "^", "int", _FILLED),
    Rule("bytes", "{a}[0] << 8 | {a}[{i}]", SAME, "int", _INDEXED),
    Rule("ints", "max({a}) - min({a})", "", "int", _FILLED),
    Rule("ints", "sorted({a})", "", "ints"),
    Rule("grid", "{a}[{i}]", "", "ints", _INDEXED),
    Rule("table", "{a}[{item}]", "", "int", Rule("", "{item} in {a}")),
    Rule("table", "{a}.get({item}, 0)", "", "int"),
    Rule("table", "sum({a}.values())", "", "int"),
    Rule("maybe", "{a} + 1", "*{a} + 1L", "int", Rule("", "{a} is not None", "{a} != NULL")),
    Rule("mixed", "{a}.strip()", "", "text", Rule("", "isinstance({a}, str)")),
    Rule("mixed", "{a}[:]", "", "ints", Rule("", "isinstance({a}, list)")),
    Rule("mixed", "abs({a})", "", "int", Rule("", "isinstance({a}, int)")),
    *(Rule("date", f"{{a}}.{field}", "", "int") for field in ("year", "month", "day")),
    Rule("date date", "({a} - {b}).days", "", "int"),
)


def bits(value: float) -> int:
    """Model the bytes of a `double`, read as an integer."""
    return int.from_bytes(struct.pack("<d", value), "little")


def leading_number(text: str) -> int:
    """Model `strtol` in base 10."""
    found = re.match(r" *[+-]?\d+", text)
    return int(found[0]) if found else 0
