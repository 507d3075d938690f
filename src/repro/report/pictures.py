"""Draw one seed's filters or its 2-D field. Each function returns the numbers that it drew."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from repro.report.drawing import COLOURS, MARKERS
from repro.report.panels import Rows
from repro.report.trial_results import StudyResults
from repro.studies.figures import Picture

SIDES = LinearSegmentedColormap.from_list("sides", ["#b3d5e8", "#ffffff", "#f3cfb3"])


def draw_tiles(axes: Axes, panel: Picture, results: StudyResults) -> Rows:
    """Draw a layer's filters, with a row for each unit and a column for each piece.

    Each tile is scaled to full contrast, with a weight of 0 as mid-grey.
    """
    if not (values := _values(axes, panel, results)):
        return []
    tiles = np.array(values[panel.measure], float)  # (units, pieces, channels, height, width)
    units, pieces, channels, height, width = tiles.shape
    shades = 0.5 + tiles / (2 * np.abs(tiles).max(axis=(2, 3, 4), keepdims=True) + 1e-12)
    shades = shades if channels == 3 else shades.mean(2, keepdims=True).repeat(3, 2)
    framed = np.pad(shades, [(0, 0)] * 3 + [(1, 1)] * 2, constant_values=1)
    sheet = framed.transpose(0, 3, 1, 4, 2).reshape(units * (height + 2), pieces * (width + 2), 3)
    axes.imshow(sheet, extent=(0.5, pieces + 0.5, units + 0.5, 0.5), interpolation="nearest")
    axes.set(xlabel="Piece", ylabel="Unit", xticks=range(1, pieces + 1), yticks=range(1, units + 1))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return [
        {"series": f"unit {u + 1} piece {p + 1} channel {c + 1}", "x": x, "y": y, "value": value}
        for (u, p, c, y, x), value in np.ndenumerate(tiles)
    ]


def draw_plane(axes: Axes, panel: Picture, results: StudyResults) -> Rows:
    """Draw a function on the plane, with any data points or optimizer paths on top.

    If the result has `points`, the function is a class's probability. Otherwise it is a loss, and
    is drawn as contours.
    """
    if not (values := _values(axes, panel, results)):
        return []
    field, reach = np.array(values[panel.measure], float), values["reach"]
    side = np.linspace(-reach, reach, len(field)).round(4)
    rows: Rows = [
        {"series": panel.measure, "x": side[column], "y": side[row], "value": value}
        for (row, column), value in np.ndenumerate(field)
    ]
    if "points" in values:
        extent = (-reach, reach, -reach, reach)
        axes.imshow(field, SIDES, vmin=0, vmax=1, origin="lower", extent=extent)
        if field.min() < 0.5 < field.max():
            axes.contour(side, side, field, [0.5], colors="black", linewidths=0.7)
        points = np.array(values["points"])
        for label, marker in enumerate("o^"):
            x, y, _ = points[points[:, 2] == label].T
            axes.plot(x, y, marker, color=COLOURS[label], markersize=2.5, label=f"Class {label}")
        rows += [{"series": "point", "x": x, "y": y, "value": label} for x, y, label in points]
    else:
        axes.contour(side, side, field, 10, colors="#cccccc", linewidths=0.7, linestyles="solid")

    paths = {k.removeprefix("path/"): v for k, v in values.items() if k.startswith("path/")}
    for number, (name, path) in enumerate(paths.items()):
        look: Any = {
            "color": COLOURS[number % len(COLOURS)],
            "marker": MARKERS[number % len(MARKERS)],
        }
        axes.plot(*np.array(path, float).T, markevery=[-1], markersize=5, label=name, **look)
        rows += [{"series": name, "x": x, "y": y, "n": step} for step, (x, y) in enumerate(path)]
    low, high = np.full(2, -reach), np.full(2, reach)
    if paths:  # zoom in on the paths
        steps = np.nan_to_num(np.array([step for path in paths.values() for step in path], float))
        low, high = (steps.min(0) - 0.3).clip(low, high), (steps.max(0) + 0.3).clip(low, high)
    axes.set(xlabel="x₁", ylabel="x₂", aspect="equal")
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    return rows


def _values(axes: Axes, panel: Picture, results: StudyResults) -> dict[str, Any]:
    """Return the values of the panel's trial. If it has none, hide the panel."""
    axes.grid(False)
    seed = results.plan.study.first_seed if panel.seed is None else panel.seed
    result = results.chosen(panel.arm, panel.at).get(seed)
    if result and isinstance(result.values.get(panel.measure), list):
        return result.values
    axes.set_visible(False)
    return {}
