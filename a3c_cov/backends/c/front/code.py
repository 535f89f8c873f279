"""A parsed declaration with its meaning: what names are, and expressions' types and values."""

import math
import operator
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, cast

from pycparser import c_ast

from a3c_cov.backends.c.front import arithmetic, ctype, items, keywords, literals, view
from a3c_cov.backends.c.front.arithmetic import Number, converted, promoted, value_type
from a3c_cov.backends.c.front.ctype import CHAR, INT, SIZE, UNKNOWN, CType, Kind
from a3c_cov.backends.c.front.scope import DeclaratorReader, Scope, Symbol, SymbolRole
from a3c_cov.backends.c.front.syntax import Node, Parsed, UnreadableError
from a3c_cov.backends.c.front.tokens import TABLE, Span, Tokens
from a3c_cov.backends.c.front.view import OPAQUE

_TRUTHS = {keywords.TRUE: 1, keywords.FALSE: 0}
_LINKED = (SymbolRole.FUNCTION, SymbolRole.GLOBAL)
_BUILT_IN_VALUES = {"inf": math.inf, "huge_val": math.inf, "nan": math.nan}
#: An initialiser gives the search this many of its literals.
_MAX_TABLE_LITERALS = 96


def walk(node: Node) -> Iterator[Node]:
    """Yield a node and all below it, in preorder. The names of members are not among them."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        if (kind := type(node)) is c_ast.BinaryOp:
            pending += (node.right, node.left)
        elif kind is c_ast.StructRef:
            pending.append(node.name)
        elif kind is not c_ast.ID and kind is not c_ast.Constant:
            pending += [*node][::-1]


def uncast(node: Node) -> Node:
    """Return an expression without the casts around it."""
    while isinstance(node, c_ast.Cast):
        node = node.expr
    return node


def arguments(call: Node) -> list[Node]:
    """Return the arguments of a call."""
    return list(call.args.exprs) if call.args else []


class Code:
    """Parses the tokens in `span` and declares what they declare in `scope`."""

    def __init__(
        self,
        tokens: Tokens,
        span: Span,
        typedefs: Container[str],
        scope: Scope,
        around: tuple[str, str] = ("", ""),
    ) -> None:
        self.tokens, self.scope = tokens, scope
        self.origin = tokens.origin(span[0])
        self.char_is_signed = "__CHAR_UNSIGNED__" not in tokens.macros
        self._span = span
        self.parsed = Parsed(tokens, span, typedefs, *around)
        #: What each identifier and each declaration names.
        self.symbols: dict[Node, Symbol] = {}
        self.parameters: list[Symbol] = []
        #: The type that each `sizeof(...)` is applied to.
        self.measured: dict[Node, CType] = {}
        self._typedefs = typedefs
        self._declarations = DeclaratorReader(self)
        self._types: dict[Node, CType] = {}
        self._values: dict[Node, Number | None] = {}
        for node in self.parsed.nodes:
            self._bind(node)

    def _bind(self, node: Node) -> None:
        match node:
            case c_ast.ID() if node.name == OPAQUE:
                self._look_inside(node)
            case c_ast.ID():
                if symbol := self.scope.lookup(node.name):
                    self.symbols[node] = symbol
            case c_ast.Decl() | c_ast.Typedef():
                self._declare(node)
            case c_ast.Typename():
                self._types[node] = self._declarations.type_of(node)
            case c_ast.StructRef():
                self._bind(node.name)
            case c_ast.NamedInitializer():
                self._bind(node.expr)
            case c_ast.FuncDef():
                self._define(node)
            case c_ast.Compound() | c_ast.For():
                outer, self.scope = self.scope, Scope(self.scope)
                for child in node:
                    self._bind(child)
                self.scope = outer
            case _:
                for child in node:
                    self._bind(child)

    def _declare(self, node: Node) -> None:
        kind = self._declarations.type_of(node)
        if not node.name:
            return
        if isinstance(node, c_ast.Typedef):
            role = SymbolRole.TYPEDEF
            if not kind.body.name and kind.body.listed is not None:
                kind.body.name = node.name
            if node.name == "atomic_flag":  # each compiler has its own name for the member
                kind.body.listed = [replace(each, name="") for each in kind.body.members]
        elif kind.kind is Kind.FUNCTION:
            role = SymbolRole.FUNCTION
        else:
            role = (
                SymbolRole.LOCAL
                if self.scope.parent and "extern" not in node.storage
                else SymbolRole.GLOBAL
            )
        symbol = Symbol(node.name, role, kind, static="static" in node.storage)
        symbol.system = self.origin.system
        if self.scope.parent and role in (SymbolRole.FUNCTION, SymbolRole.GLOBAL):
            scope: Scope | None = self.scope
            while scope:  # `extern` looks past the locals of the same name
                if (found := scope.lookup(node.name)) and found.role in _LINKED:
                    symbol = found
                    break
                scope = scope.parent
        self.scope.symbols[node.name] = self.symbols[node] = symbol
        if getattr(node, "init", None) is not None:
            self._bind(node.init)
            self._initialise(symbol, node.init)
            if view.CONSTEXPR_STORAGE in node.storage and symbol.type.is_number:
                symbol.role, symbol.static = SymbolRole.CONSTANT, False

    def _initialise(self, symbol: Symbol, value: Node) -> None:
        kind = symbol.type
        if kind.kind is Kind.OPAQUE and not (kind.words or kind.alias):  # as for `auto`
            kind = symbol.type = value_type(self.type_of(value).decayed()).qualified(
                kind.qualifiers
            )
        elif kind.kind is Kind.ARRAY and kind.length is None:
            if (text := self.string(value)) is not None:
                is_wide = self.type_of(value).estimated
                symbol.type = replace(kind, length=len(text) + 1, estimated=is_wide)
            elif isinstance(value, c_ast.InitList) and self._is_plain_list(value, kind.target):
                symbol.type = replace(kind, length=len(value.exprs))
        symbol.initialiser = self, value
        if kind.const and kind.is_number:
            symbol.value = self.value(value)
        if symbol.role is SymbolRole.GLOBAL or symbol.static or kind.read_only:
            symbol.literals = tuple(dict.fromkeys(self.literals(value)))[:_MAX_TABLE_LITERALS]
            named = (self.symbols.get(each) for each in walk(value))
            roles = (SymbolRole.FUNCTION, SymbolRole.GLOBAL)
            symbol.mentions = tuple(each.name for each in named if each and each.role in roles)

    def _is_plain_list(self, value: Node, item: CType) -> bool:
        """Tell whether each expression of an array's initialiser is one item, in order."""
        if any(isinstance(e, c_ast.NamedInitializer) or self.keyword(e) == TABLE for e in value):
            return False
        braced = all(
            isinstance(e, c_ast.InitList) or self.string(e) is not None for e in value.exprs
        )
        return braced or not (item.is_record or item.kind is Kind.ARRAY)

    def _define(self, node: Node) -> None:
        outer, self.scope = self.scope, Scope(self.scope)
        kind = self._declarations.type_of(node.decl)
        old_style = {
            each.name: self._declarations.type_of(each).decayed() for each in node.param_decls or ()
        }
        for each in kind.parameters:
            each.type = old_style.get(each.name, each.type)
            self.parameters.append(Symbol(each.name, SymbolRole.PARAMETER, each.type))
            self.scope.symbols[each.name] = self.parameters[-1]
        self.symbols[node] = Symbol(
            node.decl.name, SymbolRole.FUNCTION, kind, system=self.origin.system
        )
        self._bind(node.body)
        self.scope = outer

    def _look_inside(self, node: Node) -> None:
        """Find the value of a masked `sizeof` or `nullptr`, or the type of a masked `va_arg`."""
        first, last = self.parsed.span(node)
        texts = self.tokens.words
        if texts[first] == keywords.NULLPTR:
            self._types[node], self._values[node] = ctype.NULLPTR, 0
        elif texts[first] == "sizeof":
            self.measured[node] = self._type_within((first + 2, last - 1))
            size = self.measured[node].natural_size()
            self._types[node], self._values[node] = SIZE, size[0] if size else None
        elif texts[first] == "__builtin_va_arg":
            comma = first + 2
            while texts[comma] != ",":
                comma = max(comma, self.tokens.partner.get(comma, comma)) + 1
            self._types[node] = self._type_within((comma + 1, last - 1))

    def specified(self, node: Node) -> CType | None:
        """Return the type of specifiers that the parser was not shown as they are written."""
        words, at = self.tokens.words, self.parsed.token(node)
        if node.names == ["_Bool"] and self.tokens.texts[at] == "bool":
            return replace(ctype.BOOL, words="bool")
        if view.BIT_INT_TYPE in node.names:
            while words[at] not in ("_BitInt", view.BIT_INT_TYPE):
                at += 1
            if words[at] != "_BitInt":
                return None
            code, operand = self._read_within((at + 1, self.tokens.partner[at + 1]), "")
            width = code.integer(operand)
            return ctype.bit_precise(width, "unsigned" not in node.names) if width else UNKNOWN
        if node.names != [view.UNKNOWN_TYPE]:
            return None
        if words[at] not in keywords.TYPE_CALLS:
            return UNKNOWN
        kind = self._type_within((at + 2, self.tokens.partner[at + 1] - 1))
        return value_type(kind) if words[at] == keywords.TYPEOF_UNQUAL else kind

    def underlying(self, enum: Node) -> CType | None:
        """Return the type that follows the colon of an enum."""
        at = self.parsed.token(enum)
        while self.tokens.words[at] != "enum":
            at -= 1
        span = items.tag_head(self.tokens, at).underlying
        return kind if span and (kind := value_type(self._type_within(span))).is_integer else None

    def _type_within(self, span: Span) -> CType:
        """Return the type that some tokens name, or the type of the expression that they are."""
        first = self.tokens.words[items.skip_ignored(self.tokens, span[0])]
        symbol = self.scope.lookup(first)
        is_type = symbol.role is SymbolRole.TYPEDEF if symbol else first in self._typedefs
        try:
            code, node = self._read_within(span, "0" * (is_type or first in keywords.SPECIFIERS))
        except UnreadableError:
            return UNKNOWN
        return code.type_of(node)

    def _read_within(self, span: Span, cast_operand: str) -> tuple["Code", Node]:
        """Parse some masked tokens in parentheses: an expression, or a cast of `cast_operand`."""
        around = ("int _ = sizeof ((", f") {cast_operand});")
        code = Code(self.tokens, span, self._typedefs, Scope(self.scope), around)
        return code, code.parsed.nodes[0].init.expr

    def is_packed(self) -> bool:
        """Tell whether the attribute `packed` stands anywhere in the declaration."""
        pairs = pairwise(self.tokens.texts[self._span[0] : self._span[1]])
        return any(before in ("(", ",") and word.strip("_") == "packed" for before, word in pairs)

    def keyword(self, node: Node) -> str:
        """Return the first token of a masked expression, such as `sizeof`, or else nothing."""
        masked = isinstance(node, c_ast.ID) and node.name == OPAQUE
        return self.tokens.words[self.parsed.token(node)] if masked else ""

    def spelling(self, node: Node) -> str:
        """Return the tokens of an expression."""
        return self.tokens.text(self.parsed.span(node))

    def line(self, node: Node) -> int:
        """Return the line on which an expression starts."""
        return self.tokens.origin(self.parsed.span(node)[0]).line

    def callee(self, node: Node) -> str:
        """Return the name of the function that a direct call calls, or else nothing."""
        if not (isinstance(node, c_ast.FuncCall) and isinstance(node.name, c_ast.ID)):
            return ""
        symbol = self.symbols.get(node.name)
        return str(node.name.name) if symbol is None or symbol.role is SymbolRole.FUNCTION else ""

    def string(self, node: Node) -> bytes | None:
        """Return the bytes of a string literal."""
        if not (isinstance(node, c_ast.Constant) and node.type == "string"):
            return None
        first, last = self.parsed.span(node)
        return b"".join(map(literals.string, self.tokens.texts[first : last + 1]))

    def literals(self, node: Node) -> Iterator[int | float | bytes]:
        """Yield the largest constant parts of some code, with named constants resolved."""
        pending = [node]
        while pending:
            node = pending.pop()
            symbol = self.symbols.get(node) if isinstance(node, c_ast.ID) else None
            if (text := self.string(node)) is not None:
                yield text
            elif (value := self.value(node)) is not None:
                if self.type_of(node).kind is not Kind.POINTER:
                    yield value
            elif symbol:
                yield from symbol.literals
            elif not self.callee(node).startswith("__assert"):
                pending += reversed(list(node))

    def type_of(self, node: Node) -> CType:
        """Return an expression's type, as well as it is known."""
        if node not in self._types:
            self._types[node] = self._infer(node)
        return self._types[node]

    def _infer(self, node: Node) -> CType:
        match node:
            case c_ast.ID():
                return self.symbols[node].type if node in self.symbols else UNKNOWN
            case c_ast.Constant() if (text := self.string(node)) is not None:
                first, last = self.parsed.span(node)
                is_wide = any(each[0] != '"' for each in self.tokens.texts[first : last + 1])
                return CType(Kind.ARRAY, inner=CHAR, length=len(text) + 1, estimated=is_wide)
            case c_ast.Constant():
                return self._literal_type(self.tokens.words[self.parsed.token(node)])
            case c_ast.Cast():
                return self.type_of(node.to_type)
            case c_ast.CompoundLiteral():
                return self.type_of(node.type)
            case c_ast.ArrayRef():
                return self.type_of(node.name).target
            case c_ast.StructRef():
                owner = self.type_of(node.name)
                member = (owner.target if node.type == "->" else owner).body.member(node.field.name)
                return member.type if member else UNKNOWN
            case c_ast.FuncCall():
                return self.type_of(node.name).decayed().target.target
            case c_ast.Assignment():
                return self.type_of(node.lvalue)
            case c_ast.ExprList():
                return self.type_of(node.exprs[-1])
            case c_ast.TernaryOp():
                return arithmetic.common_type(self.type_of(node.iftrue), self.type_of(node.iffalse))
            case c_ast.UnaryOp():
                return arithmetic.unary_type(node.op, self.type_of(node.expr))
            case c_ast.BinaryOp():
                return arithmetic.binary_type(
                    node.op, self.type_of(node.left), self.type_of(node.right)
                )
        return UNKNOWN

    def integer(self, node: Node) -> int | None:
        """Return the value of an integer constant expression."""
        if isinstance(node, c_ast.ID) and node.name == "*":
            return None
        self._bind(node)
        value = self.value(node)
        return value if isinstance(value, int) else None

    def value(self, node: Node) -> Number | None:
        """Return the value of a constant expression, or `None`."""
        if node not in self._values:
            try:
                self._values[node] = self._evaluate(node)
            except (ArithmeticError, TypeError, ValueError):
                self._values[node] = None
        return self._values[node]

    def _evaluate(self, node: Node) -> Number | None:
        """Evaluate, or raise `TypeError` on meeting a part that has no value."""
        parts: Any
        match node:
            case c_ast.ID():
                return self.symbols[node].value if node in self.symbols else None
            case c_ast.Constant():
                return self._literal(self.tokens.words[self.parsed.token(node)])
            case c_ast.FuncCall() if self.callee(node).startswith("__builtin_"):
                name = self.callee(node).removeprefix("__builtin_")
                return _BUILT_IN_VALUES.get(name, _BUILT_IN_VALUES.get(name[:-1]))
            case c_ast.Cast():
                result: Any = self.value(node.expr)
            case c_ast.UnaryOp() if node.op == "sizeof":
                size = self.type_of(node.expr).natural_size()
                return size[0] if size else None
            case c_ast.UnaryOp() if node.op in "-+~!" and self.value(node.expr) is not None:
                parts = {
                    "-": operator.neg,
                    "+": operator.pos,
                    "~": operator.inv,
                    "!": operator.not_,
                }
                result = parts[node.op](self.value(node.expr))
            case c_ast.TernaryOp() if (test := self.value(node.cond)) is not None:
                result = self.value(node.iftrue if test else node.iffalse)
            case c_ast.BinaryOp() if None not in map(self.value, node):
                parts = [*map(self.value, node)]
                common = promoted(self.type_of(node.left), self.type_of(node.right))
                if node.op not in ("<<", ">>") and common is not UNKNOWN:
                    parts = [converted(cast(Number, each), common) for each in parts]
                result = arithmetic.OPERATIONS[node.op](*parts)
            case _:
                return None
        return None if result is None else converted(result, self.type_of(node))

    @staticmethod
    def _literal_type(token: str) -> CType:
        if token in _TRUTHS:
            return ctype.BOOL
        if token.startswith("u8"):
            return ctype.BYTE
        number = literals.number(token)
        return number[1] if number else INT

    def _literal(self, token: str) -> Number | None:
        if token in _TRUTHS:
            return _TRUTHS[token]
        if token[-1] == "'":
            value = int.from_bytes(literals.string(token), "big")
            narrow = token[0] == "'" and self.char_is_signed and 128 <= value < 256
            return value - 256 * narrow
        number = literals.number(token)
        return number[0] if number else None

    def is_constant(self, node: Node) -> bool:
        """Tell whether the compiler folds an expression, whether or not its value is known here."""
        match node:
            case c_ast.Constant():
                return True
            case c_ast.ID() if node in self.symbols:
                return self.symbols[node].role is SymbolRole.CONSTANT
            case c_ast.ID():
                varying = ("", "__builtin_va_arg", "_Generic", "__builtin_choose_expr", TABLE)
                return self.keyword(node) not in varying
            case c_ast.Cast():
                return self.is_constant(node.expr)
            case c_ast.UnaryOp():
                return node.op == "sizeof" or (node.op in "-+~!" and self.is_constant(node.expr))
            case c_ast.BinaryOp() | c_ast.TernaryOp():
                return all(self.is_constant(each) for each in reversed(list(node)))
        return False
