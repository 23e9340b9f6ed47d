"""What the report says of decisions by hand and of changes to the rules."""

import json
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime

import pandas as pd

from earnest.store import rule_changes
from earnest.store.rule_changes import Change
from earnest.study.rules import Rule, alike, described


def told(changes: Sequence[Change]) -> list[dict[str, object]]:
    return [
        {
            **change._asdict(),
            "day": f"{datetime.fromtimestamp(change.at / 1000, UTC):%Y-%m-%d}",
            "before": described(change.before),
            "after": described(change.after),
        }
        for change in changes
    ]


def as_toml(changes: Sequence[Change]) -> str:
    rules = (rule.model_dump(exclude_none=True) for rule in rule_changes.as_written(changes))
    lines = ([f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in rule.items()] for rule in rules)
    return "\n\n".join("\n".join(["[[rules]]", *rule]) for rule in lines)


def review_sentences(table: pd.DataFrame) -> Iterator[str]:
    if reviewed := int(table["override"].count()):
        blind = int(table["override_blind"].sum())
        how = "not " if not blind else "" if blind == reviewed else f"in {blind:,} of these cases "
        yield (
            f"We reviewed {reviewed:,} participant{'s' * (reviewed != 1)} by hand, "
            f"{how}blind to condition, scale scores and task outcomes."
        )


def change_sentences(changes: Sequence[Change], criterion: Callable[[Rule], str]) -> Iterator[str]:
    """One for each measure whose rules were changed once there were data, even if they were changed back."""
    late = [change for change in changes if change.finishers]
    for measure in dict.fromkeys(change.measure for change in late):
        own = [change for change in late if change.measure == measure]
        first, last = own[0], own[-1]
        people = f"{first.finishers:,} participant{'s' * (first.finishers != 1)}"
        seen = f"After {people} had finished and their data could be seen"
        start = f"{seen}, we changed a rule from “{described(first.before, criterion)}”"
        if alike(first.before, last.after):
            yield f"{start} to “{described(first.after, criterion)}”, and later changed it back."
        else:
            steps = f", in {len(own)} steps, the last after {last.finishers:,} had finished" * (len(own) > 1)
            yield f"{start} to “{described(last.after, criterion)}”{steps}."
