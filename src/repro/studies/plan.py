"""What `repro study` asked for, written down so that a report can judge it without Hydra."""

from typing import Any

from repro.config.schema import Section, flatten
from repro.files import write_json
from repro.runs.folder import FINISHED, FORMAT
from repro.runs.identity import digest
from repro.runs.store import Run, Store
from repro.studies.spec import Study


class Trial(Section):
    """One seed of one arm, at one of its points."""

    arm: str
    seed: int
    ids: list[str]  # of a toy; or of runs, any of which fills it: they differ in precision alone
    point: dict[str, Any] = {}  # what was varied or drawn
    probes: dict[str, str] = {}  # each one's id

    def run(self, store: Store) -> Run | None:
        runs = [run for run_id in self.ids if (run := store.run(run_id))]
        return next((run for run in runs if run.status in FINISHED), runs[0] if runs else None)


class Plan(Section):
    format: int = FORMAT
    name: str
    study: Study
    budget: str = "paper"
    slots: list[Trial] = []
    changes: list[str] = []  # to the study's own recipes and data; any makes it indicative
    notes: list[str] = []
    command: str = ""

    @property
    def group(self) -> str:
        """In W&B, which averages a group's runs. So each changed recipe has its own."""
        return (
            f"{self.name}-{self.budget}-{digest(self.changes)[:4]}" if self.changes else self.name
        )

    def save(self, store: Store) -> None:
        write_json(store.record("studies", self.name), self.dump())


def saved_plans(store: Store) -> dict[str, Plan]:
    return {plan.name: plan for plan in store.parsed("studies", Plan)}


def differences(own: dict[str, Any], actual: dict[str, Any]) -> list[str]:
    """How one recipe departs from another, in words. Precision is shown, and is no departure."""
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
