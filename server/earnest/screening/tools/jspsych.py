"""jsPsych: a row for each trial, with a survey's answers as JSON in `response` (`responses` before version 6.3)."""

import json
import re

import pandas as pd

from earnest.errors import UserError
from earnest.screening.tools.sheet import Sheet
from earnest.tables.header import normalise
from earnest.tables.table import Table

_UNNAMED = re.compile(r"(P\d+_)?Q\d+")
_PAGE_NAMES = ("questionnaire", "survey", "instrument", "scale", "task", "name")


class JsPsych(Sheet):
    def __init__(self, table: Table, id_column: str | None) -> None:
        super().__init__(table, id_column)
        if self.id_column is None:
            raise UserError(
                f"{table.name} has a row for each jsPsych trial. Name the column that tells people apart with --id."
            )
        self.notes.insert(0, "Read as jsPsych trials. They do not say who finished, so everyone counts as a finisher.")
        pages = self._pages(table)
        kinds, rts = table.text("trial_type").tolist(), table.numbers("rt") if "rt" in table else None
        prefixes = self._prefixes(table, self.id_column, pages)
        answers, times = [], []
        for row, page in pages.items():
            for key, answer in page.items():
                name = prefixes[row] + key if _UNNAMED.fullmatch(key) else key
                answers.append((row, name, answer if isinstance(answer, str) else json.dumps(answer)))
                if rts is not None:  # Each item has an equal share of its page's time.
                    times.append((row, f"{name}_ms", f"{rts[row] / len(page):.0f}"))
                if kinds[row] == "survey-likert":
                    self.from_zero.add(name)
        self.from_zero = set(map(normalise, self.from_zero))
        cells = pd.DataFrame(answers + times, columns=["row", "name", "text"])
        self.table = table.widened(self.id_column, ["condition"], cells)

    @staticmethod
    def wrote(table: Table) -> bool:
        return "trial_type" in table and ("response" in table or "responses" in table)

    @staticmethod
    def _pages(table: Table) -> dict[int, dict[str, object]]:
        pages = {}
        for column in (name for name in ("responses", "response") if name in table):
            cells = table.text(column)
            cells = cells[cells.str.match(r"\{.")]
            for row, cell in zip(cells.index.tolist(), cells.tolist(), strict=True):
                try:
                    pages[row] = json.loads(cell)
                except (ValueError, RecursionError):
                    table.refuse(row, column, f"{cell[:60]!r} is not whole JSON. Export the file again.")
        if not pages:
            raise UserError(f"{table.name}: no cell of the column 'response' holds a survey's answers, as JSON.")
        return dict(sorted(pages.items()))

    def _prefixes(self, table: Table, id_column: str, pages: dict[int, dict[str, object]]) -> dict[int, str]:
        """Questions without a name are Q0, Q1 and so on in every trial, so they take the trial's name or number."""
        rows = [row for row, page in pages.items() if any(map(_UNNAMED.fullmatch, page))]
        people = table.text(id_column)[rows]
        if not people.duplicated().any():
            return dict.fromkeys(rows, "")
        for column in (name for name in _PAGE_NAMES if name in table):
            names = table.text(column)[rows]
            if (names != "").all() and not pd.concat([people, names], axis=1).duplicated().any():
                return dict(zip(rows, names + "_", strict=True))
        if people.value_counts().nunique() > 1:
            table.refuse(
                rows[0],
                "response" if "response" in table else "responses",
                "the questions have no names, and people have different numbers of such trials, so they cannot be "
                "matched. Add a column 'questionnaire' that names each trial.",
            )
        self.notes.append(
            "Unnamed questions are called page1_Q0 and so on, which is right only if everyone had the pages in one "
            "order. If not, add a column 'questionnaire' that names each trial."
        )
        return {row: f"page{nth + 1}_" for row, nth in zip(rows, people.groupby(people).cumcount(), strict=True)}
