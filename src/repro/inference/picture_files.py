"""Finds the picture files that the user's paths name."""

import logging
from collections.abc import Iterator
from pathlib import Path

from repro.data.locate import entries
from repro.data.notes import some
from repro.data.pictures import extensions
from repro.errors import UserError, describe

log = logging.getLogger(__name__)


def find_pictures(path: str) -> list[str]:
    """List the pictures at any depth in a folder, by name. Any other path is returned as typed.

    Warns of the files that are skipped, and raises UserError if the folder has no picture.
    """
    if not Path(path).is_dir():
        return [path]
    files = list(_walk(Path(path), set()))
    if skipped := [str(file) for file in files if file.suffix.lower() not in extensions()]:
        log.warning(
            "Skipped for lack of a picture's extension: %s. Name such a file to read it.",
            some(skipped),
        )
    if len(skipped) == len(files):
        raise UserError(f"{path}: this folder has no pictures.")
    return [str(file) for file in files if file.suffix.lower() in extensions()]


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Yield the files below a folder. Links are followed, but no folder is read twice."""
    seen.add(folder.resolve())
    try:
        paths = entries(folder)
    except OSError as error:
        log.warning("Skipped %s", describe(error))
        return
    for path in paths:
        if not path.is_dir():
            yield path
        elif path.resolve() not in seen:
            yield from _walk(path, seen)
