"""A questionnaire, with attention checks hidden among its items."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from random import Random
from typing import Any

from pydantic import Field, PrivateAttr

from earnest.columns import Column, Columns
from earnest.study.checks import Check
from earnest.study.files import StudyFiles
from earnest.study.questionnaire import Item, Questionnaire, read_questionnaire
from earnest.study.section import Name
from earnest.study.wording import to_html
from earnest.task import Answer, Device, Milliseconds, Row, Task

SECONDS_PER_ITEM = 5
Pages = list[list[str]]
"""The column name of each item, page by page, in the order shown."""


class ItemAnswer(Answer):
    option: int | None = Field(ge=0)
    ms: Milliseconds | None = None
    changes: int = Field(0, ge=0, le=10**6)
    device: Device | None = None


class PageAnswer(Answer):
    ms: Milliseconds
    items: list[ItemAnswer]


class Survey(Task[Pages, PageAnswer]):
    answer_model = PageAnswer
    timed = False

    instrument: Name = Field(description="A key in the study's `instruments` folder, or in the library.")
    checks: list[Check] = Field([], max_length=50, description="Attention checks to hide among the items.")
    items_per_page: int = Field(20, ge=1, description="Longer instruments are split evenly over pages.")
    required: bool = Field(
        False, description="Whether every item must be answered. If not, skips are pointed out once."
    )

    _questionnaire: Questionnaire | None = PrivateAttr(None)

    def default_name(self) -> str:
        return self.instrument

    def prepare(self, name: str, study_files: StudyFiles) -> None:
        self._questionnaire = read_questionnaire(name, self.instrument, self.checks, self.items_per_page, study_files)
        if self.checks and self._questionnaire and len(self._questionnaire.items) < 2:
            study_files.report("A check is never first or last, so it needs two items around it.", "checks", gap=True)

    def questionnaire(self) -> Questionnaire | None:
        return self._questionnaire

    @cached_property
    def key(self) -> Questionnaire:
        assert self._questionnaire is not None, "only a sound study is run"
        return self._questionnaire

    @cached_property
    def items(self) -> dict[str, Item]:
        return {item.column: item for item in (*self.key.items, *self.key.checks)}

    def minutes(self) -> float:
        return (10 + SECONDS_PER_ITEM * len(self.items)) / 60

    def schedule(self, rng: Random, rank: int) -> Pages:
        order = [item.column for item in self.key.items]
        pages = [order[start:end] for start, end in self.key.page_bounds()]
        hosts = [page for page in pages if len(page) > 1] or pages[:-1]
        rng.shuffle(hosts)
        for number, check in enumerate(self.key.checks):
            page = hosts[number % len(hosts)]
            page.insert(rng.randint(1, max(1, len(page) - 1)), check.column)
        return pages

    def view(self, schedule: Pages, answers: Mapping[int, PageAnswer]) -> dict[str, Any]:
        def shown(item: Item) -> dict[str, Any]:
            return {"text": item.text, "options": list(item.options)}

        prompt = to_html(self.key.prompt)
        return {
            "required": self.required,
            "pages": [{"prompt": prompt, "items": [shown(self.items[name]) for name in page]} for page in schedule],
        }

    def accepts(self, schedule: Pages, trial: int, answer: PageAnswer) -> bool:
        if trial > len(schedule) or len(answer.items) != len(schedule[trial - 1]):
            return False
        return all(
            not self.required if given.option is None else given.option < len(self.items[name].options)
            for name, given in zip(schedule[trial - 1], answer.items, strict=True)
        )

    def is_done(self, schedule: Pages, answers: Mapping[int, PageAnswer]) -> bool:
        return len(answers) == len(schedule)

    def columns(self) -> Columns:
        return {
            "item": Column("The item's column in responses.csv", "text"),
            "page": Column("The page that the item was on, from 1", "integer"),
            "position": Column("The item's place on its page, from 1", "integer"),
            "option": Column("The position of the chosen option, from 1; empty if unanswered", "integer"),
            "value": Column("The chosen option's value, not reversed; empty if unanswered"),
            "rt_ms": Column("Time from the previous answer on the page, or from its start", unit="ms"),
            "changes": Column("How often the answer was changed", "integer"),
            "device": Column("What the answer was given with", "text"),
        }

    def rows(self, schedule: Pages, answers: Mapping[int, PageAnswer]) -> Iterator[tuple[int, Row]]:
        for page, answer in answers.items():
            for position, (name, given) in enumerate(zip(schedule[page - 1], answer.items, strict=True), 1):
                option = given.option
                yield (
                    page,
                    {
                        "item": name,
                        "page": page,
                        "position": position,
                        "option": None if option is None else option + 1,
                        "value": None if option is None else self.items[name].values[option],
                        "rt_ms": given.ms,
                        "changes": given.changes,
                        "device": given.device,
                    },
                )

    def responses(self, schedule: Pages, answers: Mapping[int, PageAnswer]) -> Row:
        name, cells = self.key.name, {}
        for _, row in self.rows(schedule, answers):
            cells[row["item"]], cells[f"{row['item']}_ms"] = row["value"], row["rt_ms"]
        if self.is_done(schedule, answers):
            cells[f"{name}_seconds"] = sum(answer.ms for answer in answers.values()) / 1000
        for page, answer in answers.items() if len(schedule) > 1 else ():
            cells[f"{name}_page{page}_seconds"] = answer.ms / 1000
            cells[f"{name}_page{page}_items"] = len(answer.items)
        return cells
