"""From a study's YAML and what the user typed to its jobs, and the plan that a report reads."""

from dataclasses import dataclass
from typing import Any

from repro.compose.overrides import command_line, is_for_hydra, key_of, take
from repro.compose.ranges import format_override, parse_range
from repro.config.schema import Target
from repro.errors import UserError
from repro.launch.job import Job
from repro.launch.sweeper import Sweeper
from repro.launch.toy import Toy
from repro.runs.identity import recipe
from repro.studies import search
from repro.studies.plan import Plan, Trial, differences
from repro.studies.spec import Arm, Study, Variant
from repro.training.diagnostics.probing import probe_ids

CAPS = ("max_epochs", "max_examples")


@dataclass(frozen=True)
class Work:
    plan: Plan
    jobs: list[Job]
    toys: list[Toy]


def make_plan(name: str, study: Study, typed: list[str], sweeper: Sweeper) -> Work:
    return _Planner(name, study, typed, sweeper).work()


class _Planner:
    def __init__(self, name: str, study: Study, typed: list[str], sweeper: Sweeper) -> None:
        self.name, self.study, self.typed, self.sweeper = name, study, typed, sweeper
        self.compose = sweeper.composer.config
        seeds, self.words = take([word for word in typed if not is_for_hydra(word)], "seeds")
        if "seed" in map(key_of, self.words):
            raise UserError("seed: a study fixes its seeds. seeds=N runs the first N of them.")
        if seeds is not None and not (type(seeds) is int and 1 <= seeds <= 1000):
            raise UserError(f"seeds: must be a whole number from 1 to 1000, not {seeds!r}.")
        self.budget = str(take(self.words, "budget")[0] or "paper")
        self.variant = study.budgets.get(self.budget, Variant())
        self.seeds = range(seeds or self.variant.seeds or study.seeds)
        self.notes, self.changes = [self.variant.note], []
        if self.budget != "paper" and study.trained_arms:  # a toy is the same at every budget
            self.changes.append(f"budget={self.budget}")

    def work(self) -> Work:
        slots, jobs, toys = [], [], []
        for arm_name, arm in self.study.arms.items():
            for seed in self.seeds:
                for point in _points(arm, seed):
                    shown = {key_of(key): value for key, value in point.items()}
                    slot: dict[str, Any] = {"arm": arm_name, "seed": seed, "point": shown}
                    if arm.toy:
                        spec = Target.parse(arm.toy.dump() | point | {"seed": seed})
                        toys.append(Toy.checked(f"{self.name}.arms.{arm_name}.toy", spec))
                        slots.append(Trial(**slot, ids=[toys[-1].id]))
                    else:
                        jobs.append(job := self._job(arm_name, seed, point))
                        ids = [folder.id for folder in job.folders.values()]
                        slots.append(Trial(**slot, ids=ids, probes=probe_ids(job.asked)))
        plan = Plan(
            name=self.name,
            study=self.study,
            budget=self.budget,
            slots=slots,
            changes=list(dict.fromkeys(self.changes)),
            notes=[note for note in dict.fromkeys(self.notes) if note],
            command=command_line("study", [self.name, *self.typed]),
        )
        for job in jobs:
            job.asked = job.asked.replace("wandb", group=job.asked.wandb.group or plan.group)
        return Work(plan, jobs, toys)

    def _job(self, arm_name: str, seed: int, point: dict[str, Any]) -> Job:
        arm, variant = self.study.arms[arm_name], self.variant
        varied = [f"{key}={format_override(value)}" for key, value in point.items()]
        own = [*self.study.overrides, *arm.overrides, *varied, f"seed={seed}"]
        smaller = [*self._caps(own), *variant.overrides, *variant.arms.get(arm_name, [])]
        config = self.compose([*own, *smaller, *self.words]).replace("wandb", job_type=arm_name)
        name = config.name or f"{self.name}-{arm_name}-seed{seed}"
        values = {"arm": arm_name, "seed": seed} | {key_of(k): v for k, v in point.items()}
        job = self.sweeper.job(config.model_copy(update={"name": name}), values, any_precision=True)
        job.epochs = arm.epochs
        if seed == 0:
            self._compare(own, job)
        return job

    def _caps(self, own: list[str]) -> list[str]:
        """The budget's, where they are under the study's own, which Hydra would let win."""
        budget, given = self.compose([f"budget={self.budget}"]).trainer, self.compose(own).trainer
        caps = [(key, getattr(budget, key), getattr(given, key)) for key in CAPS]
        return [f"trainer.{key}={cap}" for key, cap, its in caps if cap and its and cap < its]

    def _compare(self, own: list[str], job: Job) -> None:
        """Note how the job departs from the study's own recipe, data and probes."""
        intended, actual = self.compose(own), job.settled
        data = intended.dataset.spec().get("name")  # as the official set is known
        if actual.origin.data == f"{data}-folders":
            self.notes.append(
                f"The complete {data} was read from class folders, which have lost its order, so "
                "the validation set is a seeded, stratified draw and not the last images."
            )
            data = actual.origin.data
        elif "official" not in intended.dataset.spec() and intended.dataset == actual.dataset:
            data = actual.origin.data  # a study of the user's own data
        intended = intended.replace("origin", data=data, sources=actual.origin.sources)
        before, after = (
            recipe(config)
            | {"probes": {n: config.dump()["probes"].get(n) for n in intended.probes}}
            for config in (intended, actual)
        )
        self.changes += differences(before, after)


def _points(arm: Arm, seed: int) -> list[dict[str, Any]]:
    if arm.draw:
        space = {word.partition("=")[0]: parse_range(word) for word in arm.draw}
        return search.draw(dict(space), arm.trials, seed, stage=0)
    rows = zip(*arm.vary.values(), strict=True)
    return [dict(zip(arm.vary, row, strict=True)) for row in rows] or [{}]
