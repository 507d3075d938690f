"""Logs a run to Weights & Biases. The run folder has everything, so a failure here only warns."""

import glob
import logging
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from repro.config.run import RunConfig, Wandb, run_name
from repro.errors import UserError, describe
from repro.files import write_json
from repro.runs.folder import Row, RunFolder
from repro.tracking import wandb_internals

log = logging.getLogger(__name__)

AXIS = "total_epochs"  # the x axis of the charts: unlike `epoch`, it does not restart in each phase
SUMMARY = ("status", "test_error", "valid_error", "parameters", "weights_sha256")
TIMEOUT = 30  # seconds to wait for the server, at the start and at the end of a run
DEFAULT_PROJECT = "maxout-repro"
MOST_DELETIONS = 20  # of one run in W&B, each of which uses up an id
_INTERRUPTED = 255  # the exit code that W&B's own client gives for Ctrl-C


class WandbLogger:
    """A context manager that logs one run's history and result.

    On exit it sends the folder's result. A run that has none is marked as interrupted or failed.
    With `as_copy`, the folder is not written to, and keeps its link to the run that W&B first got.
    """

    def __init__(self, config: RunConfig, folder: RunFolder, as_copy: bool = False) -> None:
        self.config, self.folder, self.as_copy = config, folder, as_copy
        self._run: Any = None
        self._sent = 0  # the number of epochs that W&B has
        self._broken = False

    def __enter__(self) -> Self:
        with self._suppress_errors():
            if (mode := choose_mode(self.config.wandb)) != "disabled":
                self._start(mode)
        return self

    def log(self, history: list[Row]) -> None:
        """Send the epochs of the run's whole history that W&B does not have yet."""
        if self._run is not None and not self._broken:
            with self._suppress_errors():
                for index, row in enumerate(history[self._sent :], self._sent):
                    self._run.log(row | {AXIS: index + 1}, step=index, commit=True)
                self._sent = max(self._sent, len(history))

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._run is None:
            return
        with self._suppress_errors():
            result = self.folder.result()
            status = result.get(
                "status", "failed" if kind and issubclass(kind, Exception) else "interrupted"
            )
            online = not self._run.offline
            self._run.summary.update({key: result.get(key) for key in SUMMARY} | {"status": status})
            finish(self._run, {"completed": 0, "interrupted": _INTERRUPTED}.get(status, 1))
            if online and result and not self._broken:
                self._write_record(self._record() | {"uploaded": True})

    def _start(self, mode: str) -> None:
        settings = settings_of(self.config)
        values = self.config.dump(exclude={"wandb", "force"}, exclude_unset=True)
        presets = self.config.origin.presets
        record: dict[str, Any] = self._record() | {"uploaded": False}
        self._write_record(record)
        if not in_wandb_sweep():
            settings = settings.model_copy(update=_sweep_destination(record, self.config))
            # An offline run cannot be resumed. A new one gets the whole history, and replaces it.
            root = Path(self.config.output_dir).expanduser()
            for earlier in root.glob(f"wandb/offline-*-{glob.escape(record['id'])}"):
                shutil.rmtree(earlier, ignore_errors=True)
        self._run = start(
            settings,
            mode,
            self.config.output_dir,
            id=record["id"],
            name=run_name(values),
            group=settings.group or presets.get("experiment") or presets.get("dataset"),
            job_type=settings.job_type or "train",
            tags=[
                tag[:64] for tag in dict.fromkeys([*settings.tags, *_preset_tags(presets)]) if tag
            ],
            config=values | {"run_id": self.folder.id},
        )
        if in_wandb_sweep():
            record["sweep"] = {"project": self._run.project, "entity": self._run.entity or None}
        # A W&B Sweep chooses the id itself, and the id of a deleted run cannot be used again.
        self._write_record(record | {"id": self._run.id})
        self._run.define_metric("*", step_metric=AXIS)
        self._sent = self._run.step if self._run.resumed else 0

    def _write_record(self, record: dict[str, Any]) -> None:
        if not self.as_copy:
            write_json(self.folder / "wandb.json", record)

    def _record(self) -> dict[str, Any]:
        """Return the content of the folder's wandb.json, or a new record with a new W&B id.

        W&B never lets an id start over, so a run that is trained again from scratch needs another.
        """
        with suppress(UserError):
            if record := self.folder.read_json("wandb.json"):
                return dict(record)
        name = re.sub(r"[^A-Za-z0-9_-]+", "_", run_name(self.config.dump()))[:40]
        return {"id": f"{name}-{self.folder.id}-{uuid.uuid4().hex[:4]}"}

    @contextmanager
    def _suppress_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._broken:
                log.warning("W&B failed (%s). The run is safe in its folder.", describe(error))
            self._broken = True


