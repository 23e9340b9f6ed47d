"""Downloads. `earnest export` makes them in a process of its own, so that this one loads no numeric library."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from flask import Response, abort, current_app, send_file

from earnest.store.database import Database
from earnest.web.dashboard.access import needs, study_blueprint
from earnest.web.dashboard.scope import asked_scope
from earnest.web.services import services

blueprint = study_blueprint("downloads", "")

# Repeated clicks must not take every core from the people who are taking part.
_one_at_a_time = threading.Lock()


@blueprint.get("/<any('export.zip', 'payments.csv'):file>")
@needs("pay")
def download(name: str, file: str) -> Response:
    database = services().database
    with database.read() as connection:
        mode = asked_scope(connection, name).mode
    make = export_zip if file == "export.zip" else payment_file
    return send_file(make(database, name, mode), as_attachment=True, download_name=f"{name}-{mode}-{file}")


def export_zip(database: Database, study: str, mode: str) -> IO[bytes]:
    with _exported(database, study, mode) as scratch:
        file = TemporaryFile()  # noqa: SIM115 - the response closes it, which deletes it
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for path in sorted((scratch / "export").rglob("*")):
                archive.write(path, path.relative_to(scratch / "export"))
    file.seek(0)
    return file


def payment_file(database: Database, study: str, mode: str) -> IO[bytes]:
    with _exported(database, study, mode, "--payments", "payments.csv") as scratch:
        return BytesIO((scratch / "payments.csv").read_bytes())


@contextmanager
def _exported(database: Database, study: str, mode: str, *options: str) -> Iterator[Path]:
    command = [sys.executable, "-P", "-m", "earnest", "export", "-o", "export", "--mode", mode, *options, "--", study]
    # In the environment, since a command line shows its password to every user of the machine.
    environment = {**os.environ, "EARNEST_DATABASE_URL": database.location, "OPENBLAS_NUM_THREADS": "1"}
    with _one_at_a_time, TemporaryDirectory(prefix="earnest-download-") as scratch:
        run = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, text=True, errors="replace")
        if run.returncode:
            # What it printed can quote an answer, so that stays out of the log.
            current_app.logger.error("The export of %s failed, with exit status %s.", study, run.returncode)
            abort(500, "The export failed. `earnest export` on the server says why. The stored data are unharmed.")
        yield Path(scratch)
