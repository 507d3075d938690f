"""Find the arms of a study whose best setting lies at the edge of the values that they try."""

import math
from collections.abc import Iterator

from repro.config.schema import is_number
from repro.report.trial_results import StudyResults, TrialResult


def edge_warnings(results: StudyResults) -> Iterator[str]:
    """Word a warning for each key whose best value is at one edge for at least half of the seeds.

    Only arms whose best setting is used by a claim or a column count.
    """
    study = results.plan.study
    references = [r for claim in study.claims for r in (claim, claim.other) if r]
    tuned = {r.arm for r in references if r.at is None and r.share_under is None}
    has_columns = any(column.measure for column in study.columns)
    for name, arm in study.trained_arms.items():
        seeds = list(results.finished(name).values()) if name in tuned or has_columns else []
        for typed_key, values in arm.vary.items():
            if not all(map(is_number, values)) or len(set(values)) < 2:
                continue
            key = typed_key.lstrip("+")
            for end, edge in (("lower", min(values)), ("upper", max(values))):
                count = sum(_is_best(trials, key, edge) for trials in seeds)
                if count and 2 * count >= len(seeds) and edge != 0:  # nothing lies beyond 0
                    yield (
                        f"{results.plan.name}: for {count} of {len(seeds)} seed(s) of the arm "
                        f"{name}, the best {key}, {edge:g}, lies at the {end} edge of its grid. "
                        "Widen the grid."
                    )


def _is_best(trials: list[TrialResult], key: str, value: float) -> bool:
    """Whether a value has a lower validation error than all the others. A tie does not count."""
    at = [r.valid_error for r in trials if r.trial.point.get(key) == value]
    elsewhere = [r.valid_error for r in trials if r.trial.point.get(key) != value]
    return min(at, default=math.inf) < min(elsewhere, default=math.inf)
