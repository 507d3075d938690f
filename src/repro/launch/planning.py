"""Turns a study and the user's overrides into jobs, and into the plan that a report reads."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from repro.compose.overrides import check_job_count, command_line, is_for_hydra, key_of, take
from repro.compose.ranges import format_override, parse_range
from repro.config.run import RunConfig
from repro.config.schema import Target
from repro.data.load import load
from repro.errors import DataMissing, UserError
from repro.launch.job import Job
from repro.launch.sweeper import Sweeper
from repro.launch.toy import Toy
from repro.runs.identity import recipe
from repro.studies import search
from repro.studies.plan import Plan, Trial, differences
from repro.studies.spec import Arm, Study, Variant
from repro.training.diagnostics.probing import probe_ids
from repro.training.features import with_feature_defaults
from repro.training.preparation import load_images

log = logging.getLogger(__name__)

LIMITS = ("max_epochs", "max_examples")


@dataclass(frozen=True)
class PlannedStudy:
    plan: Plan
    jobs: list[Job]
    toys: list[Toy]


def make_plan(name: str, study: Study, overrides: list[str], sweeper: Sweeper) -> PlannedStudy:
    """Make a job or toy problem for each arm, seed and point. Nothing is written."""
    return _Planner(name, study, overrides, sweeper).plan()


class _Planner:
    def __init__(self, name: str, study: Study, overrides: list[str], sweeper: Sweeper) -> None:
        self.name, self.study, self.sweeper = name, study, sweeper
        self.command = command_line("study", [name, *overrides])
        self._recipes: dict[tuple[str, ...], RunConfig] = {}
        seeds, self.overrides = take([o for o in overrides if not is_for_hydra(o)], "seeds")
        if "seed" in map(key_of, self.overrides):
            raise UserError("seed: a study fixes its seeds. seeds=N runs the first N of them.")
        if seeds is not None and not (type(seeds) is int and 1 <= seeds <= 1000):
            raise UserError(f"seeds: must be a whole number from 1 to 1000, not {seeds!r}.")
        self._download = False if sweeper.dry_run else None
        self.budget = str(take(self.overrides, "budget")[0] or "paper")
        self.variant = study.budgets.get(self.budget, Variant())
        self.seeds = study.seed_range(seeds or self.variant.seeds)
        self.notes, self.changes = [self.variant.note], []
        if self.budget != "paper" and study.trained_arms:  # a toy is the same at every budget
            self.changes.append(f"budget={self.budget}")

    def plan(self) -> PlannedStudy:
        settings = sum(
            arm.trials if arm.draw else len(_points(arm, 0)) for arm in self.study.arms.values()
        )
        check_job_count(settings * len(self.seeds), f"The study {self.name}")
        trials, jobs, toys = [], [], []
        for arm_name, arm in self.study.arms.items():
            for seed in self.seeds:
                for point in _points(arm, seed):
                    shown = {key_of(key): value for key, value in point.items()}
                    trial: dict[str, Any] = {"arm": arm_name, "seed": seed, "point": shown}
                    if arm.toy:
                        spec = Target.parse(arm.toy.dump() | point | {"seed": seed})
                        toys.append(Toy.checked(f"{self.name}.arms.{arm_name}.toy", spec))
                        trials.append(Trial(**trial, ids=[toys[-1].id]))
                    else:
                        jobs.append(job := self._job(arm_name, seed, point))
                        ids = [folder.id for folder in job.folders.values()]
                        trials.append(Trial(**trial, ids=ids, probes=probe_ids(job.config)))
        plan = Plan(
            name=self.name,
            study=self.study,
            budget=self.budget,
            slots=trials,
            changes=list(dict.fromkeys(self.changes)),
            notes=[note for note in dict.fromkeys(self.notes) if note],
            command=self.command,
        )
        if not plan.changes:  # otherwise the verdicts are only indicative anyway
            self._check_test_examples(jobs)
        self._check_choices(jobs)
        for job in jobs:
            job.config = job.config.replace("wandb", group=job.config.wandb.group or plan.group)
        return PlannedStudy(plan, jobs, toys)

    def _job(self, arm_name: str, seed: int, point: dict[str, Any]) -> Job:
        arm, variant = self.study.arms[arm_name], self.variant
        varied = [f"{key}={format_override(value)}" for key, value in point.items()]
        own = [*self.study.overrides, *arm.overrides, *varied]
        for_budget = [
            *self._budget_limits(own, seed),
            *variant.overrides,
            *variant.arms.get(arm_name, []),
        ]
        config = self.sweeper.composer.config([*own, f"seed={seed}", *for_budget, *self.overrides])
        config = config.replace("wandb", job_type=arm_name)
        name = config.name or f"{self.name}-{arm_name}-seed{seed}"
        values = {"arm": arm_name, "seed": seed} | {key_of(k): v for k, v in point.items()}
        job = self.sweeper.job(config.model_copy(update={"name": name}), values, any_precision=True)
        job.expected_epochs = arm.epochs
        self._note_changes(self._recipe(own, seed) if for_budget or self.overrides else config, job)
        return job

    def _recipe(self, own: list[str], seed: int) -> RunConfig:
        """Compose the study's own overrides, without the budget's or the user's."""
        if (key := (*own, f"seed={seed}")) not in self._recipes:
            self._recipes[key] = self.sweeper.composer.config(key)
        return self._recipes[key]

    def _budget_limits(self, own: list[str], seed: int) -> list[str]:
        """Return overrides for the budget's limits that are lower than the study's own.

        Without them, Hydra would let the study's higher limits win.
        """
        if not any(self.limits.values()):
            return []
        given = self._recipe(own, seed).trainer
        return [
            f"trainer.{key}={limit}"
            for key, limit in self.limits.items()
            if limit and limit < (getattr(given, key) or 0)
        ]

    @cached_property
    def limits(self) -> dict[str, int | None]:
        trainer = self.sweeper.composer.config([f"budget={self.budget}"]).trainer
        return {key: getattr(trainer, key) for key in LIMITS}

    def _note_changes(self, intended: RunConfig, job: Job) -> None:
        """Record how the job departs from the study's own recipe, data and probes."""
        actual = job.config
        data = intended.dataset.spec().get("name")  # what `origin.data` is for the official set
        if data and (other := _other_data(intended, job)):
            self.changes.append(f"data=content-{other}")
            data = actual.origin.data
        elif actual.origin.data == f"{data}-folders":
            self.notes.append(
                f"The complete {data} was read from class folders, which have lost its order, so "
                "the validation set is a seeded, stratified draw and not the last images."
            )
            data = actual.origin.data
        elif "official" not in intended.dataset.spec() and intended.dataset == actual.dataset:
            data = actual.origin.data  # a study of the user's own data
            intended = with_feature_defaults(intended, load_images(actual))
        intended = intended.replace("origin", data=data, sources=actual.origin.sources)
        if (run := intended.init.spec().get("run")) and run == actual.init.spec().get("run"):
            found = actual.init.dump(include={"fingerprint", "new_output"})
            intended = intended.replace("init", **found)  # which resolving fills in
        before, after = (
            recipe(config)
            | {"probes": {n: config.dump()["probes"].get(n) for n in intended.probes}}
            for config in (intended, actual)
        )
        self.changes += differences(before, after)

    def _check_choices(self, jobs: list[Job]) -> None:
        """Warn of an arm whose best setting a claim needs, but which has no validation error."""
        references = [r for claim in self.study.claims for r in (claim, claim.other) if r]
        for arm in dict.fromkeys(r.arm for r in references if r.at is r.share_under is None):
            own = [job for job in jobs if job.values["arm"] == arm]
            if len(own) > len(self.seeds) and any(j.config.protocol.kind == "full" for j in own):
                log.warning(
                    "%s: the arm %s tries several settings under protocol=full, which has no "
                    "validation error to choose by, so its claims take the first. Give it "
                    "protocol=holdout, or name a setting with `at`.",
                    self.name,
                    arm,
                )

    def _check_test_examples(self, jobs: list[Job]) -> None:
        """Warn of a claim whose tolerance comes from the wrong size of test set."""
        for claim in self.study.claims:
            config = next((job.config for job in jobs if job.values["arm"] == claim.arm), None)
            if not config or claim.kind != "number" or claim.measure != "test_error":
                continue
            try:
                images = load(config.dataset.spec(), config.data_dir, self._download).images
            except DataMissing:  # in a dry run
                continue
            size = min(filter(None, (len(images.y_test), config.trainer.max_examples)), default=0)
            if size != claim.test_examples:
                log.warning(
                    "%s: the claim %s has test_examples: %d, but its runs are tested on %d. "
                    "Correct it, because it sets the tolerance.",
                    self.name,
                    claim.id,
                    claim.test_examples,
                    size,
                )


def _other_data(intended: RunConfig, job: Job) -> str | None:
    """Return the fingerprint of other data that has the name of the study's official data, if any.

    An override can declare any data official, for this job or for the stored run that has its id.
    """
    ours, theirs = intended.dataset.spec(), job.config.dataset.spec()
    key = {ours["name"]: "official", f"{ours['name']}-folders": "complete"}.get(
        job.config.origin.data
    )
    if not key:
        return None
    stored = job.run.result.get("provenance", {}).get("data_fingerprint") if job.run else None
    return next((str(f) for f in (theirs.get(key), stored) if f and f != ours.get(key)), None)


def _points(arm: Arm, seed: int) -> list[dict[str, Any]]:
    """Return the settings that an arm tries at one seed: drawn at random, listed, or just one."""
    if arm.draw:
        space = {override.partition("=")[0]: parse_range(override) for override in arm.draw}
        return search.draw(dict(space), arm.trials, seed, stage=0)
    rows = zip(*arm.vary.values(), strict=True)
    return [dict(zip(arm.vary, row, strict=True)) for row in rows] or [{}]
