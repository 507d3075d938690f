"""Runs the probes that a finished run lacks. Its weights, history and result do not change."""

import logging
import shutil
from contextlib import suppress
from dataclasses import replace

import numpy as np
import torch

from repro.config.run import RunConfig
from repro.data.examples import Examples
from repro.data.split import at_most
from repro.errors import UserError, describe
from repro.inference.classifier import Classifier
from repro.probes.probe import Part, Probe
from repro.runs.folder import RunFolder
from repro.runs.identity import first_phase, target_id
from repro.runs.measurement import Measurement
from repro.signals import stop_requests
from repro.training import checkpoint, randomness
from repro.training.build import build_probe
from repro.training.diagnostics.watchers import Watchers, probe_data
from repro.training.display import Display
from repro.training.loop import Diverged, Trainer
from repro.training.preparation import TrainingData, load_images, prepare_data

log = logging.getLogger(__name__)


class _WatchersFinished(Exception):
    """Ends a replay once the watchers have seen all the epochs that they asked for."""


def probe_ids(config: RunConfig) -> dict[str, str]:
    """Map each probe's name to the id of its measurement, which depends on its settings."""
    return {name: target_id(f"probes.{name}", probe) for name, probe in config.probes.items()}


def missing_probes(config: RunConfig, folder: RunFolder) -> list[str]:
    """The names of the config's probes that have no readable measurement in the folder."""
    ids = probe_ids(config)
    return [name for name in ids if not Measurement.is_sound(folder.probe(ids[name]))]


def take_probes(
    config: RunConfig, folder: RunFolder, bar: bool, failed: dict[str, Exception]
) -> None:
    """Run every missing probe. Raises UserError afterwards if any of them failed.

    Those in `failed` have just failed during training, and are not tried again.
    """
    if not (names := missing_probes(config, folder)):
        return
    data = prepare_data(config)
    watchers = Watchers(config, [name for name in names if name not in failed])
    if watchers.by_id:
        _replay(config, data, folder, watchers, bar)
    failures = failed | watchers.failures
    for name in names:
        if isinstance(probe := build_probe(config, name), Probe):
            try:
                _measure(config, data, folder, name, probe)
            except Exception as error:
                log.debug("A probe failed", exc_info=True)
                failures[name] = error
    if failures:
        causes = [f"probes.{name}: {describe(error)}" for name, error in failures.items()]
        raise UserError(f"{'; '.join(causes)}. The run itself is finished: {folder.path}")


@torch.no_grad()
def _measure(
    config: RunConfig, data: TrainingData, folder: RunFolder, name: str, probe: Probe
) -> None:
    log.info("Running the probe %s.", name)
    classifier, parts = Classifier.load(folder).to(data.device), probe_data(data)
    if config.trainer.score_test:
        images = load_images(config)
        test = Examples.raw(images.x_test, images.y_test, classifier.preprocessing, data.device)
        indices = at_most(np.arange(len(images.y_test)), config.trainer.max_examples)
        parts = replace(parts, test=Part(test, torch.from_numpy(indices).to(data.device)))
    key = probe_ids(config)[name]
    with randomness.fork_rng(data.device, config.seed, "probe", key):
        values = probe.measure(classifier.network, parts)
    Measurement(name, config.probes[name].dump(), values).write(folder.probe(key))


def _replay(
    config: RunConfig, data: TrainingData, folder: RunFolder, watchers: Watchers, bar: bool
) -> None:
    """Train the first phase again, for watchers that were not there the first time.

    The replay keeps its checkpoints in a subfolder, and resumes from them if it is stopped.
    """
    names = ", ".join(name for name, _ in watchers.by_id.values())
    log.info("Replaying the run, because these probes measure it during training: %s.", names)
    scratch = RunFolder(folder / "replay")

    def stop_when_finished(_: Trainer) -> None:
        if watchers.finished:
            raise _WatchersFinished

    with stop_requests() as stop, Display(bar) as display:
        checkpointer = checkpoint.Checkpointer(scratch, stop, watchers)
        trainer = Trainer(
            first_phase(config),
            data,
            epoch_hooks=[watchers.epoch, checkpointer.epoch, display.epoch, stop_when_finished],
            batch_hooks=[display.batch, checkpointer.batch],
        )
        saved = checkpoint.latest(scratch)
        if saved and saved["probes"].keys() >= watchers.records.keys():
            checkpointer.restore(trainer, saved)
        with suppress(_WatchersFinished, Diverged):  # on another machine, the replay may diverge
            trainer.run()

    original = [row["train/loss"] for row in folder.rows() if row["phase"] == trainer.state.phase]
    replayed = [row["train/loss"] for row in trainer.history]
    exact = replayed == (original[: len(replayed)] if watchers.finished else original)
    if not exact:
        log.warning(
            "The replay's losses differ from the run's. This can happen on another machine, or "
            "with another number of threads."
        )
    watchers.write(folder, "exact" if exact else "inexact")
    shutil.rmtree(scratch.path, ignore_errors=True)
