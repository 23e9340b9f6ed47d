"""The two decisions about money. Neither changes an amount: that was fixed at the finish."""

from earnest.store.participants import COMPLETE, Participant


def is_owed_pay(person: Participant) -> bool:
    """Screening has no say in this."""
    return person.mode == "live" and person.status == COMPLETE


def bonus_status(person: Participant, included: bool) -> str:
    if person.bonus is None:
        return "not_computed"
    if person.mode != "live":
        return "not_payable"
    if person.bonus == 0:
        return "zero"
    return "due" if included else "held"
