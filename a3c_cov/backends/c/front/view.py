"""Rewrite C23 and GNU C as the C11 that every supported pycparser reads.

Only the parser sees this view. Each of its tokens records the real tokens that it stands for.
"""

from collections.abc import Container

from a3c_cov.backends.c.front import items, keywords
from a3c_cov.backends.c.front.tokens import TABLE, Span, Tokens, is_name

#: The name that stands for an expression which is not looked into.
OPAQUE = "__a3c_opaque"
#: The type that stands for `typeof(...)`, and for one that is inferred from an initialiser.
UNKNOWN_TYPE = "__a3c_unknown"
#: The missing middle of `a ?: b`.
ELIDED = "__a3c_elided"
#: The storage class that stands for `constexpr`. A real `_Thread_local` is left out of the view.
CONSTEXPR_STORAGE = "_Thread_local"
#: The type that stands for `_BitInt(N)`. It too may follow `unsigned`.
BIT_INT_TYPE = "__int128"

_OPAQUE_CALLS = frozenset(
    {"sizeof", "_Alignof", "_Countof", "_Maxof", "_Minof", "_Generic", "__builtin_va_arg"}
    | {"__builtin_offsetof", "__builtin_types_compatible_p", "__builtin_choose_expr"}
    | {"__builtin_constant_p", "__builtin_convertvector", "__builtin_classify_type"}
    | {"__builtin_has_attribute"}
)
_REPLACED = {
    **dict.fromkeys(keywords.IGNORED, ()),
    **dict.fromkeys(["__real__", "__imag__", "__real", "__imag"], ("+",)),
    **dict.fromkeys([keywords.TRUE, keywords.FALSE], ("0",)),
    **dict.fromkeys([keywords.NULLPTR, TABLE], (OPAQUE,)),
    "__auto_type": (UNKNOWN_TYPE,),
    keywords.CONSTEXPR: ("static", CONSTEXPR_STORAGE, "const"),
}
_PLAIN = frozenset({*"(){}];,=+-*<>&|!.", "->", "==", "!=", "||", "if", "else", "return", "break"})
_SPECIFIERS_WITHOUT_TYPE = keywords.STORAGE | keywords.QUALIFIERS

#: What the view shows for some tokens, and the last of those tokens.
_Shown = tuple[tuple[str, ...], int]


