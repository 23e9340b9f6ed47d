"""The files that a study's steps have published: pictures, sounds and a researcher's own code."""

from flask import Blueprint, Response, abort, request

from earnest.store import studies
from earnest.web import sandbox
from earnest.web.assets import FOREVER, media_type
from earnest.web.services import services

blueprint = Blueprint("study_files", __name__)


@blueprint.get("/files/<version>/<path:path>")
def file(version: str, path: str) -> Response:
    with services().database.read() as connection:
        study = studies.frozen(connection, version) if studies.exists(connection, version) else abort(404)
    if path not in study.public_files:
        abort(404)
    headers = {"Cache-Control": FOREVER, "Content-Security-Policy": sandbox.FILE_POLICY, **sandbox.READABLE}
    response = Response(study.files[path], mimetype=media_type(path), headers=headers)
    # Sound and video are asked for in ranges.
    response.make_conditional(request, accept_ranges=True, complete_length=len(study.files[path]))
    return response
