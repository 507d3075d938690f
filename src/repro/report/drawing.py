"""A figure's look, and its files: PNG and PDF, with its numbers as CSV."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from repro.files import write_file
from repro.report.formats import to_csv

# Okabe and Ito's colours, which stay apart for the colour-blind.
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
    name: str
    caption: str
    figure: Figure
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def write(self, folder: Path) -> bytes:
        """Returns the PNG."""
        write_file(folder / f"{self.name}.csv", to_csv(self.header, self.rows))
        for kind in ("pdf", "png"):
            write_file(folder / f"{self.name}.{kind}", content := self.render(kind))
        return content

    def render(self, kind: str) -> bytes:
        """The content of a "png" or "pdf" file."""
        buffer = io.BytesIO()
        with rc_context(STYLE):
            self.figure.savefig(buffer, format=kind, dpi=160)
        self.figure.set_layout_engine("none")  # half the work, and it is done
        return buffer.getvalue()
