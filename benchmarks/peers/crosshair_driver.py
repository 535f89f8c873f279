"""Run `crosshair cover` on one function after another, in CrossHair's own environment.

    python crosshair_driver.py CPU_SECONDS MODULE FUNCTION...

A whole-module run prints nothing if one function crashes or hangs it, and wastes the time that
easy functions leave over. Here each function has a forked child, and an even share of what is left.
"""

import importlib
import os
import signal
import sys

#: How far past its share a function may run. CrossHair looks at the clock only between paths.
GRACE_SECONDS = 4


def main(seconds: float, module: str, functions: list[str]) -> None:
    """Write what CrossHair prints for the Nth function to `cover_N.txt`."""
    cover = importlib.import_module("crosshair.main").main
    importlib.import_module(module)
    for index, function in enumerate(functions):
        spent = os.times().children_user + os.times().children_system
        # One that overruns takes nothing from those after it.
        share = max((seconds - spent) / (len(functions) - index), seconds / len(functions))
        if os.fork() == 0:
            signal.alarm(int(share) + GRACE_SECONDS)
            os.dup2(os.open(f"cover_{index}.txt", os.O_WRONLY | os.O_CREAT, 0o600), 1)
            options = ["--example_output_format=pytest", f"--per_condition_timeout={share}"]
            cover(["cover", *options, f"{module}.{function}"])
            sys.exit()
        os.wait()


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2], sys.argv[3:])
