"""The compiler's preprocessed output as tokens, and edits to it.

Probes go in as edits to these tokens, so whatever the parser was not shown (attributes, inline
assembly, pragmas) reaches the compiler untouched. Text is held as Latin-1, one character a byte.
"""

import re
from collections import defaultdict
from typing import NamedTuple

TOKEN = re.compile(
    r"""[A-Za-z_$\x80-\xff](?:[\w$\x80-\xff]|\\[uU])*(?!["'\w])
    | (?:u8|[uUL])?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')
    | \w+(?=["'])(?<!\d)
    | \.?\d(?:[eEpP][+-]|[\w.]|'(?=\w))*
    | \w+ | \.\.\.|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||[-+*/%&|^<>=!]=|\S""",
    re.VERBOSE | re.ASCII,
)
_MARKER = re.compile(r'#\s*(?:line\s+)?(\d+)(?:\s+"((?:[^"\\]|\\.)*)")?(.*)')
_DEFINE = re.compile(r"#\s*(define|undef)\s+([\w$]+)(.*)")
_CLOSERS = {")", "]", "}"}
_OPENERS = {"(", "[", "{"}

#: The first and last token of something, both included.
Span = tuple[int, int]


class Origin(NamedTuple):
    """Where a row of the preprocessed text came from."""

    file: str
    line: int
    #: It lies in the file that was compiled, not in one that it includes.
    own: bool
    system: bool


def is_name(token: str) -> bool:
    """Tell whether a token is an identifier or a keyword."""
    return (
        not token[0].isdigit()
        and (token[0].isalpha() or token[0] in "_$")
        and token[-1] not in "\"'"
    )


def matching_brackets(texts: list[str]) -> dict[int, int]:
    """Map the index of each bracket to that of its partner."""
    partners: dict[int, int] = {}
    opened: list[int] = []
    for index, text in enumerate(texts):
        if text in _OPENERS:
            opened.append(index)
        elif text in _CLOSERS and opened:
            start = opened.pop()
            partners[start], partners[index] = index, start
    return partners


class Tokens:
    """The output of `cc -E -dD`."""

    def __init__(self, text: str) -> None:
        self.texts: list[str] = []
        #: The replacement text of each macro that is defined at the end of the file.
        self.macros: dict[str, str] = {}
        #: The directive that defined each of them.
        self.definitions: dict[str, str] = {}
        self._rows = text.split("\n")
        self._row_of: list[int] = []
        self._spans: dict[int, tuple[int, int]] = {}
        self._origins: dict[int, Origin] = {}
        self._read_rows()
        self.partner = matching_brackets(self.texts)

    def _read_rows(self) -> None:
        file, line, in_system = "", 1, [False]
        for number, row in enumerate(self._rows):
            if not row.lstrip().startswith("#"):
                if found := TOKEN.findall(row):
                    self._spans[number] = (len(self.texts), len(self.texts) + len(found))
                    self._origins[number] = Origin(file, line, len(in_system) == 1, in_system[-1])
                    self.texts += found
                    self._row_of += [number] * len(found)
            elif macro := _DEFINE.match(row.lstrip()):
                self._rows[number] = ""
                if macro[1] == "define":
                    self.macros[macro[2]] = macro[3].strip()
                    self.definitions[macro[2]] = row
                else:
                    self.macros.pop(macro[2], None)
            elif marker := _MARKER.match(row.lstrip()):
                file, line, flags = marker[2] or file, int(marker[1]) - 1, marker[3].split()
                if "1" in flags:
                    in_system.append("3" in flags)
                elif "2" in flags and len(in_system) > 1:
                    in_system.pop()
            line += 1

    def origin(self, index: int) -> Origin:
        """Return where a token came from."""
        return self._origins[self._row_of[index]]

    def text(self, span: Span) -> str:
        """Return some tokens as one line that the compiler reads alike."""
        return " ".join(self.texts[span[0] : span[1] + 1])

    def edited(self, edits: "Edits") -> str:
        """Return the text with `edits` made. Every line keeps its number."""
        rows = list(self._rows)
        for number in {self._row_of[index] for index in edits.touched()}:
            tokens = range(*self._spans[number])
            rows[number] = " ".join(edits.applied(index, self.texts[index]) for index in tokens)
        return "\n".join(rows)


class Edits:
    """Text to put around tokens or in their place. Wrap the inner of two spans first."""

    def __init__(self) -> None:
        self._before: defaultdict[int, str] = defaultdict(str)
        self._after: defaultdict[int, str] = defaultdict(str)
        self._instead: dict[int, str] = {}

    def wrap(self, span: Span, before: str, after: str) -> None:
        """Put text on both sides of a span, outside whatever is already there."""
        self._before[span[0]] = before + self._before[span[0]]
        self._after[span[1]] += after

    def replace(self, index: int, text: str) -> None:
        """Put text in the place of one token."""
        self._instead[index] = text

    def update(self, other: "Edits") -> None:
        """Take over the edits of `other`, which concern other tokens."""
        self._before.update(other._before)
        self._after.update(other._after)
        self._instead.update(other._instead)

    def touched(self) -> set[int]:
        """Return the indices of the tokens that have edits."""
        return {*self._before, *self._after, *self._instead}

    def applied(self, index: int, token: str) -> str:
        """Return one token with its edits."""
        middle = self._instead.get(index, token)
        return f"{self._before.get(index, '')}{middle}{self._after.get(index, '')}"
