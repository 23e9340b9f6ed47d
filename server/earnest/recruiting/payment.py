"""The two decisions about money. Neither changes an amount: that was fixed at the finish."""

from earnest.store.participants import Participant


def is_owed_pay(person: Participant) -> bool:
    """Everyone who finished, which is when a bonus is entered. Neither screening nor withdrawing changes it."""
    return person.mode == "live" and person.bonus is not None


def bonus_status(person: Participant, included: bool) -> str:
    if person.bonus is None:
        return "not_computed"
    if person.mode != "live":
        return "not_payable"
    if person.bonus == 0:
        return "zero"
    return "due" if included else "held"
