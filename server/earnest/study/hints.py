"""Remedies for slips in writing TOML: in its syntax, and in where a key stands."""

import re
from collections.abc import Iterator
from typing import get_origin

from earnest.study.section import Section, sections_in
from earnest.study.settings import StepSettings, StudySettings

_ONLY_ONCE = "A key or a [table] can stand only once. Start each step with [[steps]] and each rule with [[rules]]."
_OTHERWISE = "Look here and just above for a missing =, comma, quote or bracket."
_TEXT_OR_COMMENT = re.compile(r""""[^"]*"|'[^']*'|#.*""")
# The first that matches the line, less its texts and comment.
_SLIPS = {
    r"<-": "Set a key with =, as in trials = 90.",
    r"\b(c|list)\(": 'A list goes in square brackets, as in ["a", "b"].',
    r"=\s*(TRUE|FALSE|True|False|T|F)\s*($|[,}])": "Write true or false, in small letters.",
    r"=\s*(NA|NULL|None)?\s*($|[,}])": "Give the key a value, or leave it out.",
    r"=\s*([£$€]|-?\.\d|-?\d+,\d|[\d.]+\s*([£$€%]|p\b))": "Write a plain number with a point, as in 1.50 or 0.6.",
    r"""[“”‘’"']|=[\s\[]*(?!true\b|false\b)[^\W\d_]""": 'Text goes in straight quotes, as in title = "My study".',
}


def syntax_problem(error: str, text: str) -> str:
    """The parser's message, the line that it means, and the likeliest remedy."""
    number = re.search(r"at line (\d+)", error)
    line = (text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]).strip()[:200]
    bare = _TEXT_OR_COMMENT.sub(lambda found: "" if found[0][0] == "#" else "_", line)
    if "overwrite" in error or "twice" in error:
        remedy = _ONLY_ONCE
    elif "\\" in line and re.search("Unescaped|hex value", error):
        remedy = "In a path, write / for each backslash. In other text, double it."
    else:
        remedy = next((hint for slip, hint in _SLIPS.items() if re.search(slip, bare)), _OTHERWISE)
    return f"{error}.\n      {line}\n    {remedy}"


def home_of(key: str) -> str | None:
    """A sentence on where in study.toml a key belongs, if it does anywhere."""
    if key in StudySettings.model_fields and key not in ("steps", "rules"):
        return "It belongs at the top of study.toml, above the first [table] or [[steps]]."
    homes = [*_homes(key, StudySettings), *["under a line [[steps]]"] * (key in StepSettings.model_fields)]
    return f"It belongs {' or '.join(homes)}." if homes else None


def _homes(key: str, model: type[Section], *path: str) -> Iterator[str]:
    for name, field in model.model_fields.items():
        dotted, is_list = ".".join((*path, name)), get_origin(field.annotation) is list
        header = f"[[{dotted}]]" if is_list else f"[{dotted}]"
        for inner in sections_in(field.annotation):
            if name == key:
                yield f"in a table of its own, headed {header}"
            elif key in inner.model_fields and not any(sections_in(inner.model_fields[key].annotation)):
                yield f"under a line {header}"
            yield from _homes(key, inner, *path, name)
