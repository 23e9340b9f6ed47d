"""Writes an export from one snapshot of the log, a few hundred people at a time."""

import pickle
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from earnest.analysis.factors.exported import study_dimensions
from earnest.columns import Columns
from earnest.errors import UserError
from earnest.exporting.codebook import write_codebook
from earnest.exporting.folder import replacing
from earnest.exporting.found_columns import FoundColumns
from earnest.exporting.layout import PAYMENTS, layout
from earnest.exporting.report import report_html
from earnest.participation.record import Record, read_records
from earnest.recruiting import payment
from earnest.screening import decisions
from earnest.screening.copies import Copies
from earnest.screening.key import Key
from earnest.screening.tidy import tidy
from earnest.store import ledger, participants, studies
from earnest.store.database import Database
from earnest.store.participants import COMPLETE, WITHDRAWN, Participant
from earnest.study import catalogue
from earnest.study.model import Study
from earnest.tables.text import decode
from earnest.tables.writing import CsvWriter, write_table

EVENTS_PER_CHUNK = 40_000


@dataclass
class Exported:
    people: list[Participant]
    """Those who withdrew too: they are in no table, but may be owed money."""
    table: pd.DataFrame
    """As participants.csv, indexed by participant."""
    bonus_statuses: dict[int, str]
    warnings: list[str]


def export(database: Database, name: str, mode: str, folder: Path, report: Callable[[int, int], None]) -> Exported:
    with replacing(folder) as staging, TemporaryDirectory(dir=staging) as spool:
        # Who is included can depend on everyone, so the long tables wait on disk until that is known.
        chunks: list[Path] = []
        measures, responses = [], []
        designs: list[dict[str, str]] = []
        with database.read() as connection:
            versions, everyone = studies.in_use(connection, name, mode), participants.of_study(connection, name, mode)
            accounts = ledger.accounts(connection, name, mode)
            people = [person for person in everyone if person.status != WITHDRAWN]
            found = FoundColumns({person.pseudonym: person.platform_id for person in people})
            for chunk in _chunks(people):
                records = read_records(connection, chunk)
                designs += map(_design, records)
                tables = tidy(records)
                found.see(tables.trials)
                measures.append(tables.measures)
                responses.append(tables.responses)
                chunks.append(Path(spool, str(len(chunks))))
                chunks[-1].write_bytes(pickle.dumps({**tables.trials, "interactions": tables.interactions}))
                report(sum(map(len, measures)), len(people))

        facts = _facts(people)
        facts = facts.join(pd.DataFrame(designs, facts.index))
        answers, own = (pd.concat([facts[[]][:0], *parts]) for parts in (responses, measures))
        verdicts = decisions.screen(Key.of(versions), answers, own, facts["status"])
        table = pd.concat([facts, verdicts.table], axis=1)
        statuses = _bonus_statuses(accounts, verdicts)
        table["bonus_status"] = [statuses[person.id] for person in people]

        files, warnings = found.added_to(layout(versions)), []
        try:
            if dimensions := study_dimensions(versions[-1]):
                table = table.join(dimensions.scores(answers.reindex(table.index), facts["status"] == COMPLETE))
                files["participants"] = {**files["participants"], **dimensions.columns}
        except UserError as error:  # A faulty file of weights must not keep anyone from their data.
            warnings.append(f"The export has no dimensions. {error}")
        wide = {"participants": table, "responses": facts[["status", "condition"]].join(answers)}
        wide = {file: frame.rename_axis("participant").reset_index() for file, frame in wide.items()}
        copies = Copies(answers[facts["status"] == COMPLETE])
        _write_tables(staging, files, found, copies, wide, chunks, table.index[table["included"]])
        write_codebook(staging / "codebook.csv", files)
        (staging / "report.html").write_text(report_html(versions, mode, table, verdicts.flags, len(everyone)), "utf-8")
        _write_versions(staging, versions)
    return Exported(everyone, table, statuses, warnings)


