"""From the link to a record: who has come, whether there is room, their condition and their plan."""

import json
import secrets
from collections.abc import Mapping
from random import Random
from urllib.parse import urlencode

from earnest.errors import UserError, suggestion
from earnest.participation.credentials import Credentials, Ticket, Token
from earnest.participation.devices import Setup
from earnest.participation.refusal import RefusalError
from earnest.recruiting import platforms
from earnest.store import participants, studies
from earnest.store.database import Connection, Database
from earnest.store.participants import Mode
from earnest.study.design import counterbalanced
from earnest.study.model import Study

SEEDS: Random = secrets.SystemRandom()


def preview_query(study: Study, credentials: Credentials, step: str | None = None, condition: str | None = None) -> str:
    _starting_conditions(study, condition, step)
    chosen = {"key": credentials.key(study.name, "preview"), "step": step, "condition": condition}
    return urlencode({name: value for name, value in chosen.items() if value})


def ticket_for(study: Study, parameters: Mapping[str, str], setup: Setup, credentials: Credentials) -> Ticket:
    """What a link says. Nothing is stored, since crawlers and chat apps open links too."""
    nonce = secrets.token_hex(12)
    if "key" not in parameters:
        platform, platform_id, details = platforms.arrival(parameters, study.settings.recruiting)
        return Ticket(nonce, study.name, study.version, "live", platform, platform_id or nonce, details, *setup)
    mode = credentials.mode_of_key(study.name, parameters["key"])
    seed = Random(parameters["seed"]).getrandbits(62) if "seed" in parameters else None
    condition, step = parameters.get("condition"), parameters.get("step")
    _starting_conditions(study, condition, step)
    return Ticket(nonce, study.name, study.version, mode, "open", nonce, {}, *setup, seed, condition, step)


def _starting_conditions(study: Study, condition: str | None, step: str | None) -> list[str]:
    """The conditions in which a test run can start as its link asks."""
    if condition and condition not in study.steps_by_condition:
        known = filter(None, study.steps_by_condition)
        raise UserError(f"There is no condition '{condition}'. {suggestion(condition, known)}")
    names = {name: [step.name for step in study.steps_by_condition[name]] for name in study.steps_by_condition}
    names = {name: steps for name, steps in names.items() if name == (condition or name)}
    if step and not (found := [name for name, steps in names.items() if step in steps]):
        raise UserError(f"There is no step '{step}' to start at. {suggestion(step, set().union(*names.values()))}")
    return found if step else list(names)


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
        if ticket.condition or ticket.first_step:
            candidates = _starting_conditions(study, ticket.condition, ticket.first_step)
        else:
            candidates = _least_filled(connection, study, ticket.mode)
        if not candidates:
            raise RefusalError("full")
        seed = SEEDS.getrandbits(62) if ticket.seed is None else ticket.seed
        condition = Random(seed).choice(candidates)
        rank = participants.count_in_condition(connection, study.name, ticket.mode, condition)
        participant_id = secrets.randbits(53)
        participants.add(
            connection,
            id=participant_id,
            study=study.name,
            mode=ticket.mode,
            version=study.version,
            pseudonym=credentials.pseudonym(study.settings.series or study.name, *identity[1:]),
            platform=ticket.platform,
            platform_id=ticket.platform_id,
            platform_details=ticket.details,
            device=ticket.device,
            browser=ticket.browser,
            ticket=ticket.nonce,
            condition=condition,
            seed=seed,
            schedules=json.dumps(draw_plan(study, condition, seed, rank, ticket.first_step), separators=(",", ":")),
        )
    return Token(participant_id, None)


def draw_plan(study: Study, condition: str, seed: int, rank: int, first_step: str | None = None) -> dict[str, object]:
    """Each step's schedule, in the order of the steps."""
    tasks = {step.name: step.task for step in study.steps_by_condition[condition]}
    order, rank = counterbalanced(list(tasks), study.settings.counterbalance, rank)
    order = order[order.index(first_step) if first_step else 0 :]
    return {name: tasks[name].schedule(Random(f"{seed}:{name}"), rank) for name in order}


def _least_filled(connection: Connection, study: Study, mode: Mode) -> list[str]:
    """The current conditions that hold the fewest places; none when the study is full."""
    limit = study.settings.recruiting.places_per_condition if mode == "live" else None
    if limit is None and len(study.steps_by_condition) == 1:
        return list(study.steps_by_condition)
    held = {name: sum(places) for name, places in participants.places(connection, study, mode).items()}
    fewest = min(held.values())
    if limit is not None and fewest >= limit:
        return []
    return [condition for condition in held if held[condition] == fewest]
