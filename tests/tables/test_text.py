import pytest

from earnest.errors import UserError
from earnest.tables.text import decode


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["", "£", 'pay = "£5"\n', "id\nJosé\nZoë\n", "it’s €5…", "1,2\n" * 9000 + "é"])
def test_usual_encodings_come_out_right(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("content", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\x81\x8d\x8f"])
def test_other_bytes_are_refused(content):
    with pytest.raises(UserError, match="not a text file"):
        decode(content)
