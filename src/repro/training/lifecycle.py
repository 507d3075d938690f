"""The life of one run: skip it, resume it or start it, and record how it ended."""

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
from repro.kernels.gpu.launch import works_on
from repro.runs.folder import FINISHED, NewerFormat, RunFolder, Unreadable
from repro.runs.identity import first_phase_id, run_id
from repro.runs.provenance import software
from repro.runs.store import Store
from repro.signals import stop_requests
from repro.tracking.wandb_logger import WandbLogger
from repro.training import checkpoint, hardware
from repro.training.diagnostics.advice import advise
from repro.training.diagnostics.epoch_hooks import EpochHooks
from repro.training.diagnostics.probing import missing_probes, take_probes
from repro.training.display import Display
from repro.training.graphed_step import GraphedStep
from repro.training.loop import Diverged, Trainer
from repro.training.preparation import load_images, prepare_data
from repro.training.protocols import needs_first_weights, phase_count
from repro.training.scoring import score

log = logging.getLogger(__name__)

ADVICE_EXAMPLES = 16


def folder_of(config: RunConfig) -> RunFolder:
    return Store(config.output_dir).folder(run_id(config))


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
    """Bring a settled config's run to its end, and return its result, a failed one included.

    Raises Interrupted after a signal, and Busy if another process has the run and not `wait`.
    """
    folder = folder_of(config)
    if is_done(config, folder):
        log.info("This run is already finished. force=true trains it again.")
        return folder.result()
    folder.create(config)
    device = hardware.choose_device(config.trainer.device)
    with folder.locked(wait), hardware.configured(config.trainer, device):
        if not _has_config(folder):  # the id vouches that this is the config it had
            folder.write_config(config)
        if is_done(config, folder):  # by the process that we waited for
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
                with WandbLogger(config, folder) as mirror:
                    mirror.log(folder.rows())
            if folder.result()["status"] == "completed":
                take_probes(config, folder, bar)
        return folder.result()


def _attempt(config: RunConfig, folder: RunFolder, bar: bool) -> None:
    folder.forget_result()
    folder.write_config(config)
    trainer = None
    with WandbLogger(config, folder) as mirror:
        try:
            setup, display = prepare_data(config), Display(bar)
            with stop_requests() as stop:
                watch = EpochHooks(config, setup, missing_probes(config, folder))
                trainer = Trainer(config, setup, folder, display, stop, watch)
                _announce(trainer)
                _pick_up(trainer)
                folder.write_rows(trainer.rows)
                mirror.log(trainer.rows)
                with display:
                    trainer.run(on_epoch=mirror.log)
                ending = _complete(trainer)
        except Diverged:
            assert trainer is not None
            trainer.end_phase("diverged")
            ending = {"status": "diverged", "message": _divergence_advice(trainer)}
        except NewerFormat:
            raise
        except Exception as error:
            log.debug("The run failed", exc_info=True)  # the traceback goes to its log alone
            ending = {"status": "failed", "message": describe(error)}
        try:
            folder.write_result(_result(config, trainer) | ending)
        except UserError as error:  # the disk is full; the first to say so says it best
            raise UserError(ending.get("message") or str(error)) from error
        if ending["status"] in FINISHED:
            for path in folder.checkpoints:
                path.unlink(missing_ok=True)


def _pick_up(trainer: Trainer) -> None:
    """Go on from a checkpoint, or else from the `holdout` run that is this run's first phase."""
    config = trainer.config
    if state := checkpoint.latest(trainer.folder):
        trainer.load_state_dict(state)
        log.info("Resuming in epoch %d of phase %s.", trainer.at.epoch + 1, trainer.at.phase)
    elif phase_count(config) == 2 and not config.force:
        twin = Store(config.output_dir).folder(first_phase_id(config))
        with suppress(UserError):
            result = twin.result()
            if result.get("status") != "completed":
                return
            weights = None
            if needs_first_weights(config, result["phases"][0]):
                if not twin.weights.exists():
                    return
                weights = tensor_files.load(twin.weights)["network"]
            trainer.adopt(weights, twin.rows(), result["phases"], result["provenance"]["seconds"])
            log.info("Taking the first phase from run %s, which trained just that.", twin.id)


def _announce(trainer: Trainer) -> None:
    config, setup = trainer.config, trainer.setup
    log.info(
        "%s (%s): %s parameters, %s + %s examples, %s in %s",
        run_name(config.dump()),
        trainer.folder.id,
        f"{_parameters(trainer):,}",
        f"{len(setup.train):,}",
        f"{len(setup.valid):,}",
        setup.device,
        config.trainer.precision,
    )
    cpu = setup.device.type == "cpu"
    if cpu and config.trainer.precision == "bf16" and not kernels.native_bf16(setup.device):
        log.warning(
            "This processor has no bf16: the compiled layers keep to fp32, and the others emulate "
            "it. So the run is no test of bf16."
        )


def _complete(trainer: Trainer) -> dict[str, Any]:
    config, setup = trainer.config, trainer.setup
    classifier = Classifier(setup.preprocessing, trainer.network, setup.shape, setup.classes)
    classifier.save(trainer.folder)
    trainer.watch.write(trainer.folder)
    x, _ = setup.examples[setup.train[:ADVICE_EXAMPLES]]
    return {
        "status": "completed",
        "test_error": score(config, trainer.folder) if config.trainer.score_test else None,
        "weights_sha256": tensor_files.sha256(tensor_files.weights_of(trainer.network)),
        "advice": advise(config, trainer.rows, x, len(setup.classes)),
    }


def _divergence_advice(trainer: Trainer) -> str:
    return (
        f"The loss became NaN or infinite in epoch {trainer.at.epoch + 1} of phase "
        f"{trainer.at.phase}, a sign of too high a rate. Try a lower rate, such as optimizer.lr="
        f"{trainer.config.optimizer.lr / 10:.3g}, smaller initial weights, or fp32."
    )


def _result(config: RunConfig, trainer: Trainer | None) -> dict[str, Any]:
    device = hardware.choose_device(config.trainer.device)
    outcomes = trainer.outcomes if trainer else []
    return {
        "status": None,
        "test_error": None,
        "valid_error": outcomes[0].get("valid_error") if outcomes else None,
        "parameters": trainer and _parameters(trainer),
        "weights_sha256": None,
        "phases": outcomes,
        "provenance": software()
        | {
            "device": str(device),
            "hardware": hardware.device_name(device),
            "threads": torch.get_num_threads(),
            "precision": config.trainer.precision,
            "fast_paths": _fast_paths(device, trainer),
            "data": config.origin.data,
            "data_fingerprint": load_images(config).fingerprint,
            "seconds": round(trainer.seconds, 2) if trainer else 0,
            "ended": datetime.now(UTC).isoformat(timespec="seconds"),
        },
    }


def _fast_paths(device: torch.device, trainer: Trainer | None) -> str:
    if device.type != "cuda" or not kernels.fast_paths_enabled():
        return kernels.describe()
    graphs = trainer and isinstance(trainer.step, GraphedStep) and trainer.step.captures
    return ("Triton kernels" if works_on(device) else "PyTorch alone") + (
        ", CUDA graphs" if graphs else ""
    )


def _parameters(trainer: Trainer) -> int:
    return sum(p.numel() for p in trainer.network.parameters())


def _has_config(folder: RunFolder) -> bool:
    """Refuses a newer format."""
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
