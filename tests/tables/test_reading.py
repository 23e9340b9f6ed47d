import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from earnest.columns import Column
from earnest.errors import UserError
from earnest.tables import reading
from earnest.tables.table import Table

COLUMNS = {
    "participant": Column("", "text", scoring="required"),
    "rt_ms": Column("", "number", scoring="required"),
    "won": Column("", "flag", scoring="required"),
    "side": Column("", "text", codes=("left", "right"), scoring="optional"),
    "trial": Column("", "integer", scoring="optional"),
    "note": Column("", "text"),
}
CLEAN = "participant,rt_ms,won\n007,1234.5,1\nNA,,0\nZoë,12,1\n"
EXPECTED = pd.DataFrame({"participant": ["007", "NA", "Zoë"], "rt_ms": [1234.5, np.nan, 12], "won": [1.0, 0, 1]})
ROWS = [["participant", "rt_ms", "won"], ["007", 1234.5, True], ["NA", None, False], ["Zoë", 12, 1]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return reading.read_table(path, COLUMNS)

    return read


SAVED_OTHER_WAYS = {
    "clean": CLEAN,
    "crlf and bom": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": CLEAN.replace("\n", "\r"),
    "windows-1252": CLEAN.encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "sep line": "sep=|\n" + CLEAN.replace(",", "|"),
    "decimal commas": "participant;rt_ms;won\n007;1.234,5;1\nNA;;0\nZoë;12,0;1",
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "titles": 'Étude 2\nParticipant,all\n"a, b\nc"\n\n' + CLEAN,
    "empty rows": CLEAN.replace("NA,", "\n,,\n  \nNA,") + "\n\n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "empty cells past the header": CLEAN.replace(",1\n", ",1,,\n"),
    "header spelling": CLEAN.replace("participant,rt_ms,won", "Participant ,RT (ms),WON"),
    "camel case": CLEAN.replace("rt_ms", "rtMs"),
    "padding": 'participant, rt_ms, won\n 007 , "1234.5", yes\nNA, n/a , No\n "Zoë",12 ,1.0\n',
    "write.csv": '"","participant","rt_ms","won"\n"1","007",1234.5,TRUE\n"2","NA",NA,FALSE\n"3","Zoë",12,TRUE\n',
    "write.table": '"participant","rt.ms","won"\n"1","007",1234.5,TRUE\n"2","NA",NA,FALSE\n"3","Zoë",12,TRUE\n',
    "unused twins": CLEAN.replace("\n", ",note,note\n"),
    "parquet with an index": EXPECTED.rename(columns={"rt_ms": "rtMs"}).set_index("participant").to_parquet(),
    "xlsx": workbook(notes=[["participant"], ["is the ID"]], data=[["Title"], [], *ROWS]),
}


@pytest.mark.parametrize("way", SAVED_OTHER_WAYS)
def test_a_file_saved_another_way_reads_the_same(read, way):
    pd.testing.assert_frame_equal(read(SAVED_OTHER_WAYS[way]).typed(COLUMNS), EXPECTED)


HEADER = "participant,rt_ms,won\n"
REFUSED = {
    "row 5, column 'rt_ms': 'fast' is not a number": "Title\n" + HEADER + '"a\nb",1,1\n\nb,fast,1\n',
    "row 3, column 'rt_ms': 'slow'": workbook(data=[[], ROWS[0], ["a", "slow", 1]]),
    "row 2, column 'rt_ms': '1,234' could have decimals": HEADER + 'a,"1,234",1\n',
    "row 2, column 'rt_ms': '1.234' could have decimals": "participant;rt_ms;won\na;1.234;1\n",
    "row 3, column 'rt_ms': '1,2' is not a number": HEADER + 'a,0.5,1\nb,"1,2",1\n',
    "'inf' is not a finite number": HEADER + "a,inf,1\n",
    "'2' is not one of 0, 1": HEADER + "a,1,2\n",
    "'1.5' is not a whole number": "trial," + HEADER + "1.5,a,1,1\n",
    "'up' is not one of left, right": "side," + HEADER + "up,a,1,1\n",
    "columns 1 and 4 are both named 'won'": "Won," + HEADER + "1,a,1,1\n",
    "row 5: the header has 3 cells.* has 2": CLEAN + "b,12",
    "row 2: the header has 3 cells.* has 4": HEADER + "a,1,5,1\n",
    "row 2: a quoted cell does not end": 'rt_ms,won,participant\n1,1,"a\n2,1,b\n',
    "row 5: 'Total' looks like a summary": CLEAN + "Total,1246.5,\n",
    "columns 'rt_ms', 'won'.*\n.*Did you mean 'rt'": "participant,rt\na,1\n",
    "sheets 'one', 'two' could each be": workbook(one=ROWS, two=ROWS),
    "is empty": "",
    "cut short": gzip.compress(CLEAN.encode())[:-10],
    "damaged or has a password": workbook(data=ROWS)[:-100],
    "not text": b"\x89PNG\0\0",
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_wrong_or_ambiguous_file_is_refused_by_place(read, message):
    with pytest.raises(UserError, match=rf"data\.csv.*{message}"):
        read(REFUSED[message]).typed(COLUMNS)


@pytest.mark.parametrize(
    ("rows", "value"),
    [
        ("rt_ms;x\n1.234;0,5", 1234),
        ("rt_ms;x\n1.234;0.5", 1.234),
        ("rt_ms;x\n1,234;0,5", 1.234),
        ("rt_ms\tx\n1.234\t0,5", 1234),
        ("rt_ms\tx\n1.234\t5", 1.234),
        ('rt_ms,x\n"1,234",0.5', 1234),
        ('rt_ms,x\n1.234,"1,2"\nNA,1', 1.234),
    ],
)
def test_other_columns_settle_the_decimal_mark(read, rows, value):
    assert read(rows).numbers("rt_ms")[0] == value


@pytest.mark.parametrize("content", [HEADER, HEADER.strip(), workbook(data=ROWS[:1])], ids=["csv", "no end", "xlsx"])
def test_a_header_alone_is_a_table_without_rows(read, content):
    pd.testing.assert_frame_equal(read(content).typed(COLUMNS), EXPECTED[:0])


def test_the_size_limit_holds_after_decompressing(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 10_000)
    for content in (CLEAN * 1000, gzip.compress(CLEAN.encode() * 1000), workbook(data=ROWS * 50)):
        with pytest.raises(UserError, match="the most that earnest reads"):
            read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"absent\.csv cannot be read"):
        reading.read_table(tmp_path / "absent.csv", COLUMNS)


def test_labels_ignore_case_and_spacing_and_outrank_missing_marks(read):
    table = read("item\nNot  at ALL\nn/a\n2\nNA\n")
    np.testing.assert_equal(table.numbers("item", labels={"Not at all": 0, "N/A": 1}), [0, 1, 2, np.nan])


def test_text_is_kept_as_typed(read):
    assert read("participant\n'=1\n''a\n't Hart\n").text("participant").tolist() == ["=1", "'a", "'t Hart"]
    assert read(workbook(data=[["participant"], [12.0]])).text("participant").tolist() == ["12"]


def test_a_frame_is_converted_like_a_file():
    frame = pd.DataFrame(
        {"Participant": [12.0, np.nan], "rt_ms": ["1.5", None], "won": [True, False], "side": [" LEFT", None]}
    )
    table = Table.from_frame(frame)
    expected = {"participant": ["12", ""], "rt_ms": [1.5, np.nan], "won": [1.0, 0], "side": ["left", ""]}
    pd.testing.assert_frame_equal(table.typed(COLUMNS), pd.DataFrame(expected))
    with pytest.raises(UserError, match="the table, row 2, column 'Participant': the cell is empty"):
        table.text("participant", required=True)


def test_long_numeric_ids_in_a_frame_keep_their_digits():
    frame = pd.DataFrame({"participant": [447700900123.0]})
    assert Table.from_frame(frame).text("participant").tolist() == ["447700900123"]
