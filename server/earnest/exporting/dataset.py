"""Gathers tables a chunk at a time, then writes them in the chosen format with what is needed to load them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from earnest.columns import Columns
from earnest.exporting import psych_ds
from earnest.exporting.codebook import Written, write_codebook
from earnest.exporting.folder import SAMPLES, SCRIPTS, replacing
from earnest.exporting.found_columns import FoundColumns
from earnest.exporting.options import Format, Options
from earnest.exporting.public import LEFT_OUT_TABLES, Public
from earnest.exporting.secrets import Secrets
from earnest.exporting.spool import Spool
from earnest.screening.copies import Copies
from earnest.store import participants, studies
from earnest.store.database import Connection
from earnest.study.model import Study
from earnest.tables.workbook_writing import TooLargeError, xlsx_file
from earnest.tables.writing import Write, csv_file, parquet_file, typed

_OPENERS: dict[Format, Callable[[Path, Columns], AbstractContextManager[Write]]] = {
    "csv": csv_file,
    "xlsx": xlsx_file,
    "parquet": parquet_file,
}


@contextmanager
def new_dataset(folder: Path, options: Options) -> Iterator["Dataset"]:
    with replacing(folder) as staging, TemporaryDirectory(dir=staging) as scratch:
        yield Dataset(staging, Spool(Path(scratch)), options)


class Dataset:
    """Call `begin`, then `add` for each chunk, then `write`."""

    versions: Sequence[Study]
    everyone: list[participants.Participant]
    people: list[participants.Participant]
    """Those who have not withdrawn, in the order of the tables."""
    secrets: Secrets

    def __init__(self, folder: Path, spool: Spool, options: Options) -> None:
        self.folder, self._spool, self._options = folder, spool, options
        self._found = FoundColumns()
        self.unreadable: dict[str, str] = {}
        self.warnings: list[str] = []

    def begin(self, connection: Connection, name: str, mode: str) -> None:
        self.versions = studies.in_use(connection, name, mode)
        self.everyone = participants.of_study(connection, name, mode)
        self.people = [person for person in self.everyone if person.status != participants.WITHDRAWN]
        if self._options.public:  # The order of arrival is a time of sorts.
            self.people.sort(key=lambda person: person.pseudonym)
        self.secrets = Secrets(self.versions, self.people)

    def add(self, tables: Mapping[str, pd.DataFrame]) -> None:
        self._found.see(tables)
        self._spool.add(tables)

    def write(self, layout: Mapping[str, Columns], copies: Copies, included: pd.Index | None) -> None:
        """With no `included`, there is no clean/."""
        public = Public(self.versions) if self._options.public else None

        def chunks(name: str) -> Iterator[pd.DataFrame]:
            for chunk in self._spool.chunks(name):
                table = copies.marked(name, self._found.settled(name, chunk))
                yield public.rows(name, table) if public else table

        written: list[Written] = []
        for name, columns in self._found.added_to(layout).items():
            if public and name in LEFT_OUT_TABLES:
                continue
            if public:
                columns = public.columns(name, columns, columns.keys() - layout[name].keys(), chunks(name))
            file = f"{name}.{self._options.format}"
            if self._options.psych_ds:
                file = psych_ds.file_name(self.versions[-1], name, [table.file for table in written])
            try:
                self._write_table(file, self._options.format, columns, chunks(name), included)
            except TooLargeError as error:
                # Whole in another format, rather than cut short or spread over sheets that readers would miss.
                self._write_table(file := f"{name}.csv", "csv", columns, chunks(name), included)
                self.warnings.append(f"The table {name} has {error}, which Excel cannot hold, so it is {file}.")
            written.append(Written(name, file, columns))

        write_codebook(self.folder / "codebook.csv", written)
        for script in SCRIPTS:
            (self.folder / script).write_bytes(files("earnest.library").joinpath("loaders", script).read_bytes())
        if self._options.psych_ds:
            psych_ds.write_description(self.folder, self.versions[-1], (table.columns for table in written))
        if public:
            listed = "".join(f"\n  {name}: {', '.join(gone)}" for name, gone in public.left_out.items())
            self.warnings.append(f"Look through the data before you publish them. Left out:\n  interactions{listed}")
        self.warnings += [
            f"The record of {name} cannot be read ({cause}), so its answers are in no table. The database still has it."
            for name, cause in self.unreadable.items()
        ]

    def _write_table(
        self, file: str, kind: Format, columns: Columns, chunks: Iterator[pd.DataFrame], included: pd.Index | None
    ) -> None:
        root = self.folder / psych_ds.DATA if self._options.psych_ds else self.folder
        with ExitStack() as stack:
            writes = []
            for sample in SAMPLES[:1] if included is None else SAMPLES:
                (root / sample).mkdir(parents=True, exist_ok=True)
                writes.append(stack.enter_context(_OPENERS[kind](root / sample / file, columns)))
            wanted = set() if included is None else set(included)
            for chunk in chunks:
                cells = typed(self.secrets.removed(chunk, columns), columns)
                writes[0](cells)
                if included is not None:
                    clean = chunk["participant"].isin(wanted.intersection(chunk["participant"].unique()))
                    writes[1](cells.filter(clean.to_numpy()))
