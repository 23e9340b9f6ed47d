"""Resuming and finishing."""

from typing import Any

from earnest.money import minor_units
from earnest.participation.credentials import Credentials, Token
from earnest.participation.messages import Device
from earnest.participation.record import Record, StepRun, read_records
from earnest.participation.refusal import RefusalError
from earnest.recruiting.platform import Completion
from earnest.recruiting.platforms import PLATFORMS
from earnest.store import participants
from earnest.store.database import Connection, Database
from earnest.store.participants import COMPLETE, PARTIAL, Participant
from earnest.study.model import Study

MAX_LOADS = 1000
TEST_RUN = Completion("TEST-RUN", None)


def resume(database: Database, credentials: Credentials, token: Token, device: Device) -> dict[str, Any]:
    """Start a page load, and tell it where the person is."""
    with database.write() as connection:
        participants.start_load(connection, token.participant_id, token.borrowed, device.model_dump(), MAX_LOADS + 1)
    with database.read() as connection:
        record = _record(connection, token)
    person = record.person
    if person.status != PARTIAL:
        return {"load": person.load, "steps": [], "ending": _ending(person, record.study, credentials)}
    if person.load > MAX_LOADS:
        raise RefusalError("limit")
    steps = [_step(run, record.study) for run in record.runs]
    return {"load": person.load, "version": person.version, "steps": steps, "ending": None}


def finish(database: Database, credentials: Credentials, token: Token) -> dict[str, Any]:
    """Seal the record and fix the bonus, if every step is stored. Only then is the code given."""
    with database.read() as connection:
        record = _record(connection, token)
    person = record.person
    if person.status == PARTIAL:
        if not all(run.done for run in record.runs):
            raise RefusalError("incomplete")
        bonus, currency = sum(run.bonus() for run in record.runs), record.study.settings.pay.currency
        with database.write() as connection:
            participants.seal(connection, person.id, COMPLETE, record.events[-1].id, bonus, currency)
            person = _person(connection, token)
    return {"ending": _ending(person, record.study, credentials)}


def _completion(person: Participant, study: Study, credentials: Credentials) -> Completion:
    if person.mode != "live":
        return TEST_RUN
    code, return_url = PLATFORMS[person.platform].completion(study.settings.recruiting)
    return Completion(code or credentials.digest("code", person.pseudonym)[:8].upper(), return_url)


def _person(connection: Connection, token: Token) -> Participant:
    person = participants.get(connection, token.participant_id)
    if person is None:
        raise RefusalError("unknown_token")
    return person


def _record(connection: Connection, token: Token) -> Record:
    return read_records(connection, [_person(connection, token)])[0]


def _step(run: StepRun, study: Study) -> dict[str, Any]:
    step = run.step
    return {
        "name": step.name,
        "task": step.kind,
        "view": step.task.view(run.schedule, run.answers),
        "words": step.words,
        "answered": list(run.answers),
        "quiz": {"tries": len(run.quiz_results), "passed": any(run.quiz_results)},
        "done": run.done,
        "minutes": step.task.minutes(),
        "bonus": study.money(minor_units(step.bonus.max)) if step.bonus else None,
    }


def _ending(person: Participant, study: Study, credentials: Credentials) -> dict[str, Any]:
    return {
        "status": person.status,
        **_completion(person, study, credentials)._asdict(),
        "bonus": study.money(person.bonus or 0) if study.most_bonus() else None,
        "debrief": study.debrief,
    }
