import shutil
import sys
import tempfile
from io import BytesIO
from zipfile import ZipFile

import pytest

PAGE = "/admin/studies/study"


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_the_zip_holds_the_export_of_the_mode_shown(lab, signed_in, scratch):
    lab.publish()
    lab.entered()
    lab.entered(mode="preview").play().finish()
    with signed_in(lab).get(f"{PAGE}/export.zip?mode=preview") as reply:
        archive = ZipFile(BytesIO(reply.data))
    folder = lab.export("--mode", "preview").folder
    assert {name.rstrip("/") for name in archive.namelist()} == {
        path.relative_to(folder).as_posix() for path in folder.rglob("*")
    }
    for name in ("all/participants.csv", "all/reversal.csv"):
        assert archive.read(name) == (folder / name).read_bytes()
    assert not list(scratch.iterdir())


def test_the_payment_file_holds_platform_ids(sqlite_lab, signed_in):
    sqlite_lab.publish()
    sqlite_lab.entered("id=their-own-id").play().finish()
    reply = signed_in(sqlite_lab).get(f"{PAGE}/payments.csv")
    assert "their-own-id" in reply.text
    assert reply.headers["Cache-Control"] == "no-store"


def test_a_failed_export_says_so_and_leaves_nothing(sqlite_lab, signed_in, scratch, monkeypatch):
    sqlite_lab.publish()
    monkeypatch.setattr(sys, "executable", shutil.which("false"))
    reply = signed_in(sqlite_lab).get(f"{PAGE}/export.zip")
    assert reply.status_code == 500
    assert "The export failed" in reply.text
    assert not list(scratch.iterdir())
