"""The measures on a person's page, under headings."""

from collections.abc import Sequence

from earnest.columns import Column, Columns
from earnest.study import catalogue
from earnest.study.model import Step


def measure_sections(steps: Sequence[Step]) -> dict[str, Columns]:
    scales: dict[str, Column] = {}
    for questionnaire in filter(None, (step.task.questionnaire() for step in steps)):
        for scale in questionnaire.scales:
            scales[scale.column] = Column(f"{questionnaire.title}: sum of {len(scale.items)} items")
    sections = {
        "Scale scores": scales,
        "Care in the questionnaires": catalogue.QUESTIONNAIRE_INDICES if scales else {},
        **{f"Task: {step.name}": step.task_columns() for step in steps},
        "In the browser": catalogue.BEHAVIOUR,
    }
    return {heading: columns for heading, columns in sections.items() if columns}
