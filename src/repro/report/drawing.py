"""The style of the figures, and writing one as PNG and PDF with its numbers as CSV."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from repro.files import write_file
from repro.report.formats import to_csv

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MARKERS = "os^Dv<>"  # so that lines differ in more than colour
GREY = "#888888"
STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
    "axes.axisbelow": True,
    "axes.titlesize": 9.5,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.1,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a label with dollar signs stays text
}


@dataclass(frozen=True)
class Drawing:
    """A drawn figure, with its caption and a table of the numbers that it shows."""

    name: str
    caption: str
    figure: Figure
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def write(self, folder: Path) -> None:
        """Write the figure as PDF and PNG, and its numbers as CSV."""
        write_file(folder / f"{self.name}.csv", to_csv(self.header, self.rows))
        for kind in ("pdf", "png"):
            write_file(folder / f"{self.name}.{kind}", self.render(kind))

    def render(self, kind: str) -> bytes:
        """Return the content of a "png" or "pdf" file."""
        buffer = io.BytesIO()
        undated = {"CreationDate": None}  # so that the same figure gives the same bytes
        with rc_context(STYLE):
            self.figure.savefig(buffer, format=kind, dpi=160, metadata=undated)
        self.figure.set_layout_engine("none")  # the next format reuses this layout
        return buffer.getvalue()
