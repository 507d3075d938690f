"""Judging a study's claims by the rules of docs/reproducing.md."""

import math
import statistics
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from repro.config.schema import is_number
from repro.errors import suggest
from repro.report.paired import PairedDifference, paired_differences
from repro.report.samples import Samples
from repro.report.statistics import Estimate, Range, range_text, tolerance, value_text
from repro.runs.store import Store
from repro.studies.claims import Claim
from repro.studies.plan import Plan

SHARE, RATIO, EQUAL = 0.10, 1.5, (0.8, 1.25)  # the bands about the paper's value


@dataclass(frozen=True)
class Judgement:
    claim: Claim
    study: str
    ours: Estimate
    verdict: str
    remarks: list[str]
    paired: list[PairedDifference] = field(default_factory=list)  # no verdict rests on these

    @property
    def allowed(self) -> Range:
        return _allowed(self.claim)

    @property
    def texts(self) -> list[str]:
        """The paper's value, ours and its interval, for people."""
        values = [
            value_text(value, self.claim.unit) for value in (self.claim.paper, self.ours.mean)
        ]
        return [*values, range_text(self.ours.interval, self.claim.unit)]

    def summary(self) -> dict[str, Any]:
        """A row of claims.json."""
        paired = [pair.summary() for pair in self.paired]
        return {
            "id": self.claim.id,
            "study": self.study,
            "paper": self.claim.paper,
            "mean": self.ours.mean,
            "interval": self.ours.interval,
            "n": self.ours.n,
            "verdict": self.verdict,
        } | ({"paired_test_error": paired} if paired else {})


@dataclass(frozen=True)
class Findings:
    """A plan, with what has come of it so far."""

    plan: Plan
    samples: Samples
    judgements: list[Judgement]

    @classmethod
    def of(cls, plan: Plan, store: Store) -> "Findings":
        samples = Samples.read(plan, store)
        return cls(plan, samples, [judge(claim, samples) for claim in plan.study.claims])

    @property
    def notes(self) -> list[str]:
        notes = [note for note in (self.plan.study.about, *self.plan.notes) if note]
        if self.plan.changes:
            notes.append(f"Not the study's own recipe: {', '.join(self.plan.changes)}.")
        runs = {s.run.id: s.run for s in self.samples.all if s.run and s.run.result}
        if precisions := Counter(run.config["trainer"]["precision"] for run in runs.values()):
            counts = ", ".join(f"{count} in {name}" for name, count in sorted(precisions.items()))
            notes.append(f"Runs: {counts}.")
        if inexact := sum(sample.inexact_replay for sample in self.samples.all):
            notes.append(f"{inexact} run(s) were watched in a replay that was not bit for bit.")
        return notes


def judge(claim: Claim, samples: Samples) -> Judgement:
    plan, ours = samples.plan, _estimate(claim, samples)
    seeds = [samples.points(pick.arm, pick.at) for pick in (claim, claim.other) if pick]
    wanted = max(plan.study.seeds, len(seeds[0]))
    involved = {id(s): s for by_seed in seeds for points in by_seed.values() for s in points}
    lost = Counter(s.status for s in involved.values() if s.status in ("diverged", "failed"))
    remarks = [f"{count} run(s) {status}." for status, count in sorted(lost.items())]
    if ours.mean is None:
        verdict = "not_run" if not lost else "indicative" if plan.changes else "inconclusive"
        return Judgement(claim, plan.name, ours, verdict, remarks + _unmeasured(claim, samples))

    holds, where = _locate(claim, ours.interval or (ours.mean, ours.mean))
    subject = "interval" if ours.interval else "one run"
    remarks.insert(0, f"The {subject} lies {where}.")
    if ours.n < wanted:
        remarks.append(f"It has {ours.n} of its {wanted} seeds.")
    if claim.kind == "number":
        remarks += _against_the_paper(claim, ours)

    if plan.changes:
        verdict = "indicative"
    elif ours.n < wanted or ours.interval is None or holds is None:
        verdict = "inconclusive"
    else:
        verdict = "reproduced" if holds else "not_reproduced"
    return Judgement(claim, plan.name, ours, verdict, remarks, paired_differences(claim, samples))


