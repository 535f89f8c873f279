"""Candidates as feature vectors. Weights files store the features' names, so those must stay."""

import functools
import math
from itertools import islice, pairwise

import numpy as np

from a3c_cov.model.goals import site_of
from a3c_cov.model.types import Operand, Union, Value
from a3c_cov.model.values import Path, Test, replaced, tested_function
from a3c_cov.policy.candidates import Candidate
from a3c_cov.policy.features import Floats, holds, log_squash
from a3c_cov.search.blocking_branch import is_number, signed_log
from a3c_cov.search.episode import Episode
from a3c_cov.search.generation.numbers import to_bits, width
from a3c_cov.search.operators.floats import holds_word
from a3c_cov.search.operators.table import changed_path
from a3c_cov.search.slots import InputNode, SlotKind
from a3c_cov.search.statistics.abstraction import Description, Trait
from a3c_cov.search.statistics.traits import Runs

CANDIDATE_FEATURES = (
    # Of the traits that the candidate adds to the test, and those that it takes away.
    *("added", "removed", "unseen", "unseen_share", "rarity", "least_seen", "new_here"),
    *("new_here_share", "least_here", "alike", "alike_here", "new_pairs", "barred", "reach_gain"),
    *("reach_loss", "needed", "rejected", "failed", "novel", "runs", "runs_here"),
    # Its predicted effect on the condition.
    *("foreseen", "satisfies", "nearer", "brings_wanted", "takes_seen"),
    # The value itself, and its operator.
    *("rank", "sample", "empty", "negative", "magnitude", "growth", "length", "nodes", "weight"),
    *("more_calls", "indirect", "tried_for_aim", "tried_slot", "tried_anywhere", "tried_move"),
    # What the rest of the file has shown of the added traits, and of the calls before the last.
    *("fails_at_worst", "fails_on_average", "never_passed", "pays_at_best", "pays_on_average"),
    *("never_paid", "unproven_calls", "calls", "other_last_call"),
)
_WORD = 0x7FFFFFFF
#: New traits are paired with so many of those that the test has.
_PAIRED = 24


def describe_candidates(episode: Episode, candidates: list[Candidate]) -> Floats:
    """Describe each candidate, in a row."""
    describer = _Describer(episode)
    return np.array([describer.features(candidate) for candidate in candidates], np.float32)


