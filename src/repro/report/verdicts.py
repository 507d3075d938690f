"""Judge a study's claims by the rules of docs/reproducing.md."""

import math
import statistics
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from repro.config.schema import is_number
from repro.errors import suggest
from repro.report.labels import label_of
from repro.report.notes import study_notes
from repro.report.paired import PairedDifference, paired_differences
from repro.report.statistics import (
    UNLIMITED,
    Estimate,
    Range,
    limits_of,
    range_text,
    tolerance,
    value_text,
)
from repro.report.trial_results import StudyResults, TrialResult
from repro.runs.store import Run, Store
from repro.studies.claims import Claim, Source
from repro.studies.plan import Plan
from repro.studies.spec import Study

# The named bands: the paper's value plus or minus SHARE, the paper's value times or over RATIO,
# and the ratios at which two values count as equal.
SHARE, RATIO, EQUAL = 0.10, 1.5, (0.8, 1.25)


@dataclass(frozen=True)
class Judgement:
    """The verdict on one claim, with our estimate and the remarks that explain it."""

    claim: Claim
    study: str
    ours: Estimate
    verdict: str
    remarks: list[str]
    paired: list[PairedDifference] = field(default_factory=list)  # these never affect the verdict
    limits: Range = UNLIMITED  # the values that the quantity can take
    runs: list[Run] = field(default_factory=list)  # those that the estimate rests on

    @property
    def label(self) -> str:
        return label_of(self.claim, self.verdict, self.ours)

    @property
    def source(self) -> Source:
        return self.claim.origin

    @property
    def points_against(self) -> bool:
        """Whether the verdict is indicative, and our mean is not where the claim needs it."""
        if self.verdict != "indicative" or (mean := self.ours.mean) is None:
            return False
        return _locate(self.claim, (mean, mean))[0] is False

    @property
    def caveats(self) -> list[str]:
        """Short warnings that go wherever the label goes."""
        target = "the paper" if self.source == "paper" else "the claim"
        blew_up = any(run.blew_up for run in self.runs)
        return [f"points against {target}"] * self.points_against + ["loss blew up"] * blew_up

    @property
    def verdict_text(self) -> str:
        return f"{self.label} ({'; '.join(self.caveats)})" if self.caveats else self.label

    @property
    def quantity(self) -> str:
        """What the paper's value and ours are values of, such as "difference in test error"."""
        claim, other = self.claim, self.claim.other
        if claim.quantity or other is None:
            return claim.quantity or claim.metric_name
        first, second, is_ratio = claim.metric_name, other.metric_name, claim.kind == "band"
        if first == second:
            plural = first + "s" * first.endswith("error")
            return f"ratio of {plural}" if is_ratio else f"difference in {first}"
        return f"{first} {'over' if is_ratio else 'minus'} {second}"

    @property
    def reference(self) -> str | None:
        """Whose number the claim's `paper` is: "paper", "rival", or None if it has none."""
        if self.claim.paper is None:
            return None
        return "rival" if self.claim.kind == "rival" or self.claim.rival else "paper"

    @property
    def shown(self) -> Estimate:
        """Our estimate as it is displayed. The verdict comes from the uncut intervals."""
        return self.ours.within(self.limits)

    @property
    def allowed(self) -> Range:
        return _allowed(self.claim)

    @property
    def texts(self) -> list[str]:
        """The published value, our value and our interval, formatted for display."""
        values = [
            value_text(value, self.claim.unit) for value in (self.claim.paper, self.ours.mean)
        ]
        return [*values, self.shown.interval_text(self.claim.unit)]

    def summary(self) -> dict[str, Any]:
        """Return this claim's row of claims.json."""
        paired = [pair.summary() for pair in self.paired]
        return {
            "id": self.claim.id,
            "study": self.study,
            "text": self.claim.text,
            "paper": self.claim.paper,
            "mean": self.ours.mean,
            "interval": self.ours.interval,
            "n": self.ours.n,
            "verdict": self.verdict,
            "label": self.label,
            "source": self.source,
            "quantity": self.quantity,
            "reference": self.reference,
            "caveats": self.caveats,
        } | ({"paired_test_error": paired} if paired else {})


