"""Draw learning curves, for a study that defines no figures of its own."""

from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from repro.errors import UserError
from repro.report.axis import label_axis
from repro.report.drawing import COLOURS, GREY, STYLE, Drawing
from repro.report.verdicts import Findings
from repro.runs.store import Store
from repro.studies.figures import Axis

PARTS = ("train", "valid", "former_valid")


@rc_context(STYLE)
def learning_curves(findings: Findings, store: Store) -> Drawing | None:
    """Draw a panel for each phase and a line for each seed. Returns None if nothing has trained."""
    points: list[tuple[Any, ...]] = []
    for arm in findings.plan.study.trained_arms:
        for seed, results in findings.results.points(arm).items():
            run = min(results, key=lambda result: result.valid_error).run
            try:
                for row in run.folder.rows() if run else []:
                    errors = [row.get(f"{part}/error") for part in PARTS]
                    points.append((arm, seed, row["phase"], row["epoch"], *errors))
            except UserError as error:
                store.skip(str(error))
    if not points:
        return None

    phases = list({point[2]: None for point in points})
    figure = Figure(figsize=(7.5, 3.5), layout="constrained")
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
            ("Training, with dropout", train, "--", GREY),
        ):
            if values[0] is not None:
                (legend[name],) = panels[phase].plot(epochs, values, style, color=shade, alpha=0.8)
    for phase, panel in panels.items():
        panel.set_title(f"Phase: {phase}")
        label_axis(panel, "x", Axis(label="Epoch"), [point[3] for point in points])
    errors = [error for point in points for error in point[4:]]
    label_axis(panels[phases[0]], "y", Axis(label="Error", percent=True, log=True), errors)
    figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=2)
    header = ("arm", "seed", "phase", "epoch", "train_error", "valid_error", "former_valid_error")
    caption = "Learning curves, one line for each seed."
    return Drawing(f"{findings.plan.name}_curves", caption, figure, header, points)
