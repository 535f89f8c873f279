"""The policy that samples from the network. It needs only NumPy."""

import functools
import math
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from a3c_cov.policy import network
from a3c_cov.policy.baselines import epsilon_explore, log_softmax, sample, temperature
from a3c_cov.policy.candidate_features import describe_candidates
from a3c_cov.policy.candidates import (
    Candidate,
    CandidateFilter,
    draw_candidates,
    executions_are_scarce,
    may_skip,
)
from a3c_cov.policy.choices import Chooser, score_function
from a3c_cov.policy.counterfactual import counterfactual_gains
from a3c_cov.policy.evidence import describe_objectives, with_evidence
from a3c_cov.policy.features import Floats, Observation, Place, observe
from a3c_cov.policy.layout import CURRENT_NAMES, HIDDEN
from a3c_cov.policy.network import GAIN_EXPONENT, NUMPY, Heads
from a3c_cov.policy.rules import rule_scores
from a3c_cov.policy.solver_features import describe_attempt
from a3c_cov.policy.trees import UNREAD, TreeReader
from a3c_cov.policy.value_model import LearnedPrior
from a3c_cov.policy.weights import Weights
from a3c_cov.search.actions import Action, Edit
from a3c_cov.search.callgraph import CallGraph
from a3c_cov.search.campaign import Campaign
from a3c_cov.search.episode import Episode
from a3c_cov.search.objectives import Objective
from a3c_cov.search.operators.gaussian import target_of, to_scale
from a3c_cov.search.operators.table import Operator
from a3c_cov.search.slots import InputNode, SlotKind
from a3c_cov.search.solving import SolverRecord

#: Training seldom retries an objective more often, so beyond this the logits are flattened.
_MAX_TRAINED_TRIES = 8
#: A round of the solver runs about so many tests. Under a limit, one is worth so many ms of work.
_SOLVER_EXECS, _EXEC_MS = 2, 20
#: Steering values and reading the tree take time. By the clock, they wait for so much work without
#: a gain.
_STALLED_US = 20_000
_NUMBERS = (SlotKind.INT, SlotKind.FLOAT)
_ONE_HOT_OPERATORS = np.eye(len(Operator), dtype=np.float32)
_EMPTY_MEMORY = np.zeros(2 * HIDDEN, np.float32)


class CandidateChoice(NamedTuple):
    """A choice among candidates. Arrays have one row for each."""

    candidates: list[Candidate]
    inputs: Floats
    logits: Floats
    #: `None` if all were skipped.
    chosen: int | None
    #: The gain of each, if all were run to label them for training.
    gains: list[float] | None


@dataclass(slots=True)
class PolicyStep:
    """One step as the network saw it: all that is needed to learn from it, or to show it."""

    seen: Observation
    reader: TreeReader
    #: `[slot, operator, input]`
    pairs: Floats
    #: The LSTM's state before and after.
    before: Floats
    after: Floats
    heads: Heads
    #: The features that the episode's objective was chosen by, and the place of its condition.
    objective: tuple[Floats, Place]
    #: By numeric slot, where needed: its value and its target, on the Gaussian's scale.
    anchors: dict[int, tuple[float, float]] = field(default_factory=dict)
    selection: CandidateChoice | None = None
    #: The logits that the batch length was sampled from.
    lengths: Floats | None = None
    #: The action's probability under the network, over the one that it was drawn with, at most 1.
    #: It is 0 for an action that the network did not sample.
    weight: float = 1.0

    def gaussian(self, slot: int) -> tuple[float, float]:
        """Return the mean and deviation for a slot that has `anchors`."""
        mean, spread = network.gaussian(NUMPY, self.heads.row[slot], np.array(self.anchors[slot]))
        return float(mean), math.exp(spread)

    def logits(self) -> Floats:
        """Return the masked logits: each slot and operator, row by row, then giving up."""
        logits = np.empty(self.seen.mask.size + 1, np.float32)
        logits[:-1] = np.where(self.seen.mask, self.heads.edits, -np.inf).ravel()
        logits[-1] = -np.inf
        if self.seen.may_give_up:
            top = logits.max()
            logits[-1] = self.heads.give_up + top + np.log(np.exp(logits - top).sum())
        return logits


class _File(NamedTuple):
    """What is worked out once for a file, whatever A3C learns."""

    reader: TreeReader
    prior: LearnedPrior | None


