"""Bytes to text, for every file that people hand us."""

from charset_normalizer import from_bytes

from earnest.errors import UserError


def decode(content: bytes) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file. The error names no file: the caller does."""
    # So small a sample leaves the choice to the byte-order mark and to validity. Statistics misjudge short files.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in str(match):
        raise UserError("This is not a text file in a known encoding. Save it as UTF-8 text.")
    return str(match)
