"""What the fake Prolific knows, and its rules. Money is in pence."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from random import Random
from typing import Any

WORKSPACE, PROJECT = "a" * 24, "b" * 24
HOLDING_A_PLACE = ("ACTIVE", "AWAITING REVIEW", "APPROVED")

Json = dict[str, Any]


class RuleError(Exception):
    """Becomes a 400."""


def timestamp() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%f}Z"


def fee(amount: int) -> int:
    return round(amount / 3)


@dataclass
class Submission:
    id: str
    participant: str
    study_id: str
    link: str = ""
    status: str = "ACTIVE"
    started_at: str = field(default_factory=timestamp)
    completed_at: str | None = None
    time_taken: int | None = None
    code: str | None = None
    return_requested: str | None = None
    bonuses: list[int] = field(default_factory=list)
    """Every bonus that has really been paid."""
    bonus_payments: list[int] = field(default_factory=list)
    """The bonuses that the API shows so far."""
    messages: list[str] = field(default_factory=list)


class Books:
    def __init__(self, seed: int) -> None:
        self.currency, self.wallet, self.spent = "GBP", 10_000_000, 0
        self.studies: dict[str, Json] = {}
        self.submissions: dict[str, Submission] = {}
        self.by_study: dict[str, list[Submission]] = defaultdict(list)
        self.batches: dict[str, list[tuple[Submission, int]]] = {}
        self._approving: list[Submission] = []
        self._rng = Random(seed)

    def new_id(self) -> str:
        return f"{self._rng.getrandbits(96):024x}"

    def spend(self, amount: int) -> None:
        if amount + fee(amount) > self.wallet:
            raise RuleError("Insufficient funds.")
        self.wallet -= amount + fee(amount)
        self.spent += amount + fee(amount)

    def taken(self, study_id: str) -> int:
        return sum(each.status in HOLDING_A_PLACE for each in self.by_study[study_id])

    def study(self, study_id: str) -> Json:
        study, taken = self.studies[study_id], self.taken(study_id)
        full = study["status"] == "ACTIVE" and taken >= study["total_available_places"]
        if full and not any(each.status == "ACTIVE" for each in self.by_study[study_id]):
            study = {**study, "status": "AWAITING REVIEW"}
        return {**study, "places_taken": taken}

    def create_study(self, fields: Json) -> Json:
        needed = "name description external_study_url prolific_id_option completion_codes total_available_places"
        if missing := [name for name in [*needed.split(), "estimated_completion_time", "reward"] if name not in fields]:
            raise RuleError({name: ["This field is required."] for name in missing})
        codes = [entry["code"] for entry in fields["completion_codes"]]
        if not codes or len(set(codes)) < len(codes) or not isinstance(fields["reward"], int):
            raise RuleError("Completion codes must be unique, and the reward is in whole cents.")
        study = {"project": PROJECT, **fields, "id": self.new_id(), "status": "UNPUBLISHED"}
        self.studies[study["id"]] = study
        return study

    def move_study(self, study_id: str, action: str) -> None:
        study, status = self.studies[study_id], self.study(study_id)["status"]
        moves = {
            ("PUBLISH", "UNPUBLISHED"): "ACTIVE",
            ("PAUSE", "ACTIVE"): "PAUSED",
            ("START", "PAUSED"): "ACTIVE",
            ("STOP", "ACTIVE"): "COMPLETED",
            ("STOP", "PAUSED"): "COMPLETED",
        }
        if (action, status) not in moves:
            raise RuleError(f"A study that is {status} cannot {action}.")
        if action == "PUBLISH":
            self.spend(study["reward"] * study["total_available_places"])
        study["status"] = moves[action, status]

    def change_study(self, study_id: str, fields: Json) -> None:
        study = self.studies[study_id]
        if study["status"] != "UNPUBLISHED":
            more = fields.get("total_available_places", 0) - study["total_available_places"]
            if fields.keys() != {"total_available_places"} or more < 0:
                raise RuleError("A published study can only be given more places.")
            self.spend(study["reward"] * more)
            if more and study["status"] == "COMPLETED":
                study["status"] = "ACTIVE"
        study.update(fields)

    def begin(self, study_id: str, participant: str | None = None) -> Submission:
        submission = Submission(self.new_id(), participant or self.new_id(), study_id)
        self.submissions[submission.id] = submission
        self.by_study[study_id].append(submission)
        return submission

    def submit(self, submission: Submission, code: str | None, seconds: int) -> None:
        if submission.status != "ACTIVE":
            return
        submission.status, submission.code = "AWAITING REVIEW", code or "NOCODE"
        submission.completed_at, submission.time_taken = timestamp(), seconds
        entries = self.studies[submission.study_id]["completion_codes"]
        for action in (action for entry in entries if entry["code"] == code for action in entry["actions"]):
            if action["action"] == "AUTOMATICALLY_APPROVE":
                submission.status = "APPROVED"
            elif action["action"] == "REQUEST_RETURN":
                self.request_return(submission, [action["return_reason"]])

    def request_return(self, submission: Submission, reasons: list[str]) -> None:
        submission.return_requested = timestamp()
        submission.messages += reasons

    def review(self, submission: Submission, asked: Json) -> None:
        status = {"APPROVE": "APPROVED", "REJECT": "REJECTED"}.get(asked["action"])
        if status is None or submission.status not in ("AWAITING REVIEW", status):
            raise RuleError(f"A submission that is {submission.status} cannot take {asked['action']}.")
        if status == "REJECTED":
            if len(asked.get("message", "")) < 100 or not asked.get("rejection_category"):
                raise RuleError({"message": ["Give a category, and a message of at least 100 characters."]})
            submission.messages.append(asked["message"])
        submission.status = status

    def approve_later(self, ids: list[str]) -> None:
        self._approving += [each for name in ids if (each := self.submissions[name]).status == "AWAITING REVIEW"]

    def prepare_bonuses(self, study_id: str, lines: str) -> Json:
        known = {name: each for each in self.by_study[study_id] for name in (each.id, each.participant)}
        pairs = [line.split(",") for line in lines.split("\n")]
        if strangers := [name for name, _ in pairs if name not in known]:
            raise RuleError({"csv_bonuses": [f"These did not take part: {', '.join(strangers)}"]})
        if any(len(amount.partition(".")[2]) > 2 or float(amount) <= 0 for _, amount in pairs):
            raise RuleError({"csv_bonuses": ["Amounts are above zero, with at most two decimals."]})
        batch_id = self.new_id()
        self.batches[batch_id] = [(known[name], round(float(amount) * 100)) for name, amount in pairs]
        total = sum(amount for _, amount in self.batches[batch_id])
        costs = {"amount": total, "fees": fee(total), "vat": 0, "total_amount": total + fee(total)}
        return {"id": batch_id, "study": study_id, **costs}

    def pay_bonuses(self, batch_id: str) -> None:
        """As the real one does, it pays again each time."""
        self.spend(sum(amount for _, amount in self.batches[batch_id]))
        for submission, amount in self.batches[batch_id]:
            submission.bonuses.append(amount)

    def catch_up(self) -> None:
        """Show the approvals and bonuses that were accepted earlier."""
        while self._approving:
            if (submission := self._approving.pop()).status == "AWAITING REVIEW":
                submission.status = "APPROVED"
        for submission in self.submissions.values():
            submission.bonus_payments = list(submission.bonuses)
