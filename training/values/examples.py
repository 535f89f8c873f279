"""Labelled choices among the ways to make a value, and the files that keep them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from a3c_cov.model.program import Function, Module
from a3c_cov.model.tree import Tree
from a3c_cov.policy.value_model import Option
from a3c_cov.workspace.files import replacing


class Example(NamedTuple):
    """One choice, for the field `name` in a call of `function`."""

    #: "annotations" or "runs".
    source: str
    function: int
    name: str
    options: Sequence[Option]
    #: Each option's probability under the rules, and the one that it should have.
    rules: Sequence[float]
    target: Sequence[float]


class ModuleExamples(NamedTuple):
    """The examples from one file, with the trees that their windows come from."""

    module: Module
    examples: list[Example]

    def save(self, path: Path) -> None:
        """Write them as JSON."""
        functions = [
            (f.name, f.tree.kinds, f.tree.parents, f.tree.labels, f.uses, f.callees)
            for f in self.module.functions
        ]
        stored = [str(self.module.path), self.module.language, functions, self.examples]
        with replacing(path) as file:
            file.write(json.dumps(stored).encode())

    @classmethod
    def load(cls, path: Path) -> "ModuleExamples":
        """Undo `save`."""
        source, language, stored, examples = json.loads(path.read_text())
        functions = [
            Function(name, tree=Tree(*map(tuple, tree)), uses=uses, callees=tuple(callees))
            for name, *tree, uses, callees in stored
        ]
        found = [Example(*each) for each in examples]
        return cls(
            Module(Path(source), language, functions, [], []),
            [each._replace(options=[Option(*x) for x in each.options]) for each in found],
        )


def normalised(weights: Sequence[float]) -> list[float]:
    """Return weights that sum to 1."""
    total = sum(weights)
    return [weight / total for weight in weights]
