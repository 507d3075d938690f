"""Owns one run's folder: its paths, its lock, and the files that can be read without torch."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from repro.config.run import RunConfig
from repro.errors import UserError
from repro.files import PARTIAL, partial_name, unwritable, write_file, write_json

FORMAT = 1
FINISHED = ("completed", "diverged")

Row = dict[str, Any]


class Unreadable(UserError):
    """A file of a run is damaged."""


class NewerFormat(UserError):
    """A later release wrote this run."""


class Busy(UserError):
    """Another process is training this run."""


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.id = path.name

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    @property
    def weights(self) -> Path:
        return self / "weights.pt"

    @property
    def checkpoints(self) -> tuple[Path, Path]:
        """The paths of the latest checkpoint and of the one before it."""
        return self / "checkpoint.pt", self / "checkpoint.previous.pt"

    @property
    def log(self) -> Path:
        return self / "train.log"

    def probe(self, probe_id: str) -> Path:
        return self / "probes" / f"{probe_id}.json"

    def create(self, config: RunConfig) -> None:
        """Make the folder, unless it exists. It appears atomically, with its config in it."""
        if self.path.is_dir():
            return
        draft = RunFolder(partial_name(self.path))
        try:
            draft.path.mkdir(parents=True)
            draft.write_config(config)
            draft.path.rename(self.path)
        except OSError as error:
            if not self.path.is_dir():  # if it is there, another process made it first
                raise unwritable(self.path.parent, error) from error
        finally:
            shutil.rmtree(draft.path, ignore_errors=True)

    @contextmanager
    def locked(self, wait: bool = False) -> Iterator[None]:
        """Lock the run against other processes. The lock is released if this process dies."""
        lock = FileLock(self / ".lock")
        try:
            lock.acquire(timeout=-1 if wait else 1)  # `running` holds it for an instant
        except Timeout:
            raise Busy(
                f"Another process is training {self.path}. Wait for it to end, or stop it."
            ) from None
        except OSError as error:
            raise unwritable(self.path, error) from error
        try:
            for leftover in self.path.glob(f".*{PARTIAL}"):
                leftover.unlink()
            yield
        finally:
            lock.release()

    def running(self) -> bool:
        """Whether a process holds the run's lock."""
        if not (self / ".lock").exists():
            return False
        try:
            with FileLock(self / ".lock", timeout=0):
                return False
        except Timeout:
            return True
        except OSError:  # someone else's folder, which we may only read
            return False

    def clear(self) -> None:
        """Delete everything that training wrote."""
        self.forget_result()  # first, so that a half-cleared run never looks finished
        for path in self.path.iterdir():
            if path.name not in (".lock", "config.yaml"):
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def write_config(self, config: RunConfig) -> None:
        per_command = {"force": True, "probes": True, "trainer": {"max_time"}}
        values = {"format": FORMAT} | config.dump(exclude=per_command, exclude_unset=True)
        write_file(self / "config.yaml", yaml.safe_dump(values, sort_keys=False))

    def config(self) -> dict[str, Any]:
        with self._reading("config.yaml") as text:
            values = self._check_format(yaml.load(text, yaml.CSafeLoader))
            sections = ("origin", "trainer", "wandb")
            if "seed" not in values or not all(isinstance(values.get(s), dict) for s in sections):
                raise ValueError("it is incomplete")
            return {key: value for key, value in values.items() if key != "format"}

    def write_result(self, result: dict[str, Any]) -> None:
        write_json(self / "result.json", {"format": FORMAT, "id": self.id} | result)

    def record_crash(self, message: str) -> None:
        """Mark the run as failed after its process died. Its checkpoints stay, to resume from."""
        with self.locked():
            if not self.result():
                with self.log.open("a", encoding="utf-8") as log:
                    print(message, file=log)
                blank = {"test_error": None, "valid_error": None}
                self.write_result({"status": "failed", "message": message} | blank)

    def forget_result(self) -> None:
        (self / "result.json").unlink(missing_ok=True)

    def result(self) -> dict[str, Any]:
        """Read result.json. The dict is empty until the run has ended."""
        if not (self / "result.json").exists():
            return {}
        with self._reading("result.json") as text:
            result = self._check_format(_strict_json(text))
            if result["status"] not in (*FINISHED, "failed"):
                raise ValueError(f"unknown status {result['status']!r}")
            for key in ("test_error", "valid_error"):
                if result[key] is not None and not 0 <= result[key] <= 1:
                    raise ValueError(f"{key} is not a fraction")
            if not isinstance(result.get("provenance", {}), dict):
                raise ValueError("its provenance is not a mapping")
            return result

    def write_rows(self, rows: list[Row]) -> None:
        lines = [json.dumps(row, allow_nan=False) + "\n" for row in rows]
        write_file(self / "metrics.jsonl", "".join(lines))

    def rows(self) -> list[Row]:
        """Read the history, which has a row of metrics for each epoch."""
        if not (self / "metrics.jsonl").exists():
            return []
        with self._reading("metrics.jsonl") as text:
            rows: list[Row] = _strict_json(f"[{','.join(filter(None, text.splitlines()))}]")
            if not all({"phase", "epoch"} <= row.keys() for row in rows):
                raise ValueError("a row lacks its phase or epoch")
            return rows

    def read_json(self, name: str) -> Any:
        """Read one of the run's JSON files, or return None if it does not exist."""
        if not (self / name).exists():
            return None
        with self._reading(name) as text:
            return _strict_json(text)

    @contextmanager
    def _reading(self, name: str) -> Iterator[str]:
        """Yield a file's text. A failure to read or parse it is raised as Unreadable."""
        try:
            yield (self / name).read_text(encoding="utf-8-sig")
        except (OSError, ValueError, KeyError, TypeError, AttributeError, yaml.YAMLError) as error:
            cause = str(error).split("\n")[0]
            raise Unreadable(f"{self / name} is damaged ({cause}).") from error

    def _check_format(self, values: dict[str, Any]) -> dict[str, Any]:
        if values["format"] > FORMAT:
            raise NewerFormat(
                f"{self.path} has format {values['format']}, and this release reads up to "
                f"{FORMAT}. Upgrade maxout-repro to open it."
            )
        return values


def _strict_json(text: str) -> Any:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)
