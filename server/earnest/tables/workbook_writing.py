"""A workbook of one sheet, in which no text can become a formula, a date or a number.

Arrow builds the cells a column at a time. The libraries for xlsx take a Python call for each, and a study has millions.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pyarrow.compute as pc

from earnest.columns import Columns
from earnest.tables.writing import Write

MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT = 1_048_576, 16_384, 32_767

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN, _LINKS = f"{_SCHEMAS}/spreadsheetml/2006/main", f"{_SCHEMAS}/officeDocument/2006/relationships"
_KIND = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_HEADER, _TEXT = 1, 2  # Places in `cellXfs`. `quotePrefix` keeps a cell text even when someone edits it.
_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{_KIND}.sheet.main+xml"/>'
    f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_KIND}.worksheet+xml"/>'
    f'<Override PartName="/xl/styles.xml" ContentType="{_KIND}.styles+xml"/></Types>',
    "_rels/.rels": f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{_LINKS}/officeDocument" Target="xl/workbook.xml"/></Relationships>',
    "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}"><bookViews><workbookView/></bookViews>'
    '<sheets><sheet name="data" sheetId="1" r:id="rId1"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{_LINKS}/worksheet" Target="worksheets/sheet1.xml"/>'
    f'<Relationship Id="rId2" Type="{_LINKS}/styles" Target="styles.xml"/></Relationships>',
    "xl/styles.xml": f'<styleSheet xmlns="{_MAIN}"><fonts><font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>'
    "<borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs>"
    '<cellXfs><xf xfId="0"/><xf xfId="0" fontId="1" applyFont="1"/><xf xfId="0" quotePrefix="1"/></cellXfs>'
    '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>',
}
_OPENING = (
    f'<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
    '<sheetFormatPr defaultColWidth="16" defaultRowHeight="15"/><sheetData>'
)
# XML's own marks, what XML cannot hold, and what Excel would take for its way of writing that.
_SPECIAL = re.compile(r"[&<>\r]|([\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_))")


class TooLargeError(Exception):
    """Says what the table has that Excel cannot hold."""


@contextmanager
def xlsx_file(path: Path, columns: Columns) -> Iterator[Write]:
    if len(columns) > MOST_COLUMNS:
        raise TooLargeError(f"more than {MOST_COLUMNS:,} columns")
    rows, waiting = 0, path.with_suffix(".xml")

    def write(table: pa.Table, style: int = _TEXT) -> None:
        nonlocal rows
        if (rows := rows + len(table)) > MOST_ROWS:
            raise TooLargeError(f"more than {MOST_ROWS - 1:,} rows")
        cells = [_cells(values.combine_chunks(), style) for values in table.columns]
        sheet.write("".join(pc.binary_join_element_wise("<row>", *cells, "</row>", "").to_pylist()).encode())

    try:
        # By way of a file, so that ZipFile knows the size and uses its 64-bit form only if it must.
        with waiting.open("wb") as sheet:
            sheet.write(_OPENING.encode())
            write(pa.table({name: [name] for name in columns}), _HEADER)
            yield write
            sheet.write(b"</sheetData></worksheet>")
        with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=2) as book:
            for name, content in _PARTS.items():
                book.writestr(name, content)
            book.write(waiting, "xl/worksheets/sheet1.xml")
    finally:
        waiting.unlink()


def _cells(values: pa.Array, style: int) -> pa.Array:
    if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        return pc.binary_join_element_wise("<c><v>", values.cast(pa.string()), "</v></c>", "").fill_null("<c/>")
    encoded = values.dictionary_encode()
    distinct = pa.array([_text_cell(text, style) for text in encoded.dictionary.to_pylist()], pa.string())
    return distinct.take(encoded.indices).fill_null("<c/>")


def _text_cell(text: str, style: int) -> str:
    if len(text.encode("utf-16-le")) > 2 * LONGEST_TEXT:
        raise TooLargeError(f"a text of more than {LONGEST_TEXT:,} characters")
    safe = _SPECIAL.sub(lambda found: f"_x{ord(found[0]):04X}_" if found[1] else f"&#{ord(found[0])};", text)
    return f'<c s="{style}" t="inlineStr"><is><t xml:space="preserve">{safe}</t></is></c>'
