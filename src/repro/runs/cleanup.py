"""Frees the disk space that the weights of finished runs take."""

from collections.abc import Sequence
from pathlib import Path

from repro.runs.folder import FINISHED, RunFolder
from repro.runs.store import Run


def delete_weights(runs: Sequence[Run], dry_run: bool = False) -> list[int]:
    """Delete finished runs' weights and checkpoints, and return each file's size in bytes.

    An unfinished run keeps its checkpoints, so that it can resume.
    """
    folders = [run.folder for run in runs if run.status in FINISHED]
    files = [path for folder in folders for path in _tensor_files(folder) if path.exists()]
    sizes = [path.stat().st_size for path in files]
    if not dry_run:
        for path in files:
            path.unlink(missing_ok=True)
    return sizes


def _tensor_files(folder: RunFolder) -> list[Path]:
    initial = folder.path.glob(folder.initial_weights("*").name)
    checkpoints = *folder.checkpoints, folder.checkpoint_inputs
    return [folder.weights, folder.last_state, *checkpoints, *initial]
