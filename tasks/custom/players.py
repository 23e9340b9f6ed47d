"""Simulated people cannot run the study's script. They send made-up trials, with the columns that its scores name."""

import json
import re
from collections.abc import Iterator
from typing import Any

from earnest.simulation.people import Act, Person

from . import Custom

TRIALS_FOR_EACH_FILTER = 10
TIME = re.compile(r"(?:^|_)(?:rt|ms|time)(?:_|$)", re.IGNORECASE)


def play(task: Custom, view: dict[str, Any], person: Person) -> Iterator[Act]:
    rng, careless = person.rng, person.careless_in_task
    columns = [score.of for score in task.scores.values() if score.of]
    filters = {json.dumps(score.wanted(), sort_keys=True): score.wanted() for score in task.scores.values()}
    planned = [*(filters.values() or [{}])] * TRIALS_FOR_EACH_FILTER
    yield Act("screen", {"screen": "ready"}, person.time(3000))
    for index, wanted in enumerate(planned):
        rt = person.time(260 if careless else 650)
        values: dict[str, Any] = {"trial_type": "simulated", "trial_index": index, "rt": rt}
        values |= {name: rt if TIME.search(name) else rng.random() < (0.5 if careless else 0.9) for name in columns}
        values |= {name: rng.choice(options) for name, options in wanted.items()}
        yield Act("trial", {"attempt": 1, "values": values}, rt + 500, index + 1)
    yield Act("trial", {"attempt": 1, "ending": "finished"}, 0, len(planned) + 1, inputs=0)
