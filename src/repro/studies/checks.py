"""Finds keys of a study that are valid, but do not do what they seem to.

These are not part of the schema, which must also read the records of studies that were run earlier.
"""

from collections import Counter
from collections.abc import Iterator

from repro.errors import UserError
from repro.studies.figures import Line, Lines, Picture
from repro.studies.spec import Study


def check_study(name: str, study: Study) -> list[str]:
    """Return a warning for each key without effect. Raises UserError if a figure must fail."""
    for stem, figure in study.figures.items():
        for line in (line for line in figure.references() if isinstance(line, Line)):
            if (curve := line.paper) and (not curve.y or len(curve.x) not in (0, len(curve.y))):
                raise UserError(
                    f"study {name}: in figure '{stem}', the paper's curve for '{line.arm}' has "
                    f"{len(curve.x)} values of x and {len(curve.y)} of y. Give a y for each x."
                )
    return [f"study {name}: {warning}" for warning in _warnings(study)]


def _warnings(study: Study) -> Iterator[str]:
    for name, arm in study.arms.items():
        if arm.trials > 1 and not arm.draw:
            yield f"arms.{name}.trials has no effect without `draw`. For repeats, raise `seeds`."
    for claim_id, count in Counter(claim.id for claim in study.claims).items():
        if count > 1:
            yield f"{count} claims have the id '{claim_id}', so its table shows only the last."
    for column in study.columns:
        if bool(column.measure) == bool(column.paper):
            yield f"the column '{column.label}' needs either `measure` or `paper`."
        for name in sorted(column.paper.keys() - study.trained_arms.keys()):
            yield f"the column '{column.label}' names '{name}', which is not a trained arm."
    for stem, figure in study.figures.items():
        for panel in (panel for panel in figure.panels if isinstance(panel, Lines)):
            if not panel.y.measure and not (panel.lines and all(line.y for line in panel.lines)):
                yield f"in figure '{stem}', the axis '{panel.y.label}' needs a `measure`."
        for picture in (panel for panel in figure.panels if isinstance(panel, Picture)):
            if picture.seed is not None and picture.seed < study.first_seed:
                yield f"figure '{stem}' shows seed {picture.seed}, which is below `first_seed`."
