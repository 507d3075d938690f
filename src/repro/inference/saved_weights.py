"""Reads a run's weights: those that it was tested with, or an unfinished run's best so far."""

import logging
from contextlib import suppress
from typing import Any

from repro.errors import UserError
from repro.inference import tensor_files
from repro.runs.folder import FINISHED, RunFolder, Unreadable

log = logging.getLogger(__name__)


def read(folder: RunFolder) -> dict[str, Any]:
    """Return what weights.pt holds, such as `network`, `preprocessing` and `classes`.

    Warns if the run is unfinished.
    """
    if not folder.weights.exists():
        status = folder.result().get("status", "unfinished")
        if status not in FINISHED and (checkpoint := _checkpoint(folder)):
            return _best_so_far(folder, checkpoint)
        cause = "they were deleted" if status == "completed" else f"it is {status}"
        raise UserError(f"Run {folder.id} has no weights: {cause}. Train it first.")
    try:
        return tensor_files.load(folder.weights)
    except Unreadable as error:
        raise Unreadable(f"{error} `repro train --from RUN` trains it again.") from error


def _checkpoint(folder: RunFolder) -> dict[str, Any] | None:
    for path in folder.checkpoints:
        with suppress(FileNotFoundError, Unreadable):  # training may be replacing it just now
            return tensor_files.load(path)
    return None


def _best_so_far(folder: RunFolder, saved: dict[str, Any]) -> dict[str, Any]:
    try:
        inputs = tensor_files.load(folder.checkpoint_inputs)
    except (FileNotFoundError, Unreadable) as error:
        raise UserError(
            f"Run {folder.id} is unfinished, and its preprocessing and class names are not saved. "
            "Resume it for a moment to save them: repro train --from RUN trainer.max_time=1s"
        ) from error
    if saved["outcomes"] and not saved["best_weights"]:  # this phase has no validation set
        with suppress(FileNotFoundError, Unreadable):
            saved = tensor_files.load(folder.last_state)
    state = saved["position"]
    if state["best_error"] is None:
        weights = saved["network"]
        which = f"its latest weights, after {state['update']:,} updates of phase {state['phase']}"
    else:
        weights = saved["best_weights"]
        which = (
            f"its best weights so far, from epoch {state['best_epoch']} of phase {state['phase']}, "
            f"with a validation error of {state['best_error']:.2%}"
        )
    log.warning("Run %s is unfinished. These are %s.", folder.id, which)
    return inputs | {"network": weights}
