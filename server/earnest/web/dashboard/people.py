"""Everyone in a study, newest first."""

from flask import abort, render_template, request

from earnest.store import overview
from earnest.web.dashboard.access import needs, study_blueprint
from earnest.web.dashboard.scope import asked_scope
from earnest.web.dashboard.summary import SELECTIONS
from earnest.web.services import services

PAGE_SIZE = 50

blueprint = study_blueprint("people")


@blueprint.get("")
@needs("view")
def page(name: str) -> str:
    show, number = request.args.get("show", "arrived"), request.args.get("page", 1, type=int)
    if show not in SELECTIONS or not 0 < number < 1_000_000:
        abort(404)
    with services().database.read() as connection:
        scope = asked_scope(connection, name)
        found = overview.latest(connection, scope.cohort, PAGE_SIZE + 1, (number - 1) * PAGE_SIZE, SELECTIONS[show])
    entries, more = found[:PAGE_SIZE], len(found) > PAGE_SIZE
    return render_template("dashboard/people.html", scope=scope, entries=entries, show=show, page=number, more=more)
