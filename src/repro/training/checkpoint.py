"""Saves checkpoints during training, and finds the one from which a run resumes."""

import logging
import time
from typing import Any

from repro.files import replace_file
from repro.inference import tensor_files
from repro.runs.folder import RunFolder, Unreadable
from repro.signals import Interrupted, StopRequest
from repro.training.diagnostics.watchers import Watchers
from repro.training.loop import Trainer

log = logging.getLogger(__name__)

# On a GPU, saving can take longer than an epoch, so most short epochs end without a checkpoint.
GPU_SECONDS_BETWEEN_CHECKPOINTS = 60


class Checkpointer:
    """The trainer's hooks that save its state, its history and what the watchers have measured."""

    def __init__(self, folder: RunFolder, stop: StopRequest, watchers: Watchers) -> None:
        self.folder, self.stop, self.watchers = folder, stop, watchers
        self._saved_at = time.perf_counter()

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

    def restore(self, trainer: Trainer, saved: dict[str, Any]) -> None:
        """Put the trainer and the watchers back as a checkpoint has them."""
        trainer.load_state_dict(saved)
        self.watchers.load_state_dict(saved.get("probes", {}))

    def _save(self, trainer: Trainer) -> None:
        newest, previous = self.folder.checkpoints
        content = trainer.state_dict() | {"probes": self.watchers.state_dict()}
        tensor_files.save(newest, content, backup=previous)
        self._saved_at = time.perf_counter()
        self.folder.write_rows(trainer.history)

    def _unsaved_seconds(self) -> float:
        return time.perf_counter() - self._saved_at


def latest(folder: RunFolder) -> dict[str, Any] | None:
    """Load the newest checkpoint that is not damaged, or return None if there is none."""
    for path in folder.checkpoints:
        if path.exists():
            try:
                return tensor_files.load(path)
            except Unreadable as error:
                log.warning("%s Training goes back to an earlier point.", error)
                # Otherwise the next save would make it the backup, in place of the good one.
                replace_file(path, path.with_suffix(".damaged"))
    return None
