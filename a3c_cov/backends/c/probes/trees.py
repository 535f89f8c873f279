"""A function's syntax tree in the vocabulary that both languages share."""

from collections import defaultdict

from pycparser import c_ast

from a3c_cov.backends.c.front.code import Code, arguments
from a3c_cov.backends.c.front.ctype import Kind
from a3c_cov.backends.c.front.scope import SymbolRole
from a3c_cov.backends.c.front.syntax import Node
from a3c_cov.backends.c.front.unit import Definition
from a3c_cov.model.tree import MAX_LABEL, Tree, call_kind

_NODES = {
    **{"Decl": "declare", "Compound": "block", "DeclList": "block", "Return": "return"},
    **{"Break": "break", "Continue": "continue", "Goto": "goto", "Label": "label", "If": "if"},
    **{"EmptyStatement": "pass", "TernaryOp": "ternary", "While": "while", "DoWhile": "do"},
    **{"For": "for", "Switch": "switch", "Case": "case", "Default": "default", "Cast": "cast"},
    **{"StructRef": "attribute", "ArrayRef": "index", "ExprList": "comma", "InitList": "list"},
    **{"CompoundLiteral": "tuple", "NamedInitializer": "argument", "Typedef": "declare"},
}
_BINARY = {
    **{"&&": "and", "||": "or", "==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt"},
    **{">=": "ge", "+": "add", "-": "sub", "*": "mul", "/": "div", "%": "mod", "&": "bit_and"},
    **{"|": "bit_or", "^": "bit_xor", "<<": "shift_left", ">>": "shift_right"},
}
_UNARY = {
    **{"!": "not", "-": "neg", "+": "expression", "~": "bit_not", "&": "address"},
    **{"*": "dereference", "++": "increment", "p++": "increment", "--": "decrement"},
    **{"p--": "decrement", "sizeof": "sizeof"},
}


class FunctionTree:
    """The neutral tree of a function, and where each of pycparser's nodes went."""

    def __init__(self, definition: Definition) -> None:
        code = definition.code
        kinds, parents = ["function"], [-1]
        labels = [str(definition.node.decl.name)]
        self.index: dict[Node, int] = {}
        #: The nodes that mention each variable, member or called function.
        self.uses: defaultdict[str, list[int]] = defaultdict(list)
        for parameter in code.parameters:
            self.uses[parameter.name].append(len(kinds))
            kinds.append("parameter")
            parents.append(0)
            labels.append(parameter.name)
        pending = [(definition.node.body, 0)]
        while pending:
            node, parent = pending.pop()
            self.index[node] = len(kinds)
            kind, children = _describe(code, node)
            if name := _mentioned(code, node):
                self.uses[name].append(len(kinds))
            pending += [(child, len(kinds)) for child in reversed(children)]
            kinds.append(kind)
            parents.append(parent)
            labels.append(name or _spelled(code, node))
        self.tree = Tree(tuple(kinds), tuple(parents), tuple(labels))


def _mentioned(code: Code, node: Node) -> str:
    if isinstance(node, c_ast.StructRef):
        return str(node.field.name)
    return str(node.name) if isinstance(node, c_ast.ID) else code.callee(node)


def _spelled(code: Code, node: Node) -> str:
    """Return a declared name, or a literal as Python would print its value."""
    if isinstance(node, c_ast.Decl):
        return str(node.name or "")
    if not isinstance(node, c_ast.Constant):
        return ""
    text = code.spelling(node)
    if text[-1] in "'\"":
        return text.partition(text[-1])[2][:-1][:MAX_LABEL]
    return text if (value := code.value(node)) is None else str(value)


def _describe(code: Code, node: Node) -> tuple[str, list[Node]]:
    """Return a node's kind and the children that the tree keeps."""
    kind = _NODES.get(type(node).__name__, "unknown")
    match node:
        case c_ast.ID():
            symbol = code.symbols.get(node)
            if symbol and symbol.role is SymbolRole.CONSTANT:
                return "int", []
            return "sizeof" if code.keyword(node) == "sizeof" else "name", []
        case c_ast.Constant():
            last = code.spelling(node)[-1]
            number = "float" if code.type_of(node).kind is Kind.FLOAT else "int"
            return {'"': "string", "'": "char"}.get(last, number), []
        case c_ast.Cast() if code.type_of(node).kind is Kind.POINTER and code.value(node) == 0:
            return "none", []
        case c_ast.Cast() | c_ast.NamedInitializer():
            return kind, [node.expr]
        case c_ast.BinaryOp():
            return _BINARY[node.op], [node.left, node.right]
        case c_ast.UnaryOp():
            return _UNARY.get(node.op, "unknown"), [] if node.op == "sizeof" else [node.expr]
        case c_ast.Assignment():
            return "assign" if node.op == "=" else "update", [node.lvalue, node.rvalue]
        case c_ast.FuncCall():
            name = code.callee(node)
            if name.startswith("__assert"):
                return "raise", []
            called = [] if name else [node.name]
            return call_kind(name.removeprefix("__builtin_")), called + arguments(node)
        case c_ast.StructRef():
            return kind, [node.name]
        case c_ast.Decl() | c_ast.Typedef() | c_ast.CompoundLiteral():
            return kind, [node.init] if getattr(node, "init", None) is not None else []
    return kind, list(node)
