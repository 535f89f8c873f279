"""Which functions make, use and reach what."""

import math
from collections import defaultdict

from a3c_cov.analysis.dataflow import DataFlow
from a3c_cov.model.expressions import Op
from a3c_cov.model.program import Module
from a3c_cov.model.types import Record, Ref, Seq, Type, Union


def parts(kind: Type) -> list[Type]:
    """Return the types directly below `kind`."""
    if isinstance(kind, Record):
        return [part.type for part in kind.fields]
    if isinstance(kind, Union):
        return kind.members
    return [kind.item] if isinstance(kind, Seq) else []


class CallGraph:
    """Static facts about a module that the drawing of calls needs."""

    def __init__(self, module: Module) -> None:
        self.module = module
        functions = module.functions
        signatures = {i: f.signature for i, f in enumerate(functions) if f.signature is not None}
        #: The least depth of a value of each type, counting the calls that its `Ref`s need.
        #: It is infinite for a type that has no value.
        self.depth: dict[Type, float] = {}
        self._producers: dict[str, list[Record]] = defaultdict(list)
        for index, signature in signatures.items():
            for name in functions[index].yields:
                self._producers[name].append(signature)
        above = self._measure(list(signatures.values()))
        #: The kinds of `Ref` that may occur in a value of each type.
        self.kinds: dict[Type, tuple[str, ...]] = self._spread_kinds(above)
        #: Functions that a test can call.
        self.usable = [i for i, s in signatures.items() if self.depth[s] < math.inf]
        self._usable = set(self.usable)
        self.producers: dict[str, list[int]] = defaultdict(list)
        self.users: dict[str, list[int]] = defaultdict(list)
        for index in self.usable:
            for name in functions[index].yields:
                self.producers[name].append(index)
            for name in self.kinds.get(signatures[index], ()):
                self.users[name].append(index)
        self.stateful = [index for index in self.usable if functions[index].stateful]
        self._callers: dict[int, list[int]] = defaultdict(list)
        for index, function in enumerate(functions):
            for callee in function.callees:
                self._callers[callee].append(index)
        self._entry_points: dict[int, list[int]] = {}
        self._writes: dict[int, frozenset[str]] = {}

    def can_call(self, function: int) -> bool:
        """Say whether a test can call `function` directly."""
        return function in self._usable

    def writes(self, function: int) -> frozenset[str]:
        """Return the fields and globals that a function stores to, as `data_deps` names them."""
        if function not in self._writes:
            names: set[str] = set()
            if body := self.module.functions[function].body:
                names.update(DataFlow(body.nodes[0]).assigned)
                names -= {node.value for node in body.nodes if node.op is Op.LOCAL}
                names |= {name.rpartition(".")[2].lstrip("_") for name in names}
            self._writes[function] = frozenset(names)
        return self._writes[function]

    def fallbacks(self, function: int) -> list[Type]:
        """Return those that a test of `function` could use, in its set-up and callers too."""
        functions = self.module.functions
        found: list[Type] = [
            signature
            for index in (function, *self.entry_points(function))
            if (signature := functions[index].signature)
        ]
        seen = set(found)
        for kind in found:
            below = self._producers[kind.kind] if isinstance(kind, Ref) else parts(kind)
            found += [x for x in below if x not in seen]
            seen.update(below)
        return [kind for kind in found if kind.fallback]

    def entry_points(self, function: int) -> list[int]:
        """Return the nearest public functions that may lead to `function`, else private ones."""
        if function not in self._entry_points:
            found: list[int] = []
            seen, queue = {function}, [function]
            for callee in queue:
                for caller in self._callers.get(callee, ()):
                    if caller not in seen and len(seen) < 64:
                        seen.add(caller)
                        public = not self.module.functions[caller].private
                        (found if public and self.can_call(caller) else queue).append(caller)
            self._entry_points[function] = found or [f for f in queue[1:] if self.can_call(f)]
        return self._entry_points[function]

    def _measure(self, roots: list[Record]) -> dict[Type, list[Type]]:
        """Fill `depth` level by level, and return the types directly above each type."""
        types: list[Type] = list(dict.fromkeys(roots))
        self.depth = dict.fromkeys(types, math.inf)
        above: dict[Type, list[Type]] = defaultdict(list)
        waiting_refs: dict[Type, list[Type]] = defaultdict(list)
        missing: dict[Type, int] = {}
        for kind in types:
            inner = dict.fromkeys(parts(kind))
            for part in inner:
                above[part].append(kind)
                if part not in self.depth:
                    self.depth[part] = math.inf
                    types.append(part)
            if isinstance(kind, Ref):
                for maker in self._producers[kind.kind]:
                    waiting_refs[maker].append(kind)
            needs_one = isinstance(kind, Union | Ref) or (isinstance(kind, Seq) and kind.min_len)
            missing[kind] = len(inner) if isinstance(kind, Record) else int(bool(needs_one))
        level, depth = [kind for kind in types if not missing[kind]], 0
        while level:
            following = []
            for kind in level:
                self.depth[kind] = depth
                for outer in (*above[kind], *waiting_refs.get(kind, ())):
                    missing[outer] -= 1
                    if missing[outer] == 0:
                        following.append(outer)
            level, depth = following, depth + 1
        return above

    def _spread_kinds(self, above: dict[Type, list[Type]]) -> dict[Type, tuple[str, ...]]:
        kinds: dict[Type, dict[str, None]] = defaultdict(dict)
        for ref in self.depth:
            if isinstance(ref, Ref):
                stack: list[Type] = [ref]
                while stack:
                    if ref.kind not in kinds[kind := stack.pop()]:
                        kinds[kind][ref.kind] = None
                        stack += above[kind]
        return {kind: tuple(names) for kind, names in kinds.items()}
