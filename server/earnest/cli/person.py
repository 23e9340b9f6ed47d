from pathlib import Path

import click

from earnest.cli.options import PATH, database_option, say, who
from earnest.errors import UserError
from earnest.participation import support
from earnest.participation.credentials import Credentials
from earnest.participation.story import tell
from earnest.store import studies
from earnest.store.opening import open_database, signing_secret


@click.command()
@click.argument("study", type=PATH)
@click.argument("name", metavar="ID")
@click.argument("action", type=click.Choice(support.ACTIONS), required=False)
@click.option("--why", default="", help="The reason, for the record. Every action needs one.")
@click.option("--amount", default="", help="For pay: pounds or dollars, such as 0.75.")
@click.option("--yes", is_flag=True, help="Erase without asking first.")
@database_option
def person(
    study: Path, name: str, action: support.Action | None, why: str, amount: str, yes: bool, database: str
) -> None:
    """Show what happened to one person in STUDY, or act on it.

    ID is a platform ID, a submission ID, a pseudonym or a personal completion code.

    \b
    continue  Let them past a quiz limit, a full study, or a rule on devices or earlier studies.
    restart   Set their run aside and let them start again.
    pay       Owe them --amount for a run that they did not finish.
    paid      Record that you have paid them yourself, where no platform can.
    erase     Delete their data for good, and keep the record of payment.
    """
    if (why and not action) or (amount and action != "pay"):
        raise click.UsageError("--why goes with an action, and --amount with the action pay.")
    store = open_database(database)
    served, credentials = studies.served(store, study), Credentials(signing_secret(store))
    say(f"Database: {store.name}")
    with store.read() as connection:
        case = support.look_up(connection, credentials, served, name)
        story = tell(connection, credentials, case)
    absent = f"Nobody has consented to {served.name} under that ID."
    if action:
        if action == "erase" and why and case.latest and not yes:
            click.confirm(f"Erase the data of {case.latest.pseudonym}? It cannot be undone.", abort=True)
        done = support.act(store, case, action, who(), why, amount)
        say(done if case.runs else f"{absent} {done}")
        return
    if not (story.runs or story.history):
        raise UserError(f"{absent} If they were turned away, the action `continue` lets them in.")
    for pseudonym, facts in story.runs.items():
        say("\n".join([f"\n{pseudonym}", *(f"  {label + ':':<19}{value}" for label, value in facts)]))
    say("" if story.runs else absent)
    for when, by, what, reason in story.history:
        say(f"{when}  {what}, by {by}: {reason}")
