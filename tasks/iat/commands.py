"""Train a model of faking on the IAT, and apply it."""

from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

import click
import numpy as np
import pandas as pd

from earnest.cli.options import PATH, TABLE_FILE, counted, progress, say, table_output_option
from earnest.cli.results import refuse_overwriting, write_beside
from earnest.columns import Column
from earnest.errors import UserError
from earnest.screening.files import read_trials
from earnest.study.catalogue import PARTICIPANT
from earnest.tables.header import normalise
from earnest.tables.reading import read_table
from earnest.tables.table import Table
from earnest.tables.writing import write_table

from . import Iat
from .faking import FakingModel, is_complete
from .features import FEATURES, features
from .review import VERDICT


@click.group("iat-faking", help=__doc__)
def iat_faking() -> None: ...


@iat_faking.command("features")
@click.argument("trials", type=TABLE_FILE)
@table_output_option
@click.option("--label", metavar="COLUMN", help="A column to carry over, with one value for each person.")
def write_features(trials: Path, output: Path, label: str | None) -> None:
    """Write each person's features, as Boldt, While & Breimer (2018) define them. TRIALS is as for `score iat`."""
    refuse_overwriting(output, trials)
    task = Iat.model_construct()
    table = read_table(trials, ["participant", *task.columns()])
    rows = read_trials(table, task)
    result, columns = features(rows), {**PARTICIPANT, **FEATURES}
    if label:
        values = table.text(label)
        by_person = values.groupby(rows["participant"])
        if (differs := values != by_person.transform("first")).any():
            table.refuse(int(differs.argmax()), label, "this person has two labels. Give each attempt its own ID.")
        result[label], columns[label] = by_person.first(), Column("The label", "text")
    write_table(output, result.reset_index(), columns)
    say(f"Wrote {output}: {counted(len(result), 'person', 'people')}.")


@iat_faking.command()
@click.argument("path", metavar="FEATURES", type=TABLE_FILE)
@click.option("--label", metavar="COLUMN", required=True, help="1 for faked, 0 for honest, empty if not known.")
@click.option("-o", "--output", type=PATH, required=True, help="The model file to write.")
@click.option("--also", metavar="GLOB", multiple=True, help="Columns of your own to learn from, as in 'mean_*'.")
def train(path: Path, label: str, output: Path, also: tuple[str, ...]) -> None:
    """Learn from FEATURES, which has a row for each attempt, and print how well the model does on unseen ones.

    Attempts that share a `participant` are left out together.
    """
    from earnest.learning import validation

    from .training import Training, leave_out

    refuse_overwriting(output, path)
    table = read_table(path, [*FEATURES, label])
    marks = validation.read_labels(table, label, "faked", "honest")
    values = _read_features(table, _feature_names(table, label, also))
    labelled = ~np.isnan(marks)
    used = labelled & is_complete(values)
    labels = marks[used] == 1
    validation.check_size(labels, table.name)
    say(f"Learning from {len(labels):,} attempts, {labels.sum():,} of them faked, and {values.shape[1]} features.")
    if not used.all():
        say(f"Left out: {(~labelled).sum():,} without a label, and {(labelled & ~used).sum():,} that lack features.")
    if unused := [name for name in table.names if name not in map(normalise, [*values.columns, label, "participant"])]:
        say(f"Columns not used: {', '.join(unused)}.")

    people = table.text("participant", required=True) if "participant" in table else pd.Series(range(len(table)))
    training, folds = Training(values[used], labels), leave_out(people[used].tolist())
    if any(len(set(labels[rest])) < 2 for rest, _ in folds):
        raise UserError(f"In {table.name}, one participant has all the attempts of a kind. Give each their own ID.")
    training.fit().write(output)
    say(f"Wrote {output}.")
    with progress("Cross-validating") as report:
        scores = validation.cross_validate(training.train_and_test, labels, [folds], report)
    method = {people[used].nunique(): "Leave-one-person-out", len(labels): "Leave-one-out"}.get(len(folds), "10-fold")
    say(f"\n{method} cross-validation:")
    say(f"  Weighted F1 {scores.weighted_f1:.3f}\n  MCC {scores.mcc:.3f}\n  AUC {scores.auc:.3f}")
    say(f"  It marks {scores.recall:.0%} of faked attempts and {scores.false_alarms:.0%} of honest ones.")


@iat_faking.command()
@click.argument("model", type=TABLE_FILE)
@click.argument("path", metavar="FEATURES", type=TABLE_FILE)
@table_output_option
def predict(model: Path, path: Path, output: Path) -> None:
    """Copy FEATURES, and add `p_faking` and `faking`."""
    refuse_overwriting(output, model, path)
    trained = FakingModel.read(model)
    table = read_table(path, trained.features)
    verdicts = trained.judge(_read_features(table, trained.features))
    write_beside(table, verdicts, VERDICT, output)
    marked, unjudged = verdicts["faking"].sum(), verdicts["faking"].isna().sum()
    say(f"Wrote {output}: {counted(len(table), 'attempt', 'attempts')}, {marked:,.0f} to review.")
    if unjudged:
        say(f"Not judged, for lack of features: {unjudged:,}.")


def _feature_names(table: Table, label: str, also: Iterable[str]) -> list[str]:
    """Only by name, since a row number or a strategy's code would give the label away."""
    names = {normalise(name): name for name in FEATURES if name in table}
    for pattern in also:
        if not (matches := [name for name in table.names if fnmatch(name, pattern.lower())]):
            raise UserError(f"No column of {table.name} matches '{pattern}'. Correct --also.")
        names = {name: name for name in matches} | names
    if not (chosen := [name for key, name in names.items() if key not in (normalise(label), "participant")]):
        raise UserError(
            f"{table.name} has none of the features, such as E3 or 4_MIN. Make them from trials with "
            "`earnest iat-faking features`, or name columns of your own with --also."
        )
    return chosen


def _read_features(table: Table, names: list[str]) -> pd.DataFrame:
    return table.typed({name: replace(FEATURES.get(name, Column(name)), scoring="required") for name in names})
