"""What `earnest pay` and `earnest prolific` share."""

import re
from decimal import Decimal
from typing import Any

import click

from earnest.background.scorer import PEOPLE_PER_PASS, Scorer
from earnest.money import minor_units
from earnest.store.database import Database


class Money(click.ParamType[int]):
    """Pounds or dollars, as minor units."""

    name = "amount"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        if not re.fullmatch(r"[0-9]{1,7}(\.[0-9]{1,2})?", str(value)):
            self.fail(f"'{value}' is not an amount. Give pounds or dollars with no sign, such as 450 or 0.15.")
        return minor_units(Decimal(value))


def score_everyone(database: Database) -> None:
    """The server's scorer may be behind or off."""
    scorer = Scorer(database)
    while scorer.score_waiting() >= PEOPLE_PER_PASS:
        pass
    scorer.refresh_samples()
