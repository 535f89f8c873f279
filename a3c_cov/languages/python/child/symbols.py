"""Between live objects and the templates that name them."""

from __future__ import annotations

import builtins
import inspect
import sys
from types import ModuleType
from typing import Any

from .source import is_name

MISSING: Any = object()


class Symbols:
    """Names things as a test of `module` would import them."""

    def __init__(self, module: ModuleType, name: str) -> None:
        self.module = module
        self.name = name
        self._globals = {id(value): key for key, value in reversed(list(vars(module).items()))}

    def own(self, path: str) -> str:
        """Return the template for a dotted name in the module."""
        return f"${{{self.name}:{path}}}"

    def find(self, path: str) -> Any:
        """Return what a dotted name means in the module, or `MISSING`. No property is run."""
        first, *rest = path.split(".")
        value = vars(self.module).get(first, vars(builtins).get(first, MISSING))
        for name in rest:
            if value is MISSING:
                break
            value = inspect.getattr_static(value, name, MISSING)
            if isinstance(value, (staticmethod, classmethod)):
                value = value.__func__
        return value

    def of(self, thing: Any) -> str | None:
        """Return the template for a class or function, if it can be imported."""
        module, path = getattr(thing, "__module__", None), getattr(thing, "__qualname__", None)
        if isinstance(module, str) and isinstance(path, str) and all(map(is_name, path.split("."))):
            parts = module.split(".")
            # The shortest public way to it: `pathlib.Path`, not `pathlib._local.Path`.
            homes = [".".join(parts[:count]) for count in range(1, len(parts) + 1)]
            for home in [module] if module == self.name else [module.lstrip("_"), *homes]:
                value: Any = sys.modules.get(home)
                for name in path.split("."):
                    value = getattr(value, "__dict__", {}).get(name)
                if value is thing:
                    return f"${{{home}:{path}}}"
        return self.of_global(thing)

    def of_global(self, value: object) -> str | None:
        """Return the template for an object that the module has a name for."""
        name = self._globals.get(id(value))
        return self.own(name) if name and vars(self.module).get(name) is value else None
