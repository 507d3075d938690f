"""Read images from a folder for each class, with or without train/ and test/ above them."""

import hashlib
import logging
from collections import Counter
from pathlib import Path

import numpy as np

from repro.data.cache import Arrays, cached
from repro.data.formats.listing import Listing, PictureFile, list_pictures
from repro.data.images import MAX_VALUES, Images, check_class_count, check_size, fingerprint
from repro.data.notes import counted, notes, some
from repro.data.pictures import CAVEATS, TooLarge, decode
from repro.data.progress import with_progress
from repro.data.split import carve_test_set
from repro.errors import UserError
from repro.text import printable

log = logging.getLogger(__name__)

DECODER = 2  # raise this when decoding changes, so that old cached arrays are not used
SIZES_SHOWN = 10  # pictures of the wrong size all have the same remedy, so a few are enough


def class_folders(root: Path, size: int | None = None, test_share: float = 0.2) -> Images:
    """Read class folders. The images are ordered by their pixels, so file names do not matter."""
    listing = list_pictures(root)
    files = listing.train + listing.test
    if not files:
        raise refusal(listing.faults)
    classes = sorted({file.label for file in listing.train}, key=natural)
    if not listing.faults:
        check_class_count(len(classes), root)
    number = {name: index for index, name in enumerate(classes)}
    labels = np.array([number[file.label] for file in files])
    side = (size, size) if size else None

    def make() -> Arrays:
        return _decode(root, listing, labels, side)

    required = np.array([file.required for file in files])
    settings = str((DECODER, size, len(listing.train)))
    key = fingerprint(settings, labels, required, *(_file_hash(file.path) for file in files))
    # With a fault in the listing, decoding raises an error that names the bad pictures too.
    arrays = make() if listing.faults else cached(f"folders-{key}", make)
    _warn(files, arrays)

    x, y, cut = arrays["x"], arrays["y"], int(arrays["used"][: len(listing.train)].sum())
    if cut < len(y):
        return Images(x[:cut], y[:cut], x[cut:], y[cut:], classes, str(root))
    return Images(*carve_test_set(x, y, classes, test_share), classes, str(root))


def _decode(
    root: Path, listing: Listing, labels: np.ndarray, size: tuple[int, int] | None
) -> Arrays:
    """Decode and sort the pictures. Raises one error that names every bad file.

    The arrays `used` and `caveats` have an entry for each file, in the order of the listing.
    """
    files = listing.train + listing.test
    log.info("Reading %s pictures, once", f"{len(files):,}")
    pictures: dict[int, np.ndarray] = {}
    caveats, values = np.zeros(len(files), np.uint8), 0
    faults: list[str] = list(listing.faults)
    wrong_size: list[str] = []
    for index, file in enumerate(with_progress(files, "Reading pictures", len(files))):
        try:
            picture, found = decode(file.path, size)
        except UserError as error:
            if file.required:
                (wrong_size if isinstance(error, TooLarge) else faults).append(str(error))
            continue
        values += picture.size
        if (file.required and not pictures) or values > MAX_VALUES:
            check_size((len(files), *picture.shape), root)
        pictures[index], caveats[index] = picture, found.value

    voters = [index for index in pictures if files[index].required] or list(pictures)
    usual = max(
        sides := Counter(_sides(pictures[i]) for i in voters), key=sides.__getitem__, default=""
    )
    for index in [index for index, picture in pictures.items() if _sides(picture) != usual]:
        odd = pictures.pop(index)
        if files[index].required:
            wrong_size.append(
                f"{files[index].path}: is {_sides(odd)}, but the commonest size is {usual}. "
                "With dataset=custom, resize them all with dataset.size=32."
            )
    if len(wrong_size) > SIZES_SHOWN:
        rest = counted(len(wrong_size) - SIZES_SHOWN, "more picture")
        wrong_size[SIZES_SHOWN:] = [f"The same goes for {rest}."]
    if faults or wrong_size:
        raise refusal(faults + wrong_size)
    if not pictures:
        raise UserError(
            f"{root}: none of its files could be read, such as {files[0].path}. If they are large "
            "pictures, resize them with dataset.size=32."
        )

    used = np.zeros(len(files), bool)
    used[list(pictures)] = True
    x, order = _stack(root, pictures, labels, len(listing.train))
    return {"x": x, "y": labels[order], "used": used, "caveats": caveats * used}


def _stack(
    root: Path, pictures: dict[int, np.ndarray], labels: np.ndarray, train: int
) -> tuple[np.ndarray, list[int]]:
    """Stack pictures of one size by split, class and content. Also return their file indices."""
    colour = any((picture != picture[:1]).any() for picture in pictures.values())
    shape = (3 if colour else 1, *next(iter(pictures.values())).shape[1:])
    check_size((len(pictures), *shape), root)

    def pixels(index: int) -> np.ndarray:
        return np.broadcast_to(pictures[index][: shape[0]], shape)

    def key(index: int) -> tuple[bool, int, bytes]:
        return index >= train, labels[index], hashlib.sha256(pixels(index).tobytes()).digest()

    order = sorted(pictures, key=key)
    x = np.empty((len(order), *shape), np.uint8)
    for row, index in enumerate(order):
        x[row] = pixels(index)
    return x, order


def _warn(files: list[PictureFile], arrays: Arrays) -> None:
    """Warn of the files that decoding left out or changed, even if the arrays were cached."""
    if unused := [files[index].path for index in np.flatnonzero(~arrays["used"])]:
        notes.warning(
            "Skipped %s (not a readable picture of the same size as the others): %s. "
            "dataset.size=32 brings pictures to one size.",
            counted(len(unused), "file"),
            some(unused),
        )
    for caveat, text in CAVEATS.items():
        if paths := [files[i].path for i in np.flatnonzero(arrays["caveats"] & caveat.value)]:
            notes.warning("In %s (%s): %s", counted(len(paths), "picture"), some(paths, 3), text)


def refusal(faults: list[str]) -> UserError:
    lines = [printable(fault) for fault in faults]
    return UserError("\n  ".join(["The data cannot be read:", *lines]) if lines[1:] else lines[0])


def _file_hash(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:  # decoding names it
        return b""


def natural(name: str) -> tuple[int, int, str]:
    return (0, int(name), name) if name.isdecimal() else (1, 0, name)


def _sides(picture: np.ndarray) -> str:
    return f"{picture.shape[2]} x {picture.shape[1]}"
