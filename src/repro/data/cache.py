"""Cache arrays that are slow to compute, under a hash of what they were computed from."""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np

from repro.files import cache_dir, partial_name

log = logging.getLogger(__name__)

Arrays = dict[str, np.ndarray]


def cached(key: str, make: Callable[[], Arrays]) -> Arrays:
    """Load the arrays stored under `key`, or make and store them.

    They are memory-mapped, so processes share them and read only the parts that they use.
    """
    folder = cache_dir() / "arrays" / key
    try:
        return _read(folder)
    except (OSError, ValueError, EOFError):  # absent or damaged
        arrays = make()
    draft = partial_name(folder)
    try:
        draft.mkdir(parents=True)
        for name, array in (arrays | {"names": np.array(list(arrays))}).items():
            np.save(draft / f"{name}.npy", array)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
        return _read(folder)
    except OSError as error:
        log.warning("Not cached in %s (%s). Set REPRO_CACHE_DIR to move the cache.", folder, error)
        return arrays
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _read(folder: Path) -> Arrays:
    names = np.load(folder / "names.npy").tolist()
    return {name: np.load(folder / f"{name}.npy", mmap_mode="c") for name in names}
