"""Keeps the served studies in step with Prolific, and adds places within their budgets. It never pays anyone."""

import logging
import sys
import time

from earnest.background.companion import accompany
from earnest.errors import UserError
from earnest.recruiting import payment_summary, prolific_budget, prolific_sync
from earnest.recruiting.prolific_api import ProlificApi
from earnest.store import studies
from earnest.store.database import Database
from earnest.store.opening import open_database

REST_SECONDS = 30

log = logging.getLogger("earnest.recruiter")


def attend(database: Database, name: str) -> None:
    with database.read() as connection:
        study = studies.current(connection, name)
        is_open = study and studies.state(connection, name) == "open"
    with ProlificApi() as api:
        if listing := study and prolific_sync.listing_for(database, api, study):
            read = prolific_sync.sync(database, api, listing)
            if is_open:
                prolific_budget.top_up(database, api, read)
            payment_summary.keep(database, read)


def keep_attending(database: Database, names: list[str], rest: float = REST_SECONDS) -> None:
    while True:
        with database.read() as connection:
            uploaded = studies.set_up_in_dashboard(connection)
        for name in dict.fromkeys([*names, *uploaded]):
            try:
                attend(database, name)
            except Exception as error:
                unforeseen = not isinstance(error, UserError)
                log.error(
                    "%s is out of step with Prolific; people can still take part. %s", name, error, exc_info=unforeseen
                )
        time.sleep(rest)


if __name__ == "__main__":
    keep_attending(open_database(accompany()), sys.argv[1:])
