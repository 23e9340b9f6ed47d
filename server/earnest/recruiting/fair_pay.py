"""Prolific judges the hourly rate on the real median time, and a shortfall must be made up."""

import math
from decimal import Decimal

from earnest.money import minor_units, money_text
from earnest.store import prolific
from earnest.store.database import Connection
from earnest.study.advice import HOURLY_PAY
from earnest.study.model import Study

FEWEST_FINISHERS = 5


def underpayment(connection: Connection, study: Study) -> str | None:
    pay, listing = study.settings.pay, prolific.listing(connection, study.name)
    base, currency = (
        (listing.reward, listing.currency) if listing else (minor_units(pay.base or Decimal()), pay.currency)
    )
    seconds = prolific.median_seconds(connection, study.name, FEWEST_FINISHERS) if base else None
    if not seconds or currency not in HOURLY_PAY:
        return None
    least = HOURLY_PAY[currency][0]
    if (shortfall := math.ceil(least * seconds / 3600) - base) <= 0:
        return None
    return (
        f"People take a median of {seconds / 60:.1f} minutes, so the base pay comes to "
        f"{money_text(int(base * 3600 / seconds), currency)} an hour, below Prolific's minimum of "
        f"{money_text(least, currency)}. Each person needs {money_text(shortfall, currency)} more."
    )
