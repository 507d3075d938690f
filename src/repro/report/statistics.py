"""Means and 95% confidence intervals over seeds."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from repro.text import percent

Range = tuple[float, float]

FRACTION: Range = (0, 1)  # the values that an error or a share can take
UNLIMITED: Range = (-math.inf, math.inf)


@dataclass(frozen=True)
class Estimate:
    """A mean of `n` values, with Student's t intervals if there are at least two."""

    n: int
    mean: float | None = None
    interval: Range | None = None  # the confidence interval of the mean
    single_run: Range | None = None  # the prediction interval for one more run

    @classmethod
    def of(cls, values: Sequence[float]) -> "Estimate":
        if (n := len(values)) < 2:
            return cls(n, values[0] if values else None)
        mean, spread = statistics.fmean(values), t_quantile(n - 1) * statistics.stdev(values)
        of_mean, of_run = spread / math.sqrt(n), spread * math.sqrt(1 + 1 / n)
        return cls(n, mean, (mean - of_mean, mean + of_mean), (mean - of_run, mean + of_run))

    @classmethod
    def of_difference(cls, first: Sequence[float], second: Sequence[float]) -> "Estimate":
        """Estimate the first mean minus the second, with Welch's interval."""
        if (n := min(len(first), len(second))) == 0:
            return cls(0)
        mean = statistics.fmean(first) - statistics.fmean(second)
        if n == 1:
            return cls(n, mean)
        a, b = (statistics.variance(values) / len(values) for values in (first, second))
        if a + b == 0:
            return cls(n, mean, (mean, mean))
        degrees = (a + b) ** 2 / (a**2 / (len(first) - 1) + b**2 / (len(second) - 1))
        spread = t_quantile(degrees) * math.sqrt(a + b)
        return cls(n, mean, (mean - spread, mean + spread))

    @property
    def is_tied(self) -> bool:
        """Whether there are several values, and they are equal but for rounding."""
        return self.interval is not None and math.isclose(*self.interval)

    def could_give(self, value: float) -> bool:
        """Whether a value lies in the range of a single run."""
        if self.single_run is None:
            return False
        low, high = self.single_run
        return low <= value <= high or math.isclose(low, value) or math.isclose(high, value)

    def within(self, limits: Range) -> "Estimate":
        """Cut the intervals off at the limits of the quantity, for display."""

        def cut(interval: Range | None) -> Range | None:
            return interval and (max(interval[0], limits[0]), min(interval[1], limits[1]))

        return Estimate(self.n, self.mean, cut(self.interval), cut(self.single_run))

    def interval_text(self, unit: str = "percent") -> str:
        return "all equal" if self.is_tied else range_text(self.interval, unit)


def limits_of(values: Sequence[float], measure: str, unit: str) -> Range:
    """Return a measure's limits: 0 and 1 for an error or a share, unless a value passes one."""
    if unit != "percent" and not measure.endswith("error"):
        return UNLIMITED
    if min(values, default=0) < 0:
        return UNLIMITED
    return FRACTION if max(values, default=0) <= 1 else (0, math.inf)


def t_quantile(degrees: float) -> float:
    from scipy.special import stdtrit  # a plain listing of runs need not wait for SciPy

    return float(stdtrit(degrees, 0.975))


def tolerance(error: float, test_examples: int) -> float:
    """Return the sampling noise of an error on this test set: 1.96 binomial standard errors."""
    return 1.96 * math.sqrt(error * (1 - error) / test_examples)


def value_text(value: float | None, unit: str = "percent") -> str:
    if value is None or unit == "percent":
        return percent(value)
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def range_text(interval: Range | None, unit: str = "percent") -> str:
    return " to ".join(value_text(end, unit) for end in interval or ())
