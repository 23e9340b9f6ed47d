"""How the dashboard words rules, states, times and numbers."""

from earnest.columns import Column, Columns
from earnest.study.rules import Rule

MODES = {"live": "Live", "simulated": "Simulated", "preview": "Preview"}
GROUPS = {
    "arrived": "Arrived",
    "active": "In progress",
    "dropped": "Dropped out",
    "left": "Left early",
    "finished": "Finished",
    "included": "Included",
    "excluded": "Excluded",
    "review": "To review",
    "unscored": "Not scored yet",
}
BONUSES = {"zero": "earned", "not_payable": "not payable", "listed": "in a file"}
BASE_PAY = {"paid": "Paid", "sent": "Sent", "listed": "In a file", "withheld": "Rejected"}

# By measure and test, or by measure and direction for any threshold.
RULES = {
    "checks_failed above 0": "Failed an attention check",
    "checks_failed above": "Failed more than {threshold} of the attention checks",
    "checks_answered below 1": "Answered no attention check",
    "checks_unanswered above 0": "Left an attention check blank",
    "reliability below": "Answered similar questions inconsistently",
    "isd above": "Answers varied widely within scales",
    "mahalanobis above": "Answers were far from everyone else's",
    "speed_factor above": "Answered over {threshold} times as fast as is typical",
    "risk above": "Risk of carelessness above {threshold}",
    "longest_gap above": "Paused a task for over {threshold} seconds",
    "webdriver above 0": "Browser was driven by a program",
}


def rule_label(rule: Rule, columns: Columns) -> str:
    label = RULES.get(f"{rule.measure} {rule.test}") or RULES.get(f"{rule.measure} {rule.test.split()[0]}")
    if not label and rule.reason and "{value}" not in rule.reason:
        label = rule.reason.removesuffix(".")
    if not label:
        described = columns[rule.measure].description.partition(";")[0] if rule.measure in columns else rule.measure
        label = f"{described}: {rule.test}"
    return label.replace("{threshold}", f"{rule.threshold:g}")


def number(count: int) -> str:
    return f"{count:,}"


def percent(part: int, whole: int) -> str:
    """Never rounded to none or to all."""
    share = 100 * part / whole
    return "<1%" if 0 < share < 1 else ">99%" if 99 < share < 100 else f"{share:.0f}%"


def duration(ms: int) -> str:
    for unit, size in (("days", 86_400_000), ("h", 3_600_000), ("min", 60_000)):
        if ms >= 2 * size or (ms >= size and unit == "min"):
            return f"{ms // size} {unit}"
    return f"{ms // 1000} s"


def ago(ms: int) -> str:
    return "just now" if ms < 60_000 else f"{duration(ms)} ago"


def measured(value: float | str | None, column: Column) -> str:
    if value is None or isinstance(value, str):
        return value or "–"
    if column.kind == "flag":
        return "1 (yes)" if value else "0 (no)"
    return f"{round(value, 2):g} {column.unit}".strip()
