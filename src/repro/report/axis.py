"""Choose an axis's label, scale and ticks to suit the values drawn on it."""

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from repro.studies.figures import Axis

NARROW = 3  # values that span a smaller ratio get a linear axis, as a log one would lack ticks


def label_axis(axes: Axes, which: str, spec: Axis, drawn: list[float | None]) -> None:
    """Set up the "x" or "y" axis for the values in `drawn`."""
    axis, scale = getattr(axes, f"{which}axis"), 100 if spec.percent else 1
    values = [value for value in drawn if value is not None]
    axis.set_label_text(spec.label + " (%)" * spec.percent)
    positive = [value for value in values if value > 0] or [1]
    if spec.log and (span := max(positive) / min(positive)) > NARROW:
        getattr(axes, f"set_{which}scale")("log", nonpositive="mask")
        subs = (1, 1.5, 2, 3, 4, 5, 7) if span < 6 else (1, 2, 5) if span < 200 else (1,)
        axis.set_major_locator(LogLocator(subs=subs, numticks=8 if subs == (1,) else 99))
        axis.set_minor_formatter(NullFormatter())
    elif all(value == round(value) for value in values) and not spec.percent:
        axis.set_major_locator(MaxNLocator(7, steps=(1, 2, 5, 10), integer=True))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _tick(scale * value)))
    if spec.limits:
        axes.set(**{f"{which}lim": spec.limits})


def _tick(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if 1e4 <= abs(value) < 1e9 and abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}".replace("e-0", "e-").replace("-", "−")
