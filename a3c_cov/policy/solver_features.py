"""What bears on whether the solver meets an objective. Weights files store the features' names."""

import numpy as np

from a3c_cov.model.expressions import Op
from a3c_cov.policy.evidence import describe_objectives
from a3c_cov.policy.features import Floats, log_squash
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.objectives import Objective
from a3c_cov.search.solving import SolverRecord

#: Groups of operations in the condition.
_OPERATIONS = {
    "calls": (Op.CALL,),
    "indexes": (Op.INDEX, Op.DEREFERENCE),
    "members": (Op.MEMBER,),
    "adds": (Op.ADD, Op.SUB),
    "multiplies": (Op.MUL, Op.DIV, Op.FLOOR_DIV, Op.MOD, Op.POW),
    "masks": (Op.BIT_AND, Op.BIT_OR, Op.BIT_XOR, Op.SHIFT_LEFT, Op.SHIFT_RIGHT),
}
SOLVER_FEATURES = (
    *("retried", "rounds", "gave_up", "file_gains", "file_failures", "path", "calls_made"),
    *("unclean", "dependences"),
    *(f"condition_{name}" for name in _OPERATIONS),
)


def describe_attempt(campaign: Campaign, objective: Objective, record: SolverRecord) -> Floats:
    """Describe the solver's next round at an objective, after the objective's own features."""
    module, goal = campaign.module, objective.goal_path[-1]
    site, start = module.site(goal), objective.start or campaign.archive.closest.get(goal)
    condition = module.condition(site)
    operations = {node.op for node in condition.walk()} if condition else set()
    own = (
        record.rounds > 0,
        log_squash(record.rounds),
        record.is_hard,
        log_squash(record.file_gains),
        log_squash(record.file_failures),
        log_squash(start.trace.steps / 8) if start else 0,
        log_squash(len(start.test) - 1) if start else 0,
        bool(start and start.severity),
        log_squash(len(site.data_deps)),
        *[not operations.isdisjoint(group) for group in _OPERATIONS.values()],
    )
    return np.concatenate([describe_objectives(campaign, [objective])[0], own], dtype=np.float32)
