"""Shows progress: one line for each epoch and, on a terminal, a progress bar."""

import logging
import math
import sys
import time
from typing import Self

from rich.progress import BarColumn, Progress, TextColumn

from repro.text import duration
from repro.training.loop import Trainer

log = logging.getLogger(__name__)


class Display:
    """The trainer's hooks that show progress. The bar is visible inside a `with` block."""

    def __init__(self, bar: bool = True) -> None:
        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[left]}", markup=False),
            transient=True,
            refresh_per_second=2,
            disable=not (bar and sys.stdout.isatty()),
        )
        self._task = self._progress.add_task("", left="")
        self._phase = ""
        self._since = 0.0, 0.0  # when the phase was first seen, and its epochs done by then
        self._last_epoch = 0  # at which the phase is expected to end
        self._qualifier = ""  # says whether it may end sooner or later than that
        self._drawn_at = 0.0

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._progress.disable:  # stopping a disabled bar prints an empty line
            self._progress.stop()

    def batch(self, trainer: Trainer) -> None:
        """Move the bar, at most four times a second."""
        state = trainer.state
        if state.batch == 0:  # an evaluation between two phases
            return
        phase, now = trainer.phase, time.perf_counter()
        batches = math.ceil(len(phase.train) / trainer.config.trainer.batch_size)
        epochs = state.epoch + state.batch / batches
        if phase.name != self._phase:
            self._phase, self._since = phase.name, (now, epochs)
        # Early stopping comes no sooner than this, and a loss is matched no later than the limit.
        early_stop = state.best_epoch + phase.patience if phase.patience else None
        self._last_epoch = min(filter(None, (early_stop, phase.limit)))
        at_limit = self._last_epoch == phase.limit
        self._qualifier = "at most " if phase.match else "" if at_limit else "at least "
        if now - self._drawn_at > 0.25:
            self._drawn_at = now
            self._progress.update(
                self._task,
                description=f"{phase.name} {state.epoch + 1}/{self._last_epoch}",
                completed=epochs,
                total=self._last_epoch,
                left=self._time_left(epochs),
            )

    def epoch(self, trainer: Trainer) -> None:
        """Log the line of the epoch that has just ended."""
        if trainer.state.epoch == 0:
            return
        metrics = trainer.history[-1]
        parts = [f"{metrics['phase']} {metrics['epoch']:>3}", f"loss {metrics['train/loss']:.4f}"]
        for name in ("train", "valid", "former_valid"):
            if f"{name}/error" in metrics:
                parts.append(f"{name.replace('_', ' ')} error {metrics[f'{name}/error']:6.2%}")
        parts.append(f"{metrics['train/images_per_second']:,.0f} images/s")
        parts.append(self._time_left(metrics["epoch"]))
        log.info("%s", "  ".join(filter(None, parts)))

    def _time_left(self, epochs: float) -> str:
        started, first_epochs = self._since
        if not first_epochs < epochs < self._last_epoch:
            return ""
        seconds_per_epoch = (time.perf_counter() - started) / (epochs - first_epochs)
        seconds = seconds_per_epoch * (self._last_epoch - epochs)
        return f"{self._qualifier}{duration(seconds)} left in this phase"
