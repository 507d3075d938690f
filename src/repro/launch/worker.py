"""What a launcher runs for each job.

On one machine a job trains in a child process, so that its death is only an exit code and no
state leaks into the next. Under Slurm it already has a process to itself.
"""

import functools
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from repro.config.run import RunConfig
from repro.console import log_in_child, log_to_console
from repro.errors import UserError, describe
from repro.launch.job_queue import JobQueue, Outcome
from repro.runs.folder import Busy
from repro.runs.store import Store
from repro.signals import TIME_LIMIT, Interrupted, time_limit
from repro.text import printable, result_text

SAVED = 75  # the exit code of a job that a signal stopped


class Stop(BaseException):
    """Ends a launch. Hydra would swallow an ordinary exception and start the next job."""


@dataclass(frozen=True)
class Task:
    board: JobQueue
    sweep_pid: int | None  # None on a cluster
    gpus: dict[str, str | None]  # as from `check_gpus`
    python_path: list[str]
    wait: bool = False  # for a run that another process holds; or else leave it for later

    def __call__(self, hydra_job: Any) -> None:
        index = int(hydra_job.job)
        sys.path += [path for path in self.python_path if path not in sys.path]
        if self.sweep_pid is None:
            self._on_cluster(index)
            return
        if os.getpid() != self.sweep_pid:
            _become_worker(self.sweep_pid)
        with self.board.seat() as seat:
            if not self.board.stopped:
                self._supervise(index, seat)
        if self.board.all_fail_alike():
            self.board.stop()
        if self.board.stopped:
            self.board.wait_for_others()  # joblib kills them as soon as one raises
            raise Stop

    def _on_cluster(self, index: int) -> None:
        config, run_id, label = self.board.job(index)
        if self.board.all_fail_alike():
            return
        if cpus := os.environ.get("SLURM_CPUS_PER_TASK"):
            config = config.replace("trainer", threads=config.trainer.threads or int(cpus))
        log_to_console()
        try:
            with time_limit(config.trainer.max_seconds):  # a job's time in the queue does not count
                self._train(index, config, run_id, label)
        except Interrupted as stop:
            if stop.signal == TIME_LIMIT:
                self.board.report(index, Outcome("interrupted", self.board.job(index)[1]))
                return
            # All is saved. On the signal of Slurm's own limit, submitit now requeues the job.
            signal.raise_signal(stop.signal)
            raise SystemExit(1) from None

    def _supervise(self, index: int, seat: int) -> None:
        config, run_id, label = self.board.job(index)
        unusable = [gpu for gpu, fault in self.gpus.items() if fault]
        config = share_out(config, seat, self.board.workers, len(self.gpus), cores(), unusable)
        job = index, config, run_id, label
        child = _processes().Process(target=self._in_child, args=(dict(os.environ), *job))
        child.start()
        told = False
        while child.is_alive():
            child.join(0.1)
            if self.board.stopped and not told:
                child.terminate()  # it saves first
                told = True
        if child.exitcode == SAVED:
            self.board.report(index, Outcome("interrupted", run_id))
        elif child.exitcode and not told and not self.board.outcome(index):
            message = f"Its process died with exit code {child.exitcode}."
            if child.exitcode == -9:
                message = "Its process was killed, perhaps for want of memory."
            if (folder := Store(config.output_dir).folder(run_id)).path.is_dir():
                with suppress(UserError):
                    folder.record_death(message)
            self.board.report(index, Outcome("failed", run_id, message))
            print(printable(f"{label}: failed. {message}"), flush=True)

    def _in_child(
        self, environment: dict[str, str], index: int, config: RunConfig, run_id: str, label: str
    ) -> None:
        os.environ.clear()  # the fork server's is that of this process's first sweep
        os.environ.update(environment)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # until training starts; the parent tells us
        threading.Thread(target=_stop_with_parent, daemon=True).start()
        log_in_child(logging.INFO if self.board.workers == 1 else logging.WARNING)
        try:
            self._train(index, config, run_id, label)
        except Interrupted:
            sys.exit(SAVED)

    def _train(self, index: int, config: RunConfig, run_id: str, label: str) -> None:
        from repro.training.lifecycle import folder_of, train
        from repro.training.preparation import resolve_config

        try:
            config = resolve_config(
                config
            )  # again, since a cluster's node may differ from its front
            run_id = folder_of(config).id
            if self.sweep_pid is None:  # a requeued job keeps its precision, on whatever node
                self.board.post(index, config, run_id, label)
            result = train(config, wait=self.wait, bar=self.board.workers == 1)
        except Busy:
            return
        except (UserError, OSError) as error:
            result = {"status": "failed", "message": describe(error)}
        self.board.report(index, Outcome(result["status"], run_id, result.get("message")))
        print(printable(f"{label}: {result_text(result)}"), flush=True)


def share_out(
    config: RunConfig,
    seat: int,
    workers: int,
    gpus: int,
    cores: int,
    unusable: Collection[str] = (),
) -> RunConfig:
    """This job's part of the machine, unless the user chose."""
    if workers > 1 and config.trainer.threads is None:
        config = config.replace("trainer", threads=max(1, cores // workers))
    usable = [gpu for index in range(gpus) if (gpu := f"cuda:{index}") not in unusable]
    if usable and config.trainer.device in ("auto", "cuda"):
        config = config.replace("trainer", device=usable[seat % len(usable)])
    return config


def cores() -> int:
    from joblib import cpu_count  # heeds affinity and a container's quota

    return int(cpu_count())


def _processes() -> Any:
    # A child is told its parent's default start method. In one of joblib's workers that is
    # "loky", which a fresh interpreter does not know.
    if multiprocessing.get_start_method() not in multiprocessing.get_all_start_methods():
        multiprocessing.set_start_method("spawn", force=True)
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")  # imports once, not once for each job
    late = ["joblib", "wandb", "torch._dynamo"]  # the first optimizer that is built imports that
    context.set_forkserver_preload(["repro.training.lifecycle", "repro.launch.worker", *late])
    return context


@functools.cache
def _become_worker(sweep_pid: int) -> None:
    """In one of joblib's processes: leave Ctrl-C to the sweep, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == sweep_pid:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == sweep_pid or os.name == "posix":  # on Windows a launcher stands between
        threading.Thread(target=watch, daemon=True).start()


def _stop_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
