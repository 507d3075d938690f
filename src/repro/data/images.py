"""A data set in memory, and the limits on its size."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from repro.errors import UserError

MAX_VALUES = 2**31  # pixel values in one array; SVHN has 1.9e9
MAX_SIDE = 256
MAX_CLASSES = 1000


@dataclass(frozen=True)
class TableLayout:
    """Says how a table's rows became examples, so that other tables can be read in the same way."""

    columns: list[str]  # the inputs, in order
    label: str
    low: list[float]  # each column's range in the training set
    high: list[float]
    shape: list[int] | None = None  # of the image in each row, or None if it holds features
    size: int | None = None  # the side to which that image is resized

    @classmethod
    def of(
        cls,
        x: np.ndarray,
        columns: list[str],
        label: str,
        shape: list[int] | None = None,
        size: int | None = None,
    ) -> "TableLayout":
        return cls(columns, label, x.min(0).tolist(), x.max(0).tolist(), shape, size)


@dataclass
class Images:
    """A data set's training and test images, with their labels.

    Images are (N, channels, height, width), uint8 or float32, in 0 to 255. In their place there may
    be rows of features, which are (N, features) and of any scale. Labels are indices into
    `classes`.
    """

    x_train: np.ndarray
    y_train: np.ndarray
    x_test: np.ndarray
    y_test: np.ndarray
    classes: list[str]
    location: str = ""
    fingerprint: str = ""  # a hash of the content, computed if left empty
    ordered: bool = False  # in the official order, so the last examples form the validation set
    extra: int = 0  # how many of the last training examples are SVHN's easier `extra`
    table: TableLayout | None = None  # if the examples are rows of a table, or of features

    def __post_init__(self) -> None:
        where = self.location or "dataset"
        check_class_count(len(self.classes), where)
        self.y_train, self.y_test = self.y_train.astype(np.int64), self.y_test.astype(np.int64)
        for part, x, y in (
            ("training", self.x_train, self.y_train),
            ("test", self.x_test, self.y_test),
        ):
            if x.ndim not in (2, 4) or x.shape[1:] != self.shape:
                raise UserError(
                    f"{where}: the {part} images have shape {x.shape}. Training and test images "
                    "must both be (N, channels, height, width) or (N, features), of one size."
                )
            if not len(x) or y.shape != (len(x),):
                raise UserError(f"{where}: has {len(x)} {part} images and {y.size} labels.")
            check_labels(y, len(self.classes), where)
        counts = np.bincount(self.y_train, minlength=len(self.classes))
        if not counts.all():
            raise UserError(
                f"{where}: class '{self.classes[counts.argmin()]}' has no training example. "
                "Add some, or remove the class."
            )
        if self.has_features:
            self._check_features(where)
        if not self.fingerprint:
            arrays = self.x_train, self.y_train, self.x_test, self.y_test
            # A trained network finds its columns by name, so the names count.
            columns = [repr((self.table.columns, self.table.shape))] if self.table else []
            self.fingerprint = fingerprint(*self.classes, *arrays, *columns)

    def _check_features(self, where: str) -> None:
        self.x_train, self.x_test = (np.asarray(x, np.float32) for x in (self.x_train, self.x_test))
        if not (np.isfinite(self.x_train).all() and np.isfinite(self.x_test).all()):
            raise UserError(f"{where}: has NaN or infinite features. Fill them in, or remove them.")
        if self.table is None:  # number the columns, as pandas does
            columns = [str(number) for number in range(self.shape[0])]
            self.table = TableLayout.of(self.x_train, columns, "label")

    @property
    def has_features(self) -> bool:
        """Whether the examples are rows of features, and not images."""
        return self.x_train.ndim == 2

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.x_train.shape[1:])


def fingerprint(*parts: str | bytes | np.ndarray) -> str:
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            total.update(f"{part.shape}{part.dtype}".encode())
            total.update(np.ascontiguousarray(part).data)
        else:
            total.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return total.hexdigest()[:16]


def check_class_count(count: int, where: Path | str) -> None:
    """Refuse too few or too many classes. Call this before doing any work for each class."""
    if not 2 <= count <= MAX_CLASSES:
        raise UserError(f"{where}: has {count:,} classes, but needs 2 to {MAX_CLASSES:,}.")


def check_size(shape: Sequence[int], where: Path | str) -> None:
    """Refuse an array that is too large. Call this on a file's declared shape, before reading."""
    if math.prod(shape) > MAX_VALUES:
        raise UserError(
            f"{where}: claims {' x '.join(map(str, shape))} values, and the limit is "
            f"{MAX_VALUES:,}. If it is not damaged, use fewer or smaller images."
        )


def check_sides(shape: Sequence[int], where: Path | str) -> None:
    height, width = shape[-2:]
    if not 0 < min(height, width) <= max(height, width) <= MAX_SIDE:
        raise UserError(
            f"{where}: images of {height} x {width} are outside the limit of 1 to {MAX_SIDE} "
            "pixels a side. With dataset=custom, resize them with dataset.size=32."
        )


def check_labels(labels: np.ndarray, classes: int, where: Path | str) -> None:
    if len(wrong := labels[(labels < 0) | (labels >= classes)]):
        raise UserError(f"{where}: has the label {wrong[0]}, but there are {classes} classes.")
