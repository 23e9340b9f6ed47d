"""The format of an instrument's scoring key, `instruments/<name>.toml`."""

from typing import Annotated

from pydantic import AfterValidator, Field

from earnest.errors import suggestion
from earnest.study.criteria import Answers, ItemAnswers
from earnest.study.files import LIBRARY, StudyFiles
from earnest.study.questionnaire import Kind
from earnest.study.section import Name, Section, Text, column_safe

MOST_OPTIONS = 300


def _library() -> list[str]:
    return [path.stem for path in (LIBRARY / "instruments").glob("*.toml")]


def _instrument_name(name: str) -> str:
    try:
        return column_safe(name)
    except ValueError as error:
        raise ValueError(f"{error}. {suggestion(name, _library(), '')}".removesuffix(". ")) from None


InstrumentName = Annotated[str, AfterValidator(_instrument_name)]


class Format(Section):
    """How a question is answered. The key's top level sets it for all items, and an item or a part can differ."""

    kind: Kind = Field("rating", description="`rating`, `choice` (of one), `multiple`, `number` or `slider`.")
    options: list[Text] = Field(
        [], max_length=MOST_OPTIONS, description="The labels of the answers in the order shown, or along a slider."
    )
    values: list[float] | None = Field(None, description="The value of each option. Otherwise 1, 2, 3 and so on.")
    exclusive: list[Text] = Field([], description="Options of a multiple choice that rule out the others.")
    min: float | None = Field(None, description="The lowest number. A slider's is 0 unless you set it.")
    max: float | None = Field(None, description="The highest number. A slider's is 100 unless you set it.")
    step: float = Field(1, gt=0, description="The distance between the numbers that can be given.")
    prefer_not: bool = Field(False, description="Whether 'Prefer not to say' is offered.")

    def under(self, shared: "Format") -> "Format":
        """This format, with what it leaves out taken from the shared one if that is of the same kind."""
        own = {name: getattr(self, name) for name in self.model_fields_set & Format.model_fields.keys()}
        alike = own.get("kind", shared.kind) == shared.kind
        return (shared if alike else Format(prefer_not=shared.prefer_not)).model_copy(update=own)


class Variant(Format):
    otherwise: float | None = Field(None, description="A follow-up's value when an earlier answer rules it out.")


class ItemKey(Variant):
    name: Name | None = Field(None, description="Stands for the item's number in its column's name.")
    after: ItemAnswers | None = Field(None, description="Makes this a follow-up, asked only after these answers.")


class PartKey(Variant):
    after: Answers | None = Field(None, description="Ask this part only after these answers to the item itself.")


class ScaleKey(Section):
    items: list[int] | None = Field(None, min_length=1, description="The items that are summed. Otherwise all.")
    part: Name | None = Field(None, description="Sum this part of each item.")
    of: list[Name] = Field([], description="Sum these earlier scales instead of items.")
    points: list[float] | None = Field(
        None, description="What each option counts, instead of its value. A reversed item takes them backwards."
    )
    multiply: float = Field(1, gt=0, description="The sum is multiplied by this.")
    cutoff: float | None = Field(None, description="The published screening cut-off.")
    prorate: int | None = Field(
        None, ge=1, description="With at least this many answers, missing items take the mean of the others."
    )


class Instrument(Format):
    title: Text = Field(description="The instrument's name, for the codebook. Participants do not see it.")
    items: int = Field(ge=1, le=1000, description="How many items it has.")
    reversed: list[int] = Field([], description="Items scored as lowest + highest - value.")
    item: dict[int, ItemKey] = Field({}, description="`[item.<number>]`: what is special about one item.")
    parts: dict[Name, PartKey] = Field(
        {}, max_length=10, description="`[parts.<name>]`: a question that is asked about every item."
    )
    scales: dict[Name, ScaleKey] = Field({}, description="`[scales.<name>]`: a score to compute.")

    @property
    def only_parts(self) -> bool:
        """Whether the items are mere headings for their parts."""
        return bool(self.parts) and not self.options and self.kind == "rating"


def read_key(name: str, files: StudyFiles) -> tuple[Instrument, str] | None:
    """The key, and the name of its file."""
    own = f"instruments/{name}.toml"
    file = own if files.find(own) is not None else files.borrow(own)
    if file is None:
        files.report(f"Write {own}, or name a key from the library. {suggestion(name, _library())}", "instrument")
    elif (data := files.toml(file)) is not None and (key := files.parse(Instrument, data, file=file)):
        return key, file
    files.unread += 1
    return None
