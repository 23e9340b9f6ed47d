from pathlib import Path

import click

from earnest.cli.options import TABLE_FILE, table_output_option
from earnest.cli.results import write_result
from earnest.screening.files import score_table, scoring_task
from earnest.tables.reading import read_table


@click.command()
@click.argument("task")
@click.argument("trials", type=TABLE_FILE)
@table_output_option
def score(task: str, trials: Path, output: Path) -> None:
    """Give each person in TRIALS the measures of TASK, and a verdict. TRIALS has a row for each trial."""
    scorer = scoring_task(task)
    write_result(*score_table(read_table(trials, ["participant", *scorer.columns()]), scorer), trials, output)
