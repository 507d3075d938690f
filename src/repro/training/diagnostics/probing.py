"""Taking the probes that a finished run lacks. Its weights, rows and result stay as they are."""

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
from repro.runs.folder import Row, RunFolder
from repro.runs.identity import first_phase, target_id
from repro.runs.measurement import Measurement
from repro.signals import stop_requests
from repro.training import checkpoint, randomness
from repro.training.build import build_probe
from repro.training.diagnostics.epoch_hooks import EpochHooks, probe_data
from repro.training.display import Display
from repro.training.loop import Diverged, Trainer
from repro.training.preparation import TrainingData, load_images, prepare_data

log = logging.getLogger(__name__)


class _Enough(Exception):
    """Ends a replay once the watchers have seen all that they want."""


def probe_ids(config: RunConfig) -> dict[str, str]:
    return {name: target_id(f"probes.{name}", probe) for name, probe in config.probes.items()}


def missing_probes(config: RunConfig, folder: RunFolder) -> list[str]:
    ids = probe_ids(config)
    return [name for name in ids if not Measurement.is_sound(folder.probe(ids[name]))]


def take_probes(config: RunConfig, folder: RunFolder, bar: bool) -> None:
    if not (names := missing_probes(config, folder)):
        return
    setup = prepare_data(config)
    watch = EpochHooks(config, setup, names)
    if watch.watchers:
        _replay(watch, folder, bar)
    failures = watch.failures
    for name in names:
        if isinstance(probe := build_probe(config, name), Probe):
            try:
                _measure(config, setup, folder, name, probe)
            except Exception as error:
                log.debug("A probe failed", exc_info=True)
                failures[name] = error
    if failures:
        causes = [f"probes.{name}: {describe(error)}" for name, error in failures.items()]
        raise UserError(f"{'; '.join(causes)}. The run itself is finished: {folder.path}")


@torch.no_grad()
def _measure(
    config: RunConfig, setup: TrainingData, folder: RunFolder, name: str, probe: Probe
) -> None:
    log.info("Taking the probe %s.", name)
    classifier, data = Classifier.load(folder).to(setup.device), probe_data(setup)
    if config.trainer.score_test:
        images = load_images(config)
        test = Examples.raw(images.x_test, images.y_test, classifier.preprocessing, setup.device)
        indices = at_most(np.arange(len(images.y_test)), config.trainer.max_examples)
        data = replace(data, test=Part(test, torch.from_numpy(indices).to(setup.device)))
    key = probe_ids(config)[name]
    with randomness.fork_rng(setup.device, config.seed, "probe", key):
        values = probe.measure(classifier.network, data)
    Measurement(name, config.probes[name].dump(), values).write(folder.probe(key))


def _replay(watch: EpochHooks, folder: RunFolder, bar: bool) -> None:
    """Train the first phase again, in a folder of its own, from which it resumes if stopped."""
    names = ", ".join(name for name, _ in watch.watchers.values())
    log.info("Replaying the run, for probes that watch it train: %s.", names)
    scratch = RunFolder(folder / "replay")

    def stop_when_satisfied(rows: list[Row]) -> None:
        if watch.satisfied:
            raise _Enough

    with stop_requests() as stop, Display(bar) as display:
        trainer = Trainer(first_phase(watch.config), watch.setup, scratch, display, stop, watch)
        if (state := checkpoint.latest(scratch)) and state["probes"].keys() >= watch.state.keys():
            trainer.load_state_dict(state)
        with suppress(_Enough, Diverged):  # on another machine it might diverge, and so differ
            trainer.run(on_epoch=stop_when_satisfied)

    own = [row for row in folder.rows() if row["phase"] == trainer.at.phase]
    losses, again = ([row["train/loss"] for row in rows] for rows in (own, trainer.rows))
    exact = again == (losses[: len(again)] if watch.satisfied else losses)
    if not exact:
        log.warning("The replay departs from the run, as it may on another machine or threads.")
    watch.write(folder, "exact" if exact else "inexact")
    shutil.rmtree(scratch.path, ignore_errors=True)
