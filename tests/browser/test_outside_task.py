import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd

from browser.driver import Visitor
from support.commands import serving
from support.studies import write_study

GUIDE = Path(__file__).parents[2] / "docs" / "tasks" / "writing.md"


def test_the_task_in_the_guide_installs_and_runs_with_no_change_to_earnest(tmp_path, monkeypatch, chromium):
    def run(*command):
        subprocess.run([sys.executable, "-m", *command], cwd=tmp_path, check=True)

    for name, text in re.findall(r"^`(\S+)`\n```\w+\n(.*?)^```", GUIDE.read_text(), re.MULTILINE | re.DOTALL):
        (tmp_path / "package" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "package" / name).write_text(text)
    run("pip", "install", "--quiet", "--no-build-isolation", "--no-index", "--target", "installed", "./package")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"), prepend=os.pathsep)
    study = write_study(
        tmp_path / "digits", '[[steps]]\ntask = "parity"\ntrials = 3\nbonus = { per_point = 0.1, max = 1 }'
    )

    with serving(study, database=tmp_path / "earnest.db") as server, chromium.new_context() as context:
        person = Visitor(context.new_page(), f"{server.url}/s/digits", "abc", "keyboard")
        person.begin()
        person.read_instructions()
        person.press("Start")
        for digit in person.step("parity")["view"]["digits"]:
            person.respond(digit % 2, ("e", "o"))
        person.sees("£0.30")
        run("earnest", "simulate", "digits", "--url", server.url, "-n", "4", "--careless", "0")
    run("earnest", "export", "digits", "-o", "out", "--mode", "simulated")
    run("earnest", "score", "parity", "out/all/parity.csv", "-o", "scored.csv")
    assert pd.read_csv(tmp_path / "scored.csv")[["n_trials", "accuracy"]].to_numpy().tolist() == [[3, 1]] * 4
