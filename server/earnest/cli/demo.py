import click

from earnest.background.companion import Companion
from earnest.cli import demo_prolific, serving
from earnest.cli.options import database_option, port_option
from earnest.study.files import LIBRARY
from earnest.study.loading import load_study

NAME = "earnest-demo"


@click.command()
@click.option("--prolific", is_flag=True, help="Recruit and pay on a pretend Prolific, in a throwaway database.")
@click.option("--go-wrong", is_flag=True, help="After a good start, most people are careless, which raises an alert.")
@port_option
@database_option
def demo(prolific: bool, go_wrong: bool, port: int, database: str) -> None:
    """Serve the starter study with simulated people arriving, a fifth of them careless."""
    if prolific:
        demo_prolific.run(NAME, port)
        return
    study = load_study(LIBRARY / "templates" / "starter", name=NAME)
    site = serving.open_site([study], database, "127.0.0.1", port)
    arguments = site.url, NAME, *["--go-wrong"] * go_wrong
    site.companions.append(Companion("earnest.background.demo_crowd", site.database.location, *arguments))
    serving.run(site, workers=1)
