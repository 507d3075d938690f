"""Checking every job, launching those that are not finished, and saying how they ended."""

import logging
import os
import shutil
import signal
import sys
import time
import uuid
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from joblib import effective_n_jobs

from repro.cli.compose import Composer
from repro.cli.overrides import is_for_hydra, key_of, quoted
from repro.cli.sweeper.board import ALIKE, Board
from repro.cli.sweeper.job import Job
from repro.cli.sweeper.worker import Stop, Task
from repro.errors import UserError, describe
from repro.runs.config import RunConfig
from repro.runs.identity import first_phase_id
from repro.runs.store import Store
from repro.signals import stop_requests
from repro.text import printable
from repro.training.job import folder_of
from repro.training.protocols import phase_count
from repro.training.setup import settle

log = logging.getLogger(__name__)

ROUNDS = 4  # launches, for jobs that another sweep held or whose worker was lost
REQUEUES = 100  # of a Slurm job at its time limit; Hydra's default is none


class Sweeper:
    def __init__(self, composer: Composer, words: Sequence[str], dry_run: bool = False) -> None:
        """The words that start with `hydra` choose the launcher."""
        self.composer, self.dry_run = composer, dry_run
        self.words = [word for word in words if is_for_hydra(word)]
        self.launcher = composer.compose(None, self.words).hydra.launcher
        self.on_cluster = "submitit" in self.launcher._target_
        self.signal: int | None = None
        self.forced = False
        self.workers = 1
        if "joblib" in self.launcher._target_:
            gpus = torch.cuda.device_count()
            chosen = "hydra.launcher.n_jobs" in map(key_of, self.words)
            if not self.launcher.n_jobs:
                raise UserError("hydra.launcher.n_jobs: must not be 0. -1 takes every core.")
            self.workers = gpus if gpus and not chosen else effective_n_jobs(self.launcher.n_jobs)

    def job(self, config: RunConfig, values: dict[str, Any], any_precision: bool = False) -> Job:
        """Raises UserError for a config that cannot be trained."""
        here = config.replace("trainer", device="cpu") if self.on_cluster else config
        settled = settle(here, self.dry_run)
        precisions: list[str] = [settled.trainer.precision]
        if config.trainer.precision == "auto" and (any_precision or self.on_cluster):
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
        todo = [job for job, *_ in same.values() if not job.done]
        log.info("%d runs, %d to train.", len(same), len(todo))
        # Last come earlier failures, which would stop the sweep early again.
        todo.sort(key=lambda job: job.status == "failed")
        # A run whose first phase is another of the jobs waits, to take it over.
        ids = {job.folder.id for job in todo}
        waits = [phase_count(j.settled) == 2 and first_phase_id(j.settled) in ids for j in todo]
        for wave in (False, True):
            if (
                ready := [j for j, w in zip(todo, waits, strict=True) if w == wave]
            ) and not self.signal:
                self._train(ready)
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

    def _train(self, jobs: list[Job]) -> None:
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}"
        path = Store(jobs[0].asked.output_dir).root.resolve() / "launches" / name
        board = Board(path, len(jobs) if self.on_cluster else min(self.workers, len(jobs)))
        for index, job in enumerate(jobs):
            board.post(index, job.config, job.folder.id, f"[{index + 1}/{len(jobs)}] {job.label}")
        (self._on_cluster if self.on_cluster else self._here)(board, len(jobs))
        for index, job in enumerate(jobs):
            job.outcome = board.outcome(index)
        if board.all_fail_alike() and not all(job.outcome for job in jobs):
            log.warning("Stopped early: the first %d jobs failed alike.", ALIKE)
        if not self.on_cluster:  # a cluster's logs stay
            shutil.rmtree(path, ignore_errors=True)

    def _here(self, board: Board, count: int) -> None:
        task = Task(board, os.getpid(), torch.cuda.device_count(), list(sys.path))
        with stop_requests(also=board.stop) as request, suppress(Stop):
            for round_ in range(ROUNDS):
                pending = [index for index in range(count) if not board.outcome(index)]
                if not pending or board.stopped:
                    break
                try:
                    self._launch(replace(task, wait=round_ > 0), pending)
                except Exception as error:  # one of the launcher's own processes was killed
                    if not board.stopped:
                        log.warning("The launcher failed. %s", describe(error).split("\n")[0])
        self.signal = request.signal

    def _on_cluster(self, board: Board, count: int) -> None:
        """Each job is submitted once: one that was cancelled must stay so."""
        import submitit

        logs, slurm = board.path / ".submitit", "Slurm" in self.launcher._target_
        if slurm and not shutil.which("sbatch"):
            raise UserError("hydra/launcher: there is no sbatch here. Use joblib on one machine.")
        log.info("Submitting. The scheduler's logs go to %s", logs)
        logging.getLogger("submitit").addFilter(lambda record: "sacct" not in record.getMessage())
        try:
            try:
                self._launch(Task(board, None, 0, list(sys.path), wait=True), list(range(count)))
            except Exception as error:
                cause = describe(error).strip().split("\n")[0]
                if not (submitted := [p.parent.name for p in logs.glob("[0-9]*/*_submitted.pkl")]):
                    raise UserError(
                        f"hydra/launcher: nothing could be submitted. {cause}"
                    ) from error
                log.warning("A job was lost. %s", cause)
                for job_id in submitted if slurm else []:  # Hydra stops waiting at the first
                    submitit.SlurmJob(logs / "%j", job_id).wait()
        except KeyboardInterrupt:
            self.signal = signal.SIGINT
            log.warning("Jobs that were submitted go on. `scancel --name repro` ends them.")

    def _launch(self, task: Task, indices: list[int]) -> None:
        defaults = [
            f"hydra.sweep.dir={quoted(str(task.board.path))}",
            "hydra.sweep.subdir=.",
            "hydra.output_subdir=null",
            "hydra/job_logging=none",
            "hydra/hydra_logging=none",
        ]
        if self.launcher.get("max_num_timeout") == 0:
            defaults.append(f"hydra.launcher.max_num_timeout={REQUEUES}")
        words = [*defaults, *self.words]
        if "n_jobs" in self.launcher:
            words += [
                f"hydra.launcher.n_jobs={task.board.workers}",
                "hydra.launcher.batch_size='1'",
            ]
        config = self.composer.compose(None, words)
        context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config))
        launcher = Plugins.instance().instantiate_launcher(context, task, config)
        for returned in launcher.launch([[f"+job={index}"] for index in indices], 0):
            _ = returned.return_value  # raises what the task raised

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
        if all(status in ("completed", "diverged") for status in counts) and not self.signal:
            return 0
        command = "The same command, less force=true," if self.forced else "The same command"
        print(f"{command} goes on from here, and retries what failed.")
        return 128 + self.signal if self.signal else 1
