"""Read a NumPy archive of training images and labels, and of any validation and test sets."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from repro.data.formats import npz_pixels as pixels
from repro.data.formats.npz_keys import Keys, match_keys
from repro.data.images import Images, check_class_count, check_size
from repro.data.notes import notes, some
from repro.data.split import carve_test_set, merge_validation
from repro.errors import UserError
from repro.text import printable

UNPACK = "Unpack it, and point dataset.path at the folder or the table."


def npz(path: Path, size: int | None, test_share: float) -> Images:
    names, keys = _contents(path)
    if unused := sorted(names.keys() - {key for pair in keys.values() for key in pair.values()}):
        notes.warning(
            "%s: skipped %s, as not the images or labels of a split. The usual names are x_train, "
            "y_train, x_val, y_val, x_test and y_test.",
            *(path, some(unused)),
        )

    reader = _Reader(path, names, size)
    parts = {"train": reader.read("train", keys.get("train", {}))}
    for part in ("test", "valid"):
        try:
            if part in keys:
                parts[part] = reader.read(part, keys[part])
        except UserError as error:
            # A file with the standard names is usable whatever else it holds.
            standard = {key.lower() for key in (*keys["train"].values(), *keys[part].values())}
            if not {"x_train", "y_train"} <= standard or standard & {"x_test", "y_test"}:
                raise
            notes.warning("Skipped %s. %s", " and ".join(keys[part].values()), error)

    sides = merge_validation(parts, {part: f"{path}: {keys[part]['x']}" for part in parts})
    arrays = [_joined([parts[part][i] for part in side]) for side in sides if side for i in (0, 1)]
    classes = [str(value) for value in reader.values]
    if len(arrays) == 2:
        return Images(
            *carve_test_set(arrays[0], arrays[1], classes, test_share), classes, str(path)
        )
    return Images(arrays[0], arrays[1], arrays[2], arrays[3], classes, str(path))


def npz_test_set(path: Path, size: int | None) -> tuple[np.ndarray, np.ndarray, bool]:
    """Read the test set alone, or else the validation set, or else the only set.

    Returns the images, the name of each one's class, and whether they are all that the file has.
    """
    names, keys = _contents(path)
    part = next((part for part in ("test", "valid") if part in keys), "train")
    reader = _Reader(path, names, size, for_training=False)
    x, y = reader.read(part, keys.get(part, {}))
    return x, reader.values.astype(str)[y], part == "train"


def _contents(path: Path) -> tuple[dict[str, str], Keys]:
    """Return the archive's member for each array's name, and the arrays of each split."""
    with _readable(path), zipfile.ZipFile(path) as archive:
        members = [member for member in archive.namelist() if "/" not in member]
    names = {member.removesuffix(".npy"): member for member in members}
    if not (keys := match_keys(list(names), path)) and not any(".npy" in m for m in members):
        raise UserError(f"{path}: is an archive of files, not of arrays. {UNPACK}")
    return names, keys


class _Reader:
    """Reads one split at a time. The first, which is the training set, decides how all are read."""

    def __init__(
        self, path: Path, members: dict[str, str], size: int | None, for_training: bool = True
    ) -> None:
        self.path, self.members, self.size, self.for_training = path, members, size, for_training
        self.values = np.empty(0)  # the labels that occur in training, in order
        self.shape: tuple[int, ...] = ()
        self.high = 0.0  # the largest training pixel
        self.planar = False

    def read(self, part: str, keys: dict[str, str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the images and class indices of the arrays that `keys` names."""
        arrays = {role: self._array(key) for role, key in keys.items()}
        if lacking := [f"{role}_{part}" for role in "xy" if role not in keys]:
            raise UserError(
                f"{self.path}: lacks {' and '.join(lacking)}. Save it with "
                "numpy.savez(file, x_train=..., y_train=..., x_test=..., y_test=...)."
            )
        first = not self.shape
        y = self._indices(arrays.pop("y"), f"{self.path}: {keys['y']}", first)
        x = self._images(arrays.pop("x"), f"{self.path}: {keys['x']}", first)
        if len(x) != len(y):
            raise UserError(
                f"{self.path}: {keys['x']} has {len(x)} images, "
                f"but {keys['y']} has {len(y)} labels."
            )
        return x, y

    def _indices(self, labels: np.ndarray, where: str, training: bool) -> np.ndarray:
        y = _labels(labels, where)
        if training:
            self.values = np.unique(y)
            if self.for_training:
                check_class_count(len(self.values), self.path)
        elif unknown := sorted(set(y.tolist()) - set(self.values.tolist())):
            raise UserError(
                f"{where} has the label{'s' * (len(unknown) > 1)} "
                f"{some([repr(label) for label in unknown])}, which the training set lacks."
            )
        return np.searchsorted(self.values, y)

    def _images(self, x: np.ndarray, where: str, training: bool) -> np.ndarray:
        if training:
            self.high = pixels.value_range(x, where)[1]
            self.planar = pixels.has_planar_rows(x)
        x = pixels.scaled(pixels.channels_first(x, self.planar, where), self.high, where)
        x = pixels.resized(x, self.size, where)
        self.shape = self.shape or x.shape[1:]
        if x.shape[1:] != self.shape:
            raise UserError(
                f"{where} has images of shape {x.shape[1:]}, but the training images have "
                f"{self.shape}. All must be of one size."
            )
        return x

    def _array(self, key: str) -> np.ndarray:
        with (
            _readable(self.path),
            zipfile.ZipFile(self.path) as archive,
            archive.open(self.members[key]) as file,
        ):
            first = npy.read_magic(file) == (1, 0)
            header = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
            shape, _, dtype = header(file)
            check_size(shape, f"{self.path}: {key}")
            if dtype.hasobject:
                raise UserError(
                    f"{self.path}: {key} holds Python objects, which are never loaded. "
                    "Save numbers or strings, with all images of one size."
                )
            file.seek(0)
            return npy.read_array(file)


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, MemoryError) as error:
        cause = printable(str(error))
        raise UserError(f"{path}: is not a whole .npz file ({cause}). Save it again.") from error


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)  # which would copy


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
