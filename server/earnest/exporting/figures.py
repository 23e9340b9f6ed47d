"""Where the marks of the report's figures go. `report_figures.html` draws them as SVG, with no plotting library."""

from textwrap import wrap
from typing import Any

import numpy as np

from earnest.exporting.summaries import Line, MeanCurve

LINE_HEIGHT, LETTERS_IN_A_LINE = 19, 46
LEFT, RIGHT, TOP, BOTTOM = 52, 352, 10, 190
MOST_LABELS = 8


def losses(reasons: list[tuple[int, str]]) -> list[tuple[str, str]]:
    """Lines for a box of the flow, each reason's count beside its first. SVG does not wrap text by itself."""
    return [
        ("" if at else f"{count:,}", line)
        for count, reason in reasons
        if count
        for at, line in enumerate(wrap(reason[0].upper() + reason[1:], LETTERS_IN_A_LINE))
    ]


def plot(mean: MeanCurve) -> dict[str, Any]:
    labels, lines = mean.curve.points, {"excluded": mean.excluded, "included": mean.included}
    # The excluded can be so few that their intervals would flatten everything else.
    seen = np.hstack(
        [mean.excluded.means, *(mean.included.means + k * mean.included.margins for k in (-1, 1)), mean.included.means]
    )
    ticks = _ticks(*(mean.curve.within or (np.nanmin(seen), np.nanmax(seen))))
    xs = LEFT + (np.arange(len(labels)) + 0.5) * (RIGHT - LEFT) / len(labels)

    def y(value: float) -> float:
        return round(float(np.interp(value, (ticks[0], ticks[-1]), (BOTTOM, TOP))), 1)

    def points(line: Line, nudge: float) -> list[dict[str, Any]]:
        return [
            {"x": round(x + nudge, 1), "y": y(value), "from": y(value - margin), "to": y(value + margin)}
            for x, value, margin in zip(xs, line.means, np.nan_to_num(line.margins), strict=True)
            if np.isfinite(value)
        ]

    return {
        "x_ticks": [(round(x, 1), label.split()) for x, label in zip(xs, labels, strict=True)][
            :: -(-len(xs) // MOST_LABELS)
        ],
        "y_ticks": [(y(tick), f"{tick:,g}") for tick in ticks],
        "chance": None if mean.curve.chance is None else y(mean.curve.chance),
        "lines": {name: points(line, nudge) for (name, line), nudge in zip(lines.items(), (2, -2), strict=True)},
    }


def _ticks(low: float, high: float) -> list[float]:
    span = (high - low) or 1
    size = 10 ** np.floor(np.log10(span / 5))
    step = next(size * times for times in (1, 2, 5, 10) if span / (size * times) <= 5 + 1e-9)
    first, last = int(np.floor(low / step + 1e-9)), int(np.ceil(high / step - 1e-9))
    return [round(float(at * step), 10) for at in range(first, max(last, first + 1) + 1)]
