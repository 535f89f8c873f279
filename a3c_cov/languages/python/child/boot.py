"""Start the child: `python boot.py PYTHONPATH PROGRESS REQUESTS REPLIES`.

The last three are file descriptors. The user's `PYTHONPATH` comes as an argument, since it may hold
a `random.py` that must not stand in for the standard one.
"""

import gc
import os
import sys

#: The child's package, under a name that no user's module has.
PACKAGE = "_a3c_child"


def main() -> None:
    """Import the child from the standard library alone, then serve."""
    here = os.path.dirname(os.path.realpath(__file__))
    package = type(sys)(PACKAGE)
    package.__path__ = [here]
    sys.modules[PACKAGE] = package
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != here]
    gc.disable()  # imports leave next to no garbage
    __import__(PACKAGE + ".server")
    gc.freeze()
    gc.enable()
    search_path = [entry for entry in sys.argv[1].split(os.pathsep) if entry]
    package.server.serve(search_path, *map(int, sys.argv[2:]))


if __name__ == "__main__":
    main()
