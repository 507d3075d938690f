"""Read a CSV table with a label column. Each row holds an example's features, or its pixels."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from repro.data.formats import cells
from repro.data.formats import npz_pixels as pixels
from repro.data.formats.csv_file import CsvFile, clean
from repro.data.formats.folders import natural
from repro.data.images import MAX_CLASSES, Images, TableLayout, check_class_count
from repro.data.notes import notes, some
from repro.data.split import carve_test_set
from repro.errors import UserError

LABEL_NAMES = "label", "class", "target"
# id, user_id and PassengerId, and what pandas and R call an index that they have read back.
_ID = re.compile(r"(?i:(.*[ _.-])?id|index|unnamed: ?\d+(\.\d+)?)|.*[a-z]I[dD]|\.\.\.1|#")
# 3, and what pandas, a spreadsheet with decimal commas and numpy.savetxt make of it.
_WHOLE = re.compile(r"-?\d+(\.0+|,00?|\.\d+e\+0\d)?", re.ASCII)


@dataclass(frozen=True)
class Rows:
    """A table's rows, as the input of a network that is already trained."""

    x: np.ndarray
    ids: list[str] | None  # the cells of its id column, if it has one
    labels: np.ndarray | None  # the name of each row's class, if they were asked for
    warnings: list[str]  # how each row is unlike the training rows, or else empty


def table(
    path: Path,
    label: str | None,
    ignore: Sequence[str],
    shape: list[int] | None,
    size: int | None,
    test_share: float,
) -> Images:
    """Read a table to train on, and hold out a test set."""
    x, names, label, labels = _read_all(path, label, ignore)
    classes, y = _classes(labels, f"{path}: the column '{label}'")
    x_train, y_train, x_test, y_test = carve_test_set(x, y, classes, test_share)
    layout = TableLayout.of(x_train, names, label, shape, size)
    if not shape:
        _note_features(layout, path)
    x_train, x_test = (_as_inputs(part, layout, path) for part in (x_train, x_test))
    return Images(x_train, y_train, x_test, y_test, classes, str(path), table=layout)


def image_rows(
    path: Path, label: str | None, ignore: Sequence[str], shape: list[int] | None
) -> tuple[np.ndarray, np.ndarray]:
    """Read every row as an image, and return the images and the name of each one's class."""
    x, names, label, labels = _read_all(path, label, ignore)
    return _as_inputs(x, TableLayout.of(x, names, label, shape), path), labels


def read_rows(
    path: Path, layout: TableLayout, labelled: bool = False, label: str | None = None
) -> Rows:
    """Read the columns that a network was trained on, by name. Other columns may hold anything."""
    file = CsvFile(path)
    found = file.find(layout.columns)
    if lacking := [repr(name) for name in layout.columns if name not in found]:
        raise UserError(
            f"{path}: lacks columns that the network was trained on: {some(lacking)}. "
            f"{file.describe_header()}"
        )
    x, text = file.read(list(found.values()))
    labels = None
    if labelled:
        label = label or file.find([layout.label]).get(layout.label)
        labels = _labels(text[_label_column(file, label, taken=list(found.values()))], path)
    ids = [name for name in text if _ID.fullmatch(name)] or [name for name in text if not name]
    return Rows(
        x=_as_inputs(x, layout, path),
        ids=text[ids[0]].tolist() if ids and (text[ids[0]] != "").any() else None,
        labels=labels,
        warnings=[""] * len(x) if layout.shape else _out_of_range(x, layout),
    )


def _read_all(
    path: Path, label: str | None, ignore: Sequence[str]
) -> tuple[np.ndarray, list[str], str, np.ndarray]:
    """Return the inputs and their columns' names, then the label column's name and the labels.

    Every column is an input, except for the label, ids and those in `ignore`.
    """
    file = CsvFile(path)
    label = _label_column(file, label)
    ignored = file.find(ignore)
    if unknown := [name for name in ignore if name not in ignored]:
        raise UserError(
            f"dataset.ignore: {path} has no column '{unknown[0]}'. {file.describe_header()}"
        )
    left_out = {label, *ignored.values()}
    others = [name for name in file.names if name not in left_out]
    names = [name for name in others if name and not _ID.fullmatch(name)]
    x, text = file.read(names, ignore)
    if names and _counts_rows(x[:, 0]):  # it would give away the labels of a sorted table
        x, names = x[:, 1:], names[1:]
    if ids := [repr(name) if name else "the index" for name in set(others) - set(names)]:
        notes.info("%s: skipped %s, as ids or row numbers.", path, some(sorted(ids)))
    if not names:
        raise UserError(f"{path}: has no column of features beside the label '{label}'.")
    return x, names, label, _labels(text[label], path)


