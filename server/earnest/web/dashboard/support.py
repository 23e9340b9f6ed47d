"""The dashboard's support page. Platform IDs travel in forms, never in addresses."""

from flask import abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from earnest.errors import UserError
from earnest.participation import support
from earnest.participation.story import tell
from earnest.store import credits
from earnest.store.database import StoreError
from earnest.web.dashboard.access import needs, require, study_blueprint, this_study, who
from earnest.web.services import services

MOST_LISTED = 50

blueprint = study_blueprint("support")


@blueprint.route("", methods=["GET", "POST"])
@blueprint.route("/<pseudonym>", methods=["GET", "POST"])
@needs("pay")
def page(name: str, pseudonym: str = "") -> ResponseReturnValue:
    database, credentials, study = services().database, services().credentials, this_study()
    with database.read() as connection:
        waiting = [(whose, credit) for whose, credit in credits.of_study(connection, name).items() if credit.problem]
    case = problem = None
    try:
        if wanted := pseudonym or request.form.get("id"):
            with database.read() as connection:
                case = support.look_up(connection, credentials, study, wanted)
            if pseudonym and not any(run.person.pseudonym.startswith(pseudonym) for run in case.runs):
                abort(404)
        if case and request.method == "POST":
            _act(case)
            if case.latest:
                return redirect(url_for(".page", name=name, pseudonym=case.latest.pseudonym), 303)
    except StoreError:
        raise
    except UserError as error:
        problem = str(error)
    with database.read() as connection:
        story = case and tell(connection, credentials, case)
    shown = {"study": study, "case": case, "story": story, "problem": problem, "waiting": waiting}
    return render_template("dashboard/support.html", **shown, most_listed=MOST_LISTED), 400 if problem else 200


def _act(case: support.Case) -> None:
    form = request.form
    if action := next((action for action in support.ACTIONS if action == form.get("action")), None):
        require("pay" if action in ("pay", "paid") else "decide")
        if action == "erase" and not form.get("sure"):
            raise UserError("Tick the box to confirm. Nothing was erased.")
        why, amount = form.get("why", ""), form.get("amount", "")
        flash(support.act(services().database, case, action, who(), why, amount), "support")
