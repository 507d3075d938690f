"""Tell from their names which arrays of an .npz file are each split's images and labels."""

import re
from collections import defaultdict
from pathlib import Path

from repro.errors import UserError

_ROLES = {"x": "x|images?|imgs?|data|inputs?|features", "y": "y|labels?|lbls?|targets?"}
_PARTS = {
    "train": "train|training|tr",
    "valid": "val|valid|validation|dev",
    "test": "test|testing|te",
}

Keys = dict[str, dict[str, str]]  # split -> "x" or "y" -> the array's name


def match_keys(names: list[str], path: Path) -> Keys:
    """Match names such as x_train, train_images and trainX, in any case.

    The form x_train is preferred to the others. A name with no split, such as `images`, is
    training data if nothing else is.
    """
    if sorted(names) == ["arr_0", "arr_1"]:  # numpy.savez(file, x, y)
        return {"train": {"x": "arr_0", "y": "arr_1"}}
    keys: Keys = defaultdict(dict)
    for part, split in _PARTS.items():
        for role, kind in _ROLES.items():
            found = _matching(names, f"{role}_{part}")[-1:]
            found = found or _matching(names, f"({kind})[ _-]?({split})|({split})[ _-]?({kind})")
            if part == "train":
                found = found or _matching(names, kind)
                if len(found) > 1:
                    raise UserError(
                        f"{path}: has both {found[0]} and {found[1]}. Name the one to train on "
                        f"{role}_train."
                    )
            if len(found) == 1:
                keys[part][role] = found[0]
    return dict(keys)


def _matching(names: list[str], pattern: str) -> list[str]:
    return [name for name in names if re.fullmatch(pattern, name, re.IGNORECASE)]
