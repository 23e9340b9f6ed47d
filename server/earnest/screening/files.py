"""Screening and scoring tables from anywhere, by the same functions as a live study."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from earnest.columns import Columns
from earnest.errors import UserError
from earnest.measures.arrays import Floats
from earnest.screening import decisions
from earnest.screening.questionnaires import follow_ups, own_measures
from earnest.store.participants import COMPLETE
from earnest.study import catalogue
from earnest.study.model import Study
from earnest.study.questionnaire import Item, Questionnaire
from earnest.tables.table import Table
from earnest.task import AnyTask, task_type


def response_names(study: Study) -> list[str]:
    return ["participant", *(name for found in study.questionnaires() for name in found.response_columns())]


def screen_table(table: Table, study: Study) -> tuple[pd.DataFrame, Columns]:
    questionnaires = study.questionnaires()
    if not questionnaires:
        raise UserError(f"The study '{study.name}' has no questionnaire, so there is nothing to screen.")
    responses = read_responses(table, questionnaires)
    status = pd.Series(_statuses(table), responses.index, dtype="str")
    measures = own_measures(responses, _given(table, study), status == COMPLETE)
    verdicts = decisions.screen([study], responses, measures, status)
    scores = {name: column for found in questionnaires for name, column in found.score_columns().items()}
    return _result(verdicts, {**scores, **catalogue.QUESTIONNAIRE_INDICES})


def scoring_task(name: str) -> AnyTask:
    """A task with its default settings, which are all that a file can be scored by."""
    task = task_type(name).model_construct()
    if not task.measures():
        raise UserError(f"The task '{name}' has no measures to score from a file. For questionnaires, use `screen`.")
    return task


def read_trials(table: Table, task: AnyTask) -> pd.DataFrame:
    trials = table.typed({**catalogue.PARTICIPANT, **task.columns()})
    table.text("participant", required=True)
    key = ["participant", *(name for name in task.trial_key if name in trials)]
    if task.trial_key[-1] in trials:
        _refuse_repeats(table, trials[key], "this person's trial appears twice. Keep one row for each trial.")
    return trials


def score_table(table: Table, task: AnyTask) -> tuple[pd.DataFrame, Columns]:
    measures = task.measure(read_trials(table, task))
    return _result(decisions.decide(measures, pd.Series(COMPLETE, measures.index), task.rules()), task.measures())


def read_responses(table: Table, questionnaires: Sequence[Questionnaire]) -> pd.DataFrame:
    items = [item for found in questionnaires for item in (*found.items, *found.checks)]
    table.require(["participant", *(name for item in items for name in item.answer_columns)])
    people = table.text("participant", required=True)
    _refuse_repeats(table, people.to_frame("participant"), "this person appears twice. Keep one row for each person.")
    columns = {name: _answers(table, name, item) for item in items for name in item.answer_columns}
    others = [name for found in questionnaires for name in found.response_columns() if name not in columns]
    columns |= {name: table.numbers(name) for name in others if name in table}
    responses = pd.DataFrame(columns, pd.Index(people, name="participant"))
    for found in questionnaires:
        for item, (_, ruled_out) in follow_ups(responses, found).items():
            if item.otherwise is not None and item.column in responses:
                responses[item.column] = responses[item.column].mask(ruled_out, item.otherwise)
    return responses


def _answers(table: Table, name: str, item: Item) -> Floats:
    if item.kind == "multiple":
        return table.numbers(name, codes=(0, 1), labels={"true": 1, "false": 0})
    unasked = [] if item.otherwise is None else [item.otherwise]
    declined = {"Prefer not to say": np.nan} if item.prefer_not else {}
    if not item.numeric:
        labels = declined | {label: item.values[at] for label, at in item.positions.items()}
        return table.numbers(name, codes=dict.fromkeys([*item.values, *unasked]), labels=labels)
    numbers, (lowest, highest) = table.numbers(name, labels=declined), item.values
    if (outside := ((numbers < lowest) | (numbers > highest)) & ~np.isin(numbers, unasked)).any():
        problem = f"{numbers[outside][0]:g} is not from {lowest:g} to {highest:g}. Correct it or empty the cell."
        table.refuse(int(outside.argmax()), name, problem)
    return numbers


def _statuses(table: Table) -> list[str]:
    if "status" not in table:
        return [COMPLETE] * len(table)
    statuses = table.text("status").str.lower()
    known = statuses.isin(list(catalogue.STATUSES))
    if not (statuses == COMPLETE).any() and not known.all():
        problem = f"no row has the status '{COMPLETE}', which marks the finishers. Recode this column, or remove it."
        table.refuse(int(known.argmin()), "status", problem)
    return statuses.tolist()


def _given(table: Table, study: Study) -> list[tuple[Questionnaire, ...]]:
    by_condition = {name: tuple(study.questionnaires(name)) for name in study.steps_by_condition}
    if len(set(by_condition.values())) == 1:
        return [tuple(study.questionnaires())] * len(table)
    table.require(["condition"])
    conditions = table.text("condition", required=True)
    if not (known := conditions.isin(list(by_condition))).all():
        table.refuse(int(known.argmin()), "condition", f"the study's conditions are {', '.join(by_condition)}.")
    return [by_condition[condition] for condition in conditions]


def _refuse_repeats(table: Table, key: pd.DataFrame, problem: str) -> None:
    if (repeated := key.duplicated()).any():
        table.refuse(int(repeated.argmax()), str(key.columns[-1]), problem)


def _result(verdicts: decisions.Verdicts, measures: Columns) -> tuple[pd.DataFrame, Columns]:
    columns = {**catalogue.PARTICIPANT, **measures, **catalogue.DECISIONS}
    return verdicts.table.rename_axis("participant").reset_index().reindex(columns=list(columns)), columns
