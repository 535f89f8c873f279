"""The policy made of hand-written rules: the baseline that the learning has to beat.

Each rule adds to the score of some operators, in proportion to a feature of the slot or the state.
An operator is then drawn with a probability of `exp(score)`.
"""

import math
from collections.abc import Mapping, Sequence
from random import Random

import numpy as np

from a3c_cov.policy.baselines import epsilon_explore, sample, temperature
from a3c_cov.policy.candidate_features import CANDIDATE_FEATURES, describe_candidates
from a3c_cov.policy.candidates import CandidateFilter, draw_candidates, executions_are_scarce
from a3c_cov.policy.features import SLOT_FEATURES, STATE_FEATURES, Floats, Observation, observe
from a3c_cov.policy.layout import HIDDEN
from a3c_cov.search.actions import Action, Edit
from a3c_cov.search.budget import BATCH_LENGTHS
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.episode import Episode
from a3c_cov.search.objectives import Objective, ObjectiveKind
from a3c_cov.search.operators.table import Operator

#: By feature, then by the operators whose score it adds to. `*` is every operator.
_SLOT_RULES = {
    "is_test": {"RESTART": 2.5, "ADD_CALL": 2.0, "REPEAT_CALL": 0.5, "LINE_SEARCH": 2.0},
    "is_arguments": {"FRESH HAVOC": 1.0, "COPY CMP_SUBSTITUTE": -1.0},
    "is_int": {"SECANT CMP_SUBSTITUTE": 1.5, "FRESH CONSTANT": 0.5, "BITS SCALE GAUSSIAN": -0.5},
    "is_float": {"SECANT CMP_SUBSTITUTE": 1.5, "FRESH CONSTANT BOUNDARY": 0.5, "GAUSSIAN": -0.5},
    "is_flag": {"SWITCH": 2.0},
    "is_text": {
        "CMP_SUBSTITUTE": 1.5,
        "FRESH PATTERN": 1.0,
        "CONSTANT TOKEN INSERT": 0.3,
        "STEP": -0.5,
    },
    "is_bytes": {"CMP_SUBSTITUTE": 1.5, "FRESH": 1.0, "INSERT HAVOC SWEEP": 0.3},
    "is_seq": {"FRESH CMP_SUBSTITUTE INSERT ARRANGE": 0.7, "SPLICE COPY": -0.5},
    "is_record": {"FRESH": 0.7},
    "is_union": {"SWITCH": 2.0, "FRESH": 0.5, "COPY HAVOC": -0.5},
    "flows": {"*": 1.5},
    "mentioned": {"*": 0.7},
    "seen": {"*": 0.5, "CMP_SUBSTITUTE": 3.0, "FORCE_AND_REPAIR": 1.5},
    "length_seen": {"RESIZE": 3.0, "INSERT": 1.0},
    "holds_seen": {"CMP_SUBSTITUTE": 2.0},
    "empty": {"DELETE REPLACE SPLICE ARRANGE": -2.0},
    "first_member": {"SWITCH": 0.5},
    "improved": {"*": 1.5},
    "inert": {"*": -1.2},
    "lost": {"*": -0.5, "FORCE_AND_REPAIR JOINT": 1.5},
    "has_slope": {"SECANT": 2.5, "JOINT RESIZE": 1.0},
    "bracketed": {"SECANT": 1.0},
}
_STATE_RULES = {
    "aim_enter": {"RESTART": 2.0},
    "aim_roam": {"HAVOC ADD_CALL INSERT RESTART SWITCH": 1.0},
    "aim_clean": {"FRESH SWITCH": 1.0},
    "site_loop": {"INSERT BOUNDARY RESIZE": 1.0},
    "site_type": {"SWITCH": 2.0},
    "site_is": {"SWITCH": 2.0},
    "site_handler": {"SWITCH FRESH BOUNDARY": 1.0},
    "site_truth": {"BOUNDARY SWITCH FRESH": 0.7},
    "has_patterns": {"PATTERN": 1.0},
    "stateful": {"ADD_CALL REPEAT_CALL": 1.0},
    "calls": {"ADD_CALL": 1.0},
    "any_seen": {"RESTART": -0.5},
}
#: By `PAIR_FEATURES`.
_PAIR_RULES = np.array([-2.0, 0.7, 0.5], np.float32)
#: Where executions are scarce, candidates are drawn first, and one of them is sampled by these.
_CANDIDATE_RULES = {
    "satisfies": 4.0,
    "nearer": 0.5,
    "brings_wanted": 2.0,
    "takes_seen": 1.0,
    "new_here": 2.0,
    "unseen": 1.0,
    "new_pairs": 1.0,
    "alike_here": -2.0,
    "barred": -2.0,
    "needed": -1.0,
    "failed": -2.0,
    "fails_at_worst": -2.0,
    "pays_at_best": 2.0,
    "unproven_calls": -1.0,
    "rank": -1.0,
    "tried_for_aim": -1.0,
}
#: Dividing a candidate's score by this estimates the logarithm of its gain.
_CANDIDATE_SCALE = 3
#: These work at once or not at all, so their batches are short.
_DIRECTED = (
    Operator.CMP_SUBSTITUTE,
    Operator.SECANT,
    Operator.LINE_SEARCH,
    Operator.FORCE_AND_REPAIR,
)


