"""What the browser sends for a page, and what it means for each item."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from earnest.study.questionnaire import Given, Item
from earnest.task import Answer, Device, Milliseconds

State = Literal["answered", "skipped", "declined", "not_asked"]


class ItemAnswer(Answer):
    option: int | None = Field(ge=0)
    options: tuple[int, ...] = ()
    """Of a multiple choice."""
    number: float | None = None
    declined: bool = False
    ms: Milliseconds | None = None
    changes: int = Field(0, ge=0, le=10**6)
    device: Device | None = None


class PageAnswer(Answer):
    ms: Milliseconds
    items: list[ItemAnswer]


class Reply(NamedTuple):
    item: Item
    sent: ItemAnswer
    given: Given
    state: State
    value: float | None

    def is_possible(self, required: bool) -> bool:
        item, given = self.item, self.given
        if self.state == "not_asked":
            return not given and not self.sent.declined
        if self.state == "skipped":
            return not required
        if self.state == "declined":
            return item.prefer_not and not given
        if item.numeric:
            return item.values[0] <= given[0] <= item.values[1]
        if len(given) > 1 and (len(set(given)) < len(given) or any(at in item.exclusive for at in given)):
            return False
        return min(given) >= 0 and max(given) < len(item.options)


def replies(items: Sequence[Item], answers: Sequence[ItemAnswer]) -> Iterator[Reply]:
    """A follow-up takes its `otherwise` when an answer ruled it out, but stays missing after a blank."""
    earlier: dict[str, Given] = {}
    ruled_out: set[str] = set()
    for item, sent in zip(items, answers, strict=True):
        single = sent.number if item.numeric else sent.option
        given = earlier[item.column] = sent.options if item.kind == "multiple" else () if single is None else (single,)
        if (after := item.after) and not after.met_by(earlier[after.column]):
            if earlier[after.column] or after.column in ruled_out:
                ruled_out.add(item.column)
            yield Reply(item, sent, given, "not_asked", item.otherwise if item.column in ruled_out else None)
        else:
            state: State = "declined" if sent.declined else "answered" if given else "skipped"
            yield Reply(item, sent, given, state, item.value(given))
