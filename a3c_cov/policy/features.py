"""An episode as feature vectors. Weights files store the features' names, so those must stay."""

import functools
import math
import re
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from a3c_cov.model.goals import outcome_of
from a3c_cov.model.program import SiteKind
from a3c_cov.model.trace import Severity, Status, Trace
from a3c_cov.model.types import Choice, Operand, Union, Value
from a3c_cov.model.values import function_at, tested_function
from a3c_cov.search.blocking_branch import BlockingBranch, is_number, signed_log
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.episode import Episode
from a3c_cov.search.hill_climb import StepEffect
from a3c_cov.search.objectives import Objective, ObjectiveKind
from a3c_cov.search.operators.floats import holds_word
from a3c_cov.search.operators.gaussian import to_scale
from a3c_cov.search.operators.table import Operator
from a3c_cov.search.slots import InputNode, SlotKind, SlotMemory
from a3c_cov.search.statistics.collector import LastStep, SlotHistory

Floats: TypeAlias = NDArray[np.float32]
#: Where to read a function's tree: `(function, name, node)`. With a name, at its uses that are
#: nearest to the node; with none, at the node itself.
Place: TypeAlias = tuple[int, str, int]

_CLASSES = ("none", "int", "float", "string", "items")
_CLASS_OF = {bool: 1, int: 1, float: 2, str: 3, bytes: 3, tuple: 4}

OBJECTIVE_FEATURES = (
    *(f"aim_{kind.stored_name}" for kind in ObjectiveKind),
    *(f"site_{kind.name.lower()}" for kind in SiteKind),
    *(f"{side}_{name}" for side in ("left", "right") for name in _CLASSES),
    *("outcome", "reached", "distance", "adjacent", "has_gap", "wants_equal", "wants_unequal"),
    *("has_flows", "has_constants", "untried", "tries", "behind", "coverage", "executions"),
    *("idle", "unlimited", "room", "scale", "stateful", "private", "has_patterns", "aims"),
    *("aim_fruitless", "branchless", "guarded", "python", "size"),
)
#: The exceptions that the features of an error tell apart.
_ERRORS = {
    "type": ("TypeError",),
    "attribute": ("AttributeError",),
    "lookup": ("KeyError", "IndexError"),
    "value": ("ValueError", "Unicode", "Overflow", "ZeroDivision"),
}
#: Of the function's latest step, which may have been for another objective.
_LAST_STEP_FEATURES = (
    *("ran_well", "ran_restart", "ran_call", "ran_switch", "ran_directed", "ran_short"),
    *("error_raised", "error_suspect", "error_fault", "error_repeated", "error_accidental"),
    "error_missing",
    *(f"error_{name}" for name in _ERRORS),
)
STATE_FEATURES = (
    *OBJECTIVE_FEATURES,
    *(f"last_{effect.name.lower()}" for effect in StepEffect),
    *("step", "detour", "no_test", "calls", "indirect", "raised", "dubious", "faulty", "slots"),
    *("any_seen", "fruitless", "bypasses"),
    *_LAST_STEP_FEATURES,
)
SLOT_FEATURES = (
    *(f"is_{kind.name.lower()}" for kind in SlotKind),
    *("flows", "mentioned", "last_call", "own_call", "depth", "edited_last", "has_samples"),
    *("seen", "length_seen", "holds_seen", "same_class", "empty", "size", "first_member"),
    *("member_weight", "improved", "worsened", "inert", "lost", "has_slope", "bracketed", "tried"),
    *("edits", "turned", "spoiled", "paid"),
    *("named", "blamed", "fallback", "absent"),
)
#: Of each slot and operator: how often it was tried for this objective, and its success rates.
PAIR_FEATURES = ("tried", "file_payoff", "function_payoff")

_SLOT_KINDS = np.eye(len(SlotKind), len(SLOT_FEATURES), dtype=np.float32)
_BLANK = SlotMemory()
_NAME = re.compile(r"[^\W\d]\w*")


@dataclass(slots=True)
class Observation:
    """What a policy sees at one step."""

    state: Floats
    #: `[slot, feature]`
    slots: Floats
    #: `[slot, operator, feature]`
    pairs: Floats
    #: `[slot, operator]`
    mask: NDArray[np.bool_]
    may_give_up: bool
    #: The condition, then one for each slot.
    places: list[Place]


