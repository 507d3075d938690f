"""Trains every combination of the values that the overrides give."""

from collections.abc import Sequence
from dataclasses import dataclass

from repro.compose.composer import Composer
from repro.compose.overrides import command_line, expand, is_for_hydra, key_of
from repro.errors import UserError
from repro.launch.job import Job
from repro.launch.sweeper import Summary, Sweeper
from repro.report.compare import Group, group_over_seeds
from repro.runs.identity import digest
from repro.runs.store import Store
from repro.studies.sweep import Point, Sweep


@dataclass(frozen=True)
class SweepResult:
    groups: list[Group]  # of runs that differ only in their seed, best on validation data first
    summary: Summary


def run_sweep(composer: Composer, overrides: Sequence[str]) -> SweepResult:
    """Train the runs that the sweep lacks. Every job is checked before any is started."""
    sweeper = Sweeper(composer, overrides)
    combinations = expand([override for override in overrides if not is_for_hydra(override)])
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
