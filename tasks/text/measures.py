"""How much each person wrote, and how. Whether an answer is valid is not judged here."""

import pandas as pd

from . import FreeText

SOURCES = [f"{source}_characters" for source in ("typed", "composed", "inserted", "pasted", "scripted")]
FEWEST_FOR_SPEED = 20


def measure(task: FreeText, table: pd.DataFrame) -> pd.DataFrame:
    text = table["text"].astype("str").str.strip()
    counts = table.reindex(columns=["first_key_ms", "typing_ms", "deletions", "pastes", *SOURCES]).astype(float)
    typed, seconds = counts["typed_characters"], counts["typing_ms"] / 1000
    people = counts.assign(
        blank=text == "",
        characters=text.str.len(),
        words=[len(answer.split()) for answer in text],
        # A browser's clock can put a whole burst of keys in one millisecond.
        speed=(typed / seconds.clip(lower=0.001)).where(typed >= FEWEST_FOR_SPEED),
        put_in=counts[SOURCES].sum(axis=1),
    ).groupby(table["participant"], sort=False)
    totals = people[["deletions", "pastes", "pasted_characters", "put_in"]].sum(min_count=1)
    return pd.DataFrame(
        {
            "n_answers": people.size(),
            "n_blank": people["blank"].sum(),
            "characters": people["characters"].mean(),
            "words": people["words"].mean(),
            "first_key_ms": people["first_key_ms"].median(),
            "typing_speed": people["speed"].max(),
            "deletions": totals["deletions"],
            "pastes": totals["pastes"],
            "pasted_share": totals["pasted_characters"] / totals["put_in"],
        }
    )
