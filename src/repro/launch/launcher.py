"""Runs jobs through the Hydra launcher that the user chose."""

import logging
import os
import shutil
import signal
import sys
import time
import uuid
from collections.abc import Collection, Sequence

from hydra.core.plugins import Plugins
from joblib import effective_n_jobs

from repro.compose.composer import Composer
from repro.compose.hydra_private import launcher_context
from repro.compose.hydra_section import is_output_folder
from repro.compose.overrides import is_for_hydra, key_of, quoted
from repro.errors import UserError, describe
from repro.launch.job import Job
from repro.launch.job_queue import FAIL_FAST_COUNT, JobQueue, QueuedJob
from repro.launch.worker import ClusterTask, Worker, slow_imports
from repro.runs.store import Store
from repro.signals import TIME_LIMIT, stop_requests, time_limit
from repro.training import hardware
from repro.training.gpus import check_gpus

log = logging.getLogger(__name__)

ATTEMPTS = 4  # at a job whose run another sweep held, or whose worker was lost
REQUEUES = 100  # of a Slurm job that reaches its time limit; Hydra's default is none


class Launcher:
    """The launcher that the overrides under `hydra` choose: basic, joblib or submitit."""

    def __init__(self, composer: Composer, overrides: Sequence[str]) -> None:
        self.composer = composer
        self.overrides = [o for o in overrides if is_for_hydra(o) and not is_output_folder(o)]
        self.settings = composer.compose(None, self.overrides).hydra.launcher
        self.on_cluster = "submitit" in self.settings._target_
        self.signal: int | None = None  # the signal that stopped the jobs, if one did
        self.started = time.monotonic()  # trainer.max_time counts from here
        self.parallel = "joblib" in self.settings._target_
        if self.parallel and not self.settings.n_jobs:
            raise UserError("hydra.launcher.n_jobs: must not be 0. Give -1 to use every core.")

    def workers(self, devices: Collection[str]) -> int:
        """How many jobs run at once on this machine, given their values of `trainer.device`."""
        if not self.parallel:
            return 1
        gpus = {gpu for name in devices for gpu in hardware.candidate_devices(name)} - {"cpu"}
        chosen = "hydra.launcher.n_jobs" in map(key_of, self.overrides)
        return len(gpus) if gpus and not chosen else effective_n_jobs(self.settings.n_jobs)

    def train(self, jobs: list[Job]) -> None:
        """Run the jobs, and set the outcome of each one that ends."""
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}"
        path = Store(jobs[0].config.output_dir).root.resolve() / "launches" / name
        devices = {job.config.trainer.device for job in jobs}
        queue = JobQueue(
            path, len(jobs) if self.on_cluster else min(self.workers(devices), len(jobs))
        )
        for index, job in enumerate(jobs):
            config = job.config.replace("trainer", precision=job.precision)
            label = f"[{index + 1}/{len(jobs)}] {job.label}"
            queue.put(index, QueuedJob(config, job.folder.id, label))
        if self.on_cluster:
            self._run_on_cluster(queue, len(jobs))
        else:
            for trainer in (job.config.trainer for job in jobs):  # once here, not in every child
                hardware.warn_of_fallback(trainer, hardware.choose_device(trainer.device))
            limits = filter(None, (job.config.trainer.max_seconds for job in jobs))
            with time_limit(min(limits, default=None), since=self.started):
                self._run_here(queue, jobs, {} if devices == {"cpu"} else check_gpus())
            if self.signal == TIME_LIMIT:
                log.info("Stopped at trainer.max_time and saved.")
        for index, job in enumerate(jobs):
            job.outcome = queue.outcome(index)
        if queue.should_fail_fast() and not all(job.outcome for job in jobs):
            log.warning(
                "Stopped early: the first %d jobs failed with the same error.", FAIL_FAST_COUNT
            )
        if not self.on_cluster:  # on a cluster the folder holds the scheduler's logs
            shutil.rmtree(path, ignore_errors=True)

    def _run_here(self, queue: JobQueue, jobs: Sequence[Job], gpus: dict[str, str | None]) -> None:
        """Launch one task for each worker slot.

        Hydra composes a whole config for each task, which takes longer than a tiny job does.
        """
        with stop_requests(also=queue.stop) as request:
            for attempt in range(ATTEMPTS):
                pending = [index for index in range(len(jobs)) if not queue.outcome(index)]
                if not pending or queue.stopped:
                    break
                imports = slow_imports([jobs[index].config for index in pending])
                worker = Worker(queue, list(sys.path), pending, attempt, os.getpid(), gpus, imports)
                try:
                    self._launch(worker, min(queue.workers, len(pending)))
                except Exception as error:  # one of the launcher's own processes was killed
                    if not queue.stopped:
                        log.warning("The launcher failed. %s", describe(error).split("\n")[0])
        self.signal = request.signal

    def _run_on_cluster(self, queue: JobQueue, count: int) -> None:
        """Submit the jobs and wait for them. None is resubmitted, so that cancelling one works."""
        import submitit

        logs, slurm = queue.path / ".submitit", "Slurm" in self.settings._target_
        if slurm and not shutil.which("sbatch"):
            raise UserError("hydra/launcher: there is no sbatch here. Use joblib on one machine.")
        log.info("Submitting the jobs. The scheduler's logs go to %s", logs)
        logging.getLogger("submitit").addFilter(lambda record: "sacct" not in record.getMessage())
        try:
            try:
                self._launch(ClusterTask(queue, list(sys.path)), count)
            except Exception as error:
                cause = describe(error).strip().split("\n")[0]
                if not (submitted := [p.parent.name for p in logs.glob("[0-9]*/*_submitted.pkl")]):
                    raise UserError(
                        f"hydra/launcher: nothing could be submitted. {cause}"
                    ) from error
                log.warning("A job was lost. %s", cause)
                for job_id in submitted if slurm else []:  # Hydra stops waiting at the first loss
                    submitit.SlurmJob(logs / "%j", job_id).wait()
        except KeyboardInterrupt:
            self.signal = signal.SIGINT
            log.warning("The submitted jobs keep running. `scancel --name repro` ends them.")

    def _launch(self, task: Worker | ClusterTask, count: int) -> None:
        """Have Hydra call `task` `count` times, each with its number as the config's `job`."""
        defaults = [
            f"hydra.sweep.dir={quoted(str(task.queue.path))}",
            "hydra.sweep.subdir=.",
            "hydra.output_subdir=null",
            "hydra/job_logging=none",
            "hydra/hydra_logging=none",
        ]
        if self.settings.get("max_num_timeout") == 0:
            defaults.append(f"hydra.launcher.max_num_timeout={REQUEUES}")
        overrides = [*defaults, *self.overrides]
        if "n_jobs" in self.settings:
            overrides += [
                f"hydra.launcher.n_jobs={task.queue.workers}",
                "hydra.launcher.batch_size='1'",
            ]
        config = self.composer.compose(None, overrides)
        launcher = Plugins.instance().instantiate_launcher(launcher_context(config), task, config)
        for returned in launcher.launch([[f"+job={number}"] for number in range(count)], 0):
            _ = returned.return_value  # raises what the task raised