class View:
    """The tokens in `span`, as the parser is shown them."""

    def __init__(self, tokens: Tokens, span: Span, typedefs: Container[str]) -> None:
        self._tokens, self._typedefs, self._stop = tokens, typedefs, span[1]
        self.texts: list[str] = []
        #: The real tokens behind each of `texts`.
        self.behind: list[Span] = []
        self._add(span)

    def _add(self, span: Span) -> None:
        at = span[0]
        while at <= span[1]:
            if (word := self._tokens.words[at]) in _PLAIN:  # most are
                self._show(word, (at, last := at))
            elif operand := self._tokens.selected.get(at):
                last = self._tokens.partner[at + 1]
                self._show("(", (at, operand[0] - 1))
                self._add(operand)
                self._show(")", (operand[1] + 1, last))
            else:
                texts, last = self._shown(at)
                for text in texts:
                    self._show(text, (at, last))
            at = last + 1

    def _show(self, text: str, span: Span) -> None:
        self.texts.append(text)
        self.behind.append(span)

    def _word(self, at: int) -> str:
        return self._tokens.words[at] if at <= self._stop else ""

    def _next(self, at: int) -> int:
        """Return the index of the next token that is not an attribute or the like."""
        return items.skip_ignored(self._tokens, at + 1)

    def _shown(self, at: int) -> _Shown:
        word, partner = self._word(at), self._tokens.partner
        if (after := items.skip_ignored(self._tokens, at)) > at:
            return (), after - 1
        if word[-1] == '"':
            while self._word(at + 1).endswith('"'):
                at += 1
            return ('""',), at
        if word[-1] == "'" or word[0].isdigit() or (word[0] == "." and word[-1] != "."):
            return ("0",), at
        if self._word(at + 1) == "(":
            if word in keywords.TYPE_CALLS:
                return (BIT_INT_TYPE if word == "_BitInt" else UNKNOWN_TYPE,), partner[at + 1]
            if word in _OPAQUE_CALLS:
                return (OPAQUE,), partner[at + 1]
        if word in _SPECIFIERS_WITHOUT_TYPE:
            return self._specifier(at), at
        if word == "enum" and (head := items.tag_head(self._tokens, at)).underlying:
            return ("enum", head.name) if head.name else ("enum",), head.end - 1
        if word in self._typedefs and self._is_label(at):
            return (f"{word}__a3c_label",), at
        return self._other(at)

    def _is_label(self, at: int) -> bool:
        """Tell whether a name is a label. Labels may be named like types, unknown to the parser."""
        previous = self.texts[-1] if self.texts else ";"
        if previous == "goto":
            return True
        if self._word(at + 1) != ":" or previous not in (";", "{", "}", ":", ")", "else", "do"):
            return False
        # An unnamed bit-field has the same form.
        return not (self._word(at + 2)[:1].isdigit() and self._word(at + 3) in (";", ","))

    def _specifier(self, at: int) -> tuple[str, ...]:
        """Show a storage class or a qualifier, with the type that a declaration leaves out."""
        word, opener = self._word(at), self.behind[-1][0] if self.behind else at
        previous = self.texts[-1] if self.texts else ";"
        shown = _REPLACED.get(word, (word,))
        is_literal = (
            self.texts[-1:] == ["("]
            and self.texts[-2:-1] != ["for"]
            and self._word(self._tokens.partner[opener] + 1) == "{"
        )
        if is_literal and word in keywords.STORAGE:  # as in `(static int[]){1, 2}`
            return ()
        name = self._next(at)
        while self._word(name) == "*":
            name = self._next(name)
        declares = is_name(self._word(name) or ";") and not self._starts_type(name)
        if not (declares and self._word(self._next(name)) in ("=", ",", ";", "[")):
            return shown
        earlier, before = {word}, len(self.texts)
        while previous in _SPECIFIERS_WITHOUT_TYPE or previous == CONSTEXPR_STORAGE:
            earlier.add(previous)
            before -= 1
            previous = self.texts[before - 1] if before else ";"
        if previous not in (";", "{", "}", "(", ")") or earlier.isdisjoint(keywords.STORAGE):
            return shown
        return *shown, UNKNOWN_TYPE if "auto" in earlier else "int"

    def _starts_type(self, at: int) -> bool:
        return self._word(at) in keywords.SPECIFIERS or self._word(at) in self._typedefs

    def _other(self, at: int) -> _Shown:
        word = self._word(at)
        previous = self.texts[-1] if self.texts else ";"
        match word, self._word(at + 1):
            case "__label__", _:
                return (), self._tokens.words.index(";", at)
            case "?", ":":
                return ("?", ELIDED), at
            case "goto", "*":
                return (), at + 1
            case "...", ")" if previous == "(":
                return ("void", ",", "..."), at
            case "...", following if following != ")":
                return ("||",), at  # a range of cases or designators
            case ":", _ if self._lacks_statement(self._next(at)):
                return (":", ";"), at
            case "&&", _ if previous in ("(", ",", "{", "=", "?", ":", "-", "return", ";"):
                return (OPAQUE,), at + 1  # the address of a label
        return _REPLACED.get(word, (word,)), at

    def _lacks_statement(self, at: int) -> bool:
        """Tell whether a declaration or the end of a block is next, as may follow a C23 label."""
        if self._word(at) in self._typedefs:
            following = self._word(self._next(at)) or ";"
            return is_name(following) or following == "*"
        return self._word(at) == "}" or self._word(at) in keywords.SPECIFIERS
