"""The commands as functions that take and return DataFrames. A mistake raises `earnest.UserError`."""

import logging
from collections.abc import Callable, Iterable, Mapping
from functools import partial, wraps
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, ParamSpec, TypeVar

import pandas as pd

from earnest import fitting
from earnest.analysis.factors import fitting as factor_fitting
from earnest.analysis.factors import multiverse, pls, scoring
from earnest.analysis.factors.multiverse import Sample as Sample
from earnest.analysis.factors.multiverse_report import multiverse_report as multiverse_report
from earnest.screening import files, task_files
from earnest.study.loading import load_study
from earnest.tables.reading import Data, as_table

if TYPE_CHECKING:
    from earnest.analysis.audit.whole import Audit

Location = str | PathLike[str]
Patterns = str | Iterable[str]

Options = ParamSpec("Options")
Noted = TypeVar("Noted", factor_fitting.Factors, scoring.Scored, multiverse.Multiverse, pls.Pls)

log = logging.getLogger("earnest")


def _logging_notes(analysis: Callable[Options, Noted]) -> Callable[Options, Noted]:
    @wraps(analysis)
    def run(*arguments: Options.args, **options: Options.kwargs) -> Noted:
        result = analysis(*arguments, **options)
        for note in result.notes:
            log.warning(note)
        return result

    return run


fit_factors = _logging_notes(factor_fitting.fit_factors)
score_factors = _logging_notes(scoring.score_factors)
factor_multiverse = _logging_notes(multiverse.factor_multiverse)
factor_pls = _logging_notes(pls.factor_pls)


def screen(
    responses: Data,
    study: Location | None = None,
    *,
    items: Patterns | Mapping[str, Patterns] = (),
    id: str | None = None,
    options: Iterable[str | float] | Mapping[str, Iterable[str | float]] = (),
    reversed: Patterns = (),
    missing: str | float | Iterable[str | float] = (),
    counted_from: int | None = None,
    synonyms_above: float | None = None,
    antonyms_below: float | None = None,
) -> pd.DataFrame:
    """A row for each person, with their scale scores, indices of carelessness and verdict, as from `earnest screen`.

    Give `study`, a folder with the scoring keys, or `items`: a pattern, a list of patterns or columns, or a dict of
    either by scale. `options` lists the answers in order, for all scales or in a dict by scale. The rest are the
    command's options. What was assumed or left out is logged, and kept in the result's `attrs["notes"]`.
    """
    if isinstance(items, Mapping):
        patterns = [f"{name}={','.join(_texts(own))}" for name, own in items.items()]
    else:
        patterns = _texts(items)
        if isinstance(responses, pd.DataFrame) and patterns and set(patterns) <= set(map(str, responses.columns)):
            patterns = [",".join(patterns)]  # Plain columns are not a scale each.
    if isinstance(options, Mapping):
        lists = [f"{name}={'|'.join(_texts(own))}" for name, own in options.items()]
    else:
        lists = list(filter(None, ["|".join(_texts(options))]))
    request = files.Request(
        None if study is None else load_study(Path(study), keys_only=True),
        patterns,
        id,
        lists,
        _texts(reversed),
        _texts(missing),
        counted_from,
        synonyms_above,
        antonyms_below,
    )
    return _frame(files.screen_table(_reader(responses), request), responses, id)


def score(task: str, trials: Data, study: Location | None = None) -> pd.DataFrame:
    """A row for each person in a table of trials, with the task's measures and a verdict, as from `earnest score`.

    With `study`, a study's folder, `task` names a step, and the study's rules judge it.
    """
    keys = None if study is None else load_study(Path(study), keys_only=True)
    return _frame(task_files.score_table(_reader(trials), task, keys), trials)


def fit(
    task: str,
    trials: Data,
    model: str | None = None,
    *,
    covariates: Data | None = None,
    columns: Patterns = (),
    missing: str | float | Iterable[str | float] = (),
    settings: Mapping[str, float] | None = None,
    seed: int = 0,
    cluster: str | None = None,
) -> dict[str, pd.DataFrame]:
    """The tables of `earnest fit`: `people`, with each person's parameters, and the model's others by their names.

    `covariates` has a row for each participant, and `columns` names those of its columns to use.
    """
    (kind, chosen), names = fitting.find_model(task, model), _texts(columns)
    table = _reader(trials)(["participant", *kind.columns()])
    traits = None if covariates is None else _reader(covariates)(["participant", *names])
    result = fitting.fit_table(
        table,
        kind,
        chosen,
        covariates=traits,
        names=names,
        missing=_texts(missing),
        settings=settings,
        seed=seed,
        cluster=cluster,
    )
    sheets = {"people": result.people, **result.tables}
    tables = {name: found.reindex(columns=list(kept)) for name, (found, kept) in sheets.items()}
    return tables | {"people": returned(tables["people"], result.notes, trials)}


def audit(
    study: Location,
    responses: Data,
    trials: Mapping[str, Data] | None = None,
    *,
    missing: str | float | Iterable[str | float] = (),
    seed: int = 0,
    cluster: str | None = None,
) -> "Audit":
    """What `earnest audit` finds: `.answer` in words, `.tables` by name, and `.write(folder)` for the report.

    `trials` has a table for each task, by the name of its step.
    """
    from earnest import auditing
    from earnest.analysis.audit import whole

    readers = {name: _reader(table) for name, table in (trials or {}).items()}
    data = auditing.from_tables(
        load_study(Path(study), keys_only=True), _reader(responses), readers, seed, _texts(missing)
    )
    for note in data.notes:
        log.warning(note)
    return whole.audit(data, seed=seed, cluster=cluster)


def _texts(given: object) -> list[str]:
    return list(map(str, given)) if isinstance(given, Iterable) and not isinstance(given, str) else [str(given)]


def _reader(data: Data) -> files.Reader:
    return partial(as_table, data, "the table")


def _frame(result: files.Result, data: Data, id_column: str | None = None) -> pd.DataFrame:
    return returned(result.table, result.notes, data, id_column)


def returned(table: pd.DataFrame, notes: Iterable[str], data: Data, id_column: str | None = None) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        name = id_column or "participant"
        ids = data.get(name, data.index if data.index.name == name else None)
        # IDs that came as whole numbers go back as such, so that the tables can be merged.
        if ids is not None and pd.api.types.is_integer_dtype(ids) and table["participant"].str.isdigit().all():
            table["participant"] = table["participant"].astype("int64")
    for note in notes:
        log.warning(note)
    table.attrs["notes"] = list(notes)
    return table
