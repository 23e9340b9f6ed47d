"""The base of every table in a study's TOML files, and its mistakes in plain words."""

from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError

from earnest.errors import suggestion

Location = tuple[str | int, ...]


def column_safe(name: str) -> str:
    if not (name.isascii() and name.isidentifier() and name[0].isalpha() and name.islower() and len(name) <= 40):
        raise ValueError(f"'{name}' becomes a column name: use up to 40 of a-z, 0-9 and _, starting with a letter")
    return name


Name = Annotated[str, AfterValidator(column_safe)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


SectionT = TypeVar("SectionT", bound=Section)


def without_faults(model: type[SectionT], data: dict[str, Any]) -> SectionT | None:
    """The table with defaults for its faulty keys, if it can do without them."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        faulty = {part for detail in error.errors() for part in detail["loc"][:1]}
        sound = {key: value for key, value in data.items() if key not in faulty}
        return without_faults(model, sound) if len(sound) < len(data) else None


def place(location: Location) -> str:
    """A location as a person counts it: `steps[2].checks[1].accept`."""
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location if part != "[key]")
    return "".join(parts).lstrip(".")


def mistakes(
    model: type[Section],
    error: ValidationError,
    other_keys: Iterable[str] = (),
    home_of: Callable[[str], str | None] | None = None,
) -> Iterator[tuple[Location, str]]:
    for detail in error.errors():
        location, key = detail["loc"], str(detail["loc"][-1:] and detail["loc"][-1])
        if detail["type"] == "extra_forbidden":
            if home := home_of and home_of(key):
                yield location, f"'{key}' is in the wrong place. {home}"
            else:
                yield location, f"Unknown key '{key}'. {suggestion(key, [*_keys_at(model, location), *other_keys])}"
        elif detail["type"] == "missing":
            yield location, f"'{key}' is missing. Add it."
        elif detail["type"] == "value_error":
            yield location, (message := str(detail["ctx"]["error"])) + "." * (not message.endswith("?"))
        else:
            yield location, f"{detail['msg'].replace('Input', 'This')}, but it is {detail['input']!r:.80}."


def _keys_at(model: type[Section], location: Location) -> Iterable[str]:
    for part in location[:-1]:
        if field := model.model_fields.get(str(part)):
            model = next(sections_in(field.annotation), model)
    return model.model_fields


def sections_in(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in get_args(annotation):
        yield from sections_in(argument)
