"""Takes one run from its config to its result: skips, resumes or starts it, and records it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

import torch

from repro import kernels
from repro.config.run import RunConfig, run_name
from repro.errors import UserError, describe
from repro.inference import tensor_files
from repro.inference.classifier import Classifier
from repro.runs.folder import FINISHED, NewerFormat, RunFolder, Unreadable
from repro.runs.identity import first_phase_id, run_id
from repro.runs.provenance import software
from repro.runs.store import Store
from repro.signals import stop_requests
from repro.tracking.wandb_logger import WandbLogger
from repro.training import checkpoint, hardware
from repro.training.diagnostics.advice import advise, compare_with_baseline
from repro.training.diagnostics.probing import missing_probes, take_probes
from repro.training.diagnostics.watchers import Watchers
from repro.training.display import Display
from repro.training.fast_steps import describe_fast_paths
from repro.training.loop import Diverged, Trainer
from repro.training.preparation import load_images, prepare_data
from repro.training.protocols import needs_first_weights, phase_count
from repro.training.scoring import score

log = logging.getLogger(__name__)

ADVICE_EXAMPLES = 16


def folder_of(config: RunConfig) -> RunFolder:
    return Store(config.output_dir).folder(run_id(config))


def keep_earlier_precision(config: RunConfig) -> RunConfig:
    """Switch a config that was resolved from `auto` to the precision in which its run began.

    The precision is part of the id, and `auto` differs between machines. Without this, a run
    folder that was copied from another machine would be passed over and trained afresh.
    """
    other = "fp32" if config.trainer.precision == "bf16" else "bf16"
    earlier = config.replace("trainer", precision=other)
    if config.force or folder_of(config).path.is_dir() or not _has_config(folder_of(earlier)):
        return config
    typed = folder_of(earlier).config()["origin"].get("overrides", [])
    if any(override.lstrip("+") == f"trainer.precision={other}" for override in typed):
        return config
    log.info("This run began in %s, where `auto` chose that, so it keeps that precision.", other)
    return earlier


def is_done(config: RunConfig, folder: RunFolder) -> bool:
    """Whether the folder already holds all that the config asks for."""
    result = _result_or_nothing(folder)
    if config.force or result.get("status") not in FINISHED or not _has_config(folder):
        return False
    if result["status"] == "diverged":
        return True
    return not _lacks_score(config, result) and not missing_probes(config, folder)


def _lacks_score(config: RunConfig, result: dict[str, Any]) -> bool:
    return config.trainer.score_test and result["test_error"] is None


def train(config: RunConfig, wait: bool = False, bar: bool = True) -> dict[str, Any]:
    """Train, resume or find a resolved config's run, and return its result, even if it failed.

    Raises Interrupted after a signal. If another process is training the run, this waits for it
    when `wait` is set, and otherwise raises Busy.
    """
    folder = folder_of(config)
    if is_done(config, folder):
        log.info("This run is already finished. Set force=true to train it again.")
        _warn_if_no_better_than_baseline(config, folder.result())
        return folder.result()
    folder.create(config)
    device = hardware.choose_device(config.trainer.device)
    with folder.locked(wait), hardware.configured(config.trainer, device):
        if not _has_config(folder):  # the same run id means the same config
            folder.write_config(config)
        if is_done(config, folder):  # the process that we waited for has finished it
            return folder.result()
        if config.force:
            folder.clear()
        with _logging_to(folder):
            result = _result_or_nothing(folder)
            if result.get("status") != "completed":
                _attempt(config, folder, bar)
            elif not folder.weights.exists():
                log.info("The run's weights were deleted, so it is trained again.")
                _attempt(config, folder, bar)
            elif _lacks_score(config, result):
                log.info("Scoring the finished run on the test set.")
                folder.write_result(result | {"test_error": score(config, folder)})
                with WandbLogger(config, folder) as wandb_logger:
                    wandb_logger.log(folder.rows())
            if folder.result()["status"] == "completed":
                take_probes(config, folder, bar)
            _warn_if_no_better_than_baseline(config, folder.result())
        return folder.result()


def _warn_if_no_better_than_baseline(config: RunConfig, result: dict[str, Any]) -> None:
    """The official sets are left out: their classes are balanced, or nearly so."""
    own_data = str(config.origin.data).startswith("content-")
    if own_data and result["status"] == "completed":
        warning = compare_with_baseline(config, load_images(config), result)
        if warning:
            log.warning("%s", warning)


def _attempt(config: RunConfig, folder: RunFolder, bar: bool) -> None:
    """Start or resume training, and write the result: completed, diverged or failed."""
    folder.forget_result()
    folder.write_config(config)
    trainer = None
    with WandbLogger(config, folder) as wandb_logger:
        try:
            data, display = prepare_data(config), Display(bar)
            with stop_requests() as stop:
                watchers = Watchers(config, missing_probes(config, folder))
                checkpointer = checkpoint.Checkpointer(folder, stop, watchers)
                trainer = Trainer(
                    config,
                    data,
                    epoch_hooks=[
                        watchers.epoch,  # first, so that the checkpoint has their measurements
                        checkpointer.epoch,
                        display.epoch,
                        lambda trainer: wandb_logger.log(trainer.history),
                    ],
                    batch_hooks=[display.batch, checkpointer.batch],
                )
                _announce(trainer, folder)
                if saved := checkpoint.latest(folder):
                    checkpointer.restore(trainer, saved)
                    state = trainer.state
                    log.info("Resuming in epoch %d of phase %s.", state.epoch + 1, state.phase)
                elif _reuse_holdout_run(trainer):
                    watchers.load_state_dict({})  # they have missed the first phase
                folder.write_rows(trainer.history)
                wandb_logger.log(trainer.history)
                try:
                    with display:
                        trainer.run()
                except Diverged:
                    ending = _finish_diverged(trainer, folder)
                else:
                    ending = _finish_completed(trainer, folder, watchers)
        except NewerFormat:
            raise
        except Exception as error:
            log.debug("The run failed", exc_info=True)  # only train.log gets the traceback
            ending = {"status": "failed", "message": describe(error)}
        try:
            folder.write_result(_result(config, trainer) | ending)
        except UserError as error:  # the disk is full, so report the first write that failed
            raise UserError(ending.get("message") or str(error)) from error
        if ending["status"] in FINISHED:
            for path in folder.checkpoints:
                path.unlink(missing_ok=True)


def _reuse_holdout_run(trainer: Trainer) -> bool:
    """Skip the first phase if a finished holdout run has trained it. Return whether one has."""
    config = trainer.config
    if phase_count(config) == 1 or config.force:
        return False
    holdout = Store(config.output_dir).folder(first_phase_id(config))
    try:
        result = holdout.result()
        if result.get("status") != "completed":
            return False
        weights = None
        if needs_first_weights(config, result["phases"][0]):
            if not holdout.weights.exists():
                return False
            weights = tensor_files.load(holdout.weights)["network"]
        history = holdout.rows()
    except UserError:  # its files are damaged, or of a newer format
        return False
    trainer.skip_first_phase(weights, history, result["phases"], result["provenance"]["seconds"])
    log.info("Taking the first phase from run %s, which has already trained it.", holdout.id)
    return True


def _announce(trainer: Trainer, folder: RunFolder) -> None:
    config, data = trainer.config, trainer.data
    log.info(
        "%s (%s): %s parameters, %s training and %s validation examples, on %s in %s",
        run_name(config.dump()),
        folder.id,
        f"{_count_parameters(trainer):,}",
        f"{len(data.train):,}",
        f"{len(data.valid):,}",
        data.device,
        config.trainer.precision,
    )
    cpu = data.device.type == "cpu"
    if cpu and config.trainer.precision == "bf16" and not kernels.native_bf16(data.device):
        log.warning(
            "This processor has no bf16 instructions, so this run is no test of bf16: the compiled "
            "layers compute in fp32, and the other layers emulate bf16."
        )


def _finish_completed(trainer: Trainer, folder: RunFolder, watchers: Watchers) -> dict[str, Any]:
    """Save and score the trained network, and return those fields of the result."""
    config, data = trainer.config, trainer.data
    Classifier(data.preprocessing, trainer.network, data.shape, data.classes).save(folder)
    watchers.write(folder)
    x, _ = data.examples[data.train[:ADVICE_EXAMPLES]]
    return {
        "status": "completed",
        "test_error": score(config, folder) if config.trainer.score_test else None,
        "weights_sha256": tensor_files.sha256(tensor_files.weights_of(trainer.network)),
        "advice": advise(config, trainer.history, x, len(data.classes)),
    }


def _finish_diverged(trainer: Trainer, folder: RunFolder) -> dict[str, Any]:
    """Save the history up to the divergence, and return the result's status and message."""
    folder.write_rows(trainer.history)
    trainer.end_phase("diverged")
    message = (
        f"The loss became NaN or infinite in epoch {trainer.state.epoch + 1} of phase "
        f"{trainer.state.phase}, which usually means that the learning rate is too high. Try "
        f"optimizer.lr={trainer.config.optimizer.lr / 10:.3g}, smaller initial weights, or fp32."
    )
    return {"status": "diverged", "message": message}


