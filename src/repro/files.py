"""Locates the cache, and writes files atomically."""

import json
import os
import sys
import time
import uuid
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from repro.errors import UserError

PARTIAL = ".partial"  # ends the name of anything still being written
RETRY_SECONDS = (0.01, 0.05, 0.2, 0.5, 1, 1, 2, 5)  # between attempts to replace an open file

TABLES = (".csv", ".tsv", ".tab", ".txt", ".data")  # the extensions of files read as tables


def cache_dir() -> Path:
    return Path(os.environ.get("REPRO_CACHE_DIR") or user_cache_path("maxout-repro"))


def partial_name(path: Path) -> Path:
    """Return a hidden name beside `path`, to write under until the content is complete."""
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}{PARTIAL}")


def write_file(path: Path, content: str | bytes | memoryview, backup: Path | None = None) -> None:
    """Replace `path` atomically. Its old content moves to `backup` once the new is on disk."""
    partial = partial_name(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        if backup and path.exists():
            replace_file(path, backup)
        replace_file(partial, path)
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        if partial.exists():
            partial.unlink()


def replace_file(source: Path, target: Path) -> None:
    """Rename `source` over `target`. Windows refuses while either is open, so wait for readers."""
    for seconds in RETRY_SECONDS if sys.platform == "win32" else ():
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(seconds)
    source.replace(target)


def write_json(path: Path, value: Any) -> None:
    write_file(path, json.dumps(value, indent=1, allow_nan=False) + "\n")


def unwritable(path: Path, error: OSError, key: str = "output_dir") -> UserError:
    return UserError(
        f"Cannot write {path}: {error.strerror}. Make room or allow writing there, "
        f"or choose another place with {key}."
    )
