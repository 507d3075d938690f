"""Takes one run from its config to its result: skips, resumes or starts it, and records it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from repro import kernels
from repro.config.run import RunConfig, run_name
from repro.errors import UserError, describe
from repro.inference import initial_weights
from repro.inference.classifier import Classifier
from repro.runs import replacement
from repro.runs.folder import FINISHED, NewerFormat, RunFolder, Unreadable
from repro.runs.identity import own_code
from repro.runs.provenance import record_start, warn_if_package_changed
from repro.runs.store import Store
from repro.signals import stop_requests
from repro.tracking.wandb_logger import WandbLogger, in_wandb_sweep
from repro.training import checkpoint, class_names, earlier_runs, hardware, results
from repro.training.diagnostics.pretrained import warn_if_overwritten
from repro.training.diagnostics.probing import missing_probes, take_probes
from repro.training.diagnostics.watchers import Watchers
from repro.training.display import Display
from repro.training.loop import Diverged, Trainer
from repro.training.preparation import prepare_data
from repro.training.scoring import score

log = logging.getLogger(__name__)


def folder_of(config: RunConfig) -> RunFolder:
    return Store(config.output_dir).folder_for(config)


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
    if replacement.is_pending(folder):
        return False
    if result["status"] == "diverged":
        return True
    if class_names.differ(config, folder):
        return False
    if folder.has_damaged_weights():
        return False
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
        warn_if_package_changed([folder])
        results.warn_of_faults(folder)
        results.warn_if_no_better_than_baseline(config, folder.result())
        _report_to_wandb_sweep(config, folder)
        return folder.result()
    folder.create(config, own_code(config))
    device = hardware.choose_device(config.trainer.device)
    with folder.locked(wait), hardware.configured(config.trainer, device):
        if not _has_config(folder):  # the same run id means the same config
            folder.write_config(config)
        completed = _result_or_nothing(folder).get("status") == "completed"
        if completed and not config.force and class_names.differ(config, folder):
            class_names.rename(config, folder)
        if is_done(config, folder):  # the process that we waited for has finished it
            return folder.result()
        if config.force:
            replacement.start_afresh(folder, config)
        with _logging_to(folder):
            return _complete(config, folder, bar)


def _complete(config: RunConfig, folder: RunFolder, bar: bool) -> dict[str, Any]:
    """Do whatever a locked run still lacks: training, its test error, or probes."""
    result, failed_probes = _result_or_nothing(folder), dict[str, Exception]()
    is_completed = result.get("status") == "completed"
    if is_completed and not replacement.is_pending(folder):
        _replace_unusable_weights(config, folder, result)
    if replacement.is_pending(folder):
        if (new := _train_again(config, folder, bar, failed_probes))["status"] == "failed":
            return new
    elif not is_completed:
        _attempt(config, folder, bar, failed_probes)
    else:
        warn_if_package_changed([folder])
        if not _lacks_score(config, result):
            _report_to_wandb_sweep(config, folder)
    if (result := folder.result())["status"] == "completed":
        if _lacks_score(config, result):
            log.info("Scoring the finished run on the test set.")
            test_error = score(config, folder, Classifier.load(folder))
            folder.write_result(result | {"test_error": test_error})
            with WandbLogger(config, folder) as wandb_logger:
                wandb_logger.log(folder.rows())
        results.warn_of_faults(folder)
        results.warn_if_no_better_than_baseline(config, folder.result())
        take_probes(config, folder, bar, failed_probes)
    return folder.result()


def _replace_unusable_weights(config: RunConfig, folder: RunFolder, result: dict[str, Any]) -> None:
    """Begin to train a completed run again if its weights cannot serve for what it lacks."""
    if not folder.weights.exists():
        log.info("The run's weights were deleted, so it is trained again.")
    elif folder.has_damaged_weights():
        log.warning("%s is damaged, so the run is trained again.", folder.weights)
    elif result.get("saved_network_fault") and _lacks_score(config, result):
        log.info("The saved network is not the trained one, so the run is trained again.")
    else:
        return
    replacement.begin(folder, config)


def _train_again(
    config: RunConfig, folder: RunFolder, bar: bool, failed_probes: dict[str, Exception]
) -> dict[str, Any]:
    """Train a finished run's replacement, put it in place if it finishes, and return its result."""
    new, old = replacement.folder_in(folder), _result_or_nothing(folder)
    forced = replacement.is_forced(folder)
    if _result_or_nothing(new).get("status") not in FINISHED:
        log.info("The earlier result stays until there is a new one, which is made in %s", new.path)
        if not forced and old.get("test_error") is not None:  # which must not be lost
            config = config.replace("trainer", score_test=True)
        _attempt(config, new, bar, failed_probes)
    result = new.result()
    if result["status"] == "diverged" and not forced:
        replacement.discard(folder)
        raise UserError(
            f"Run {folder.id} diverged when it was trained again, so it keeps its earlier result. "
            "Train it on the machine that made it, or set force=true to replace the result."
        )
    if result["status"] != "failed":
        same = result["weights_sha256"] == old.get("weights_sha256")
        if old and not same and not forced:
            log.warning(
                "Training again gave other weights, as can happen on another machine or with "
                "another number of threads. The result is now that of the new weights, and any "
                "probes of the old ones are in probes.earlier/."
            )
        replacement.promote(folder, same_weights=same)
    return result


