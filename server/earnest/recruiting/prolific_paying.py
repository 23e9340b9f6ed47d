"""The only code that sends money. A bonus goes out only after its claim is on disk, and a claim is made only once."""

from typing import NamedTuple

from earnest.errors import UserError
from earnest.money import money_text
from earnest.recruiting import payment, statement
from earnest.recruiting.payment import Payment
from earnest.recruiting.prolific_api import Json, ProlificApi, ProlificError, RefusedError
from earnest.recruiting.statement import amount_of
from earnest.store import ledger
from earnest.store.database import Database
from earnest.store.ledger import State, Step
from earnest.store.prolific import Listing

BONUSES_PER_BATCH, APPROVALS_PER_CALL = 200, 1000


class Batch(NamedTuple):
    payments: list[Payment]
    prepared: Json


class Sent(NamedTuple):
    approvals: int
    bonuses: int
    overtaken: int
    """Bonuses left alone because something else changed their batch first, such as a second `earnest pay`."""

    @property
    def sentence(self) -> str:
        left = f" {self.overtaken:,} changed meanwhile and were left alone." * bool(self.overtaken)
        return (
            f"Prolific accepted approvals: {self.approvals:,}, and bonuses: {self.bonuses:,}.{left} "
            "Each counts as paid once Prolific shows it, which takes some minutes."
        )


class _OvertakenError(Exception):
    pass


def send(database: Database, listing: Listing, due: list[Payment], who: str) -> Sent:
    """`due` comes from a fresh sync. Everything is checked before anything is paid, and the first trouble stops it."""
    approvals = [each for each in due if each.entry == "base"]
    # One at a time for each person, so that a bonus that Prolific shows can belong to only one payment.
    bonuses = list({each.person.id: each for each in due if each.entry != "base"}.values())
    with ProlificApi() as api:
        batches = _prepare(api, listing, bonuses) if bonuses else []
        for start in range(0, len(approvals), APPROVALS_PER_CALL):
            part = approvals[start : start + APPROVALS_PER_CALL]
            api.approve(list(map(_submission_id, part)))
            with database.write() as connection:
                ledger.append(connection, [each.step("sent", who) for each in part])
        sent = sum(_pay(database, api, listing, batch, who) for batch in batches)
    return Sent(len(approvals), sent, len(bonuses) - sent)


def _submission_id(each: Payment) -> str:
    submission = payment.own_submission(each.account)
    assert submission, "what has no submission is never due"
    return submission.id


def _prepare(api: ProlificApi, listing: Listing, bonuses: list[Payment]) -> list[Batch]:
    wallet = api.balance(listing.workspace_id)
    currency = wallet["currency_code"]
    if foreign := {each.currency for each in bonuses} - {currency}:
        raise UserError(
            f"Bonuses were promised in {min(foreign)}, but the Prolific wallet is in {currency}. Nothing was paid. "
            "Convert and pay them on Prolific's site, then record each with --paid-by-hand."
        )
    batches = []
    for start in range(0, len(bonuses), BONUSES_PER_BATCH):
        part = bonuses[start : start + BONUSES_PER_BATCH]
        prepared = api.prepare_bonuses(listing.prolific_id, {_submission_id(each): each.amount or 0 for each in part})
        if prepared["amount"] != amount_of(part):
            raise ProlificError(
                f"Prolific read bonuses of {money_text(amount_of(part), currency)} as "
                f"{money_text(round(prepared['amount']), currency)}. Nothing was paid. Pay these on Prolific's site."
            )
        batches.append(Batch(part, prepared))
    cost, funds = round(sum(batch.prepared["total_amount"] for batch in batches)), round(wallet["available_balance"])
    if cost > funds:
        raise UserError(
            f"The bonuses cost {money_text(cost, currency)} with fees, and the Prolific wallet has "
            f"{money_text(funds, currency)}. Nothing was paid. Add {money_text(cost - funds, currency)} and try again."
        )
    return batches


def _pay(database: Database, api: ProlificApi, listing: Listing, batch: Batch, who: str) -> int:
    try:
        claims = _claim(database, listing, batch, who)
    except _OvertakenError:
        return 0
    try:
        api.pay_bonuses(batch.prepared["id"])
    except RefusedError as error:
        _follow(database, claims, "unsent", str(error))
        raise
    except ProlificError as error:
        raise ProlificError(
            f"Prolific gave no clear reply about {len(claims):,} of the bonuses, so they may have been paid. "
            "They are unsettled, and will not be sent again: earnest settles them when Prolific shows them."
        ) from error
    _follow(database, claims, "sent", "")
    return len(claims)


def _claim(database: Database, listing: Listing, batch: Batch, who: str) -> list[Step]:
    """Record "about to pay" for the whole batch or for none of it, judging each account as it is now."""
    wanted = {(each.person.id, each.entry, each.amount) for each in batch.payments}
    with database.write() as connection:
        accounts = ledger.accounts_of(connection, [each.person.id for each in batch.payments])
        claims = [
            each.step("unsettled", who, batch=batch.prepared["id"], seen=_earlier_alike(each))
            for each in statement.payments_of(connection, accounts, listing)
            if (each.person.id, each.entry, each.amount) in wanted and each.status == "due"
        ]
        if ledger.append(connection, claims) != len(wanted):
            raise _OvertakenError
    return claims


def _earlier_alike(each: Payment) -> int:
    """Bonuses of the same amount that must not be taken for this one, shown yet or not."""
    amount = each.amount or 0
    return max(payment.shown_bonuses(each.account).count(amount), payment.gone_out(each.account).count(amount))


def _follow(database: Database, claims: list[Step], state: State, why: str) -> None:
    """Add what came of the claims, except where a sync has settled them meanwhile."""
    by_person = {claim.participant_id: claim for claim in claims}
    with database.write() as connection:
        steps = [
            each.step(state, claim.who, why, claim.batch, claim.seen)
            for account in ledger.accounts_of(connection, by_person)
            for each in payment.extras(account)
            if each.status == "unsettled" and each.last_step == (claim := by_person[account.person.id])
        ]
        ledger.append(connection, steps)
