"""Checks jobs, launches those that are not finished, and sums up how they ended."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from repro.compose.composer import Composer
from repro.config.run import RunConfig
from repro.launch.job import Job
from repro.launch.launcher import Launcher
from repro.runs import replacement
from repro.runs.folder import FINISHED
from repro.runs.identity import first_phase, own_code
from repro.runs.provenance import warn_if_package_changed
from repro.training.lifecycle import folder_of, keep_earlier_precision
from repro.training.preparation import resolve_config
from repro.training.protocols import phase_count

log = logging.getLogger(__name__)

MOST_NAMED = 5  # jobs in one warning


@dataclass(frozen=True)
class Failure:
    label: str
    message: str | None
    log: Path | None


@dataclass(frozen=True)
class Summary:
    """How a set of jobs ended. Jobs that name the same run count once."""

    counts: dict[str, int]  # of runs, by status
    failures: list[Failure]
    signal: int | None  # the signal that stopped the jobs, if one did
    forced: bool  # whether force=true started any run afresh

    @property
    def finished(self) -> bool:
        return self.counts.keys() <= set(FINISHED) and not self.signal

    def lines(self) -> list[str]:
        """Count the runs by status in one line, and add a line for each failure."""
        counts = ", ".join(f"{count} {status}" for status, count in self.counts.items())
        failures = [
            f"Failed: {f.label}: {f.message}{f' See {f.log}' if f.log else ''}"
            for f in self.failures
        ]
        return [f"{counts}.", *failures]


class Sweeper:
    """Makes and runs the jobs of one command."""

    def __init__(self, composer: Composer, overrides: Sequence[str], dry_run: bool = False) -> None:
        self.composer, self.launcher = composer, Launcher(composer, overrides)
        self.dry_run, self.forced = dry_run, False

    def job(self, config: RunConfig, values: dict[str, Any], any_precision: bool = False) -> Job:
        """Make a job. Raises UserError if the config cannot be trained.

        With `any_precision`, a run in either precision satisfies `trainer.precision=auto`.
        """
        trainer, remote = config.trainer, self.launcher.on_cluster
        # A cluster's nodes have devices that this machine may lack.
        config = config.replace("trainer", device="cpu" if remote else trainer.device)
        with self.composer.locating(config):
            config = resolve_config(config, self.dry_run).replace("trainer", device=trainer.device)
        if trainer.precision == "auto" and not (any_precision or remote):
            config = keep_earlier_precision(config)
        precisions: list[str] = [config.trainer.precision]
        if trainer.precision == "auto" and (any_precision or remote):
            precisions.append("fp32" if precisions[0] == "bf16" else "bf16")
        folders = {p: folder_of(config.replace("trainer", precision=p)) for p in precisions}
        return Job(config, trainer.precision, folders, values)

    def run(self, jobs: Sequence[Job]) -> Summary:
        """Train the runs that are not finished, and bring every job's state up to date."""
        for job in jobs:
            if job.config.force:
                self._start_afresh(job)
        by_run: dict[Path, list[Job]] = {}  # different overrides may name the same run
        for job in jobs:
            by_run.setdefault(job.folder.path, []).append(job)
        for job, *duplicates in by_run.values():
            if duplicates:
                job.merge(duplicates)
        todo = [job for job, *_ in by_run.values() if not job.done]
        trained = sum(job.status == "completed" for job in todo)  # they lack a probe or a score
        to_measure = f", {trained} to be measured" if trained else ""
        log.info("%d runs, %d to train%s.", len(by_run), len(todo) - trained, to_measure)
        warn_if_package_changed(job.folder for job, *_ in by_run.values() if job.done)

        for wave in _waves(todo):
            if wave and not self.launcher.signal:
                self.launcher.train(wave)
        for same_run in by_run.values():
            if not same_run[0].done:
                for job in same_run:
                    job.outcome = same_run[0].outcome
                    job.refresh()
        distinct = [job for job, *_ in by_run.values()]
        _warn_of_faults(distinct)
        return self._summary(distinct)

    def _start_afresh(self, job: Job) -> None:
        """Reset a forced job's run. If its worker did this, a requeued job would never resume."""
        job.config, self.forced = job.config.model_copy(update={"force": False}), True
        if (folder := job.folder).path.is_dir():
            with folder.locked():
                replacement.start_afresh(folder, job.config)
        job.folders = {p: f for p, f in job.folders.items() if f.id == folder.id or not f.result()}
        job.refresh()

    def _summary(self, jobs: list[Job]) -> Summary:
        failures = [
            Failure(
                job.label,
                job.outcome.message if job.outcome else job.folder.result().get("message"),
                job.folder.log if job.folder.log.exists() else None,
            )
            for job in jobs
            if job.status == "failed"
        ]
        counts = dict(sorted(Counter(job.status for job in jobs).items()))
        return Summary(counts, failures, self.launcher.signal, self.forced)


def _warn_of_faults(jobs: list[Job]) -> None:
    """Name the completed runs that should not be trusted like the others."""
    faults: dict[str, list[str]] = {}
    for job in jobs:
        if not job.run or job.status != "completed":
            continue
        code = job.run.code and job.folder.code_record().get("code")
        found = {
            "the loss blew up but stayed finite": job.run.blew_up,
            "the saved network is not the trained one": job.run.result.get("saved_network_fault"),
            "your code was edited while the jobs ran": code and code != own_code(job.config),
        }
        for fault in filter(found.get, found):
            faults.setdefault(fault, []).append(job.label)
    for fault, labels in faults.items():
        more = f"; and {len(labels) - MOST_NAMED} more" if len(labels) > MOST_NAMED else ""
        named = "; ".join(labels[:MOST_NAMED]) + more
        log.warning("In %d completed run(s) %s: %s.", len(labels), fault, named)


def _waves(jobs: list[Job]) -> tuple[list[Job], list[Job]]:
    """Split jobs in two: a run whose first phase is another job waits, so that it can reuse it."""
    ids = {job.folder.id for job in jobs}
    first: list[Job] = []
    second: list[Job] = []
    # Jobs that failed before go last, or they would stop the sweep early again.
    for job in sorted(jobs, key=lambda job: job.status == "failed"):
        waits = phase_count(job.config) == 2 and folder_of(first_phase(job.config)).id in ids
        (second if waits else first).append(job)
    return first, second
