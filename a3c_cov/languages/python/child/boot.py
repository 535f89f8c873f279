"""Start the child: `python boot.py REQUESTS REPLIES`, the two being file descriptors."""

import os
import sys

#: The child's package, under a name that no user's module has.
PACKAGE = "_a3c_child"


def main() -> None:
    """Import the child from the standard library alone, then serve."""
    here = os.path.dirname(os.path.abspath(__file__))
    package = type(sys)(PACKAGE)
    package.__path__ = [here]
    sys.modules[PACKAGE] = package
    # The user's PYTHONPATH arrives under another name, since it may hold a `random.py`.
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(here)]
    __import__(PACKAGE + ".server")
    package.server.serve(int(sys.argv[1]), int(sys.argv[2]))


if __name__ == "__main__":
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.exit("Python 3.9 or later is needed, and this is " + sys.version.split()[0])
    main()
