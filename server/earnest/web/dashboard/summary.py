"""The counts and rates on a study's page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

from earnest.store import overview
from earnest.store.database import Connection
from earnest.store.overview import JUDGED, Group, State
from earnest.study import catalogue
from earnest.study.model import Step, measure_columns, rules_in_force
from earnest.study.rules import Rule
from earnest.web.dashboard.chart import Chart, traffic_chart
from earnest.web.dashboard.scope import Scope
from earnest.web.dashboard.wording import rule_label

BEHIND_AFTER_MS = 5000
RECENT_FINISHERS = 20

SELECTIONS: dict[str, tuple[State, ...]] = {
    "arrived": get_args(State),
    "active": ("active",),
    "dropped": ("dropped", "left"),
    "finished": (*JUDGED, "unscored"),
    "included": ("included", "review"),
    "excluded": ("excluded",),
    "review": ("review",),
    "unscored": ("unscored",),
}


class Rate(NamedTuple):
    rule: Rule
    label: str
    flagged: int
    judged: int
    """The finishers to whom the rule could apply."""
    others_flagged: int


@dataclass(frozen=True)
class Summary:
    counts: dict[str, int]
    by_condition: dict[str, dict[str, int]]
    rates: list[Rate]
    chart: Chart
    behind: int


def summarise(connection: Connection, scope: Scope) -> Summary | None:
    """`None` until somebody has arrived."""
    groups = overview.groups(connection, scope.cohort)
    if not groups:
        return None
    conditions = dict.fromkeys([*scope.study.steps_by_condition, *sorted(group.condition for group in groups)])
    return Summary(
        _counts(groups),
        {name: _counts([group for group in groups if group.condition == name]) for name in conditions},
        list(_rates(connection, scope, groups)),
        traffic_chart(connection, scope, groups),
        overview.waiting_since(connection, scope.cohort, scope.now - BEHIND_AFTER_MS),
    )


def _counts(groups: Sequence[Group]) -> dict[str, int]:
    return {name: sum(group.size for group in groups if group.state in states) for name, states in SELECTIONS.items()}


def _rates(connection: Connection, scope: Scope, groups: Sequence[Group]) -> Iterable[Rate]:
    versions = list(scope.versions.values())
    columns, counts = measure_columns(versions), overview.flag_counts(connection, scope.cohort)
    given = [(_measures(scope.steps(g.version, g.condition)), g.size) for g in groups if g.state in JUDGED]
    # An index can need checks, several scales or a sample to compare with. Without them, 0% would mislead.
    lacking = catalogue.QUESTIONNAIRE_INDICES.keys() - overview.lately_measured(
        connection, scope.cohort, RECENT_FINISHERS
    )
    for rule in rules_in_force(versions):
        flagged, others = counts.get((rule.measure, rule.test, rule.action), (0, 0))
        judged = sum(size for measures, size in given if rule.measure in measures)
        if rule.measure in lacking and not flagged:
            judged = 0
        yield Rate(rule, rule_label(rule, columns), flagged, judged, others)


def _measures(steps: Sequence[Step]) -> set[str]:
    indices = catalogue.QUESTIONNAIRE_INDICES if any(step.task.questionnaire() for step in steps) else {}
    return {*catalogue.BEHAVIOUR, *indices, *(name for step in steps for name in step.measure_columns())}
