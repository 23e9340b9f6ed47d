"""Runs the application under a production server, with the scorer beside it."""

import socket
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from flask import Flask

from earnest.background.companion import Companion
from earnest.cli import links
from earnest.cli.options import say
from earnest.errors import UserError
from earnest.participation import admission
from earnest.participation.credentials import Credentials
from earnest.store import studies
from earnest.store.database import Database
from earnest.store.opening import open_database, signing_secret
from earnest.study.model import Study
from earnest.web.accounts import sign_in_link
from earnest.web.app import create_app
from earnest.web.dashboard_links import study_links

# Threads mostly wait for a commit, and the more of them wait, the more share one.
THREADS = 64
CONNECTIONS = 4000


@dataclass
class Site:
    database: Database
    listener: socket.socket
    url: str
    companions: list[Companion]


def open_site(loaded: Sequence[Study], location: str, host: str, port: int) -> Site:
    """Publish the studies and print their links. The port is taken first, so that a clash changes nothing."""
    try:
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise UserError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host.") from error
    database = open_database(location, create=True)
    credentials, url = Credentials(signing_secret(database)), links.base_url(host, port)
    say(f"Database: {database.name}")
    with database.read() as connection:
        known = {*studies.names(connection), *(study.name for study in loaded)}
    for study in loaded:
        admission.check_names(study, known)
    for study in loaded:
        studies.publish(database, study)
        say(f"\n{study.name} (version {study.version})")
        for label, link in study_links(study, url, credentials).items():
            say(f"  {label + ':':<19}{link}")
    say(f"\nDashboard sign-in: {sign_in_link(url, credentials)}")
    say("It is good for one hour; `earnest sign-in` prints another.\n")
    say("Press Ctrl+C to stop.")
    return Site(database, listener, url, [Companion("earnest.background.scorer", database.location)])


def run(site: Site, workers: int) -> None:
    site.database.close()  # a connection must not cross a fork
    for companion in site.companions:
        companion.keep_running()
    if sys.platform == "win32":
        run_waitress(site)
    else:
        run_gunicorn(site, workers)


def run_gunicorn(site: Site, workers: int) -> None:
    import resource

    from gunicorn.app.base import BaseApplication
    from gunicorn.arbiter import Arbiter

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(2 * CONNECTIONS, hard % 2**63)), hard))
    settings: dict[str, Any] = {
        "bind": f"fd://{site.listener.detach()}",
        "workers": workers,
        "worker_class": "gthread",
        "threads": THREADS,
        "worker_connections": CONNECTIONS,
        "keepalive": 30,
        "graceful_timeout": 3,
        "loglevel": "warning",
        "control_socket_disable": True,
    }

    class Application(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in settings.items():
                self.cfg.set(name, value)

        def load(self) -> Flask:
            return create_app(site.database)

    class Supervisor(Arbiter):  # type: ignore[misc]
        def manage_workers(self) -> None:
            for companion in site.companions:
                companion.keep_running()
            super().manage_workers()

    Supervisor(Application()).run()


def run_waitress(site: Site) -> None:
    import waitress

    waitress.serve(create_app(site.database), sockets=[site.listener], threads=THREADS, connection_limit=500)
