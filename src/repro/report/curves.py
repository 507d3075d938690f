"""The learning curves of a study that has no figures of its own."""

from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from repro.errors import UserError
from repro.report.drawing import COLOURS, GREY, STYLE, Drawing
from repro.report.verdicts import Findings
from repro.runs.store import Store

PARTS = ("train", "valid", "former_valid")


@rc_context(STYLE)
def learning_curves(findings: Findings, store: Store) -> Drawing | None:
    """A panel for each phase and a line for each seed. None if nothing has been trained."""
    points: list[tuple[Any, ...]] = []
    for arm in findings.plan.study.trained_arms:
        for seed, samples in findings.samples.points(arm).items():
            run = min(samples, key=lambda sample: sample.valid_error).run
            try:
                for row in run.folder.rows() if run else []:
                    errors = [row.get(f"{part}/error") for part in PARTS]
                    points.append((arm, seed, row["phase"], row["epoch"], *errors))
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
        colour = COLOURS[list(findings.plan.study.arms).index(arm) % len(COLOURS)]
        for name, values, style, shade in (
            (f"{label}: validation", valid, "-", colour),
            (f"{label}: former validation", former, ":", colour),
            ("training, with dropout", train, "--", GREY),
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