def _report_to_wandb_sweep(config: RunConfig, folder: RunFolder) -> None:
    """Send a finished run to the W&B Sweep that asked for it, which waits for its metric."""
    if in_wandb_sweep():
        with WandbLogger(config, folder, as_copy=True) as wandb_logger:
            wandb_logger.log(folder.rows())


def _attempt(
    config: RunConfig, folder: RunFolder, bar: bool, failed_probes: dict[str, Exception]
) -> None:
    """Start or resume training, and write the result: completed, diverged or failed.

    Probes that fail on the way are added to `failed_probes`.
    """
    folder.forget_result()
    folder.write_config(config)
    if any(path.exists() for path in folder.checkpoints):
        warn_if_package_changed([folder])
    else:  # nothing is left of any earlier start
        folder.write_code_record({"code": own_code(config)})
    record_start(folder, own_code(config))
    trainer = None
    with WandbLogger(config, folder) as wandb_logger:
        try:
            initial_weights.keep_copy(config, folder)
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
                warn_if_overwritten(config, data)
                if saved := checkpoint.latest(folder):
                    checkpointer.restore(trainer, saved)
                    state = trainer.state
                    log.info("Resuming in epoch %d of phase %s.", state.epoch + 1, state.phase)
                else:
                    earlier_runs.reuse(trainer, checkpointer)
                checkpointer.save_inputs(data)
                folder.write_rows(trainer.history)
                wandb_logger.log(trainer.history)
                try:
                    with display:
                        trainer.run()
                except Diverged:
                    ending = results.finish_diverged(trainer, folder)
                else:
                    ending = results.finish_completed(trainer, folder, watchers)
                    failed_probes |= watchers.failures
        except NewerFormat:
            raise
        except Exception as error:
            log.debug("The run failed", exc_info=True)  # only train.log gets the traceback
            ending = {"status": "failed", "message": describe(error)}
        try:
            folder.write_result(results.common_fields(config, folder, trainer) | ending)
        except UserError as error:  # the disk is full, so report the first write that failed
            raise UserError(ending.get("message") or str(error)) from error
        if ending["status"] in FINISHED:
            checkpoint.delete(config, folder)


def _announce(trainer: Trainer, folder: RunFolder) -> None:
    config, data = trainer.config, trainer.data
    log.info(
        "%s (%s): %s parameters, %s training and %s validation examples, on %s in %s",
        run_name(config.dump()),
        folder.id,
        f"{results.count_parameters(trainer):,}",
        f"{len(data.train):,}",
        f"{len(data.valid):,}",
        data.device,
        config.trainer.precision,
    )
    if frozen := trainer.network.frozen_layers:
        log.info(
            "Frozen: %s. That leaves %s parameters to train.",
            ", ".join(frozen) if len(frozen) < 5 else f"{frozen[0]} to {frozen[-1]}",
            f"{sum(p.numel() for p in trainer.network.parameters() if p.requires_grad):,}",
        )
    cpu = data.device.type == "cpu"
    if cpu and config.trainer.precision == "bf16" and not kernels.native_bf16(data.device):
        log.warning(
            "This processor has no bf16 instructions, so this run is no test of bf16: the compiled "
            "layers compute in fp32, and the other layers emulate bf16."
        )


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
