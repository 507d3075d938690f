"""Detects a loss that exploded but stayed finite, which leaves a run's status `completed`."""

import itertools
import re
from contextlib import suppress

from repro.runs.folder import Row, RunFolder, Unreadable

HIGHEST_SANE_LOSS = 25  # guessing among 10 classes gives 2.3, and among 100,000 it gives 11.5
RECOVERED_ERROR = 0.4  # a training error that guessing between two classes does not reach

_LARGE_LOSS = re.compile(rb'"train/loss": ?(\d\d|[\d.]+e\+)')


def peak_loss(history: list[Row]) -> float | None:
    """Return the highest training loss of a phase that blew up and did not recover, if one did."""
    for _, phase in itertools.groupby(history, key=lambda row: row["phase"]):
        rows = list(phase)
        losses = [row.get("train/loss") or 0.0 for row in rows]
        has_learnt = (rows[-1].get("train/error") or 0) < RECOVERED_ERROR
        if max(losses) > HIGHEST_SANE_LOSS and (losses[-1] > HIGHEST_SANE_LOSS or not has_learnt):
            return max(losses)
    return None


def history_blew_up(folder: RunFolder) -> bool:
    """Whether a stored history blew up. For speed, it is parsed only if it has a large loss."""
    with suppress(OSError, Unreadable):
        if _LARGE_LOSS.search(folder.metrics.read_bytes()):
            return peak_loss(folder.rows()) is not None
    return False
