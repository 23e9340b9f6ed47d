from functools import partial
from pathlib import Path

import click

from earnest.cli.options import PATH, TABLE_FILE, table_output_option
from earnest.cli.results import refuse_overwriting, write_result
from earnest.screening.task_files import score_table
from earnest.study.loading import load_study
from earnest.tables.reading import read_table


@click.command()
@click.argument("task")
@click.argument("trials", type=TABLE_FILE)
@click.option("--study", type=PATH, help="Judge by this study's rules, in which TASK names a step.")
@table_output_option
def score(task: str, trials: Path, study: Path | None, output: Path) -> None:
    """Give each person in TRIALS the measures of TASK, and a verdict. TRIALS has a row for each trial."""
    refuse_overwriting(output, trials)
    keys = load_study(study, keys_only=True) if study else None
    write_result(score_table(partial(read_table, trials), task, keys), output)
