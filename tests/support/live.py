"""What the scorer has stored, to compare with an export."""

import json

import pandas as pd

from earnest.store import participants, scores


def stored(lab, part="measures"):
    """The `measures` or `responses` of everyone who has been scored, in the order of an export."""
    with lab.database.read() as connection:
        people = participants.of_study(connection, lab.study.name, "live")
        found = scores.of_study(connection, lab.study.name, "live")
    rows = {person.pseudonym: json.loads(getattr(found[person.id], part)) for person in people if person.id in found}
    return pd.DataFrame.from_dict(rows, orient="index")
