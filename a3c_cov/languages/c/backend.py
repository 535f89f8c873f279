"""The C back end."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from a3c_cov.core.errors import InputError
from a3c_cov.core.language import BuildOptions
from a3c_cov.core.tree import Tree
from a3c_cov.languages.c.build.compiler import preprocess
from a3c_cov.languages.c.build.flags import recipe_for
from a3c_cov.languages.c.front.unit import Unit
from a3c_cov.languages.c.probes.trees import FunctionTree


class Backend:
    """Implements `core.language.Language`."""

    def trees(self, paths: Sequence[Path]) -> Iterator[list[Tree]]:
        """Yield the trees of each file's functions (none if it is unreadable), running nothing."""
        with tempfile.TemporaryDirectory(prefix="a3c-c-") as scratch:
            for path in paths:
                try:
                    recipe = recipe_for(path, BuildOptions())
                    unit = Unit(preprocess(recipe.compiler, recipe.source, Path(scratch), math.inf))
                except InputError:
                    yield []
                    continue
                definitions = filter(None, map(unit.definition, unit.own_functions))
                yield [FunctionTree(definition).tree for definition in definitions]
