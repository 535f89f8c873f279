"""The windows that tree convolution slides over a function's syntax tree.

A window is a node and its children, weighted as a continuous binary tree (Mou et al., 2016,
"Convolutional Neural Networks over Tree Structures for Programming Language Processing"): the node
is all "top", and each child is shared between "left" and "right" by its position. Embeddings are
fixed, so the three weighted sums are worked out once, and the convolution is one matrix product.
A node's vector is that of its kind plus that of the words in its name or literal.
"""

import numpy as np

from a3c_cov.model.program import Module
from a3c_cov.model.tree import Tree
from a3c_cov.policy.embeddings import Embeddings
from a3c_cov.policy.features import Floats, Place
from a3c_cov.policy.uses import Use, UseFinder

#: How many windows are pooled at one place.
WINDOWS_PER_PLACE = 8
#: The last columns of a window say what it has to do with the slot. Weights files store the names.
ROLES = (
    # It holds the slot's name and its function's; or is one or two levels above a use.
    *("name", "parent", "grandparent"),
    # The shares of the child that is, or that holds, the use.
    *("left", "right"),
    # The use was followed here; stands for an item; lies in the condition aimed at.
    *("followed", "item", "in_condition"),
)
#: A place whose windows are blank, as are those that training hides.
UNREAD: Place = (-1, "", 0)
#: The windows of this many places are kept for a module, at about 4 KB each.
_MAX_KEPT = 4096
_NO_ROLE = np.zeros(len(ROLES), np.float32)
_NAME_ROLE = np.eye(len(ROLES), dtype=np.float32)[0]


def right_shares(parents: tuple[int, ...]) -> Floats:
    """Return how far to the right each node stands among its siblings: 0.5 for an only child."""
    counts = [0] * (len(parents) + 1)  # the root's parent, -1, takes the last
    places = []
    for parent in parents:
        places.append(counts[parent])
        counts[parent] += 1
    pairs = zip(places, parents, strict=True)
    return np.array([i / (counts[p] - 1) if counts[p] > 1 else 0.5 for i, p in pairs], np.float32)


def windows_of(tree: Tree, embeddings: Embeddings) -> Floats:
    """Return, for each node, its top, left and right sums side by side."""
    top = embeddings.of(tree.kinds)
    if labelled := [node for node, label in enumerate(tree.labels) if label]:
        top[labelled] += [embeddings.of_text(tree.labels[node]) for node in labelled]
    left, right = np.zeros_like(top), np.zeros_like(top)
    share, parents = right_shares(tree.parents)[1:, None], np.array(tree.parents[1:], np.intp)
    np.add.at(left, parents, (1 - share) * top[1:])
    np.add.at(right, parents, share * top[1:])
    return np.concatenate([top, left, right], axis=1)


def window_size(width: int) -> int:
    """Return the length of a window, for embeddings of some width."""
    return 3 * width + len(ROLES)


class TreeReader:
    """Finds the windows around a module's conditions, and around the uses of its inputs."""

    def __init__(self, module: Module, embeddings: Embeddings) -> None:
        self.module = module
        self.embeddings = embeddings
        self._finder = UseFinder(module)
        self._trees: dict[int, Floats] = {}
        self._uses: dict[tuple[int, str], list[Use]] = {}
        self._windows: dict[tuple[Place, int], Floats] = {}

    def windows(self, place: Place, count: int = WINDOWS_PER_PLACE) -> Floats:
        """Return the windows at a place, padded with repeats, which max pooling ignores."""
        if (found := self._windows.get((place, count))) is None:
            if place is UNREAD:
                rows = []
            elif place[1] and self.embeddings.words:
                rows = self._at_uses(place, count)
            else:
                rows = [(self._tree(place[0])[node], _NO_ROLE) for node in self._around(place)]
            rows = rows or [(np.zeros(3 * self.embeddings.width, np.float32), _NO_ROLE)]
            sums, roles = zip(*(rows * count)[:count], strict=True)
            if len(self._windows) == _MAX_KEPT:
                self._windows.clear()
            found = self._windows[place, count] = np.hstack([sums, roles], dtype=np.float32)
        return found

    def _tree(self, function: int) -> Floats:
        if function not in self._trees:
            tree = self.module.functions[function].tree
            self._trees[function] = windows_of(tree, self.embeddings)
        return self._trees[function]

    def _at_uses(self, place: Place, count: int) -> list[tuple[Floats, Floats]]:
        """A use is a bare name. What is done with it shows one and two levels up."""
        function, name, node = place
        if (function, name) not in self._uses:
            self._uses[function, name] = self._finder.uses(function, name)
        uses = self._uses[function, name]
        if node:
            uses = sorted(uses, key=lambda u: (u.function != function, abs(u.node - node)))
        own, owner = map(self.embeddings.of_text, (name, self.module.functions[function].name))
        rows = [(np.concatenate([own, owner, np.zeros_like(own)]), _NAME_ROLE)]
        for use in uses:
            index, child = self._finder.index(use.function), use.node
            aimed_at = use.function == function and node > 0 and index.is_within(child, node)
            for level in (0, 1):
                parent = index.parents[child]
                if index.kinds[parent] in ("block", "function"):
                    break
                siblings = index.children[parent]
                right = siblings.index(child) / (len(siblings) - 1) if siblings[1:] else 0.5
                role = (0, 1 - level, level, 1 - right, right, use.hops > 0, use.item, aimed_at)
                rows.append((self._tree(use.function)[parent], np.array(role, np.float32)))
                child = parent
            if len(rows) >= count:
                break
        return rows

    def _around(self, place: Place) -> list[int]:
        """Return the nodes of a condition. Embeddings without words also read a slot this way."""
        index, name, node = place
        function = self.module.functions[index]
        parents = function.tree.parents
        if name:
            uses = sorted(function.uses.get(name, ()), key=lambda use: abs(use - node))
            above = [max(0, parents[use]) for use in uses[: WINDOWS_PER_PLACE // 2]]
            return above + [max(0, parents[parent]) for parent in above]
        nodes = [max(0, parents[node]), node]
        for inner in range(node + 1, min(node + 8 * WINDOWS_PER_PLACE, len(parents) - 1)):
            if parents[inner] < node:
                break
            if parents[inner + 1] == inner:
                nodes.append(inner)
        return nodes
