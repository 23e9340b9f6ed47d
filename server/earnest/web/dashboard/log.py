"""Who did what in a study, and when."""

from flask import abort, render_template, request

from earnest.money import money_text
from earnest.participation import story
from earnest.store import history
from earnest.web.dashboard.access import needs, study_blueprint
from earnest.web.services import services

PAGE_SIZE, LAST_PAGE = 50, 2000
ACTIONS = {
    **story.DONE,
    "sign-in": "Signed in",
    "state": "Changed entry",
    "download": "Downloaded",
    "upload": "Uploaded",
    "folder": "Served the study's folder",
    "invitation": "Invited",
    "role": "Changed a role",
    "token": "Made a token",
    "acknowledge": "Acknowledged an alert",
    "webhook": "Changed the webhook",
}
STEPS = {"listed": "put in a file", "unsettled": "about to be sent", "unsent": "not sent"}

blueprint = study_blueprint("log")


@blueprint.get("")
@needs("administer")
def page(name: str) -> str:
    topic, number = request.args.get("topic"), request.args.get("page", 1, type=int)
    if topic not in (None, *history.TOPICS) or not 0 < number <= LAST_PAGE:
        abort(404)
    with services().database.read() as connection:
        found = history.lines(connection, name, topic, PAGE_SIZE + 1, (number - 1) * PAGE_SIZE)
    lines, more = [(line, *_told(line)) for line in found[:PAGE_SIZE]], len(found) > PAGE_SIZE
    return render_template(
        "dashboard/log.html", lines=lines, topics=history.TOPICS, topic=topic, page=number, more=more
    )


def _told(line: history.Line) -> tuple[str, str]:
    if line.currency is None:
        return ACTIONS.get(line.action, line.action.replace("_", " ").capitalize()), line.detail
    entry = next(label for entry, label in story.PAYMENTS.items() if entry == line.action)
    amount = "" if line.amount is None else money_text(line.amount, line.currency)
    return f"{entry} {STEPS.get(line.detail, line.detail)}", amount
