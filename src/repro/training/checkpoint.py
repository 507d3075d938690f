"""Finds the checkpoint from which a run resumes."""

import logging
from typing import Any

from repro.inference.tensor_files import load
from repro.runs.folder import RunFolder, Unreadable

log = logging.getLogger(__name__)


def latest(folder: RunFolder) -> dict[str, Any] | None:
    for path in folder.checkpoints:
        if path.exists():
            try:
                return load(path)
            except Unreadable as error:
                log.warning("%s Going back to what came before it.", error)
                # Out of the way, or the next save would keep it in place of the sound one.
                path.replace(path.with_suffix(".damaged"))
    return None
