"""One run's folder: its paths, its lock, and reading and writing what needs no torch."""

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
        """The latest, and the one before."""
        return self / "checkpoint.pt", self / "checkpoint.previous.pt"

    @property
    def log(self) -> Path:
        return self / "train.log"

    def probe(self, probe_id: str) -> Path:
        return self / "probes" / f"{probe_id}.json"

    def create(self, config: RunConfig) -> None:
        """Make the folder, unless it exists. It never exists without its config."""
        if self.path.is_dir():
            return
        draft = RunFolder(partial_name(self.path))
        try:
            draft.path.mkdir(parents=True)
            draft.write_config(config)
            draft.path.rename(self.path)
        except OSError as error:
            if not self.path.is_dir():  # or else another process was quicker
                raise unwritable(self.path.parent, error) from error
        finally:
            shutil.rmtree(draft.path, ignore_errors=True)

    @contextmanager
    def locked(self, wait: bool = False) -> Iterator[None]:
        """Keep other processes off this run. The lock dies with its process."""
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
        """Forget all that was trained. The result goes first, so that it never outlives a file."""
        self.forget_result()
        for path in self.path.iterdir():
            if path.name not in (".lock", "config.yaml"):
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def write_config(self, config: RunConfig) -> None:
        of_the_command = {"force": True, "probes": True, "trainer": {"max_time"}}
        values = {"format": FORMAT} | config.dump(exclude=of_the_command, exclude_unset=True)
        write_file(self / "config.yaml", yaml.safe_dump(values, sort_keys=False))

    def config(self) -> dict[str, Any]:
        with self._reading("config.yaml") as text:
            values = self._checked(yaml.load(text, yaml.CSafeLoader))
            sections = ("origin", "trainer", "wandb")
            if "seed" not in values or not all(isinstance(values.get(s), dict) for s in sections):
                raise ValueError("it is incomplete")
            return {key: value for key, value in values.items() if key != "format"}

    def write_result(self, result: dict[str, Any]) -> None:
        write_json(self / "result.json", {"format": FORMAT, "id": self.id} | result)

    def record_death(self, message: str) -> None:
        """For a process that could not say so itself. Its checkpoints stay, to resume from."""
        with self.locked():
            if not self.result():
                with self.log.open("a", encoding="utf-8") as log:
                    print(message, file=log)
                blank = {"test_error": None, "valid_error": None}
                self.write_result({"status": "failed", "message": message} | blank)

    def forget_result(self) -> None:
        (self / "result.json").unlink(missing_ok=True)

    def result(self) -> dict[str, Any]:
        """Empty until the run has ended."""
        if not (self / "result.json").exists():
            return {}
        with self._reading("result.json") as text:
            result = self._checked(_strict_json(text))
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
        if not (self / "metrics.jsonl").exists():
            return []
        with self._reading("metrics.jsonl") as text:
            rows: list[Row] = _strict_json(f"[{','.join(filter(None, text.splitlines()))}]")
            if not all({"phase", "epoch"} <= row.keys() for row in rows):
                raise ValueError("a row lacks its phase or epoch")
            return rows

    def read_json(self, name: str) -> Any:
        """None if the run has no such file."""
        if not (self / name).exists():
            return None
        with self._reading(name) as text:
            return _strict_json(text)

    @contextmanager
    def _reading(self, name: str) -> Iterator[str]:
        try:
            yield (self / name).read_text(encoding="utf-8-sig")
        except (OSError, ValueError, KeyError, TypeError, AttributeError, yaml.YAMLError) as error:
            cause = str(error).split("\n")[0]
            raise Unreadable(f"{self / name} is damaged ({cause}).") from error

    def _checked(self, values: dict[str, Any]) -> dict[str, Any]:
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
