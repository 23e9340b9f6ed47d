"""Copies the pinned browser libraries into static/vendor/ whenever the package is built."""

import shutil
import subprocess
from pathlib import Path

from setuptools import setup

ROOT = Path(__file__).parent


def vendor_browser_libraries() -> None:
    if (ROOT / "PKG-INFO").exists():  # an sdist already holds them
        return
    npm = shutil.which("npm")
    if npm is None:
        raise SystemExit("Building earnest from source needs Node.js, for npm. Install it, or install a wheel.")
    if not (ROOT / "node_modules").exists():
        subprocess.run([npm, "ci", "--omit=dev"], cwd=ROOT, check=True)
    subprocess.run([npm, "run", "--silent", "vendor"], cwd=ROOT, check=True)


vendor_browser_libraries()
setup()
