"""The tasks that Hydra's launchers run.

On one machine Hydra starts a `Worker` for each worker slot, which takes jobs from the queue and
trains them in a child process. On a cluster Hydra submits a `ClusterTask` for each job, which
already has a process to itself.
"""

import functools
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any

from joblib import cpu_count

from repro.config.run import RunConfig
from repro.console import log_in_child, log_to_console
from repro.errors import UserError, describe
from repro.launch import limit_garbage_collection
from repro.launch.job_process import JobProcess
from repro.launch.job_queue import JobQueue, Outcome, QueuedJob
from repro.runs.folder import FINISHED, Busy
from repro.runs.store import Store
from repro.signals import TIME_LIMIT, Interrupted, time_limit
from repro.text import printable, result_text
from repro.tracking.wandb_logger import requested_mode

EXIT_SAVED = 75  # the exit code of a child that a signal stopped, once it has saved its run
SHORT_JOB_SECONDS = 10  # after a longer job, the cost of a fresh process no longer matters


@dataclass(frozen=True)
class _Task:
    queue: JobQueue
    python_path: list[str]  # the sweep's `sys.path`, where the user's own modules are found

    def _extend_path(self) -> None:
        sys.path += [path for path in self.python_path if path not in sys.path]

    def _train(self, index: int, job: QueuedJob, wait: bool) -> None:
        """Train a job in this process and report its outcome.

        If another process holds the run and `wait` is false, the job is left without an outcome.
        """
        # Imported here, so that a joblib worker, which only supervises, does not load torch.
        from repro.training.lifecycle import folder_of, train
        from repro.training.preparation import resolve_config

        try:
            config = resolve_config(job.config)  # again, since this device may differ
            job = replace(job, config=config, id=folder_of(config).id)
            self._note_resolved(index, job)
            result = train(config, wait=wait, bar=self.queue.workers == 1)
        except Busy:
            return
        except (UserError, OSError) as error:
            result = {"status": "failed", "message": describe(error)}
        self.queue.report(index, Outcome(result["status"], job.id, result.get("message")))
        print(printable(f"{job.label}: {result_text(result)}"), flush=True)

    def _note_resolved(self, index: int, job: QueuedJob) -> None:
        """Called once a job's precision and id are known."""


@dataclass(frozen=True)
class ClusterTask(_Task):
    """Trains one job, in the process that the scheduler started for it."""

    def __call__(self, hydra_job: Any) -> None:
        limit_garbage_collection()
        self._extend_path()
        index = int(hydra_job.job)
        job = self.queue.job(index)
        if self.queue.should_fail_fast():
            return
        if cpus := os.environ.get("SLURM_CPUS_PER_TASK"):
            threads = job.config.trainer.threads or int(cpus)
            job = replace(job, config=job.config.replace("trainer", threads=threads))
        log_to_console()
        try:
            with time_limit(job.config.trainer.max_seconds):  # time spent queueing does not count
                self._train(index, job, wait=True)
        except Interrupted as stop:
            if stop.signal == TIME_LIMIT:
                self.queue.report(index, Outcome("interrupted", self.queue.job(index).id))
                return
            # The run is saved. If the signal was Slurm's time limit, submitit now requeues the job.
            signal.raise_signal(stop.signal)
            raise SystemExit(1) from None

    def _note_resolved(self, index: int, job: QueuedJob) -> None:
        self.queue.put(index, job)  # so that a requeued job keeps its precision on any node


