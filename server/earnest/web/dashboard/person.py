"""One person's page."""

from collections.abc import Sequence

from flask import abort, render_template

from earnest.columns import Column, Columns
from earnest.store import overview
from earnest.study import catalogue
from earnest.study.model import Step
from earnest.web.dashboard.access import needs, study_blueprint
from earnest.web.dashboard.scope import asked_scope
from earnest.web.services import services

blueprint = study_blueprint("person", "/people/<pseudonym>")


@blueprint.get("")
@needs("view")
def page(name: str, pseudonym: str) -> str:
    with services().database.read() as connection:
        scope = asked_scope(connection, name)
        entry = (overview.named(connection, scope.cohort, pseudonym) if pseudonym.isalnum() else None) or abort(404)
    sections = measure_sections(scope.steps(entry.person.version, entry.person.condition))
    return render_template("dashboard/person.html", scope=scope, entry=entry, sections=sections)


def measure_sections(steps: Sequence[Step]) -> dict[str, Columns]:
    scales: dict[str, Column] = {}
    for questionnaire in filter(None, (step.task.questionnaire() for step in steps)):
        scales |= questionnaire.score_columns()
    sections = {
        "Scale scores": scales,
        "Care in the questionnaires": catalogue.QUESTIONNAIRE_INDICES if scales else {},
        **{f"Task: {step.name}": step.task_columns() for step in steps},
        "In the browser": catalogue.BEHAVIOUR,
        "Not computed": {"unscored": catalogue.DECISIONS["unscored"]},
    }
    return {heading: columns for heading, columns in sections.items() if columns}
