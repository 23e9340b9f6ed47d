import re
from pathlib import Path

import click

from earnest.cli.options import PATH, say
from earnest.errors import UserError
from earnest.study.files import LIBRARY
from earnest.study.loading import load_study
from earnest.study.wording import FILE
from earnest.task import task_folder

TABLE_HEADER = re.compile(r"^(\[\[?)(?=[\w.]+\]\]?$)", re.MULTILINE)


@click.command()
@click.argument("folder", metavar="STUDY", type=PATH)
def wording(folder: Path) -> None:
    """Write every sentence of the pages and tasks of STUDY to its wording.toml, to translate or reword."""
    study = load_study(folder, keys_only=True)
    path = (folder if folder.is_dir() else folder.parent) / FILE
    if path.exists():
        raise UserError(f"{path} already exists. Move it away first, so that your own wording is not lost.")
    sources = {"pages": LIBRARY} | {step.kind: task_folder(step.kind) for step in study.steps()}
    tables = [
        f"[{name}]\n" + TABLE_HEADER.sub(rf"\g<1>{name}.", (source / FILE).read_text("utf-8"))
        for name, source in sources.items()
    ]
    path.write_text("\n".join(tables), "utf-8")
    say(f"Wrote {path}. Change the text in quotes and keep the {{placeholders}}; delete what you do not change.")
