"""Saves checkpoints during training, and finds the one from which a run resumes."""

import json
import logging
import time
import zlib
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from repro.config.run import RunConfig
from repro.files import replace_file, write_file
from repro.inference import tensor_files
from repro.runs.folder import Row, RunFolder, Unreadable, append, as_lines
from repro.signals import Interrupted, StopRequest
from repro.training.diagnostics.watchers import Watchers
from repro.training.loop import Trainer
from repro.training.preparation import TrainingData
from repro.training.protocols import Outcome, next_phase, phase_count

log = logging.getLogger(__name__)

# On a GPU, saving can take longer than an epoch, so most short epochs end without a checkpoint.
GPU_SECONDS_BETWEEN_CHECKPOINTS = 60


class Checkpointer:
    """The trainer's hooks that save its state, its history and what the watchers have measured."""

    def __init__(self, folder: RunFolder, stop: StopRequest, watchers: Watchers) -> None:
        self.folder, self.stop, self.watchers = folder, stop, watchers
        self._saved_at = time.perf_counter()
        # How much of the history is on the disk, and the checksum of those bytes.
        self._rows = self._bytes = self._crc32 = 0

    def batch(self, trainer: Trainer) -> None:
        """Save every `trainer.checkpoint_seconds`. If a stop was requested, save and stop."""
        signal = self.stop.signal
        if signal or self._unsaved_seconds() > trainer.config.trainer.checkpoint_seconds:
            self._save(trainer)
        if signal:
            raise Interrupted(signal)

    def epoch(self, trainer: Trainer) -> None:
        """Save after an epoch. On CUDA: only a phase's first and last, and once a minute."""
        if trainer.state.epoch == 0:
            return
        if (
            not trainer.data.examples.x.is_cuda
            or trainer.state.epoch == 1
            or trainer.reason_to_stop()
            or self._unsaved_seconds() > GPU_SECONDS_BETWEEN_CHECKPOINTS
        ):
            self._save(trainer)
        self._keep_last_state(trainer)

    def save_inputs(self, data: TrainingData) -> None:
        """Save what is needed beside a checkpoint to use its weights before the run finishes."""
        content = {
            "preprocessing": tensor_files.weights_of(data.preprocessing),
            "input_shape": list(data.shape),
            "classes": data.classes,
            "table": asdict(data.table) if data.table else None,
        }
        tensor_files.save(self.folder.checkpoint_inputs, content)

    def restore(self, trainer: Trainer, saved: dict[str, Any]) -> None:
        """Put the trainer and the watchers back as a checkpoint has them."""
        trainer.load_state_dict(saved)
        self.watchers.load_state_dict(saved.get("probes", {}))
        if not trainer.outcomes:  # a kill may have come between the checkpoint and the last state
            trainer.phase = next_phase(trainer.config, trainer.data, [], trainer.history)
            self._keep_last_state(trainer)

    def _keep_last_state(self, trainer: Trainer) -> None:
        """If the first phase's last epoch has just ended, save the whole state and its history.

        A longer run goes on from it, and during a second phase it has the best weights so far.
        """
        if trainer.outcomes or not (reason := trainer.reason_to_stop()):
            return
        if reason == "limit" or phase_count(trainer.config) == 2:
            content = trainer.state_dict() | {"probes": self.watchers.state_dict()}
            tensor_files.save(self.folder.last_state, content)

    def _save(self, trainer: Trainer) -> None:
        """Write a checkpoint, and add the new rows of the history to both of its files.

        The checkpoint holds only those rows, and the length and checksum of what came before them.
        """
        newest, previous = self.folder.checkpoints
        content = trainer.state_dict() | {"probes": self.watchers.state_dict()}
        del content["rows"]
        new_rows = trainer.history[self._rows :]
        content["history"] = {"size": self._bytes, "crc32": self._crc32, "new_rows": new_rows}
        tensor_files.save(newest, content, backup=previous)
        self._saved_at = time.perf_counter()
        lines = as_lines(new_rows)
        if not self._rows:  # the files may have rows from after the point at which training resumed
            write_file(self.folder.checkpoint_history, lines)
            write_file(self.folder.metrics, lines)
        elif lines:
            append(self.folder.checkpoint_history, lines, sync=True)
            append(self.folder.metrics, lines)
        self._rows, self._bytes = self._rows + len(new_rows), self._bytes + len(lines)
        self._crc32 = zlib.crc32(lines, self._crc32)

    def _unsaved_seconds(self) -> float:
        return time.perf_counter() - self._saved_at


def latest(folder: RunFolder) -> dict[str, Any] | None:
    """Load the newest checkpoint that is not damaged, or return None if there is none."""
    for path in folder.checkpoints:
        if path.exists():
            try:
                saved = tensor_files.load(path)
                if "rows" not in saved:  # an older checkpoint holds its own history
                    saved["rows"] = _history(folder, **saved["history"])
                return saved
            except Unreadable as error:
                log.warning("%s Training goes back to an earlier point.", error)
                # Otherwise the next save would make it the backup, in place of the good one.
                replace_file(path, path.with_suffix(".damaged"))
    return None


def reached_limit(config: RunConfig, phases: list[Outcome]) -> bool:
    """Whether a run ended a phase because of a limit on epochs that a longer run would raise."""
    capped = [phase["epochs"] for phase in phases if phase["stopped"] == "limit"]
    return config.trainer.max_epochs in capped or phases[0]["stopped"] == "limit"


def delete(config: RunConfig, folder: RunFolder) -> None:
    """Delete a finished run's checkpoints. Its last state stays if more epochs could change it."""
    result = folder.result()
    paths = [*folder.checkpoints, folder.checkpoint_history, folder.checkpoint_inputs]
    if result["status"] != "completed" or not reached_limit(config, result["phases"]):
        paths.append(folder.last_state)
    for path in paths:
        path.unlink(missing_ok=True)


def _history(folder: RunFolder, size: int, crc32: int, new_rows: list[Row]) -> list[Row]:
    """Put a checkpoint's history together. Its earlier rows come from whichever file is intact."""
    if not size:
        return new_rows
    for path in (folder.checkpoint_history, folder.metrics):
        with suppress(FileNotFoundError):
            if zlib.crc32(lines := path.read_bytes()[:size]) == crc32:
                return [json.loads(line) for line in lines.splitlines()] + new_rows
    raise Unreadable(f"{folder.checkpoint_history} is damaged, or lacks a checkpoint's epochs.")
