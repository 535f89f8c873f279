"""A worker's latest steps, packed into arrays."""

import math
from typing import Any, NamedTuple

import numpy as np

from a3c_cov.learn.history import Transition
from a3c_cov.learn.settings import Hyperparameters
from a3c_cov.policy.actor import CandidateChoice
from a3c_cov.policy.baselines import log_softmax
from a3c_cov.policy.candidates import CANDIDATES
from a3c_cov.policy.features import Place
from a3c_cov.policy.layout import CURRENT_NAMES, HIDDEN
from a3c_cov.policy.network import CANDIDATE_INPUTS, CHOICES, OPERATORS, PAIR_INPUTS, edit_index
from a3c_cov.policy.trees import TreeReader
from a3c_cov.search.actions import Edit
from a3c_cov.search.operators.gaussian import to_scale
from a3c_cov.search.reward import HALF_VALUE_WORK, price
from a3c_cov.search.slots import MAX_SLOTS

_MAX_EMPHASIS = 4.0


class RolloutBatch(NamedTuple):
    """A rollout, a row a step, padded to `MAX_SLOTS`."""

    state: Any
    slots: Any
    present: Any
    pairs: Any
    #: The action mask: each slot and operator, then giving up.
    allowed: Any
    #: The LSTM's state before the step, and 1 where that is the state after the row above.
    memory: Any
    continues: Any
    #: Rows of `windows`: for the condition, each slot, and last the objective.
    places: Any
    #: The index into `allowed` and the length that were chosen.
    choice: Any
    length: Any
    #: A trial is a candidate or, without candidates, the step's batch. For each: its index into
    #: `allowed` (-1 for padding), its gain, and the work that it took (0 if it was not run).
    trial_edits: Any
    trial_gains: Any
    trial_work: Any
    #: For a trial of a number: the number on the Gaussian's scale, the slot's anchors, and a 1.
    trial_numbers: Any
    #: 1 where the trials are candidates. Then their inputs, and the index of the one chosen.
    ranked: Any
    candidates: Any
    candidate: Any
    #: 1 where some candidates were not run, so that their edits can learn only from the return.
    unlabelled: Any
    #: The action's log-probability when it was taken, and its importance weight.
    logs: Any
    weight: Any
    #: The features of the step's objective, and what the step found and spent.
    objective: Any
    finds: Any
    work: Any
    #: The price of work at the step, which the entropy bonus is in proportion to.
    price: Any
    #: The weight of the step's labels.
    emphasis: Any
    advantage: Any
    target: Any
    #: The tree windows, with a row for each distinct place instead of each step.
    windows: Any


def empty_batch(steps: int, windows: Any) -> RolloutBatch:
    """Return a batch of zeros."""

    def zeros(*shape: int, kind: type = np.float32) -> Any:
        return np.zeros((steps, *shape), kind)

    return RolloutBatch(
        state=zeros(len(CURRENT_NAMES.state)),
        slots=zeros(MAX_SLOTS, len(CURRENT_NAMES.slot)),
        present=zeros(MAX_SLOTS),
        pairs=zeros(MAX_SLOTS, OPERATORS, PAIR_INPUTS),
        allowed=zeros(edit_index(MAX_SLOTS) + 1, kind=np.bool_),
        memory=zeros(2 * HIDDEN),
        continues=zeros(),
        places=zeros(MAX_SLOTS + 2, kind=np.int32),
        choice=zeros(kind=np.int32),
        length=zeros(kind=np.int32),
        trial_edits=zeros(CANDIDATES, kind=np.int32) - 1,
        trial_gains=zeros(CANDIDATES),
        trial_work=zeros(CANDIDATES),
        trial_numbers=zeros(CANDIDATES, 4),
        ranked=zeros(),
        candidates=zeros(CANDIDATES, CANDIDATE_INPUTS),
        candidate=zeros(kind=np.int32),
        unlabelled=zeros(),
        logs=zeros(),
        weight=zeros(),
        objective=zeros(len(CURRENT_NAMES.objective)),
        finds=zeros(),
        work=zeros(),
        price=zeros(),
        emphasis=zeros(),
        advantage=zeros(),
        target=zeros(),
        windows=windows,
    )