class Actor:
    """Samples objectives and actions from a set of weights."""

    def __init__(self, weights: Weights, counterfactual: bool = False) -> None:
        self._counterfactual = counterfactual
        #: The latest decision.
        self.decision: PolicyStep | None = None
        self._files: WeakKeyDictionary[CallGraph, _File] = WeakKeyDictionary()
        #: The LSTM's state for each function.
        self._memories: WeakKeyDictionary[Campaign, dict[int, Floats]] = WeakKeyDictionary()
        self._objective: tuple[Floats, Place] = (
            np.zeros(len(CURRENT_NAMES.objective), np.float32),
            (0, "", 0),
        )
        self._filter = CandidateFilter()
        self.use(weights)

    def use(self, weights: Weights) -> None:
        """Switch to other weights, which must have the same embeddings and value model."""
        self.weights = weights
        self._layers = weights.layers()
        self._readouts: WeakKeyDictionary[CallGraph, dict[Place, Floats]] = WeakKeyDictionary()

    def aim(self, campaign: Campaign, objectives: list[Objective], rng: Random) -> Objective:
        """Choose an objective by its predicted gain."""
        features = describe_objectives(campaign, objectives)
        places = [_place_of(campaign, objective) for objective in objectives]
        if _gains_easily(campaign, objectives[0].function):
            places = [UNREAD] * len(places)
        choice = 0
        if len(objectives) > 1:
            ratings = network.rate_objectives(
                NUMPY, self._layers, features, self._read(campaign, places)
            )
            choice = sample(ratings * GAIN_EXPONENT, rng)
        self._objective = features[choice], places[choice]
        return objectives[choice]

    def act(self, episode: Episode) -> Action:
        """Sample an edit, and steer how its values are made."""
        if not episode.campaign.limits.by_clock:
            episode.campaign.dictionary.prior = self._file(episode.campaign).prior
        self.decision = decision = self._consider(episode)
        if edit := epsilon_explore(episode, decision.seen.mask):
            decision.weight = 0.0
        else:
            edit = self._sample(episode, decision)
        if edit:
            _anchor(episode, decision, edit.slot)
        return edit

    def solver_benefit(
        self, campaign: Campaign, objective: Objective, record: SolverRecord
    ) -> float:
        """Return a round's expected gain, over that of searching on at the same cost."""
        inputs = describe_attempt(campaign, objective, record)
        odds, log_ms = network.rate_solver(NUMPY, self._layers, inputs)
        (readout,) = self._read(campaign, [_place_of(campaign, objective)])
        own = inputs[: len(CURRENT_NAMES.objective)]
        log_rate = network.rate_objectives(NUMPY, self._layers, own, readout)
        usage, function, ms = campaign.usage, objective.function, math.exp(min(log_ms, 20))
        if campaign.limits.executions is None:
            batches = 1000 * ms / usage.batch_work(function)
        else:
            batches = (_SOLVER_EXECS + ms / _EXEC_MS) / usage.min_batch(function)
        return math.exp(min(20, -np.logaddexp(0, -odds) - log_rate)) / batches

    def _sample(self, episode: Episode, decision: PolicyStep) -> Edit | None:
        rng, heads = episode.rng, decision.heads
        ranks = self.weights.config.offers and executions_are_scarce(episode)
        if ranks and may_skip(episode):  # skipping the candidates takes the place of giving up
            decision.seen.may_give_up = False
        logits = decision.logits()
        index = sample(logits, rng)
        if index == len(logits) - 1:
            return None
        campaign = episode.campaign
        steers = ranks or not _gains_easily(campaign, episode.objective.function)
        chooser = Chooser(episode, heads.choices, self._file(campaign).prior)
        episode.steer(chooser if steers else None, functools.partial(_gaussian, episode, decision))
        if ranks:
            chooser.log = []
            if candidates := draw_candidates(episode, logits[:-1], chooser.log):
                decision.selection = self._select(episode, decision, candidates)
                chosen = decision.selection.chosen
                return None if chosen is None else candidates[chosen].edit()
            chooser.log = None
        if episode.objective.tries > _MAX_TRAINED_TRIES:
            flattened = logits[:-1] / temperature(episode.objective)
            index = sample(flattened, rng)
            log_ratio = log_softmax(logits[:-1])[index] - log_softmax(flattened)[index]
            decision.weight = math.exp(min(0.0, log_ratio))
        slot, operator = divmod(index, len(Operator))
        decision.lengths = heads.lengths[slot] + self._layers["out/length"][operator]
        return Edit(slot, Operator(operator), sample(decision.lengths, rng))

    def _select(
        self, episode: Episode, decision: PolicyStep, candidates: list[Candidate]
    ) -> CandidateChoice:
        slots, operators = (
            [candidate.slot for candidate in candidates],
            [candidate.operator for candidate in candidates],
        )
        inputs = np.hstack(
            [
                describe_candidates(episode, candidates),
                decision.pairs[slots, operators],
                _ONE_HOT_OPERATORS[operators],
                np.array([score_function(each.draws) for each in candidates], np.float32),
            ]
        )
        log_gains, preference = network.rate_candidates(
            NUMPY, self._layers, inputs, decision.heads.slots[slots]
        )
        logits = GAIN_EXPONENT * log_gains + preference
        gains = counterfactual_gains(episode, candidates) if self._counterfactual else None
        for slot, gain in zip(slots, gains or (), strict=False):
            if gain:
                _anchor(episode, decision, slot)
        chosen = (
            None
            if self._filter.skips(episode, float(log_gains.max()))
            else sample(logits, episode.rng)
        )
        return CandidateChoice(candidates, inputs, logits, chosen, gains)

    def _consider(self, episode: Episode) -> PolicyStep:
        """Run the network on an episode as it stands."""
        plain, layers, function = observe(episode), self._layers, episode.objective.function
        seen = with_evidence(episode, plain)
        if self.weights.actions == "continuous":
            numeric = [row for row, slot in enumerate(episode.state.slots) if slot.kind in _NUMBERS]
            seen.mask[numeric] &= _ONE_HOT_OPERATORS[Operator.GAUSSIAN] > 0
        memories = self._memories.setdefault(episode.campaign, {})
        remembers = episode.steps or self.weights.config.whole_search
        before = memories.get(function, _EMPTY_MEMORY) if remembers else _EMPTY_MEMORY
        if _gains_easily(episode.campaign, function):
            seen.places = [UNREAD] * len(seen.places)
        readouts = self._read(episode.campaign, seen.places)
        pairs = np.zeros((*seen.mask.shape, network.PAIR_INPUTS), np.float32)
        pairs[..., :-1] = seen.pairs
        if self.weights.config.reads_rules:
            pairs[..., -1] = rule_scores(plain)
        codes = network.encode(NUMPY, layers, seen.state, seen.slots, 1, readouts)
        after = network.recur(NUMPY, layers, self.weights.config, codes.state, before)
        memories[function] = after
        heads = network.decide(NUMPY, layers, codes, after, pairs)
        reader = self._file(episode.campaign).reader
        return PolicyStep(seen, reader, pairs, before, after, heads, self._objective)

    def _file(self, campaign: Campaign) -> _File:
        if (file := self._files.get(campaign.graph)) is None:
            reader, model = (
                TreeReader(campaign.module, self.weights.embeddings),
                self.weights.values,
            )
            file = _File(reader, LearnedPrior(model, reader) if model else None)
            self._files[campaign.graph] = file
        return file

    def _read(self, campaign: Campaign, places: list[Place]) -> Floats:
        """Return the tree convolution's output at each place, cached for these weights."""
        known = self._readouts.setdefault(campaign.graph, {})
        if new := [place for place in dict.fromkeys(places) if place not in known]:
            reader = self._file(campaign).reader
            windows = np.array([reader.windows(place) for place in new])
            readouts = network.read_out(NUMPY, self._layers, self.weights.config, windows)
            known.update(zip(new, readouts, strict=True))
        return np.array([known[place] for place in places])


def _gains_easily(campaign: Campaign, function: int) -> bool:
    stalled = campaign.usage.functions[function].work_since_gain
    return campaign.limits.by_clock and stalled <= _STALLED_US


def _place_of(campaign: Campaign, objective: Objective) -> Place:
    path = objective.goal_path
    return objective.function, "", campaign.module.site(path[-1]).node if path else 0


def _anchor(episode: Episode, decision: PolicyStep, row: int) -> None:
    if (slot := episode.state.slots[row]).kind in _NUMBERS and row not in decision.anchors:
        decision.anchors[row] = to_scale(slot.value), to_scale(target_of(episode.state, slot))


def _gaussian(episode: Episode, decision: PolicyStep, slot: InputNode) -> tuple[float, float]:
    row = next(row for row, each in enumerate(episode.state.slots) if each is slot)
    _anchor(episode, decision, row)
    return decision.gaussian(row)