def _label_column(file: CsvFile, label: str | None, taken: Sequence[str] = ()) -> str:
    if label is not None:
        if (found := file.find([clean(label)]).get(clean(label))) and found not in taken:
            return found
        cause = f"has '{label}' as a feature" if found else f"has no column '{label}'"
        raise UserError(f"dataset.label: {file.path} {cause}. {file.describe_header()}")
    usual = [name for name in file.names if name.lower() in LABEL_NAMES and name not in taken]
    if len(usual) == 1:
        return usual[0]
    cause = f"both {' and '.join(usual[:2])}" if usual else "no column named label, class or target"
    raise UserError(
        f"{file.path}: has {cause}. {file.describe_header()} Name the column of labels with "
        "dataset.label=COLUMN."
    )


def _labels(column: pd.Series, path: Path) -> np.ndarray:
    """Return each row's label as it is written, except that 1.0 is 1 if all are whole numbers."""
    codes, distinct = pd.factorize(column)
    names = [clean(name) for name in distinct]
    if "" in names:
        raise UserError(
            f"{path}: line {column.index[codes == names.index('')][0]} has no label in the column "
            f"'{column.name}'. Give it one, or remove the row."
        )
    if all(map(_WHOLE.fullmatch, names)):
        names = [f"{float(n.replace(',', '.')):.12g}" if re.search("[.,]", n) else n for n in names]
    return np.array(names, dtype=object)[codes]


def _classes(labels: np.ndarray, where: str) -> tuple[list[str], np.ndarray]:
    """Return the class names in their natural order, and each row's index among them."""
    classes = sorted(set(labels), key=natural)
    if len(classes) > min(max(len(labels) / 3, 20), MAX_CLASSES):
        raise UserError(
            f"{where} has {len(classes):,} different values in {len(labels):,} rows, so it does "
            f"not hold classes, of which there may be {MAX_CLASSES:,} with 3 rows each. Choose "
            "another column with dataset.label=COLUMN, or group its values."
        )
    check_class_count(len(classes), where)
    spellings = defaultdict(list)
    for name in classes:
        spellings[name.casefold()].append(repr(name))
    if alike := [" and ".join(names) for names in spellings.values() if len(names) > 1]:
        notes.warning("%s has classes that differ only in case: %s.", where, some(alike))
    if odd := [repr(name) for name in classes if cells.is_missing(name)]:
        notes.warning(
            "%s has %s, which is read as a class. If it marks a missing label, remove those rows.",
            *(where, some(odd)),
        )
    return classes, pd.Index(classes).get_indexer(labels)


def _counts_rows(column: np.ndarray) -> bool:
    return len(column) > 5 and column[0] in (0, 1) and bool((np.diff(column) == 1).all())


def _note_features(layout: TableLayout, path: Path) -> None:
    names, side = layout.columns, math.isqrt(len(layout.columns))
    notes.info("The label is '%s', and the features are %s.", layout.label, some(names, 8))
    if side**2 == len(names) and side >= 8 and min(layout.low) >= 0 and max(layout.high) <= 255:
        notes.info("If the rows are images, add 'dataset.shape=[%d,%d]'.", side, side)
    ranges = zip(names, layout.low, layout.high, strict=True)
    if constant := [name for name, low, high in ranges if low == high]:
        if len(constant) == len(names):
            raise UserError(f"{path}: every training row has the same features.")
        notes.info("These have one value in all training rows: %s.", some(constant))


def _as_inputs(x: np.ndarray, layout: TableLayout, path: Path) -> np.ndarray:
    """Fold rows of pixels into images. Rows of features stay as they are."""
    if not layout.shape:
        return x
    if (count := math.prod(layout.shape)) != x.shape[1]:
        raise UserError(
            f"dataset.shape: {' x '.join(map(str, layout.shape))} makes {count:,} pixels, but "
            f"{path} has {x.shape[1]:,} columns of them, from '{layout.columns[0]}' to "
            f"'{layout.columns[-1]}'. Change the shape, or leave columns out with dataset.ignore."
        )
    high = max(layout.high)
    images = pixels.channels_first(x.reshape(-1, *layout.shape), False, str(path))
    return pixels.resized(pixels.scaled(images, high, str(path)), layout.size, str(path))


def _out_of_range(x: np.ndarray, layout: TableLayout) -> list[str]:
    """Name each row's first feature that lies beyond its training range by more than its width."""
    low, high = np.array(layout.low), np.array(layout.high)
    beyond = (np.maximum(low - x, x - high) > high - low) & (high > low)
    return [
        f"its '{layout.columns[c]}' is {row[c]:g}, far from the training range of {low[c]:g} to "
        f"{high[c]:g}."
        if is_far
        else ""
        for row, c, is_far in zip(x, beyond.argmax(1), beyond.any(1), strict=True)
    ]
