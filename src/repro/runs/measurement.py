"""Reads and writes the result file of a probe or a toy problem."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from repro.config.schema import is_number
from repro.files import write_file
from repro.runs.folder import FORMAT, NewerFormat, Unreadable


@dataclass(frozen=True)
class Measurement:
    name: str
    settings: dict[str, Any]
    values: dict[str, Any]  # numbers, and lists of them
    replay: str | None = None  # "exact" or "inexact", if the run was trained again to take it

    def write(self, path: Path) -> None:
        """Write the measurement as JSON. NaN and infinity become null."""
        strict = json.loads(json.dumps(vars(self)), parse_constant=lambda _: None)
        write_file(path, json.dumps({"format": FORMAT} | strict) + "\n")

    @classmethod
    def read(cls, path: Path) -> "Measurement | None":
        """Read a measurement, or return None if it has not been taken."""
        if not path.exists():
            return None
        try:
            content = json.loads(path.read_bytes())
            if content["format"] > FORMAT:
                raise NewerFormat(f"{path} has a later format. Upgrade maxout-repro to open it.")
            values = dict(content["values"])
            return cls(content["name"], content["settings"], values, content["replay"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise Unreadable(f"{path} is damaged ({error}).") from error

    @classmethod
    def is_sound(cls, path: Path) -> bool:
        """Whether the file exists and can be read. If not, the measurement is taken again."""
        try:
            return cls.read(path) is not None
        except Unreadable:
            return False

    @property
    def numbers(self) -> dict[str, float]:
        return {key: value for key, value in self.values.items() if is_number(value)}
