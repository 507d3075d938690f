"""Judging a study's claims by the rules of docs/reproducing.md."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from repro.report.statistics import Estimate, range_text, tolerance
from repro.runs.store import Run, Store
from repro.studies.plan import Plan
from repro.studies.spec import Claim
from repro.text import percent


@dataclass(frozen=True)
class Judgement:
    claim: Claim
    study: str
    ours: Estimate
    verdict: str
    remarks: list[str]

    @property
    def bar(self) -> float:
        return _bar(self.claim)

    def summary(self) -> dict[str, Any]:
        """A row of claims.json."""
        return {
            "id": self.claim.id,
            "study": self.study,
            "paper": self.claim.paper,
            "mean": self.ours.mean,
            "interval": self.ours.interval,
            "n": self.ours.n,
            "verdict": self.verdict,
        }


@dataclass(frozen=True)
class Findings:
    """A plan, with what has come of it so far."""

    plan: Plan
    runs: dict[str, list[Run]]  # by arm
    judgements: list[Judgement]

    @classmethod
    def of(cls, plan: Plan, store: Store) -> "Findings":
        runs: dict[str, list[Run]] = {arm: [] for arm in plan.study.arms}
        for slot in plan.slots:
            if run := slot.run(store):
                runs[slot.arm].append(run)
        return cls(plan, runs, [judge(c, plan, runs[c.arm]) for c in plan.study.claims])

    @property
    def notes(self) -> list[str]:
        notes = list(self.plan.notes)
        if self.plan.changes:
            notes.append(f"Not the study's own recipe: {', '.join(self.plan.changes)}.")
        every = [run for runs in self.runs.values() for run in runs if run.result]
        if precisions := Counter(run.config["trainer"]["precision"] for run in every):
            counts = ", ".join(f"{count} in {name}" for name, count in sorted(precisions.items()))
            notes.append(f"Runs: {counts}.")
        return notes


def judge(claim: Claim, plan: Plan, runs: list[Run]) -> Judgement:
    ours = Estimate.of([e for run in runs if (e := run.result.get("test_error")) is not None])
    wanted = max(plan.study.seeds, sum(slot.arm == claim.arm for slot in plan.slots))
    lost = Counter(run.status for run in runs if run.status in ("diverged", "failed"))
    remarks = [f"{count} seed(s) {status}." for status, count in sorted(lost.items())]
    if ours.mean is None:
        verdict = "not_run" if not lost else "indicative" if plan.changes else "inconclusive"
        return Judgement(claim, plan.name, ours, verdict, remarks)

    low, high = ours.interval or (ours.mean, ours.mean)
    bar, is_number = _bar(claim), claim.kind == "number"
    goal = "the paper's number plus the tolerance" if is_number else "the rival's number"
    holds = high <= bar if is_number else high < bar
    side = "under" if holds else "over" if low > bar else "across" if ours.interval else "at"
    remarks.insert(
        0, f"The {'interval' if ours.interval else 'one run'} lies {side} {percent(bar)}, {goal}."
    )
    if ours.n < wanted:
        remarks.append(f"It has {ours.n} of its {wanted} seeds.")
    if is_number:
        if ours.single_run:
            inside = ours.single_run[0] <= claim.paper <= ours.single_run[1]
            remarks.append(
                f"The paper's number is {'inside' if inside else 'outside'} the range of a single "
                f"run of ours, {range_text(ours.single_run)}."
            )
        if high < claim.paper - (bar - claim.paper):
            remarks.append("This is far under the paper's number: look for a leak of test data.")

    if plan.changes:
        verdict = "indicative"
    elif ours.n < wanted or ours.interval is None or side == "across":
        verdict = "inconclusive"
    else:
        verdict = "reproduced" if holds else "not_reproduced"
    return Judgement(claim, plan.name, ours, verdict, remarks)


def _bar(claim: Claim) -> float:
    """What our error must stay under."""
    if claim.kind == "number":
        assert claim.test_examples is not None
        return claim.paper + tolerance(claim.paper, claim.test_examples)
    return claim.paper
