"""The report's table of changes to the rules."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime

from earnest.store import rule_changes
from earnest.store.rule_changes import Change
from earnest.study.rules import described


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
