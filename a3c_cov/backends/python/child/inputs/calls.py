"""What a call shows about its arguments."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import Any

from ..symbols import MISSING, member
from .name_heuristics import note_library_call
from .program_objects import SIGNS
from .scopes import FunctionScope, Kind, ProjectIndex
from .uses import AT, EACH, ITEM, KEY, KEYED, LENGTH, RESULT, Use, dict_of, list_of

#: Methods of one name that an unknown receiver's arguments are taken to reach.
MAX_NAMESAKES = 12

# The keywords `*` and `**` stand for what is spread.
Keywords = dict[str, Use]

#: Methods that give the item under their first argument.
LOOKUPS = ("get", "getlist", "pop", "setdefault")

_COPIES = ("list", "tuple", "set", "frozenset", "sorted", "reversed", "iter", "deque", "islice")
#: Functions that give one value of the type of the items.
_PICKS = ("min", "max", "sum", "choice")
_SPREAD = (Kind.VAR_POSITIONAL, Kind.VAR_KEYWORD)
_BUILT_IN = {name for kind in (str, list, dict, set) for name in dir(kind)}


class CallAnalysis:
    """Links arguments to the parameters that they reach, or notes what a library does with them."""

    def __init__(self, project: ProjectIndex) -> None:
        self._project = project
        #: The function whose body is being read.
        self.caller = FunctionScope([])
        self._methods: dict[str, list[FunctionScope]] = {}
        for definition in project.target.definitions:
            scope = project.scope(project.target, definition)
            if definition.owner or definition.parent >= 0:
                self._methods.setdefault(definition.node.name, []).append(scope)

    def call(
        self, callee: Use, arguments: list[Use], keywords: Keywords, on: object = MISSING
    ) -> Use:
        """Return the result of calling a value, which may be an attribute of the object `on`."""
        thing = callee.live
        if thing is MISSING:
            callee.need("__call__")
            callee.arity = (
                -1 if keywords or callee.arity not in (None, len(arguments)) else len(arguments)
            )
            if arguments and arguments[0].exact and type(arguments[0].values[0]) is str:
                site = Use()  # what it gives may depend on that name
                site.key = arguments[0].values[0]
                callee.onward.append(site)
                return site.part(RESULT)
            return callee.part(RESULT)
        own = isinstance(thing, type) and self._project.holds(thing)
        if scope := self._project.called(thing) if own else self._project.written(thing):
            explicit = isinstance(on, type) and scope.bound and not own
            explicit = explicit and "classmethod" not in (
                scope.definition.decorators if scope.definition else ()
            )
            result = self._link(scope, arguments[explicit:], keywords)
            return Use(thing) if own else result
        name = str(getattr(thing, "__name__", ""))
        if name == "cast" and len(arguments) == 2:
            return arguments[1]
        if arguments:
            known = self._on_container(name, arguments, keywords) or self._on_type(name, arguments)
            if known:
                return known
        module = str(getattr(thing, "__module__", "")).partition(".")[0]
        if module == "numpy" and arguments:
            arguments[0].vote(sys.modules["numpy"].ndarray)
        result = note_library_call(name, module.lstrip("_"), [*arguments, *keywords.values()])
        if isinstance(thing, type) and not result.votes and thing not in (type, super):
            result.vote(thing, 2.0)
        return result

    def known_method(self, method: object, arguments: list[Use], keywords: Keywords) -> Use:
        """Return the result of a method that is called on its own instance."""
        scope = self._project.written(method)
        return self._link(scope, arguments, keywords) if scope else Use()

    def inherited(self, base: type, name: str, arguments: list[Use], keywords: Keywords) -> Use:
        """Return the result of a base class's method that is called through `super`."""
        if name == "__init__" and "**" in keywords and not self._project.holds(base):
            # What a library's class requires must come from the caller. The rest is its own affair.
            given = scope.given if (scope := self._project.called(base)) else []
            if required := [x for x in given if not (x.optional or x.kind in _SPREAD)]:
                forward = FunctionScope(required), len(arguments), list(keywords)
                keywords["**"].forwards.append(forward)
        return self.known_method(vars(base).get(name), arguments, keywords)

    def overrides(self, name: str, arguments: list[Use], keywords: Keywords) -> None:
        """Pass arguments to the target's methods of one name."""
        for scope in self._methods.get(name, [])[:MAX_NAMESAKES]:
            self._link(scope, arguments, keywords)

    def method(
        self, holder: Use, callee: Use, name: str, arguments: list[Use], keywords: Keywords
    ) -> Use:
        """Return the result of a method of a value whose class is not known."""
        if name not in _BUILT_IN or any(map(self._project.holds, holder.votes)):
            self.overrides(name, arguments, keywords)
        for source in (holder, *holder.sources[:MAX_NAMESAKES]):
            for kind in filter(self._project.holds, source.votes):
                self.known_method(member(kind, name), arguments, keywords)
        if name in LOOKUPS and arguments:
            item = self.looked_up(holder, arguments[0])
            item.marks.add("optional")
            callee.need("__call__")  # the holder may be no dict, but a client
            callee.part(RESULT).onward.append(item)
            for default in arguments[1:]:
                item.pair(default)
            return item
        if name in ("pop", "popleft", "values", "keys", "items", "copy") and not arguments:
            return self._viewed(holder, name)
        if name in ("append", "appendleft", "add", "insert", "remove", "count", "index"):
            for argument in arguments[-1:]:
                argument.flow(holder.part(EACH))
        elif name in ("extend", "update", "join") and arguments:
            arguments[0].need("__iter__")
            if name == "join":
                arguments[0].part(EACH).vote(bytes if bytes in holder.votes else str, 2.0)
            else:
                arguments[0].pair(holder)
                if name == "extend":
                    arguments[0].part(EACH).flow(holder.part(EACH))
                elif holder.is_a(dict):
                    arguments[0].flow(holder)
        elif name in ("startswith", "endswith", "split", "find") and arguments:
            holder.vote(bytes if bytes in arguments[0].votes else Any, 2.0)
        known = note_library_call(name, "", arguments)
        if not known.votes:
            return self.call(Use() if callee.live is not MISSING else callee, arguments, keywords)
        callee.need("__call__")
        callee.part(RESULT).sources.append(known)
        if list[str] in known.votes:
            known.part(EACH).vote(str, 2.0)
            known.parts[ITEM] = known.part(EACH)
        return known

    def looked_up(self, holder: Use, key: Use) -> Use:
        """Return the use of `holder[key]`."""
        is_known = holder.live is not MISSING and type(holder.live).__module__ == "builtins"
        if key.exact and type(key.values[0]) in (int, str) and not is_known:
            place = (AT if type(key.values[0]) is int else KEYED, key.values[0])
            items = holder.parts.get(EACH)
            are_alike = items is holder.parts.get(ITEM) and tuple not in holder.votes
            if items and are_alike and place[0] == AT and place not in holder.parts:
                items.flow(holder.part(place))
            return holder.part(place)
        key.marks.add("indexes")
        key.pair(holder.part(KEY))
        return holder.part(ITEM)

    def alike(self, series: Use) -> Use:
        """Return the use of a slice or copy of `series`."""
        copy = Use()
        series.flow(copy)
        for key in (EACH, ITEM):
            copy.parts[key] = series.part(key)
        return copy

    def classes(self, use: Use) -> list[type]:
        """Return the classes that a value is or holds."""
        if isinstance(use.live, type):
            return [use.live]
        inner = use.parts[EACH].sources if EACH in use.parts else []
        known = [getattr(use.live, "__origin__", None), *getattr(use.live, "__args__", ())]
        found = [part.live for part in inner + use.peers] + known
        return [kind for kind in found if isinstance(kind, type)]

    def _link(self, scope: FunctionScope, arguments: list[Use], keywords: Keywords) -> Use:
        self.caller.callees.append(scope)
        rest, named = list(arguments), dict(keywords)
        for parameter in scope.given:
            if parameter.kind is Kind.VAR_POSITIONAL:
                for argument in rest:
                    argument.flow(parameter.use.part(EACH))
            elif parameter.kind is Kind.VAR_KEYWORD:
                for name in named.keys() - {"*", "**"}:
                    named[name].flow(parameter.use.part((KEYED, name)))
            elif rest and parameter.kind is not Kind.KEYWORD_ONLY:
                rest.pop(0).flow(parameter.use)
            elif parameter.name in named:
                named.pop(parameter.name).flow(parameter.use)
        if "*" in keywords:
            keywords["*"].marks.add("spread")
        if "**" in keywords:
            keywords["**"].forwards.append((scope, len(arguments), list(keywords)))
        if all(use.exact for use in (*arguments, *keywords.values())):
            literals = {name: use.values[0] for name, use in keywords.items()}
            scope.examples.append(([use.values[0] for use in arguments], literals))
        result = Use()
        result.sources.append(scope.result)
        scope.result.onward.append(result)
        result.marks.add("from a call")
        if scope.file and scope.definition:
            result.vote(scope.file.annotations.of(scope.definition.node.returns), 2.0)
        return result

    def _viewed(self, holder: Use, name: str) -> Use:
        if name == "copy":
            return self.alike(holder)
        if name.startswith("pop"):
            return holder.part(EACH)
        view = Use()
        if name == "items":
            view.part(EACH).parts.update({(AT, 0): holder.part(KEY), (AT, 1): holder.part(ITEM)})
        else:
            view.parts[EACH] = holder.part(KEY if name == "keys" else ITEM)
        return view

    def _on_container(self, name: str, arguments: list[Use], keywords: Keywords) -> Use | None:
        first, result = arguments[0], Use()
        if name == "len":
            first.need("__len__")
            first.part(LENGTH).votes[int] = 2.0
            return first.part(LENGTH)
        if name in ("min", "max", "abs") and (len(arguments) > 1 or name == "abs"):
            for argument in arguments:
                argument.vote(int, 0.2)
                argument.pair(result)
            return result
        if name in ("map", "filter", "reduce") and len(arguments) > 1:
            item = arguments[1].part(EACH)
            arguments[1].need("__iter__")
            item.flow(first.part((AT, 0)))
            mapped = self.call(first, [item] * (1 + (name == "reduce")), {})
            result.parts[EACH] = item if name == "filter" else mapped
            return result
        if name == "ChainMap" or (name == "dict" and "**" in keywords):
            return dict_of(*arguments, *filter(None, [keywords.get("**")]))
        if name == "defaultdict" and len(arguments) == 2:
            return dict_of(arguments[1])
        if name in ("dict", "OrderedDict", "deepcopy") or (name, len(arguments)) == ("copy", 1):
            first.vote(dict if "ict" in name else Any)
            return self.alike(first)
        if name == "chain":
            return list_of(*arguments)
        if name == "range":
            result.part(EACH).vote(int, 2.0)
            note_library_call(name, "", arguments)
            return result
        if name == "next":
            first.vote(Iterator, 2.0)
            return first.part(EACH)
        if name not in (*_COPIES, *_PICKS, "any", "all", "enumerate", "zip", "groupby", "Counter"):
            return None
        first.need("__iter__")
        if "key" in keywords:
            first.part(EACH).flow(keywords["key"].part((AT, 0)))
            self.call(keywords["key"], [first.part(EACH)], {})
        if name == "sum":
            first.part(EACH).vote(int)
            first.part(EACH).need("__sub__")
        if name in _COPIES:
            result.vote(list)
            result.parts[EACH] = result.parts[ITEM] = first.part(EACH)
        elif name == "enumerate":
            result.part(EACH).parts.update({(AT, 0): Use(int), (AT, 1): first.part(EACH)})
        elif name == "groupby":
            result.part(EACH).parts[AT, 1] = list_of(first)
        elif name == "zip":
            for place, argument in enumerate(arguments):
                argument.need("__iter__")
                result.part(EACH).parts[AT, place] = argument.part(EACH)
        return first.part(EACH) if name in _PICKS else result

    def _on_type(self, name: str, arguments: list[Use]) -> Use | None:
        first, second = arguments[0], arguments[min(1, len(arguments) - 1)]
        result = Use()
        if name == "isinstance":
            first.tested += self.classes(second) or [second]
            second.vote(type)
        elif name == "issubclass":
            first.vote(type, 2.0)
            for base in self.classes(second):
                first.vote(type[base], 2.0)
        elif name in SIGNS:
            first.marks.add(SIGNS[name])
        elif name in ("setattr", "delattr"):
            first.marks.add("changed")
            return None
        elif name == "callable":
            first.tested.append(Callable)
        elif name == "type":
            result.marks.add("type")
            result.sources.append(first)
            return result
        elif name in ("hasattr", "getattr"):
            second.vote(str, 2.0)
            if second.exact and isinstance(second.values[0], str):
                first.tested.append(second.values[0])
                first.marks.update(filter(None, [SIGNS.get(second.values[0])]))
                result = first.part("." + second.values[0]) if name == "getattr" else result
        else:
            return None
        first.marks.add("checked")
        return result
