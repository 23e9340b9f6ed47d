from collections import Counter
from pathlib import Path

import click

from earnest.background.companion import Companion
from earnest.cli import serving
from earnest.cli.options import PATH, database_option, port_option
from earnest.errors import UserError
from earnest.recruiting.prolific_api import has_token
from earnest.study.loading import load_study


@click.command()
@click.argument("folders", metavar="STUDY...", nargs=-1, required=True, type=PATH)
@click.option("--host", default="127.0.0.1", help="The address to listen on; 0.0.0.0 opens it to other machines.")
@port_option
@click.option("--workers", type=click.IntRange(1, 64), default=1, help="Server processes.")
@database_option
def serve(folders: tuple[Path, ...], host: str, port: int, workers: int, database: str) -> None:
    """Freeze each STUDY as it is now and serve it, with live screening and the dashboard."""
    loaded = [load_study(folder) for folder in folders]
    name, count = Counter(study.name for study in loaded).most_common(1)[0]
    if count > 1:
        raise UserError(f"Two of these folders are named '{name}', and a study's name is its folder's. Rename one.")
    site = serving.open_site(loaded, database, host, port)
    if has_token() and (on_prolific := [study.name for study in loaded if study.settings.recruiting.prolific]):
        site.companions.append(Companion("earnest.background.recruiter", site.database.location, *on_prolific))
    serving.run(site, workers)
