from functools import partial
from pathlib import Path
from typing import Any

import click

from earnest.cli.options import PATH, TABLE_FILE, say, table_output_option
from earnest.cli.results import refuse_overwriting, write_result
from earnest.errors import UserError
from earnest.screening.files import Request, screen_table
from earnest.study.loading import load_study
from earnest.tables.reading import read_table
from earnest.tables.writing import check_output_name

repeatable = partial(click.option, multiple=True)


@click.command()
@click.argument("responses", type=TABLE_FILE)
@click.option("--study", "folder", type=PATH, help="The study folder that holds the scoring keys.")
@repeatable(
    "--items",
    metavar="[NAME=]PATTERN",
    help="A scale's columns, such as 'gad7_*' or Q1:Q9. Repeatable. With --study, NAME is the step that they answer.",
)
@click.option("--id", metavar="COLUMN", help="The column that identifies people. Otherwise it is looked for.")
@repeatable("--options", metavar="[NAME=]LIST", help="With --items: the options in order, as 'No|Maybe|Yes' or 1:5.")
@repeatable("--reversed", metavar="PATTERN", help="With --items: the reversed items.")
@repeatable("--missing", metavar="CODE", help="A code or label that means no answer, such as -99. Repeatable.")
@click.option(
    "--counted-from", type=click.IntRange(0, 1), help="With --study: the file holds options' positions, from 0 or 1."
)
@click.option(
    "--synonyms-above", type=float, help="The correlation of psychsyn's pairs. Otherwise the study's, or 0.6."
)
@click.option("--antonyms-below", type=float, help="The same for psychant. Otherwise the study's, or -0.6.")
@click.option("--report", type=PATH, help="Also write a one-page report to this .html file.")
@table_output_option
def screen(responses: Path, folder: Path | None, report: Path | None, output: Path, **options: Any) -> None:
    """Give each person in RESPONSES their scale scores, indices of carelessness, and a verdict.

    RESPONSES has a row for each person, or is an export of Qualtrics, REDCap, Gorilla or jsPsych. With --study, its
    columns are <step>_<item number> and <step>_check<number>.
    """
    check_output_name(output)
    refuse_overwriting(output, responses)
    if report and (report.suffix.lower() not in (".html", ".htm") or report.resolve() == responses.resolve()):
        raise UserError(f"The report is a web page. Give --report a new file that ends in .html, not {report}.")
    request = Request(load_study(folder, keys_only=True) if folder else None, **options)
    result = screen_table(partial(read_table, responses), request)
    write_result(result, output)
    if report:
        from earnest.exporting.screen_report import screen_report

        report.parent.mkdir(parents=True, exist_ok=True)
        report.write_text(screen_report(responses.name, result), "utf-8")
        say(f"Wrote {report}.")
