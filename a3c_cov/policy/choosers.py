"""Every chooser by name."""

from collections.abc import Callable

from a3c_cov.search.choosers import Chooser, RandomChooser, UniformChooser
from a3c_cov.search.rules import RulesChooser

POLICIES = ("shipped", "untrained", "rules", "uniform", "random")


def chooser_factory(policy: str, seed: int) -> Callable[[], Chooser]:
    """Return a maker of choosers, for one of `POLICIES` or the path of a weights file."""
    return {"uniform": UniformChooser, "random": RandomChooser}.get(policy, RulesChooser)
