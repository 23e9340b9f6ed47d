"""Signing in and out. A signed link stands in for a password, since making one takes access to the database."""

from dataclasses import dataclass

from flask import Blueprint, Flask, abort, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user, login_user, logout_user
from flask_wtf import FlaskForm
from flask_wtf.csrf import generate_csrf
from itsdangerous import BadData, URLSafeTimedSerializer

from earnest.participation.credentials import Credentials
from earnest.web.accounts_session import ADMIN_PATH, AdminSessions
from earnest.web.services import services

LINK_SECONDS = 3600
SESSION_SECONDS = 12 * 3600

blueprint = Blueprint("accounts", __name__, url_prefix=ADMIN_PATH)
blueprint.add_app_template_global(generate_csrf, "csrf_token")


@dataclass
class Account(UserMixin):  # type: ignore[misc]
    id: str


OWNER = Account("owner")
find_account = {OWNER.id: OWNER}.get


def set_up(app: Flask) -> None:
    app.session_interface = AdminSessions()
    app.config.update(
        PERMANENT_SESSION_LIFETIME=SESSION_SECONDS,
        SESSION_REFRESH_EACH_REQUEST=False,  # or an open dashboard would stay signed in for ever
        SESSION_COOKIE_SAMESITE="Lax",
        WTF_CSRF_TIME_LIMIT=None,
    )
    LoginManager(app, add_context_processor=False).user_loader(find_account)


def sign_in_link(url: str, credentials: Credentials) -> str:
    return f"{url}{ADMIN_PATH}/sign-in?token={_signer(credentials).dumps(OWNER.id)}"


def require_account() -> ResponseReturnValue | None:
    """Runs before every view of the dashboard."""
    if not current_user.is_authenticated:
        return render_template("dashboard/sign_in.html"), 401
    if request.method not in ("GET", "HEAD", "OPTIONS") and not FlaskForm().validate():
        abort(400, "That form was out of date, so nothing was changed. Go back, reload the page and try again.")
    return None


@blueprint.get("/sign-in")
def sign_in() -> ResponseReturnValue:
    token = request.args.get("token")
    if account := _invited_by(token or ""):
        session.permanent = True
        login_user(account)
    if current_user.is_authenticated:
        return redirect(url_for("dashboard.home"))
    return render_template("dashboard/sign_in.html", bad_link=token is not None), 200 if token is None else 403


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    if refusal := require_account():
        return refusal
    logout_user()
    session.clear()
    return redirect(url_for(".sign_in"), 303)


def _invited_by(token: str) -> Account | None:
    try:
        return find_account(_signer(services().credentials).loads(token, max_age=LINK_SECONDS))
    except BadData:
        return None


def _signer(credentials: Credentials) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(credentials.digest("sign-in"))
