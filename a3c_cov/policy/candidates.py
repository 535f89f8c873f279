"""Values that operators would run, drawn beforehand so that a policy can take the most promising.

Drawing and describing a value costs far more than running it usually does. It pays only where
executions are scarce: under a small budget, or for a slow function.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

from a3c_cov.model.types import Value
from a3c_cov.policy.baselines import samples
from a3c_cov.policy.choices import Draw
from a3c_cov.policy.features import Floats
from a3c_cov.search.actions import Edit
from a3c_cov.search.episode import Episode
from a3c_cov.search.operators.table import Operator, changed_path
from a3c_cov.search.statistics.traits import FunctionStats

#: How many values a policy picks from.
CANDIDATES = 6
#: Under a limit on executions, candidates are drawn while the shortest batch is at most this long.
_SHORT_BATCH = 2
#: Otherwise they are drawn where one execution takes more work than this.
_SLOW_EXEC_US = 10_000
#: An operator has no new value once this many of its values in a row have run before.
_MAX_DUPLICATES = 24
#: Candidates may be skipped so many times in a row, until so many executions have gained nothing.
_MAX_SKIPS, _SKIP_UNTIL_EXECS = 3, 48
#: The best candidate must beat a moving average of earlier best ones by this margin.
_MARGIN, _AVERAGING_RATE = 0.2, 0.25


class Candidate(NamedTuple):
    """One value of an operator."""

    #: An index into the episode's slots.
    slot: int
    operator: Operator
    value: Value
    #: How many of the operator's values came before it.
    rank: int
    #: The choices that were made in drawing it, if the policy had a say in them.
    draws: Sequence[Draw] = ()

    def edit(self) -> Edit:
        """Return the action that runs it."""
        return Edit(self.slot, self.operator, 0, (self.value,))


def executions_are_scarce(episode: Episode) -> bool:
    """Say whether it pays to choose among candidates. It never does once coverage is full."""
    campaign, function = episode.campaign, episode.objective.function
    if campaign.scheduler.agendas[function].coverage == 1:
        return False
    if campaign.limits.executions is None:
        return campaign.usage.functions[function].work_per_exec > _SLOW_EXEC_US
    return campaign.usage.min_batch(function) <= _SHORT_BATCH


def draw_candidates(
    episode: Episode, logits: Floats, log: list[Draw] | None = None
) -> list[Candidate]:
    """Return new values of operators that are drawn by their logits, given slot by slot.

    `log` is the list that the generator's choices are added to as they are made.
    """
    log = [] if log is None else log
    edits = samples(logits, 2 * CANDIDATES, episode.rng)
    sources: dict[int, Iterator[tuple[int, Value]]] = {}
    candidates, state = [], episode.state
    for edit in edits:
        row, number = divmod(edit, len(Operator))
        slot, operator = state.slots[row], Operator(number)
        if edit in sources:  # the generator has since drawn for another slot
            episode.mutator.context(state, slot)
        else:
            sources[edit] = enumerate(episode.mutator.values(state, slot, operator))
        for rank, value in islice(sources[edit], _MAX_DUPLICATES):
            draws, log[:] = log[:], ()
            if not episode.has_run(changed_path(slot, operator), value):
                candidates.append(Candidate(row, operator, value, rank, draws))
                break
        if len(candidates) == CANDIDATES:
            break
    return candidates


def may_skip(episode: Episode) -> bool:
    """Say whether it is still worth looking at other objectives before spending an execution."""
    used = episode.campaign.usage.functions[episode.objective.function]
    return used.execs_since_gain < _SKIP_UNTIL_EXECS


class CandidateFilter:
    """Skips candidates that are no better than a function's usual ones."""

    def __init__(self) -> None:
        #: The moving average and the skips in a row. They start again with a function's statistics.
        self._recent: WeakKeyDictionary[FunctionStats, tuple[float, int]] = WeakKeyDictionary()

    def skips(self, episode: Episode, best: float) -> bool:
        """Say whether to leave the objective for now, given the best candidate's log gain.

        Skipping runs nothing, so the execution goes to another objective or starting point.
        """
        campaign, function = episode.campaign, episode.objective.function
        stats = campaign.statistics.traits(function)
        average, skipped = self._recent.get(stats, (-1.0, 0))
        has_other = episode.steps or len(campaign.scheduler.agendas[function].objectives) > 1
        allowed = has_other and not episode.repair and skipped < _MAX_SKIPS and may_skip(episode)
        skip = bool(allowed and best < average + _MARGIN)
        self._recent[stats] = average + _AVERAGING_RATE * (best - average), (skipped + 1) * skip
        return skip
