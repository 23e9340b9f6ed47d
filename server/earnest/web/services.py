"""What the views share."""

from dataclasses import dataclass, field

from flask import current_app

from earnest.participation.credentials import Credentials
from earnest.store.database import Database
from earnest.store.events import EventLog
from earnest.web.limits import Rates


@dataclass(frozen=True)
class Services:
    database: Database
    credentials: Credentials
    log: EventLog
    rates: Rates = field(default_factory=Rates)


def services() -> Services:
    found: Services = current_app.extensions["earnest"]
    return found
