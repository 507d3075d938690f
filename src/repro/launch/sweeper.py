"""Checking every job, launching those that are not finished, and saying how they ended."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from repro.compose.composer import Composer
from repro.config.run import RunConfig
from repro.launch.job import Job
from repro.launch.launcher import Launcher
from repro.runs.folder import FINISHED
from repro.runs.identity import first_phase_id
from repro.text import printable
from repro.training.lifecycle import folder_of
from repro.training.preparation import resolve_config
from repro.training.protocols import phase_count

log = logging.getLogger(__name__)


class Sweeper:
    def __init__(self, composer: Composer, words: Sequence[str], dry_run: bool = False) -> None:
        self.composer, self.launcher = composer, Launcher(composer, words)
        self.dry_run, self.forced = dry_run, False

    def job(self, config: RunConfig, values: dict[str, Any], any_precision: bool = False) -> Job:
        """Raises UserError for a config that cannot be trained."""
        remote = self.launcher.on_cluster  # its nodes have their own devices
        here = config.replace("trainer", device="cpu") if remote else config
        settled = resolve_config(here, self.dry_run)
        precisions: list[str] = [settled.trainer.precision]
        if config.trainer.precision == "auto" and (any_precision or remote):
            precisions.append("fp32" if precisions[0] == "bf16" else "bf16")
        folders = {p: folder_of(settled.replace("trainer", precision=p)) for p in precisions}
        return Job(config, settled, folders, values)

    def run(self, jobs: Sequence[Job]) -> None:
        """Train what is not finished. Afterwards each job knows its status."""
        for job in jobs:
            if job.asked.force:
                self._start_over(job)
        same: dict[Path, list[Job]] = {}  # jobs that are spelt differently may be one run
        for job in jobs:
            same.setdefault(job.folder.path, []).append(job)
        for job, *twins in same.values():
            job.take_on(twins)
        todo = [job for job, *_ in same.values() if not job.done]
        trained = sum(job.status == "completed" for job in todo)  # but lack a probe or a score
        to_measure = f", {trained} to be measured" if trained else ""
        log.info("%d runs, %d to train%s.", len(same), len(todo) - trained, to_measure)
        # Last come earlier failures, which would stop the sweep early again.
        todo.sort(key=lambda job: job.status == "failed")
        # A run whose first phase is another of the jobs waits, to take it over.
        ids = {job.folder.id for job in todo}
        first: list[Job] = []
        later: list[Job] = []
        for job in todo:
            waits = phase_count(job.settled) == 2 and first_phase_id(job.settled) in ids
            (later if waits else first).append(job)
        for wave in (first, later):
            if wave and not self.launcher.signal:
                self.launcher.train(wave)
        for job, *twins in same.values():
            for twin in twins:
                twin.outcome = job.outcome

    def _start_over(self, job: Job) -> None:
        """Here and once, or a requeued job would start over each time."""
        job.asked, self.forced = job.asked.model_copy(update={"force": False}), True
        if (folder := job.folder).path.is_dir():
            with folder.locked():
                folder.clear()
        job.folders = {p: f for p, f in job.folders.items() if f.id == folder.id or not f.result()}

    def summarise(self, jobs: Sequence[Job]) -> int:
        """Print how the jobs stand, and return the exit status."""
        unique = [(job, job.status) for job in {job.folder.path: job for job in jobs}.values()]
        counts = Counter(status for _, status in unique)
        print(", ".join(f"{count} {status}" for status, count in sorted(counts.items())) + ".")
        for job, status in unique:
            if status == "failed":
                message = job.outcome.message if job.outcome else job.folder.result().get("message")
                where = f" See {job.folder.log}" if job.folder.log.exists() else ""
                print(printable(f"Failed: {job.label}: {message}{where}"))
        stopped_by = self.launcher.signal
        if counts.keys() <= set(FINISHED) and not stopped_by:
            return 0
        command = "The same command, less force=true," if self.forced else "The same command"
        print(f"{command} goes on from here, and retries what failed.")
        return 128 + stopped_by if stopped_by else 1
