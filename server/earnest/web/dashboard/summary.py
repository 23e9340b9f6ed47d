"""The overview's counts, read afresh for each request, and the verdict on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from earnest.store import overview, participants, watching
from earnest.store.alerts import Alert
from earnest.store.database import Connection
from earnest.store.overview import JUDGED, Group, State
from earnest.watching.digest import Digest
from earnest.web.dashboard.scope import Scope
from earnest.web.dashboard.wording import number, percent

BEHIND_AFTER_MS = 5000
STALE_AFTER_MS = 600_000
ENOUGH_TO_TELL = 20

SELECTIONS: dict[str, tuple[State, ...]] = {
    "arrived": get_args(State),
    "active": ("active",),
    "dropped": ("dropped",),
    "left": ("left",),
    "finished": (*JUDGED, "unscored"),
    "included": ("included", "review"),
    "excluded": ("excluded",),
    "review": ("review",),
    "unscored": ("unscored",),
}


@dataclass(frozen=True)
class Summary:
    counts: dict[str, int]
    by_condition: dict[str, dict[str, int]]
    left_by_status: Counter[str]
    usable: dict[str, int]
    """By current condition, as the quota counts them."""
    behind: int
    digest: Digest | None


class Verdict(NamedTuple):
    tone: Literal["well", "early", "watch", "alert"]
    heading: str
    why: str = ""


def summarise(connection: Connection, scope: Scope) -> Summary | None:
    """`None` until somebody has arrived."""
    groups = overview.groups(connection, scope.cohort)
    if not groups:
        return None
    conditions = dict.fromkeys([*scope.study.steps_by_condition, *sorted(group.condition for group in groups)])
    digest = watching.digest(connection, scope.cohort)
    left: Counter[str] = Counter()
    for group in (group for group in groups if group.state == "left"):
        left[group.status] += group.size
    return Summary(
        _counts(groups),
        {name: _counts([group for group in groups if group.condition == name]) for name in conditions},
        left,
        {name: held.usable for name, held in participants.places(connection, scope.study, scope.mode).items()},
        overview.waiting_since(connection, scope.cohort, scope.now - BEHIND_AFTER_MS),
        Digest.model_validate_json(digest) if digest else None,
    )


def _counts(groups: Sequence[Group]) -> dict[str, int]:
    return {name: sum(group.size for group in groups if group.state in states) for name, states in SELECTIONS.items()}


def verdict(scope: Scope, summary: Summary, alerts: Sequence[Alert]) -> Verdict:
    """The study is said to go well only while it is being watched, and no rate is over its limit."""
    counts, digest, limits = summary.counts, summary.digest, scope.study.settings.alerts
    judged = counts["included"] + counts["excluded"]
    if any(alert.acknowledged_at is None for alert in alerts):
        return Verdict("alert", "Needs your attention")
    if summary.behind:
        late = f"Scoring is behind for {number(summary.behind)} of the {number(counts['arrived'])} who arrived."
        return Verdict("watch", "Not up to date", f"{late} Answers are stored, but flags and alerts may be late.")
    if digest and scope.now - digest.at > STALE_AFTER_MS:
        return Verdict("watch", "Not up to date", "Alerts are not being checked. The server's log says why.")
    if digest and digest.money.underpayment:
        return Verdict("watch", "The pay is too low", digest.money.underpayment)
    for hits, size, what, limit in (
        (counts["excluded"], judged, "finishers are excluded", limits.exclusion),
        (counts["dropped"], counts["arrived"], "arrivals dropped out", limits.dropout),
        (digest.people_with_errors if digest else 0, counts["arrived"], "arrivals met a script error", limits.errors),
    ):
        if size >= ENOUGH_TO_TELL and hits > limit * size:
            return Verdict("watch", "Worth watching", f"{percent(hits, size)} of {what}, and the limit is {limit:.0%}.")
    if judged < ENOUGH_TO_TELL or not digest:
        finished = f"{number(counts['finished'])} finished and {number(counts['active'])} in progress"
        return Verdict("early", "Too early to tell", f"With {finished}, nothing has raised an alert.")
    usable = f"{percent(counts['included'], judged)} of finishers are usable"
    if alerts:
        return Verdict("watch", "No new alerts", f"{usable}. Earlier: {alerts[0].title}.")
    if counts["left"] > counts["finished"]:
        return Verdict("watch", "Worth watching", f"{usable}, but more people left early than finished.")
    return Verdict("well", "Going well", f"{usable}, and nothing has raised an alert.")
