"""A table of responses from a file and a study's keys."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from earnest.errors import UserError, listed, suggestion
from earnest.measures.arrays import Floats
from earnest.measures.speed import FEWEST_FOR_MEDIAN
from earnest.screening import item_patterns
from earnest.screening.tools.sheet import Sheet
from earnest.study.model import Study
from earnest.study.questionnaire import Item, Questionnaire
from earnest.tables.header import normalise
from earnest.tables.table import Table


def read_answers(sheet: Sheet, study: Study, patterns: Sequence[str], counted_from: int | None) -> dict[str, Floats]:
    if not (questionnaires := study.questionnaires()):
        raise UserError(f"The study '{study.name}' has no questionnaire, so there is nothing to screen.")
    items = [item for found in questionnaires for item in (*found.items, *found.checks)]
    names = _by_wording(sheet.table, items) | _by_pattern(sheet, questionnaires, patterns)
    times = {f"{old}_ms": f"{new}_ms" for old, new in names.items()}
    from_zero = {names.get(name, name) for name in sheet.from_zero}
    table = sheet.table = sheet.table.renamed(names | times)
    try:
        table.require(name for item in items for name in item.answer_columns)
    except UserError as error:
        if "included" in table and "checks_failed" in table and not any(item.column in table for item in items):
            raise UserError(
                f"{table.name} holds scores and verdicts, not the answers to each item. "
                "Of an export, give all/responses.csv."
            ) from None
        example = f"--items '{questionnaires[0].name}=Q3_*'"
        raise UserError(f"{error}\nOr say which columns hold a step's items, as in {example}.") from None
    answers = {
        name: _answers(table, name, item, 0 if name in from_zero else counted_from)
        for item in items
        for name in item.answer_columns
    }
    scored = dict.fromkeys(item.column for found in questionnaires for scale in found.scales for item in scale.items)
    blank = [table.spelling(name) for name in scored if name in answers and np.isnan(answers[name]).all()]
    if blank and len(table) >= FEWEST_FOR_MEDIAN:
        sheet.notes.append(f"Nobody answered {listed(blank)}.")
    for found in questionnaires if counted_from is None and len(table) >= FEWEST_FOR_MEDIAN else ():
        zeros = [item for item in found.ordered_items if item.values[0] == 0 and item.column not in from_zero]
        if zeros and not any((answers[item.column] == 0).any() or table.words(item.column) for item in zeros):
            sheet.notes.append(
                f"No answer to {found.name} is 0. If the file counts options from 1, give --counted-from 1."
            )
    return answers


def given(table: Table, study: Study) -> list[tuple[Questionnaire, ...]]:
    """Each row's questionnaires."""
    by_condition = {name: tuple(study.questionnaires(name)) for name in study.steps_by_condition}
    if len(set(by_condition.values())) == 1:
        return [tuple(study.questionnaires())] * len(table)
    conditions = table.text("condition", required=True)
    problem = f"the study's conditions are {', '.join(by_condition)}."
    table.refuse_where(~conditions.isin(list(by_condition)), "condition", problem)
    return [by_condition[condition] for condition in conditions]


def _by_wording(table: Table, items: Sequence[Item]) -> dict[str, str]:
    """An export with labels names each column by its question."""
    uses = Counter(normalise(item.text) for item in items)
    unnamed = (item for item in items if item.column not in table and item.kind != "multiple")
    return {text: item.column for item in unnamed if (text := normalise(item.text)) in table and uses[text] == 1}


def _by_pattern(sheet: Sheet, questionnaires: Sequence[Questionnaire], patterns: Sequence[str]) -> dict[str, str]:
    targets = {name: [name] for found in questionnaires for name in found.questions}
    targets |= {found.name: [name for item in found.items for name in item.answer_columns] for found in questionnaires}
    chosen = []
    for name, pattern in map(item_patterns.named, patterns):
        if name is None or name not in targets:
            hint = suggestion(name or "", [found.name for found in questionnaires])
            raise UserError(f"With --study, --items starts with a step or an item, as in 'STEP={pattern}'. {hint}")
        chosen.append((name, pattern))
    names: dict[str, str] = {}
    # Single items first, so that a check can be picked out from among its neighbours.
    for name, pattern in sorted(chosen, key=lambda pair: len(targets[pair[0]])):
        find = (
            item_patterns.select(sheet, pattern)
            if len(targets[name]) > 1
            else item_patterns.columns(sheet.table, pattern)
        )
        if len(columns := [column for column in find if column not in names]) != len(targets[name]):
            raise UserError(
                f"{sheet.table.name}: {name} needs {len(targets[name])} of the columns, but '{pattern}' matches "
                f"{len(columns)}: {listed(map(sheet.table.spelling, columns))}. "
                f"Name any check apart, as in {name}_check1=COLUMN."
            )
        names |= zip(columns, targets[name], strict=True)
    return names


def _answers(table: Table, name: str, item: Item, counted_from: int | None) -> Floats:
    if item.kind == "multiple":
        return table.numbers(name, codes=(0, 1), labels={"true": 1, "false": 0, "checked": 1, "unchecked": 0})
    unasked = [] if item.otherwise is None else [item.otherwise]
    declined = {"Prefer not to say": np.nan} if item.prefer_not else {}
    if not item.numeric:
        codes = item.values if counted_from is None else range(counted_from, counted_from + len(item.values))
        labels = declined | {label: codes[at] for label, at in item.positions.items()}
        if counted_from is None:
            return table.numbers(name, codes=dict.fromkeys([*codes, *unasked]), labels=labels)
        return np.interp(table.numbers(name, codes=codes, labels=labels), codes, item.values)
    numbers, (lowest, highest) = table.numbers(name, labels=declined), item.values
    if (outside := ((numbers < lowest) | (numbers > highest)) & ~np.isin(numbers, unasked)).any():
        problem = f"{numbers[outside][0]:g} is not from {lowest:g} to {highest:g}. Correct it or empty the cell."
        table.refuse(int(outside.argmax()), name, problem)
    return numbers