def observe(episode: Episode) -> Observation:
    """Describe the step that is to be taken."""
    campaign, current, base = episode.campaign, episode.state, episode.base
    slots, blocker, test = current.slots, current.blocker, current.test
    site = blocker.site
    function, node = (site.function, site.node) if site else (current.function, 0)
    mentioned = _names(site.text) if site else frozenset()
    kinds, statistics = [slot.kind for slot in slots], campaign.statistics
    pairs = np.zeros((len(slots), len(Operator), len(PAIR_FEATURES)), np.float32)
    pairs[:, :, 1] = statistics.file_operators.scores[kinds]
    pairs[:, :, 2] = statistics.operators[current.function].scores[kinds]
    last = statistics.last_steps.get(current.function)
    flows = site.data_deps if site else ()
    blamed = _blamed(base.trace if base else None) | _blamed(last.trace if last else None)
    rows, places, any_seen = [], [(function, "", node)], False
    for row, slot in enumerate(slots):
        memory = current.memories.get((slot.path, slot.type), _BLANK)
        tried = list(memory.tried.items())
        for operator, count in tried:
            pairs[row, operator, 0] = math.log1p(count)
        owner = function_at(test, slot.path[0]) if slot.path else function
        places.append((owner, slot.name, node if owner == function else 0))
        value = _value_features(campaign, slot, blocker)
        any_seen |= any(value[:3])
        rows.append((
            slot.flows,
            slot.name in mentioned,
            not slot.path or slot.path[0] == len(test) - 1,
            owner == function,
            min(len(slot.path), 10) / 5,
            slot.path == episode.last_path,
            bool(slot.type.samples),
            *value,
            *(log_squash(memory.improved), log_squash(memory.worsened), log_squash(memory.inert)),
            log_squash(memory.lost),
            memory.slope is not None,
            memory.beyond is not None,
            log_squash(sum([count for _, count in tried])),
            *_history_features(statistics.slots[current.function].get(slot.label)),
            slot.name in flows,
            slot.name in blamed,
            *_member_features(slot),
        ))  # fmt: skip
    table = _SLOT_KINDS[kinds]
    table[:, len(SlotKind) :] = rows
    status = base.trace.status if base else Status.RETURNED
    state = (
        *_objective_features(campaign, episode.objective, blocker),
        *_one_hot(episode.effect, len(StepEffect)),
        min(episode.steps, 16) / 8,
        episode.repair is not None,
        not test,
        log_squash(max(0, len(test) - 1)),
        bool(test) and tested_function(test) != function,
        status is Status.EXPECTED_EXCEPTION,
        status.severity == Severity.SUSPECT,
        status.severity == Severity.FAULT,
        len(slots) / 10,
        any_seen,
        log_squash(episode.steps_since_gain),
        bool(base and base.trace.bypasses_constructor),
        *_last_step_features(last, len(test)),
    )
    mask = episode.action_mask()
    return Observation(np.array(state, np.float32), table, pairs, mask, episode.may_give_up, places)


def observe_objectives(campaign: Campaign, objectives: list[Objective]) -> Floats:
    """Describe the objectives that an episode may take up, a row each."""
    rows = []
    for objective in objectives:
        blocker = BlockingBranch()
        if objective.goal_path:
            goal = objective.goal_path[-1]
            held = campaign.archive.closest.get(goal)
            comparison = held.trace.comparisons[goal] if held else None
            blocker = BlockingBranch.of(campaign.module.site(goal), outcome_of(goal), comparison)
        rows.append(_objective_features(campaign, objective, blocker))
    return np.array(rows, np.float32)


def anchors(episode: Episode) -> Floats:
    """Return each slot's value and the wanted operand, on the scale of continuous actions."""
    current = episode.state
    wanted = next((w for _, w in current.blocker.swaps if is_number(w)), 0)
    rows = [
        (to_scale(slot.value), to_scale(wanted)) if isinstance(slot.value, int | float) else (0, 0)
        for slot in current.slots
    ]
    return np.array(rows, np.float32)


def _objective_features(
    campaign: Campaign, objective: Objective, blocker: BlockingBranch
) -> tuple[float, ...]:
    site, reached = blocker.site, blocker.reached
    index, usage = objective.function, campaign.usage
    used, agenda = usage.functions[index], campaign.scheduler.agendas[index]
    function = campaign.module.functions[index]
    return (
        *_one_hot(objective.kind, len(ObjectiveKind)),
        *_one_hot(site.kind if site else -1, len(SiteKind)),
        *_one_hot(_class(blocker.left), len(_CLASSES)),
        *_one_hot(_class(blocker.right), len(_CLASSES)),
        blocker.outcome,
        reached,
        log_squash(math.log1p(blocker.distance)) if reached else 0,
        blocker.distance <= 1,
        blocker.gap is not None,
        reached and blocker.sign == 0 and not blocker.side,
        blocker.sign is None,
        bool(site and site.data_deps),
        bool(site and site.constants),
        not objective.tries,
        log_squash(objective.tries),
        log_squash(objective.behind),
        agenda.coverage,
        log_squash(used.executions / 8),
        log_squash(used.execs_since_gain / 4),
        campaign.limits.executions is None,
        log_squash(min(usage.left(index), 400) / 8),
        log_squash(usage.min_batch(index) - 1),
        function.stateful,
        function.private,
        bool(campaign.dictionary.local(objective.function).patterns.items),
        log_squash(len(agenda.objectives)),
        log_squash(objective.steps_since_gain),
        len(campaign.module.goals[objective.function]) == 1,
        bool(site and site.control_parent is not None),
        campaign.module.language == "python",
        log_squash(len(campaign.module.goals[index]) / 4),
    )