class _Describer:
    """Holds what the candidates of one step have in common."""

    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        self._state = state = episode.state
        self._stats = stats = episode.campaign.statistics.traits(state.function)
        self._all: Runs = (1 << stats.count) - 1
        #: The runs that got as far as the condition. With none to aim at, those that ended well.
        self._here: Runs = self._all & ~stats.failed & ~stats.rejected
        if (goal := episode.next_goal) is not None:
            self._here = stats.reaching.get(site_of(goal), 0)
        self._whole = stats.abstraction.describe(state.test)
        self._parts: dict[Path, Description] = {(): self._whole}

    def features(self, candidate: Candidate) -> tuple[float, ...]:
        state, stats = self._state, self._stats
        slot = state.slots[candidate.slot]
        path = changed_path(slot, candidate.operator)
        test = replaced(state.test, path, candidate.value)
        if path not in self._parts:
            self._parts[path] = stats.abstraction.describe(state.test, path)
        old, new = self._parts[path], stats.abstraction.describe(test, path)
        value = candidate.value if path == slot.path else None
        return (
            *self._of_traits(old, new),
            *self._prediction(slot, value),
            *self._of_operands(old.leaves, new.leaves),
            log_squash(candidate.rank),
            value in slot.type.samples,
            *_of_leaves(old.leaves, new.leaves),
            log_squash(new.nodes),
            self._weight(slot, candidate.value),
            max(-1, min(2, (len(test) - len(state.test)) / 2)),
            tested_function(test) != state.function,
            *[
                log_squash(stats.tried[key])
                for key in self._episode.operator_keys(slot, candidate.operator)
            ],
            *self._of_module_stats([trait for trait in new.traits if trait not in old.traits]),
            log_squash(self._unproven(test)),
            log_squash(len(test) - 1),
            bool(state.test) and tested_function(test) != tested_function(state.test),
        )

    def _of_module_stats(self, added: list[Trait]) -> tuple[float, ...]:
        if not added:
            return 0, 0, 0, 0, 0, 0
        stats = self._stats
        failures = list(map(stats.module_stats.failure, added))
        first_uses = [stats.module_stats.first_use(t) for t in added if t not in stats.having]
        fails = [(hits + 0.2) / (runs + 1) for runs, hits in failures]
        pays = [(hits + 0.3) / (runs + 1) for runs, hits in first_uses] or [0]
        return (
            max(fails),
            sum(fails) / len(fails),
            log_squash(max([runs * (runs == hits) for runs, hits in failures])),
            max(pays),
            sum(pays) / len(pays),
            log_squash(min([runs * (not hits) for runs, hits in first_uses], default=0)),
        )

    def _unproven(self, test: Test) -> int:
        """Return how many calls before the last are not part of a prefix that is known to run."""
        base, campaign = self._state.test, self._episode.campaign
        for length in range(len(test) - 1, 0, -1):
            start = test[:length]
            if (length < len(base) and start == base[:length]) or campaign.dictionary.is_producer(
                start
            ):
                return len(test) - 1 - length
        return len(test) - 1

    def _of_traits(self, old: Description, new: Description) -> tuple[float, ...]:
        stats, here = self._stats, self._here
        having, was, now = stats.having, old.traits, new.traits
        added = [having.get(trait, 0) for trait in now if trait not in was]
        gone = was.keys() - now.keys()
        removed = [having.get(trait, 0) for trait in gone]
        total, reached = stats.count, here.bit_count()
        prior = (reached + 0.5) / (total + 1)
        counts = [runs.bit_count() for runs in added]
        counts_here = [(runs & here).bit_count() for runs in added]
        size = len(added) or 1
        alike = functools.reduce(int.__and__, added, self._all)
        kept = [having.get(t, 0) for t in islice(self._whole.traits, _PAIRED) if t not in gone]
        pairs = [a & b for a in added[:3] for b in kept] + [a & b for a, b in pairwise(added)]

        def share(of: Runs) -> float:
            """Return the greatest share, among the added traits, of runs that ended so."""
            shares = [(runs & of).bit_count() / (runs.bit_count() + 1) for runs in added if of]
            return max(shares, default=0)

        def least_lift(sets: list[Runs]) -> float:
            """Return how much likelier the worst of these has been to get here, as a logarithm."""
            odds = [((runs & here).bit_count() + prior) / (runs.bit_count() + 1) for runs in sets]
            return math.log(min(odds, default=prior) / prior)

        return (
            log_squash(len(added)),
            log_squash(len(removed)),
            log_squash(counts.count(0)),
            counts.count(0) / size,
            sum([1 / (1 + n) for n in counts]) / size,
            log_squash(min(counts, default=total)),
            log_squash(counts_here.count(0)),
            counts_here.count(0) / size,
            log_squash(min(counts_here, default=reached)),
            log_squash(alike.bit_count()),
            log_squash((alike & here).bit_count()),
            pairs.count(0) / (len(pairs) or 1),
            log_squash(
                max((n for n, m in zip(counts, counts_here, strict=True) if not m), default=0)
            ),
            least_lift(added),
            least_lift([self._all ^ runs for runs in removed]),
            log_squash(reached) * any(runs & here == here for runs in removed),
            share(stats.rejected),
            share(stats.failed),
            share(stats.novel),
            log_squash(total),
            log_squash(reached),
        )

    def _prediction(self, slot: InputNode, value: Value) -> tuple[float, float, float]:
        """Say whether the new gap is predictable, would give the outcome, and would be smaller."""
        blocker = self._state.blocker
        change = None if value is None else self._change_of_gap(slot, value)
        if blocker.gap is None or change is None or not is_number(gap := blocker.gap + change):
            return 0, 0, 0
        if blocker.sign is None:
            satisfies = gap != 0
        else:
            satisfies = gap * blocker.side > 0 or (blocker.sign == 0 and gap == 0)
        return 1, satisfies, (abs(gap) < abs(blocker.gap)) - (abs(gap) > abs(blocker.gap))

    def _change_of_gap(self, slot: InputNode, value: Value) -> float | None:
        blocker, old, value = self._state.blocker, slot.measure(slot.value), slot.measure(value)
        if old is None:
            return None
        left = blocker.left
        if (
            slot.kind is SlotKind.FLOAT
            and isinstance(left, int)
            and left != old
            and holds_word(slot, left)
        ):
            bits = width(slot.type)
            shift = 32 if (to_bits(old, bits) >> 32 ^ left) & _WORD == 0 else 0
            return (to_bits(value, bits) >> shift & _WORD) - (left & _WORD)
        rate = self._state.memory(slot).slope or (old == left) - (old == blocker.right)
        return rate * (value - old) if rate and is_number(old) and is_number(value) else None

    def _of_operands(self, old: list[Value], new: list[Value]) -> tuple[float, float]:
        blocker = self._state.blocker
        wanted = [wanted for _, wanted in blocker.swaps[:2]]
        seen = blocker.left
        return (
            any(_count(new, operand) > _count(old, operand) for operand in wanted),
            seen is not None and _count(new, seen) < _count(old, seen),
        )

    def _weight(self, slot: InputNode, value: Value) -> float:
        if not isinstance(slot.type, Union):
            return 0.0
        weights = self._episode.campaign.dictionary.weights(slot.type)
        return float(weights[value[0]] / (max(weights) or 1))


def _count(leaves: list[Value], operand: Operand) -> int:
    """Return how many of the leaves are the operand, or hold it."""
    return sum(
        leaf == operand or (isinstance(leaf, str | bytes) and holds(leaf, operand))
        for leaf in leaves
    )


def _of_leaves(old: list[Value], new: list[Value]) -> tuple[float, ...]:
    """Return the features from `empty` to `length`."""
    size = len(new) or 1
    numbers = [signed_log(leaf) for leaf in new if not isinstance(leaf, str | bytes)]
    length = sum(len(leaf) for leaf in new if isinstance(leaf, str | bytes))
    old_length = sum(len(leaf) for leaf in old if isinstance(leaf, str | bytes))
    return (
        sum(not leaf for leaf in new) / size,
        sum(number < 0 for number in numbers) / size,
        log_squash(max(map(abs, numbers), default=0)),
        log_squash(length + len(new)) - log_squash(old_length + len(old)),
        log_squash(length),
    )
