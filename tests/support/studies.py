"""Study folders for tests."""

import shutil
from pathlib import Path

import pytest

from earnest.study.files import LIBRARY

REFERENCE = Path(__file__).resolve().parents[3] / "shared" / "reference"

REVERSAL = """
[[steps]]
task = "reversal"
trials = 6
block_length = 3
bonus = { per_point = 0.033, max = 0.25 }
"""
SURVEY = """
[[steps]]
task = "survey"
instrument = "unease"
checks = [{ item = "moon_commute", accept = ["Never"] }]
"""


def write_study(folder, body=SURVEY + REVERSAL, files=None):
    """A study with the starter's instruments and consent. `body` follows the title and contact in study.toml."""
    shutil.copytree(LIBRARY / "templates" / "starter", folder, dirs_exist_ok=True)
    texts = {"study.toml": f'title = "A test"\ncontact = "lab@example.org"\n{body}', **(files or {})}
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def reference(name):
    if not (REFERENCE / name).exists():
        pytest.skip(f"the reference data {name} is not in ../shared/reference")
    return REFERENCE / name
