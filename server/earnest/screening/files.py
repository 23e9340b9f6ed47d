"""Screening a table of responses from anywhere, by the same functions as a live study."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from pydantic import ValidationError

from earnest.columns import Columns
from earnest.errors import UserError, listed
from earnest.measures.arrays import Floats, one_thread
from earnest.screening import decisions, item_patterns, with_study, without_study
from earnest.screening.key import TIMER, Key
from earnest.screening.questionnaires import follow_ups, own_measures
from earnest.screening.tools import HEADER_NAMES, read_sheet
from earnest.screening.tools.sheet import TOTAL, Sheet
from earnest.store.participants import COMPLETE
from earnest.study import catalogue
from earnest.study.model import Study
from earnest.study.questionnaire import Questionnaire
from earnest.study.rules import Rule
from earnest.study.section import mistakes
from earnest.study.settings import Screening
from earnest.tables.table import Table

Reader = Callable[[Collection[str]], Table]
"""Reads the table, given names that point out its header row."""


@dataclass(frozen=True)
class Request:
    """The options of `earnest screen`."""

    study: Study | None = None
    items: Sequence[str] = ()
    id: str | None = None
    options: Sequence[str] = ()
    reversed: Sequence[str] = ()
    missing: Sequence[str] = ()
    counted_from: int | None = None
    synonyms_above: float | None = None
    antonyms_below: float | None = None

    def __post_init__(self) -> None:
        if not self.study and not self.items:
            raise UserError("Give --study, a folder with the scoring keys, or --items, a pattern such as 'gad7_*'.")
        if self.study and (self.options or self.reversed):
            raise UserError(
                "The study's keys give the options and the reversed items. Leave out --options and --reversed."
            )
        if not self.study and self.counted_from is not None:
            raise UserError("--counted-from turns positions into a study's values, so it needs --study.")

    def settings(self) -> Screening:
        cutoffs = {"synonyms_above": self.synonyms_above, "antonyms_below": self.antonyms_below}
        own = {name: value for name, value in cutoffs.items() if value is not None}
        try:
            return Screening(**(dict(self.study.settings.screening) if self.study else {}) | own)
        except ValidationError as error:
            (name, *_), problem = next(mistakes(Screening, error))
            raise UserError(f"--{str(name).replace('_', '-')}: {problem}") from None


@dataclass
class Result:
    table: pd.DataFrame
    columns: Columns
    flags: list[decisions.Flag]
    rules: Sequence[Rule]
    status: "pd.Series[str]"
    notes: list[str] = field(default_factory=list)
    responses: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The answers as they were read, shaped like responses.csv."""

    @classmethod
    def of(
        cls, verdicts: decisions.Verdicts, measures: Columns, rules: Sequence[Rule], status: "pd.Series[str]"
    ) -> Self:
        columns = {**catalogue.PARTICIPANT, **measures, **catalogue.DECISIONS}
        table = verdicts.table.rename_axis("participant").reset_index().reindex(columns=list(columns))
        return cls(table, columns, verdicts.flags, [rule for rule in rules if rule.measure in measures], status)


@one_thread()
def screen_table(read: Reader, request: Request) -> Result:
    key, responses, given, status, notes = _read(read, request)
    measures = own_measures(responses, given, status == COMPLETE)
    if TIMER + TOTAL in responses:
        items = sum(len(found.questions) for found in key.questionnaires)
        measures["seconds_per_item"] = responses[TIMER + TOTAL] / items
    verdicts = decisions.screen(key, responses, measures, status)
    scores = {name: column for found in key.questionnaires for name, column in found.score_columns().items()}
    result = Result.of(verdicts, {**scores, **catalogue.QUESTIONNAIRE_INDICES}, key.rules, status)
    return replace(result, notes=notes, responses=responses)


def _read(
    read: Reader, request: Request
) -> tuple[Key, pd.DataFrame, list[tuple[Questionnaire, ...]], "pd.Series[str]", list[str]]:
    """The file's cells, which can be large, are let go on return."""
    study, settings = request.study, request.settings()
    columns = (name for found in (study.questionnaires() if study else []) for name in found.response_columns())
    expected = [*HEADER_NAMES, *columns, *item_patterns.header_names(request.items), *filter(None, [request.id])]
    sheet = read_sheet(read(expected), request.id)
    sheet.table.missing = request.missing
    if study:
        answers = with_study.read_answers(sheet, study, request.items, request.counted_from)
        key, given = replace(Key.of([study]), settings=settings), with_study.given(sheet.table, study)
    else:
        found, answers = without_study.read_items(sheet, request.items, request.options, request.reversed)
        key, given = Key(found, catalogue.DEFAULT_RULES, settings, inferred=True), [tuple(found)] * len(sheet.table)
    status = sheet.statuses(list(answers))
    people = sheet.people(status == COMPLETE)
    if len(others := status[status != COMPLETE].value_counts()):
        counts = listed(f"{count:,} {str(kind).replace('_', ' ') or 'blank'}" for kind, count in others.items())
        sheet.notes.append(f"Not included, and no part of the sample that people are compared with: {counts}.")
    return key, _responses(sheet, key, answers, people), given, status.set_axis(people), sheet.notes


def _responses(sheet: Sheet, key: Key, columns: dict[str, Floats], people: pd.Index) -> pd.DataFrame:
    table = sheet.table
    for found in key.questionnaires:
        others = (
            [f"{found.name}_seconds", *(f"{name}_ms" for name in found.questions)]
            if key.inferred
            else found.response_columns()
        )
        columns |= {name: table.numbers(name) for name in others if name not in columns and name in table}
    if not any(name.endswith(("_ms", "_seconds")) for name in columns) and (timers := sheet.timers()):
        sheet.notes.append("No time is named after a questionnaire or an item, so speed is judged on the whole survey.")
        timers.setdefault(TOTAL, np.sum(list(timers.values()), axis=0))
        columns |= {TIMER + name: seconds for name, seconds in timers.items()}
    responses = pd.DataFrame(columns, people)
    for found in key.questionnaires:
        for item, (_, ruled_out) in follow_ups(responses, found).items():
            if item.otherwise is not None and item.column in responses:
                responses[item.column] = responses[item.column].mask(ruled_out, item.otherwise)
    return responses
