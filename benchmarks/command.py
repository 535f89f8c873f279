"""What the commands share."""

import argparse
import contextlib
import os
import platform
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from a3c_cov.core.errors import A3cError
from benchmarks.results import DEFAULT_PATH


def positive(text: str) -> int:
    """Read a count from the command line."""
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


def results_parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser with the option that every command has."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--results", type=Path, default=DEFAULT_PATH, metavar="FILE", help="the file to add to"
    )
    return parser


def machine() -> str:
    """Describe the hardware and the interpreter."""
    processor = platform.machine()
    with contextlib.suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            processor = found[1]
    return f"{os.cpu_count()} cores of {processor}, Python {platform.python_version()}"


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """End a command with one message, and no traceback, on an expected error or Ctrl-C."""
    try:
        yield
    except A3cError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
