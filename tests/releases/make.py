"""Stores a small database as this release writes it, with its export: `PYTHONPATH=tests:. python -m releases.make`.

Run it once for each release that changes the tables. What it wrote for an earlier release is never made again.
"""

import json
import sqlite3
import tarfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from earnest.simulation.people import Person
from earnest.store import ledger, overrides, studies
from earnest.study.loading import load_study
from support.commands import earnest
from support.lab import Lab


def fill(lab):
    """Two versions of every task, with finishers, a decision, a part payment, a withdrawal and someone in mid-run."""
    folder = lab.folder / "battery"
    earnest("init", folder, "--template", "battery")
    visitors = []
    for number in range(4):
        (folder / "debrief.md").write_text(f"Wording {number // 2}.")
        lab.study = load_study(folder)
        studies.publish(lab.database, lab.study)
        visitors.append(lab.entered(f"PROLIFIC_PID=person{number}"))
    careful, careless, midway, withdrawn = visitors
    careful.play().finish()
    careless.play(person=Person("careless", careless=True)).finish()
    midway.play("survey", "text")
    withdrawn.play("survey").call("withdraw")
    lab.scorer.work()
    careless_id, midway_id = (lab.credentials.read_token(each.token).participant_id for each in (careless, midway))
    with lab.database.write() as connection:
        overrides.decide(connection, careless_id, "include", "owner", "An example 🎣", blind=False)
        ledger.enter_part_payment(connection, midway_id, 50, "GBP", "owner", "An example")
    lab.scorer.work()
    return {"finished": [careful.token, careful.finish()["code"]], "midway": midway.token}


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        lab = Lab(Path(scratch), f"{scratch}/live.db")
        (lab.folder / "tokens.json").write_text(json.dumps(fill(lab)))
        with closing(sqlite3.connect(lab.location)) as source:
            source.execute("VACUUM INTO ?", [f"{scratch}/earnest.db"])
        (lab.export().folder / "all").rename(lab.folder / "all")
        with tarfile.open(Path(__file__).with_name(f"{version('earnest')}.tar.xz"), "x:xz") as archive:
            for name in ("earnest.db", "tokens.json", "all"):
                archive.add(lab.folder / name, name)
