"""The application factory."""

from importlib.resources import files

from flask import Flask, Response, g, redirect, url_for

from earnest.participation.credentials import Credentials
from earnest.participation.messages import MAX_BODY_BYTES
from earnest.store.database import Database
from earnest.store.events import EventLog
from earnest.store.opening import signing_secret
from earnest.web import (
    accounts,
    api,
    assets,
    dashboard,
    dashboard_payments,
    dashboard_support,
    participant,
    problems,
    study_files,
    uploads,
)
from earnest.web.policy import content_policy
from earnest.web.services import Services, services


def create_app(database: Database) -> Flask:
    app = Flask("earnest", static_folder=None, template_folder=str(files("earnest.templates")))
    credentials = Credentials(signing_secret(database))
    app.extensions["earnest"] = Services(database, credentials, EventLog(database))
    app.config.update(SECRET_KEY=credentials.digest("session"), MAX_CONTENT_LENGTH=MAX_BODY_BYTES)
    accounts.set_up(app)
    for module in (
        accounts,
        api,
        assets,
        dashboard,
        dashboard_payments,
        dashboard_support,
        participant,
        problems,
        study_files,
    ):
        app.register_blueprint(module.blueprint)
    app.wsgi_app = uploads.shortcut(app.wsgi_app, app.extensions["earnest"])  # type: ignore[method-assign, assignment]
    app.after_request(_protect)
    app.add_url_rule("/", "root", lambda: redirect(url_for("dashboard.home")))
    app.add_url_rule("/healthz", view_func=_health)
    return app


def _protect(response: Response) -> Response:
    if response.mimetype == "text/html":
        response.headers.setdefault("Content-Security-Policy", content_policy(g.get("study")))
        response.headers.setdefault("Cache-Control", "no-store")
        # Links hold platform IDs and keys, which other sites must not learn.
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"
    return response


def _health() -> dict[str, str]:
    signing_secret(services().database)
    return {"status": "ok"}
