"""Attention checks, and the bank of infrequency items."""

from pydantic import Field

from earnest.errors import suggestion
from earnest.study.files import StudyFiles
from earnest.study.section import Section, Text


class Check(Section):
    accept: list[Text] = Field(min_length=1, description="The labels of the options that pass.")
    item: str | None = Field(None, description="The name of an item in the check bank.")
    text: Text | None = Field(None, description="Your own wording, instead of `item`.")

    def wording(self, files: StudyFiles, number: int) -> str:
        if self.text and self.item:
            files.report("Give 'item' or 'text', not both.", "checks", number)
        if self.text:
            return self.text
        bank = files.toml(files.borrow("checks.toml") or "") or {}
        texts: dict[str, str] = {name: text for style in bank.values() for name, text in style.items()}
        if self.item is None:
            remedy = f"Add your own 'text', or an 'item' from the bank. {suggestion('', texts)}"
            files.report(f"This check has no wording. {remedy}", "checks", number, gap=True)
        elif self.item not in texts:
            files.report(f"The bank has no '{self.item}'. {suggestion(self.item, texts)}", "checks", number, "item")
        return texts.get(self.item or "", "")
