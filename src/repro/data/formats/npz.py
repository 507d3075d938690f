"""Read a NumPy archive of x_train and y_train, and optionally x_test and y_test."""

import zipfile
import zlib
from pathlib import Path

import numpy as np
import torch
from numpy.lib import format as npy

from repro.data.images import Images, check_sides, check_size
from repro.data.split import carve_test_set
from repro.errors import UserError


def npz(path: Path, size: int | None, test_share: float) -> Images:
    arrays = _read(path)
    parts = ["train", "test"] if {"x_test", "y_test"} & arrays.keys() else ["train"]
    if lacking := [f"{a}_{part}" for part in parts for a in "xy" if f"{a}_{part}" not in arrays]:
        raise UserError(
            f"{path}: lacks {' and '.join(lacking)}. Save it with "
            "numpy.savez(file, x_train=..., y_train=..., x_test=..., y_test=...)."
        )
    # The training images alone decide the scale, so that both parts get the same one.
    unit_range = _checked_range(arrays["x_train"], f"{path}: x_train") <= 1
    x, y = [], []
    for part in parts:
        x.append(_images(arrays[f"x_{part}"], unit_range, size, f"{path}: x_{part}"))
        y.append(_labels(arrays[f"y_{part}"], f"{path}: y_{part}"))
        if len(x[-1]) != len(y[-1]):
            raise UserError(
                f"{path}: x_{part} has {len(x[-1])} images, but y_{part} has {len(y[-1])} labels."
            )

    values = np.unique(y[0])
    if unknown := sorted(set(y[-1].tolist()) - set(values.tolist())):
        raise UserError(f"{path}: y_test has the label {unknown[0]!r}, which y_train lacks.")
    classes = [str(value) for value in values]
    y = [np.searchsorted(values, labels) for labels in y]
    if len(parts) == 1:
        return Images(*carve_test_set(x[0], y[0], classes, test_share), classes, str(path))
    return Images(x[0], y[0], x[1], y[1], classes, str(path))


def _read(path: Path) -> dict[str, np.ndarray]:
    arrays = {}
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.namelist():
                name = member.lower().removesuffix(".npy")  # X_train is as common
                if name in ("x_train", "y_train", "x_test", "y_test"):
                    with archive.open(member) as file:
                        first = npy.read_magic(file) == (1, 0)
                        header = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
                        shape, _, dtype = header(file)
                        check_size(shape, f"{path}: {name}")
                        if dtype.hasobject:
                            raise UserError(
                                f"{path}: {name} holds Python objects, which are never loaded. "
                                "Save numbers or strings, with all images of one size."
                            )
                        file.seek(0)
                        arrays[name] = npy.read_array(file)
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, MemoryError) as error:
        raise UserError(f"{path}: is not a whole .npz file ({error}). Save it again.") from error
    return arrays


def _checked_range(x: np.ndarray, where: str) -> float:
    """Check that the pixels are finite numbers in 0 to 255, and return the largest."""
    if x.dtype.kind not in "buif" or not x.size:
        raise UserError(f"{where} must hold numbers, but holds {x.size} of type {x.dtype}.")
    low, high = float(x.min()), float(x.max())
    if not np.isfinite([low, high]).all():
        raise UserError(f"{where} has NaN or infinite values. Remove or repair those images.")
    if low < 0 or high > 255:
        raise UserError(
            f"{where} runs from {low:g} to {high:g}. Save raw pixels, in 0 to 255 or 0 to 1: "
            "the recipe does the preprocessing."
        )
    return high


def _images(x: np.ndarray, unit_range: bool, size: int | None, where: str) -> np.ndarray:
    if x.ndim == 3:
        x = x[..., None]
    if x.ndim != 4 or x.shape[3] not in (1, 3):
        raise UserError(
            f"{where} has shape {x.shape}. Save it as (N, height, width) or "
            "(N, height, width, channels), with 1 or 3 channels."
        )
    high = _checked_range(x, where)
    if (high > 1 and unit_range) or (0 < high <= 1 and not unit_range and x.dtype.kind == "f"):
        raise UserError(f"{where} and x_train differ in scale. Save both in 0 to 255 or 0 to 1.")
    x = x.transpose(0, 3, 1, 2)
    if x.dtype != np.uint8 or unit_range:
        x = x.astype(np.float32) * (255 if unit_range else 1)
        if np.abs(x - x.round()).max() < 1e-3:  # whole numbers are stored as bytes
            x = x.round().astype(np.uint8)
    x = np.ascontiguousarray(x)
    if size is not None and x.shape[2:] != (size, size):
        check_size((*x.shape[:2], size, size), where)
        resize = torch.nn.functional.interpolate
        x = resize(torch.from_numpy(x), size, mode="bilinear", antialias=True).contiguous().numpy()
    check_sides(x.shape, where)
    return x


def _labels(y: np.ndarray, where: str) -> np.ndarray:
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0]
    elif y.ndim == 2 and np.isin(y, (0, 1)).all() and (y.sum(1) == 1).all():  # one-hot
        y = y.argmax(1)
    if y.ndim != 1:
        raise UserError(f"{where} has shape {y.shape}. Save one label for each image.")
    if y.dtype.kind in "SU":
        return np.char.decode(y, "utf-8", "replace") if y.dtype.kind == "S" else y
    if y.dtype.kind not in "buif" or not (np.isfinite(y).all() and (y % 1 == 0).all()):
        raise UserError(f"{where} has NaN or fractions. Labels are whole numbers or strings.")
    return y.astype(np.int64)
