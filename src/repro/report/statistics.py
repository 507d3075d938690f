"""Means and 95% intervals over seeds."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from repro.text import percent

Range = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    n: int
    mean: float | None = None
    interval: Range | None = None  # of the mean
    single_run: Range | None = None  # where one more run would fall

    @classmethod
    def of(cls, values: Sequence[float]) -> "Estimate":
        if (n := len(values)) < 2:
            return cls(n, values[0] if values else None)
        mean, spread = statistics.fmean(values), t_quantile(n - 1) * statistics.stdev(values)
        of_mean, of_run = spread / math.sqrt(n), spread * math.sqrt(1 + 1 / n)
        return cls(n, mean, (mean - of_mean, mean + of_mean), (mean - of_run, mean + of_run))


def t_quantile(degrees: float) -> float:
    from scipy.special import stdtrit  # a plain listing of runs need not wait for SciPy

    return float(stdtrit(degrees, 0.975))


def tolerance(error: float, test_examples: int) -> float:
    """How far a test set of this size alone can move an error: 1.96 binomial standard errors."""
    return 1.96 * math.sqrt(error * (1 - error) / test_examples)


def range_text(interval: Range | None) -> str:
    return "" if interval is None else f"{percent(interval[0])} to {percent(interval[1])}"
