"""The search as Gymnasium environments, which importing this registers. See docs/gym.md."""

try:
    import gymnasium
except ImportError as error:
    raise ImportError(
        "a3c_cov.gym needs Gymnasium: install a3c-cov with its extra 'train'"
    ) from error

from a3c_cov.gym.agent import AgentChooser
from a3c_cov.gym.environment import CoverageEnv
from a3c_cov.gym.spaces import decode_action, encode_action

__all__ = ["VERSION", "AgentChooser", "CoverageEnv", "decode_action", "encode_action"]

#: It goes up whenever observations, actions or rewards change.
VERSION = 0

for _name, _actions in (("Coverage", "discrete"), ("CoverageContinuous", "continuous")):
    gymnasium.register(
        f"a3c_cov/{_name}-v{VERSION}", f"{__name__}:CoverageEnv", kwargs={"actions": _actions}
    )
