"""The studies that an account may open."""

from flask import Blueprint, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from earnest.store import alerts, participants, studies
from earnest.web.dashboard.access import needs, viewable
from earnest.web.dashboard.cookie import ADMIN_PATH
from earnest.web.services import services

blueprint = Blueprint("home", __name__, url_prefix=ADMIN_PATH)


@blueprint.get("", strict_slashes=False)
@needs("account")
def start() -> ResponseReturnValue:
    with services().database.read() as connection:
        names = viewable(connection)
    return redirect(url_for("overview.page", name=names[0]) if len(names) == 1 else url_for(".page"))


@blueprint.get("/studies")
@needs("account")
def page() -> str:
    with services().database.read() as connection:
        listed = [
            (studies.current(connection, n), studies.state(connection, n), participants.count_by_mode(connection, n))
            for n in viewable(connection)
        ]
        open_alerts = alerts.studies_with_open(connection)
    return render_template("dashboard/studies.html", listed=listed, open_alerts=open_alerts)
