"""Coarse-to-fine random search: choose the next values to try from the results so far."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field

from repro.config.schema import Count, Section

LR_KEY = "optimizer.lr"
EDGE = 0.1  # this share of a range, at each end, counts as its edge

Values = dict[str, Any]


class Stage(Section):
    trials: Count
    epochs: Count
    examples: Count | None = None


class Search(Section):
    seed: int
    space: list[str]
    decay: dict[str, str]  # the range of the decay, for each kind of schedule
    rate_stage: Stage | None = None
    stages: Annotated[list[Stage], Field(min_length=1)]
    shrink: Annotated[float, Field(gt=0, le=1)]


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    log_above: float | None = None  # if set, value - log_above is log-uniform
    whole: bool = False

    def at(self, position: float) -> float:
        """Return the value at a position from 0 to 1, rounded so that it is easy to type."""
        low, high = self._scaled(self.low), self._scaled(self.high)
        value = low + position * (high - low)
        if self.log_above is not None:
            value = math.exp(value)
        if self.whole:
            return round((self.log_above or 0) + value)
        digits = 3 - math.floor(
            math.log10(abs(value) if self.log_above is not None else high - low)
        )
        return min(max(round((self.log_above or 0) + value, digits), self.low), self.high)

    def position(self, value: float) -> float:
        low, high = self._scaled(self.low), self._scaled(self.high)
        return (self._scaled(value) - low) / (high - low)

    def between(self, start: float, end: float) -> "Interval":
        low, high = self.at(max(start, 0)), self.at(min(end, 1))
        return replace(self, low=low, high=high) if low < high else self

    def _scaled(self, value: float) -> float:
        return value if self.log_above is None else math.log(value - self.log_above)


Space = dict[str, Interval | Sequence[Any]]  # a sequence is a choice


@dataclass(frozen=True)
class SearchTrial:
    values: Values
    error: float  # on validation data; infinite if it diverged


def draw(space: Space, trials: int, seed: int, stage: int) -> list[Values]:
    """Sample the settings of `trials` trials at random.

    Each key and trial has its own random stream, so adding either leaves earlier samples unchanged.
    """

    def value(key: str, trial: int) -> Any:
        position = random.Random(f"{seed} {stage} {trial} {key}").random()
        values = space[key]
        return (
            values.at(position)
            if isinstance(values, Interval)
            else values[int(position * len(values))]
        )

    return [{key: value(key, trial) for key in space} for trial in range(trials)]


def lrs_to_probe(lr_range: Interval, trials: int) -> list[Values]:
    """Spread `trials` learning rates evenly over the range."""
    return [{LR_KEY: lr_range.at((trial + 0.5) / trials)} for trial in range(trials)]


def usable_lrs(lr_range: Interval, trials: list[SearchTrial]) -> Interval:
    """Narrow the range to learning rates that neither stalled nor diverged, plus a margin."""
    finite = [trial for trial in trials if math.isfinite(trial.error)]
    if not finite:
        return lr_range.between(0, 1 / len(trials))
    lowest, highest = min(t.error for t in finite), max(t.error for t in finite)
    # If the errors are all alike, no trial has left its initial plateau, so none counts as stalled.
    if lowest < 0.8 * highest:
        finite = [trial for trial in finite if trial.error <= (lowest + highest) / 2]
    usable = [trial.values[LR_KEY] for trial in finite]
    # A learning rate that is slow in a short trial may suit a long run, so the low margin is wide.
    start = lr_range.position(max(min(usable) / 10, lr_range.low))
    return lr_range.between(start, lr_range.position(max(usable)) + 1 / len(trials))


def narrowed(space: Space, limits: Space, best: Values, shrink: float) -> Space:
    """Shrink each interval by the factor `shrink`, around the best value and within its limits."""
    result = dict(space)
    for key, current in space.items():
        if isinstance(limit := limits[key], Interval) and isinstance(current, Interval):
            half = shrink * (limit.position(current.high) - limit.position(current.low)) / 2
            centre = limit.position(best[key])
            result[key] = limit.between(centre - half, centre + half)
    return result


def edges(limits: Space, best: Values) -> dict[str, str]:
    """Find the keys whose best value lies at the "lower" or "upper" edge of their range."""
    found = {}
    for key, limit in limits.items():
        if isinstance(limit, Interval) and not EDGE < (at := limit.position(best[key])) < 1 - EDGE:
            found[key] = "lower" if at < 0.5 else "upper"
    return found
