"""Split examples into training and validation sets. Every run gets the same split."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from repro.data.images import Images
from repro.data.notes import notes, some
from repro.errors import UserError

SEED = 322


def hold_out(
    images: Images, valid: int, of: int, per_class: Sequence[int] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the training and validation sets, with every class in both."""
    y, classes = images.y_train, len(images.classes)
    _require_each(y, images.classes, 2, "to train and to validate")
    held = np.zeros(len(y), bool)
    if per_class and images.extra:
        cut = len(y) - images.extra
        for part, count in zip((slice(cut), slice(cut, None)), per_class, strict=True):
            held[part] = _draw(y[part], np.full(classes, round(count * len(y) / of)))
    elif images.ordered:
        held[len(y) - round(len(y) * valid / of) :] = True
    if not len(np.unique(y[held])) == len(np.unique(y[~held])) == classes:
        held = _draw(y, np.bincount(y) * valid / of)
    return np.flatnonzero(~held), np.flatnonzero(held)


def merge_validation(
    parts: Collection[str], names: Mapping[str, str]
) -> tuple[list[str], list[str]]:
    """Decide which of the given "train", "valid" and "test" parts to train on, and to test on.

    The recipe draws its own validation set, so a given one is the test set if there is no other,
    and otherwise joins the training set. `names` says what the user calls each part.
    """
    if "valid" not in parts:
        return ["train"], ["test"] if "test" in parts else []
    if "test" not in parts:
        notes.info("%s is used as the test set.", names["valid"])
        return ["train"], ["valid"]
    notes.info("%s joins the training set, from which a validation set is drawn.", names["valid"])
    return ["train", "valid"], ["test"]


def commonest_class(images: Images) -> int:
    """The label with the most training examples, which is the best guess that ignores the image."""
    return int(np.bincount(images.y_train).argmax())


def carve_test_set(
    x: np.ndarray, y: np.ndarray, classes: list[str], share: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Hold out a stratified test set, for data that comes without one."""
    _require_each(y, classes, 3, "to train, to validate and to test")
    test = _draw(y, np.bincount(y) * share, leave=2)
    notes.info("The data has no test set, so %g%% of each class is held out as one.", 100 * share)
    return x[~test], y[~test], x[test], y[test]


def at_most(indices: np.ndarray, count: int | None, y: np.ndarray | None = None) -> np.ndarray:
    """Choose up to `count` of `indices`.

    If the labels `y` are given, every class keeps its share, and at least one example.
    """
    if count is None or len(indices) <= count:
        return indices
    if y is None:
        return np.sort(np.random.RandomState(SEED).permutation(indices)[:count])
    labels = y[indices]
    ends = np.bincount(labels).cumsum() * count // len(labels)  # so that the shares add up
    return indices[_draw(labels, np.diff(ends, prepend=0), leave=0)]


def _draw(y: np.ndarray, counts: np.ndarray, leave: int = 1) -> np.ndarray:
    """Return a mask of `counts[c]` random examples of each class c.

    It takes at least one of each class, but always leaves `leave`.
    """
    generator = np.random.RandomState(
        SEED
    )  # unlike Generator, its stream is stable across versions
    drawn = np.zeros(len(y), bool)
    for label, count in enumerate(counts):
        members = generator.permutation(np.flatnonzero(y == label))
        drawn[members[: min(max(round(count), 1), max(len(members) - leave, 0))]] = True
    return drawn


def _require_each(y: np.ndarray, classes: list[str], least: int, purpose: str) -> None:
    counts = np.bincount(y, minlength=len(classes))
    if counts.min() < least:
        others = [classes[c] for c in np.flatnonzero(counts < least) if c != counts.argmin()]
        raise UserError(
            f"dataset: class '{classes[counts.argmin()]}' has {counts.min()} example(s), and needs "
            f"{least} {purpose}. Add more, or remove the class."
            + (f" These classes are also too small: {some(others, 20)}." if others else "")
        )
