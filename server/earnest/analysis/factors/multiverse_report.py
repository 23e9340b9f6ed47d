"""The multiverse's report, with a specification curve for each outcome."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from earnest.analysis.factors.multiverse import Multiverse
from earnest.analysis.factors.sweep import GIVEN, NUMBER, QUESTIONNAIRES, ROTATION, USUAL_FACTORS
from earnest.analysis.report import COLOURS, figure, render
from earnest.errors import UserError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_BANDS = 120


def multiverse_report(result: Multiverse) -> str:
    """One HTML page, for a multiverse that has outcomes."""
    if result.rankings is None or result.regressions is None:
        raise UserError("A multiverse without outcomes has no rankings to report.")
    whole = result.solutions["scales"].iloc[0]
    sections = []
    for outcome, rows in result.rankings.dropna(subset="rank").groupby("outcome", sort=False):
        families = {name: rows[rows["family"] == name] for name in (NUMBER, ROTATION, GIVEN, QUESTIONNAIRES)}
        sweeps = []
        for beside, ranked in families[QUESTIONNAIRES].groupby("beside", sort=False):
            usual = ranked[(ranked["scales"] == whole) & (ranked["n_factors"] == USUAL_FACTORS)].head(1)
            draw = partial(_curve, ranked=ranked, usual=usual, scales=whole.split("+"))
            size = (8, 5.4 + 0.2 * whole.count("+"))
            curve = figure(draw, f"The effect of each dimension on {outcome}, in order of rank", size)
            sweeps.append({"beside": beside, "ranked": ranked, "usual": usual, "curve": curve})
        by_number = partial(_by_number, ranked=families[NUMBER])
        sizes = result.regressions[result.regressions["outcome"] == outcome].groupby("sample", sort=False)["n"].first()
        drawn = figure(by_number, f"The effects on {outcome} in each solution on all items", (8, 3))
        sections.append({"outcome": outcome, "sizes": sizes, "sweeps": sweeps, "by_number": drawn, **families})
    problems = pd.concat([result.fits, result.solutions])["problem"].value_counts().drop("", errors="ignore")
    return render("multiverse.html", result=result, sections=sections, whole=whole, problems=problems)


def _curve(canvas: "Figure", ranked: pd.DataFrame, usual: pd.DataFrame, scales: list[str]) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    choices = {name: ("+" + ranked["scales"] + "+").str.contains(f"+{name}+", regex=False) for name in scales}
    counts = {f"{k} factor{'s' * (k > 1)}": ranked["n_factors"] == k for k in sorted(set(ranked["n_factors"]))}
    top, *panels = canvas.subplots(3, sharex=True, height_ratios=[15, len(choices), len(counts)])
    top.axhline(0, color=COLOURS["control-line"], linewidth=0.8)
    top.plot(np.arange(1, len(ranked) + 1), ranked["f2"], linewidth=2.2, marker="o" * (len(ranked) < 60) or None)
    top.set(ylabel="Cohen's f², with its sign")
    top.grid(axis="y")
    for row in usual.to_dict("records"):
        label = f"All items, {USUAL_FACTORS} factors: rank {row['rank']:,}"
        top.plot(row["rank"], row["f2"], "D", color=COLOURS["bad"], markeredgecolor="white", markersize=9)
        place = (0.12, 0.06 if row["direction"] == "negative" else 0.9)
        line = {"arrowstyle": "-", "color": COLOURS["bad"], "shrinkB": 7, "relpos": (0, 0.5)}
        top.annotate(label, (row["rank"], row["f2"]), place, textcoords="axes fraction", arrowprops=line)
    shades = LinearSegmentedColormap.from_list("share", [COLOURS["paper"], COLOURS["accent-strong"]])
    for axes, rows in zip(panels, (choices, counts), strict=True):
        bands = np.array_split(np.array(list(rows.values())), min(_MOST_BANDS, len(ranked)), axis=1)
        extent = (0.5, len(ranked) + 0.5, len(rows) - 0.5, -0.5)
        shares = np.column_stack([band.mean(1) for band in bands])
        axes.imshow(shares, cmap=shades, vmin=0, vmax=1, aspect="auto", interpolation="nearest", extent=extent)
        axes.hlines(np.arange(len(rows) - 1) + 0.5, *extent[:2], color="white", linewidth=2)
        axes.set_yticks(range(len(rows)), list(rows))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    panels[-1].set(xlabel="Rank", xlim=(-0.015 * len(ranked), 1.01 * len(ranked) + 1))


def _by_number(canvas: "Figure", ranked: pd.DataFrame) -> None:
    axes = canvas.subplots()
    axes.axhline(0, color=COLOURS["control-line"], linewidth=0.8)
    axes.scatter(ranked["n_factors"], ranked["f2"], s=36, alpha=0.75, linewidths=0)
    for row in ranked.drop_duplicates("n_factors").to_dict("records"):
        axes.annotate(row["mainly"], (row["n_factors"], row["f2"]), (6, -3), textcoords="offset points", fontsize=8)
    axes.set(xlabel="Factors in the solution", ylabel="Cohen's f², with its sign", xticks=ranked["n_factors"].unique())
    axes.margins(x=0.08, y=0.1)
    axes.grid(axis="y")