@dataclass(frozen=True)
class Findings:
    """A study's plan, with its results and verdicts so far."""

    plan: Plan
    results: StudyResults
    judgements: list[Judgement]

    @classmethod
    def of(cls, plan: Plan, store: Store, current: Study | None = None) -> "Findings":
        """Judge a plan. Its study as it is now supplies the sources that an older plan lacks."""
        results = StudyResults.read(plan, store)
        known = {claim.id: claim for claim in current.claims} if current else {}
        claims = [claim.described_as(known.get(claim.id)) for claim in plan.study.claims]
        return cls(plan, results, [judge(claim, results) for claim in claims])

    @property
    def notes(self) -> list[str]:
        return study_notes(self.results)


def judge(claim: Claim, results: StudyResults) -> Judgement:
    """Compare our estimate with what the claim allows, and give a verdict."""
    plan, ours = results.plan, _estimate(claim, results)
    references = [reference for reference in (claim, claim.other) if reference]
    seeds = [results.points(reference.arm, reference.at) for reference in references]
    wanted = max(plan.study.seeds, len(seeds[0]))
    involved = {id(r): r for by_seed in seeds for points in by_seed.values() for r in points}
    lost = Counter(r.status for r in involved.values() if r.status in ("diverged", "failed"))
    remarks = [f"{count} run(s) {status}." for status, count in sorted(lost.items())]
    if ours.mean is None:
        verdict = "not_run" if not lost else "indicative" if plan.changes else "inconclusive"
        return Judgement(claim, plan.name, ours, verdict, remarks + _unmeasured(claim, results))

    limits, runs = _limits(claim, results), _runs(claim, results)
    holds, where = _locate(claim, ours.interval or (ours.mean, ours.mean))
    subject = "interval" if ours.interval else "one run"
    remarks.insert(0, f"The {subject} lies {where}.")
    if blown := sum(run.blew_up for run in runs):
        remarks.append(f"The loss blew up in {blown} of its {len(runs)} run(s), which still count.")
    if ours.n < wanted:
        remarks.append(f"It has {ours.n} of its {wanted} seeds.")
    if claim.is_about_a_number:
        remarks += _against_the_paper(claim, ours, limits)

    if plan.changes:
        verdict = "indicative"
    elif ours.n < wanted or ours.interval is None or holds is None:
        verdict = "inconclusive"
    else:
        verdict = "reproduced" if holds else "not_reproduced"
    paired = paired_differences(claim, results)
    return Judgement(claim, plan.name, ours, verdict, remarks, paired, limits, runs)


def _runs(claim: Claim, results: StudyResults) -> list[Run]:
    """List the runs whose values enter the claim's estimate."""
    used: list[TrialResult] = []
    for reference in filter(None, (claim, claim.other)):
        if reference.share_under is None:
            used += results.chosen(reference.arm, reference.at).values()
        else:
            used += [r for trials in results.finished(reference.arm).values() for r in trials]
    return list({result.run.id: result.run for result in used if result.run}.values())


def _limits(claim: Claim, results: StudyResults) -> Range:
    """Return the values that the claim's metric, ratio or difference can take."""
    references = filter(None, (claim, claim.other))
    values = [value for r in references for value in _means(results.values(r)).values()]
    low, high = limits_of(values, claim.measure, claim.unit)
    if claim.other is None:
        return low, high
    return (low, math.inf) if claim.kind == "band" else (low - high, high - low)


def _estimate(claim: Claim, results: StudyResults) -> Estimate:
    """Estimate the claim's value over seeds: one metric, or a ratio or difference of two."""
    own = results.values(claim)
    if claim.other is None:
        return Estimate.of(list(_means(own).values()))
    other = results.values(claim.other)
    if claim.kind == "band":
        ratios = {seed: _ratio(own[seed], other[seed]) for seed in own if seed in other}
        return Estimate.of(list(_means(ratios).values()))

    first, second, arms = _means(own), _means(other), results.plan.study.arms
    same_runs = (claim.arm, claim.at) == (claim.other.arm, claim.other.at)
    if same_runs or (arms[claim.arm].draw and arms[claim.arm].draw == arms[claim.other.arm].draw):
        return Estimate.of([first[seed] - second[seed] for seed in first if seed in second])
    return Estimate.of_difference(list(first.values()), list(second.values()))


