"""Finding the study that a command names."""

from pathlib import Path

from earnest.cli.options import say
from earnest.errors import listed
from earnest.store import studies
from earnest.store.database import Database
from earnest.study.model import Study


def served_study(database: Database, folder: Path) -> Study:
    """Also names the database, and any edit that its user may take to be in force."""
    study = studies.served(database, folder)
    say(f"Database: {database.name}")
    if edited := studies.edits_since_served(database, folder):
        say(f"Your changes to {listed(edited)} are not in use yet. Start `earnest serve {folder}` again to use them.")
    return study
