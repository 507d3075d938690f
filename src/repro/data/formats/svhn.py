"""Read SVHN's MATLAB files: X is (32, 32, 3, N) bytes, and y is 1 to 10, with 10 for digit 0."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

import numpy as np

from repro.data.cache import Arrays, cached
from repro.data.download import obtain
from repro.data.images import Images, check_size, fingerprint
from repro.data.locate import Files, Source, content_md5, unpacked
from repro.errors import UserError

log = logging.getLogger(__name__)


def svhn(source: Source, files: Files, mirrors: Sequence[str] = ()) -> Images:
    found = obtain(source, files, mirrors, content_md5)
    paths = {role: path for role, (path, _) in found.items()}
    content = fingerprint(*(found[role][1] for role in sorted(found)))
    arrays = cached(f"svhn-{content}", lambda: _decode(paths))
    return Images(
        *(arrays["x_train"], arrays["y_train"], arrays["x_test"], arrays["y_test"]),
        classes=[str(digit) for digit in range(10)],
        location=str(paths["train"].parent),
        fingerprint=content,
        extra=int(arrays["extra"][0]),
    )


def _decode(paths: dict[str, Path]) -> Arrays:
    """Read SVHN's files into arrays. The images stay bytes, as float32 would take 7.4 GB."""
    counts = {role: _count(path) for role, path in paths.items()}
    train, total = counts["train"], counts["train"] + counts["extra"]
    check_size((total, 3, 32, 32), paths["extra"])
    log.info("Decoding %s images of SVHN, once", f"{total:,}")
    x_train = np.empty((total, 3, 32, 32), np.uint8)
    x_test = np.empty((counts["test"], 3, 32, 32), np.uint8)
    y_extra = _read_into(x_train[train:], paths["extra"])
    y_train = np.concatenate([_read_into(x_train[:train], paths["train"]), y_extra])
    y_test = _read_into(x_test, paths["test"])
    extra = np.array([counts["extra"]])
    return {
        "x_train": x_train,
        "y_train": y_train,
        "x_test": x_test,
        "y_test": y_test,
        "extra": extra,
    }


def _count(path: Path) -> int:
    from scipy.io import whosmat

    with _matlab(path) as file:
        shapes = {name: shape for name, shape, _ in whosmat(file)}
    x, y = shapes.get("X", ()), shapes.get("y", ())
    if len(x) != 4 or x[:3] != (32, 32, 3) or not y:
        raise UserError(f"{path}: is cut short, or lacks X of 32 x 32 x 3 x N or y. Get it again.")
    check_size(x, path)
    if x[3] != np.prod(y):
        raise UserError(f"{path}: has {x[3]} images but {np.prod(y)} labels. Get it again.")
    return int(x[3])


def _read_into(images: np.ndarray, path: Path) -> np.ndarray:
    """Read one file's images into `images`, and return their labels."""
    from scipy.io import loadmat

    with _matlab(path) as file:
        content = loadmat(file, variable_names=("X", "y"))
    labels = content["y"].ravel()
    if content["X"].dtype != np.uint8 or not np.isin(labels, range(1, 11)).all():
        raise UserError(f"{path}: X must hold bytes, and y the labels 1 to 10. Get it again.")
    images[:] = content["X"].transpose(3, 2, 0, 1)
    return labels.astype(np.int64) % 10


@contextmanager
def _matlab(path: Path) -> Iterator[BufferedIOBase]:
    with unpacked(path) as file:
        try:
            yield file
        except Exception as error:  # SciPy has no one type for a bad file
            raise UserError(f"{path}: is cut short or damaged ({error}). Get it again.") from error
