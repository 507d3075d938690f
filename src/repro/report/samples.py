"""What each slot of a plan has come to, as measures by name."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from repro.config.architecture import Architecture
from repro.config.schema import is_number
from repro.errors import UserError
from repro.report.misclassified import Misclassified
from repro.runs.folder import FINISHED
from repro.runs.measurement import Measurement
from repro.runs.store import Run, Store
from repro.studies.claims import MetricReference
from repro.studies.plan import Plan, Trial


@dataclass
class TrialResult:
    slot: Trial
    status: str  # a run's, or "not started"
    values: dict[str, Any] = field(default_factory=dict)  # numbers, and series of them
    run: Run | None = None
    inexact_replay: bool = False
    misclassified: Misclassified | None = None

    @classmethod
    def read(cls, slot: Trial, is_toy: bool, store: Store) -> "TrialResult":
        try:
            if is_toy:
                if found := Measurement.read(store.record("toys", slot.ids[0])):
                    return cls(slot, "completed", slot.point | found.values)
            elif run := slot.run(store):
                sample = cls._of_run(slot, run)
                sample.misclassified = _misclassified(run, store)
                return sample
        except UserError as error:
            store.skip(str(error))
        return cls(slot, "not started")

    @classmethod
    def _of_run(cls, slot: Trial, run: Run) -> "TrialResult":
        sample = cls(slot, run.status, dict(slot.point), run)
        if run.status == "completed":
            sample.values |= _run_measures(run)
            for name, probe_id in slot.probes.items():
                if found := Measurement.read(run.folder.probe(probe_id)):
                    sample.values |= {f"{name}/{key}": v for key, v in found.values.items()}
                    sample.inexact_replay |= found.replay == "inexact"
            per_epoch = sample.values["examples_per_epoch"]
            for key in [key for key in sample.values if key.rpartition("/")[2] == "epoch"]:
                seen = [epoch * per_epoch for epoch in sample.values[key]]
                sample.values[key.removesuffix("epoch") + "examples"] = seen
        return sample

    @property
    def at(self) -> Any:
        return next(iter(self.slot.point.values()), None)

    @property
    def valid_error(self) -> float:
        error = self.values.get("valid_error")
        return math.inf if error is None else error


def _misclassified(run: Run, store: Store) -> Misclassified | None:
    """A damaged file costs the run its paired intervals, and none of its measures."""
    try:
        return Misclassified.read(run)
    except UserError as error:
        store.skip(str(error))
        return None


def _run_measures(run: Run) -> dict[str, Any]:
    result, phases = run.result, run.result["phases"]
    rows = [row for row in run.folder.rows() if row["phase"] == phases[0]["phase"]]
    keys = {key for row in rows for key in row} - {"phase"}
    layers = Architecture.parse(run.config["architecture"]).expand({})[:-1]
    return {key: [row.get(key) for row in rows] for key in keys} | {
        **{key: result[key] for key in ("test_error", "valid_error", "parameters")},
        "best_epoch": phases[0].get("best_epoch"),
        "units": ", ".join(str(layer.spec().get("units", "-")) for layer in layers),
        "examples_per_epoch": phases[0]["examples"],
        "examples_seen": sum(phase["epochs"] * phase["examples"] for phase in phases),
        "seconds": result["provenance"]["seconds"],
    }


@dataclass(frozen=True)
class Samples:
    plan: Plan
    all: list[TrialResult]

    @classmethod
    def read(cls, plan: Plan, store: Store) -> "Samples":
        arms = plan.study.arms
        return cls(
            plan, [TrialResult.read(slot, bool(arms[slot.arm].toy), store) for slot in plan.slots]
        )

    @cached_property
    def _by_arm(self) -> dict[str, dict[int, list[TrialResult]]]:
        arms: dict[str, dict[int, list[TrialResult]]] = defaultdict(lambda: defaultdict(list))
        for sample in self.all:
            arms[sample.slot.arm][sample.slot.seed].append(sample)
        return arms

    def points(self, arm: str, at: float | None = None) -> dict[int, list[TrialResult]]:
        """By seed: all of the arm's points, or the one that is `at`."""
        seeds = self._by_arm[arm].items()
        return {seed: [s for s in samples if at in (None, s.at)] for seed, samples in seeds}

    def finished(self, arm: str, at: float | None = None) -> dict[int, list[TrialResult]]:
        """Without the seeds that still wait for a point, since it might be their best."""
        seeds = self.points(arm, at).items()
        return {seed: ss for seed, ss in seeds if ss and all(s.status in FINISHED for s in ss)}

    def chosen(self, arm: str, at: float | None = None) -> dict[int, TrialResult]:
        """Each seed's point with the lowest validation error."""
        seeds = self.finished(arm, at).items()
        return {seed: min(samples, key=lambda s: s.valid_error) for seed, samples in seeds}

    def values(self, pick: MetricReference) -> dict[int, Any]:
        """By seed. A diverged run has no value, and so comes under nothing."""
        if (bar := pick.share_under) is not None:
            return {
                seed: sum(_is_under(s.values.get(pick.measure), bar) for s in ss) / len(ss)
                for seed, ss in self.finished(pick.arm).items()
            }
        found = {k: s.values.get(pick.measure) for k, s in self.chosen(pick.arm, pick.at).items()}
        return {seed: value for seed, value in found.items() if value is not None}


def _is_under(value: Any, bar: float) -> bool:
    return is_number(value) and value < bar
