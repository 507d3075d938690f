"""What a run that has ended leaves behind: its weights, its result, and warnings about them."""

import json
import logging
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import numpy as np
import torch

from repro.config.run import RunConfig
from repro.data.cache import Arrays, cached
from repro.data.images import Images
from repro.errors import describe
from repro.inference import tensor_files
from repro.inference.classifier import Classifier
from repro.inference.pixel_ranges import PixelRanges
from repro.runs import blow_up
from repro.runs.folder import RunFolder
from repro.runs.provenance import software
from repro.training import hardware, saved_network
from repro.training.diagnostics.advice import advise, compare_with_baseline
from repro.training.diagnostics.watchers import Watchers
from repro.training.fast_steps import describe_fast_paths
from repro.training.loop import Trainer
from repro.training.preparation import load_images
from repro.training.scoring import score

log = logging.getLogger(__name__)

ADVICE_EXAMPLES = 16
FEWEST_VALUES_TO_CACHE = 2**20  # fewer pixels are measured faster than the cache is read


def finish_completed(trainer: Trainer, folder: RunFolder, watchers: Watchers) -> dict[str, Any]:
    """Save and score the trained network, and return those fields of the result."""
    config, data = trainer.config, trainer.data
    folder.write_rows(trainer.history)  # the rows that were only appended may not be on the disk
    trained = Classifier(data.preprocessing, trainer.network, data.shape, data.classes, data.table)
    trained.eval().save(folder)
    _pixel_ranges(load_images(config)).save(folder)
    weights_sha256 = tensor_files.sha256(tensor_files.weights_of(trainer.network))
    saved = Classifier.load(folder).to(data.device)
    fault = saved_network.mismatch(trained.to(data.device), saved, data)
    tested = trained if fault else saved
    watchers.write(folder)
    x, _ = data.examples[data.train[:ADVICE_EXAMPLES]]
    try:
        advice = advise(config, trainer.history, x, len(data.classes))
    except Exception as error:  # advice is not worth a trained run
        log.debug("The advice failed", exc_info=True)
        log.warning("There is no advice for this run (%s).", describe(error))
        advice = []
    return {
        "status": "completed",
        "test_error": score(config, folder, tested) if config.trainer.score_test else None,
        "weights_sha256": weights_sha256,
        "advice": advice,
        "blew_up": blow_up.peak_loss(trainer.history) is not None,
    } | ({"saved_network_fault": fault} if fault else {})


def _pixel_ranges(images: Images) -> PixelRanges:
    """Measure the training images, or read what an earlier run has cached for the same data."""
    if images.x_train.size < FEWEST_VALUES_TO_CACHE:
        return PixelRanges.measure(images.x_train)

    def measure() -> Arrays:
        measured = json.dumps(asdict(PixelRanges.measure(images.x_train)))
        return {"json": np.frombuffer(measured.encode(), np.uint8)}

    stored = cached(f"pixel-ranges-{images.fingerprint}", measure)
    return PixelRanges(**json.loads(stored["json"].tobytes()))


def finish_diverged(trainer: Trainer, folder: RunFolder) -> dict[str, Any]:
    """Save the history up to the divergence, and return the result's status and message."""
    folder.write_rows(trainer.history)
    trainer.end_phase("diverged")
    message = (
        f"The loss became NaN or infinite in epoch {trainer.state.epoch + 1} of phase "
        f"{trainer.state.phase}, which usually means that the learning rate is too high. Try "
        f"optimizer.lr={trainer.config.optimizer.lr / 10:.3g}, smaller initial weights, or fp32."
    )
    return {"status": "diverged", "message": message}


def common_fields(config: RunConfig, folder: RunFolder, trainer: Trainer | None) -> dict[str, Any]:
    """The fields that every result has, however the run ended."""
    device = hardware.choose_device(config.trainer.device)
    outcomes = trainer.outcomes if trainer else []
    return {
        "status": None,
        "test_error": None,
        "valid_error": outcomes[0].get("valid_error") if outcomes else None,
        "parameters": trainer and count_parameters(trainer),
        "weights_sha256": None,
        "phases": outcomes,
        "provenance": software()
        | folder.code_record()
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


def count_parameters(trainer: Trainer) -> int:
    return sum(p.numel() for p in trainer.network.parameters())


def warn_of_faults(folder: RunFolder) -> None:
    """Warn of what is wrong with a run although it has completed."""
    result = folder.result()
    if fault := result.get("saved_network_fault"):
        log.warning("%s", fault)
    if result["status"] == "completed" and blow_up.history_blew_up(folder):
        log.warning(
            "The training loss of run %s blew up to %.3g. It stayed finite, so the run counts as "
            "completed. The learning rate is probably too high.",
            folder.id,
            blow_up.peak_loss(folder.rows()),
        )


def warn_if_no_better_than_baseline(config: RunConfig, result: dict[str, Any]) -> None:
    """The official sets are left out: their classes are balanced, or nearly so."""
    own_data = str(config.origin.data).startswith("content-")
    if own_data and result["status"] == "completed":
        warning = compare_with_baseline(config, load_images(config), result)
        if warning:
            log.warning("%s", warning)