def _matrix(rules: Mapping[str, Mapping[str, float]], features: Sequence[str]) -> Floats:
    matrix = np.zeros((len(features), len(Operator)), np.float32)
    for feature, bonuses in rules.items():
        for names, bonus in bonuses.items():
            operators = [*Operator] if names == "*" else [Operator[name] for name in names.split()]
            matrix[features.index(feature), operators] += bonus
    return matrix


_BY_SLOT = _matrix(_SLOT_RULES, SLOT_FEATURES)
_BY_STATE = _matrix(_STATE_RULES, STATE_FEATURES)
_BY_CANDIDATE = np.array(
    [_CANDIDATE_RULES.get(name, 0.0) for name in CANDIDATE_FEATURES], np.float32
)


def rule_scores(seen: Observation) -> Floats:
    """Return the score of each slot and operator."""
    scores: Floats = seen.slots @ _BY_SLOT + seen.state @ _BY_STATE + seen.pairs @ _PAIR_RULES
    return scores


def write_rules(layers: Mapping[str, Floats]) -> None:
    """Put the tables into a fresh network, where its inputs reach its heads directly."""
    operators, after_lengths = len(Operator), len(Operator) + len(BATCH_LENGTHS)
    layers["out/slot"][HIDDEN:][: len(SLOT_FEATURES), :operators] = _BY_SLOT
    layers["out/trunk"][HIDDEN:][: len(STATE_FEATURES), :operators] = _BY_STATE
    layers["out/trunk/bias"][after_lengths:][: len(_PAIR_RULES)] = _PAIR_RULES
    layers["out/length"][range(operators), [int(each not in _DIRECTED) for each in Operator]] = 2
    if "out/offer" in layers:
        layers["out/offer"][2 * HIDDEN :][: len(_BY_CANDIDATE), 0] = (
            _BY_CANDIDATE / _CANDIDATE_SCALE
        )


class RulesPolicy:
    """Prefers slots that flow into the condition, and the operators that suit its operands."""

    def __init__(self) -> None:
        self._filter = CandidateFilter()

    def aim(self, campaign: Campaign, objectives: list[Objective], rng: Random) -> Objective:
        """Choose a little-tried objective that guards many uncovered goals."""

        def promise(objective: Objective) -> float:
            branch = objective.kind in (ObjectiveKind.ENTER, ObjectiveKind.BRANCH)
            return (1 + branch * (1 + math.log1p(objective.behind))) / (1 + objective.tries)

        return max(objectives, key=promise)

    def act(self, episode: Episode) -> Action:
        """Draw an operator by its score, or give up after a few that led nowhere."""
        counted = episode.campaign.limits.executions is not None
        if (
            episode.steps_since_gain > (2 if counted else 5)
            and episode.may_give_up
            and not episode.repair
        ):
            return None
        seen = observe(episode)
        if edit := epsilon_explore(episode, seen.mask):
            return edit
        scores = rule_scores(seen) / temperature(episode.objective)
        logits = np.where(seen.mask, scores, -np.inf).ravel()
        if executions_are_scarce(episode) and (candidates := draw_candidates(episode, logits)):
            scores = describe_candidates(episode, candidates) @ _BY_CANDIDATE
            if self._filter.skips(episode, float(scores.max()) / _CANDIDATE_SCALE - 1):
                return None
            return candidates[sample(scores, episode.rng)].edit()
        slot, operator = divmod(sample(logits, episode.rng), len(Operator))
        return Edit(slot, Operator(operator), 0 if counted or operator in _DIRECTED else 1)
