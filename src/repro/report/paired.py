"""The difference in test error between two runs, with its interval over test examples."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

from repro.report.statistics import Range
from repro.report.trial_results import StudyResults, TrialResult
from repro.studies.claims import Claim

ERRORS = ("test_error", "valid_error")
Z = NormalDist().inv_cdf(0.975)
BISECTIONS = 50


@dataclass(frozen=True)
class PairedDifference:
    """The first run's test error minus the second's, on the same test examples."""

    first: TrialResult
    second: TrialResult
    examples: int
    only_first_wrong: int
    only_second_wrong: int

    @classmethod
    def of(cls, first: TrialResult, second: TrialResult) -> "PairedDifference | None":
        """Compare two runs. Returns None unless both have known mistakes on the same test set."""
        a, b = first.misclassified, second.misclassified
        if not (a and b) or a.test_set != b.test_set or first.trial.ids == second.trial.ids:
            return None
        return cls(
            first, second, a.examples, len(a.indices - b.indices), len(b.indices - a.indices)
        )

    @property
    def difference(self) -> float:
        return (self.only_first_wrong - self.only_second_wrong) / self.examples

    @property
    def interval(self) -> Range:
        return tango_interval(self.only_first_wrong, self.only_second_wrong, self.examples)

    def summary(self) -> dict[str, Any]:
        """Return an entry of a claim's `paired_test_error` in claims.json."""
        return {
            "seed": self.first.trial.seed,
            "runs": [result.run.id for result in (self.first, self.second) if result.run],
            "examples": self.examples,
            "only_first_wrong": self.only_first_wrong,
            "only_second_wrong": self.only_second_wrong,
            "difference": self.difference,
            "interval": [round(end, 8) for end in self.interval],
            "covers": "test examples, not seeds",
        }


def paired_differences(claim: Claim, results: StudyResults) -> list[PairedDifference]:
    """Compare the two runs of each seed, if the claim is about their validation or test errors."""
    other = claim.other
    if other is None or any(
        reference.measure not in ERRORS or reference.share_under is not None
        for reference in (claim, other)
    ):
        return []
    first, second = (results.chosen(reference.arm, reference.at) for reference in (claim, other))
    pairs = [PairedDifference.of(first[seed], second[seed]) for seed in first if seed in second]
    return [pair for pair in pairs if pair]


def tango_interval(only_first: int, only_second: int, pairs: int) -> Range:
    """Compute the 95% score interval for a difference of paired proportions.

    The method is Tango's (Statistics in Medicine 17, 1998). Unlike the Wald interval it keeps its
    coverage when few pairs disagree, and it excludes 0 just when McNemar's test rejects.
    """

    def is_inside(difference: float) -> bool:
        # `share` is the maximum-likelihood probability of "only the second", at this difference.
        linear = (2 * pairs - only_first + only_second) * difference - only_first - only_second
        constant = -only_second * difference * (1 - difference)
        share = (math.sqrt(max(linear**2 - 8 * pairs * constant, 0)) - linear) / (4 * pairs)
        variance = pairs * (2 * share + difference * (1 - difference))
        return (only_first - only_second - pairs * difference) ** 2 <= Z**2 * variance

    def end_towards(outside: float) -> float:
        inside = (only_first - only_second) / pairs
        for _ in range(BISECTIONS):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_inside(middle) else (inside, middle)
        return inside

    return end_towards(-1), end_towards(1)
