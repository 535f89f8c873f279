"""A translation unit: its declarations, read when they are first looked up."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from a3c_cov.backends.c.front import ctype, items, keywords
from a3c_cov.backends.c.front.code import Code
from a3c_cov.backends.c.front.ctype import TypeBody
from a3c_cov.backends.c.front.items import Item
from a3c_cov.backends.c.front.scope import Scope, Symbol, SymbolRole
from a3c_cov.backends.c.front.syntax import Node, UnreadableError
from a3c_cov.backends.c.front.tokens import Tokens, is_name

#: An initialiser of more tokens than this is a data table, and is not worth parsing.
MAX_INITIALISER_TOKENS = 20_000


@dataclass(eq=False)
class Definition:
    """A function that was read."""

    symbol: Symbol
    code: Code
    node: Node


class Unit(Scope):
    """The scope of a preprocessed file."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.tokens = Tokens(text)
        self.typedefs = set(ctype.BUILT_IN)
        self.items = items.split(self.tokens, self.typedefs)
        #: The line of each function that the file itself defines, in order.
        self.own_functions: dict[str, int] = {}
        self.last_lines: dict[str, int] = {}
        #: Why a function could not be read.
        self.errors: dict[str, str] = {}
        self._declaring: defaultdict[str, list[Item]] = defaultdict(list)
        self._tagging: dict[str, Item] = {}
        self._read: set[Item] = set()
        self._found: dict[str, Symbol | None] = {}
        self._definitions: dict[str, Definition | None] = {}
        for item in self.items:
            for name in (*item.names, *item.enumerators):
                self._declaring[name].append(item)
            self._tagging |= dict.fromkeys(item.tags, item)
            if item.body is not None and self.tokens.origin(item.body).own:
                for name, index in item.names.items():
                    self.own_functions[name] = self.tokens.origin(index).line
                    self.last_lines[name] = self.tokens.origin(item.span[1]).line

    def declares(self, name: str) -> bool:
        """Tell whether a name is taken at file scope, or by a macro."""
        return name in self._declaring or name in self.tokens.macros

    def defines(self, name: str) -> bool:
        """Tell whether the unit holds the definition of a function or variable."""
        return any(self._is_definition(item, name) for item in self._declaring.get(name, ()))

    def is_static(self, name: str) -> bool:
        """Tell whether a function or variable has internal linkage."""
        internal = ("static", keywords.CONSTEXPR)
        return any(not item.words.isdisjoint(internal) for item in self._declaring.get(name, ()))

    def is_marked(self, name: str, *words: str) -> bool:
        """Tell whether a declaration of a name has one of some keywords or attributes."""
        heads = (
            (item.span[0], item.body or item.span[1]) for item in self._declaring.get(name, ())
        )
        return any(text in words for first, last in heads for text in self.tokens.texts[first:last])

    def forced_inlining(self) -> list[int]:
        """Return the tokens that force the user's static functions to be inlined."""
        texts = self.tokens.texts
        return [
            index
            for item in self.items
            if "static" in item.words and not self.tokens.origin(item.span[1]).system
            for index in range(item.span[0], item.body or item.span[1])
            if texts[index] in ("always_inline", "__always_inline__")
        ]

    def can_ignore_forced_inlining(self) -> bool:
        """Tell whether headers force inlining that neither linking nor the file's branches need."""
        forcing = [
            (item, self.tokens.texts[item.span[0] : item.body or item.span[1]])
            for item in self.items
            if "always_inline" in self.tokens.texts[item.span[0] : item.body or item.span[1]]
        ]
        return bool(forcing) and all(
            not self.tokens.origin(item.span[1]).own
            and (item.body is None or item.words & {"static", "extern"})
            and not {"gnu_inline", "__gnu_inline__"}.intersection(texts)
            for item, texts in forcing
        )

    def user_names(self) -> list[str]:
        """Return the functions and variables that are declared outside system headers."""
        users = [item for item in self.items if not self.tokens.origin(item.span[0]).system]
        names = (name for item in users if "typedef" not in item.words for name in item.names)
        return list(dict.fromkeys(names))

    def external_names(self) -> set[str]:
        """Return the names that the file's code may need from other files."""
        texts, names = self.tokens.texts, set()
        queue = [
            item
            for item in self.items
            if self.tokens.origin(item.span[1]).own
            or (item.body and item.words.isdisjoint(("static", "inline")))
        ]
        for item in queue:
            for at in range(item.body or item.span[0], item.span[1]):
                name = texts[at]
                if name not in names and is_name(name) and texts[at - 1] not in (".", "->"):
                    names.add(name)
                    declaring = self._declaring.get(name, ())
                    queue += [each for each in declaring if self._is_definition(each, name)]
        declared = (name for name in names if name in self._declaring)
        called = (texts[at - 1] for at, text in enumerate(texts) if text == "(")
        return {name for name in names & {*declared, *called} if not self.defines(name)}

    def _is_definition(self, item: Item, name: str) -> bool:
        if item.body is not None:
            return not (self.tokens.origin(item.body).system and "extern" in item.words)
        if name not in item.names or "typedef" in item.words:
            return False
        texts, after = self.tokens.words, items.skip_ignored(self.tokens, item.names[name] + 1)
        while texts[after] == ")" and texts[self.tokens.partner[after] + 1] == name:
            after += 1
        if texts[after] == "(":
            return False
        return "extern" not in item.words or "=" in texts[after : item.span[1]]

    def lookup(self, name: str) -> Symbol | None:
        """Return what a name means at file scope."""
        if name in self._found or name not in self._declaring:
            return self._found.get(name)
        declaring = self._declaring[name]
        defining = [item for item in declaring if self._is_definition(item, name)]
        item = declaring[0] if name in self.typedefs else (defining or declaring)[-1]
        self._read_item(item)
        if symbol := self.symbols.get(name):
            symbol.static = self.is_static(name) and symbol.role is not SymbolRole.CONSTANT
            symbol.defined = bool(defining)
            self._found[name] = symbol
        return symbol

    def tag(self, keyword: str, name: str) -> TypeBody:
        """Return the struct, union or enum of a tag."""
        if name not in self.tags:
            item = self._tagging.get(name)
            self.tags[name] = TypeBody(
                f"{keyword} {name}", partial(self._read_item, item) if item else None
            )
        return self.tags[name]

    def _read_item(self, item: Item) -> None:
        if item in self._read:
            return
        self._read.add(item)
        (first, last), after = item.span, ""
        if item.body is not None:
            last, after = item.body, "}"
        elif last - first > MAX_INITIALISER_TOKENS and "=" in self.tokens.texts[first:last]:
            last, after = self.tokens.texts.index("=", first) - 1, ";"
        typedefs = self.typedefs
        if "typedef" in item.words:
            typedefs = {*self.tokens.texts[first:last]} & typedefs - item.names.keys()
        try:
            code = Code(self.tokens, (first, last), typedefs, self, (self._implied(item), after))
        except (UnreadableError, RecursionError) as error:
            self.errors |= dict.fromkeys(item.names, str(error))
            if "typedef" in item.words:
                for name in item.names:
                    self.symbols[name] = Symbol(name, SymbolRole.TYPEDEF, ctype.UNKNOWN)
        else:
            if item.body is not None:
                symbol = code.symbols[code.parsed.nodes[-1]]
                self.symbols[symbol.name] = symbol

    def _implied(self, item: Item) -> str:
        """Return the `int` that an old-style declaration with no specifiers leaves out."""
        first = self.tokens.words[items.skip_ignored(self.tokens, item.span[0])]
        return "int" if first == "*" or (first in item.names and first not in self.typedefs) else ""

    def definition(self, name: str) -> Definition | None:
        """Return a function of the file or of the user's headers, if it can be read."""
        if name not in self._definitions:
            self._definitions[name] = self._read_function(name)
        return self._definitions[name]

    def give_up(self, name: str) -> None:
        """Treat a function as unreadable, since following it has run out of stack."""
        origin = self.tokens.origin(self._declaring[name][-1].span[0])
        self.errors[name] = f"{origin.file}:{origin.line}: nested too deeply"
        self._definitions[name] = None

    def _read_function(self, name: str) -> Definition | None:
        item = next((each for each in self._declaring.get(name, ()) if each.body is not None), None)
        if item is None or self.tokens.origin(item.span[1]).system:
            return None
        if (symbol := self.lookup(name)) is None:
            return None
        try:
            code = Code(self.tokens, item.span, self.typedefs, self, (self._implied(item), ""))
        except UnreadableError as error:
            self.errors[name] = str(error)
        except RecursionError:
            self.give_up(name)
        else:
            return Definition(symbol, code, code.parsed.nodes[-1])
        return None

    def body_size(self, name: str) -> int:
        """Return the number of tokens in a function's body, without parsing it."""
        return sum(item.span[1] - item.body for item in self._declaring.get(name, ()) if item.body)
