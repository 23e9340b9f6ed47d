"""An instrument: the scoring key in `instruments/<name>.toml` and the wording in `instruments/<name>.txt`."""

import re
from typing import Self

from pydantic import Field, model_validator

from earnest.errors import suggestion
from earnest.study.files import LIBRARY, StudyFiles
from earnest.study.section import Name, Section, Text

NUMBERED_LINE = re.compile(r"^[^\S\n]*(\d{1,4})[.):\t][^\S\n]*(?=\S)", re.MULTILINE)


class ScaleKey(Section):
    items: list[int] = Field(min_length=1, description="The numbers of the items that are summed.")
    cutoff: float | None = Field(None, description="The published screening cut-off.")
    prorate: int | None = Field(
        None, ge=1, description="With at least this many answers, missing items take the mean of the others."
    )


class ItemKey(Section):
    values: list[float] | None = Field(None, description="This item's own values, one for each option.")


class Instrument(Section):
    title: Text = Field(description="The instrument's name, for the codebook. Participants do not see it.")
    items: int = Field(ge=1, le=1000, description="How many items it has.")
    options: list[Text] = Field(min_length=2, description="The labels of the answers, in the order shown.")
    values: list[float] = Field(description="The value of each option.")
    reversed: list[int] = Field([], description="Items scored as lowest + highest - value.")
    scales: dict[Name, ScaleKey] = Field({}, description="`[scales.<name>]`: a score to compute.")
    item: dict[int, ItemKey] = Field({}, description="`[item.<number>]`: what is special about one item.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        lists = {"reversed": self.reversed, "item": list(self.item)}
        lists |= {f"scales.{name}.items": scale.items for name, scale in self.scales.items()}
        found = [
            f"{key} must list items from 1 to {self.items}, each once, but it has {number}"
            for key, numbers in lists.items()
            for number in sorted(set(numbers))
            if not 1 <= number <= self.items or numbers.count(number) > 1
        ]
        value_lists = {"values": self.values} | {f"item.{n}.values": key.values for n, key in self.item.items()}
        found += [
            f"{key} has {len(values)} entries for {len(self.options)} options; give one for each"
            for key, values in value_lists.items()
            if values is not None and len(values) != len(self.options)
        ]
        if len(set(self.options)) < len(self.options):
            found.append("options has the same label twice; make each one different")
        if found:
            raise ValueError(". ".join(found))
        return self


def read_key(name: str, files: StudyFiles) -> Instrument | None:
    own = f"instruments/{name}.toml"
    file = own if files.find(own) is not None else files.borrow(own)
    if file is None:
        library = [path.stem for path in (LIBRARY / "instruments").glob("*.toml")]
        files.report(f"Write {own}, or name a key from the library. {suggestion(name, library)}", "instrument")
        return None
    data = files.toml(file)
    return None if data is None else files.parse(Instrument, data, file=file)


def read_wording(name: str, items: int, files: StudyFiles) -> tuple[str, list[str]]:
    """The prompt and the items' text; empty where the wording is missing or does not match the key."""
    file = f"instruments/{name}.txt"
    remedy = f"Write the prompt, then the {items} items on lines that start with '1.', '2.' and so on."
    text = files.text(file)
    if text is None:
        files.report(f"The wording is missing. {remedy}", file=file, gap=True)
        return "", [""] * items
    prompt, *parts = NUMBERED_LINE.split("\n".join(text.splitlines()))
    numbers = [int(number) for number in parts[::2]]
    if numbers != list(range(1, items + 1)):
        found = f"items numbered {', '.join(map(str, numbers))}" if numbers else "no numbered items"
        files.report(f"The key has {items} items, but this file has {found}. {remedy}", file=file, gap=True)
        return "", [""] * items
    return prompt.strip(), [" ".join(part.split()) for part in parts[1::2]]
