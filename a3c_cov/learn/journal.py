"""Turns one worker's steps and updates into the scalars of its log."""

import time
from typing import TYPE_CHECKING

from a3c_cov.learn.board import Board
from a3c_cov.learn.schedule import Turn

if TYPE_CHECKING:
    from a3c_cov.learn.gradients import Losses

_LOSS_TAGS = ("Value Loss", "Policy Loss", "Entropy", "Advantage", "Grad Norm", "Var Norm")
_FLUSH_SECONDS = 2.0


class Journal:
    """Sums up episodes.

    A file's own campaign pays ever less as its goals run out, however good the policy is. Its
    episodes are therefore logged only until the first practice run.
    """

    def __init__(self, board: Board) -> None:
        self.board = board
        self._reward = self._value = 0.0
        self._length = 0
        self._practised = False
        self._due = time.monotonic() + _FLUSH_SECONDS

    def add_turn(self, turn: Turn, value: float, total_steps: int) -> None:
        """Take in a step, and the value that the network gave its state."""
        self._reward += turn.step.outcome.reward
        self._value += value
        self._length += 1
        self._practised |= turn.practice
        if not turn.step.outcome.ended:
            return
        if turn.practice or not self._practised:
            self.board.add("Perf/Reward", self._reward)
            self.board.add("Perf/Length", self._length)
            self.board.add("Perf/Value", self._value / self._length)
        self._reward, self._value, self._length = 0.0, 0.0, 0
        if time.monotonic() > self._due:
            self.board.flush(total_steps)
            self._due = time.monotonic() + _FLUSH_SECONDS

    def add_losses(self, losses: "Losses | None") -> None:
        """Take in an update, if there was one."""
        for tag, value in zip(_LOSS_TAGS, losses or (), strict=False):
            self.board.add(f"Losses/{tag}", value)
