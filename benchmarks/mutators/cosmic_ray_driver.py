"""Print a sample of cosmic-ray's mutants as a JSON list of texts, in that tool's environment.

python cosmic_ray_driver.py FILE COUNT
"""

import importlib
import json
import sys
from pathlib import Path
from random import Random


def main(path: Path, count: int) -> None:
    """Draw evenly from every place where one of the default operators applies."""
    plugins, syntax, mutating = (
        importlib.import_module(f"cosmic_ray.{name}") for name in ("plugins", "ast", "mutating")
    )
    text = path.read_text(encoding="utf-8")
    nodes = list(syntax.ast_nodes(syntax.get_ast(text)))
    kinds = map(plugins.get_operator, sorted(plugins.operator_names()))
    choices = []
    for operator in (kind() for kind in kinds if not kind.arguments()):
        places = sum(1 for node in nodes for _ in operator.mutation_positions(node))
        choices += [(operator, occurrence) for occurrence in range(places)]
    sample = Random(0).sample(choices, min(count, len(choices)))
    json.dump([mutating.mutate_code(text, *choice) for choice in sample], sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
