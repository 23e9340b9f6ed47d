"""A screening rule: a measure, a threshold and an action."""

from typing import Literal, Self

from pydantic import Field, model_validator

from earnest.study.section import Section, Text


class Rule(Section):
    measure: str = Field(description="A column of `participants.csv`.")
    above: float | None = Field(None, description="Flag values greater than this.")
    below: float | None = Field(None, description="Flag values less than this.")
    action: Literal["exclude", "review", "ignore"] = Field(
        "review", description="`exclude` from the clean data, ask for `review`, or `ignore` a default rule."
    )
    reason: Text | None = Field(
        None, description="A sentence that the participant could be shown; `{value}` and `{threshold}` are filled in."
    )

    @model_validator(mode="after")
    def _one_threshold(self) -> Self:
        if self.action != "ignore" and (self.above is None) == (self.below is None):
            raise ValueError("Give either 'above' or 'below'; write two rules for a range")
        return self

    @property
    def threshold(self) -> float:
        return self.above if self.above is not None else self.below or 0.0

    @property
    def test(self) -> str:
        return f"{'below' if self.above is None else 'above'} {self.threshold:g}"

    def sentence(self, value: float) -> str:
        reason = self.reason or f"{self.measure} was {{value}}, which is {self.test}."
        return reason.replace("{value}", f"{round(value, 2):g}").replace("{threshold}", f"{self.threshold:g}")
