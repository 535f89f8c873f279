"""Read the expressions of a function, and note what they do with each value."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Sequence
from typing import Any

from .. import outline
from ..symbols import MISSING, member
from .calls import LOOKUPS, CallAnalysis
from .class_info import only_refuses
from .name_heuristics import CONVERTS
from .program_objects import SIGNS
from .scopes import CallSite, File, FunctionScope, OuterCall, ProjectIndex
from .uses import AT, EACH, ITEM, KEY, KEYED, RESULT, SCALARS, Use, dict_of, list_of

Names = dict[str, Use]

# By operator: the special method that it needs, and the types that it suggests.
_OPERATORS: dict[type, tuple[str, tuple[type, ...]]] = {
    ast.Add: ("__add__", ()),
    ast.Sub: ("__sub__", (int, float)),
    ast.Mult: ("__mul__", (int, float)),
    ast.Div: ("__truediv__", (float, int)),
    ast.FloorDiv: ("__floordiv__", (int,)),
    ast.Mod: ("__mod__", (int,)),
    ast.Pow: ("__pow__", (int, float)),
    ast.LShift: ("__lshift__", (int,)),
    ast.RShift: ("__rshift__", (int,)),
    ast.BitAnd: ("__and__", (int,)),
    ast.BitOr: ("__or__", (int,)),
    ast.BitXor: ("__xor__", (int,)),
    ast.MatMult: ("__matmul__", ()),
}
_DISPLAYS = {ast.List: list, ast.Tuple: tuple, ast.Set: set, ast.ListComp: list, ast.SetComp: set}


class ExpressionReader:
    """`value` calls the method that is named for a node's class, which returns the node's use."""

    def __init__(
        self,
        project: ProjectIndex,
        calls: CallAnalysis,
        file: File,
        scope: FunctionScope,
        names: Names,
    ) -> None:
        self.names = names
        self._project = project
        self._calls = calls
        self._file = file
        self._scope = calls.caller = scope
        self._owner = scope.owner
        self._receiver = scope.parameters[0].use if scope.bound and self._owner else None
        self._handled: list[type] = []
        self._waits = False
        self._uses: dict[ast.AST | None, Use] = {}
        if self._receiver:
            self._receiver.vote(self._owner, 2.0)

    def block(self, body: Sequence[ast.AST]) -> None:
        """Read some nodes in order."""
        for statement in body:
            self.value(statement)

    def value(self, node: ast.AST | None) -> Use:
        """Read a node, and return the record of what is done with its value."""
        if handler := getattr(self, "_" + type(node).__name__, None):
            use = self._uses[node] = handler(node) or Use()
            return use
        if node is not None and not isinstance(node, (*outline.FUNCTION_NODES, ast.ClassDef)):
            self.block(list(ast.iter_child_nodes(node)))
        return Use()

    def _comprehension(self, node: Any) -> None:
        series = self.value(node.iter)
        waits = isinstance(node, ast.AsyncFor) or getattr(node, "is_async", False)
        series.need("__aiter__" if waits else "__iter__")
        self._bind(node.target, series.part(EACH))
        self.block(getattr(node, "ifs", ()))

    def _narrow(self, test: ast.expr) -> list[Use]:
        """Give each name whose type `test` checks a use of its own, for the code behind it."""
        narrowed = []
        for call in test.values if isinstance(test, ast.BoolOp) else [test]:
            if isinstance(call, ast.Call) and call.args and isinstance(call.args[0], ast.Name):
                name, tester = call.args[0].id, outline.last_name(call)
                if name in self.names and tester in ("isinstance", "hasattr", "callable"):
                    narrowed.append(Use(name=name))
                    self.names[name].narrowed.append(narrowed[-1])
                    self.names[name] = narrowed[-1]
        return narrowed

    def _bind(self, target: ast.expr, value: Use) -> None:
        if isinstance(target, ast.Name):
            self.names[target.id] = value
            value.name = value.name or target.id
        elif isinstance(target, (ast.Tuple, ast.List)):
            value.need("__iter__")
            if not any(isinstance(part, ast.Starred) for part in target.elts):
                value.size = len(target.elts)
            for place, part in enumerate(target.elts):
                if isinstance(part, ast.Starred):
                    self._bind(part.value, list_of(value))
                else:
                    self._bind(part, value.part((AT, place)))
        else:
            place_of = self.value(target)
            value.flow(place_of)
            if isinstance(target, ast.Attribute):
                self._uses.get(target.value, Use()).marks.add("changed")
            if isinstance(target, ast.Subscript):
                self.value(target.value).need("__setitem__")

    # Expressions

    def _Constant(self, node: ast.Constant) -> Use:
        return Use.of(node.value)

    def _Name(self, node: ast.Name) -> Use:
        if node.id not in self.names:
            found = self._file.symbols.find(node.id)
            use = Use() if found is MISSING else Use.of(found)
            self._scope.global_uses.append((node.id, use))
            if self._file is self._project.target:
                self._scope.globals_read.append(node.id)
                use.handled += self._handled
                self._project.field(None, f"<global> {node.id}").onward.append(use)
            return use
        use = self.names[node.id]
        use.handled += [error for error in self._handled if error not in use.handled]
        return use

    def _Attribute(self, node: ast.Attribute) -> Use:
        use = self._attribute(self.value(node.value), self._stored_name(node.attr))
        is_global = isinstance(node.value, ast.Name) and node.value.id not in self.names
        if is_global and self._file is self._project.target:
            self._scope.globals_read.append(path := outline.dotted_name(node))
            self._project.field(None, f"<global> {path}").onward.append(use)
        return use

    def _stored_name(self, name: str) -> str:
        """In a class `C`, the attribute `__x` is `_C__x`."""
        private = name.startswith("__") and not name.endswith("__")
        return f"_{self._owner.__name__.lstrip('_')}{name}" if private and self._owner else name

    def _attribute(self, holder: Use, name: str) -> Use:
        if holder is self._receiver:
            self._scope.fields_read.append(name)
            field, shared = self._project.field(self._owner, name), member(self._owner, name)
            if type(shared) in (*SCALARS, list, tuple, set, frozenset, dict) and not field.sources:
                Use.of(shared).flow(field)
            return field
        if (found := member(holder.live, name)) is not MISSING and not holder.exact:
            return Use.of(found)
        holder.need(name)
        if name.startswith("__") and name in SIGNS:
            holder.marks.add(SIGNS[name])
        if "." + name not in holder.parts:
            self._project.field(None, name).onward.append(holder.part("." + name))
        return holder.part("." + name)

    def _Subscript(self, node: ast.Subscript) -> Use:
        holder = self.value(node.value)
        holder.need("__getitem__")
        if not isinstance(node.slice, ast.Slice):
            return self._calls.looked_up(holder, self.value(node.slice))
        for bound in (node.slice.lower, node.slice.upper, node.slice.step):
            self.value(bound).vote(int)
        holder.need("index")  # which every sequence has, and no mapping
        return self._calls.alike(holder)

    def _Call(self, node: ast.Call) -> Use:
        result = self._result_of(node)
        if CONVERTS.fullmatch(outline.last_name(node)):
            is_method = outline.last_name(node) in dir(str) + dir(bytes)
            source = getattr(node.func, "value", None) if is_method else next(iter(node.args), None)
            result.original = self._uses.get(source)
        given: list[tuple[int | str, ast.expr]] = [*enumerate(node.args)]
        given += [(keyword.arg, keyword.value) for keyword in node.keywords if keyword.arg]
        named = [(place, self.names.get(getattr(value, "id", ""))) for place, value in given]
        result.callbacks += [(at, x.closure) for at, x in named if x and x.closure is not None]
        result.handled += [error for error in self._handled if error not in result.handled]
        if self._file is self._project.target:
            self._note_outer_call(node, result)
        path = outline.dotted_name(node.func)
        is_global = path and path.partition(".")[0] not in self.names
        real = self._file.symbols.find(path) if is_global else MISSING
        arguments = [self._uses.get(each) or Use() for each in node.args]
        self._scope.call_sites.append(CallSite(node, real, arguments, result, list(self._handled)))
        return result

    def _note_outer_call(self, call: ast.Call, result: Use) -> None:
        path = outline.dotted_name(callee := call.func)
        first, _, rest = path.partition(".")
        if isinstance(callee, ast.Attribute) and outline.last_name(callee.value) == "super":
            bases = self._owner.__mro__[1:] if self._owner else ()
            found = (member(base, callee.attr) for base in bases if callee.attr in vars(base))
            through, path, real = "super", callee.attr, next(found, MISSING)
        elif self._receiver and self.names.get(first) is self._receiver and rest.isidentifier():
            through, path, real = "self", rest, member(self._owner, self._stored_name(rest))
        elif path and first not in self.names:
            through, real = "global", self._file.symbols.find(path)
        else:
            return
        written = self._project.written(real)
        own = getattr(real, "__module__", None) == self._file.symbols.module.__name__
        is_field = real is MISSING and self._project.field(self._owner, path).sources
        is_own = own or (written and written.file is self._file)
        if not (is_own or is_field) or (through == "self" and written and only_refuses(written)):
            use = Use(name=path.rpartition(".")[2])
            use.parts[RESULT], use.handled = result, list(self._handled)
            result.marks.add("from a call")
            use.key = getattr(call.args[0], "value", None) if call.args else None
            self._scope.outer_calls.append(OuterCall(through, path, real, use))

    def _result_of(self, node: ast.Call) -> Use:
        arguments = [self.value(part) for part in node.args if not isinstance(part, ast.Starred)]
        spread = [self.value(part.value) for part in node.args if isinstance(part, ast.Starred)]
        keywords = {keyword.arg or "**": self.value(keyword.value) for keyword in node.keywords}
        for argument in (*arguments, *spread, *keywords.values()):
            argument.marks.add("passed")
        if spread:
            keywords["*"] = spread[0]
        if not isinstance(node.func, ast.Attribute):
            callee = self.value(node.func)
            if callee.live is getattr and arguments[1:] and arguments[0] is self._receiver:
                names = [name for name in arguments[1].values if isinstance(name, str)]
                return self._attribute(arguments[0], names[0]) if names else Use()
            if callee is self._receiver and self._owner:
                callee = Use.of(self._owner)
            return self._calls.call(callee, arguments, keywords)
        name = self._stored_name(node.func.attr)
        if self._owner and outline.last_name(node.func.value) == "super":
            base = next((x for x in self._owner.__mro__[1:] if name in vars(x)), object)
            return self._calls.inherited(base, name, arguments, keywords)
        holder = self.value(node.func.value)
        callee = self._attribute(holder, name)
        in_dict = holder is self._receiver and member(self._owner, name) is member(dict, name)
        if in_dict and name in LOOKUPS:
            return self._calls.method(holder, Use(), name, arguments, keywords)
        if holder is self._receiver and (method := member(self._owner, name)) is not MISSING:
            self._calls.overrides(name, arguments, keywords)
            return self._calls.known_method(method, arguments, keywords)
        if holder is self._receiver or (callee.live is not MISSING and not holder.parts):
            return self._calls.call(callee, arguments, keywords, holder.live)
        return self._calls.method(holder, callee, name, arguments, keywords)

    def _Await(self, node: ast.Await) -> Use:
        value = self.value(node.value)
        value.marks.add("awaited")
        return value

    def _Starred(self, node: ast.Starred | ast.YieldFrom) -> Use:
        series = self.value(node.value)
        series.need("__iter__")
        return series.part(EACH)

    _YieldFrom = _Starred

    def _JoinedStr(self, node: ast.JoinedStr) -> Use:
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                specifier = ast.unparse(part.format_spec)[-2] if part.format_spec else ""
                self.value(part.value).vote({"d": int, "x": int, "f": float}.get(specifier, Any))
        return Use(str)

    def _UnaryOp(self, node: ast.UnaryOp) -> Use:
        operand = self.value(node.operand)
        if isinstance(node.op, ast.Not):
            operand.marks.add("truth")
            return Use(bool)
        if operand.exact and type(operand.values[0]) in (int, float):
            return Use.of(-operand.values[0]) if isinstance(node.op, ast.USub) else operand
        operand.need("__neg__")
        return operand

    def _BinOp(self, node: ast.BinOp) -> Use:
        return self._combined(node.op, self.value(node.left), self.value(node.right))

    def _combined(self, operator: ast.operator, left: Use, right: Use) -> Use:
        method, hints = _OPERATORS[type(operator)]
        for series, other in ((left, right), (right, left)):
            if series.votes.get(str, 0) + series.votes.get(list, 0) >= 2:
                if isinstance(operator, ast.Mult):
                    other.vote(int, 2.0)
                    return self._calls.alike(series)
                if isinstance(operator, ast.Mod) and series is left:
                    if left.exact and "%s" in str(left.values[0]):
                        other.vote(str, 0.3)
                    return Use(str)
        if isinstance(operator, ast.BitOr) and (left.is_a(dict) or right.is_a(dict)):
            return dict_of(left, right)
        joins_lists = isinstance(operator, ast.Add) and (left.is_a(list) or right.is_a(list))
        result = list_of(left, right) if joins_lists else Use()
        for operand in (left, right):
            operand.need(method)
            operand.pair(result)
            for place, hint in enumerate(hints):
                operand.vote(hint, 0.15 if place else 0.4)
        if isinstance(operator, ast.Sub):
            left.part("-").onward.append(result)
            right.part("-").onward.append(result)
        return result

    def _BoolOp(self, node: ast.BoolOp) -> Use:
        before, values = dict(self.names), []
        for operand in node.values:
            values.append(self.value(operand))
            values[-1].marks.add("truth")
            if isinstance(node.op, ast.And):
                self._narrow(operand)
        self.names.update(before)
        if isinstance(node.op, ast.And) or any(bool in value.votes for value in values):
            return Use()
        values[0].marks.add("nullable")
        return merged(values)

    def _IfExp(self, node: ast.IfExp) -> Use:
        self.value(node.test).marks.add("truth")
        before = dict(self.names)
        self._narrow(node.test)
        chosen = self.value(node.body)
        self.names.update(before)
        return merged([chosen, self.value(node.orelse)])

    def _Compare(self, node: ast.Compare) -> Use:
        operands = [self.value(part) for part in (node.left, *node.comparators)]
        for left, operator, right in zip(operands, node.ops, operands[1:]):
            if "type" in left.marks:
                left.sources[0].tested += self._calls.classes(right)
            elif isinstance(operator, (ast.In, ast.NotIn)):
                right.need("__contains__")
                left.marks.add("looked for")
                left.pair(right.part(EACH))
                if left.exact and type(left.values[0]) is str:
                    right.part((KEYED, left.values[0])).marks.add("optional")
            elif right.exact and right.values[0] is None:
                left.marks.add("nullable")
            else:
                left.pair(right)
                if isinstance(operator, (ast.Lt, ast.LtE, ast.Gt, ast.GtE)):
                    for operand in (left, right):
                        operand.marks.add("ordered")
                        operand.vote(int, 0.15)
        return Use(bool)

    def _List(self, node: ast.List | ast.Tuple | ast.Set) -> Use:
        kind = _DISPLAYS[type(node)]
        display, items = Use(kind), [self.value(item) for item in node.elts[:64]]
        display.parts[ITEM] = display.part(EACH)
        for place, item in enumerate(items):
            item.flow(display.part(EACH))
            if kind is tuple:
                item.flow(display.part((AT, place)))
        return _with_literal(display, node, items)

    _Tuple = _Set = _List

    def _Dict(self, node: ast.Dict) -> Use:
        display, items = Use(dict), []
        for key_node, item_node in zip(node.keys[:64], node.values):
            key, item = self.value(key_node), self.value(item_node)
            items += [key, item]
            if key_node is None:
                item.flow(display)
                continue
            display.part(KEY).sources.append(key)
            display.part(ITEM).sources.append(item)
            if key.exact and type(key.values[0]) is str:
                item.flow(display.part((KEYED, key.values[0])))
        display.parts[EACH] = display.part(KEY)
        return _with_literal(display, node, items)

    def _ListComp(self, node: Any) -> Use:
        before = dict(self.names)
        self.block(node.generators)
        result = Use(dict if isinstance(node, ast.DictComp) else _DISPLAYS.get(type(node), list))
        if isinstance(node, ast.DictComp):
            self.value(node.key).flow(result.part(KEY))
            self.value(node.value).flow(result.part(ITEM))
        else:
            result.parts[ITEM] = result.part(EACH)
            self.value(node.elt).flow(result.part(EACH))
        self.names.update(before)
        return result

    _SetComp = _DictComp = _GeneratorExp = _ListComp

    def _Lambda(self, node: ast.Lambda) -> Use:
        before, function = dict(self.names), Use()
        for place, parameter in enumerate(outline.parameters(node)):
            self.names[parameter.arg] = function.part((AT, place))
        self.value(node.body)
        self.names = before
        return function


def merged(values: list[Use]) -> Use:
    """Return the use of a value that is one of `values`."""
    if all(value is values[0] for value in values):
        return values[0]
    merged = Use()
    for value in values:
        value.flow(merged)
    values[0].pair(values[-1])
    return merged


def _with_literal(display: Use, node: ast.expr, items: list[Use]) -> Use:
    if all(item.exact for item in items):
        with contextlib.suppress(ValueError, TypeError):
            display.values, display.exact = [ast.literal_eval(node)], True
    return display
