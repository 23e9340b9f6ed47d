"""A short name for each rule, for the dashboard and its alerts."""

from earnest.columns import Columns
from earnest.study.rules import Rule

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
    "unscored above 0": "Could not be judged by a rule that excludes",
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
