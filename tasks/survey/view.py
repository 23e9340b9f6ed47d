"""A page as the browser gets it: no column, value or mark that could tell a check from an item."""

from collections.abc import Sequence
from typing import Any

from earnest.study.questionnaire import Criterion, Item


def page_view(items: Sequence[Item], support: Sequence[Criterion]) -> dict[str, Any]:
    places = {item.column: at for at, item in enumerate(items)}

    def trigger(criterion: Criterion) -> dict[str, Any]:
        bounds = {"below": criterion.below, "above": criterion.above}
        return {"at": places[criterion.column], "options": criterion.options, **bounds}

    def shown(item: Item) -> dict[str, Any]:
        optional = {
            "part": item.part,
            "range": item.numeric and {"min": item.values[0], "max": item.values[1], "step": item.step},
            "exclusive": item.exclusive,
            "prefer_not": item.prefer_not,
            "after": item.after and trigger(item.after),
        }
        always = {"text": item.text, "kind": item.kind, "options": list(item.options)}
        return always | {name: value for name, value in optional.items() if value}

    return {
        "items": [shown(item) for item in items],
        "support": [trigger(criterion) for criterion in support if criterion.column in places],
    }