def _result(config: RunConfig, trainer: Trainer | None) -> dict[str, Any]:
    """The fields that every result has, however the run ended."""
    device = hardware.choose_device(config.trainer.device)
    outcomes = trainer.outcomes if trainer else []
    return {
        "status": None,
        "test_error": None,
        "valid_error": outcomes[0].get("valid_error") if outcomes else None,
        "parameters": trainer and _count_parameters(trainer),
        "weights_sha256": None,
        "phases": outcomes,
        "provenance": software()
        | {
            "device": str(device),
            "hardware": hardware.device_name(device),
            "threads": torch.get_num_threads(),
            "precision": config.trainer.precision,
            "fast_paths": describe_fast_paths(device, trainer.step if trainer else None),
            "data": config.origin.data,
            "data_fingerprint": load_images(config).fingerprint,
            "seconds": round(trainer.seconds, 2) if trainer else 0,
            "ended": datetime.now(UTC).isoformat(timespec="seconds"),
        },
    }


def _count_parameters(trainer: Trainer) -> int:
    return sum(p.numel() for p in trainer.network.parameters())


def _has_config(folder: RunFolder) -> bool:
    """Whether the folder holds a readable config. Raises if its format is newer than ours."""
    try:
        return bool(folder.config())
    except Unreadable:
        return False


def _result_or_nothing(folder: RunFolder) -> dict[str, Any]:
    try:
        return folder.result()
    except Unreadable:
        return {}


@contextmanager
def _logging_to(folder: RunFolder) -> Iterator[None]:
    """Within this block, copy the package's log to the run's train.log."""
    handler = logging.FileHandler(folder.log, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    package = logging.getLogger("repro")
    package.setLevel(logging.DEBUG)
    package.addHandler(handler)
    try:
        yield
    finally:
        package.removeHandler(handler)
        with suppress(OSError):
            handler.close()
