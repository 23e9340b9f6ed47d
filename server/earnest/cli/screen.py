from pathlib import Path

import click

from earnest.cli.options import PATH, TABLE_FILE, table_output_option
from earnest.cli.results import write_result
from earnest.screening.files import response_names, screen_table
from earnest.study.loading import load_study
from earnest.tables.reading import read_table


@click.command()
@click.argument("responses", type=TABLE_FILE)
@click.option("--study", "folder", type=PATH, required=True, help="The study folder that holds the scoring keys.")
@table_output_option
def screen(responses: Path, folder: Path, output: Path) -> None:
    """Give each person in RESPONSES their scale scores, indices of carelessness, and a verdict.

    RESPONSES has a row for each person, with the columns participant, <step>_<item number> and <step>_check<number>.
    """
    study = load_study(folder, keys_only=True)
    write_result(*screen_table(read_table(responses, response_names(study)), study), responses, output)
