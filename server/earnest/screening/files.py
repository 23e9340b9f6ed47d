"""Screening and scoring tables from anywhere, by the same functions as a live study."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from pydantic import ValidationError

from earnest.columns import Columns
from earnest.errors import UserError, listed, suggestion
from earnest.measures.arrays import Floats, one_thread
from earnest.screening import decisions, item_patterns, unscored, with_study, without_study
from earnest.screening.key import TIMER, Key
from earnest.screening.questionnaires import follow_ups, own_measures
from earnest.screening.tools import HEADER_NAMES, read_sheet
from earnest.screening.tools.sheet import TOTAL, Sheet
from earnest.store.participants import COMPLETE
from earnest.study import catalogue
from earnest.study.model import Study, rules_in_force
from earnest.study.questionnaire import Questionnaire
from earnest.study.rules import Rule
from earnest.study.section import mistakes
from earnest.study.settings import Screening
from earnest.tables.table import Table
from earnest.task import AnyTask, task_type

_IMPOSSIBLE_MS = 20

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


def response_names(study: Study | None) -> list[str]:
    """What points out the header row."""
    questionnaires = study.questionnaires() if study else []
    return [*HEADER_NAMES, *(name for found in questionnaires for name in found.response_columns())]


@one_thread()
def screen_table(read: Reader, request: Request) -> Result:
    key, responses, given, status, notes = _read(read, request)
    measures = own_measures(responses, given, status == COMPLETE)
    if TIMER + TOTAL in responses:
        items = sum(len(found.questions) for found in key.questionnaires)
        measures["seconds_per_item"] = responses[TIMER + TOTAL] / items
    verdicts = decisions.screen(key, responses, measures, status)
    scores = {name: column for found in key.questionnaires for name, column in found.score_columns().items()}
    result = _result(verdicts, {**scores, **catalogue.QUESTIONNAIRE_INDICES}, key.rules, status)
    return replace(result, notes=notes, responses=responses)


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
    # A trial without its number would be scored as the person's last.
    played = trials.drop(columns=key).select_dtypes("number").notna().any(axis=1)
    for name in (name for name in key[1:] if trials[name].count()):
        table.refuse_empty(played & trials[name].isna(), name)
    if task.trial_key[-1] in trials and (repeated := trials.duplicated(key)).any():
        table.refuse(int(repeated.argmax()), key[-1], "this person's trial appears twice. Keep one row for each trial.")
    return trials


def score_table(read: Reader, task: AnyTask, rules: Sequence[Rule] | None = None) -> Result:
    """By the task's default rules, unless others are given. An export's table also tells who did not finish."""
    table, rules = read(["participant", *task.columns()]), task.rules() if rules is None else rules
    trials = read_trials(table, task)
    exported = all(name in table for name in catalogue.PROGRESS)
    trials = trials.join(table.typed(catalogue.PROGRESS)) if exported else trials
    measures = task.measure(trials).reindex(columns=list(task.measures()))
    status, done = pd.Series(COMPLETE, measures.index), np.ones(len(measures), bool)
    if exported:
        people = trials.drop_duplicates("participant").set_index("participant").loc[measures.index]
        status, done = people["participant_status"], (people["step_finished"] == 1).to_numpy()
    given, judged = dict.fromkeys(task.measures(), done), measures[done].reindex(measures.index)
    verdicts = decisions.decide(judged, status, rules, given, [(given, True, unscored.TOO_FEW_TRIALS)])
    verdicts.table[measures.columns] = measures
    notes = [
        f"The times in '{table.spelling(name)}' have a median of {median:g}, and are read as milliseconds. "
        "If they are seconds, multiply them by 1,000."
        for name, median in trials.filter(regex="^(rt\\d?|latency)_ms$").median().items()
        if isinstance(name, str) and 0 < median < _IMPOSSIBLE_MS
    ]
    return replace(_result(verdicts, task.measures(), rules, status), notes=notes)


def scoring(name: str, study: Study | None) -> tuple[AnyTask, list[Rule]]:
    """A task and its default rules; or a step's kind of task, and the study's rules on its measures."""
    if study is None:
        return (task := scoring_task(name)), list(task.rules())
    if (step := (steps := {step.name: step for step in study.steps()}).get(name)) is None:
        raise UserError(f"The study '{study.name}' has no step '{name}'. {suggestion(name, steps)}")
    rules = (rule for rule in rules_in_force([study]) if rule.measure in step.task_columns())
    return scoring_task(step.kind), [
        rule.model_copy(update={"measure": rule.measure[len(name) + 1 :]}) for rule in rules
    ]


def _read(
    read: Reader, request: Request
) -> tuple[Key, pd.DataFrame, list[tuple[Questionnaire, ...]], "pd.Series[str]", list[str]]:
    """The file's cells, which can be large, are let go on return."""
    study, settings = request.study, request.settings()
    expected = [*response_names(study), *item_patterns.header_names(request.items), *filter(None, [request.id])]
    sheet = read_sheet(read(expected), request.id)
    sheet.table.missing = request.missing
    if study:
        answers = with_study.read_answers(sheet, study, request.items, request.counted_from)
        key, given = replace(Key.of([study]), settings=settings), with_study.given(sheet.table, study)
    else:
        found, answers = without_study.read_items(sheet, request.items, request.options, request.reversed)
        key, given = Key(found, catalogue.DEFAULT_RULES, settings, inferred=True), [tuple(found)] * len(sheet.table)
    status = sheet.statuses(list(answers))
    people = pd.Index(sheet.people(status == COMPLETE), name="participant")
    if len(others := status[status != COMPLETE].value_counts()):
        counts = listed(
            [f"{count:,} {kind.replace('_', ' ') or 'blank'}" for kind, count in zip(others.index, others, strict=True)]
        )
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


def _result(verdicts: decisions.Verdicts, measures: Columns, rules: Sequence[Rule], status: "pd.Series[str]") -> Result:
    columns = {**catalogue.PARTICIPANT, **measures, **catalogue.DECISIONS}
    table = verdicts.table.rename_axis("participant").reset_index().reindex(columns=list(columns))
    return Result(table, columns, verdicts.flags, [rule for rule in rules if rule.measure in measures], status)
