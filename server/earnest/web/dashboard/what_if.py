"""Try another rule on any measure, see what it would do, and apply it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from statistics import quantiles

from flask import abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from earnest.columns import Columns
from earnest.errors import UserError
from earnest.store import overrides, review, rule_changes, studies
from earnest.store.database import Connection
from earnest.store.rule_changes import Change
from earnest.study.model import measure_columns, rules_in_force
from earnest.study.rules import Rule, alike, described
from earnest.web.dashboard.access import needs, study_blueprint, who
from earnest.web.dashboard.effects import effects
from earnest.web.dashboard.forms import line, mistakes_shown
from earnest.web.dashboard.scope import Scope, asked_scope
from earnest.web.services import services

ACTIONS = {"exclude": "Exclude", "review": "Ask for review", "ignore": "Do nothing"}
MOST_LISTED = 12
LARGEST = 1e12

blueprint = study_blueprint("what_if")


@dataclass(frozen=True)
class Trial:
    """The rules on one measure, with one of them moved or one added."""

    before: list[Rule]
    number: int
    moved: Rule

    @property
    def after(self) -> list[Rule]:
        rules = [*self.before[: self.number], self.moved, *self.before[self.number + 1 :]]
        return list({(rule.test, rule.action): rule for rule in rules if rule.action != "ignore"}.values())

    @property
    def changes_anything(self) -> bool:
        return not alike(self.before, self.after)


@blueprint.get("")
@needs("view")
def page(name: str) -> str:
    with services().database.read() as connection:
        scope = asked_scope(connection, name)
        columns, rules = _measures(scope), rules_in_force(list(scope.versions.values()))
        measure = request.args.get("measure") or next((r.measure for r in rules if r.action == "exclude"), "minutes")
        if measure not in columns:
            abort(404)
        whose = review.Finishers(name, scope.mode)
        people, decided = review.measured(connection, whose, measure), overrides.standing(connection, name, scope.mode)
        trial = _trial(scope, measure, request.args, people.values)
        changes = rule_changes.of_study(connection, name)
        return render_template(
            "dashboard/parts/effects.html" if "part" in request.args else "dashboard/what_if.html",
            scope=scope,
            columns=columns,
            rules=rules,
            trial=trial,
            effects=effects(people, trial.before, trial.after, trial.moved, decided),
            sight=scope.sight(scope.study.version),
            unscored=review.unscored(connection, whose),
            seen=rule_changes.live_finishers(connection, name),
            changes=changes,
            undoable=_undoable(changes),
            described=described,
            actions=ACTIONS,
            most_listed=MOST_LISTED,
        )


@blueprint.post("/apply")
@needs("decide")
def apply(name: str) -> ResponseReturnValue:
    form, measure = request.form, request.form.get("measure", "")
    with mistakes_shown(), services().database.write() as connection:
        scope = _locked(connection, name, measure)
        trial = _trial(scope, measure, {"threshold": "", **form})
        if form.get("before") != described(trial.before):
            raise UserError(
                "This rule has been changed since you opened the page, so yours was not applied. Look again."
            )
        if not line("why"):
            raise UserError("Give a reason, which goes in the report. Nothing was changed.")
        _change(connection, name, trial.before, trial.after, line("why"))
    return redirect(url_for(".page", name=name, mode=request.args.get("mode"), measure=measure), 303)


@blueprint.post("/undo")
@needs("decide")
def undo(name: str) -> ResponseReturnValue:
    measure = request.form.get("measure", "")
    with mistakes_shown(), services().database.write() as connection:
        scope = _locked(connection, name, measure)
        change = _undoable(rule_changes.of_study(connection, name)).get(measure)
        if change is None or change.id != request.form.get("change", type=int):
            raise UserError("That change has since been undone or replaced, so nothing was done.")
        now = rule_changes.rules_on(list(scope.versions.values()), measure)
        _change(connection, name, now, change.before, "Undid an earlier change", change.id)
    return redirect(url_for(".page", name=name, mode=request.args.get("mode"), measure=measure), 303)


def _measures(scope: Scope) -> Columns:
    everything = measure_columns(list(scope.versions.values()))
    return {name: column for name, column in everything.items() if column.kind != "text"}


def _locked(connection: Connection, name: str, measure: str) -> Scope:
    studies.lock_entry(connection, name)
    scope = asked_scope(connection, name)
    return scope if measure in _measures(scope) else abort(404)


def _trial(scope: Scope, measure: str, asked: Mapping[str, str], values: Sequence[float | None] = ()) -> Trial:
    before = rule_changes.rules_on(list(scope.versions.values()), measure)
    number = next((at for at in range(len(before) + 1) if str(at) == asked.get("rule", "0")), len(before))
    old = before[number] if number < len(before) else Rule(measure=measure, above=_high(values))
    side, action = asked.get("side", old.test.split()[0]), asked.get("action", old.action)
    if side not in ("above", "below") or action not in ACTIONS:
        abort(400)
    if action == "exclude" and _measures(scope)[measure].only_review:
        raise UserError(f"'{measure}' is wrong too often to exclude anyone. It can only ask for review.")
    threshold = _number(asked["threshold"]) if "threshold" in asked else old.threshold
    moved = Rule.model_validate({"measure": measure, side: threshold, "action": action})
    # A sentence such as "Made nearly every choice too fast" is true only of the threshold it was written for.
    still_true = moved.test == old.test or (old.test.startswith(side) and "{" in (old.reason or ""))
    return Trial(before, number, moved.model_copy(update={"reason": old.reason}) if still_true else moved)


def _number(text: str) -> float:
    try:
        if isfinite(number := float(text)) and abs(number) < LARGEST:
            return float(f"{number:g}")  # as it is shown, so that the report gives the very threshold
    except ValueError:
        pass
    raise UserError("The threshold must be a number, such as 2 or 0.75.")


def _high(values: Sequence[float | None]) -> float:
    """Where a new rule starts: with about one in twenty above it."""
    known = [value for value in values if value is not None]
    return float(f"{quantiles(known, n=20, method='inclusive')[-1]:.2g}") if len(known) > 1 else 0


def _undoable(changes: Sequence[Change]) -> dict[str, Change]:
    """For each measure, the latest change that still stands, unless the study's file made it."""
    undone = {change.undoes for change in changes}
    standing = rule_changes.latest([change for change in changes if not change.undoes and change.id not in undone])
    return {measure: change for measure, change in standing.items() if not change.in_file}


def _change(
    connection: Connection, name: str, before: list[Rule], after: list[Rule], why: str, undoes: int | None = None
) -> None:
    if alike(before, after):
        raise UserError("That is the rule already, so nothing was changed.")
    rule_changes.record(connection, name, before, after, who(), why, undoes=undoes)
    rule_changes.rescore(connection, name)
    flash(f"The rule on {[*before, *after][0].measure} is now “{described(after)}”, for everyone.")
