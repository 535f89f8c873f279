"""Syntax trees in one vocabulary for both languages."""

from __future__ import annotations

from dataclasses import dataclass

#: Node kinds and operators. Embedding files name their rows, so the order here is free to change.
VOCABULARY: tuple[str, ...] = tuple(
    """
    unknown function parameter declare block expression assign update return break continue goto
    label pass if ternary while do for switch case default try handler finally raise assert with
    import delete yield await lambda comprehension class global
    name attribute index slice call argument cast sizeof address dereference spread format
    int float string char bytes bool none list tuple set dict
    and or not eq ne lt le gt ge is is_not in not_in
    add sub mul div floordiv mod pow neg bit_and bit_or bit_xor bit_not shift_left shift_right
    increment decrement comma
    call_length call_compare call_prefix call_suffix call_find call_split call_strip call_case
    call_class call_regex call_convert call_isinstance call_math call_range call_reduce
    call_allocate call_copy call_insert call_lookup
    """.split()  # noqa: SIM905
)

#: A longer literal is cut to this many characters.
MAX_LABEL = 40

_FAMILIES = {
    "call_length": "len strlen strnlen wcslen",
    "call_compare": "strcmp strncmp strcasecmp strncasecmp memcmp strcoll",
    "call_prefix": "startswith removeprefix",
    "call_suffix": "endswith removesuffix",
    "call_find": "find rfind index count strchr strrchr strstr memchr strspn strcspn strpbrk",
    "call_split": "split rsplit splitlines partition rpartition strtok join",
    "call_strip": "strip lstrip rstrip replace",
    "call_case": "lower upper casefold title tolower toupper",
    "call_class": "isdigit isalpha isalnum isspace isupper islower isxdigit isprint isdecimal",
    "call_regex": "match fullmatch search findall finditer sub",
    "call_convert": "int float str ord chr bool atoi atol atof strtol strtoul strtod sscanf",
    "call_isinstance": "isinstance issubclass hasattr callable type",
    "call_math": "abs fabs sqrt floor ceil round log exp sin cos isnan isinf isfinite divmod",
    "call_range": "range enumerate zip reversed sorted",
    "call_reduce": "min max sum any all",
    "call_allocate": "malloc calloc realloc free",
    "call_copy": "memcpy memmove memset strcpy strncpy strcat copy",
    "call_insert": "append extend insert add update setdefault",
    "call_lookup": "get pop items keys values",
}
_CALL_KINDS = {name: kind for kind, names in _FAMILIES.items() for name in names.split()}


@dataclass(frozen=True)
class Tree:
    """A function's syntax tree in preorder. Node 0 is the root, and its parent is -1."""

    kinds: tuple[str, ...] = ("function",)
    parents: tuple[int, ...] = (-1,)
    #: Each node's identifier or literal, or "". That of a method's call begins with a dot, and its
    #: first child is the receiver.
    labels: tuple[str, ...] = ()


def call_kind(callee: str) -> str:
    """Return the node kind for a call of the function or method named `callee`."""
    return _CALL_KINDS.get(callee, "call")
