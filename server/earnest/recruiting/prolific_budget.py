"""Adds places on Prolific until the usable sample is in hand, and never past the budget."""

from collections import Counter

from earnest.recruiting import payment
from earnest.recruiting.payment import SUBMITTED, UNDER_WAY
from earnest.recruiting.prolific_api import ProlificApi
from earnest.recruiting.prolific_sync import facts
from earnest.recruiting.statement import Statement, with_fees
from earnest.store import prolific
from earnest.store.database import Database
from earnest.store.participants import COMPLETE, GIVEN_UP
from earnest.store.prolific import Listing

HOLDING_A_PLACE = (*SUBMITTED, *UNDER_WAY)


def worst_cost(read: Statement, listing: Listing, places: int) -> int:
    """With fees, if every place earns the largest bonus."""
    return places * _cost_of_a_place(read, listing) + _other_costs(read, listing)


def affordable_places(read: Statement, listing: Listing, budget: int) -> int:
    return max(budget - _other_costs(read, listing), 0) // _cost_of_a_place(read, listing)


def _cost_of_a_place(read: Statement, listing: Listing) -> int:
    most_bonus = max(version.most_bonus() for version in read.versions.values())
    return max(with_fees(listing.reward, listing) + with_fees(most_bonus, listing), 1)


def _other_costs(read: Statement, listing: Listing) -> int:
    """Screen-outs, part payments, bonuses paid by hand, and bonuses of people whose place went to someone else."""
    amounts = [listing.screen_outs]
    for account in (account for account in read.accounts if account.person.platform == "prolific"):
        placeless = account.person.platform_status not in (None, *HOLDING_A_PLACE)
        owed = (each for each in payment.extras(account) if each.status != "withheld")
        amounts += [each.amount or 0 for each in owed if placeless or each.entry == "part"]
        amounts += payment.unexplained(account)
    return sum(with_fees(amount, listing) for amount in amounts)


def still_wanted(read: Statement, *, counting_unscored: bool = True) -> int | None:
    """How many more usable people are needed. Someone who has yet to submit on Prolific is still one of them."""
    quota = read.study.settings.recruiting.places_per_condition
    usable = Counter(
        account.person.condition
        for account in read.accounts
        if account.person.status == COMPLETE
        and (counting_unscored if account.included is None else account.included)
        and account.person.platform_status not in (*UNDER_WAY, *GIVEN_UP)
    )
    return quota and sum(max(quota - usable[condition], 0) for condition in read.study.steps_by_condition)


def top_up(database: Database, api: ProlificApi, read: Statement) -> None:
    """`read` comes from a fresh sync. It sets a total, so a repeat or a second host adds nothing more."""
    listing, wanted = read.listing, still_wanted(read)
    if listing is None or listing.budget is None or listing.paused or wanted is None:
        return
    statuses = Counter(each.status for each in read.submissions)
    is_full = sum(statuses[status] for status in HOLDING_A_PLACE) >= listing.places
    places = min(
        sum(statuses[status] for status in SUBMITTED) + wanted, affordable_places(read, listing, listing.budget)
    )
    # More places reopen a study, so one that was stopped with places to spare is left alone.
    is_running = listing.status == "ACTIVE" or (listing.status in ("AWAITING REVIEW", "COMPLETED") and is_full)
    if wanted and is_running and places > listing.places:
        found = api.change_study(listing.prolific_id, {"total_available_places": places})
    elif listing.status == "ACTIVE" and not is_full and not still_wanted(read, counting_unscored=False):
        found = api.move_study(listing.prolific_id, "PAUSE")  # or people would keep coming to a full study
    else:
        return
    with database.write() as connection:
        prolific.change_listing(connection, listing, **facts(found))


def progress(read: Statement) -> str:
    """One line on recruiting, for people."""
    listing, wanted, money = read.listing, still_wanted(read), read.study.money
    if listing is None:
        return ""
    line = f"The study is {listing.status.lower()} on Prolific, with {listing.places:,} places."
    if wanted is not None:
        line += f" Usable people still wanted: {wanted:,}." if wanted else " The usable sample is in hand."
    if listing.budget is None:
        return f"{line} There is no budget, so earnest adds no places."
    line += f" It can cost up to {money(worst_cost(read, listing, listing.places))} of {money(listing.budget)}."
    if wanted and listing.places >= affordable_places(read, listing, listing.budget):
        line += " The budget allows no more places."
    return line + " Adding places is paused." * listing.paused
