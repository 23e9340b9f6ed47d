"""The peers' own Python environments, made on first use."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build" / "bench"


def environment(name: str, requirements: list[str], python: Callable[[], str] = lambda: sys.executable) -> Path:
    """Return the `bin` folder of an environment that holds `requirements`."""
    folder = BUILD / name
    # Written last, so that an interrupted install is made again.
    receipt, wanted = folder / "requirements.txt", "\n".join(requirements)
    if not receipt.exists() or receipt.read_text() != wanted:
        print(f"Installing {name} in {folder}", file=sys.stderr)
        execute(python(), "-m", "venv", "--clear", folder)
        execute(folder / "bin" / "pip", "install", *requirements)
        receipt.write_text(wanted)
    return folder / "bin"


def python39() -> str:
    conda_environment = BUILD / "python3.9"
    conda_python = str(conda_environment / "bin" / "python")
    for python in ("python3.9", conda_python):
        # Being on PATH is not enough: pyenv leaves shims for versions that are not active.
        if shutil.which(python) and subprocess.run([python, "-V"], capture_output=True).returncode == 0:
            return python
    conda = shutil.which("micromamba") or shutil.which("conda")
    if not conda:
        raise RuntimeError(
            "psiTurk needs Python 3.9. Put python3.9, micromamba or conda on PATH, or leave it out with --servers."
        )
    execute(conda, "create", "-y", "-p", conda_environment, "--override-channels", "-c", "conda-forge", "python=3.9")
    return conda_python


def execute(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> None:
    """Run a command, and show its output only if it fails."""
    done = subprocess.run(command, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stdout[-3000:]}")