def pack(rollout: list[Transition], settings: Hyperparameters) -> RolloutBatch:
    """Return the batch for a rollout. A short one is padded."""
    batch = empty_batch(settings.rollout, None)
    batch.allowed[len(rollout) :, 0] = True
    rows: dict[tuple[TreeReader, Place], int] = {}
    for t, step in enumerate(rollout):
        decision, action = step.decision, step.action
        seen, reader = decision.seen, decision.reader
        count = len(seen.slots)
        batch.state[t], batch.memory[t] = seen.state, decision.before
        batch.slots[t, :count], batch.pairs[t, :count] = seen.slots, decision.pairs
        batch.present[t, :count] = 1
        batch.allowed[t, : seen.mask.size] = seen.mask.ravel()
        batch.allowed[t, -1] = seen.may_give_up
        batch.places[t, : count + 1] = [
            rows.setdefault((reader, p), len(rows)) for p in seen.places
        ]
        batch.objective[t] = decision.objective[0]
        batch.continues[t] = t > 0 and decision.before is rollout[t - 1].decision.after
        batch.places[t, -1] = rows.setdefault((reader, decision.objective[1]), len(rows))
        outcome = step.outcome
        batch.finds[t], batch.work[t] = outcome.gain, outcome.work
        batch.price[t], batch.emphasis[t] = price(outcome.work_spent), _emphasis(outcome.work_spent)
        batch.advantage[t], batch.target[t] = step.advantage, step.advantage + step.value
        batch.weight[t], batch.choice[t] = decision.weight, edit_index(MAX_SLOTS)
        if decision.selection:
            batch.weight[t] *= action is not None  # skipping them all follows a fixed rule
            _pack_candidates(batch, t, step, decision.selection)
        elif isinstance(action, Edit):
            _pack_edit(batch, t, step, action)
        else:
            batch.logs[t] = log_softmax(decision.logits())[-1]
    return batch._replace(windows=np.array([reader.windows(place) for reader, place in rows]))


def _emphasis(work_spent: float) -> float:
    """Late gains are rare, but they decide what a long search covers."""
    return min(_MAX_EMPHASIS, math.sqrt((work_spent + 2) / HALF_VALUE_WORK))


def _pack_edit(batch: RolloutBatch, t: int, step: Transition, edit: Edit) -> None:
    decision, outcome = step.decision, step.outcome
    batch.choice[t] = batch.trial_edits[t, 0] = index = edit_index(edit.slot, edit.move)
    batch.length[t] = edit.length
    if decision.lengths is not None:
        length = log_softmax(decision.lengths)[edit.length]
        batch.logs[t] = log_softmax(decision.logits())[index] + length
    batch.trial_gains[t, 0], batch.trial_work[t, 0] = outcome.gain, max(outcome.work, 1.0)
    if outcome.gain and isinstance(outcome.best, int | float):
        _pack_number(batch.trial_numbers[t, 0], step, edit.slot, outcome.best)


def _pack_candidates(
    batch: RolloutBatch, t: int, step: Transition, selection: CandidateChoice
) -> None:
    candidates, chosen, count = selection.candidates, selection.chosen, len(selection.candidates)
    edits = [edit_index(each.slot, each.operator) for each in candidates]
    batch.ranked[t], batch.candidate[t] = 1, chosen or 0
    batch.candidates[t, :count], batch.trial_edits[t, :count] = selection.inputs, edits
    batch.logs[t] = log_softmax(selection.logits)[chosen or 0]
    batch.logs[t] += selection.inputs[chosen or 0, -CHOICES:] @ step.decision.heads.choices
    if selection.gains:
        batch.trial_gains[t, :count], batch.trial_work[t, :count] = selection.gains, 1
    else:
        batch.unlabelled[t] = 1
        batch.logs[t] += log_softmax(step.decision.logits()[:-1])[edits].sum()
        if chosen is not None:
            batch.trial_gains[t, chosen], batch.trial_work[t, chosen] = step.outcome.gain, 1
    for row, each in enumerate(candidates):
        if batch.trial_gains[t, row] and isinstance(each.value, int | float):
            _pack_number(batch.trial_numbers[t, row], step, each.slot, each.value)


def _pack_number(row: Any, step: Transition, slot: int, number: int | float) -> None:
    if anchors := step.decision.anchors.get(slot):
        row[:] = to_scale(number), *anchors, 1
