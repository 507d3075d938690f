"""Read IDX, the file format of MNIST and Fashion-MNIST."""

import functools
import hashlib
import math
import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from repro.data.download import obtain
from repro.data.images import Images, check_labels, check_sides, check_size, fingerprint
from repro.data.locate import Files, Source, unpacked
from repro.errors import UserError

_MAGIC = {b"\0\0\x08\x01": 1, b"\0\0\x08\x03": 3}  # unsigned bytes, with this many axes


def idx(
    source: Source,
    files: Files,
    classes: Sequence[str],
    mirrors: Sequence[str] = (),
    lookalike: str | None = None,
) -> Images:
    read = functools.cache(_read)
    found = obtain(source, files, mirrors, lambda path: read(path)[1], lookalike)
    arrays = []
    for part in ("train", "test"):
        images, labels = found[f"{part}_images"][0], found[f"{part}_labels"][0]
        x, y = read(images)[0], read(labels)[0]
        if x.ndim != 3 or y.ndim != 1:
            wrong, kind = (images, "labels") if x.ndim != 3 else (labels, "images")
            raise UserError(f"{wrong}: holds {kind}. Check that the files' names are not mixed up.")
        if len(x) != len(y):
            raise UserError(
                f"{images} has {len(x)} images, but {labels} has {len(y)} labels. "
                "Get both from the same place."
            )
        check_sides(x.shape, images)
        check_labels(y, len(classes), labels)
        arrays += [x[:, None], y]
    x_train, y_train, x_test, y_test = arrays
    return Images(
        x_train,
        y_train,
        x_test,
        y_test,
        classes=[str(name) for name in classes],
        location=str(found["train_images"][0].parent),
        fingerprint=fingerprint(*(found[role][1] for role in sorted(found))),
        ordered=True,
    )


def _read(path: Path) -> tuple[np.ndarray, str]:
    """Read an IDX file, and return its array and the MD5 sum of its decompressed content."""
    with unpacked(path) as file:
        magic = file.read(4)
        axes = _MAGIC.get(magic, 0)
        header = file.read(4 * axes)
        if not axes or len(header) < 4 * axes:
            raise UserError(f"{path}: is not an IDX file of bytes. Download it again.")
        shape = struct.unpack(f">{axes}I", header)
        check_size(shape, path)
        size, content = math.prod(shape), bytearray()
        while len(content) <= size and (chunk := file.read(1 << 20)):
            content += chunk
    if len(content) != size:
        fault = "is cut short" if len(content) < size else "is too long"
        raise UserError(f"{path}: {fault} for the {size:,} bytes its header claims. Get it again.")
    md5 = hashlib.md5(magic + header, usedforsecurity=False)
    md5.update(content)
    return np.frombuffer(content, np.uint8).reshape(shape), md5.hexdigest()
