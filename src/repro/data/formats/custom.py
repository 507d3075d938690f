"""Read the user's own data: class folders, an .npz file or a CSV table."""

import re
import zipfile
from pathlib import Path
from typing import Any

from repro.data.formats.folders import class_folders
from repro.data.formats.listing import ARCHIVES, SPREADSHEETS
from repro.data.formats.npz import UNPACK, npz
from repro.data.images import MAX_SIDE, Images
from repro.errors import DataMissing, UserError
from repro.files import TABLES

TARGET = "repro.data.custom"
_KINDS = "a folder of class folders, an .npz or a .csv"


def custom(
    path: str,
    size: int | None = None,
    test_share: float = 0.2,
    label: str | None = None,
    ignore: list[str] | str | None = None,
    shape: list[int] | str | None = None,
) -> Images:
    """Read class folders, an .npz file or a table. `test_share` is held out if none is to test.

    For a table, `label` names the column of classes, `ignore` the columns to leave out, and `shape`
    the image that each row holds, if the rows are not features.
    """
    if size is not None and not 1 <= size <= MAX_SIDE:
        raise UserError(f"dataset.size: must be from 1 to {MAX_SIDE}, not {size}.")
    if not 0 < test_share < 1:
        raise UserError(f"dataset.test_share: must lie between 0 and 1, not {test_share}.")
    location = Path(path).expanduser()
    if (kind := kind_of(location)) != "table":
        for key, value in {"label": label, "ignore": ignore, "shape": shape}.items():
            if value is not None:
                raise UserError(f"dataset.{key}: is for a table, which {location} is not.")
        return (class_folders if kind == "folder" else npz)(location, size, test_share)

    if size is not None and shape is None:
        raise UserError("dataset.size: resizes images. If the rows are images, give dataset.shape.")
    from repro.data.formats.table import table  # imports pandas, which only tables wait for

    return table(location, label, *table_settings(ignore, shape), size, test_share)


def table_settings(ignore: Any, shape: Any) -> tuple[list[str], list[int] | None]:
    """Check `dataset.ignore` and `dataset.shape`, and return each as a list."""
    names = ignore if isinstance(ignore, list) else [] if ignore is None else [ignore]
    return [str(name) for name in names], None if shape is None else _image_shape(shape)


def kind_of(location: Path) -> str:
    """Tell whether the user's data is a "folder", an "npz" or a "table". Raises if it is none."""
    suffix = location.suffix.lower()
    if not location.exists():
        raise DataMissing(f"dataset.path: {location} does not exist. Give {_KINDS}.")
    if location.is_dir():
        return "folder"
    if suffix in TABLES:
        return "table"
    if suffix in SPREADSHEETS:
        raise UserError(f"{location}: this format is not read. Save the table as CSV UTF-8.")
    if suffix == ".npz" or zipfile.is_zipfile(location):
        return "npz"
    if suffix in ARCHIVES:
        raise UserError(f"{location}: is an archive. {UNPACK}")
    raise UserError(f"dataset.path: {location} is not {_KINDS}.")


def _image_shape(shape: Any) -> list[int]:
    """Read a list such as [28,28], or text such as 28x28."""
    words = re.split(r"[x×,]", str(shape).lower().strip("[]"))
    sides = [int(word) if word.strip().isdecimal() else 0 for word in words]
    if all(sides) and (len(sides) == 2 or (len(sides) == 3 and {1, 3} & {sides[0], sides[2]})):
        return sides
    raise UserError(
        f"dataset.shape: must be [height,width], [channels,height,width] or "
        f"[height,width,channels], with 1 or 3 channels, not {shape}."
    )