def _means(by_seed: dict[int, Any]) -> dict[int, float]:
    """Reduce each seed's value to one number, taking the mean of a series."""
    series = {seed: v if isinstance(v, list) else [v] for seed, v in by_seed.items()}
    numbers = {seed: list(filter(is_number, values)) for seed, values in series.items()}
    return {seed: statistics.fmean(values) for seed, values in numbers.items() if values}


def _ratio(above: Any, below: Any) -> Any:
    """Divide two numbers, or two series point by point."""
    if isinstance(above, list) and isinstance(below, list):
        return [_ratio(a, b) for a, b in zip(above, below, strict=False)]
    return above / below if is_number(above) and is_number(below) and below else None


def _allowed(claim: Claim) -> Range:
    """Return the range in which our value must lie for the claim to hold."""
    paper = claim.paper or 0
    if claim.kind == "number":
        assert claim.test_examples is not None
        return -math.inf, paper + tolerance(paper, claim.test_examples)
    if claim.kind != "band":
        return -math.inf, paper if claim.kind == "rival" else 0
    if isinstance(claim.band, list):
        low, high = claim.band
        return -math.inf if low is None else low, math.inf if high is None else high
    if claim.band == "share":
        low, high = paper - SHARE, paper + SHARE
        return low if low > 0 else -math.inf, high if high < 1 else math.inf
    return (paper / RATIO, paper * RATIO) if claim.band == "ratio" else EQUAL


def _locate(claim: Claim, interval: Range) -> tuple[bool | None, str]:
    """Return whether the claim holds, and a phrase that says where the interval lies.

    The first value is None if the interval lies partly inside the allowed range and partly outside.
    """
    (low, high), (least, most) = interval, _allowed(claim)
    strict = claim.kind in ("rival", "less")
    inside = least <= low and (high < most if strict else high <= most)
    holds = True if inside else False if low > most or high < least else None
    if claim.kind != "band":
        side = {True: "under", False: "over", None: "across" if low < high else "at"}[holds]
        goal = {
            "number": f"the {_owner(claim)}'s number plus the tolerance",
            "rival": "the rival's number",
            "less": "where the two would be equal",
        }[claim.kind]
        return holds, f"{side} {value_text(most, claim.unit) if most else 0}, {goal}"
    ends = [value_text(end, claim.unit) for end in (least, most)]
    band = f"from {ends[0]} " * (least > -math.inf) + f"up to {ends[1]}" * (most < math.inf)
    side = {True: "inside", False: "outside", None: "across an end of"}[holds]
    return holds, f"{side} the band {band if most < math.inf else band + 'up'}"


def _owner(claim: Claim) -> str:
    return "rival" if claim.rival else "paper"


def _against_the_paper(claim: Claim, ours: Estimate, limits: Range) -> list[str]:
    assert claim.paper is not None and ours.mean is not None
    remarks = []
    if ours.single_run:
        side = "inside" if ours.could_give(claim.paper) else "outside"
        ends = range_text(ours.within(limits).single_run, claim.unit)
        if ours.is_tied:
            ends = f"which was {value_text(ours.mean, claim.unit)} for every seed"
        remarks.append(
            f"The {_owner(claim)}'s number is {side} the range of a single run of ours, {ends}."
        )
    far_under = max(ours.interval or [ours.mean]) < 2 * claim.paper - _allowed(claim)[1]
    if claim.kind == "number" and far_under:
        remarks.append(
            f"This is far under the {_owner(claim)}'s number: look for a leak of test data."
        )
    return remarks


def _unmeasured(claim: Claim, results: StudyResults) -> list[str]:
    """Explain any metric that the finished runs lack, which is usually a misspelt one."""
    return [
        f"'{reference.arm}' has no value for '{reference.measure}'. "
        + suggest(reference.measure, result.values)
        for reference in filter(None, (claim, claim.other))
        for result in list(results.chosen(reference.arm, reference.at).values())[:1]
        if result.status == "completed" and reference.measure not in result.values
    ]