def write_payments(path: Path, exported: Exported) -> None:
    """The only file that links pseudonyms to platform IDs."""
    people, included = exported.people, exported.table["included"].to_dict()
    rows = [
        {
            "participant": person.pseudonym,
            "platform_id": person.given_id,
            "submission_id": person.platform_details.get("session_id"),
            "included": included.get(person.pseudonym, False),
            "bonus_status": exported.bonus_statuses[person.id],
        }
        for person in people
    ]
    write_table(path, pd.DataFrame(rows).join(_facts(people).reset_index(drop=True)), PAYMENTS)


def _bonus_statuses(accounts: Sequence[ledger.Account], verdicts: decisions.Verdicts) -> dict[int, str]:
    """By this export's own verdicts, since the scorer may be behind or off."""
    included = verdicts.table["included"].to_dict()
    twins = {flag.participant for flag in verdicts.flags if flag.rule.measure == ledger.DUPLICATE}
    return {
        account.person.id: payment.bonus_status(
            account._replace(included=included.get(name := account.person.pseudonym, False), duplicate=name in twins)
        )
        for account in accounts
    }


def _design(record: Record) -> dict[str, str]:
    levels = record.study.settings.levels_by_condition()[record.person.condition]
    return {**levels, "step_order": " ".join(run.step.name for run in record.runs)}


def _chunks(people: Sequence[Participant]) -> list[list[Participant]]:
    chunks: list[list[Participant]] = []
    size = EVENTS_PER_CHUNK
    for person in people:
        if size >= EVENTS_PER_CHUNK:
            chunks.append([])
            size = 0
        chunks[-1].append(person)
        size += person.n_events + 20
    return chunks


def _facts(people: Sequence[Participant]) -> pd.DataFrame:
    def when(ms: int | None) -> str | None:
        return None if ms is None else f"{datetime.fromtimestamp(ms / 1000, UTC):%Y-%m-%dT%H:%M:%SZ}"

    shown = [
        {
            **person._asdict(),
            "started_at": when(person.started_at),
            "finished_at": when(person.finished_at),
            "pay": payment.is_owed_pay(person),
            "bonus": None if person.bonus is None else person.bonus / 100,
        }
        for person in people
    ]
    names = [*catalogue.RUN, *(catalogue.RECORD.keys() - {"step_order"}), "pay", "bonus", "currency"]
    return pd.DataFrame(shown, pd.Index([person.pseudonym for person in people], dtype="str"), names)


def _write_tables(
    folder: Path,
    files: dict[str, Columns],
    found: FoundColumns,
    copies: Copies,
    wide: dict[str, pd.DataFrame],
    chunks: list[Path],
    included: pd.Index,
) -> None:
    with ExitStack() as stack:
        writers = {}
        for sample in ("all", "clean"):
            (folder / sample).mkdir()
            for file, columns in files.items():
                writers[sample, file] = stack.enter_context(CsvWriter(folder / sample / f"{file}.csv", columns))
        for chunk in (None, *chunks):
            tables: dict[str, pd.DataFrame] = pickle.loads(chunk.read_bytes()) if chunk else wide
            for file, unsettled in tables.items():
                table = copies.marked(file, found.settled(file, unsettled))
                writers["all", file].write(table)
                writers["clean", file].write(table[table["participant"].isin(included)])


def _write_versions(folder: Path, versions: Sequence[Study]) -> None:
    """The frozen study, without its completion codes."""
    secrets = {secret for study in versions for secret in study.settings.recruiting.secrets()}
    for study in versions:
        root = folder / "study" if study is versions[-1] else folder / "versions" / study.version
        for name, content in study.files.items():
            if name.endswith((".toml", ".md", ".txt", ".js", ".html")):
                # A published file was never read as text, so it may not be any.
                text = content.decode(errors="surrogateescape") if name in study.public_files else decode(content)
                for secret in sorted(secrets, key=len, reverse=True):
                    stand_in = "https://example.org/removed" if "://" in secret else "REMOVED"
                    text = re.sub(rf"(?<![\w-]){re.escape(secret)}(?![\w-])", stand_in, text)
                content = text.encode(errors="surrogateescape")
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
