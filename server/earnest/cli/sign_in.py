import click

from earnest.cli.options import database_option, say
from earnest.errors import UserError
from earnest.participation.credentials import Credentials
from earnest.store.opening import open_database, signing_secret
from earnest.web.accounts import sign_in_link


@click.command("sign-in")
@click.option("--url", default="http://127.0.0.1:8000", help="Where your browser finds the server.")
@database_option
def sign_in(url: str, database: str) -> None:
    """Print a link that signs a browser in to the dashboard. Anyone who has it can use it, for one hour."""
    if not url.startswith(("http://", "https://")):
        raise UserError(f"--url must start with http:// or https://, which '{url}' does not.")
    say(f"Dashboard sign-in: {sign_in_link(url.rstrip('/'), Credentials(signing_secret(open_database(database))))}")
