"""The leading apostrophe that stops a spreadsheet from running text as a formula."""

import pyarrow as pa
import pyarrow.compute as pc

_RISKY_START = r"(['\t\r]|\s*[=+@-])"


def escape(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, f"^{_RISKY_START}", r"'\1", max_replacements=1)


def unescape(texts: pa.Array) -> pa.Array:
    """Removes only what `escape` could have added, so that a name like `'t Hart` stays whole."""
    return pc.replace_substring_regex(texts, f"^'{_RISKY_START}", r"\1", max_replacements=1)
