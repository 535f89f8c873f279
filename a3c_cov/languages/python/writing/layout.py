"""Lay out statements as `ruff format` would leave them.

Whatever does not fit on a line is opened out with a trailing comma, which the formatter respects
at any line length. So only a few of its rules have to be known here.
"""

import ast
import unicodedata
from collections.abc import Iterator

from a3c_cov.languages.python.child.source import literal

WIDTH = 88
INDENT = "    "


def width(text: str) -> int:
    """Return the columns that text takes."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def fits(line: str) -> bool:
    """Tell whether a line is short enough."""
    return width(line) <= WIDTH


def lay_out(line: str, end: str = "") -> list[str]:
    """Return the lines of an indented statement, comment or header, or of an item and `end`."""
    text = line.lstrip()
    indent = line[: len(line) - len(text)]
    if text.startswith(("#", '"""')) or not text:
        return [line]
    if text.startswith("def "):
        call = _parsed(text[4:-1]).value  # type: ignore[attr-defined]
        return _broken(call, indent, "def ", ":")
    match _parsed(text + " pass" if text.endswith(":") else text):
        case ast.With(items=[item]):
            name = f" as {ast.unparse(item.optional_vars)}" if item.optional_vars else ""
            return _broken(item.context_expr, indent, "with ", name + ":")
        case ast.Assert(test=ast.Compare(left=left, ops=[operator], comparators=[right])):
            start = "assert " + ast.unparse(ast.Compare(left, [operator], [ast.Name("")]))
            return _operand(right, indent, start)
        case ast.Assert(test=test):
            return _broken(test, indent, "assert ", "")
        case ast.Assign(targets=[target], value=value):
            return _operand(value, indent, f"{ast.unparse(target)} = ")
        case ast.Expr(value=ast.Yield()):
            return [line]
        case ast.Expr(value=value):
            return _broken(value, indent, "", end)
        case statement:
            return [indent + ast.unparse(statement)]


class _Respell(ast.NodeTransformer):
    """Replaces each literal with a name that holds its final spelling."""

    def __init__(self, text: str) -> None:
        self._source = text.encode()

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        source = self._source[node.col_offset : node.end_col_offset].decode()
        kept = source.startswith('r"') or not isinstance(node.value, str | bytes | int | float)
        name = ast.Name(source if kept else literal(node.value))
        if not kept and isinstance(node.value, str | bytes):
            name.text = node.value  # type: ignore[attr-defined]
        return name

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        if isinstance(node.value, ast.Constant) and isinstance(node.value.value, int | float):
            return ast.Attribute(ast.Name(f"({literal(node.value.value)})"), node.attr)
        self.generic_visit(node)
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if [*map(type, node.args + node.keywords)] == [ast.GeneratorExp]:
            node.args = [ast.Name(ast.unparse(node.args[0])[1:-1])]
            node.bare = True  # type: ignore[attr-defined]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        simple = _is_simple(node.left) and _is_simple(node.right)
        if isinstance(node.op, ast.Pow) and simple and not isinstance(node.left, ast.UnaryOp):
            return ast.Name(f"{ast.unparse(node.left)}**{ast.unparse(node.right)}")
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        return ast.Name(self._source[node.col_offset : node.end_col_offset].decode())


def _is_simple(node: ast.expr) -> bool:
    """Tell whether the formatter writes `**` without spaces beside this operand."""
    while isinstance(node, ast.Attribute | ast.UnaryOp):
        node = node.value if isinstance(node, ast.Attribute) else node.operand
    return isinstance(node, ast.Name) and not hasattr(node, "text")


def _parsed(text: str) -> ast.stmt:
    statement: ast.stmt = _Respell(text).visit(ast.parse(text).body[0])
    return statement


def _operand(node: ast.expr, indent: str, start: str) -> list[str]:
    """Lay out the right side of a statement. If it cannot be opened out, brackets may help."""
    lines = _broken(node, indent, start, "")
    inner = indent + INDENT + ast.unparse(node)
    if len(lines) > 1 or fits(lines[0]) or not (fits(inner) or start.startswith("assert")):
        return lines
    return [f"{indent}{start}(", inner, indent + ")"]


def _broken(node: ast.expr, indent: str, start: str, end: str) -> list[str]:
    """Return the lines of an expression that stands between `start` and `end`."""
    line = indent + start + ast.unparse(node) + end
    if fits(line):
        return [line]
    inner = indent + INDENT
    match node:
        case ast.Name() if hasattr(node, "text"):
            pieces = [inner + piece for piece in _pieces(node.text, WIDTH - len(inner))]
            return [f"{indent}{start}(", *pieces, f"{indent}){end}"] if pieces else [line]
        case ast.Starred(value=value):
            return _broken(value, indent, start + "*", end)
        case ast.Attribute(value=value, attr=name):
            return _broken(value, indent, start, f".{name}{end}")
        case ast.Call(func=callee, args=[generator]) if hasattr(node, "bare"):
            return [
                *_broken(callee, indent, start, "("),
                inner + ast.unparse(generator),
                f"{indent}){end}",
            ]
        case ast.Call(func=callee, args=arguments, keywords=keywords):
            parts = [("", argument) for argument in arguments]
            parts += [(f"{x.arg}=" if x.arg else "**", x.value) for x in keywords]
            if not parts:
                return _broken(callee, indent, start, "()" + end)
            opening, closing = _broken(callee, indent, start, "("), ")"
        case ast.Dict(keys=keys, values=values) if keys:
            parts = [
                (f"{ast.unparse(key)}: " if key else "**", x)
                for key, x in zip(keys, values, strict=True)
            ]
            opening, closing = [indent + start + "{"], "}"
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items) if items:
            brackets = {ast.List: "[]", ast.Tuple: "()", ast.Set: "{}"}[type(node)]
            parts = [("", item) for item in items]
            opening, closing = [indent + start + brackets[0]], brackets[1]
        case _:
            return [line]
    body = [line for label, part in parts for line in _broken(part, inner, label, ",")]
    return [*opening, *body, indent + closing + end]


def _pieces(text: str | bytes, room: int) -> Iterator[str]:
    """Yield literals that add up to `text`, broken after a line or a word where possible."""
    newline, space = ("\n", " ") if isinstance(text, str) else (b"\n", b" ")
    if width(literal(text)) <= room:
        yield literal(text)
        return
    while text:
        size = min(len(text), max(room, 1))
        while size > 1 and width(literal(text[:size])) > room:
            size -= 1
        line_end = text.find(newline, 0, size) + 1  # type: ignore[arg-type]
        word_end = text.rfind(space, size // 2, size) + 1  # type: ignore[arg-type]
        size = line_end or (size < len(text) and word_end) or size
        yield literal(text[:size])
        text = text[size:]
