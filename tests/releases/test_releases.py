import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from earnest.store.opening import open_database
from support.commands import Export, earnest, export
from support.lab import Lab, Visitor


def row_counts(path):
    with closing(sqlite3.connect(path)) as connection:
        tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: connection.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables}


@pytest.mark.parametrize("release", sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name)
def test_a_database_from_a_release_opens_whole(release, tmp_path, database_url):
    then = tmp_path / "then"
    with tarfile.open(release) as archive:
        archive.extractall(then, filter="data")
    location, counts = str(then / "earnest.db"), row_counts(then / "earnest.db")
    open_database(location).close()
    assert row_counts(location).items() >= counts.items()
    if database_url.startswith("postgresql"):
        earnest("backup", "-o", tmp_path / "old.backup", "--database", location)
        earnest("restore", tmp_path / "old.backup", "--database", location := database_url)

    now = export("battery", location, tmp_path / "now")
    for name in (path.stem for path in (then / "all").iterdir()):
        stored = Export(then)[name]
        pd.testing.assert_frame_equal(now[name][stored.columns], stored, check_dtype=False, atol=1e-5, obj=name)

    lab, tokens = Lab(tmp_path, location), json.loads((then / "tokens.json").read_text())
    visitor = Visitor(lab, "")
    visitor.token, code = tokens["finished"]
    assert visitor.finish()["code"] == code
    visitor.token = tokens["midway"]
    assert [name for name, step in visitor.resume().steps.items() if step["done"]] == ["survey", "text"]
    lab.database.close()