@dataclass(frozen=True)
class Worker(_Task):
    """Takes jobs from the queue until none is left, and trains them in a child process."""

    pending: list[int]  # the indices of the jobs to take, in order
    attempt: int  # the first attempt skips a run that another process holds; later ones wait for it
    sweep_pid: int
    gpus: dict[str, str | None]  # as `check_gpus` returns them
    imports: list[str]  # as `slow_imports` returns them

    def __call__(self, hydra_job: Any) -> None:
        self._extend_path()
        if os.getpid() != self.sweep_pid:
            _tie_to_sweep(self.sweep_pid)
        context = _processes(self.imports)
        with closing(JobProcess(context, self._in_child)) as process:
            for index in self.pending:
                if self.queue.stopped:
                    return
                if self.queue.claim(index, self.attempt):
                    self._supervise(index, int(hydra_job.job), process)
                    if self.queue.should_fail_fast():
                        self.queue.stop()

    def _supervise(self, index: int, slot: int, process: JobProcess) -> None:
        """Run a job in the child process, pass on a request to stop, and record a crash."""
        job = self.queue.job(index)
        job = replace(job, config=share_out(job.config, slot, self.queue.workers, self.gpus))
        exit_code = process.run(index, job, should_stop=lambda: self.queue.stopped)
        if exit_code == EXIT_SAVED:
            self.queue.report(index, Outcome("interrupted", job.id))
        elif exit_code and not process.terminated and not self.queue.outcome(index):
            message = f"Its process died with exit code {exit_code}."
            if exit_code == -9:
                message = "Its process was killed, perhaps because memory ran out."
            if (folder := Store(job.config.output_dir).folder(job.id)).path.is_dir():
                with suppress(UserError):
                    folder.record_crash(message)
            self.queue.report(index, Outcome("failed", job.id, message))
            print(printable(f"{job.label}: failed. {message}"), flush=True)

    def _in_child(self, index: int, job: QueuedJob) -> bool:
        """Train a job, and return whether the next job may use the same process.

        That saves most of a tiny job's time. It is allowed only when no state can leak: the job
        ended normally, ran none of the user's own code, and holds no GPU.
        """
        from repro.training.hardware import choose_device

        log_in_child(logging.INFO if self.queue.workers == 1 else logging.WARNING)
        config, started = job.config, time.monotonic()
        try:
            self._train(index, job, wait=self.attempt > 0)
        except Interrupted:
            sys.exit(EXIT_SAVED)
        outcome = self.queue.outcome(index)
        return (
            outcome is not None
            and outcome.status in FINISHED
            and time.monotonic() - started < SHORT_JOB_SECONDS
            and not config.origin.sources
            and all(probe.target.startswith("repro.") for probe in config.probes.values())
            and choose_device(config.trainer.device).type == "cpu"
        )


def share_out(
    config: RunConfig, slot: int, workers: int, gpus: Mapping[str, str | None]
) -> RunConfig:
    """Give a job its worker slot's share of the cores and a GPU, unless the user chose them.

    `gpus` maps each GPU to the reason why it cannot be used, or to None if it can.
    """
    if workers > 1 and config.trainer.threads is None:
        # joblib's count respects CPU affinity and a container's quota.
        config = config.replace("trainer", threads=max(1, cpu_count() // workers))
    usable = [gpu for gpu, fault in gpus.items() if not fault]
    if usable and config.trainer.device in ("auto", "cuda"):
        config = config.replace("trainer", device=usable[slot % len(usable)])
    return config


def slow_imports(configs: Sequence[RunConfig]) -> list[str]:
    """Name the slow modules that only some jobs import, if any of these jobs does."""
    needed = {
        # Every optimizer but the paper's imports PyTorch's compiler.
        "torch._dynamo": any(c.optimizer.target != "repro.optim.Momentum" for c in configs),
        "wandb": any(requested_mode(c.wandb) != "disabled" for c in configs),
    }
    return [module for module in needed if needed[module]]


def _processes(imports: list[str]) -> Any:
    """Return the multiprocessing context that starts the child processes, with these imported."""
    # A child is told its parent's default start method. In one of joblib's workers that is
    # "loky", which a fresh interpreter does not know.
    if multiprocessing.get_start_method() not in multiprocessing.get_all_start_methods():
        multiprocessing.set_start_method("spawn", force=True)
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["repro.launch.preload", *imports])
    return context


@functools.cache
def _tie_to_sweep(sweep_pid: int) -> None:
    """Make one of joblib's processes ignore Ctrl-C, and exit when the sweep's process does."""

    def watch() -> None:
        while os.getppid() == sweep_pid:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On Windows, the launcher of a virtual environment stands between the sweep and its worker.
    if os.getppid() == sweep_pid or os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
