"""Draw a study's figures, each with its panels side by side and one legend."""

import math
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from repro.report import panels, pictures
from repro.report.curves import learning_curves
from repro.report.drawing import STYLE, Drawing
from repro.report.trial_results import StudyResults
from repro.report.verdicts import Findings
from repro.runs.store import Store
from repro.studies import figures as specs

INDICATIVE = "Indicative: not the study's own recipe"
WIDTH = 7.5  # inches
HEADER = ("panel", "series", "x", "y", "low", "high", "n", "value")
DRAW: dict[str, Any] = {
    "lines": panels.draw_lines,
    "dots": panels.draw_dots,
    "tiles": pictures.draw_tiles,
    "plane": pictures.draw_plane,
}


def draw(name: str, findings: Findings, store: Store) -> Drawing | None:
    """Draw one of a study's figures. Returns None if it has no results yet."""
    if spec := findings.plan.study.figures.get(name):
        drawing = _draw(name, spec, findings.results)
    else:
        drawing = learning_curves(findings, store)
    if drawing and findings.plan.changes:  # say so in the picture, which may be shared alone
        drawing.figure.suptitle(INDICATIVE, x=0.995, ha="right", fontsize=7)
    return drawing


@rc_context(STYLE)
def _draw(name: str, spec: specs.Figure, results: StudyResults) -> Drawing | None:
    if not any(result.status == "completed" for result in results.all):
        return None
    count = len(spec.panels)
    columns = min(spec.columns or 3, count)
    lines = math.ceil(count / columns)
    width = WIDTH if columns > 1 else 0.75 * WIDTH
    figure = Figure(layout="constrained")
    rows: list[list[object]] = []
    legend: dict[str, Any] = {}
    for index, panel in enumerate(spec.panels):
        axes = figure.add_subplot(lines, columns, index + 1)
        axes.set_title(panel.title)
        found = DRAW[panel.kind](axes, panel, results)
        rows += [[panel.title or index + 1, *map(row.get, HEADER[1:])] for row in found]
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            legend.setdefault(label, handle)
    if not rows:
        return None

    height = lines * min(3.1, width / columns * 0.95 + 0.25)
    if len(legend) > 1:
        labels = sorted(legend, key=lambda label: label == panels.PAPER)
        across = max(1, min(len(labels), 4, int(width * 15 / (max(map(len, labels)) + 7))))
        across = math.ceil(len(labels) / math.ceil(len(labels) / across))
        figure.legend([legend[k] for k in labels], labels, loc="outside lower center", ncols=across)
        height += 0.1 + 0.18 * math.ceil(len(labels) / across)
    figure.set_size_inches(width, height)
    caption = spec.caption
    if any(row[HEADER.index("low")] != row[HEADER.index("high")] for row in rows):
        caption += " Means over seeds, with their range."
    return Drawing(name, caption, figure, HEADER, rows)
