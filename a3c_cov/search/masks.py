"""Which edits can be made at a step."""

import numpy as np
from numpy.typing import NDArray

from a3c_cov.search.edits.calls import related
from a3c_cov.search.edits.table import EDITS, Move
from a3c_cov.search.episode import Episode
from a3c_cov.search.slots import SlotKind

_FITS = np.array([[move in EDITS[kind] for move in Move] for kind in SlotKind])


def action_mask(episode: Episode) -> NDArray[np.bool_]:
    """Return, by slot and move, the edits that fit. Starting afresh always does."""
    position, campaign = episode.position, episode.campaign
    slots, obstacle, test = position.slots, position.obstacle, position.test
    kinds = [slot.kind for slot in slots]
    unfit = []
    if not obstacle.swaps:
        unfit += [Move.OPERAND, Move.FORCE]
    elif episode.detour:
        unfit.append(Move.FORCE)
    if obstacle.gap is None:
        unfit.append(Move.SLOPE)
    if obstacle.gap is None or position.previous is None:
        unfit.append(Move.LINE)
    if not campaign.lore.shared.patterns.items:
        unfit.append(Move.PATTERN)
    if kinds.count(SlotKind.INT) + kinds.count(SlotKind.FLOAT) < 2:
        unfit.append(Move.PAIR)
    if len(slots) < 4:
        unfit.append(Move.COPY)
    if len(test) < 2:
        unfit.append(Move.DROP_CALL)
    if not (test and related(campaign.graph, test)):
        unfit += [Move.ADD_CALL, Move.REPEAT_CALL]
    mask: NDArray[np.bool_] = _FITS[kinds]
    mask[:, unfit] = False
    if episode.spent or episode.detour:
        rows = {slot.path: row for row, slot in enumerate(slots)}
        for path, move in episode.spent:
            mask[rows[path], move] = False
        if episode.detour:
            frozen = episode.detour.frozen
            mask[[row for path, row in rows.items() if frozen[: len(path)] == path]] = False
    mask[0, Move.RESTART] = True
    return mask
