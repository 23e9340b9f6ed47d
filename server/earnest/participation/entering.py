"""From the link to a record: who has come, whether there is room, their condition and their plan."""

import json
import secrets
from collections.abc import Mapping
from random import Random

from earnest.participation.credentials import Credentials, Ticket, Token
from earnest.participation.refusal import RefusalError
from earnest.recruiting import platforms
from earnest.recruiting.platform import Arrival
from earnest.store import participants, studies
from earnest.store.database import Connection, Database
from earnest.store.participants import Mode
from earnest.store.schema import now_ms
from earnest.study.model import Study


def ticket_for(study: Study, parameters: Mapping[str, str], credentials: Credentials) -> Ticket:
    """What a link says. Nothing is stored, since crawlers and chat apps open links too."""
    mode: Mode = "live"
    seed = None
    if "key" in parameters:
        mode = credentials.mode_of_key(study.name, parameters["key"])
        arrival = Arrival("open", None, {})
        seed = Random(parameters["seed"]).getrandbits(62) if "seed" in parameters else None
    else:
        arrival = platforms.arrival(parameters, study.settings.recruiting)
    nonce = secrets.token_hex(12)
    return Ticket(
        nonce, study.name, study.version, mode, arrival.platform, arrival.platform_id or nonce, arrival.details, seed
    )


def has_room(connection: Connection, study: Study, ticket: Ticket) -> bool:
    if ticket.mode != "live" or study.settings.recruiting.places_per_condition is None:
        return True
    known = participants.find(connection, ticket.study, ticket.mode, ticket.platform, ticket.platform_id)
    return known is not None or bool(_least_filled(connection, study, ticket.mode))


def enter(database: Database, credentials: Credentials, ticket: Ticket) -> Token:
    """Trade a ticket for a record. One ID has one record, however often and from wherever it comes."""
    identity = ticket.study, ticket.mode, ticket.platform, ticket.platform_id
    with database.write() as connection:
        participants.lock_entry(connection, ticket.study)
        if known := participants.find(connection, *identity):
            return Token(known.id, None if known.ticket == ticket.nonce else ticket.nonce)
        study = studies.current(connection, ticket.study)
        if study is None or study.version != ticket.version:  # they would not have seen this version's consent
            raise RefusalError("bad_ticket")
        candidates = _least_filled(connection, study, ticket.mode)
        if not candidates:
            raise RefusalError("full")
        seed = secrets.randbits(62) if ticket.seed is None else ticket.seed
        condition = Random(seed).choice(candidates)
        rank = participants.count_by_condition(connection, study.name, ticket.mode).get(condition, 0)
        participant_id = secrets.randbits(53)
        participants.add(
            connection,
            id=participant_id,
            study=study.name,
            mode=ticket.mode,
            version=study.version,
            pseudonym=credentials.pseudonym(*identity),
            platform=ticket.platform,
            platform_id=ticket.platform_id,
            platform_details=ticket.details,
            ticket=ticket.nonce,
            condition=condition,
            seed=seed,
            schedules=json.dumps(draw_plan(study, condition, seed, rank), separators=(",", ":")),
        )
    return Token(participant_id, None)


def draw_plan(study: Study, condition: str, seed: int, rank: int) -> dict[str, object]:
    """Each step's schedule, in the order of the steps."""
    steps = study.steps_by_condition[condition]
    return {step.name: step.task.schedule(Random(f"{seed}:{step.name}"), rank) for step in steps}


def _least_filled(connection: Connection, study: Study, mode: Mode) -> list[str]:
    """The current conditions that hold the fewest places; none when the study is full."""
    recruiting = study.settings.recruiting
    limit = recruiting.places_per_condition if mode == "live" else None
    if limit is None and len(study.steps_by_condition) == 1:
        return list(study.steps_by_condition)
    seen_since = now_ms() - round(recruiting.idle_minutes * 60_000)
    held = participants.count_by_condition(connection, study.name, mode, seen_since)
    fewest = min(held.get(condition, 0) for condition in study.steps_by_condition)
    if limit is not None and fewest >= limit:
        return []
    return [condition for condition in study.steps_by_condition if held.get(condition, 0) == fewest]
