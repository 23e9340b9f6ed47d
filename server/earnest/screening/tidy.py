"""From records to tidy tables, and to the measures that need nobody else's data."""

import io
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import pandas as pd
import pyarrow as pa
from pyarrow import json as arrow_json
from pydantic_core import from_json

from earnest.columns import Column, Columns
from earnest.participation.messages import BEHAVIOURS
from earnest.participation.record import Record, StepRun
from earnest.screening import behaviour, copies, questionnaires
from earnest.store.participants import COMPLETE
from earnest.study.model import Step
from earnest.task import Row

TRIAL_CONTEXT: Columns = {
    "load": Column("The page load in which the answer was given; above 1 after a reload", "integer"),
    "gap_ms": Column(
        "Time since the step's previous trial was answered, or since a break, by the browser's clock", unit="ms"
    ),
    "focus_lost": Column("1 if the window lost focus or was hidden during the trial", "flag"),
}


@dataclass
class Tidy:
    trials: dict[str, pd.DataFrame]
    interactions: pd.DataFrame
    responses: pd.DataFrame
    """This and `measures` are indexed by participant."""
    measures: pd.DataFrame


def tidy(records: Sequence[Record]) -> Tidy:
    people = pd.Index([record.person.pseudonym for record in records], name="participant")
    interactions = _interactions(records)
    runs: dict[Step, dict[str, StepRun]] = defaultdict(dict)
    for record in records:
        for run in record.runs:
            runs[run.step][record.person.pseudonym] = run

    trials, task_measures = defaultdict(list), defaultdict(list)
    longest_gap = pd.Series(float("nan"), people)
    for step, step_runs in runs.items():
        table = step.task.annotate(_trial_table(step, step_runs, interactions))
        trials[step.name].append(table)
        if step.task.measures():
            done = pd.Series({name: float(run.done) for name, run in step_runs.items()})
            measured = step.task.measure(table).reindex(done.index).add_prefix(f"{step.name}_")
            task_measures[step.name].append(measured.assign(**{step.finished_column: done}))
        if step.task.timed:
            gaps = table.groupby("participant")["gap_ms"].max() / 1000
            longest_gap = pd.concat([longest_gap, gaps], axis=1).max(axis=1)

    responses = pd.DataFrame([_responses(record) for record in records], people)
    given = [tuple(record.study.questionnaires(record.person.condition)) for record in records]
    finished = pd.Series([record.person.status == COMPLETE for record in records], people)
    measures = [
        questionnaires.own_measures(responses, given, finished),
        *(pd.concat(parts) for parts in task_measures.values()),
        behaviour.measures(records, interactions, chain.from_iterable(trials.values())).assign(longest_gap=longest_gap),
    ]
    tables = {name: pd.concat(parts, ignore_index=True) for name, parts in trials.items()}
    responses = responses.join(copies.fingerprints(tables))
    return Tidy(tables, interactions, responses, pd.concat(measures, axis=1).reindex(people))


def _interactions(records: Sequence[Record]) -> pd.DataFrame:
    """A row for each event, indexed by the event's id."""
    events = [event for record in records for event in record.events]
    counts = pa.schema((name, pa.int64()) for name in BEHAVIOURS)
    lines = io.BytesIO("\n".join([event.page for event in events] or ["{}"]).encode())
    pages = arrow_json.read_json(lines, parse_options=arrow_json.ParseOptions(explicit_schema=counts))
    columns: dict[str, object] = {
        "participant": [record.person.pseudonym for record in records for _ in record.events],
        "step": [event.step for event in events],
        "kind": [event.kind for event in events],
        "trial": [event.trial for event in events],
        "load": [event.load for event in events],
        "seq": [event.seq for event in events],
        "elapsed_ms": [event.at for event in events],
        "error": [_error_text(event.data) if event.kind == "error" else None for event in events],
        **{name: pages[name].fill_null(0)[: len(events)] for name in BEHAVIOURS},
    }
    table: pd.DataFrame = pa.table(columns).to_pandas().set_axis([event.id for event in events])
    table["elapsed_ms"] -= table.groupby("participant")["elapsed_ms"].transform("min")
    return table.sort_values(["participant", "load", "seq"])


def _error_text(data: str) -> str:
    """The message without its addresses, which can hold a platform ID."""
    return re.sub(r"\b\w+://\S+", "[address]", str(from_json(data).get("message")))


def _trial_table(step: Step, runs: dict[str, StepRun], interactions: pd.DataFrame) -> pd.DataFrame:
    names, rows, sources, gaps = [], [], [], []
    for name, run in runs.items():
        gap_before = run.gaps()
        for trial, row in step.task.rows(run.schedule, run.answers):
            names.append(name)
            rows.append(row)
            sources.append(run.sources[trial].id)
            gaps.append(gap_before.get(trial))
    table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=list(step.task.columns()))
    source = interactions[["load", "blurs", "unfocused_ms", "hidden_ms"]].loc[sources].to_numpy(float)
    table.insert(0, "participant", pd.Series(names, dtype="str"))
    return table.assign(
        load=source[:, 0], gap_ms=pd.Series(gaps, dtype=float), focus_lost=source[:, 1:].sum(axis=1) > 0
    )


def _responses(record: Record) -> Row:
    cells: Row = {}
    for run in record.runs:
        cells |= run.step.task.responses(run.schedule, run.answers)
    return cells
