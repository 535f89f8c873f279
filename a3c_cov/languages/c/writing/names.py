"""Name a test for what it shows."""

import re
from collections.abc import Sequence

from a3c_cov.core.language import Case
from a3c_cov.core.program import Module, Site, SiteKind
from a3c_cov.languages.c.writing.checks import Check
from a3c_cov.languages.c.writing.script import Script

MAX_NAME = 80

_RELATIONS = {
    **{"==": ("is_not", "is"), "!=": ("is", "is_not"), "<": ("at_least", "below")},
    **{"<=": ("above", "at_most"), ">": ("at_most", "above"), ">=": ("below", "at_least")},
}
_AT_BOUND = {
    "at_least": "equals",
    "at_most": "equals",
    "below": "just_below",
    "above": "just_above",
}
_OPERATORS = {
    **{"+": "plus", "-": "minus", "*": "times", "/": "over", "%": "mod"},
    **{"&": "and", "|": "or", "^": "xor", "<<": "shl", ">>": "shr"},
}
_CHARACTERS = dict(
    zip(
        [*' !"#$%&()*+,-./:;<=>?@[]^_`{|}~', "\\\\", "\\'", "\\0", "\\n", "\\r", "\\t"],
        """space bang quote hash dollar percent ampersand open_paren close_paren star plus comma
        minus dot slash colon semicolon less equals greater question at open_bracket close_bracket
        caret underscore backtick open_brace bar close_brace tilde backslash apostrophe nul newline
        cr tab        """.split(),  # noqa: SIM905
        strict=True,
    )
)
_TOKEN = re.compile(r"""'(?:\\.|[^'])+'|"(?:\\.|[^"])*"|[\w.]+|->|\+\+|--|<<|>>|[<>=!]=|\S""")
_CAST = re.compile(
    r"(?<![\w)])\((?:(?:const|unsigned|signed|int|long|char|void|double|\w+_t) ?)+\**\)"
)
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_PLAIN_VALUE = re.compile(r"-?\d{1,4}(\.0f?)?|[A-Za-z_]\w*")


def name_of(module: Module, case: Case, script: Script, checks: Sequence[Check]) -> str:
    """Return a name such as `test_load_returns_false_when_kilos_above_limit`."""
    last = script.steps[-1]
    start = "test_" + re.sub(
        r"\W", "_", module.functions[last.function].name, flags=re.ASCII
    ).strip("_")
    outcome = "".join(
        _outcome(each) for each in checks if last.result and each.actual == last.result.name
    )
    if case.shows is None or module.sites[case.shows >> 1].kind is SiteKind.ENTRY:
        return start + outcome
    site = module.sites[case.shows >> 1]
    condition = "_when_" + _condition(site, bool(case.shows & 1), case.boundary)
    for rest in (outcome + condition, condition):
        if len(start + rest) <= MAX_NAME:
            return start + rest
    cut = condition[: max(MAX_NAME + 1 - len(start), 0)].rpartition("_")[0]
    return start + re.sub(r"(_(when|is|not|at|just|and|or|plus|minus))+$", "", cut)


def _outcome(check: Check) -> str:
    if check.macro == "CHECK_NULL":
        return "_returns_null"
    is_number = check.macro in ("CHECK_INT", "CHECK_UINT", "CHECK_FLOAT")
    if is_number and _PLAIN_VALUE.fullmatch(check.expected):
        return "_returns_" + _words(re.sub(r"\.0f?$", "", check.expected))
    return ""


def _condition(site: Site, outcome: bool, at_bound: bool) -> str:
    if case := re.fullmatch(r"switch \((.*)\) (?:case (.*)|default)", site.text):
        return f"{_words(case[1])}_is_{_words((case[2] or 'other').split(', ')[0])}"
    depth = 0
    for token in _TOKEN.finditer(site.text):
        depth += (token[0] in "([") - (token[0] in ")]")
        if depth == 0 and token[0] in _RELATIONS:
            left, right = site.text[: token.start()], site.text[token.end() :]
            relation = _RELATIONS[token[0]][outcome]
            relation = _AT_BOUND.get(relation, relation) if at_bound else relation
            return f"{_words(left)}_{relation}_{_words(right)}"
    if re.fullmatch(r"\*?[\w.>\[\]-]+", site.text):
        return f"{_words(site.text)}_is_{'set' if outcome else 'not_set'}"
    return _words(site.text) if outcome else f"not_{_words(site.text)}"


def _words(text: str) -> str:
    words, after_operand = [], False
    for token in _TOKEN.findall(_CAST.sub("", text)):
        if token in _OPERATORS:
            words.append(_OPERATORS[token] if after_operand or token == "-" else "")
        else:
            words.append(_CHARACTERS.get(token[1:-1], token) if token[0] in "'\"" else token)
        after_operand = token[-1].isalnum() or token[-1] in "_)]'" or token in ("++", "--")
    return "_".join(re.findall(r"[a-z0-9]+", _HUMP.sub(" ", " ".join(words)).lower())) or "it"