def in_wandb_sweep() -> bool:
    """Whether `wandb agent` started this process, as a trial of a W&B Sweep."""
    return bool(os.environ.get("WANDB_SWEEP_ID"))


def settings_of(config: RunConfig) -> Wandb:
    """Return a config's W&B settings, with WANDB_PROJECT unless the user has chosen a project."""
    project = None if _names_project(config) else os.environ.get("WANDB_PROJECT")
    return config.wandb.model_copy(update={"project": project or config.wandb.project})


def _names_project(config: RunConfig) -> bool:
    """Whether the project is the user's choice. Typing the default's name is a choice too."""
    is_typed = any(o.lstrip("+").startswith("wandb.project=") for o in config.origin.overrides)
    return is_typed or config.wandb.project != DEFAULT_PROJECT


def _sweep_destination(record: dict[str, Any], config: RunConfig) -> dict[str, Any]:
    """The project and entity in which a W&B Sweep has put a run, unless the user names others."""
    is_default = not _names_project(config) and config.wandb.entity is None
    return dict(record.get("sweep", {})) if is_default else {}


def is_uploaded(folder: RunFolder) -> bool:
    """Whether the W&B server has this run, up to its end."""
    with suppress(UserError):
        return bool((folder.read_json("wandb.json") or {}).get("uploaded"))
    return False


def requested_mode(settings: Wandb) -> str | None:
    """Return the mode that the config or the environment names, without importing the client."""
    return os.environ.get("WANDB_MODE") if settings.mode == "auto" else settings.mode


def choose_mode(settings: Wandb) -> str:
    """Return "online", "offline" or "disabled".

    It is never "online" without an API key, because the client would then prompt for one.
    """
    if (mode := requested_mode(settings)) == "disabled":
        return mode
    client = _client().setup().settings  # as `wandb login --host` and `wandb offline` left them
    if (wanted := mode or client.mode) in ("offline", "dryrun", "disabled"):
        return "disabled" if wanted == "disabled" else "offline"
    if has_key():
        return "online"
    if mode == "online":
        log.warning(
            "W&B stays offline: there is no API key. Run `wandb login`, then `repro wandb upload`."
        )
    return "offline"


def has_key() -> bool:
    """Whether the user has logged in to W&B. The server is not contacted."""
    client = _client().setup().settings
    if client.api_key or client.identity_token_file:
        return True
    return wandb_internals.has_stored_key(client.base_url)


def start(settings: Wandb, mode: str, output_dir: str, **run: Any) -> Any:
    """Start a W&B run without console output. If going online fails, start it offline.

    If the run with this `id` was deleted in W&B, the new one has that id with a suffix.
    """
    wandb = _client()
    options = wandb.Settings(
        silent=True,
        console="off",
        disable_git=True,
        init_timeout=TIMEOUT,
        finish_timeout=TIMEOUT,
        finish_timeout_raises=True,
    )
    if mode == "offline":
        wandb_internals.disable_system_metrics(options)
    try:
        return wandb.init(
            project=settings.project,
            entity=settings.entity,
            dir=Path(output_dir).expanduser(),
            mode="online" if mode == "online" else "offline",
            resume="allow" if mode == "online" else None,
            settings=options,
            **run,
        )
    except Exception as error:
        if mode != "online":
            raise
        wandb.teardown()
        first_id, _, deletions = run["id"].partition("--again")
        count = int(deletions) if deletions.isdigit() else 0
        if "created and deleted" in str(error) and count < MOST_DELETIONS and not in_wandb_sweep():
            log.info("Run %s was deleted in W&B, so it is sent as a new one.", run["id"])
            return start(
                settings, mode, output_dir, **run | {"id": f"{first_id}--again{count + 1}"}
            )
        log.warning("W&B goes offline (%s). `repro wandb upload` sends it later.", describe(error))
        return start(settings, "offline", output_dir, **run)


def finish(run: Any, exit_code: int = 0) -> None:
    """End a W&B run, and wait until its data is written."""
    try:
        run.finish(exit_code)
    finally:
        _client().teardown()  # `finish` returns before the file is flushed


def _client() -> Any:
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # or even offline runs send reports
    import wandb  # imported late, because that takes seconds

    return wandb


def _preset_tags(presets: dict[str, str]) -> list[str]:
    return [presets[group] for group in ("dataset", "architecture", "budget") if group in presets]
