"""A function's syntax tree in the vocabulary of `model.tree`."""

from __future__ import annotations

import ast

from ....model.tree import MAX_LABEL, Tree, call_kind
from .outline import FUNCTION_NODES, FunctionNode, last_name, parameters

_KINDS = {
    name: kind
    for kind, names in {
        "function": "FunctionDef AsyncFunctionDef",
        "class": "ClassDef",
        "expression": "Expr",
        "assign": "Assign AnnAssign NamedExpr",
        "update": "AugAssign",
        "return": "Return",
        "break": "Break",
        "continue": "Continue",
        "pass": "Pass",
        "if": "If",
        "ternary": "IfExp",
        "while": "While",
        "for": "For AsyncFor comprehension",
        "switch": "Match",
        "case": "match_case",
        "try": "Try TryStar",
        "handler": "ExceptHandler",
        "raise": "Raise",
        "assert": "Assert",
        "with": "With AsyncWith",
        "import": "Import ImportFrom",
        "delete": "Delete",
        "yield": "Yield YieldFrom",
        "await": "Await",
        "lambda": "Lambda",
        "comprehension": "ListComp SetComp DictComp GeneratorExp",
        "global": "Global Nonlocal",
        "name": "Name MatchAs",
        "attribute": "Attribute",
        "index": "Subscript",
        "slice": "Slice",
        "argument": "keyword",
        "parameter": "arg",
        "spread": "Starred MatchStar",
        "format": "JoinedStr",
        "list": "List MatchSequence",
        "tuple": "Tuple",
        "set": "Set",
        "dict": "Dict MatchMapping",
        "call_isinstance": "MatchClass",
        "and": "And",
        "or": "Or MatchOr",
        "not": "Not",
        "eq": "Eq MatchValue",
        "ne": "NotEq",
        "lt": "Lt",
        "le": "LtE",
        "gt": "Gt",
        "ge": "GtE",
        "is": "Is MatchSingleton",
        "is_not": "IsNot",
        "in": "In",
        "not_in": "NotIn",
        "add": "Add UAdd",
        "sub": "Sub",
        "mul": "Mult MatMult",
        "div": "Div",
        "floordiv": "FloorDiv",
        "mod": "Mod",
        "pow": "Pow",
        "neg": "USub",
        "bit_and": "BitAnd",
        "bit_or": "BitOr",
        "bit_xor": "BitXor",
        "bit_not": "Invert",
        "shift_left": "LShift",
        "shift_right": "RShift",
    }.items()
    for name in names.split()
}
_LITERALS = {int: "int", float: "float", str: "string", bytes: "bytes", bool: "bool"}
_SILENT = (ast.expr_context, ast.boolop, ast.cmpop, ast.unaryop, ast.operator, ast.alias)
_LEAVES = (ast.Name, ast.Constant, *FUNCTION_NODES, ast.ClassDef)
_TRANSPARENT = (ast.withitem, ast.FormattedValue, ast.arguments)


class NeutralTree:
    """Kinds and parents in preorder, with the way back from Python's own nodes."""

    def __init__(self, function: FunctionNode) -> None:
        self.kinds = ["function"]
        self.parents = [-1]
        self.labels = [function.name]
        #: The nodes that mention each name.
        self.mentions: dict[str, list[int]] = {}
        self._numbers: dict[int, int] = {}
        body = function.body[1:] if ast.get_docstring(function, clean=False) else function.body
        stack: list[tuple[ast.AST | list[ast.stmt], int]] = [(body, 0)]
        stack += [(parameter, 0) for parameter in reversed(parameters(function))]
        while stack:
            node, parent = stack.pop()
            number = parent if isinstance(node, _TRANSPARENT) else self._add(node, parent)
            stack += [(child, number) for child in reversed(_children(node))]

    @property
    def tree(self) -> Tree:
        """The tree as the model holds it."""
        return Tree(tuple(self.kinds), tuple(self.parents), tuple(self.labels))

    def number(self, node: ast.AST) -> int:
        """Return where `node` stands, or 0 if it has no place of its own."""
        return self._numbers.get(id(node), 0)

    def _add(self, node: ast.AST | list[ast.stmt], parent: int) -> int:
        number = self._numbers[id(node)] = len(self.kinds)
        self.kinds.append(_kind(node))
        self.parents.append(parent)
        self.labels.append(_label(node))
        if isinstance(node, (ast.Name, ast.Attribute)):
            self.mentions.setdefault(last_name(node), []).append(number)
        elif isinstance(node, ast.arg):
            self.mentions.setdefault(node.arg, []).append(number)
        return number


def _kind(node: ast.AST | list[ast.stmt]) -> str:
    if isinstance(node, list):
        return "block"
    if isinstance(node, ast.Constant):
        return _LITERALS.get(type(node.value), "none")
    if isinstance(node, ast.Call):
        return call_kind(last_name(node.func))
    if isinstance(node, (ast.BoolOp, ast.BinOp, ast.UnaryOp)):
        node = node.op
    elif isinstance(node, ast.Compare):
        node = node.ops[0]
    return _KINDS.get(type(node).__name__, "unknown")


def _label(node: ast.AST | list[ast.stmt]) -> str:
    if isinstance(node, (ast.Name, ast.Attribute)):
        return last_name(node)
    if isinstance(node, ast.Call):
        return "." * isinstance(node.func, ast.Attribute) + last_name(node.func)
    if isinstance(node, (ast.arg, ast.keyword)):
        return node.arg or ""
    value = node.value if isinstance(node, ast.Constant) else None
    if isinstance(value, bytes):
        return value[:MAX_LABEL].decode("latin-1")
    if isinstance(value, int):  # one of thousands of digits cannot be printed
        return str(min(value, 1 << 64))
    return str(value)[:MAX_LABEL] if isinstance(value, (str, float)) else ""


def _children(node: ast.AST | list[ast.stmt]) -> list[ast.AST | list[ast.stmt]]:
    if isinstance(node, list):
        return list(node)
    if isinstance(node, _LEAVES):
        return []
    if isinstance(node, ast.Call):  # the callee's name is its label
        callee = [node.func.value] if isinstance(node.func, ast.Attribute) else []
        return [*callee, *node.args, *node.keywords]
    children: list[ast.AST | list[ast.stmt]] = []
    for field, value in ast.iter_fields(node):
        if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
            children.append(value)
        elif field != "annotation":
            items = value if isinstance(value, list) else [value]
            children += [x for x in items if isinstance(x, ast.AST) and not isinstance(x, _SILENT)]
    return children
