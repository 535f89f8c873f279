"""Text that comes from outside: JSON, YAML, TOML and INI with the keys that the code reads."""

from __future__ import annotations

import ast
from dataclasses import replace
from itertools import product

from ...specs import Spec
from ..containers import MAX_PARTS
from ..table import Weighted
from ..uses import AT, EACH, ITEM, KEY, KEYED, UsageEvidence, Use
from .reach import Reach

MAX_DEPTH, MAX_ITEMS = 6, 8

_INI_VALUES = {"get": str, "getint": int, "getfloat": float, "getboolean": bool, "has_option": str}

HELPERS = {
    "as_lines": '''\
def as_lines(lines):
    """Return a text with these lines."""
    return "".join(line + "\\n" for line in lines)
''',
    "as_toml": '''\
def as_toml(table):
    """Return a dict as a TOML document."""

    def pairs(table):
        return [f"{text(key)} = {text(x)}" for key, x in table.items() if x is not None]

    def text(value):
        if isinstance(value, dict):
            return "{" + ", ".join(pairs(value)) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(text, value)) + "]"
        return ${json:}.dumps(value)

    return "\\n".join(pairs(table))
''',
    "as_ini": '''\
def as_ini(sections):
    """Return a dict of dicts as an INI file."""
    lines = []
    for name, options in sections.items():
        lines += [f"[{name}]", *(f"{key} = {value}" for key, value in options.items())]
    return "\\n".join(lines)
''',
}


def parsed(reach: Reach) -> list[Weighted]:
    """Return the spec of a text for each parser that is called."""
    parsers = reach.calls_of("json", "load loads") + reach.methods("json")
    parsers += reach.calls_of("yaml", "load safe_load full_load")  # JSON is YAML too
    found = [("${json:}.dumps($0)", _data(reach, reach.results([x]))) for x in parsers[:MAX_ITEMS]]
    for module in ("tomllib", "tomli", "toml"):
        if sites := reach.calls_of(module, "load loads"):
            found.append(("${:as_toml}($0)", _object(reach, reach.results(sites))))
    if sections := _sections(reach):
        found.append(("${:as_ini}($0)", sections))
    table = reach.table
    texts = (table.specs[table.record(template, data)] for template, data in found)
    return [(table.add(replace(text, is_document=True)), 1.0) for text in texts]


def content(reach: Reach, plain: UsageEvidence) -> int:
    """Return the spec of a text. `plain` is the evidence on it where no parser reads it."""
    table = reach.table
    if members := parsed(reach):
        return table.union([*members, (table.constants(["", "{"]), 0.1)])
    texts = [reach.text(plain)]
    if plain.part(EACH) or reach.methods("splitlines readlines"):
        lines = UsageEvidence(
            plain.part(EACH).roots
            + reach.results(reach.methods("splitlines readlines")).items().roots
        )
        listed = table.seq(reach.text(lines), high=MAX_ITEMS)
        texts.insert(0, table.record("${:as_lines}($0)", listed))
    return table.either(*texts)


def _data(reach: Reach, evidence: UsageEvidence, depth: int = 0) -> int:
    """Return the spec of a value that JSON can hold."""
    table, needs = reach.table, set(evidence.needs)
    if depth >= MAX_DEPTH or not evidence:
        return table.text("a")
    members = [(table.none, 0.15)] if "nullable" in evidence.marks else []
    is_text = any(hasattr(str, x) and not hasattr(list, x) and x[0] != "_" for x in needs)
    if evidence.keys(KEYED) or needs & {"items", "keys", "values", "get"}:
        members.append((_object(reach, evidence, depth), 1.0))
    elif not is_text and (evidence.keys(AT) or needs & {"__iter__", "__len__", "append"}):
        members.append((table.seq(_data(reach, evidence.items(), depth + 1), high=MAX_ITEMS), 1.0))
    else:
        kinds: dict[type, float] = {x: evidence.votes.get(x, 0.0) for x in (str, int, float, bool)}
        kinds[bool] += 0.3 * ("truth" in evidence.marks)
        kinds[str] += 4.0 * is_text
        best = max(kinds.values())
        likely = [x for x in kinds if kinds[x] > best / 2] if best else [str, int]
        members += [(reach.inner(kind, evidence), kinds[kind] or 1.0) for kind in likely]
    for kind in (x for x in (list, dict, str, int) if x in evidence.tested):
        members.append((table.choice([repr(kind())]), 0.1))
    return table.union(sorted(members, key=lambda member: -member[1]))


def _object(reach: Reach, evidence: UsageEvidence, depth: int = 0) -> int:
    table, names = reach.table, evidence.keys(KEYED)[:MAX_PARTS]
    if not names:
        key = reach.inner(str, evidence.part(KEY, EACH))
        return table.mapping(key, _data(reach, evidence.part(ITEM), depth + 1), MAX_ITEMS)
    parts = []
    for name in names:
        value = evidence.part((KEYED, name))
        left_out = 0.3 if "optional" in value.marks else 0.03
        parts.append(table.optional(_data(reach, value, depth + 1), left_out))
    return table.add(Spec("keyed", names=names, parts=parts))


def _sections(reach: Reach) -> int | None:
    """Return the spec of the sections that a `ConfigParser` is asked for."""
    table, found = reach.table, dict[str, dict[str, int]]()
    if not reach.imports("configparser"):
        return None
    parser = reach.results(reach.calls_of("configparser", "ConfigParser RawConfigParser"))
    for name in parser.keys(KEYED):
        section = parser.part((KEYED, name))
        keys = section.keys(KEYED)
        found[name] = {key: reach.inner(str, section.part((KEYED, key))) for key in keys}
    for site in reach.methods(" ".join(_INI_VALUES)):
        assert isinstance(site.node.func, ast.Attribute)
        holder, kind = site.node.func.value, _INI_VALUES[site.node.func.attr]
        words = [_words(each) for each in site.arguments]
        if isinstance(holder, ast.Subscript):
            words.insert(0, _words(Use.of(getattr(holder.slice, "value", None))))
        for name, option in product(*words[:2]) if words[1:] else ():
            options = found.setdefault(name, {})
            if option not in options or site.node.func.attr != "has_option":
                options[option] = reach.inner(kind, reach.results([site]))
    for site in reach.methods("has_section options items"):
        for name in _words(site.arguments[0]) if site.arguments else ():
            found.setdefault(name, {})

    def keyed(parts: dict[str, int]) -> int:
        optional = [table.optional(part, 0.15) for part in parts.values()]
        return table.add(Spec("keyed", names=list(parts), parts=optional))

    if not found:
        return None
    any_options = table.mapping(table.constants(["a", "b"]), table.constants(["1"]), 2)
    names = list(found)[:MAX_PARTS]
    # A section that is only asked for may be one that the code refuses.
    parts = [
        table.optional(keyed(found[name]), 0.15)
        if found[name]
        else table.optional(any_options, 0.7)
        for name in names
    ]
    return table.add(Spec("keyed", names=names, parts=parts))


def _words(argument: Use) -> list[str]:
    """Return the strings that an argument is known to be."""
    known = [argument, *argument.sources[:MAX_ITEMS]]
    return [use.values[0] for use in known if use.exact and type(use.values[0]) is str]
