"""Checks the arguments that several functions of the API share."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from repro.errors import UserError

PathLike = str | os.PathLike[str]
Overrides = str | Mapping[str, Any]


def as_path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path).expanduser()


def check_overrides(overrides: Iterable[Overrides]) -> list[Overrides]:
    """Return the overrides as strings and dicts of plain values, which another process can read."""
    checked: list[Overrides] = []
    for override in overrides:
        if isinstance(override, str):
            checked.append(override)
        elif isinstance(override, Mapping):
            checked.append({str(key): _plain(key, value) for key, value in override.items()})
        else:
            raise UserError(
                f"An override is a string such as 'seed=1', or a dict such as {{'seed': 1}}, not "
                f"a {type(override).__name__}. To give a list of them, put * before it."
            )
    return checked


def _plain(key: str, value: Any) -> Any:
    if hasattr(value, "tolist"):  # a number or array of NumPy's or PyTorch's
        value = value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {str(name): _plain(f"{key}.{name}", item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(key, item) for item in value]
    if value is None or type(value) in (bool, int, float, str):
        return value
    raise UserError(
        f"{key}: must be a number, text, a path, or a list or dict of those, not a "
        f"{type(value).__name__}. Your own class or function is named by a _target_."
    )
