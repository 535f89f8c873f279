"""Examples from annotations: the rules guess a parameter's kind with its annotation hidden."""

import ast
from collections.abc import Iterator

from a3c_cov.model.program import Module
from a3c_cov.model.types import Union
from a3c_cov.policy.value_model import describe_options
from training.values.examples import Example, normalised

#: By a function's first line and a parameter's name: the options that its annotation allows.
Stated = dict[tuple[int, str], frozenset[str]]

_KINDS = {
    name: frozenset(kinds.split())
    for kinds, names in {
        "int": "int",
        "float": "float",
        "bool": "bool",
        "text": "str AnyStr",
        "bytes": "bytes bytearray",
        "list": "list List",
        "list tuple": "Sequence Iterable Collection",
        "tuple": "tuple Tuple",
        "set": "set Set frozenset FrozenSet AbstractSet",
        "dict": "dict Dict Mapping MutableMapping",
        "constant": "Literal type Type",
        "none": "None",
    }.items()
    for name in names.split()
}
_OBJECTS = frozenset({"object", "fake", "record"})
#: An annotation says nothing on how often these should be tried, so they keep the rules' share.
UNSTATED = frozenset({"none", "left_out", "wrong"})


def kinds_of(annotation: ast.expr, classes: frozenset[str]) -> frozenset[str] | None:
    """Return the options that an annotation allows, or `None` if it may be an alias for any."""
    parts = None
    match annotation:
        case ast.Constant(str(text)):
            try:
                parts = [ast.parse(text, mode="eval").body]
            except SyntaxError:
                return None
        case ast.BinOp(left, ast.BitOr(), right):
            parts = [left, right]
        case ast.Subscript(base, inner) if _name(base) in ("Optional", "Union"):
            parts = inner.elts if isinstance(inner, ast.Tuple) else [inner]
    if parts is None:
        name = _name(annotation)
        return _KINDS.get(name, _OBJECTS if name in classes or name == "Callable" else None)
    found = [kinds for part in parts if (kinds := kinds_of(part, classes)) is not None]
    return frozenset().union(*found) if len(found) == len(parts) else None


def _name(node: ast.expr) -> str:
    return ast.unparse(node).partition("[")[0].rpartition(".")[2]


def _parameters(tree: ast.AST) -> Iterator[tuple[ast.FunctionDef | ast.AsyncFunctionDef, ast.arg]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            given = node.args
            yield from ((node, x) for x in (*given.posonlyargs, *given.args, *given.kwonlyargs))


def hidden(source: str, classes: frozenset[str]) -> tuple[str, Stated]:
    """Return a module without its parameters' annotations, and what those said.

    `classes` are the names that are known to be classes.
    """
    text = ast.unparse(ast.parse(source))  # so that taking annotations out moves no line
    tree, stated = ast.parse(text), {}
    for function, parameter in _parameters(tree):
        if parameter.annotation and (kinds := kinds_of(parameter.annotation, classes)):
            stated[function.lineno, parameter.arg] = kinds
        parameter.annotation = None
    return ast.unparse(tree), stated


def from_annotations(module: Module, stated: Stated) -> Iterator[Example]:
    """Yield an example for each parameter for which the rules offer a right and a wrong kind."""
    for index, function in enumerate(module.functions):
        for part in function.signature.fields if function.listed and function.signature else ():
            kinds = stated.get((function.line, part.name))
            if not kinds or not isinstance(part.type, Union):
                continue
            options, rules = describe_options(part.type, "python"), normalised(part.type.weights)
            judged = {i for i, option in enumerate(options) if option.name not in UNSTATED}
            right = {i for i in judged if options[i].name in kinds and rules[i]}
            if right and right != judged:
                scale = sum(rules[i] for i in judged) / sum(rules[i] for i in right)
                target = [
                    share * (scale * (i in right) if i in judged else 1)
                    for i, share in enumerate(rules)
                ]
                yield Example("annotations", index, part.name, options, rules, target)
