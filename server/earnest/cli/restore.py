from contextlib import closing
from pathlib import Path

import click

from earnest.cli.backup import described
from earnest.cli.options import database_option, progress, say, who
from earnest.recruiting import after_restore
from earnest.store import backup
from earnest.store.database import Database
from earnest.store.schema import moment


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@database_option
def restore(file: Path, database: str) -> None:
    """Fill a new, empty database from the backup FILE. It never overwrites data.

    A backup of either kind of database fits the other, so this is also the move from SQLite to PostgreSQL.
    """
    with closing(Database(database)) as store, progress("Restoring") as report:
        contents = backup.restore(file, store, who(), report)
    say(f"Database: {store.name}\nRestored {described(contents)}, as of {moment(contents.made_at)}.")
    say("Withdrawals, erasures and changes to accounts made after that are undone: repeat any that you know of.")
    say("Everyone is signed out, and invitations and scripts' tokens must be made again.\n")
    say(after_restore.advice("STUDY"))
