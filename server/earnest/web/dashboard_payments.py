"""The dashboard's payments page. Money moves only from its confirmation, and only for the payments shown there."""

from flask import Blueprint, Response, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from earnest.errors import UserError
from earnest.money import money_text
from earnest.recruiting import (
    fair_pay,
    payment_decisions,
    payment_files,
    prolific_budget,
    prolific_paying,
    prolific_review,
    prolific_sync,
    statement,
)
from earnest.recruiting.payment import Payment
from earnest.recruiting.prolific_api import ProlificApi
from earnest.recruiting.statement import Statement
from earnest.store import studies
from earnest.store.prolific import Listing
from earnest.store.schema import now_ms
from earnest.study.model import Study
from earnest.web import dashboard_wording as wording
from earnest.web.accounts import require_account
from earnest.web.accounts_session import ADMIN_PATH
from earnest.web.services import services

MOST_LISTED = 50
MOST_CONFIRMED = 10_000
"""The confirmation's form names each payment, and a form has a size limit."""

blueprint = Blueprint("payments", __name__, url_prefix=f"{ADMIN_PATH}/studies/<name>/payments")
blueprint.before_request(require_account)
blueprint.context_processor(lambda: {"wording": wording, "statement": statement, "money": money_text, "now": now_ms()})


@blueprint.errorhandler(UserError)
def refused(error: UserError) -> ResponseReturnValue:
    if request.method == "GET":
        return render_template("dashboard/problem.html", message=str(error)), 503
    flash(str(error), "bad")
    return _back()


@blueprint.get("")
def page(name: str) -> str:
    database, read = services().database, _stored(name)
    with database.read() as connection:
        underpayment = fair_pay.underpayment(connection, read.study)
    return render_template(
        "dashboard/payments.html",
        read=read,
        underpayment=underpayment,
        progress=prolific_budget.progress(read),
        files=payment_files.outstanding(read),
        cases=prolific_review.cases(database, read),
        most=MOST_LISTED,
    )


@blueprint.post("/sync")
def sync(name: str) -> ResponseReturnValue:
    _synced(name)
    return _back()


@blueprint.post("/review")
def review(name: str) -> str:
    read, _ = _synced(name)
    due = read.to_send()[:MOST_CONFIRMED]
    if not due:
        raise UserError("There is nothing to send.")
    return render_template("dashboard/payments_confirm.html", read=read, due=due, keys=" ".join(map(_key, due)))


@blueprint.post("/send")
def send(name: str) -> ResponseReturnValue:
    confirmed, (read, listing) = set(request.form.get("payments", "").split()), _synced(name)
    due = [each for each in read.to_send() if _key(each) in confirmed]
    if not due:
        raise UserError("None of those payments is due any more, so nothing was sent this time.")
    flash(prolific_paying.send(services().database, listing, due, current_user.id).sentence)
    _synced(name)
    return _back()


@blueprint.post("/decide")
def decide(name: str) -> ResponseReturnValue:
    decision, people, why = request.form.get("decision"), request.form.getlist("who"), request.form.get("why", "")
    if decision not in payment_decisions.DECISIONS:
        abort(400)
    read = _synced(name)[0] if decision == "not-paid" else _stored(name)
    decided = payment_decisions.decide(services().database, read, decision, people, current_user.id, why)
    flash(f"Recorded for {decided:,} {'bonus' if decided == 1 else 'bonuses'}. No money has moved.")
    return _back()


@blueprint.post("/files")
def make_files(name: str) -> ResponseReturnValue:
    payment_files.make(services().database, prolific_sync.fresh(services().database, _study(name)), current_user.id)
    return _back()


@blueprint.get("/files/<file>")
def download(name: str, file: str) -> Response:
    payments = payment_files.outstanding(_stored(name)).get(file) or abort(404)
    headers = {"Content-Disposition": f"attachment; filename={file}", "Cache-Control": "no-store"}
    return Response(payment_files.content(payments), mimetype="text/csv", headers=headers)


@blueprint.post("/files/<file>/<any(paid, cancel):outcome>")
def close_file(name: str, file: str, outcome: str) -> ResponseReturnValue:
    if not request.form.get("sure"):
        raise UserError("Tick the box to confirm. Nothing was changed.")
    paid = outcome == "paid"
    payment_files.close(services().database, _study(name).name, file, "paid" if paid else "unsent", current_user.id)
    flash(f"{file} is marked as paid." if paid else f"The payments in {file} are due again. Delete your copy of it.")
    return _back()


@blueprint.post("/returns")
def request_returns(name: str) -> ResponseReturnValue:
    with ProlificApi() as api:
        asked = prolific_review.request_returns(api, _synced(name)[0], request.form.getlist("who"), None)
    flash(f"Return requests sent: {asked:,}.")
    _synced(name)
    return _back()


@blueprint.post("/reject")
def reject(name: str) -> ResponseReturnValue:
    if not request.form.get("sure"):
        raise UserError("Tick the box to confirm. Nobody was rejected.")
    database, (read, listing) = services().database, _synced(name)
    case = prolific_review.case_of(database, read, request.form.get("who", ""))
    with ProlificApi() as api:
        prolific_review.reject(database, api, listing, case, current_user.id)
    flash(f"{case.base.person.pseudonym} is rejected.")
    return _back()


def _key(each: Payment) -> str:
    return f"{each.person.pseudonym}-{each.entry}"


def _study(name: str) -> Study:
    with services().database.read() as connection:
        return (studies.current(connection, name) if name.isprintable() else None) or abort(404)


def _stored(name: str) -> Statement:
    return statement.read(services().database, _study(name).name)


def _synced(name: str) -> tuple[Statement, Listing]:
    read = prolific_sync.fresh(services().database, _study(name))
    if read.listing is None or not read.can_send_any:
        raise UserError("This needs a study on Prolific, and PROLIFIC_API_TOKEN set where the server runs.")
    return read, read.listing


def _back() -> ResponseReturnValue:
    return redirect(url_for(".page", name=(request.view_args or {})["name"]), 303)
