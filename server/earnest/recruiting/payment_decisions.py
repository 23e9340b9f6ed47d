"""What only a person can decide about a bonus or part payment. Each decision records who, when and why."""

from collections.abc import Sequence
from typing import NamedTuple

from earnest.errors import UserError
from earnest.recruiting import payment
from earnest.recruiting.after_restore import SETTLING_MS
from earnest.recruiting.payment import IN_FLIGHT, Payment
from earnest.recruiting.statement import Statement
from earnest.store import ledger
from earnest.store.database import Database
from earnest.store.ledger import State
from earnest.store.schema import now_ms

FRESH_SYNC_MS = 300_000
LONGEST_REASON = 500


class Decision(NamedTuple):
    state: State
    applies_to: tuple[str, ...]


DECISIONS = {
    "release": Decision("released", ("held", "withheld")),
    "withhold": Decision("withheld", ("held", "due", "waiting")),
    "paid-by-hand": Decision("paid", ("held", "due", "waiting", "withheld", *IN_FLIGHT)),
    "not-paid": Decision("unsent", IN_FLIGHT),
}


def decide(database: Database, read: Statement, decision: str, names: Sequence[str], who: str, why: str) -> int:
    """For everyone named, or for nobody. A name is a pseudonym, a platform ID, a batch, or `held` for all the held."""
    why = why.strip()
    if not (0 < len(why) <= LONGEST_REASON and why.isprintable()):
        raise UserError(f"Say why, in one line of up to {LONGEST_REASON} characters. The ledger keeps the reason.")
    state, applies_to = DECISIONS[decision]
    chosen = _chosen(read, names, applies_to)
    if state == "unsent":
        _check_long_overdue(read, chosen)
    steps = [each.step(state, who, why, seen=len(payment.unexplained(each.account))) for each in chosen]
    with database.write() as connection:
        ledger.append_all(connection, steps)
    return len(steps)


def _chosen(read: Statement, names: Sequence[str], statuses: tuple[str, ...]) -> list[Payment]:
    wanted, matched, chosen = {name.lower() for name in names}, set(), []
    for each in (each for each in read.having(*statuses) if each.entry != "base"):
        own = {each.person.pseudonym.lower(), each.person.platform_id}
        # What may have been paid by hand is never released in bulk.
        own |= {"held"} if each.status == "held" and not payment.unexplained(each.account) else set()
        own |= {each.last_step.batch.lower()} if each.status in IN_FLIGHT else set()
        if own & wanted:
            matched |= own
            chosen.append(each)
    if missing := wanted - matched:
        raise UserError(f"'{min(missing)}' names no bonus that is {' or '.join(statuses)}. Nothing was changed.")
    if not chosen:
        raise UserError("Nobody was chosen, so nothing was changed.")
    return chosen


def _check_long_overdue(read: Statement, chosen: Sequence[Payment]) -> None:
    synced = read.listing.synced_at or 0 if read.listing else 0
    if now_ms() - synced > FRESH_SYNC_MS:
        raise UserError("Prolific's records must be read first, and could not be. Check the token, and try again.")
    if synced - max(each.last_step.at for each in chosen) < SETTLING_MS:
        raise UserError("Prolific can be slow to show a bonus. Wait until an hour after it was sent, then look again.")
