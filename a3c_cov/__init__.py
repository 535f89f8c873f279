"""A test generator for Python and C, driven by a learned search policy. See docs/api.md."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from a3c_cov.core.errors import A3cError, InputError, ToolError
    from a3c_cov.report.result import Result
    from a3c_cov.run.options import Options
    from a3c_cov.run.session import generate_tests

__version__ = "0.1.0"
__all__ = ["A3cError", "InputError", "Options", "Result", "ToolError", "generate_tests"]

_HOMES = {"Result": "report.result", "Options": "run.options", "generate_tests": "run.session"}


def __getattr__(name: str) -> object:
    """Import the public names on first use, so that a command pays only for what it needs."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES.get(name, 'core.errors')}"), name)
