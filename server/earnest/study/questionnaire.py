"""An instrument as one step uses it: its items and checks under their column names."""

from dataclasses import dataclass
from itertools import pairwise

from earnest.columns import Column, Columns
from earnest.errors import suggestion
from earnest.study.checks import Check
from earnest.study.files import StudyFiles
from earnest.study.instrument import ItemKey, read_key, read_wording


@dataclass(frozen=True)
class Item:
    column: str
    text: str
    options: tuple[str, ...]
    values: tuple[float, ...]
    reversed: bool = False
    accepted: tuple[float, ...] = ()
    """The values that pass, if the item is a check."""

    def describe(self, label: str) -> str:
        coding = ", ".join(f"{value:g} = {option}" for option, value in zip(self.options, self.values, strict=True))
        wording = f": {self.text}" if self.text else ""
        return f"{label}{wording} ({coding}){'. As answered; reversed in scores' if self.reversed else ''}"


@dataclass(frozen=True)
class Scale:
    column: str
    items: tuple[Item, ...]
    least_answers: int
    cutoff: float | None


@dataclass(frozen=True, eq=False)
class Questionnaire:
    name: str
    title: str
    prompt: str
    items: tuple[Item, ...]
    checks: tuple[Item, ...]
    scales: tuple[Scale, ...]
    n_pages: int

    def page_bounds(self) -> list[tuple[int, int]]:
        """Where each page starts and ends among the items, which are spread evenly."""
        return list(pairwise(len(self.items) * page // self.n_pages for page in range(self.n_pages + 1)))

    def distinct_scales(self) -> list[Scale]:
        """The narrowest scales that share no item: a total would count its subscales twice in an index."""
        kept: list[Scale] = []
        for scale in sorted(self.scales, key=lambda scale: len(scale.items)):
            if len(scale.items) > 1 and not any(set(scale.items) & set(other.items) for other in kept):
                kept.append(scale)
        return kept

    def score_columns(self) -> Columns:
        return {
            scale.column: Column(f"{self.title}: sum of {', '.join(item.column for item in scale.items)}")
            for scale in self.scales
        }

    def response_columns(self) -> Columns:
        columns = {item.column: Column(item.describe(self.title)) for item in self.items}
        for check in self.checks:
            passing = " or ".join(f"{value:g}" for value in check.accepted)
            columns[check.column] = Column(check.describe(f"Attention check, passed by {passing}"))
        columns[f"{self.name}_seconds"] = Column(f"Time on the pages of {self.name}", unit="s")
        for page in range(1, self.n_pages + 1) if self.n_pages > 1 else ():
            columns[f"{self.name}_page{page}_seconds"] = Column(f"Time on page {page} of {self.name}", unit="s")
            columns[f"{self.name}_page{page}_items"] = Column(f"Items on page {page} of {self.name}", "integer")
        for item in (*self.items, *self.checks):
            columns[f"{item.column}_ms"] = Column(f"Time to answer {item.column}", unit="ms")
        return columns


def read_questionnaire(
    name: str, instrument: str, checks: list[Check], items_per_page: int, files: StudyFiles
) -> Questionnaire | None:
    key = read_key(instrument, files)
    if key is None:
        return None
    prompt, texts = read_wording(instrument, key.items, files)
    options = tuple(key.options)
    items = tuple(
        Item(f"{name}_{n}", text, options, tuple(key.item.get(n, ItemKey()).values or key.values), n in key.reversed)
        for n, text in enumerate(texts, 1)
    )
    # A second use of an instrument has an id, which keeps its scores apart.
    scales = tuple(
        Scale(
            column=scale_name if name == instrument else name if scale_name == instrument else f"{name}_{scale_name}",
            items=tuple(items[n - 1] for n in scale.items),
            least_answers=min(scale.prorate or len(scale.items), len(scale.items)),
            cutoff=scale.cutoff,
        )
        for scale_name, scale in key.scales.items()
    )
    coding = dict(zip(key.options, key.values, strict=True))
    check_items = tuple(_check_item(name, number, check, coding, files) for number, check in enumerate(checks))
    return Questionnaire(name, key.title, prompt, items, check_items, scales, -(-key.items // items_per_page))


def _check_item(name: str, number: int, check: Check, coding: dict[str, float], files: StudyFiles) -> Item:
    for label in check.accept:
        if label not in coding:
            files.report(f"'{label}' is not an option. {suggestion(label, coding)}", "checks", number, "accept")
    accepted = tuple(dict.fromkeys(coding[label] for label in check.accept if label in coding))
    if alike := [label for label, value in coding.items() if value in accepted and label not in check.accept]:
        files.report(f"'{alike[0]}' has the value of an accepted option. Accept it too.", "checks", number, "accept")
    elif set(check.accept) >= set(coding):
        files.report("Every option is accepted, so nobody can fail. Leave some out.", "checks", number, "accept")
    column = f"{name}_check{number + 1}"
    return Item(column, check.wording(files, number), tuple(coding), tuple(coding.values()), accepted=accepted)
