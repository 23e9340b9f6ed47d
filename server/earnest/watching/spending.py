"""What a study has cost so far."""

from decimal import Decimal

from earnest.money import minor_units, money_text
from earnest.recruiting import fair_pay, statement
from earnest.recruiting.payment import GONE_OUT
from earnest.store import watching
from earnest.store.database import Database
from earnest.store.overview import Cohort
from earnest.study.model import Study
from earnest.watching.digest import Money

LINES = {"Spent": GONE_OUT, "Due": ("due", "waiting", "unscored"), "Held": ("held",)}


def money(database: Database, read: statement.Statement) -> Money:
    """Each line holds its own fees, as the Payments page's total does. An amount that is not stated is left out."""
    study, listing = read.study, read.listing
    groups = {label: read.having(*statuses) for label, statuses in LINES.items()}
    fees = []
    for found in groups.values():
        fees += (fee := read.fees(found))
        found += fee
    lines = [(label, statement.total_text(found) if found else study.money(0)) for label, found in groups.items()]
    owed = [each for found in groups.values() for each in found]
    if fees:
        lines.append(("Prolific's fees, included above", statement.total_text(fees)))
    if listing and listing.budget is not None:
        lines.append(("Budget", money_text(listing.budget, listing.currency)))
    with database.read() as connection:
        underpayment = fair_pay.underpayment(connection, study)
    return Money(statement.total_text(owed) if owed else study.money(0), lines, underpayment)


def if_real(database: Database, cohort: Cohort, study: Study) -> Money:
    with database.read() as connection:
        finishers, bonuses = watching.earned(connection, cohort)
    base = finishers * minor_units(study.settings.pay.base or Decimal())
    lines = [
        ("Base pay", "" if study.settings.pay.base is None else study.money(base)),
        ("Bonuses", study.money(bonuses)),
    ]
    return Money(study.money(base + bonuses), lines)
