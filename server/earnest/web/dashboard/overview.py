"""A study's first page. It keeps itself current by asking for its own address again."""

from flask import render_template, request

from earnest.recruiting import fair_pay
from earnest.store import overview
from earnest.web.dashboard.access import needs, study_blueprint
from earnest.web.dashboard.links import study_links
from earnest.web.dashboard.scope import asked_scope
from earnest.web.dashboard.summary import summarise
from earnest.web.services import services

LATEST = 12

blueprint = study_blueprint("overview", "")


@blueprint.get("")
@needs("view")
def page(name: str) -> str:
    with services().database.read() as connection:
        scope = asked_scope(connection, name)
        summary, entries = summarise(connection, scope), overview.latest(connection, scope.cohort, LATEST)
        underpayment = fair_pay.underpayment(connection, scope.study)
    links = study_links(scope.study, request.url_root.rstrip("/"), services().credentials)
    return render_template(
        "dashboard/study.html", scope=scope, summary=summary, entries=entries, links=links, underpayment=underpayment
    )
