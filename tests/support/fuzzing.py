"""A short study with every task, and ways to damage one place in nested data."""

import json
import tomllib
from copy import deepcopy

from earnest.study.files import LIBRARY
from support import every_kind

STEPS = tomllib.loads("""
steps = [
  { task = "survey", instrument = "unease", checks = [{ item = "moon_commute", accept = ["Never"] }] },
  { task = "survey", instrument = "sleep", prefer_not = true, support = [{ item = 8, answers = ["Always"] }] },
  { task = "survey", instrument = "hunches", screen_out = [{ scale = "hunches_worry", above = 5 }] },
  { task = "survey", instrument = "places", items_per_page = 1, item_order = "random" },
  { task = "text" },
  { task = "reversal", trials = 6, block_length = 3, bonus = { per_point = 0.1, max = 0.25 } },
  { task = "two_step", trials = 4, practice_trials = 0, bonus = { per_point = 0.1, max = 0.25 } },
  { task = "beads", ratios = [90], sequences = ["forward"], practice = false },
  { task = "iat", blocks = [2, 2, 4, 4, 2, 4, 4] },
  { task = "dots", trials = 4, practice_trials = 1 },
  { task = "custom", scores.n = { take = "sum", of = "correct" }, bonus_on = "n", bonus = { per_point = 1, max = 1 } },
]""")["steps"]
_BATTERY = LIBRARY / "templates" / "battery"
FILES = every_kind.FILES | {
    path.relative_to(_BATTERY).as_posix(): path.read_bytes() for path in _BATTERY.glob("experiment/**/*.*")
}


def places(value, path=()):
    """The path to everything in nested dictionaries and lists."""
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, each in inner:
        yield (*path, key)
        yield from places(each, (*path, key))


def changed(value, path, new):
    copy = inner = deepcopy(value)
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = new
    return copy


def toml(table):
    return "".join(f"{json.dumps(key)} = {_inline(value)}\n" for key, value in table.items())


def _inline(value):
    if isinstance(value, dict):
        return "{" + toml(value).strip().replace("\n", ", ") + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool) else str(value)
