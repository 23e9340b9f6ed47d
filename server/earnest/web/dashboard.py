"""The dashboard's pages. Each keeps itself current by asking for its own address again."""

import shlex

from flask import Blueprint, Response, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from earnest.recruiting import fair_pay, payment
from earnest.store import overview, participants, studies
from earnest.store.database import Connection
from earnest.store.participants import MODES
from earnest.web import dashboard_downloads as downloads
from earnest.web import dashboard_wording as wording
from earnest.web.accounts import require_account
from earnest.web.accounts_session import ADMIN_PATH
from earnest.web.dashboard_links import study_links
from earnest.web.dashboard_person import measure_sections
from earnest.web.dashboard_scope import Scope, find_scope
from earnest.web.dashboard_summary import SELECTIONS, summarise
from earnest.web.services import services

LATEST = 12
PAGE_SIZE = 50

blueprint = Blueprint("dashboard", __name__, url_prefix=ADMIN_PATH)
blueprint.before_request(require_account)
blueprint.context_processor(lambda: {"wording": wording, "payment": payment, "shell_word": shlex.quote})


@blueprint.get("", strict_slashes=False)
def home() -> ResponseReturnValue:
    with services().database.read() as connection:
        names = studies.names(connection)
        if len(names) == 1 and "HX-Request" not in request.headers:
            return redirect(url_for(".study", name=names[0]))
        listed = [(studies.current(connection, name), participants.count_by_mode(connection, name)) for name in names]
    return render_template("dashboard/studies.html", listed=listed)


@blueprint.get("/studies/<name>")
def study(name: str) -> str:
    with services().database.read() as connection:
        scope = _scope(connection, name)
        summary, entries = summarise(connection, scope), overview.latest(connection, scope.cohort, LATEST)
        underpayment = fair_pay.underpayment(connection, scope.study)
    links = study_links(scope.study, request.url_root.rstrip("/"), services().credentials)
    return render_template(
        "dashboard/study.html", scope=scope, summary=summary, entries=entries, links=links, underpayment=underpayment
    )


@blueprint.get("/studies/<name>/people")
def people(name: str) -> str:
    show, page = request.args.get("show", "arrived"), request.args.get("page", 1, type=int)
    if show not in SELECTIONS or not 0 < page < 1_000_000:
        abort(404)
    with services().database.read() as connection:
        scope = _scope(connection, name)
        found = overview.latest(connection, scope.cohort, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE, SELECTIONS[show])
    entries, more = found[:PAGE_SIZE], len(found) > PAGE_SIZE
    return render_template("dashboard/people.html", scope=scope, entries=entries, show=show, page=page, more=more)


@blueprint.get("/studies/<name>/people/<pseudonym>")
def person(name: str, pseudonym: str) -> str:
    with services().database.read() as connection:
        scope = _scope(connection, name)
        entry = (overview.named(connection, scope.cohort, pseudonym) if pseudonym.isalnum() else None) or abort(404)
    sections = measure_sections(scope.steps(entry.person.version, entry.person.condition))
    return render_template("dashboard/person.html", scope=scope, entry=entry, sections=sections)


@blueprint.get("/studies/<name>/<any('export.zip', 'payments.csv'):file>")
def download(name: str, file: str) -> Response:
    database = services().database
    with database.read() as connection:
        mode = _scope(connection, name).mode
    make = downloads.export_zip if file == "export.zip" else downloads.payment_file
    response = send_file(make(database, name, mode), as_attachment=True, download_name=f"{name}-{mode}-{file}")
    response.headers["Cache-Control"] = "no-store"
    return response


def _scope(connection: Connection, name: str) -> Scope:
    """The one way from an address to a study's data."""
    mode = request.args.get("mode")
    if not name.isprintable() or mode not in (None, *MODES):
        abort(404)
    return find_scope(connection, name, mode) or abort(404)