def _estimate(claim: Claim, samples: Samples) -> Estimate:
    own = samples.values(claim)
    if claim.other is None:
        return Estimate.of(list(_means(own).values()))
    other = samples.values(claim.other)
    if claim.kind == "band":
        ratios = {seed: _ratio(own[seed], other[seed]) for seed in own if seed in other}
        return Estimate.of(list(_means(ratios).values()))

    first, second, arms = _means(own), _means(other), samples.plan.study.arms
    same_runs = (claim.arm, claim.at) == (claim.other.arm, claim.other.at)
    if same_runs or (arms[claim.arm].draw and arms[claim.arm].draw == arms[claim.other.arm].draw):
        return Estimate.of([first[seed] - second[seed] for seed in first if seed in second])
    return Estimate.of_difference(list(first.values()), list(second.values()))


def _means(by_seed: dict[int, Any]) -> dict[int, float]:
    """A series counts as its mean."""
    series = {seed: v if isinstance(v, list) else [v] for seed, v in by_seed.items()}
    numbers = {seed: list(filter(is_number, values)) for seed, values in series.items()}
    return {seed: statistics.fmean(values) for seed, values in numbers.items() if values}


def _ratio(above: Any, below: Any) -> Any:
    """Of two series, point by point."""
    if isinstance(above, list) and isinstance(below, list):
        return [_ratio(a, b) for a, b in zip(above, below, strict=False)]
    return above / below if is_number(above) and is_number(below) and below else None


def _allowed(claim: Claim) -> Range:
    """Where ours must lie."""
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
    """Whether the claim holds, None if the interval straddles; and that in words."""
    (low, high), (least, most) = interval, _allowed(claim)
    strict = claim.kind in ("rival", "less")
    inside = least <= low and (high < most if strict else high <= most)
    holds = True if inside else False if low > most or high < least else None
    if claim.kind != "band":
        side = {True: "under", False: "over", None: "across" if low < high else "at"}[holds]
        goal = {
            "number": "the paper's number plus the tolerance",
            "rival": "the rival's number",
            "less": "where the two would be equal",
        }[claim.kind]
        return holds, f"{side} {value_text(most, claim.unit) if most else 0}, {goal}"
    ends = [value_text(end, claim.unit) for end in (least, most)]
    band = f"from {ends[0]} " * (least > -math.inf) + f"up to {ends[1]}" * (most < math.inf)
    side = {True: "inside", False: "outside", None: "across an end of"}[holds]
    return holds, f"{side} the band {band if most < math.inf else band + 'up'}"


def _against_the_paper(claim: Claim, ours: Estimate) -> list[str]:
    assert claim.paper is not None and ours.mean is not None
    remarks = []
    if ours.single_run:
        inside = ours.single_run[0] <= claim.paper <= ours.single_run[1]
        remarks.append(
            f"The paper's number is {'inside' if inside else 'outside'} the range of a single "
            f"run of ours, {range_text(ours.single_run)}."
        )
    if max(ours.interval or [ours.mean]) < 2 * claim.paper - _allowed(claim)[1]:
        remarks.append("This is far under the paper's number: look for a leak of test data.")
    return remarks


def _unmeasured(claim: Claim, samples: Samples) -> list[str]:
    """For a measure that finished runs do not have, such as a misspelt one."""
    return [
        f"'{pick.arm}' has no value for '{pick.measure}'. {suggest(pick.measure, sample.values)}"
        for pick in filter(None, (claim, claim.other))
        for sample in list(samples.chosen(pick.arm, pick.at).values())[:1]
        if sample.status == "completed" and pick.measure not in sample.values
    ]
