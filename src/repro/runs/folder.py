"""Owns one run's folder: its paths, its lock, and the files that can be read without torch."""

import functools
import json
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from repro.config.run import RunConfig
from repro.config.yaml_limits import check_limits
from repro.errors import UserError
from repro.files import PARTIAL, partial_name, unwritable, write_file, write_json

FORMAT = 1
FINISHED = ("completed", "diverged")

_READING_ERRORS = (
    OSError,
    ValueError,
    KeyError,
    TypeError,
    AttributeError,
    RecursionError,
    yaml.YAMLError,
)

Row = dict[str, Any]


class Unreadable(UserError):
    """A file of a run is damaged."""


class NewerFormat(UserError):
    """A later release wrote this run."""


class Busy(UserError):
    """Another process is training this run."""


class RunFolder:
    def __init__(self, path: Path, run_id: str | None = None) -> None:
        self.path = path
        self.id = run_id or path.name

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
    def checkpoint_history(self) -> Path:
        """The history that the checkpoints share, which would otherwise grow inside each one."""
        return self / "checkpoint.history.jsonl"

    @property
    def checkpoint_inputs(self) -> Path:
        """The preprocessing, input shape and class names, which go with a checkpoint's weights."""
        return self / "checkpoint.inputs.pt"

    @property
    def last_state(self) -> Path:
        """The state in which the first phase ended, from which a longer run can go on."""
        return self / "last_state.pt"

    def initial_weights(self, fingerprint: str) -> Path:
        """The run's own copy of the weights that `init=from_run` took."""
        return self / f"initial-{fingerprint}.pt"

    @property
    def metrics(self) -> Path:
        return self / "metrics.jsonl"

    @property
    def log(self) -> Path:
        return self / "train.log"

    def probe(self, probe_id: str) -> Path:
        return self / "probes" / f"{probe_id}.json"

    def has_damaged_weights(self, checksums: bool = True) -> bool:
        """Whether weights.pt exists but is unusable. Without `checksums`, only its end is read."""
        try:
            stat = self.weights.stat()
            version = stat.st_ino, stat.st_size, stat.st_mtime_ns
            return _is_damaged_archive(self.weights.absolute(), version, checksums)
        except OSError:  # a failed read is not damage
            return False

    def create(self, config: RunConfig, code: dict[str, str] | None = None) -> None:
        """Make the folder, unless it exists.

        It appears atomically, with its config and the hashes of the user's `code` in it.
        """
        if self.path.is_dir():
            return
        draft = RunFolder(partial_name(self.path))
        try:
            draft.path.mkdir(parents=True)
            draft.write_config(config)
            if code:
                draft.write_code_record({"code": code})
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

    def clear(self, keep: tuple[str, ...] = ()) -> None:
        """Delete everything that training wrote, except the files and folders named in `keep`."""
        self.forget_result()  # first, so that a half-cleared run never looks finished
        for path in self.path.iterdir():
            if path.name not in (".lock", "config.yaml", *keep):
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def write_config(self, config: RunConfig) -> None:
        per_command = {"force": True, "probes": True, "trainer": {"max_time"}}
        values = {"format": FORMAT} | config.dump(exclude=per_command, exclude_unset=True)
        write_file(self / "config.yaml", yaml.safe_dump(values, sort_keys=False))

    def config(self) -> dict[str, Any]:
        with self._reading("config.yaml") as text:
            check_limits(text, yaml.CSafeLoader)
            values = self._check_format(yaml.load(text, yaml.CSafeLoader))
            sections = ("origin", "trainer", "wandb")
            if "seed" not in values or not all(isinstance(values.get(s), dict) for s in sections):
                raise ValueError("it is incomplete")
            return {key: value for key, value in values.items() if key != "format"}

    def write_code_record(self, record: dict[str, Any]) -> None:
        write_json(self / "code.json", record)

    def code_record(self) -> dict[str, Any]:
        """Read which code made the run. The dict is empty if that was never recorded.

        `code` has the hashes of the user's modules, and `starts` the state of the package each time
        that the run started or resumed. A result has a copy, which serves if the file is lost.
        """
        for read in (lambda: self.read_json("code.json"), lambda: self.result().get("provenance")):
            with suppress(Unreadable):
                match read():
                    case {"code": dict(code), **others}:
                        starts = others.get("starts")
                        starts = starts if isinstance(starts, list) else []
                        return {"code": code, "starts": [s for s in starts if isinstance(s, dict)]}
        return {}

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
        write_file(self.metrics, as_lines(rows))

    def rows(self) -> list[Row]:
        """Read the history, which has a row of metrics for each epoch."""
        if not self.metrics.exists():
            return []
        with self._reading(self.metrics.name) as text:
            whole, _, last = text.rpartition("\n")
            if last.startswith("{") and not last.rstrip().endswith("}") and not self._is_finished():
                text = whole  # the last row is still being appended, or a kill has cut it short
            rows: list[Row] = _strict_json(f"[{','.join(filter(None, text.splitlines()))}]")
            if not all({"phase", "epoch"} <= row.keys() for row in rows):
                raise ValueError("a row lacks its phase or epoch")
            return rows

    def _is_finished(self) -> bool:
        return self.result().get("status") in FINISHED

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
        except _READING_ERRORS as error:
            cause = str(error).split("\n")[0]
            raise Unreadable(f"{self / name} is damaged ({cause}).") from error

    def _check_format(self, values: dict[str, Any]) -> dict[str, Any]:
        if values["format"] > FORMAT:
            raise NewerFormat(
                f"{self.path} has format {values['format']}, and this release reads up to "
                f"{FORMAT}. Upgrade maxout-repro to open it."
            )
        return values


def as_lines(rows: list[Row]) -> bytes:
    """Encode rows of a history as JSON Lines."""
    return "".join(json.dumps(row, allow_nan=False) + "\n" for row in rows).encode()


def append(path: Path, content: bytes, sync: bool = False) -> None:
    """Add to the end of a file. With `sync`, wait until the content is on the disk."""
    try:
        with path.open("ab") as file:
            file.write(content)
            if sync:
                file.flush()
                os.fsync(file.fileno())
    except OSError as error:
        raise unwritable(path, error) from error


@functools.lru_cache(maxsize=4096)  # a sweep asks several times about each run
def _is_damaged_archive(path: Path, version: tuple[int, ...], checksums: bool) -> bool:
    """Whether a zip archive is damaged. `version` only keeps a rewritten file out of the cache."""
    try:
        with zipfile.ZipFile(path) as archive:
            return checksums and archive.testzip() is not None
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError):
        return True


def _strict_json(text: str) -> Any:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)
