"""Follows a value through the syntax trees of a module, to the places where it is used.

It goes by names alone, so two attributes of one name are one. That suits a hint to the network.
"""

import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from a3c_cov.model.program import Module
from a3c_cov.model.tree import Tree

#: How many assignments and calls a value is followed through, and how many uses are gathered.
MAX_HOPS, MAX_USES = 3, 24

#: Nodes whose value may be that of a child.
_PASSING = frozenset({"or", "ternary", "cast", "await", "address", "call_copy"})
_RECEIVERS = ("self", "cls")


class Use(NamedTuple):
    """A node that stands for the value."""

    function: int
    node: int
    #: The assignments, calls and loops between the input and this node.
    hops: int = 0
    #: It stands for one of the value's items.
    item: bool = False


class TreeIndex:
    """The children of each node of a tree, and the nodes that mention each name."""

    def __init__(self, tree: Tree, language: str) -> None:
        #: The kinds of node whose first child is given the second, or its items.
        self.binders = ("assign", "for") if language == "python" else ("assign",)
        self.kinds, self.parents = tree.kinds, tree.parents
        self.labels = tree.labels or ("",) * len(tree.kinds)
        self.children: list[list[int]] = [[] for _ in tree.kinds]
        self.mentions: dict[str, list[int]] = {}
        for node in range(1, len(tree.kinds)):
            self.children[tree.parents[node]].append(node)
            if tree.kinds[node].startswith(("name", "attribute", "call")):
                self.mentions.setdefault(_plain(self.labels[node]), []).append(node)
        self.parameters = [
            self.labels[node] for node in self.children[0] if tree.kinds[node] == "parameter"
        ]

    def is_target(self, node: int) -> bool:
        """Say whether a node is assigned to."""
        parent = self.parents[node]
        return self.kinds[parent] in self.binders and self.children[parent][0] == node

    def is_within(self, node: int, ancestor: int) -> bool:
        """Say whether a node lies in the subtree of another."""
        while node > ancestor:
            node = self.parents[node]
        return node == ancestor


class UseFinder:
    """Finds the uses of the inputs of one module's functions."""

    def __init__(self, module: Module) -> None:
        self._functions, self._language = module.functions, module.language
        self._indices: dict[int, TreeIndex] = {}

    def index(self, function: int) -> TreeIndex:
        """Return the index of a function's tree."""
        if function not in self._indices:
            self._indices[function] = TreeIndex(self._functions[function].tree, self._language)
        return self._indices[function]

    def uses(self, function: int, name: str) -> list[Use]:
        """Return where an input of a function is used, the most direct uses first.

        One that the function does not mention, such as a field or a stub, is looked for elsewhere.
        A use that only hands the value on comes last.
        """
        queue = self._named(function, name, 0, False)
        if not queue and name not in self.index(function).parameters:
            queue = self._anywhere(function, name, 1, False)
        seen = {use[:2] for use in queue}
        used: list[Use] = []
        handed_on: list[Use] = []
        for use in queue:
            onward = list(self._onward(use)) if use.hops < MAX_HOPS else []
            (handed_on if onward else used).append(use)
            if len(used) == MAX_USES:
                break
            new = [each for each in onward if each[:2] not in seen]
            seen.update(each[:2] for each in new)
            queue += new[:MAX_USES]
        return used + handed_on[:MAX_USES]

    @functools.cached_property
    def _mentioned_in(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for index, function in enumerate(self._functions):
            for name in function.uses:
                found[_plain(name)].append(index)
        return found

    @functools.cached_property
    def _called(self) -> dict[str, int]:
        """The function that a call of each name may run. A class stands for its constructor."""
        names = (function.name.removesuffix(".__init__") for function in self._functions)
        return {
            _plain(name.rpartition(".")[2]): index
            for index, name in enumerate(names)
            if self._functions[index].uses
        }

    def _named(self, function: int, name: str, hops: int, item: bool) -> list[Use]:
        index = self.index(function)
        nodes = index.mentions.get(_plain(name), ()) if name else ()
        return [Use(function, node, hops, item) for node in nodes if not index.is_target(node)]

    def _anywhere(self, near: int, name: str, hops: int, item: bool) -> list[Use]:
        """Return the uses of an attribute or a global: those of callees, then of neighbours."""
        callees = self._functions[near].callees
        functions = self._mentioned_in.get(_plain(name), [])
        found: list[Use] = []
        for function in sorted(functions, key=lambda f: (f not in callees, abs(f - near))):
            index = self.index(function)
            found += [
                use
                for use in self._named(function, name, hops, item)
                if index.kinds[use.node] != "name" or index.labels[use.node] not in index.parameters
            ]
            if len(found) >= MAX_USES:
                break
        return found

    def _onward(self, use: Use) -> Iterator[Use]:
        """Yield the uses of the variable, attribute or parameter that a use gives its value to."""
        function, node, hops, item = use
        index = self.index(function)
        while index.kinds[index.parents[node]] in _PASSING:
            node = index.parents[node]
        parent = index.parents[node]
        kind, siblings = index.kinds[parent], index.children[parent]
        if kind == "declare":
            yield from self._named(function, index.labels[parent], hops + 1, item)
        elif kind in index.binders and node != siblings[0]:
            target, item = siblings[0], item or kind == "for"
            if index.kinds[target] == "name":
                yield from self._named(function, index.labels[target], hops + 1, item)
            elif index.kinds[target] == "attribute":
                yield from self._anywhere(function, index.labels[target], hops + 1, item)
        elif kind in ("call", "argument"):
            call = parent if kind == "call" else index.parents[parent]
            if (callee := self._called.get(_plain(index.labels[call]))) is not None:
                name = index.labels[parent]
                if kind == "call":
                    name = self._parameter(callee, name.startswith("."), siblings.index(node))
                yield from self._named(callee, name, hops + 1, item)

    def _parameter(self, callee: int, has_receiver: bool, position: int) -> str:
        """Return the parameter that a call's child becomes, or "" for the receiver."""
        names = [name for name in self.index(callee).parameters if name not in _RECEIVERS]
        position -= has_receiver
        return names[position] if 0 <= position < len(names) else ""


def _plain(label: str) -> str:
    return label.lstrip("._") or label
