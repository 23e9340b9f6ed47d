"""The leading apostrophe that stops a spreadsheet from running text as a formula."""

import pyarrow as pa
import pyarrow.compute as pc

from earnest.columns import RISKY_START


def escape(texts: pa.Array) -> pa.Array:
    # Few columns hold such text, and most repeat a handful of values.
    if not pc.any(pc.match_substring_regex(texts.unique(), f"^{RISKY_START}")).as_py():
        return texts
    return pc.replace_substring_regex(texts, f"^{RISKY_START}", r"'\1", max_replacements=1)


def unescape(texts: pa.Array) -> pa.Array:
    """Removes only what `escape` could have added, so that a name like `'t Hart` stays whole."""
    return pc.replace_substring_regex(texts, f"^'{RISKY_START}", r"\1", max_replacements=1)
