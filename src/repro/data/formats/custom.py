"""Read the user's own images."""

import zipfile
from pathlib import Path

from repro.data.formats.folders import class_folders
from repro.data.formats.listing import ARCHIVES
from repro.data.formats.npz import UNPACK, npz
from repro.data.images import MAX_SIDE, Images
from repro.errors import DataMissing, UserError

TARGET = "repro.data.custom"


def custom(path: str, size: int | None = None, test_share: float = 0.2) -> Images:
    """Read class folders or an .npz file. `test_share` is held out if there is no test set."""
    if size is not None and not 1 <= size <= MAX_SIDE:
        raise UserError(f"dataset.size: must be from 1 to {MAX_SIDE}, not {size}.")
    if not 0 < test_share < 1:
        raise UserError(f"dataset.test_share: must lie between 0 and 1, not {test_share}.")
    location = Path(path).expanduser()
    read = class_folders if kind_of(location) == "folder" else npz
    return read(location, size, test_share)


def kind_of(location: Path) -> str:
    """Tell whether the user's data is a "folder" or an "npz". Raises if it is neither."""
    if not location.exists():
        raise DataMissing(
            f"dataset.path: {location} does not exist. Give a folder of class folders, or an .npz."
        )
    if location.is_dir():
        return "folder"
    if location.suffix.lower() == ".npz" or zipfile.is_zipfile(location):
        return "npz"
    if location.suffix.lower() in ARCHIVES:
        raise UserError(f"{location}: is an archive. {UNPACK}")
    raise UserError(f"dataset.path: {location} is neither a folder of class folders nor an .npz.")
