"""Features that only the network reads: what earlier edits did, and what they cost.

Weights files store their names, so those must stay.
"""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Hashable, Mapping
from itertools import islice

import numpy as np

from a3c_cov.model.goals import Goal
from a3c_cov.policy.features import Floats, Observation, log_squash, observe_objectives
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.episode import Episode
from a3c_cov.search.objectives import Objective
from a3c_cov.search.statistics.effects import Influence, OperatorRecord

OBJECTIVE_EVIDENCE = (
    # The edits of any input, for any objective, in tests that reached the condition.
    *("reached_batches", "ever_moved", "moved_share", "lost_share"),
    # The function's work: in all, since its last gain, and for one batch.
    *("work", "idle_work", "batch_work", "by_clock"),
)
SLOT_EVIDENCE = (
    # The edits of this input, in tests that reached the condition.
    *("untested", "tested", "moves", "loses", "never_moved"),
    # The other open conditions that the test reaches: those that it flows into, or has moved.
    *("flows_into_open", "untested_open", "moves_open", "in_function"),
)
PAIR_EVIDENCE = ("batches", "novel_share", "cost")

#: So many of a test's open conditions are looked at.
_MAX_OPEN = 8
_NO_INFLUENCE, _NO_RECORD = Influence(), OperatorRecord()


def describe_objectives(campaign: Campaign, objectives: list[Objective]) -> Floats:
    """Describe objectives with their evidence, a row each."""
    evidence = [
        _of_objective(campaign, each, next(iter(each.goal_path), None)) for each in objectives
    ]
    return np.hstack([observe_objectives(campaign, objectives), evidence], dtype=np.float32)


def with_evidence(episode: Episode, seen: Observation) -> Observation:
    """Return an observation with the evidence after each array's own features."""
    campaign, state, goal = episode.campaign, episode.state, episode.next_goal
    effects, uses = campaign.statistics.effects, campaign.module.functions[state.function].uses
    influences = _influences(campaign, goal)
    flows, untested, moves = _of_open_conditions(episode)
    rows = []
    for slot in state.slots:
        label = slot.label
        batches, moved, lost = _counts(influences.get(label, _NO_INFLUENCE))
        rows.append((
            not batches,
            log_squash(batches),
            moved / (batches + 0.5),
            lost / (batches + 0.5),
            0 if moved else log_squash(batches - lost),
            log_squash(flows[slot.name]),
            log_squash(untested[label]),
            log_squash(moves[label]),
            slot.name in uses,
        ))  # fmt: skip
    records = [effects.records.get((state.function, x.label), _NO_RECORD) for x in state.slots]
    pairs = np.empty((*seen.mask.shape, seen.pairs.shape[-1] + len(PAIR_EVIDENCE)), np.float32)
    tried = np.array([record.batches for record in records])
    pairs[..., : -len(PAIR_EVIDENCE)] = seen.pairs
    pairs[..., -3] = np.log1p(tried) / 2
    pairs[..., -2] = np.array([record.novel for record in records]) / (tried + 1)
    pairs[..., -1] = effects.costs[[slot.kind for slot in state.slots]]
    own = _of_objective(campaign, episode.objective, goal)
    return dataclasses.replace(
        seen,
        state=np.concatenate([seen.state, own], dtype=np.float32),
        slots=np.concatenate([seen.slots, rows], axis=1, dtype=np.float32),
        pairs=pairs,
    )


def _influences(campaign: Campaign, goal: Goal | None) -> Mapping[Hashable, Influence]:
    return {} if goal is None else campaign.statistics.effects.influences.get(goal, {})


def _counts(influence: Influence) -> tuple[int, int, int]:
    return influence.batches, influence.moved, influence.lost


def _of_objective(campaign: Campaign, objective: Objective, goal: Goal | None) -> tuple[float, ...]:
    batches, moved, lost = _counts(_influences(campaign, goal).get(None, _NO_INFLUENCE))
    usage = campaign.usage
    used = usage.functions[objective.function]
    works = used.work, used.work_since_gain, usage.batch_work(objective.function)
    return (
        math.log1p(batches) / 3,
        moved > 0,
        moved / (batches + 1),
        lost / (batches + 1),
        *[math.log1p(work / 2000) / 3 for work in works],
        usage.limits.by_clock,
    )


def _of_open_conditions(episode: Episode) -> tuple[Mapping[Hashable, int], ...]:
    """Count the open conditions that each name flows into, and each label has not met or moved."""
    campaign, base = episode.campaign, episode.base
    flows, untested, moves = (_counter() for _ in range(3))
    reached = base.trace.comparisons if base else {}
    labels = {slot.label for slot in episode.state.slots}
    for goal in islice((x for x in reached if x not in campaign.archive.covered), _MAX_OPEN):
        for name in campaign.module.site(goal).data_deps:
            flows[name] += 1
        influences = _influences(campaign, goal)
        for label in labels:
            if (influence := influences.get(label)) is None:
                untested[label] += 1
            elif influence.moved:
                moves[label] += 1
    return flows, untested, moves


def _counter() -> dict[Hashable, int]:
    return defaultdict(int)  # quicker than a Counter to make, and to read a missing key from
