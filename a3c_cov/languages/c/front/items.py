"""Cut a translation unit into its declarations, and find the names that each declares.

Headers hold thousands of declarations of which a file needs a few, so this works on tokens alone
and parsing waits until a name is looked up.
"""

from dataclasses import dataclass, field

from a3c_cov.languages.c.front import syntax
from a3c_cov.languages.c.front.tokens import Span, Tokens, is_name

_TYPE_WORDS = frozenset(
    {"void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "_Bool"}
    | {"_Complex", "__complex__", "__int128", "__signed", "__signed__", "__auto_type"}
)
_OTHER_WORDS = (
    frozenset({"typedef", "extern", "static", "auto", "register", "inline", "const", "volatile"})
    | {"restrict", "_Atomic"}
    | syntax.IGNORED
    | syntax.SPELLINGS.keys()
)
_TAGGED = ("struct", "union", "enum")


@dataclass(eq=False)
class Item:
    """One declaration or function definition at file scope."""

    span: Span
    #: The index of the brace that opens a function's body.
    body: int | None = None
    #: The ordinary names that it declares, with the index of each.
    names: dict[str, int] = field(default_factory=dict)
    enumerators: list[str] = field(default_factory=list)
    #: The tags that it defines.
    tags: list[str] = field(default_factory=list)
    #: Its storage class and other keywords.
    words: set[str] = field(default_factory=set)


def split(tokens: Tokens, typedefs: set[str]) -> list[Item]:
    """Return the unit's items, and add the typedefs that they declare to `typedefs`."""
    items = _cut(tokens)
    for item in items:
        _find_names(tokens, item, typedefs)
        _find_tags(tokens, item)
        if "typedef" in item.words:
            typedefs.update(item.names)
    return items


def _cut(tokens: Tokens) -> list[Item]:
    texts, partner = tokens.texts, tokens.partner
    items: list[Item] = []
    start = at = 0
    previous, initialised = "", False
    while at < len(texts):
        text, last = texts[at], partner.get(at, at) if texts[at] in "([{" else at
        if text in syntax.IGNORED_CALLS and at + 1 in partner:
            at = max(at, partner[at + 1]) + 1
            continue
        if text == "{" and not initialised and previous in (")", "]", ""):
            if not previous:
                start = _old_style_start(tokens, items, start)
            items.append(Item((start, last), body=at))
        elif text == ";":
            items.append(Item((start, at)))
        else:
            previous, initialised, at = texts[last], initialised or text == "=", last + 1
            continue
        start = at = last + 1
        previous, initialised = "", False
    return items


def _old_style_start(tokens: Tokens, items: list[Item], start: int) -> int:
    """Take back the items that were the head of a K&R definition, and return where it starts."""
    texts = tokens.texts
    while items and items[-1].body is None:
        start, stop = items.pop().span
        for at in range(start + 1, stop):
            if texts[at] == "(" and is_name(texts[at + 1]) and texts[at + 2] in ",)":
                after = texts[tokens.partner[at] + 1]
                if is_name(after) and after not in syntax.IGNORED_CALLS:
                    return start
    return start


def _find_names(tokens: Tokens, item: Item, typedefs: set[str]) -> None:
    texts, partner = tokens.texts, tokens.partner
    at, stop = item.span[0], item.body or item.span[1]
    typed = named = tagged = False
    while at < stop:
        text = texts[at]
        call = texts[at + 1] == "(" and at + 1 in partner
        if call and (
            text in syntax.IGNORED_CALLS or text in syntax.TYPE_CALLS or text == "_Atomic"
        ):
            typed = typed or text not in syntax.IGNORED_CALLS
            at = partner[at + 1]
        elif text in "[{" or (text == "(" and named):
            at, tagged = partner.get(at, at), False
        elif text == ",":
            named = False
        elif named or not is_name(text):
            pass
        elif text in _TAGGED:
            typed = tagged = True
        elif text in _TYPE_WORDS or tagged or (text in typedefs and not typed):
            typed, tagged = True, False
        elif text in _OTHER_WORDS:
            item.words.add(text)
        else:
            item.names[text], named = at, True
            if item.body is not None:
                return
        at += 1


def _find_tags(tokens: Tokens, item: Item) -> None:
    texts, partner = tokens.texts, tokens.partner
    for start in range(item.span[0], item.body or item.span[1]):
        if texts[start] not in _TAGGED:
            continue
        at = start + 1
        while texts[at] in syntax.IGNORED_CALLS:
            at = partner[at + 1] + 1
        if is_name(texts[at]) and texts[at + 1] == "{":
            item.tags.append(texts[at])
            at += 1
        if texts[start] == "enum" and texts[at] == "{":
            stop = partner[at]
            while at < stop:
                if texts[at] in ",{" and is_name(texts[at + 1]):
                    item.enumerators.append(texts[at + 1])
                at = (partner[at] if texts[at] == "(" else at) + 1
