"""Figures, each written as PNG and PDF with its numbers as CSV."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from repro.errors import UserError
from repro.files import write_file
from repro.report.formats import to_csv
from repro.report.verdicts import Findings
from repro.runs.store import Store

# Okabe and Ito's colours, which stay apart for the colour-blind.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a label with dollar signs stays text
}


@dataclass(frozen=True)
class Drawing:
    name: str
    caption: str
    figure: Figure
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def write(self, folder: Path) -> bytes:
        """Returns the PNG."""
        write_file(folder / f"{self.name}.csv", to_csv(self.header, self.rows))
        for kind in ("pdf", "png"):
            buffer = io.BytesIO()
            with rc_context(STYLE):
                self.figure.savefig(buffer, format=kind, dpi=160)
            write_file(folder / f"{self.name}.{kind}", buffer.getvalue())
        return buffer.getvalue()


@rc_context(STYLE)
def learning_curves(findings: Findings, store: Store) -> Drawing | None:
    """A panel for each phase and a line for each seed. None if nothing has been trained."""
    points: list[tuple[Any, ...]] = []
    for arm, runs in findings.runs.items():
        for run in runs:
            try:
                for row in run.folder.rows():
                    errors = [
                        row.get(f"{name}/error") for name in ("train", "valid", "former_valid")
                    ]
                    points.append((arm, run.config["seed"], row["phase"], row["epoch"], *errors))
            except UserError as error:
                store.skip(str(error))
    if not points:
        return None

    phases = list({point[2]: None for point in points})
    figure = Figure(figsize=(7.5, 3.2), layout="constrained")
    panels = dict(
        zip(phases, figure.subplots(1, len(phases), sharey=True, squeeze=False)[0], strict=True)
    )
    legend = {}
    for line in {point[:3]: None for point in points}:
        arm, _, phase = line
        epochs, train, valid, former = zip(*(p[3:] for p in points if p[:3] == line), strict=True)
        label = findings.plan.study.arms[arm].label
        colour = COLOURS[list(findings.runs).index(arm) % len(COLOURS)]
        for name, values, style, shade in (
            (f"{label}: validation", valid, "-", colour),
            (f"{label}: former validation", former, ":", colour),
            ("training, with dropout", train, "--", "#888888"),
        ):
            if values[0] is not None:
                (legend[name],) = panels[phase].plot(epochs, values, style, color=shade, alpha=0.8)
    for phase, panel in panels.items():
        panel.set(title=f"Phase: {phase}", xlabel="Epoch")
        panel.set_yscale("log", nonpositive="mask")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, nbins=6))
        panel.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        panel.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{100 * y:g}"))
        panel.yaxis.set_minor_formatter(NullFormatter())
    panels[phases[0]].set_ylabel("Error (%)")
    figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=3)
    header = ("arm", "seed", "phase", "epoch", "train_error", "valid_error", "former_valid_error")
    caption = "Learning curves, one line for each seed."
    return Drawing(f"{findings.plan.name}_curves", caption, figure, header, points)
