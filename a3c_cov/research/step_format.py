"""One step in words, as the table `steps` keeps it."""

import json
from typing import Any

import numpy as np

from a3c_cov.emit.text import shortened
from a3c_cov.learn.metrics import StepContext
from a3c_cov.learn.schedule import TaskStep
from a3c_cov.model.program import SiteKind
from a3c_cov.policy.actor import CandidateChoice
from a3c_cov.policy.features import Floats
from a3c_cov.policy.network import edit_index
from a3c_cov.report.text import counted, operand_text, printable, value_text
from a3c_cov.research.database import Row
from a3c_cov.search import actions
from a3c_cov.search.blocking_branch import BlockingBranch
from a3c_cov.search.operators.gaussian import to_scale
from a3c_cov.search.operators.table import Operator, changed_path
from a3c_cov.search.slots import InputNode, SlotKind

MAX_TEXT = 500
#: How many of the likeliest actions are kept, beside the one that was taken.
_LIKELIEST = 5


def fitted(text: str) -> str:
    """Return the user's text as one line of moderate length."""
    return printable(shortened(text, MAX_TEXT))


def step_row(task_step: TaskStep, choice: StepContext) -> Row:
    """Return the columns from `goal` on."""
    action, outcome = task_step.step.action, task_step.step.outcome
    language = task_step.task.campaign.module.language
    slots = [_slot(slot, language) for slot in choice.slots]
    assert not isinstance(action, actions.ContinuousAction)
    taken = edit_index(action.slot, action.move) if action else edit_index(len(slots))
    edit, policy = _edit(slots, taken), _probabilities(choice, slots, taken)
    if selection := choice.decision.selection:
        policy += _candidates(task_step, choice, selection, slots)
    if action and action.move is Operator.GAUSSIAN and outcome.best is not None:
        mean, deviation = choice.decision.gaussian(action.slot)
        drawn, slot = to_scale(outcome.best), slots[action.slot]
        policy.append({"slot": slot, "mean": mean, "deviation": deviation, "drawn": drawn})
    found = sum(len(novelty.goals) for _, novelty in outcome.runs)
    effect = "met" if outcome.terminated else task_step.step.episode.effect.name.lower()
    return (
        fitted(_goal(choice.blocker)),
        fitted(task_step.task.subject.show(choice.test)) if choice.test else "",
        fitted(_operands(choice.blocker, language)),
        json.dumps(policy),
        edit,
        outcome.executed,
        (effect if action else "gave up") + (f", {counted(found, 'new goal')}" if found else ""),
        outcome.reward,
        float(choice.decision.heads.value),
    )


def _goal(blocker: BlockingBranch) -> str:
    if (site := blocker.site) is None:
        return "anything new"
    if site.kind is SiteKind.ENTRY:
        return f"line {site.line}: enter the function"
    return f"line {site.line}: make `{site.text}` {str(blocker.outcome).lower()}"


def _operands(blocker: BlockingBranch, language: str) -> str:
    if not blocker.reached:
        return ""
    left, right = (operand_text(each, language) for each in (blocker.left, blocker.right))
    return f"{left} against {right}, at distance {blocker.distance:g}"


def _slot(slot: InputNode, language: str) -> str:
    if slot.kind is SlotKind.TEST:
        return "the test"
    if slot.kind is SlotKind.ARGUMENTS:
        return f"the arguments of call {slot.path[0] + 1}"
    name = slot.name if slot.name == slot.root else f"{slot.root}.{slot.name}"
    place = "in " * (len(slot.path) > 3 and slot.name == slot.root)
    return fitted(f"{shortened(value_text(slot.type, slot.value, language), 40)} ({place}{name})")


def _edit(slots: list[str], index: int) -> str:
    slot, operator = divmod(index, len(Operator))
    return f"{Operator(operator).stored_name} on {slots[slot]}" if slot < len(slots) else "give up"


def _shares(logits: Floats) -> list[float]:
    weights = np.exp(logits - logits.max(), dtype=np.float64)
    return list(weights / weights.sum())


def _candidates(
    task_step: TaskStep, choice: StepContext, selection: CandidateChoice, slots: list[str]
) -> list[dict[str, Any]]:
    rows, shares = [], _shares(selection.logits)
    for index, candidate in enumerate(selection.candidates):
        slot = choice.slots[candidate.slot]
        if changed_path(slot, candidate.operator):
            value = value_text(slot.type, candidate.value, task_step.task.campaign.module.language)
        else:
            value = task_step.task.subject.show(candidate.value)
        edit = _edit(slots, edit_index(candidate.slot, candidate.operator))
        action = fitted(f"offer of {edit}: {shortened(value, 80)}")
        rows.append(
            {
                "action": action,
                "probability": shares[index],
                "taken": index == selection.chosen,
                "offer": True,
            }
        )
    return rows


def _probabilities(choice: StepContext, slots: list[str], taken: int) -> list[dict[str, Any]]:
    logits = choice.decision.logits()
    shares = _shares(logits)
    likeliest = np.argsort(-logits, kind="stable")[:_LIKELIEST].tolist()
    return [
        {"action": _edit(slots, index), "probability": shares[index], "taken": index == taken}
        for index in dict.fromkeys([*likeliest, taken])
        if np.isfinite(logits[index])
    ]
