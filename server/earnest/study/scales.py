"""From a key's `[scales]` to scales, reporting whatever cannot be scored."""

from collections.abc import Mapping

from earnest.errors import suggestion
from earnest.study.instrument import Instrument, ScaleKey
from earnest.study.items import report_numbers
from earnest.study.place import Place
from earnest.study.questionnaire import Item, Scale

MOST_SUMMED = 200


def read_scales(
    step: str, instrument: str, key: Instrument, named: Mapping[str, Item], place: Place
) -> dict[str, Scale]:
    scales: dict[str, Scale] = {}
    for name, scale in key.scales.items():
        # A second use of an instrument has an id, which keeps its scores apart.
        column = name if step == instrument else step if name == instrument else f"{step}_{name}"
        if scale.of:
            scales[name] = _total(column, scale, scales, place / name)
        else:
            items = _items(scale, key, named, place / name)
            least = min(scale.prorate or len(items), len(items))
            points = _points(scale, items, place / name)
            scales[name] = Scale(column, items, least, scale.cutoff, points, scale.multiply)
    return scales


def _total(column: str, scale: ScaleKey, earlier: Mapping[str, Scale], place: Place) -> Scale:
    for name in sorted(scale.model_fields_set & {"items", "part", "points", "prorate"}):
        place.report("A total of other scales has no use for this. Set it on those scales.", name)
    for name in scale.of:
        if name not in earlier:
            place.report(f"There is no scale '{name}' above this one. {suggestion(name, earlier)}", "of")
        elif scale.of.count(name) > 1:
            place.report(f"'{name}' is listed twice.", "of")
    subscales = tuple(earlier[name] for name in dict.fromkeys(scale.of) if name in earlier)
    if sum(map(_size, subscales)) > MOST_SUMMED:  # totals of totals can double the work at each level
        place.report(f"This takes in more than {MOST_SUMMED} scales, counting those within them. Use fewer.", "of")
        subscales = ()
    items = tuple(dict.fromkeys(item for subscale in subscales for item in subscale.items))
    return Scale(column, items, len(subscales), scale.cutoff, multiply=scale.multiply, subscales=subscales)


def _size(scale: Scale) -> int:
    return 1 + sum(map(_size, scale.subscales))


def _items(scale: ScaleKey, key: Instrument, named: Mapping[str, Item], place: Place) -> tuple[Item, ...]:
    numbers = scale.items or list(range(1, key.items + 1))
    report_numbers(numbers, key.items, place / "items")
    if scale.part and scale.part not in key.parts:
        place.report(f"There is no part '{scale.part}'. {suggestion(scale.part, key.parts)}", "part")
    endings = [f"_{scale.part}"] if scale.part else [f"_{part}" for part in key.parts] if key.only_parts else [""]
    items = [named[name] for number in numbers for ending in endings if (name := f"{number}{ending}") in named]
    if ticked := [item.column for item in items if item.kind == "multiple"]:
        place.report(f"{ticked[0]} is a multiple choice, which has no value to sum. Leave it out of 'items'.")
    elif not scale.prorate and (gaps := [item.column for item in items if item.after and item.otherwise is None]):
        place.report(f"{gaps[0]} is a follow-up, so say what it counts when it is not asked, as in otherwise = 0.")
    return tuple(item for item in items if item.values)


def _points(scale: ScaleKey, items: tuple[Item, ...], place: Place) -> tuple[float, ...]:
    if scale.points is None:
        return ()
    for item in items:
        if item.numeric or not len(set(item.values)) == len(item.values) == len(scale.points):
            place.report(f"{item.column} must have {len(scale.points)} options with different values.", "points")
            return ()
    return tuple(scale.points)
