"""Progress: a bar on a terminal, and a plain line an epoch anywhere else."""

import logging
import sys
import time
from typing import Self

from rich.progress import BarColumn, Progress, TextColumn

from repro.runs.folder import Row
from repro.text import duration
from repro.training.protocols import Phase

log = logging.getLogger(__name__)


class Display:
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
        self._since: tuple[float, float] | None = None  # a time, and the epochs done by then
        self._shown = 0.0

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._progress.disable:  # or it would print an empty line
            self._progress.stop()

    def begin_epoch(self, phase: Phase, done: int, best_epoch: int, batches: int) -> None:
        if phase.name != self._phase:
            self._phase, self._since = phase.name, None
        self._done, self._batches = done, batches
        # Patience runs out no sooner than this, and a loss is matched no later than the limit.
        patient = best_epoch + phase.patience if phase.patience else None
        self._end = min(filter(None, (patient, phase.limit)))
        self._bound = "at most " if phase.match else "" if self._end == phase.limit else "at least "

    def batch(self, finished: int) -> None:
        now, epochs = time.perf_counter(), self._done + finished / self._batches
        self._since = self._since or (now, epochs)
        if now - self._shown > 0.25:
            self._shown = now
            self._progress.update(
                self._task,
                description=f"{self._phase} {self._done + 1}/{self._end}",
                completed=epochs,
                total=self._end,
                left=self._left(epochs),
            )

    def epoch(self, row: Row) -> None:
        parts = [f"{row['phase']} {row['epoch']:>3}", f"loss {row['train/loss']:.4f}"]
        for name in ("train", "valid", "former_valid"):
            if f"{name}/error" in row:
                parts.append(f"{name.replace('_', ' ')} {row[f'{name}/error']:6.2%}")
        parts += [f"{row['train/images_per_second']:,.0f} images/s", self._left(row["epoch"])]
        log.info("%s", "  ".join(filter(None, parts)))

    def _left(self, epochs: float) -> str:
        if self._since is None or not self._since[1] < epochs < self._end:
            return ""
        pace = (time.perf_counter() - self._since[0]) / (epochs - self._since[1])
        return f"{self._bound}{duration(pace * (self._end - epochs))} left in this phase"
