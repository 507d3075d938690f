"""Cache arrays that are slow to compute, under a hash of what they were computed from."""

import json
import logging
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from repro.files import PARTIAL, cache_dir, partial_name

log = logging.getLogger(__name__)

Arrays = dict[str, np.ndarray]

CHECKSUMS = "checksums.json"
_UNREADABLE = (OSError, ValueError, EOFError)


def cached(key: str, make: Callable[[], Arrays]) -> Arrays:
    """Load the arrays stored under `key`, or make and store them if they are absent or damaged.

    They are memory-mapped, so processes share them. Of several processes that ask at once, one
    makes them and the others wait.
    """
    folder = cache_dir() / "arrays" / key
    with suppress(*_UNREADABLE):
        return _read(folder)
    with _locked(folder):
        try:
            return _read(folder)  # the process that we waited for may have stored them
        except _UNREADABLE as error:
            with suppress(OSError):
                if (folder / CHECKSUMS).exists():
                    log.warning("The cache %s is damaged (%s), so it is rebuilt.", folder, error)
        arrays = make()
        try:
            _write(folder, arrays)
            return _read(folder)
        except _UNREADABLE as error:
            log.warning(
                "Not cached in %s (%s). Set REPRO_CACHE_DIR to move the cache.", folder, error
            )
            return arrays


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep other processes from filling `folder`, unless its file system allows no lock."""
    lock = FileLock(folder.with_name(f".{folder.name}.lock"))
    with suppress(OSError, NotImplementedError):
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=1)
        except Timeout:
            log.info("Waiting for another process, which is preparing the same data")
            lock.acquire()
        for draft in folder.parent.glob(f".{folder.name}.*{PARTIAL}"):  # left by a killed process
            shutil.rmtree(draft, ignore_errors=True)
    try:
        yield
    finally:
        lock.release()


def _write(folder: Path, arrays: Arrays) -> None:
    draft = partial_name(folder)
    try:
        draft.mkdir(parents=True)
        for name, array in (arrays | {"names": np.array(list(arrays))}).items():
            np.save(draft / f"{name}.npy", array)
        (draft / CHECKSUMS).write_text(json.dumps(_checksums(draft)), "utf-8")
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _read(folder: Path) -> Arrays:
    if json.loads((folder / CHECKSUMS).read_bytes()) != _checksums(folder):
        raise ValueError("its checksums do not match")
    names = np.load(folder / "names.npy").tolist()
    return {name: np.load(folder / f"{name}.npy", mmap_mode="c") for name in names}


def _checksums(folder: Path) -> dict[str, int]:
    """Compute each array file's CRC-32, which is several times faster than a cryptographic hash."""
    paths = folder.glob("[!.]*.npy")
    return {path.name: zlib.crc32(np.memmap(path, mode="r").data) for path in paths}
