"""Running jobs through the Hydra launcher that the user chose."""

import logging
import os
import shutil
import signal
import sys
import time
import uuid
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from joblib import effective_n_jobs

from repro.compose.composer import Composer
from repro.compose.overrides import is_for_hydra, key_of, quoted
from repro.errors import UserError, describe
from repro.launch.job import Job
from repro.launch.job_queue import FAIL_FAST_COUNT, JobQueue
from repro.launch.worker import Stop, Task
from repro.runs.store import Store
from repro.signals import TIME_LIMIT, stop_requests, time_limit
from repro.training import hardware
from repro.training.gpus import check_gpus

log = logging.getLogger(__name__)

ROUNDS = 4  # launches, for jobs that another sweep held or whose worker was lost
REQUEUES = 100  # of a Slurm job at its time limit; Hydra's default is none


class Launcher:
    def __init__(self, composer: Composer, words: Sequence[str]) -> None:
        """The words that start with `hydra` choose it."""
        self.composer = composer
        self.words = [word for word in words if is_for_hydra(word)]
        self.settings = composer.compose(None, self.words).hydra.launcher
        self.on_cluster = "submitit" in self.settings._target_
        self.signal: int | None = None  # that stopped it
        self.started = time.monotonic()  # trainer.max_time counts from here
        self.parallel = "joblib" in self.settings._target_
        if self.parallel and not self.settings.n_jobs:
            raise UserError("hydra.launcher.n_jobs: must not be 0. -1 takes every core.")

    def workers(self, devices: Collection[str]) -> int:
        """How many jobs run at once on this machine, given their values of `trainer.device`."""
        if not self.parallel:
            return 1
        gpus = {gpu for name in devices for gpu in hardware.candidate_devices(name)} - {"cpu"}
        chosen = "hydra.launcher.n_jobs" in map(key_of, self.words)
        return len(gpus) if gpus and not chosen else effective_n_jobs(self.settings.n_jobs)

    def train(self, jobs: list[Job]) -> None:
        """Afterwards each job that ended has its outcome."""
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}"
        path = Store(jobs[0].asked.output_dir).root.resolve() / "launches" / name
        devices = {job.asked.trainer.device for job in jobs}
        board = JobQueue(
            path, len(jobs) if self.on_cluster else min(self.workers(devices), len(jobs))
        )
        for index, job in enumerate(jobs):
            board.post(index, job.config, job.folder.id, f"[{index + 1}/{len(jobs)}] {job.label}")
        if self.on_cluster:
            self._on_cluster(board, len(jobs))
        else:
            for trainer in (job.asked.trainer for job in jobs):  # here, and not in every job
                hardware.warn_of_fallback(trainer, hardware.choose_device(trainer.device))
            limits = filter(None, (job.asked.trainer.max_seconds for job in jobs))
            with time_limit(min(limits, default=None), since=self.started):
                self._here(board, len(jobs), {} if devices == {"cpu"} else check_gpus())
            if self.signal == TIME_LIMIT:
                log.info("Stopped at trainer.max_time and saved.")
        for index, job in enumerate(jobs):
            job.outcome = board.outcome(index)
        if board.all_fail_alike() and not all(job.outcome for job in jobs):
            log.warning("Stopped early: the first %d jobs failed alike.", FAIL_FAST_COUNT)
        if not self.on_cluster:  # a cluster's logs stay
            shutil.rmtree(path, ignore_errors=True)

    def _here(self, board: JobQueue, count: int, gpus: dict[str, str | None]) -> None:
        task = Task(board, os.getpid(), gpus, list(sys.path))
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

    def _on_cluster(self, board: JobQueue, count: int) -> None:
        """Each job is submitted once: one that was cancelled must stay so."""
        import submitit

        logs, slurm = board.path / ".submitit", "Slurm" in self.settings._target_
        if slurm and not shutil.which("sbatch"):
            raise UserError("hydra/launcher: there is no sbatch here. Use joblib on one machine.")
        log.info("Submitting. The scheduler's logs go to %s", logs)
        logging.getLogger("submitit").addFilter(lambda record: "sacct" not in record.getMessage())
        try:
            try:
                self._launch(Task(board, None, {}, list(sys.path), wait=True), list(range(count)))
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
        if self.settings.get("max_num_timeout") == 0:
            defaults.append(f"hydra.launcher.max_num_timeout={REQUEUES}")
        words = [*defaults, *self.words]
        if "n_jobs" in self.settings:
            words += [
                f"hydra.launcher.n_jobs={task.board.workers}",
                "hydra.launcher.batch_size='1'",
            ]
        config = self.composer.compose(None, words)
        context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config))
        launcher = Plugins.instance().instantiate_launcher(context, task, config)
        for returned in launcher.launch([[f"+job={index}"] for index in indices], 0):
            _ = returned.return_value  # raises what the task raised
