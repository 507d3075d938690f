"""Read images from a folder for each class, with or without train/ and test/ above them."""

import hashlib
import logging
import re
import unicodedata
from pathlib import Path

import numpy as np

from repro.data.cache import Arrays, cached
from repro.data.images import Images, check_size, fingerprint
from repro.data.locate import entries
from repro.data.pictures import EXTENSIONS, read_picture
from repro.data.progress import with_progress
from repro.data.split import carve_test_set
from repro.errors import UserError

log = logging.getLogger(__name__)

_PARTS = {  # a word of the folder's name, as in train, training_set and seg_train
    "train": {"train", "training"},
    "valid": {"val", "valid", "validation"},
    "test": {"test", "testing"},
}

Listing = list[tuple[str, Path]]  # class name, picture


def class_folders(root: Path, size: int | None = None, test_share: float = 0.2) -> Images:
    """Read class folders. The images are ordered by their pixels, so file names do not matter."""
    train, test = _list(root)
    classes = sorted({name for name, _ in train}, key=_natural)
    for name, path in test:
        if name not in classes:
            raise UserError(f"{path.parent}: this class has no folder among the training images.")
    paths = [path for _, path in train + test]
    side = (size, size) if size else None
    check_size((len(paths), *read_picture(paths[0], side).shape), root)

    number = {name: index for index, name in enumerate(classes)}
    labels = np.array([number[name] for name, _ in train + test])
    files = fingerprint(str((size, len(train))), labels, *map(_file_hash, paths))
    arrays = cached(f"folders-{files}", lambda: _decode(paths, labels, len(train), side))
    x, y, cut = arrays["x"], arrays["y"], len(train)
    if test:
        return Images(x[:cut], y[:cut], x[cut:], y[cut:], classes, str(root))
    return Images(*carve_test_set(x, y, classes, test_share), classes, str(root))


def subfolders(folder: Path) -> list[Path]:
    return [
        path for path in entries(folder) if path.suffix.lower() not in EXTENSIONS and path.is_dir()
    ]


def _list(root: Path) -> tuple[Listing, Listing]:
    folders = subfolders(root)
    parts: dict[str, Path] = {}
    for folder in folders:
        words = set(re.findall(r"[a-z]+", folder.name.lower()))
        for part, names in _PARTS.items():
            # With no folders inside, it is a class called "train".
            if words & names and subfolders(folder) and parts.setdefault(part, folder) != folder:
                raise UserError(f"{root}: has both {parts[part].name} and {folder.name}. Keep one.")
    if "train" not in parts:
        if parts:
            raise UserError(f"{root}: has {min(parts.values()).name}/ but no train/. Add it.")
        return _classes(root), []
    for folder in sorted(set(folders) - set(parts.values())):
        log.warning("Ignoring %s: it is not a train/, val/ or test/ of class folders.", folder)
    listed = {part: _classes(folder) for part, folder in parts.items()}
    if "valid" in listed and "test" not in listed:
        log.info("Taking %s as the test set.", parts["valid"])
        return listed["train"], listed["valid"]
    return listed["train"] + listed.get("valid", []), listed.get("test", [])


def _classes(folder: Path) -> Listing:
    listing = []
    inside = [frozenset(path.name for path in subfolders(f)) for f in subfolders(folder)]
    if len(set(inside)) == 1 and len(inside[0]) > 1:
        raise UserError(
            f"{folder}: each folder in it holds the same folders, such as {min(inside[0])}, so it "
            "is unclear which are the classes. Point at their parent, or use train/ and test/."
        )
    for class_folder in subfolders(folder):
        if not (pictures := _pictures(class_folder)):
            raise UserError(f"{class_folder}: this class has no pictures. Add some, or remove it.")
        name = unicodedata.normalize("NFC", class_folder.name)  # macOS spells accents differently
        listing += [(name, path) for path in pictures]
    if not listing:
        raise UserError(f"{folder}: has no class folders. Put each class's pictures in its own.")
    return listing


def _pictures(folder: Path) -> list[Path]:
    pictures = []
    for path in entries(folder):
        if path.suffix.lower() in EXTENSIONS:
            pictures.append(path)
        elif path.suffix.lower() in (".heic", ".heif", ".avif", ".svg"):
            raise UserError(f"{path}: pictures of this type are not read. Save it as PNG or JPEG.")
        elif path.is_dir() and not path.is_symlink():
            pictures += _pictures(path)
    return pictures


def _decode(
    paths: list[Path], labels: np.ndarray, train: int, size: tuple[int, int] | None
) -> Arrays:
    log.info("Reading %s pictures, once", f"{len(paths):,}")
    first = read_picture(paths[0], size)
    x = np.empty((len(paths), *first.shape), np.uint8)
    for index, path in enumerate(with_progress(paths, "Reading pictures", len(paths))):
        picture = read_picture(path, size)
        if picture.shape[1:] != first.shape[1:]:
            raise UserError(
                f"{path}: is {_sides(picture)}, but {paths[0]} is {_sides(first)}. "
                "With dataset=custom, resize them all with dataset.size=32."
            )
        if len(picture) > x.shape[1]:  # this is the first colour image
            check_size((len(paths), *picture.shape), path)
            x = x.repeat(3, axis=1)
        x[index] = picture
    if all((image == image[:1]).all() for image in x):  # all are grey, even if saved as RGB
        x = x[:, :1]
    keys = [(i >= train, labels[i], hashlib.sha256(x[i].tobytes()).digest()) for i in range(len(x))]
    order = sorted(range(len(x)), key=keys.__getitem__)
    return {"x": x[order], "y": labels[order]}


def _file_hash(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def _natural(name: str) -> tuple[int, int, str]:
    return (0, int(name), name) if name.isdecimal() else (1, 0, name)


def _sides(picture: np.ndarray) -> str:
    return f"{picture.shape[2]} x {picture.shape[1]}"
