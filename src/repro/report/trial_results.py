"""Read the result of each trial of a study, as metrics by name."""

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
    """The status and metrics of one trial, which is a run or a toy problem."""

    trial: Trial
    status: str  # the run's status, or "not started"
    values: dict[str, Any] = field(default_factory=dict)  # numbers, and series of them
    run: Run | None = None
    inexact_replay: bool = False
    misclassified: Misclassified | None = None

    @classmethod
    def read(cls, trial: Trial, is_toy: bool, store: Store) -> "TrialResult":
        try:
            if is_toy:
                if found := Measurement.read(store.record("toys", trial.ids[0])):
                    return cls(trial, "completed", trial.point | found.values)
            elif run := trial.run(store):
                result = cls._of_run(trial, run)
                result.misclassified = _misclassified(run, store)
                return result
        except UserError as error:
            store.skip(str(error))
        return cls(trial, "not started")

    @classmethod
    def _of_run(cls, trial: Trial, run: Run) -> "TrialResult":
        result = cls(trial, run.status, dict(trial.point), run)
        if run.status == "completed":
            result.values |= _run_measures(run)
            for name, probe_id in trial.probes.items():
                if found := Measurement.read(run.folder.probe(probe_id)):
                    result.values |= {f"{name}/{key}": v for key, v in found.values.items()}
                    result.inexact_replay |= found.replay == "inexact"
            per_epoch = result.values["examples_per_epoch"]
            for key in [key for key in result.values if key.rpartition("/")[2] == "epoch"]:
                seen = [epoch * per_epoch for epoch in result.values[key]]
                result.values[key.removesuffix("epoch") + "examples"] = seen
        return result

    @property
    def at(self) -> Any:
        """The value, in this trial, of the first setting that its arm varies."""
        return next(iter(self.trial.point.values()), None)

    @property
    def valid_error(self) -> float:
        error = self.values.get("valid_error")
        return math.inf if error is None else error


def _misclassified(run: Run, store: Store) -> Misclassified | None:
    """Read the run's mistakes. If that file is damaged, only the paired intervals are lost."""
    try:
        return Misclassified.read(run)
    except UserError as error:
        store.skip(str(error))
        return None


def _run_measures(run: Run) -> dict[str, Any]:
    """Collect a completed run's final metrics, and the per-epoch series of its first phase."""
    result, phases = run.result, run.result["phases"]
    rows = [row for row in run.folder.rows() if row["phase"] == phases[0]["phase"]]
    keys = {key for row in rows for key in row} - {"phase"}
    layers = Architecture.parse(run.config["architecture"]).expand({})[:-1]
    return {key: [row.get(key) for row in rows] for key in keys} | {
        **{key: result[key] for key in ("test_error", "valid_error", "parameters")},
        "best_epoch": phases[0].get("best_epoch"),
        "units": ", ".join(str(layer.spec().get("units", "-")) for layer in layers),
        "examples_per_epoch": phases[0]["examples"],
        "examples_seen": run.examples_seen,
        "seconds": result["provenance"]["seconds"],
    }


@dataclass(frozen=True)
class StudyResults:
    """The results of all the trials of a plan, looked up by arm and seed."""

    plan: Plan
    all: list[TrialResult]

    @classmethod
    def read(cls, plan: Plan, store: Store) -> "StudyResults":
        arms = plan.study.arms
        return cls(
            plan,
            [TrialResult.read(trial, bool(arms[trial.arm].toy), store) for trial in plan.slots],
        )

    @cached_property
    def _by_arm(self) -> dict[str, dict[int, list[TrialResult]]]:
        arms: dict[str, dict[int, list[TrialResult]]] = defaultdict(lambda: defaultdict(list))
        for result in self.all:
            arms[result.trial.arm][result.trial.seed].append(result)
        return arms

    def points(self, arm: str, at: float | None = None) -> dict[int, list[TrialResult]]:
        """Return each seed's trials of an arm, or only the one at the setting `at`."""
        seeds = self._by_arm[arm].items()
        return {seed: [r for r in results if at in (None, r.at)] for seed, results in seeds}

    def finished(self, arm: str, at: float | None = None) -> dict[int, list[TrialResult]]:
        """Like `points`, but without seeds that have an unfinished trial, which may prove best."""
        seeds = self.points(arm, at).items()
        return {
            seed: results
            for seed, results in seeds
            if results and all(r.status in FINISHED for r in results)
        }

    def chosen(self, arm: str, at: float | None = None) -> dict[int, TrialResult]:
        """Return each seed's trial with the lowest validation error."""
        seeds = self.finished(arm, at).items()
        return {seed: min(results, key=lambda r: r.valid_error) for seed, results in seeds}

    def values(self, reference: MetricReference) -> dict[int, Any]:
        """Return each seed's value of a metric.

        A diverged run has no value. For `share_under` it counts as not under the threshold.
        """
        if (threshold := reference.share_under) is not None:
            return {
                seed: sum(_is_under(r.values.get(reference.measure), threshold) for r in results)
                / len(results)
                for seed, results in self.finished(reference.arm).items()
            }
        found = {
            k: r.values.get(reference.measure)
            for k, r in self.chosen(reference.arm, reference.at).items()
        }
        return {seed: value for seed, value in found.items() if value is not None}


def _is_under(value: Any, threshold: float) -> bool:
    return is_number(value) and value < threshold