def _last_step_features(last: LastStep | None, calls: int) -> tuple[float, ...]:
    if last is None:
        return _one_hot(-1, len(_LAST_STEP_FEATURES))
    operator, trace = last.operator, last.trace
    failure = trace.failure
    return (
        last.succeeded,
        operator is Operator.RESTART,
        operator in (Operator.ADD_CALL, Operator.REPEAT_CALL),
        operator is Operator.SWITCH,
        operator in (Operator.CMP_SUBSTITUTE, Operator.SECANT),
        trace.calls < calls,
        trace.status is Status.EXPECTED_EXCEPTION,
        trace.status.severity == Severity.SUSPECT,
        trace.status.severity == Severity.FAULT,
        last.repeated,
        bool(failure and failure.accidental),
        bool(failure and failure.missing),
        *[trace.cause.startswith(names) for names in _ERRORS.values()],
    )


def _blamed(trace: Trace | None) -> set[str]:
    """Return the names that a run's exception mentions."""
    failure = trace.failure if trace else None
    return {failure.missing, *failure.names} - {""} if failure else set()


def _member_features(slot: InputNode) -> tuple[bool, bool]:
    """Say whether a slot holds a fallback, and whether it holds `None` or is left out."""
    kind = slot.type.members[slot.value[0]] if isinstance(slot.type, Union) else slot.type
    return kind.fallback, isinstance(kind, Choice) and len(kind.options) == 1


def _value_features(
    campaign: Campaign, slot: InputNode, blocker: BlockingBranch
) -> tuple[float, ...]:
    """Return the features from `seen` to `member_weight`."""
    value, kind, left, right = slot.value, slot.kind, blocker.left, blocker.right
    if isinstance(slot.type, Union):
        weights = campaign.dictionary.weights(slot.type)
        share = weights[value[0]] / (sum(weights) or 1)
        return 0, 0, 0, 0, 0, log_squash(len(weights) - 2), value[0] == 0, share
    if kind is SlotKind.INT or kind is SlotKind.FLOAT:
        word = kind is SlotKind.FLOAT and isinstance(left, int) and holds_word(slot, left)
        seen, alike = value in (left, right), type(value) is type(left)
        return seen, 0, word, alike, not value, log_squash(abs(signed_log(value))), 0, 0
    if kind is SlotKind.TEXT or kind is SlotKind.BYTES or kind is SlotKind.SEQ:
        seen, length = value in (left, right), len(value)
        within = holds(value, left) or holds(value, right)
        alike = _class(value) in (_class(left), _class(right))
        return seen, length in (left, right), within, alike, not length, log_squash(length), 0, 0
    return 0, 0, 0, 0, not value, 0, 0, 0


def _history_features(history: SlotHistory | None) -> tuple[float, ...]:
    if history is None:
        return 0, 0, 0, 0
    counts = history.changed_path, history.ended_worse, history.succeeded
    return log_squash(history.batches), *(count / (history.batches + 1) for count in counts)


def holds(value: Value, operand: Operand) -> bool:
    """Say whether a sequence or string contains an operand, or the character with that code."""
    if isinstance(value, tuple):
        return operand in value
    if isinstance(operand, int) and 0 < operand < 256:
        return operand in value if isinstance(value, bytes) else chr(operand) in value
    return type(operand) is type(value) and bool(operand) and operand in value


def _class(operand: Operand) -> int:
    return _CLASS_OF.get(type(operand), 0)


@functools.lru_cache(maxsize=4096)
def log_squash(count: float) -> float:
    """Return a count's logarithm, scaled and bounded to the range from 0 to 2.5."""
    return min(math.log1p(count) / 2, 2.5) if count else 0.0


@functools.cache
def _one_hot(index: int, size: int) -> tuple[float, ...]:
    return tuple(float(index == place) for place in range(size))


@functools.lru_cache(maxsize=4096)
def _names(text: str) -> frozenset[str]:
    return frozenset(_NAME.findall(text))
