"""Trains every combination of the values that the overrides give."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from repro.compose.composer import Composer
from repro.compose.hydra_section import HydraSection, is_for_sweep
from repro.compose.hydra_settings import HydraSettings
from repro.compose.overrides import (
    check_job_count,
    command_line,
    count_jobs,
    expand,
    is_for_hydra,
    key_of,
)
from repro.errors import UserError
from repro.launch.job import Job
from repro.launch.sweeper import Summary, Sweeper
from repro.report.compare import Group, group_over_seeds
from repro.runs.identity import digest
from repro.runs.store import Store
from repro.studies.sweep import Point, Sweep

log = logging.getLogger(__name__)

MANY_JOBS = 500  # checking this many takes long enough to say so


@dataclass(frozen=True)
class SweepResult:
    groups: list[Group]  # of runs that differ only in their seed, best on validation data first
    summary: Summary


def run_sweep(composer: Composer, overrides: Sequence[str], use_params: bool = True) -> SweepResult:
    """Train the runs that the sweep lacks. Every job is checked before any is started.

    With `use_params`, the keys under `hydra.sweeper.params` are swept too, unless they are typed.
    """
    hydra = HydraSettings(composer)
    combinations, sections = _combinations(hydra, overrides, use_params)
    sweeper = Sweeper(composer, hydra.launcher_overrides(overrides, sections))
    if len(combinations) >= MANY_JOBS:
        log.info("Checking the configs of %s jobs.", f"{len(combinations):,}")
    if not combinations:
        raise UserError("The sweep is empty: one of its ranges has no values.")
    # A sweep keeps its name, and so its record and its W&B group, when reordered or widened.
    first, swept = combinations[0]
    name = "sweep-" + digest(sorted(key_of(o) if key_of(o) in swept else o for o in first))[:6]
    jobs: list[Job] = []
    for job_overrides, values in combinations:
        try:
            config = composer.config(job_overrides)
            config = config.replace("wandb", group=config.wandb.group or name)
            jobs.append(sweeper.job(config, values))
        except UserError as error:
            label = " ".join(f"{key}={value}" for key, value in values.items())
            raise UserError(f"{error}\nNothing was started. The job was: {label}") from error

    def save_record() -> None:
        points = [Point(id=job.folder.id, values=job.values) for job in jobs]
        sweep = Sweep(name=name, command=command_line("train -m", overrides), points=points)
        sweep.save(Store(jobs[0].config.output_dir))

    save_record()
    summary = sweeper.run(jobs)
    save_record()  # a cluster's nodes may have chosen another precision, and so other ids
    runs = {job.run.id: (job.run, job.values) for job in jobs if job.run}
    return SweepResult(group_over_seeds(runs.values()), summary)


def _combinations(
    hydra: HydraSettings, overrides: Sequence[str], use_params: bool
) -> tuple[list[tuple[list[str], dict[str, Any]]], list[HydraSection]]:
    """Return each job's overrides and swept values, and the `hydra` sections of their files."""
    typed = expand([override for override in overrides if not is_for_hydra(override)])
    for_sweep, keys = list(filter(is_for_sweep, overrides)), set(map(key_of, overrides))
    sections = [hydra.section([*job, *for_sweep]) for job, _ in typed]
    params = [[p for p in s.params if use_params and key_of(p) not in keys] for s in sections]
    check_job_count(sum(map(count_jobs, params)), "The sweep")
    combinations = [
        ([*more, *job], more_values | values)
        for (job, values), own in zip(typed, params, strict=True)
        for more, more_values in expand(own)
    ]
    return combinations, sections
