"""Reads Prolific's records into the database, and enters in the ledger only what they confirm."""

from earnest.errors import UserError
from earnest.recruiting import payment, statement
from earnest.recruiting.payment import APPROVED, IN_FLIGHT, Payment
from earnest.recruiting.prolific_api import Json, ProlificApi, ProlificError, has_token
from earnest.recruiting.statement import Statement
from earnest.store import ledger, prolific
from earnest.store.database import Database
from earnest.store.prolific import Listing, Submission
from earnest.store.schema import now_ms
from earnest.study.model import Study

ROWS_PER_COMMIT = 500


def listing_for(database: Database, api: ProlificApi, study: Study) -> Listing | None:
    """The study on Prolific that `study_id` names, else the one that `earnest prolific draft` made."""
    with database.read() as connection:
        listing = prolific.listing(connection, study.name)
    named = study.settings.recruiting.prolific and study.settings.recruiting.prolific.study_id
    if not named or (listing and listing.prolific_id == named):
        return listing
    if listing and statement.read(database, study.name).having(*IN_FLIGHT):
        return listing  # its payments can be settled only from its own records
    return link(database, api, study, api.study(named), replacing=listing)


def link(database: Database, api: ProlificApi, study: Study, found: Json, replacing: Listing | None) -> Listing:
    workspace = api.workspace_of(found["project"])
    fee_rate = api.cost(1000, 300) / 300_000 - 1
    if not 0 <= fee_rate <= 1:
        raise ProlificError(f"Prolific's fees come to {fee_rate:.0%}, which cannot be right. Nothing was changed.")
    currency = api.balance(workspace)["currency_code"]
    with database.write() as connection:
        if replacing:
            prolific.remove_listing(connection, replacing)
        prolific.add_listing(
            connection, Listing(study.name, found["id"], workspace, currency, fee_rate, **facts(found))
        )
        listing = prolific.listing(connection, study.name)
        if listing is None or listing.prolific_id != found["id"]:  # raised here, so that the old one is kept
            raise UserError(f"Prolific's study {found['id']} cannot be tied to {study.name}: one has a partner.")
    return listing


def facts(found: Json) -> Json:
    screen_outs = sum(
        action["fixed_screen_out_reward"] * action["slots"]
        for code in found.get("completion_codes") or []
        for action in code["actions"]
        if action["action"] == "FIXED_SCREEN_OUT_PAYMENT"
    )
    sizes = {"reward": round(found["reward"]), "places": int(found["total_available_places"])}
    return {**sizes, "status": found["status"], "screen_outs": round(screen_outs)}


def fresh(database: Database, study: Study) -> Statement:
    """Synced first, if there is a token and a study on Prolific."""
    if has_token():
        with ProlificApi() as api:
            if listing := listing_for(database, api, study):
                return sync(database, api, listing)
    return statement.read(database, study.name)


def sync(database: Database, api: ProlificApi, listing: Listing) -> Statement:
    """Moves no money, and is safe to run from several places at once."""
    name, found = listing.study, api.study(listing.prolific_id)
    listed = [_submission(api, name, each) for each in api.submissions(listing.prolific_id)]
    with database.read() as connection:
        known = {each.id: each for own in prolific.submissions_by_person(connection, name).values() for each in own}
    changed = [each for each in listed if known.get(each.id) != each]
    for start in range(0, len(changed), ROWS_PER_COMMIT):
        with database.write() as connection:
            prolific.merge_submissions(connection, listing, changed[start : start + ROWS_PER_COMMIT])
    with database.write() as connection:
        prolific.change_listing(connection, listing, **facts(found), synced_at=now_ms())
    return _record(database, statement.read(database, name))


def _submission(api: ProlificApi, study: str, listed: Json) -> Submission:
    # Prolific's schema does not promise bonuses in the list, and to take none for granted could pay twice.
    bonuses = (listed if "bonus_payments" in listed else api.submission(listed["id"]) or {}).get("bonus_payments")
    if not isinstance(bonuses, list) or not all(isinstance(amount, int | float) for amount in bonuses):
        raise ProlificError(f"Prolific does not say what bonuses submission {listed['id']} has had. Try again later.")
    seconds = round(listed["time_taken"]) if listed.get("time_taken") else None
    who, asked_back = listed["participant_id"].lower(), bool(listed.get("return_requested"))
    return Submission(study, who, listed["id"], listed["status"], seconds, asked_back, list(map(round, bonuses)))


def _record(database: Database, read: Statement) -> Statement:
    own = ((account.person, payment.own_submission(account)) for account in read.accounts)
    statuses = {person.id: each.status for person, each in own if each and each.status != person.platform_status}
    if statuses:
        with database.write() as connection:
            prolific.set_statuses(connection, statuses)
    confirmed = [each for each in read.payments if _is_confirmed(each)]
    if confirmed:
        steps = [each.step("paid", "Prolific") for each in confirmed]
        with database.write() as connection:
            ledger.append(connection, ledger.numbered(steps))
    return statement.read(database, read.study.name) if statuses or confirmed else read


def _is_confirmed(each: Payment) -> bool:
    if each.entry == "base":
        return each.status != "paid" and any(own.status == APPROVED for own in each.account.submissions)
    shown = payment.shown_bonuses(each.account)
    return each.status in IN_FLIGHT and shown.count(each.amount or 0) > each.last_step.seen
