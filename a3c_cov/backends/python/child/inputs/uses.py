"""What code does with its values, as a graph, and the evidence on one value that follows."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from typing import Any, Callable

from ..symbols import MISSING
from .annotations import TypeHint

# The parts of a value. Others are `".name"`, `(KEYED, key)`, `(AT, position)`, and
# `(PARSED, template)` for what a string is read as, with the template that would write it.
ITEM, KEY, EACH, RESULT, LENGTH = "[]", "[key]", "for", "()", "len"
KEYED, AT, PARSED = "keyed", "at", "parsed"

#: How many values a search of the graph visits.
MAX_REACH = 80
MAX_VALUES = 24
#: No number of agreeing signs makes a type likelier than this.
MAX_VOTES = 4.0

SCALARS = (int, float, bool, str, bytes)


class Use:
    """One value in the code."""

    def __init__(self, hint: TypeHint = Any, name: str = "") -> None:
        self.name = name
        #: Types that it is, or that something done with it suggests, with the strength of each.
        self.votes: dict[TypeHint, float] = {}
        #: Attributes that it must have; an operator counts as its special method.
        self.needs: dict[str, None] = {}
        #: Classes, and names of attributes, that it is tested for; or the use of such a class.
        self.tested: list[Any] = []
        #: Exceptions that are handled where it is used.
        self.handled: list[type] = []
        #: Other facts: "nullable", "checked", "awaited", "file", "indexes", "spread" and more.
        self.marks: set[str] = set()
        #: Literals that it may be, and whether it is certainly the first.
        self.values: list[Any] = []
        self.exact = False
        #: The object that it is, if it is global.
        self.live: Any = MISSING
        #: How many arguments it is called with, and how many items it is unpacked into.
        self.arity: int | None = None
        self.size: int | None = None
        self.parts: dict[Any, Use] = {}
        #: Its first argument, where it is called at one place with a literal there.
        self.key: object = None
        #: Where it flows to and comes from, what it is compared or combined with, and the value
        #: itself behind a test of its type.
        self.onward: list[Use] = []
        self.sources: list[Use] = []
        self.peers: list[Use] = []
        self.narrowed: list[Use] = []
        #: The value that it is but for its encoding, or for white space around it.
        self.original: Use | None = None
        #: Where it is spread as keywords: the callee, and how many and which arguments it has.
        self.forwards: list[tuple[Any, int, list[str]]] = []
        #: The parameters of the nested function that it is.
        self.closure: list[Use] | None = None
        #: The nested functions that it is called with: the argument's place, and their parameters.
        self.callbacks: list[tuple[int | str, list[Use]]] = []
        self.vote(hint, 2.0)

    @classmethod
    def of(cls, value: Any, depth: int = 0) -> Use:
        """Return the use of a known object."""
        use = cls(Any if value is None or callable(value) else type(value))
        use.live = value
        if value is None or type(value) in SCALARS:
            use.values, use.exact = [value], True
        elif type(value) in (list, tuple, set, frozenset, dict) and depth < 2:
            members = list(islice(value, MAX_VALUES))
            for member in members:
                cls.of(member, depth + 1).flow(use.part(EACH))
            if type(value) is dict:
                use.parts[KEY] = use.part(EACH)
                for member in members[:8]:
                    cls.of(value[member], depth + 1).flow(use.part(ITEM))
            else:
                use.parts[ITEM] = use.part(EACH)
        if type(value) in (list, tuple, str, bytes):
            use.part(KEY).vote(int, 2.0)
        if type(value) is str:
            use.part(EACH).vote(str, 2.0)
        return use

    def part(self, key: Any) -> Use:
        """Return the use of an item, attribute or result."""
        if key not in self.parts:
            named = key[1] if key[0] == KEYED else key[1:] if key[0] == "." else ""
            self.parts[key] = Use(name=named if isinstance(named, str) else "")
        return self.parts[key]

    def with_originals(self) -> list[Use]:
        """Return this use, and those that it was converted from."""
        return _closure([self], lambda use: [use.original] if use.original else [])

    def vote(self, hint: TypeHint, strength: float = 1.0) -> None:
        """Note a sign that it is of a type."""
        if hint is not Any and hint is not object:
            with contextlib.suppress(TypeError):  # an annotation need not be hashable
                self.votes[hint] = self.votes.get(hint, 0.0) + strength

    def is_a(self, kind: type) -> bool:
        """Say whether it is known to be of a type, or is assigned a value that is."""
        return any(use.votes.get(kind, 0) >= 2 for use in (self, *self.sources[:MAX_VALUES]))

    def need(self, attribute: str) -> None:
        """Note that it must have an attribute."""
        self.needs[attribute] = None

    def flow(self, target: Use) -> None:
        """Note that it becomes `target`."""
        if target is not self:
            self.onward.append(target)
            target.sources.append(self)

    def pair(self, other: Use) -> None:
        """Note that the two are likely to be of one type."""
        self.peers.append(other)
        other.peers.append(self)


def list_of(*series: Use) -> Use:
    """Return the use of a new list that has the items of each series."""
    result = Use(list)
    result.parts[ITEM] = result.part(EACH)
    for each in series:
        each.need("__iter__")
        each.part(EACH).flow(result.part(EACH))
    return result


def dict_of(*mappings: Use) -> Use:
    """Return the use of a new dict that has the entries of each mapping."""
    result = Use(dict)
    for each in mappings:
        each.flow(result)
    return result


class UsageEvidence:
    """All that is known of a value, from the places that it reaches and comes from."""

    def __init__(self, roots: Iterable[Use] = (), models: Iterable[Use] = ()) -> None:
        self.roots = list(roots)
        self._given = list(models)
        #: Equal for equal evidence.
        self.key = (*map(id, self.roots), None, *map(id, self._given))

    def __bool__(self) -> bool:
        return bool(self.roots or self._given)

    @cached_property
    def reached(self) -> list[Use]:
        """The value itself, wherever it goes."""
        return _closure(self.roots, lambda use: use.onward)

    @cached_property
    def _anywhere(self) -> list[Use]:
        return _closure(self.reached, lambda use: use.onward + use.narrowed)

    @cached_property
    def models(self) -> list[Use]:
        """Other values that are likely to be of its type."""
        start = self._given + [source for use in self.roots for source in use.sources]
        start += [peer for use in self.reached for peer in use.peers]
        own = set(self.reached)
        return [use for use in _closure(start, lambda x: x.peers + x.sources) if use not in own]

    @cached_property
    def votes(self) -> dict[TypeHint, float]:
        """The strength of the signs for each type."""
        votes: dict[TypeHint, float] = {}
        for uses, weight in ((self.reached, 1.0), (self.models, 0.5)):
            for place, use in enumerate(uses):
                for hint, strength in use.votes.items():
                    total = votes.get(hint, 0.0) + weight * strength / (1 + place / 8)
                    votes[hint] = min(MAX_VOTES, total)
        return votes

    @cached_property
    def needs(self) -> list[str]:
        """The attributes that it must have."""
        needed = {name: None for use in self.reached for name in use.needs}
        return [name for name in needed if name not in self.tested]

    @cached_property
    def tested(self) -> list[Any]:
        """The classes and names of attributes that it is tested for."""
        found = [each for use in self._anywhere for each in use.tested]
        given = UsageEvidence(
            [x for x in found if isinstance(x, Use)]
        ).models  # a class as an argument
        found += [use.live for use in given if isinstance(use.live, type)]
        return list({id(x): x for x in found if not isinstance(x, Use)}.values())

    @cached_property
    def marks(self) -> set[str]:
        """Other facts."""
        return {mark for use in self._anywhere for mark in use.marks}

    @property
    def is_used(self) -> bool:
        """The code does more with it than to discard it."""
        return any(
            use.onward or use.needs or use.peers or use.parts or use.tested or use.name
            for use in self.reached
        ) or bool(self.marks - {"awaited", "from a call"})

    @property
    def names(self) -> list[str]:
        """What it is called, its own name first."""
        return list({use.name: None for use in self.reached[:6] if use.name})

    @property
    def handled(self) -> list[type]:
        """The exceptions that are handled where it is used."""
        return list({error: None for use in self._anywhere for error in use.handled})

    def values(self, kind: type) -> list[Any]:
        """Return the literals of one type that it may be."""
        found = (x for use in self._anywhere + self.models for x in use.values if type(x) is kind)
        return list(dict.fromkeys(found))[:MAX_VALUES]

    @property
    def longest(self) -> int:
        """The largest number that its length is compared with."""
        return max(self.part(LENGTH).values(int), default=0)

    def first(self, fact: str) -> int | None:
        """Return its `arity` or `size`, if that is known."""
        found = (getattr(use, fact) for use in self._anywhere)
        return next((number for number in found if number is not None), None)

    def keys(self, sort: str) -> list[Any]:
        """Return the keys (`KEYED`), positions (`AT`) or formats (`PARSED`) read from it."""
        keys = (key for use in self._anywhere for key in use.parts if isinstance(key, tuple))
        return list({key[1]: None for key in keys if key[0] == sort})

    def part(self, *keys: object) -> UsageEvidence:
        """Return the evidence on some of its parts, taken together."""
        own, others = (
            list({use.parts[key]: None for use in uses for key in keys if key in use.parts})
            for uses in (self._anywhere, self.models[:12])
        )
        return UsageEvidence(own, others)

    def items(self) -> UsageEvidence:
        """Return the evidence on its items, were it a list."""
        return self.part(EACH, ITEM, *((AT, place) for place in self.keys(AT)))


def _closure(start: list[Use], following: Callable[[Use], list[Use]]) -> list[Use]:
    found = list(dict.fromkeys(start))[:MAX_REACH]
    seen = set(found)
    for use in found:
        for other in following(use):
            if other not in seen and len(found) < MAX_REACH:
                seen.add(other)
                found.append(other)
    return found
