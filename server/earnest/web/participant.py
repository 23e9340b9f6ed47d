"""The page behind a study's link."""

import math

from flask import Blueprint, abort, g, render_template, request, url_for

from earnest.money import minor_units
from earnest.participation import devices, entering
from earnest.recruiting.platforms import PLATFORMS
from earnest.store import studies
from earnest.study.settings import Devices
from earnest.web.assets import runtime_modules
from earnest.web.services import services

blueprint = Blueprint("participant", __name__)


@blueprint.get("/s/<name>", strict_slashes=False)
def study_page(name: str) -> str:
    credentials = services().credentials
    with services().database.read() as connection:
        g.study = study = (studies.current(connection, name) if name.isprintable() else None) or abort(404)
        setup = devices.identify(request.user_agent.string)
        ticket = entering.ticket_for(study, request.args, setup, credentials)
        has_room = entering.has_room(connection, study, ticket)
    settings = study.settings
    rules = settings.devices if ticket.mode == "live" else Devices()
    devices.check(setup, rules)
    # Where the link names nobody, the browser itself is the person.
    who = "" if ticket.platform_id == ticket.nonce else ticket.platform_id
    if ticket.mode != "live":
        who = f"{study.version} {ticket.condition} {ticket.first_step}"
    shown = {"open": has_room, "contact": settings.contact, "words": study.words}
    boot = {
        "ticket": credentials.sign_ticket(ticket),
        "scope": credentials.digest("scope", name, ticket.mode, ticket.platform, who)[:16],
        "preview": ticket.mode != "live",
        "devices": {"allow": rules.allow, "min_width": rules.min_width},
        "api": url_for("api.enter").removesuffix("enter"),
    }
    return render_template(
        "participant/study.html",
        boot=boot | shown,
        title=settings.title,
        language=settings.language,
        direction=settings.direction,
        consent=study.consent,
        minutes=math.ceil(study.minutes()),
        pay=study.money(minor_units(settings.pay.base)) if settings.pay.base else None,
        bonus=study.money(study.most_bonus()) if study.most_bonus() else None,
        return_url=PLATFORMS[ticket.platform].way_out(),
        runtime_modules=runtime_modules(),
        **shown,
    )
