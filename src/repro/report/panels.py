"""Draw line and dot panels. Each function returns the numbers that it drew, for the CSV file."""

import itertools
import statistics
from collections import defaultdict
from typing import Any

from matplotlib.axes import Axes

from repro.config.schema import is_number
from repro.report.axis import label_axis
from repro.report.drawing import COLOURS, GREY, MARKERS
from repro.report.trial_results import StudyResults, TrialResult
from repro.studies.figures import Dots, Line, Lines

PAPER = "The paper"
MOST_MARKED = 16  # a line with more points than this gets no markers
FAINT = 0.35

Rows = list[dict[str, Any]]
Curve = list[tuple[float | None, float]]  # an x of None makes it a horizontal line


def draw_lines(axes: Axes, panel: Lines, results: StudyResults) -> Rows:
    """Draw each line as its mean over seeds, in a band from the lowest seed to the highest."""
    study, rows = results.plan.study, []
    for line in panel.lines or [Line(arm=arm) for arm in study.trained_arms]:
        label = study.arms[line.arm].label if line.label is None else line.label
        index = list(study.arms).index(line.arm) if line.colour is None else line.colour
        x, y = line.x or panel.x.measure or "", line.y or panel.y.measure or ""
        if line.paper:
            rows += _draw_paper(axes, line, label, index)
        if not y.endswith("/*"):
            rows += _draw_line(axes, _curves(line, x, y, results), line, label, index)
            continue
        some = list(results.chosen(line.arm, line.at).values())[:1]
        for number, key in enumerate(k for r in some for k in r.values if k.startswith(y[:-1])):
            name = key.removeprefix(y[:-1]) if line.label is None else line.label
            shade = number if line.colour is None else line.colour
            drawn = _draw_line(axes, _curves(line, x, key, results), line, name, shade)
            rows += [row | {"series": key} for row in drawn]
    if not any(row.get("n") for row in rows):
        return []
    label_axis(axes, "x", panel.x, [row["x"] for row in rows])
    label_axis(axes, "y", panel.y, [row["y"] for row in rows])
    return rows


def _curves(line: Line, x: str, y: str, results: StudyResults) -> list[Curve]:
    """Return a curve for each seed.

    If `y` is a series, the curve is that of the seed's chosen setting. If it is a single number,
    the curve runs across the arm's settings.
    """
    chosen = results.chosen(line.arm, line.at)
    seeds = list(chosen)
    if line.seeds == "best":
        seeds.sort(key=lambda seed: chosen[seed].valid_error)
    curves = []
    for seed in seeds if line.seeds == "all" else seeds[:1]:
        pairs = _pairs(chosen[seed], results.points(line.arm, line.at)[seed], x, y)
        if line.lowest_so_far:
            lows = itertools.accumulate((value for _, value in pairs), _lower)
            pairs = [(at, low) for (at, _), low in zip(pairs, lows, strict=True)]
        curves.append([pair for pair in pairs if is_number(pair[1])])
    return [curve for curve in curves if curve]


def _pairs(best: TrialResult, points: list[TrialResult], x: str, y: str) -> list[tuple[Any, Any]]:
    if isinstance(ys := best.values.get(y), list):
        xs = best.values.get(x)
        return list(zip(xs, ys, strict=False)) if isinstance(xs, list) else []
    if len(points) == 1:
        return [(None, ys)]
    xs = [number if x == "trial" else p.values.get(x) for number, p in enumerate(points, 1)]
    return [(at, p.values.get(y)) for at, p in zip(xs, points, strict=True) if is_number(at)]


def _lower(first: float | None, second: float | None) -> float | None:
    return min((value for value in (first, second) if value is not None), default=None)


def _draw_line(axes: Axes, curves: list[Curve], line: Line, label: str, index: int | str) -> Rows:
    by_x: dict[float | None, list[float]] = defaultdict(list)
    for x, y in itertools.chain(*curves):
        by_x[x].append(y)
    if not by_x:
        return []
    xs = sorted(by_x, key=lambda x: x or 0)
    means, lows, highs = ([f(by_x[x]) for x in xs] for f in (statistics.fmean, min, max))
    look: Any = {"color": _colour(index), "linestyle": line.style, "label": label}
    band: Any = {"color": _colour(index), "alpha": 0.15, "linewidth": 0}
    if None in by_x:
        axes.axhline(means[0], **look)
    else:
        if len(xs) <= MOST_MARKED and isinstance(index, int):
            look |= {"marker": MARKERS[index % len(MARKERS)], "markersize": 3.5}
        axes.plot(xs, means, **look)  # type: ignore[arg-type]
        axes.fill_between(xs, lows, highs, **band)  # type: ignore[arg-type]
    return [
        {"series": label, "x": x, "y": y, "low": low, "high": high, "n": len(by_x[x])}
        for x, y, low, high in zip(xs, means, lows, highs, strict=True)
    ]


def _draw_paper(axes: Axes, line: Line, label: str, index: int | str) -> Rows:
    """Draw the paper's values as a broad, faint line behind ours."""
    assert line.paper is not None
    xs, ys = [x * line.paper.x_scale for x in line.paper.x], line.paper.y
    look: Any = {"alpha": FAINT, "linewidth": 3.5, "zorder": 1}
    if len(xs) == 1:
        axes.plot(xs, ys, "*", markersize=13, markeredgewidth=0, color=_colour(index), **look)
    elif xs:
        axes.plot(xs, ys, color=_colour(index), linestyle=line.style, **look)
    else:
        axes.axhline(ys[0], color=_colour(index), linestyle=line.style, **look)
    axes.plot([], [], color=GREY, label=PAPER, **look)
    return [
        {"series": f"{label} (paper)", "x": x, "y": y} for x, y in itertools.zip_longest(xs, ys)
    ]


def draw_dots(axes: Axes, panel: Dots, results: StudyResults) -> Rows:
    """Draw a row for each metric, with every seed's value, their mean and the paper's value."""
    rows: Rows = []
    for place, dot in enumerate(panel.dots):
        colour = _colour(list(results.plan.study.arms).index(dot.arm))
        if dot.paper is not None:
            look: Any = {"color": GREY, "markeredgewidth": 4, "alpha": 2 * FAINT}
            axes.plot(dot.paper, place, "|", markersize=20, **look)
            axes.plot([], [], "|", markersize=8, label=PAPER, **look)
            rows.append({"series": f"{dot.label} (paper)", "x": dot.paper})
        if values := list(filter(is_number, results.values(dot).values())):
            mean, low, high = statistics.fmean(values), min(values), max(values)
            axes.plot(values, [place] * len(values), ".-", color=colour, alpha=0.6)
            axes.plot(mean, place, "o", color=colour)
            axes.plot([], [], "o", color="black", label="Ours")
            rows.append(
                {"series": dot.label, "x": mean, "low": low, "high": high, "n": len(values)}
            )
    axes.set_yticks(range(len(panel.dots)), [dot.label for dot in panel.dots])
    axes.set_ylim(len(panel.dots) - 0.5, -0.5)
    label_axis(axes, "x", panel.x, [row["x"] for row in rows])
    return rows if any("n" in row for row in rows) else []


def _colour(index: int | str) -> str:
    return COLOURS[index % len(COLOURS)] if isinstance(index, int) else GREY
