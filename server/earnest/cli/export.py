from pathlib import Path
from typing import Any

import click

from earnest.cli.options import PATH, counted, database_option, progress, say
from earnest.exporting import export as exporting
from earnest.store import participants, studies
from earnest.store.opening import open_database
from earnest.store.participants import MODES


@click.command()
@click.argument("study", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="The folder to write.")
@click.option("--mode", type=click.Choice(MODES), default="live", help="Whose data: real people's, or test runs.")
@click.option("--format", type=click.Choice(["csv", "xlsx", "parquet"]), default="csv", help="The tables' file format.")
@click.option("--psych-ds", is_flag=True, help="Lay the CSV files out as a Psych-DS dataset.")
@click.option("--events", is_flag=True, help="Also write the raw events, as the browser sent them.")
@click.option("--public", is_flag=True, help="Leave out free text, exact times and device details, for sharing.")
@click.option("--payments", type=PATH, help="Also write this CSV file, which links pseudonyms to platform IDs.")
@database_option
def export(study: Path, output: Path, mode: str, payments: Path | None, database: str, **choices: Any) -> None:
    """Write the data of STUDY: all/ and clean/ tables, a codebook, the frozen study and a report.

    It is safe to run while people are taking part.
    """
    if choices.pop("format") != "csv" or any(choices.values()):
        raise click.ClickException("Only the plain CSV export is available so far.")
    store = open_database(database)
    name = studies.served(store, study).name
    say(f"Database: {store.name}")
    with progress("Exporting") as report:
        exported = exporting.export(store, name, mode, output, report)
    people = counted(len(exported.table), f"{mode} participant", f"{mode} participants")
    say(f"Wrote {people} to {output}; {exported.table['included'].sum():,} are in clean/. Start with report.html.")
    if payments:
        exporting.write_payments(payments, exported)
        say(f"Wrote {payments}. It holds platform IDs, so keep it apart from data that you share.")
    if not exported.people:
        with store.read() as connection:
            for other, count in participants.count_by_mode(connection, name).items():
                say(f"There are {count:,} {other} participants: add --mode {other} to export them.")
