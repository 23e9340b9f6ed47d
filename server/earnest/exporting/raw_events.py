"""The table `events`: everything that browsers sent, whether or not it counted."""

from collections.abc import Sequence

import pandas as pd

from earnest.screening.tidy import without_addresses
from earnest.store import events
from earnest.store.database import Connection
from earnest.store.participants import Participant


def raw_events(connection: Connection, people: Sequence[Participant]) -> pd.DataFrame:
    logs = events.read(connection, [person.id for person in people])
    table = pd.DataFrame([event for person in people for event in logs[person.id]], columns=events.Event._fields)
    owner, errors = table["participant_id"], table["kind"] == "error"
    if errors.any():
        table.loc[errors, "data"] = table["data"][errors].map(without_addresses)
    return table.assign(
        participant=owner.map({person.id: person.pseudonym for person in people}),
        after_finish=table["id"] > owner.map({person.id: person.sealed_at_event for person in people}).astype(float),
    )
