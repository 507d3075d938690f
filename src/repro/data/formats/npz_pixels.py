"""Convert a user's image arrays to (N, channels, height, width), with pixels from 0 to 255."""

import math

import numpy as np
import torch

from repro.data.images import check_sides, check_size
from repro.data.notes import notes
from repro.errors import UserError

# How far resizing or noise may have pushed floats beyond the range 0 to 1.
LOWEST, HIGHEST = -0.25, 1.5


def scaled(x: np.ndarray, training_high: float, where: str) -> np.ndarray:
    """Scale the pixels to the range 0 to 255. They become bytes if they are whole numbers.

    `training_high` is the largest training pixel, which tells whether the scale is 0 to 1.
    """
    low, high = value_range(x, where)
    unit_range = training_high <= HIGHEST
    if (high > HIGHEST) if unit_range else (0 < high <= 1 and x.dtype.kind == "f"):
        fault = f"{where} and the training images differ in scale. Save both in 0 to 255 or 0 to 1."
        if not 1 < training_high <= HIGHEST:
            raise UserError(fault)
        notes.warning("%s", fault)  # the training scale was only a guess, so this is not certain
        unit_range = False
    # Centred pixels, such as -0.2 to 0.8, are not an overshoot: they never come close to 1.
    if unit_range and low >= LOWEST and max(high, training_high) > 0.95 and (low < 0 or high > 1):
        notes.warning(
            "%s runs from %.3g to %.3g. It is read as pixels from 0 to 1, and clipped to those.",
            *(where, low, high),
        )
        x = x.clip(0, 1)
    elif low < 0 or high > 255:
        raise UserError(
            f"{where} runs from {low:g} to {high:g}. Save raw pixels, in 0 to 255 or 0 to 1: "
            "the recipe does the preprocessing."
        )
    if x.dtype != np.uint8 or unit_range:
        x = x.astype(np.float32) * (255 if unit_range else 1)
        if np.abs(x - x.round()).max() < 1e-3:
            x = x.round().astype(np.uint8)
    return x


def has_planar_rows(x: np.ndarray) -> bool:
    """Whether flat colour rows hold one channel after another, as CIFAR's do, or whole pixels.

    Pictures are smooth, so the right layout is the one in which neighbouring pixels differ least.
    """
    if x.ndim != 2 or not (side := _side(x.shape[1], 3)):
        return False
    rows = x[:: max(len(x) // 256, 1)].astype(np.float32)
    planar, interleaved = (
        sum(np.abs(np.diff(_unflatten(rows, side, layout), axis=axis)).mean() for axis in (2, 3))
        for layout in (True, False)
    )
    return bool(planar < interleaved)


def channels_first(x: np.ndarray, planar: bool, where: str) -> np.ndarray:
    if x.ndim == 2 and (side := _side(x.shape[1], 1)):
        notes.info("%s has flat rows, which are read as grey images of %d x %d.", where, side, side)
        return x.reshape(-1, 1, side, side)
    if x.ndim == 2 and (side := _side(x.shape[1], 3)):
        notes.warning(
            "%s has flat rows, which are read with the shape %s, since that gives the smoother "
            "pictures. If that is wrong, reshape them before saving.",
            where,
            (3, side, side) if planar else (side, side, 3),
        )
        return _unflatten(x, side, planar)
    if x.ndim == 3:
        return x[:, None]
    if x.ndim == 4 and x.shape[3] in (1, 3):
        return x.transpose(0, 3, 1, 2)
    if x.ndim == 4 and x.shape[1] in (1, 3):
        return x
    raise UserError(
        f"{where} has shape {x.shape}. Save it as (N, height, width), (N, height, width, channels) "
        "or (N, channels, height, width), with 1 or 3 channels. Flat rows must be square images."
    )


def resized(x: np.ndarray, size: int | None, where: str) -> np.ndarray:
    x = np.ascontiguousarray(x)
    if size is not None and x.shape[2:] != (size, size):
        check_size((*x.shape[:2], size, size), where)
        resize = torch.nn.functional.interpolate
        x = resize(torch.from_numpy(x), size, mode="bilinear", antialias=True).contiguous().numpy()
    check_sides(x.shape, where)
    return x


def value_range(x: np.ndarray, where: str) -> tuple[float, float]:
    """Return the smallest and largest value. Raises unless all are finite numbers."""
    if x.dtype.kind not in "buif" or not x.size:
        raise UserError(f"{where} must hold numbers, but holds {x.size} of type {x.dtype}.")
    low, high = float(x.min()), float(x.max())
    if not np.isfinite([low, high]).all():
        raise UserError(f"{where} has NaN or infinite values. Remove or repair those images.")
    return low, high


def _side(values: int, channels: int) -> int | None:
    """The side of the square image that has this many values, if there is one."""
    side = math.isqrt(values // channels)
    return side if side > 1 and channels * side * side == values else None


def _unflatten(rows: np.ndarray, side: int, planar: bool) -> np.ndarray:
    if planar:
        return rows.reshape(-1, 3, side, side)
    return rows.reshape(-1, side, side, 3).transpose(0, 3, 1, 2)
