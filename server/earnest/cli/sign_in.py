import click

from earnest.cli.links import server_url, url_option
from earnest.cli.options import database_option, say
from earnest.store.opening import open_database
from earnest.web.dashboard.signing_in import sign_in_link


@click.command("sign-in")
@url_option
@database_option
def sign_in(url: str | None, database: str) -> None:
    """Print a link that signs a browser in to the dashboard as the owner. It works once, within ten minutes."""
    store = open_database(database)
    say(f"Dashboard sign-in: {sign_in_link(server_url(store, url), store)}")
