"""What a researcher can ask of an export."""

from dataclasses import dataclass
from typing import Literal, get_args

from earnest.errors import UserError

Format = Literal["csv", "xlsx", "parquet"]
FORMATS: tuple[Format, ...] = get_args(Format)


@dataclass(frozen=True)
class Options:
    format: Format = "csv"
    psych_ds: bool = False
    events: bool = False
    public: bool = False

    def __post_init__(self) -> None:
        if self.psych_ds and self.format != "csv":
            raise UserError(f"A Psych-DS dataset holds CSV files. Leave out --psych-ds or --format {self.format}.")
        if self.public and self.events:
            raise UserError("Raw events hold free text and exact times. Leave out --events or --public.")
