"""The saved record of what `repro study` asked for, so that a report can judge it without Hydra."""

from typing import Any, Self

from pydantic import model_validator

from repro.config.schema import PlainName, Section, flatten
from repro.files import write_json
from repro.runs.folder import FINISHED, FORMAT
from repro.runs.identity import digest
from repro.runs.store import Run, Store
from repro.studies.spec import Study


class Trial(Section):
    """One seed of one arm at one setting: a single run, or a single toy problem."""

    arm: str
    seed: int
    ids: list[PlainName]  # a toy's id, or the ids of equivalent runs that differ only in precision
    point: dict[str, Any] = {}  # the settings that were varied or sampled
    probes: dict[str, PlainName] = {}  # each probe's id, by its name

    def run(self, store: Store) -> Run | None:
        """Find this trial's run, preferring a finished one. Returns None if none has started."""
        runs = [run for run_id in self.ids if (run := store.run(run_id))]
        return next((run for run in runs if run.status in FINISHED), runs[0] if runs else None)


class Plan(Section):
    """A study as it was launched, with all of its trials."""

    format: int = FORMAT
    name: PlainName  # the report's files are named after it
    study: Study
    budget: str = "paper"
    slots: list[Trial] = []  # the trials, under the name that saved plans use
    changes: list[str] = []  # departures from the study's recipe, which make it indicative
    notes: list[str] = []
    command: str = ""

    @model_validator(mode="after")
    def _check_trials(self) -> Self:
        if any(trial.arm not in self.study.arms or not trial.ids for trial in self.slots):
            raise ValueError("every trial needs an id and one of the study's arms.")
        return self

    @property
    def group(self) -> str:
        """The W&B group. W&B averages a group's runs, so each changed recipe gets its own."""
        return (
            f"{self.name}-{self.budget}-{digest(self.changes)[:4]}" if self.changes else self.name
        )

    def save(self, store: Store) -> None:
        write_json(store.record("studies", self.name), self.dump())


def saved_plans(store: Store) -> dict[str, Plan]:
    return {plan.name: plan for plan in store.parsed("studies", Plan)}


def studies_by_run(store: Store) -> dict[str, list[str]]:
    """Map each run's id to the names of the studies that use it."""
    studies: dict[str, list[str]] = {}
    for name, plan in saved_plans(store).items():
        for run in filter(None, (trial.run(store) for trial in plan.slots)):
            studies.setdefault(run.id, []).append(name)
    return studies


def differences(own: dict[str, Any], actual: dict[str, Any]) -> list[str]:
    """List how one recipe differs from another. A change of precision does not count."""
    before, after = flatten(own), flatten(actual)
    keys = [k for k in before | after if before.get(k) != after.get(k) and k != "trainer.precision"]
    sections: dict[str, list[str]] = {}
    for key in keys:
        sections.setdefault(key.split(".")[0], []).append(key)
    return [
        change
        for section, changed in sections.items()
        for change in (
            [f"{key}={after.get(key)}" for key in changed]
            if len(changed) <= 2
            else [f"other {section}"]
        )
    ]
