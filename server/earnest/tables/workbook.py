"""Choosing the sheet of a workbook, and turning its cells into the text that a CSV file would hold."""

import io
from collections.abc import Collection, Iterator

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from earnest.errors import UserError
from earnest.tables.delimited import read_rows
from earnest.tables.header import ROWS_SEARCHED, find_header
from earnest.tables.numerals import spell
from earnest.tables.table import Table


def read_workbook(name: str, content: bytes, expected: Collection[str]) -> Table:
    """Reads the visible sheet that has the most expected columns."""
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = [
        workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    headers = [(sheet, find_header(list(_rows(sheet, ROWS_SEARCHED)), expected)) for sheet in sheets if sheet.height]
    if not headers:
        raise UserError(f"{name} is empty: no visible sheet holds anything. Export or save it again.")
    sheet, header = max(headers, key=lambda pair: pair[1].matches)
    alike = [other.name for other, its in headers if its.matches == header.matches]
    if len(alike) > 1 and (header.matches or not expected):
        raise UserError(
            f"{name}: the sheets {', '.join(map(repr, alike))} could each be the table. "
            "Save the right one as a file of its own."
        )
    return read_rows(f"{name}, sheet '{sheet.name}'" if len(sheets) > 1 else name, _rows(sheet), header)


def _rows(sheet: CalamineSheet, limit: int | None = None) -> Iterator[list[str]]:
    for row in sheet.to_python(skip_empty_area=False, nrows=limit):
        yield [spell(cell) if isinstance(cell, float) else str(cell) for cell in row]
