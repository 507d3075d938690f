"""Look for faults in a user's data that would make its error rates misleading."""

import hashlib
from collections.abc import Iterator

import numpy as np

from repro.data.images import Images
from repro.data.notes import counted, some

NARROW = 32  # a set whose pixels span fewer grey levels has probably been scaled wrongly


def find_faults(images: Images, train: np.ndarray, valid: np.ndarray) -> Iterator[str]:
    """Yield a warning for each fault. `train` and `valid` are indices into the training images."""
    noun = "row" if images.has_features else "picture"
    if not images.has_features:
        yield from _low_contrast(images)
    ids = _content_ids(images)
    yield from _leaks(ids[train], ids[valid], ids[len(images.y_train) :], noun)
    yield from _conflicts(
        ids, np.concatenate([images.y_train, images.y_test]), images.classes, noun
    )
    untested = np.flatnonzero(np.bincount(images.y_test, minlength=len(images.classes)) == 0)
    if len(untested):
        yield (
            "The test set has no example of these classes, so the test error says nothing about "
            f"them: {some([images.classes[label] for label in untested])}."
        )


def _low_contrast(images: Images) -> Iterator[str]:
    blank = 0
    for part, x in (("training", images.x_train), ("test", images.x_test)):
        low, high = x.min((2, 3)), x.max((2, 3))
        blank += int((low == high).all(1).sum())
        if float(high.max()) - float(low.min()) < NARROW:
            yield (
                f"The {part} pixels only run from {low.min():.3g} to {high.max():.3g}, on a scale "
                "of 0 to 255, so the pictures have almost no contrast. Save them on the full scale."
            )
    if blank and images.shape[1:] != (1, 1):
        total = len(images.y_train) + len(images.y_test)
        yield f"Found {counted(blank, 'blank picture')}, with only one colour, among {total:,}."


def _content_ids(images: Images) -> np.ndarray:
    """Number the training images and then the test images, so that identical ones share an id."""
    dtype = np.result_type(images.x_train, images.x_test)
    ids: dict[bytes, int] = {}
    digests = (
        hashlib.sha256(np.ascontiguousarray(image, dtype).data).digest()
        for x in (images.x_train, images.x_test)
        for image in np.asarray(x)
    )
    return np.array([ids.setdefault(digest, len(ids)) for digest in digests])


def _leaks(train: np.ndarray, valid: np.ndarray, test: np.ndarray, noun: str) -> Iterator[str]:
    for part, held, others, seen in (
        ("validation", valid, "training", train),
        ("test", test, "training or validation", np.concatenate([train, valid])),
    ):
        if count := int(np.isin(held, seen).sum()):
            yield (
                f"{count:,} of the {len(held):,} {part} {noun}s {'is' if count == 1 else 'are'} "
                f"identical to a {others} {noun}, so the {part} error may be too low. Remove the "
                "duplicates."
            )


def _conflicts(ids: np.ndarray, labels: np.ndarray, classes: list[str], noun: str) -> Iterator[str]:
    """Warn of pictures that lie in several classes, and name a class that copies the others."""
    pictures, owners = np.divmod(np.unique(ids * len(classes) + labels), len(classes))
    shared = np.bincount(pictures)[pictures] > 1
    if not shared.any():
        return
    counts = np.bincount(owners[shared], minlength=len(classes))
    involved = [classes[label] for label in np.argsort(-counts, kind="stable") if counts[label]]
    found = counted(len(np.unique(pictures[shared])), noun)
    message = f"Found {found} in more than one class, among these: {some(involved)}."
    copies = counts * (counts > 0.9 * np.bincount(owners, minlength=len(classes)))
    if copies.any():
        yield f"{message} The class '{classes[copies.argmax()]}' looks like a copy of others."
    else:
        yield f"{message} Check their labels."
